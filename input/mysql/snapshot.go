package mysql

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	gomysql "github.com/go-mysql-org/go-mysql/mysql"

	"github.com/driftless-cdc/driftless/cdc"
	"github.com/driftless-cdc/driftless/cdc/halt"
	"github.com/driftless-cdc/driftless/cdc/row"
	"github.com/driftless-cdc/driftless/cdc/schema"
	"github.com/driftless-cdc/driftless/input"
	"github.com/driftless-cdc/driftless/input/internal/keyrange"
	"github.com/driftless-cdc/driftless/input/mysql/internal/coltype"
	"github.com/driftless-cdc/driftless/input/mysql/internal/rowimage"
	wire "github.com/driftless-cdc/driftless/internal/wire/mysql"
)

// End implements input.Reader.
func (s *session) End(ctx context.Context) (cdc.LogPosition, error) {
	status, err := s.server.logStatus(ctx)
	return status.end.Log(), err
}

// Visible implements input.Reader.
func (s *session) Visible(ctx context.Context) (cdc.LogPosition, error) {
	position, err := s.visibility.position(ctx)
	return position.Log(), err
}

// Survey implements input.Reader.
func (s *session) Survey(ctx context.Context, table *schema.Table) (survey input.Survey, err error) {
	columns, err := s.server.pool.Query(ctx, "SHOW FULL COLUMNS FROM "+wire.QuoteTable(table.Name))
	if err != nil {
		return survey, s.unreadable(ctx, table, err)
	}
	const name, columnType, collation = 0, 1, 2
	for _, place := range table.KeyIndexes() {
		if i := slices.IndexFunc(columns, func(c [][]byte) bool { return string(c[name]) == table.Columns[place].Name }); i >= 0 {
			survey.Order += fmt.Sprintf("%s %s;", columns[i][columnType], columns[i][collation])
		}
	}
	if len(table.Key) == 0 {
		if err := s.surveyKeyless(ctx, &survey); err != nil {
			return survey, err
		}
	}
	rows, err := s.server.pool.Query(ctx, fmt.Sprintf("SELECT (SELECT MAX(TABLE_ROWS) FROM information_schema.TABLES WHERE TABLE_SCHEMA = %s AND TABLE_NAME = %s) FROM %s LIMIT 1",
		wire.Literal(table.Name.Schema), wire.Literal(table.Name.Table), wire.QuoteTable(table.Name)))
	if len(rows) > 0 {
		survey.Rows, _ = strconv.ParseInt(string(rows[0][0]), 10, 64) // NULL if the engine has no idea
		survey.Rows = max(survey.Rows, 1)
	}
	return survey, s.unreadable(ctx, table, err)
}

// surveyKeyless checks that inserts are logged whole. Without a key, the old row always is.
func (s *session) surveyKeyless(ctx context.Context, survey *input.Survey) error {
	rows, err := s.server.pool.Query(ctx, "SELECT @@GLOBAL.binlog_row_image")
	if err != nil {
		return err
	}
	if image := string(rows[0][0]); !strings.HasPrefix(image, "FULL") {
		survey.Unmirrorable = halt.New(
			"Run `SET GLOBAL binlog_row_image = 'FULL'` and set it in the server's configuration too, add a primary key, exclude the table, or set `keyless_tables: skip`; then restart.",
			"the table has no primary key or NOT NULL unique key, and with binlog_row_image=%s its rows are not logged whole", image)
	}
	survey.Snapshot = true
	return nil
}

// unreadable names the table in a halt.
func (s *session) unreadable(ctx context.Context, table *schema.Table, err error) error {
	if wire.Code(err) == gomysql.ER_NO_SUCH_TABLE {
		if err := s.awaitCutOver(ctx, table.Name); err != nil {
			return err
		}
	}
	return aboutTable(table.Name, err)
}

// tableReader reads rows, from the session's own server or from a replica.
type tableReader struct {
	session *session
	pool    *wire.Pool
}

// readable is a table with what it takes to query it.
type readable struct {
	*schema.Table
	columns []coltype.Column
	key     []coltype.Column
}

func (s *session) readable(table *schema.Table) (*readable, error) {
	s.catalogMu.Lock()
	tracked := s.catalog.Table(table.Name)
	s.catalogMu.Unlock()
	r := &readable{Table: table}
	if tracked != nil && tracked.Unknown == "" {
		for _, wanted := range table.Columns {
			if i := slices.IndexFunc(tracked.Layout(), func(c coltype.Column) bool { return !c.Internal && c.Name == wanted.Name }); i >= 0 {
				r.columns = append(r.columns, tracked.Layout()[i])
			}
		}
	}
	if len(r.columns) != len(table.Columns) {
		return nil, &halt.Error{Cause: errors.New("the table cannot be read, because its definition is not known"), Table: table.Name.String(), Remedy: remedyResnapshot}
	}
	for _, place := range table.KeyIndexes() {
		r.key = append(r.key, r.columns[place])
	}
	return r, nil
}

// Split implements input.Reader. A bound is a JSON list of SQL literals.
func (t tableReader) Split(ctx context.Context, table *schema.Table, after input.Bound, rows int) (input.Bound, error) {
	r, err := t.session.readable(table)
	if err != nil {
		return nil, err
	}
	above, err := r.keyRange().After(after)
	if err != nil {
		return nil, err
	}
	var selected []string
	for _, column := range r.key {
		selected = append(selected, rowimage.KeyExpression(column))
	}
	found, err := t.pool.Query(ctx, fmt.Sprintf("SELECT %s FROM %s WHERE %s ORDER BY %s LIMIT 1 OFFSET %d",
		strings.Join(selected, ", "), wire.QuoteTable(table.Name), above, strings.Join(r.keyRange().Columns(), ", "), rows-1))
	if err != nil || len(found) == 0 {
		return nil, t.session.unreadable(ctx, table, err)
	}
	literals := make([]string, len(r.key))
	for i, column := range r.key {
		if literals[i], err = rowimage.KeyLiteral(column, found[0][i]); err != nil {
			return nil, r.badValue(err)
		}
	}
	return json.Marshal(literals)
}

func (r *readable) keyRange() keyrange.Key[string] {
	return keyrange.Key[string]{
		Table: r.Table,
		Name:  func(place int) string { return wire.Quote(r.columns[place].Name) },
		Compare: keyrange.ByColumn(func(i int, operator, literal string) string {
			return rowimage.KeyOperand(r.key[i]) + " " + operator + " " + literal
		}),
	}
}

// Read implements input.Reader.
func (t tableReader) Read(ctx context.Context, table *schema.Table, keys input.Range, each func(*row.Image) error) error {
	r, selection, err := t.session.selection(ctx, table)
	if err != nil {
		return err
	}
	key := r.keyRange()
	key.Test = func(place int, test input.Condition) string {
		if operand, literals, alike := rowimage.Compared(r.columns[place], test.Operator.Orders(), test.Values); alike {
			return keyrange.Test(operand, test.Operator, literals)
		}
		return ""
	}
	condition, err := key.Within(keys)
	if err != nil {
		return err
	}
	var image row.Image
	return t.selectRows(ctx, r, selection, condition, &image, func() error {
		defer image.Reset() // A large row is not held while the next one waits its turn.
		return each(&image)
	})
}

// Lookup implements input.Reader.
func (t tableReader) Lookup(ctx context.Context, table *schema.Table, key, found *row.Image) (exists bool, err error) {
	r, selection, err := t.session.selection(ctx, table)
	if err != nil {
		return false, err
	}
	conditions := make([]string, len(r.key))
	for i, place := range table.KeyIndexes() {
		if conditions[i], err = selection.Equals(place, key.Value(place)); err != nil {
			return false, r.badValue(err)
		}
	}
	err = t.selectRows(ctx, r, selection, strings.Join(conditions, " AND "), found, func() error {
		exists = true
		return nil
	})
	return exists, err
}

func (s *session) selection(ctx context.Context, table *schema.Table) (*readable, *rowimage.Selection, error) {
	r, err := s.readable(table)
	if err != nil {
		return nil, nil, err
	}
	selection, err := rowimage.NewSelection(ctx, s.decoding(s.server.version), r.columns, s.inexact(table))
	return r, selection, err
}

func (t tableReader) selectRows(ctx context.Context, r *readable, selection *rowimage.Selection, condition string, into *row.Image, each func() error) error {
	statement := fmt.Sprintf("SELECT %s FROM %s WHERE %s", selection.List(), wire.QuoteTable(r.Name), condition)
	return t.session.unreadable(ctx, r.Table, t.pool.Each(ctx, statement, func(packet []byte) error {
		if err := selection.Row(packet, into); err != nil {
			return r.badValue(err)
		}
		return each()
	}))
}

func (r *readable) badValue(cause error) error {
	if halt.Is(cause) {
		return cause
	}
	return &halt.Error{
		Cause: fmt.Errorf("the table does not hold what its tracked definition says: %w", cause), Table: r.Name.String(),
		Remedy: "If it was altered with sql_log_bin=0, " + remedyResnapshot,
	}
}
