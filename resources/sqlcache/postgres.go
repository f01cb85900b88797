package sqlcache

import (
	"context"
	"errors"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/driftless-cdc/driftless/cdc/schema"
	"github.com/driftless-cdc/driftless/internal/wire/password"
	"github.com/driftless-cdc/driftless/internal/wire/postgres/gaussauth"
	"github.com/driftless-cdc/driftless/internal/wire/postgres/pgclient"
	"github.com/driftless-cdc/driftless/internal/wire/postgres/pgsql"
	"github.com/driftless-cdc/driftless/internal/wire/stall"
)

func isPostgres(dsn string) bool {
	keyword, _, _ := strings.Cut(dsn, "=")
	return strings.HasPrefix(dsn, "postgres://") || strings.HasPrefix(dsn, "postgresql://") ||
		keyword != dsn && !strings.ContainsAny(keyword, ":@/(")
}

// postgresDialect keeps to what DWS has too.
func postgresDialect(dsn, namespace string, passwordFile *password.File, stalls *stall.Monitor) (dialect, bool) {
	config, err := pgconn.ParseConfig(dsn)
	if err != nil {
		return dialect{}, false
	}
	config.DialFunc = stalls.DialContext
	connector := gaussauth.NewConnector(pgclient.Config{Config: config, PasswordFile: passwordFile})
	return dialect{
		connect: func(ctx context.Context) (conn, error) {
			pg, err := connector.Connect(ctx)
			if err != nil {
				return nil, err
			}
			// A checkpoint that was confirmed to a source must not be lost in a crash.
			const settings = `SET SESSION CHARACTERISTICS AS TRANSACTION ISOLATION LEVEL READ COMMITTED;
				SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`
			c := postgresConn{pg}
			if _, err := c.run(ctx, settings); err != nil {
				c.close()
				return nil, err
			}
			return c, nil
		},
		classify: classifyPostgres,
		values:   pgsql.Table(schema.Name{Schema: namespace, Table: "_cdc_cache"}),
		leases:   pgsql.Table(schema.Name{Schema: namespace, Table: "_cdc_leases"}),
		prepare: func(ctx context.Context, d *database) error {
			found, err := d.run(ctx, "SELECT 1 FROM pg_namespace WHERE nspname = "+d.text(namespace))
			if err == nil && found == nil {
				_, err = d.run(ctx, "CREATE SCHEMA "+pgsql.Ident(namespace))
			}
			if isFault(err, duplicateKey) {
				return nil // an output has just created it
			}
			return err
		},
		blob:           "bytea",
		bytesFormat:    "decode('%x', 'hex')",
		textFormat:     "convert_from(decode('%x', 'hex'), 'UTF8')",
		hexFormat:      "encode(%s, 'hex')",
		replaceContent: " ON CONFLICT (id) DO UPDATE SET format = EXCLUDED.format, content = EXCLUDED.content",
		server:         "SELECT extract(epoch FROM pg_postmaster_start_time())::text",
	}, true
}

func classifyPostgres(err error) fault {
	if errors.Is(err, gaussauth.ErrUnsupported) {
		return refused
	}
	failure, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return passing
	}
	switch failure.Code {
	case "42P01", "3F000":
		return missingTable
	case "23505", "42P06", "42P07", "42710":
		return duplicateKey
	case "28000", "28P01", "3D000", "42501":
		return refused
	}
	return passing
}

type postgresConn struct{ *pgconn.PgConn }

func (c postgresConn) run(ctx context.Context, sql string) (row []string, err error) {
	results, err := c.Exec(ctx, sql).ReadAll()
	if err != nil || len(results[0].Rows) == 0 {
		return nil, stall.Explain(c.Conn(), err)
	}
	for _, value := range results[0].Rows[0] {
		row = append(row, string(value))
	}
	return row, nil
}

func (c postgresConn) close() { pgclient.Disconnect(c.PgConn) }
