package servers

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	driver "github.com/go-sql-driver/mysql"
)

type mysql struct{}

func (mysql) daemon() string               { return "mysqld" }
func (mysql) driver() string               { return "mysql" }
func (mysql) account() *syscall.Credential { return nil }

func (mysql) signals() (clean, fatal syscall.Signal) { return syscall.SIGTERM, syscall.SIGKILL }

func (m mysql) initialize(ctx context.Context, in installation, dir string) error {
	args := append(m.storage(in, dir), "--initialize-insecure", "--innodb-flush-method=nosync")
	if _, err := run(in.command(ctx, m.daemon(), args...)); err != nil {
		return err
	}
	// Without this file each copy makes up its own server UUID.
	return os.Remove(filepath.Join(dir, "auto.cnf"))
}

// storage returns the arguments that initialising and running must agree on.
// A version that lacks a "loose" option ignores it.
func (mysql) storage(in installation, dir string) []string {
	args := []string{
		"--no-defaults", "--basedir=" + in.prefix, "--datadir=" + dir,
		"--tmpdir=" + filepath.Dir(dir), // In a shared folder, each server that starts deletes the others' files.
		"--loose-innodb-log-file-size=16M", "--loose-innodb-redo-log-capacity=32M", "--innodb-doublewrite=0",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--user=root")
	}
	return args
}

// common returns the arguments that MySQL and MariaDB share.
func (m mysql) common(s *Server) []string {
	args := append(m.storage(s.installation, s.dataDir()),
		"--bind-address="+loopback, fmt.Sprint("--port=", s.settings.port),
		"--socket="+s.path("socket"), "--pid-file="+s.path("pid"),
		fmt.Sprint("--server-id=", s.id), "--log-bin=binlog", "--relay-log=relay", "--binlog-format=ROW", "--log-slave-updates",
		"--character-set-server=utf8mb4", "--max-allowed-packet=256M", "--max-connections=500",
		"--performance-schema=OFF", "--innodb-use-native-aio=0",
	)
	if !s.settings.durable {
		args = append(args, "--innodb-flush-method=nosync", "--innodb-flush-log-at-trx-commit=2", "--sync-binlog=0")
	}
	if s.settings.tls {
		args = append(args, "--ssl-ca="+s.path(certFile), "--ssl-cert="+s.path(certFile), "--ssl-key="+s.path(keyFile))
	}
	return args
}

func (m mysql) arguments(s *Server) []string {
	args := append(m.common(s), "--loose-mysqlx=OFF", "--secure-file-priv=NULL")
	if s.spec == MySQL57 { // Without this, conda-forge's build sends errors that have no text.
		args = append(args, "--lc-messages-dir="+filepath.Join(s.installation.prefix, "share", "mysql"))
	}
	if s.settings.noGTID {
		return append(args, "--gtid-mode=OFF", "--enforce-gtid-consistency=OFF")
	}
	return append(args, "--gtid-mode=ON", "--enforce-gtid-consistency=ON")
}

func (mysql) adminDSN(addr string) string { return "root@tcp(" + addr + ")/" }

func (mysql) address(dsn string) (string, error) {
	config, err := driver.ParseDSN(dsn)
	if err != nil {
		return "", err
	}
	return config.Addr, nil
}

func (mysql) rewrite(dsn, database string, as *login) string {
	config, _ := driver.ParseDSN(dsn)
	config.DBName = database
	if as != nil {
		config.User, config.Passwd = as.user, as.password
	}
	return config.FormatDSN()
}

type mariadb struct{ mysql }

func (mariadb) daemon() string { return "mariadbd" }

func (m mariadb) initialize(ctx context.Context, in installation, dir string) error {
	args := append(m.storage(in, dir), "--auth-root-authentication-method=normal", "--skip-test-db", "--skip-name-resolve")
	_, err := run(in.command(ctx, "mariadb-install-db", args...))
	return err
}

func (m mariadb) arguments(s *Server) []string {
	if s.settings.durable {
		return m.common(s)
	}
	return append(m.common(s), "--debug-no-sync")
}
