package mysql

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	gomysql "github.com/go-mysql-org/go-mysql/mysql"
	"golang.org/x/sync/errgroup"

	"github.com/driftless-cdc/driftless/cdc/halt"
	"github.com/driftless-cdc/driftless/cdc/schema"
	"github.com/driftless-cdc/driftless/input"
	"github.com/driftless-cdc/driftless/input/mysql/internal/binlog"
	"github.com/driftless-cdc/driftless/input/mysql/internal/catalog"
	wire "github.com/driftless-cdc/driftless/internal/wire/mysql"
)

// The server's catalogue tells how tables are now, and the stream needs to know
// how they were at its own position. The two agree for a table if the log has no
// DDL on it from that position to where it ended after the catalogue was read.

// startAtEnd reads the catalogue, and opens the log where that is valid.
func (s *session) startAtEnd(ctx context.Context) error {
	from, err := s.firstVisible(ctx)
	if err != nil {
		return err
	}
	// This has all transactions up to from. Scanning on makes it exact.
	history, err := s.server.history(ctx)
	if err != nil {
		return err
	}
	if s.reader, err = s.server.readFrom(ctx, from); err != nil {
		return s.explainRead(err)
	}
	unread, views, err := s.listTables(ctx)
	for _, name := range views {
		s.define(catalogueEntry{name: name, view: true})
	}
	if err == nil && len(unread) == 0 {
		err = s.enforce(s.server.checkMaySelect(ctx))
	}
	for round := 0; err == nil && (round == 0 || len(unread) > 0); round++ {
		unread, history, err = s.readRound(ctx, unread, history, round)
	}
	s.resumed = point{s.reader.Position, s.reader.Born, history}
	s.cursor = cursor{Server: s.server.id, Delivered: s.resumed}
	return err
}

// readRound defines tables, and returns those that had DDL in the meantime.
func (s *session) readRound(ctx context.Context, names []schema.Name, history binlog.History, round int) ([]schema.Name, binlog.History, error) {
	// A table that never stops changing is left for its first row to prove.
	const rounds = 5
	if round >= rounds {
		for _, name := range names {
			s.editCatalog(func(c *catalog.Catalog) { c.MarkUnknown(name, "it kept changing while the catalogue was read") })
		}
		return nil, history, nil
	}
	if err := s.defineDatabases(ctx); err != nil {
		return nil, history, err
	}
	entries, err := s.showCreates(ctx, names)
	if err != nil {
		return nil, history, err
	}
	for _, entry := range entries {
		s.define(entry)
	}
	ahead := &lookAhead{session: s, history: history}
	err = ahead.toEnd(ctx, s.reader)
	return ahead.changedTables(), ahead.history, err
}

func (s *session) firstVisible(ctx context.Context) (binlog.Position, error) {
	if _, err := input.AwaitVisible(ctx, s, binlog.StartOf("").Log(), s.log); err != nil {
		return binlog.Position{}, err
	}
	return s.visibility.position(ctx)
}

// listTables names the tables, and apart from them the views and sequences.
func (s *session) listTables(ctx context.Context) (tables, views []schema.Name, err error) {
	rows, err := s.server.pool.Query(ctx, "SELECT TABLE_SCHEMA, TABLE_NAME, TABLE_TYPE FROM information_schema.TABLES WHERE TABLE_SCHEMA NOT IN ('"+
		strings.Join(wire.SystemDatabases, "', '")+"')")
	for _, row := range rows {
		switch name := (schema.Name{Schema: string(row[0]), Table: string(row[1])}); string(row[2]) {
		case "BASE TABLE", "SYSTEM VERSIONED":
			tables = append(tables, name)
		case "VIEW", "SEQUENCE":
			views = append(views, name)
		}
	}
	return tables, views, err
}

func (s *session) defineDatabases(ctx context.Context) error {
	rows, err := s.server.pool.Query(ctx, "SELECT SCHEMA_NAME, DEFAULT_CHARACTER_SET_NAME FROM information_schema.SCHEMATA")
	s.editCatalog(func(c *catalog.Catalog) {
		for _, row := range rows {
			c.DefineDatabase(string(row[0]), string(row[1]))
		}
	})
	return err
}

// catalogueEntry is what the server says of a table. With neither a definition
// nor a refusal, there is no such table.
type catalogueEntry struct {
	name       schema.Name
	definition string
	view       bool
	refusal    error
}

const grantDefinition = "If the user is to read only some columns, grant it `SHOW VIEW` on the table too, so that it sees the definition."

func (s *session) showCreate(ctx context.Context, name schema.Name) (catalogueEntry, error) {
	entry := catalogueEntry{name: name}
	rows, err := s.server.pool.Query(ctx, "SHOW CREATE TABLE "+wire.QuoteTable(name))
	switch code := wire.Code(err); {
	case err == nil:
		entry.definition, entry.view = string(rows[0][1]), len(rows[0]) > 2
	case code == gomysql.ER_NO_SUCH_TABLE || code == gomysql.ER_BAD_DB_ERROR:
	case halt.Is(err) && !s.catalog.Captured(name):
		entry.refusal = err
	case code == gomysql.ER_TABLEACCESS_DENIED_ERROR:
		return entry, &halt.Error{Cause: fmt.Errorf("cannot read the table: %w", errors.Unwrap(err)), Table: name.String(), Remedy: s.server.grant("SELECT") + " " + grantDefinition}
	default:
		return entry, aboutTable(name, err)
	}
	return entry, nil
}

// showCreates uses a few connections if there are many tables, since each table takes a round trip.
func (s *session) showCreates(ctx context.Context, names []schema.Name) ([]catalogueEntry, error) {
	const tablesPerConnection, maxConnections = 20, 4
	entries := make([]catalogueEntry, len(names))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(min(1+len(names)/tablesPerConnection, maxConnections))
	for i, name := range names {
		group.Go(func() (err error) {
			entries[i], err = s.showCreate(ctx, name)
			return err
		})
	}
	return entries, group.Wait()
}

// aboutTable names the table in a halt that came from a query on it.
func aboutTable(name schema.Name, err error) error {
	failure, ok := errors.AsType[*halt.Error](err)
	switch {
	case !ok || failure.Table != "":
		return err
	case wire.Code(err) == gomysql.ER_BAD_FIELD_ERROR: // After logged DDL, the engine throws this away.
		return &halt.Error{
			Cause: fmt.Errorf("the table lacks a column of its tracked definition, as after a rename or a drop with sql_log_bin=0: %w", failure.Cause), Table: name.String(),
			Remedy: fmt.Sprintf("Run `driftless schema --table %s --refresh CONFIG` to take the source's definition and copy the table again; then restart. "+
				"If only the replica under snapshot.dsn lacks the column, correct the table there instead.", name),
		}
	case wire.Code(err) == gomysql.ER_WRONG_MRG_TABLE:
		return &halt.Error{
			Cause: fmt.Errorf("it is a broken MERGE table: %w", failure.Cause), Table: name.String(),
			Remedy: fmt.Sprintf("`CHECK TABLE %s` names the part that is missing or differs. Correct that or the table's UNION, or exclude the table.", wire.QuoteTable(name)),
		}
	}
	return &halt.Error{Cause: fmt.Errorf("cannot read the table: %w", failure.Cause), Table: name.String(), Remedy: failure.Remedy}
}

// parse returns the table that an entry defines, or nil, and leaves the catalog alone.
func (s *session) parse(entry catalogueEntry) *catalog.Table {
	scratch, err := catalog.New(s.options, nil)
	if err != nil || entry.view || scratch.Define(entry.name, entry.definition) != nil {
		return nil
	}
	return scratch.Table(entry.name)
}

func (s *session) define(entry catalogueEntry) {
	s.editCatalog(func(c *catalog.Catalog) {
		switch {
		case entry.refusal != nil:
			c.MarkUnknown(entry.name, "the server did not show its definition")
		case entry.view:
			c.DefineView(entry.name)
		case entry.definition == "":
			c.Forget(entry.name)
		default:
			if err := c.Define(entry.name, entry.definition); err != nil {
				c.MarkUnknown(entry.name, err.Error())
			}
		}
	})
}

// prove takes the definitions of tables from the catalogue, as far as they are
// also the ones at the stream's position. It returns the DDL in the way of the rest.
func (s *session) prove(ctx context.Context, names ...schema.Name) (obstacles map[schema.Name]string, err error) {
	entries, err := s.showCreates(ctx, names)
	if err != nil {
		return nil, err
	}
	ahead, err := s.ddlAhead(ctx)
	if err != nil {
		return nil, err
	}
	obstacles = map[schema.Name]string{}
	for _, entry := range entries {
		if obstacle := ahead.nextDDL(entry.name, 0); obstacle != "" {
			obstacles[entry.name] = obstacle
		} else {
			s.define(entry)
		}
	}
	return obstacles, nil
}

// discover tries to prove the captured tables that are unknown, or that the log
// has not accounted for, such as those that a new grant has made visible.
func (s *session) discover(ctx context.Context) (obstacles map[schema.Name]string, err error) {
	names, _, err := s.listTables(ctx)
	if err != nil {
		return nil, err
	}
	names = slices.DeleteFunc(names, func(name schema.Name) bool { return s.catalog.Table(name) != nil })
	for _, table := range s.catalog.Tables() {
		if table.Unknown != "" {
			names = append(names, table.Name)
		}
	}
	if names = slices.DeleteFunc(names, func(name schema.Name) bool { return !s.catalog.Captured(name) }); len(names) == 0 {
		return nil, nil
	}
	return s.prove(ctx, names...)
}

// unknownTable is the halt for a table whose definition is needed from a position on.
func (s *session) unknownTable(name schema.Name, why string, from binlog.Position) *halt.Error {
	return &halt.Error{
		Cause: errors.New("the table's definition at this point of the log is not known: " + why),
		Table: name.String(), Position: from.String(),
		Remedy: fmt.Sprintf("Set `start_at: %s` and give the table's CREATE TABLE at that position under `schema_overrides`. "+
			"If the server logs a column that it does not show, declare it under `%s`. Or %s", from, fieldHiddenColumns, remedyResnapshot),
	}
}
