package doris

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/driftless-cdc/driftless/cdc/halt"
	"github.com/driftless-cdc/driftless/internal/wire/password"
	"github.com/driftless-cdc/driftless/internal/wire/stall"
)

// commonSettings keep the user's defaults from changing a value or cutting a result short.
var commonSettings = []string{"sql_mode = ''", "time_zone = '+00:00'", "sql_select_limit = 9223372036854775807", "query_timeout = 259200", "enable_insert_strict = true"}

var inquiry = stall.Inquiry{
	Identify: "SELECT connection_id()",
	Activity: "SELECT 'it runs a statement' FROM information_schema.processlist WHERE ID = $id AND COMMAND = 'Query'",
	Listed:   "SELECT ID FROM information_schema.processlist WHERE ID = $id",
}

// newDB does not use the project's MySQL client, whose session settings these servers lack.
func newDB(dsn *mysql.Config, file *password.File, settings []string, stalls *stall.Monitor) *sql.DB {
	refused := func(err error) bool { return codeOf(err) == codeAccessDenied }
	db := sql.OpenDB(stall.Connector(password.Connector(file, dsn.Passwd, refused, func(secret string) driver.Connector {
		config := dsn.Clone()
		config.Passwd, config.DBName, config.ParseTime, config.DialFunc, config.Logger = secret, "", false, stalls.DialContext, &mysql.NopLogger{}
		return connector{config, slices.Concat(commonSettings, settings)}
	}), inquiry))
	db.SetMaxIdleConns(16)
	db.SetConnMaxIdleTime(time.Minute)
	return db
}

type connector struct {
	config   *mysql.Config
	settings []string
}

func (connector) Driver() driver.Driver { return mysql.MySQLDriver{} }

func (c connector) Connect(ctx context.Context) (driver.Conn, error) {
	plain, err := mysql.NewConnector(c.config)
	if err != nil {
		return nil, err
	}
	conn, err := plain.Connect(ctx)
	if err != nil {
		return nil, fmt.Errorf("connect to %s: %w", c.config.Addr, err)
	}
	for _, setting := range c.settings {
		if _, err := conn.(driver.ExecerContext).ExecContext(ctx, "SET "+setting, nil); err != nil && !isDispensable(setting, err) {
			_ = conn.Close() // The setting's error says more.
			if codeOf(err) == 0 {
				return nil, err
			}
			return nil, halt.New("Use a version of the cluster, and a user, that can set this variable, and restart.",
				"the cluster refuses `SET %s`, without which rows could be wrong or missing: %w", setting, err)
		}
	}
	return conn, nil
}

// isDispensable reports whether a session that failed to get a setting still reads and writes the right rows.
func isDispensable(setting string, err error) bool {
	if codeOf(err) == 0 {
		return false
	}
	switch variable, _, _ := strings.Cut(setting, " "); variable {
	case "query_timeout", "insert_timeout", "enable_unicode_name_support": // A statement that needs one fails.
		return true
	case "enable_unique_key_partial_update", "group_commit": // They turn off what such a cluster does not have.
		return strings.Contains(err.Error(), "Unknown system variable")
	}
	return false
}

func (s *store) Query(ctx context.Context, query string, visit func([][]byte) error) error {
	return s.each(ctx, query, func(_ []string, cells [][]byte) error { return visit(cells) })
}

func (s *store) each(ctx context.Context, query string, visit func(columns []string, cells [][]byte) error) error {
	rows, err := s.db.QueryContext(ctx, query)
	if err != nil {
		return s.explain(err)
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return s.explain(err)
	}
	texts, cells, places := make([]sql.NullString, len(columns)), make([][]byte, len(columns)), make([]any, len(columns))
	for i := range texts {
		places[i] = &texts[i]
	}
	for rows.Next() {
		if err := rows.Scan(places...); err != nil {
			return err
		}
		for i, text := range texts {
			if cells[i] = nil; text.Valid {
				cells[i] = []byte(text.String)
			}
		}
		if err := visit(columns, cells); err != nil {
			return err
		}
	}
	return s.explain(rows.Err())
}

// show returns rows by the names of their columns, whose order differs between versions. NULL is left out.
func (s *store) show(ctx context.Context, query string) (rows []map[string]string, err error) {
	err = s.each(ctx, query, func(columns []string, cells [][]byte) error {
		row := map[string]string{}
		for i, cell := range cells {
			if cell != nil {
				row[columns[i]] = string(cell)
			}
		}
		rows = append(rows, row)
		return nil
	})
	return rows, err
}
