package mysql

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/driftless-cdc/driftless/cdc"
	"github.com/driftless-cdc/driftless/cdc/halt"
	"github.com/driftless-cdc/driftless/cdc/schema"
	wire "github.com/driftless-cdc/driftless/internal/wire/mysql"
	"github.com/driftless-cdc/driftless/output"
	"github.com/driftless-cdc/driftless/output/mysql/internal/dialect"
	"github.com/driftless-cdc/driftless/output/mysql/internal/plan"
)

func (s *session) exec(ctx context.Context, statements ...string) error {
	return s.explain(s.store.Exec(ctx, statements...))
}

// Begin leaves a transaction open, which keeps writers out until the intent does.
func (s *session) Begin(ctx context.Context, fences []cdc.Fence, tables []schema.Name) error {
	s.changing = tables
	err := s.store.Transact(ctx, fences)
	if err == nil {
		err = s.store.Lock(ctx, tables)
	}
	if err == nil {
		err = s.store.Exclude(ctx, tables)
	}
	return s.explain(err)
}

func (s *session) Commit(ctx context.Context) error { return s.exec(ctx, "COMMIT") }

func (s *session) Intents(ctx context.Context) ([][]byte, error) {
	intents, err := s.store.Intents(ctx)
	return intents, s.explain(err)
}

func (s *session) SetIntent(ctx context.Context, id string, intent []byte) error {
	return s.explain(s.store.SetIntent(ctx, id, intent, s.changing))
}

func (s *session) Save(ctx context.Context, b *output.Binding, former *output.BindingKey) error {
	if former == nil && b.Adopted && s.settings.AdoptRows { // Every position sorts after "0".
		if err := s.update(ctx, b, b.Target, dialect.OwnRows(b.Origin.ID)+", "+output.PositionColumn+" = '0'", output.OriginColumn+" IS NULL"); err != nil {
			return err
		}
	}
	return s.explain(s.store.Save(ctx, b, former))
}

func (s *session) Evolve(ctx context.Context, b *output.Binding, statements []string) error {
	return s.alter(ctx, b.Written().Schema, statements[0])
}

func (s *session) Rename(ctx context.Context, from, to schema.Name) error {
	return s.alter(ctx, to.Schema, "RENAME TABLE "+wire.QuoteTable(from)+" TO "+wire.QuoteTable(to))
}

func (s *session) Drop(ctx context.Context, table schema.Name) error {
	return s.exec(ctx, "DROP TABLE "+wire.QuoteTable(table))
}

// alter runs a statement in a database that may be missing.
func (s *session) alter(ctx context.Context, database, statement string) error {
	exists, err := dialect.HasDatabase(ctx, s.store.Conn, database)
	if err == nil && !exists {
		err = s.store.Exec(ctx, dialect.CreateDatabase(database))
	}
	if err == nil {
		s.res.Logger().Debug(statement)
		err = s.store.Exec(ctx, statement)
	}
	if err != nil {
		return s.explain(fmt.Errorf("%.120s: %w", strings.ReplaceAll(statement, "\n", ""), err))
	}
	return nil
}

// inSteps repeats a statement on so many rows at a time, until none is left.
// Each step scans the table from its start, so the steps grow.
func (s *session) inSteps(ctx context.Context, statement string) error {
	const first, longest = 10_000, 1_000_000
	for limit := uint64(first); ; limit = min(2*limit, longest) {
		count, err := s.store.Run(ctx, fmt.Sprintf("%s LIMIT %d", statement, limit))
		if err != nil || count < limit {
			return s.explain(err)
		}
	}
}

func (s *session) Relabel(ctx context.Context, b *output.Binding, name schema.Name, origin string) error {
	return s.update(ctx, b, name, dialect.OwnRows(origin), dialect.OwnRows(b.Origin.ID))
}

// update sets our own columns, and leaves the source's as they are.
func (s *session) update(ctx context.Context, b *output.Binding, name schema.Name, assignments, where string) error {
	table, err := s.describe(ctx, name)
	if table == nil {
		return err
	}
	return s.inSteps(ctx, fmt.Sprintf("UPDATE %s SET %s%s WHERE %s", wire.QuoteTable(name), assignments, table.Unchanged(b.Uses), where))
}

// Remove never truncates, since the table may have rows of others.
func (s *session) Remove(ctx context.Context, b *output.Binding, below cdc.Position) error {
	table, err := s.describe(ctx, b.Written())
	if table == nil {
		return err
	}
	older := func(position string) string {
		if below == "" {
			return "TRUE"
		}
		return position + " < " + dialect.Literal(below)
	}
	if s.settings.Overwrite {
		// Any row that goes may stand in place of a sibling's. The request comes first, so that a crash cannot lose it.
		stranded, err := s.store.Conn.Strings(ctx, fmt.Sprintf("%s AND EXISTS (SELECT 1 FROM %s WHERE %s AND %s)",
			s.store.DisplacedSiblings(b), wire.QuoteTable(table.Name), dialect.OwnRows(b.Origin.ID), s.present(older(output.PositionColumn))))
		if err == nil {
			err = s.recoverStranded(ctx, slices.Concat(stranded...))
		}
		if err == nil {
			err = s.store.Exec(ctx, fmt.Sprintf("DELETE FROM %s WHERE origin = %s AND %s", s.store.Table("displaced"), dialect.Literal(b.Origin.ID), older("position")))
		}
		if err != nil {
			return s.explain(err)
		}
	}
	return s.remove(ctx, b, table, older(output.PositionColumn))
}

// present narrows a condition to the rows that are not marked as deleted.
func (s *session) present(where string) string {
	if s.settings.SoftDeletes {
		return where + " AND NOT " + output.DeletedColumn
	}
	return where
}

// remove deletes some of an origin's rows, or marks them as deleted.
func (s *session) remove(ctx context.Context, b *output.Binding, table *dialect.Table, where string) error {
	statement := "DELETE FROM " + wire.QuoteTable(table.Name)
	if s.settings.SoftDeletes {
		statement = fmt.Sprintf("UPDATE %s SET %s = 1%s", wire.QuoteTable(table.Name), output.DeletedColumn, table.Unchanged(b.Uses))
	}
	return s.inSteps(ctx, statement+" WHERE "+dialect.OwnRows(b.Origin.ID)+" AND "+s.present(where))
}

func (s *session) RemoveSpans(ctx context.Context, b *output.Binding, name string, removal *cdc.Removal, below cdc.Position) (bool, error) {
	table, err := s.describe(ctx, b.Written())
	if table == nil || table.Column(name) == nil || s.settings.Overwrite { // Only a sweep looks for displaced rows.
		return false, err
	}
	column := wire.Quote(name)
	switch kind, family := removal.Column.Type.Kind, table.Column(name).Type.Family(); {
	case kind == schema.Text && family == dialect.Text:
		column = "CAST(CONVERT(" + column + " USING utf8mb4) AS BINARY)"
	case kind == schema.Text && family == dialect.Bytes, kind == schema.Int && family == dialect.Exact:
	case family != dialect.Moment:
		return false, nil
	}
	return true, s.remove(ctx, b, table, output.PositionColumn+" < "+dialect.Literal(below)+" AND "+removal.Condition(column, dialect.Literal))
}

// Index follows the source's indexes. One that cannot be built is only a warning.
func (s *session) Index(ctx context.Context, table *output.Table, origins []*output.Binding) error {
	described, err := s.describe(ctx, table.Name) // The engine's may be from before an earlier call.
	if described == nil {
		return err
	}
	clauses, warnings := plan.Indexes(described, origins)
	s.warnings.About(origins[0].Target, warnings...)
	for _, clause := range clauses {
		if err := s.address.Explain(s.store.Exec(ctx, "ALTER TABLE "+wire.QuoteTable(table.Name)+" "+clause)); halt.Is(err) {
			s.warnings.About(origins[0].Target, fmt.Sprintf("its indexes differ from the source's, because the target refuses `%s`: %v", clause, errors.Unwrap(err)))
		} else if err != nil {
			return s.explain(err)
		}
	}
	return nil
}

// Dependent names a trigger or a foreign key. Views go by name, and so move to the new table.
func (s *session) Dependent(ctx context.Context, table schema.Name) (string, error) {
	rows, err := s.store.Conn.Strings(ctx, fmt.Sprintf(`SELECT 'trigger', TRIGGER_NAME FROM information_schema.TRIGGERS WHERE EVENT_OBJECT_SCHEMA = %s AND EVENT_OBJECT_TABLE = %s
		UNION ALL SELECT 'foreign key', CONSTRAINT_NAME FROM information_schema.REFERENTIAL_CONSTRAINTS
		WHERE UNIQUE_CONSTRAINT_SCHEMA = %[1]s AND REFERENCED_TABLE_NAME = %[2]s OR CONSTRAINT_SCHEMA = %[1]s AND TABLE_NAME = %[2]s`,
		dialect.Literal(table.Schema), dialect.Literal(table.Table)))
	if len(rows) == 0 {
		return "", s.explain(err)
	}
	return fmt.Sprintf("the %s %q", rows[0][0], rows[0][1]), nil
}

// CopyGrants has nothing to do, because grants go by name too.
func (*session) CopyGrants(context.Context, schema.Name, schema.Name) error { return nil }
