// Package servers provides real database servers to tests, the demo and the benchmark.
//
// docs/testing.md says where a server comes from. Nothing is installed on the system,
// and root is not needed.
//
// Tests use [Shared] or [Private], and [Main] in TestMain. Programs use [Start].
package servers

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"github.com/driftless-cdc/driftless/tests/internal/child"
)

const (
	loopback     = "127.0.0.1"
	startTimeout = 2 * time.Minute
)

// engine is what differs between MySQL, MariaDB and PostgreSQL.
type engine interface {
	daemon() string
	driver() string
	// account is who the daemon runs as; nil means the current user.
	account() *syscall.Credential
	// initialize creates the data directory dir.
	initialize(ctx context.Context, in installation, dir string) error
	arguments(s *Server) []string
	// signals returns what shuts the daemon down cleanly, and what ends it at once.
	signals() (clean, fatal syscall.Signal)
	adminDSN(addr string) string
	// address returns the host and port in dsn.
	address(dsn string) (string, error)
	// rewrite returns the valid dsn with another database and, unless nil, another login.
	rewrite(dsn, database string, as *login) string
}

type login struct{ user, password string }

// Server is a database server and an administrator's access to it.
type Server struct {
	spec *Spec
	dsn  string
	addr string
	db   *sql.DB

	// The rest is unset for a server named in the environment.
	settings     settings
	installation installation
	dir          string
	id           uint32
	process      *child.Process
}

// Start returns a running server, which the caller must [Server.Stop].
func Start(ctx context.Context, spec *Spec, opts ...Option) (*Server, error) {
	if unitRun {
		return nil, errUnitRun
	}
	if dsn := os.Getenv(spec.env); dsn != "" && len(opts) == 0 {
		return attach(ctx, spec, dsn)
	}
	return launch(ctx, spec, opts)
}

func attach(ctx context.Context, spec *Spec, dsn string) (*Server, error) {
	addr, err := spec.engine.address(dsn)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", spec.env, err)
	}
	s := &Server{spec: spec, dsn: dsn, addr: addr}
	if s.db, err = sql.Open(spec.engine.driver(), dsn); err != nil {
		return nil, fmt.Errorf("read %s: %w", spec.env, err)
	}
	if err := s.db.PingContext(ctx); err != nil {
		s.Stop()
		return nil, fmt.Errorf("connect to the server in %s: %w", spec.env, err)
	}
	return s, nil
}

func launch(ctx context.Context, spec *Spec, opts []Option) (*Server, error) {
	s := &Server{spec: spec, id: 1 + rand.Uint32N(1<<30)}
	for _, opt := range opts {
		opt(&s.settings)
	}
	err := s.prepare(ctx)
	if err == nil {
		err = s.Restart(ctx)
	}
	if err != nil {
		s.Stop()
		return nil, fmt.Errorf("start %s: %w", spec, err)
	}
	return s, nil
}

// prepare finds the programs and gives the server its files and its address.
func (s *Server) prepare(ctx context.Context) (err error) {
	if s.installation, err = install(ctx, s.spec); err != nil {
		return err
	}
	if s.dir, err = os.MkdirTemp("", "driftless-"+s.spec.name+"-"); err != nil {
		return err
	}
	if err := copyTemplate(ctx, s.spec, s.installation, s.dataDir()); err != nil {
		return err
	}
	if s.settings.tls {
		if err := writeCertificates(s.dir); err != nil {
			return err
		}
	}
	if err := handOver(s.dir, s.spec.engine.account()); err != nil {
		return err
	}
	if s.settings.port == 0 {
		if s.settings.port, err = FreePort(); err != nil {
			return err
		}
	}
	s.addr = net.JoinHostPort(loopback, strconv.Itoa(s.settings.port))
	s.dsn = s.spec.engine.adminDSN(s.addr)
	s.db, err = sql.Open(s.spec.engine.driver(), s.dsn)
	return err
}

// FreePort returns an unused loopback port. It lies below the range that outgoing
// connections take theirs from, so it stays free while its server restarts.
func FreePort() (int, error) {
	var err error
	for range 100 {
		port := 10000 + rand.IntN(22000)
		var l net.Listener
		if l, err = net.Listen("tcp", net.JoinHostPort(loopback, strconv.Itoa(port))); err == nil {
			return port, l.Close()
		}
	}
	return 0, fmt.Errorf("find a free port: %w", err)
}

// Spec returns the kind of server this is.
func (s *Server) Spec() *Spec { return s.spec }

// Addr returns the server's host and port.
func (s *Server) Addr() string { return s.addr }

// Port returns the port of a server that was started here.
func (s *Server) Port() int { return s.settings.port }

// DSN returns the administrator's DSN for a database, in the form that
// go-sql-driver/mysql or pgx takes. An empty name means the default database.
func (s *Server) DSN(database string) string {
	return s.spec.engine.rewrite(s.dsn, database, nil)
}

// DSNAs is like DSN for another user, whom the caller has created.
func (s *Server) DSNAs(user, password, database string) string {
	return s.spec.engine.rewrite(s.dsn, database, &login{user, password})
}

// DB returns the administrator's connection pool, which Stop closes.
func (s *Server) DB() *sql.DB { return s.db }

// Open returns a new administrator's pool for a database. The caller closes it.
func (s *Server) Open(database string) (*sql.DB, error) {
	return sql.Open(s.spec.engine.driver(), s.DSN(database))
}

// Command prepares one of the programs that came with a server that was started here.
func (s *Server) Command(ctx context.Context, program string, args ...string) *exec.Cmd {
	return s.installation.command(ctx, program, args...)
}

// CAFile returns the path of the certificate to trust for a server started with [TLS].
func (s *Server) CAFile() string { return s.path(certFile) }

// Shutdown stops the daemon cleanly and keeps its data for Restart.
func (s *Server) Shutdown() {
	clean, _ := s.spec.engine.signals()
	s.end(clean)
}

// Restart shuts the daemon down if it is running, and starts it with the same data and address.
func (s *Server) Restart(ctx context.Context) error {
	if s.dir == "" {
		return fmt.Errorf("the server in %s cannot be restarted", s.spec.env)
	}
	s.Shutdown()

	log, err := os.Create(s.path("log"))
	if err != nil {
		return err
	}
	defer log.Close()
	engine := s.spec.engine
	cmd := s.installation.command(context.WithoutCancel(ctx), engine.daemon(), append(engine.arguments(s), s.settings.flags...)...)
	cmd.Stdout, cmd.Stderr = log, log
	_, fatal := engine.signals()
	if s.process, err = child.Start(cmd, fatal, s.dir); err != nil {
		return err
	}
	if err := s.awaitReady(ctx); err != nil {
		output, _ := os.ReadFile(log.Name())
		return fmt.Errorf("%w; its log:\n%s", err, output)
	}
	return nil
}

// Stop ends the server and removes its data. A server from the environment is left running.
func (s *Server) Stop() {
	if s.db != nil {
		_ = s.db.Close()
	}
	_, fatal := s.spec.engine.signals()
	s.end(fatal)
	if s.dir != "" {
		_ = os.RemoveAll(s.dir)
	}
}

func (s *Server) end(signal syscall.Signal) {
	if s.process != nil {
		s.process.Signal(signal)
		s.process.Wait()
		s.process = nil
	}
}

func (s *Server) awaitReady(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		err := s.db.PingContext(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-s.process.Done():
			return errors.New("the server exited")
		case <-ctx.Done():
			return fmt.Errorf("the server does not answer: %w", err)
		case <-time.After(25 * time.Millisecond):
		}
	}
}

func (s *Server) path(name string) string { return filepath.Join(s.dir, name) }
func (s *Server) dataDir() string         { return s.path("data") }

// run runs cmd and puts its output into the error if it fails.
func run(cmd *exec.Cmd) (string, error) {
	output, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", filepath.Base(cmd.Path), err, output)
	}
	return string(output), nil
}
