package mysql

import (
	"cmp"
	"context"
	"fmt"
	"math/big"
	"slices"

	"github.com/driftless-cdc/driftless/cdc/schema"
	wire "github.com/driftless-cdc/driftless/internal/wire/mysql"
	"github.com/driftless-cdc/driftless/output"
	"github.com/driftless-cdc/driftless/output/internal/keyed"
	"github.com/driftless-cdc/driftless/output/mysql/internal/dialect"
)

var _ output.Successor = (*session)(nil)

// AdvanceColumns need not look at the rows, since the server keeps the counter past them.
func (s *session) AdvanceColumns(ctx context.Context, name schema.Name, next map[string]*big.Int) ([]output.Advance, error) {
	table, err := s.describe(ctx, name)
	if table == nil {
		return nil, err
	}
	place := slices.IndexFunc(table.Columns, func(c *dialect.Column) bool { return c.AutoIncrement })
	if place < 0 {
		return nil, nil
	}
	advance := output.Advance{Counter: "AUTO_INCREMENT of " + name.String(), Column: table.Columns[place].Name}
	query, move := "SELECT IFNULL(AUTO_INCREMENT, 1) FROM information_schema.TABLES"+dialect.WhereTable(name), "ALTER TABLE "+wire.QuoteTable(name)+" AUTO_INCREMENT = "
	if advance.From, err = s.counter(ctx, query); err != nil {
		return nil, err
	}
	if advance.To = advance.From; next[advance.Column] != nil && next[advance.Column].Cmp(advance.From) > 0 {
		advance.To = next[advance.Column]
		err = s.exec(ctx, move+advance.To.String())
	}
	return []output.Advance{advance}, err
}

// AdvanceSequence is for MariaDB, whose SETVAL never goes back.
func (s *session) AdvanceSequence(ctx context.Context, name schema.Name, next *big.Int) (*output.Advance, error) {
	table, err := s.describe(ctx, name)
	if table == nil || table.Kind != "SEQUENCE" {
		return nil, err
	}
	advance, query := &output.Advance{Counter: name.String()}, "SELECT next_not_cached_value FROM "+wire.QuoteTable(name)
	if advance.From, err = s.counter(ctx, query); err == nil {
		err = s.exec(ctx, fmt.Sprintf("DO SETVAL(%s, %d, FALSE)", wire.QuoteTable(name), next))
	}
	if err == nil {
		advance.To, err = s.counter(ctx, query)
	}
	return advance, err
}

// counter runs a query for one integer.
func (s *session) counter(ctx context.Context, query string) (*big.Int, error) {
	rows, err := s.store.Conn.Strings(ctx, query)
	if len(rows) == 0 {
		return nil, cmp.Or(s.explain(err), output.ErrOutdated)
	}
	n, _ := new(big.Int).SetString(rows[0][0], 10) // The column is an integer.
	return n, nil
}

func (s *session) Chores(ctx context.Context, tables []*output.Binding) ([]output.Chore, error) {
	var cleanup keyed.Cleanup
	var own []output.Chore
	for _, b := range tables {
		table, err := s.Describe(ctx, b.Target)
		if table == nil {
			return nil, cmp.Or(err, fmt.Errorf("table %s is gone from the target", b.Target))
		}
		name := wire.QuoteTable(b.Target)
		if table.Column(output.DeletedColumn) != nil { // The source has run its triggers and cascades for these deletes already.
			cleanup.Purge = append(cleanup.Purge, fmt.Sprintf("SET foreign_key_checks = 0, %s = 1", dialect.Marker),
				"DELETE FROM "+name+" WHERE "+output.DeletedColumn, fmt.Sprintf("SET foreign_key_checks = 1, %s = NULL", dialect.Marker))
		}
		drops := dialect.Join(keyed.AddedColumns(b, table), ", ", func(column string) string { return "DROP COLUMN " + wire.Quote(column) })
		cleanup.Strip, cleanup.Analyze = append(cleanup.Strip, "ALTER TABLE "+name+" "+drops), append(cleanup.Analyze, "ANALYZE TABLE "+name)
	}
	if slices.ContainsFunc(tables, func(b *output.Binding) bool { return b.Adopted }) {
		own = append(own, output.Chore{What: "Put back the unique indexes, triggers and collations of keys that were changed so that the pipeline could write."})
	}
	return cleanup.Chores(tables, s.store.Database, own...), nil
}
