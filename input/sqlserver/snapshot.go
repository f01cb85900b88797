package sqlserver

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/driftless-cdc/driftless/cdc"
	"github.com/driftless-cdc/driftless/cdc/halt"
	"github.com/driftless-cdc/driftless/cdc/lossy"
	"github.com/driftless-cdc/driftless/cdc/row"
	"github.com/driftless-cdc/driftless/cdc/schema"
	"github.com/driftless-cdc/driftless/input"
	"github.com/driftless-cdc/driftless/input/internal/sqlread"
)

// End implements input.Reader. It trails the tables; see ExactEnd.
func (s *session) End(ctx context.Context) (cdc.LogPosition, error) {
	h, err := readHead(ctx, s.pool)
	return h.lsn.position(0), err
}

// Visible implements input.Reader. What has been captured was committed before,
// and the schema changes after the last commit have no rows to see.
func (s *session) Visible(ctx context.Context) (cdc.LogPosition, error) {
	const lastStep = 0xfffff
	h, err := readHead(ctx, s.pool)
	return h.lsn.position(lastStep), err
}

// dialect is the sqlread.Dialect for a table as it is now.
type dialect struct {
	id      objectID
	name    schema.Name
	columns []column
	losses  *lossy.Reporter
}

func (d *dialect) From(context.Context, schema.Name) (string, error) { return quoteTable(d.name), nil }
func (d *dialect) Placeholder(n int) string                          { return fmt.Sprintf("@p%d", n) }
func (d *dialect) Explain(err error) error                           { return classify(err) }

func (d *dialect) Column(c schema.Column) (sqlread.Column, error) {
	live := find(d.columns, c.ID)
	selected := live.selected()
	if live.typ != c.Type { // see isCapturedAs
		selected = fmt.Sprintf("CAST(%s AS %s)", selected, c.Type.Native)
	}
	return sqlread.Column{
		Name: quote(c.Name), Select: selected, Bind: live.operand,
		Append: spellerOf(c.Type, func(loss lossy.Loss) { d.losses.Report(d.name, c.Name, loss) }),
	}, nil
}

func (d *dialect) Nth(q sqlread.Query, n int) string {
	if n == 1 { // the only case without an order, which OFFSET needs
		return "SELECT TOP (1)" + strings.TrimPrefix(q.String(), "SELECT")
	}
	return fmt.Sprintf("%s OFFSET %d ROWS FETCH NEXT 1 ROWS ONLY", q, n-1)
}

// reader reads a session's tables, from its own server or from a secondary.
type reader struct {
	pool  *sql.DB
	owner *session
}

// verify compares a definition with the table as it is now. The stream may be
// far behind, so a read cannot count on it to report DDL in time.
func (r reader) verify(ctx context.Context, table *schema.Table) (*dialect, error) {
	var id sql.Null[objectID]
	if _, err := ask("SELECT OBJECT_ID(@p1)", quoteTable(table.Name)).one(ctx, r.pool, &id); err != nil {
		return nil, err
	}
	r.owner.trackedMu.Lock()
	t := r.owner.tracked[id.V]
	r.owner.trackedMu.Unlock()
	if t == nil || t.Table.Name != table.Name {
		return nil, unfit(table, "", errors.New("the table is gone, or hidden from the user"))
	}
	columns, err := readColumns(ctx, r.pool, id.V)
	if err != nil {
		return nil, err
	}
	for _, want := range table.Columns {
		if c := find(columns, want.ID); c == nil || c.name != want.Name || !c.isCapturedAs(want.Type) {
			return nil, unfit(table, want.Name, errors.New("the column is no longer as its change table has it"))
		}
	}
	return &dialect{id: id.V, name: table.Name, columns: columns, losses: r.owner.losses}, nil
}

func unfit(table *schema.Table, column string, cause error) error {
	return &halt.Error{
		Cause: fmt.Errorf("cannot read the table: %w", cause), Table: table.Name.String(), Column: column,
		Remedy: "Check the user's SELECT right and `sys.dm_cdc_errors`, and restart. If the change table is out of step, disable and enable CDC for the table.",
	}
}

// verified runs a read between two comparisons with the catalogue.
func (r reader) verified(ctx context.Context, table *schema.Table, read func(sqlread.Reader) error) error {
	d, err := r.verify(ctx, table)
	if err != nil {
		return err
	}
	if err := read(sqlread.Reader{DB: r.pool, Dialect: d}); err != nil {
		return err
	}
	_, err = r.verify(ctx, table)
	return err
}

// Survey implements input.Reader.
func (s *session) Survey(ctx context.Context, table *schema.Table) (survey input.Survey, err error) {
	d, err := s.verify(ctx, table)
	if err != nil {
		return survey, err
	}
	for _, id := range table.Key {
		c := find(d.columns, id)
		survey.Order += fmt.Sprintf("%s %s;", c.typ.Native, c.collation)
	}
	survey.Unmirrorable = input.UnloggedColumn(table, isLegacyLarge)
	found, err := sqlread.Reader{DB: s.pool, Dialect: d}.HasRows(ctx, table)
	if err != nil || !found {
		return survey, err
	}
	var rows int64
	err = ask("SELECT [rows] FROM sys.partitions WHERE object_id = @p1 AND index_id <= 1", d.id).
		each(ctx, s.pool, func() error { survey.Rows += rows; return nil }, &rows)
	survey.Rows = max(survey.Rows, 1)
	return survey, err
}

// Split implements input.Reader.
func (r reader) Split(ctx context.Context, table *schema.Table, after input.Bound, count int) (bound input.Bound, err error) {
	err = r.verified(ctx, table, func(rows sqlread.Reader) (err error) {
		bound, err = rows.Split(ctx, table, after, count)
		return err
	})
	if err == nil && bound != nil && slices.Equal(bound, after) {
		err = unfit(table, "", fmt.Errorf("the key %s does not come back from the server as it was sent", bound))
	}
	return bound, err
}

// Read implements input.Reader.
func (r reader) Read(ctx context.Context, table *schema.Table, keys input.Range, each func(*row.Image) error) error {
	return r.verified(ctx, table, func(rows sqlread.Reader) error { return rows.Read(ctx, table, keys, each) })
}

// Lookup implements input.Reader.
func (r reader) Lookup(ctx context.Context, table *schema.Table, key, found *row.Image) (exists bool, err error) {
	err = r.verified(ctx, table, func(rows sqlread.Reader) (err error) {
		exists, err = rows.Lookup(ctx, table, key, found)
		return err
	})
	return exists, err
}
