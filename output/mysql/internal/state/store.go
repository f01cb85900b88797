// Package state keeps, in the target itself, what a writer must know to move only forward: each
// origin's binding to its table, each lane's fence, and the schema changes that are under way.
package state

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/driftless-cdc/driftless/cdc/halt"
	"github.com/driftless-cdc/driftless/cdc/schema"
	wire "github.com/driftless-cdc/driftless/internal/wire/mysql"
	"github.com/driftless-cdc/driftless/output"
	"github.com/driftless-cdc/driftless/output/internal/keyed"
	"github.com/driftless-cdc/driftless/output/mysql/internal/dialect"
)

const format = "1"

// The format comes last, so it is there only if the rest is.
var definitions = [][2]string{
	{"origins", "target varbinary(1000), origin varbinary(1020), revision varbinary(64) NOT NULL, intent varbinary(26), binding longtext NOT NULL, PRIMARY KEY (target, origin), KEY (origin)"},
	{"fences", "input varbinary(1020), epoch bigint, lane int, run bigint unsigned NOT NULL, batch bigint unsigned NOT NULL DEFAULT 0, writes bigint NOT NULL DEFAULT 0, " +
		"written bigint NOT NULL DEFAULT 0, bookmark longblob, PRIMARY KEY (input, epoch, lane)"},
	{"intents", "id varbinary(26) PRIMARY KEY, intent longtext NOT NULL"},
	{"displaced", "digest binary(32), origin varbinary(1020), position varbinary(200) NOT NULL, PRIMARY KEY (digest, origin), KEY (origin)"},
	{"format", "version int PRIMARY KEY"},
}

// Store is the state in one database, as one connection sees it.
type Store struct {
	Conn     *wire.Conn
	Server   *dialect.Server
	Database string
	// locks are the names of those that the connection holds.
	locks []string
}

// Name is that of one of the state's tables.
func (s *Store) Name(table string) schema.Name {
	return schema.Name{Schema: s.Database, Table: keyed.Prefix + table}
}

// Table is Name, quoted.
func (s *Store) Table(table string) string { return wire.QuoteTable(s.Name(table)) }

// Run runs statements in one round trip, and returns how many rows they changed.
func (s *Store) Run(ctx context.Context, statements ...string) (uint64, error) {
	outcome, err := s.Conn.Run(ctx, []byte(strings.Join(statements, ";\n")))
	return outcome.Affected, err
}

// Exec is Run without the count.
func (s *Store) Exec(ctx context.Context, statements ...string) error {
	_, err := s.Run(ctx, statements...)
	return err
}

// Exists reports whether there is state, and fails if that has another format.
func (s *Store) Exists(ctx context.Context) (bool, error) {
	rows, err := s.Conn.Strings(ctx, "SELECT version FROM "+s.Table("format"))
	switch {
	case dialect.IsMissing(err):
		return false, nil
	case len(rows) > 1 || len(rows) == 1 && rows[0][0] != format:
		return false, halt.New("Run the version of Driftless that wrote it, or a later one.",
			"the state in database %s has format %v, and this version reads format %s", s.Database, rows, format)
	}
	return len(rows) > 0, err
}

// Open creates the state, or checks its format.
func (s *Store) Open(ctx context.Context) error {
	if exists, err := s.Exists(ctx); exists || err != nil {
		return err
	}
	statements := []string{dialect.CreateDatabase(s.Database)}
	for _, d := range definitions {
		statements = append(statements, fmt.Sprintf("CREATE TABLE IF NOT EXISTS %s (%s) %s", s.Table(d[0]), d[1], dialect.TableOptions))
	}
	return s.Exec(ctx, append(statements, "INSERT IGNORE INTO "+s.Table("format")+" VALUES ("+format+")")...)
}

func target(table schema.Name) string { return dialect.Literal(wire.QuoteTable(table)) }

func whereKey(key output.BindingKey) string {
	return " WHERE target = " + target(key.Target) + " AND origin = " + dialect.Literal(key.Origin)
}

// OfOrigin returns an origin's bindings.
func (s *Store) OfOrigin(ctx context.Context, origin string) ([]*output.Binding, error) {
	return s.read(ctx, "origin = "+dialect.Literal(origin))
}

// OfTarget returns the bindings to a table, dropped ones included.
func (s *Store) OfTarget(ctx context.Context, table schema.Name) ([]*output.Binding, error) {
	return s.read(ctx, "target = "+target(table))
}

func (s *Store) read(ctx context.Context, where string) (bindings []*output.Binding, err error) {
	err = s.Conn.EachRow(ctx, "SELECT revision, binding, origin FROM "+s.Table("origins")+" WHERE "+where+" ORDER BY target, origin", func(row [][]byte) error {
		b, ok := output.ParseBinding(string(row[0]), row[1])
		if !ok {
			return halt.New("Delete that row and restart: its table is then bound by name and copied again.", "the row of origin %s in %s is damaged", row[2], s.Name("origins"))
		}
		bindings = append(bindings, b)
		return nil
	})
	return bindings, err
}

// Save writes a binding in place of any that has its key, or its former one.
func (s *Store) Save(ctx context.Context, b *output.Binding, former *output.BindingKey) error {
	record, err := json.Marshal(b)
	if err != nil {
		return err
	}
	statements := []string{"BEGIN"}
	if former != nil {
		statements = append(statements, "DELETE FROM "+s.Table("origins")+whereKey(*former))
	}
	return s.Exec(ctx, append(statements, fmt.Sprintf("REPLACE INTO %s VALUES (%s, %s, %s, NULL, %s)", s.Table("origins"),
		target(b.Target), dialect.Literal(b.Origin.ID), dialect.Literal(b.Revision), dialect.Literal(string(record))), "COMMIT")...)
}

// Amend stores a binding that Hold has found current, and keeps its revision.
func (s *Store) Amend(ctx context.Context, b *output.Binding) error {
	record, err := json.Marshal(b)
	if err != nil {
		return err
	}
	return s.Exec(ctx, "UPDATE "+s.Table("origins")+" SET binding = "+dialect.Literal(string(record))+whereKey(b.Key()))
}

// Hold keeps schema changes from the bindings' tables until the transaction ends. It returns
// ErrOutdated if a binding has been replaced, or if a change of its table is unfinished.
func (s *Store) Hold(ctx context.Context, bindings ...*output.Binding) error {
	keys := dialect.Join(bindings, " OR ", func(b *output.Binding) string { return strings.TrimPrefix(whereKey(b.Key()), " WHERE ") })
	rows, err := s.Conn.Strings(ctx, "SELECT revision FROM "+s.Table("origins")+" FORCE INDEX (PRIMARY) WHERE intent IS NULL AND ("+keys+") "+s.Server.ShareLock)
	current := slices.Concat(rows...)
	if err == nil && slices.ContainsFunc(bindings, func(b *output.Binding) bool { return !slices.Contains(current, b.Revision) }) {
		return output.ErrOutdated
	}
	return err
}

// Exclude waits for the writers that Hold the tables, and keeps others out until the transaction ends.
func (s *Store) Exclude(ctx context.Context, tables []schema.Name) error {
	_, err := s.Conn.Strings(ctx, "SELECT 1 FROM "+s.Table("origins")+" FORCE INDEX (PRIMARY) WHERE "+among(tables)+" FOR UPDATE")
	return err
}

func among(tables []schema.Name) string {
	return "target IN (" + dialect.Join(tables, ", ", target) + ")"
}

// Intents returns the unfinished schema changes.
func (s *Store) Intents(ctx context.Context) ([][]byte, error) {
	rows, err := s.Conn.Query(ctx, "SELECT intent FROM "+s.Table("intents"))
	return slices.Concat(rows...), err
}

// SetIntent stores an intent or removes it, and commits. While it is stored, nobody can Hold its tables.
// That takes the place of the locks that DDL and a crash give up.
func (s *Store) SetIntent(ctx context.Context, id string, intent []byte, tables []schema.Name) error {
	id = dialect.Literal(id)
	record, mark := fmt.Sprintf("REPLACE INTO %s VALUES (%s, %s)", s.Table("intents"), id, dialect.Literal(string(intent))), id
	if intent == nil {
		record, mark = "DELETE FROM "+s.Table("intents")+" WHERE id = "+id, "NULL"
	}
	// Unlike BEGIN, this continues the transaction of Exclude.
	return s.Exec(ctx, "SET autocommit = 0", record, "UPDATE "+s.Table("origins")+" FORCE INDEX (PRIMARY) SET intent = "+mark+" WHERE "+among(tables), "COMMIT", "SET autocommit = 1")
}

// DisplacedSiblings is the query for the other origins of a binding's table that have lost a key to one another.
func (s *Store) DisplacedSiblings(b *output.Binding) string {
	return fmt.Sprintf("SELECT DISTINCT origin FROM %s WHERE origin IN (SELECT origin FROM %s WHERE target = %s AND origin <> %s)",
		s.Table("displaced"), s.Table("origins"), target(b.Target), dialect.Literal(b.Origin.ID))
}
