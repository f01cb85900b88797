package warehouse

import (
	"context"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/driftless-cdc/driftless/cdc/row"
	"github.com/driftless-cdc/driftless/internal/wire/postgres/pgsql"
	"github.com/driftless-cdc/driftless/output"
	"github.com/driftless-cdc/driftless/output/warehouse/internal/dialect"
	"github.com/driftless-cdc/driftless/output/warehouse/internal/value"
)

// Beyond maxSoughtKeys, one scan is quicker than the queries for them.
const keysPerQuery, maxSoughtKeys = 200, 10_000

// storedTable implements output.StoredTable.
type storedTable struct {
	*reader
	// described is nil if the table is gone.
	described *dialect.Table
	layout    output.Layout
	columns   []storedColumn
	owners    output.Owners
	// bindings follow the origins. One is nil until its origin has been written.
	bindings []*output.Binding

	// These belong to Expect. The converters are by origin and column.
	converters [][]value.Converter
	scratch    value.Scratch
	expected   []byte
}

type storedColumn struct {
	Type dialect.Type
	// expected is the type whose text the expression gives.
	expected   dialect.Type
	expression string
	canonical  value.Canonical
	known      bool
}

// spell returns the canonical text, in the buffer unless it is large and needs no change.
func (c *storedColumn) spell(buffer *[]byte, text []byte) []byte {
	if len(text) >= row.Large && c.Type.Base == dialect.Text {
		return text
	}
	*buffer = c.canonical((*buffer)[:0], text)
	return *buffer
}

// newColumn takes a type for the case that the column is gone.
func (t *storedTable) newColumn(name string, otherwise dialect.Type) storedColumn {
	c := storedColumn{Type: otherwise, expression: "NULL::text"}
	if t.described != nil && t.described.Column(name) != nil {
		column := t.described.Column(name)
		c.Type, c.expression = column.Type, column.Comparable(pgsql.Ident(name))
	}
	c.expected = c.Type
	if c.Type.Base == dialect.Money { // The amount that the database's users see.
		c.expected, c.expression = dialect.Type{Base: dialect.Numeric}, fmt.Sprintf("(%s::numeric * 1e%d)", c.expression, -t.dialect.MoneyShift)
	}
	c.canonical, c.known = value.CanonicalOf(c.Type.Base)
	return c
}

func (t *storedTable) Expect(origin, column int, v row.Value) output.Cell {
	converter := &t.converters[origin][column]
	if len(v) >= row.Large {
		if text, ok := converter.CanonicalInPlace(v); ok {
			return output.Cell{Text: text}
		}
		defer func() { t.scratch, t.expected = value.Scratch{}, nil }()
	}
	// A value that the output would refuse is taken as far as it got, and is not found.
	datum, _ := converter.Convert(v, &t.scratch)
	if datum.Null {
		return output.Cell{Null: true}
	}
	return output.Cell{Text: t.columns[t.layout.Places[origin][column]].spell(&t.expected, datum.Data)}
}

func (t *storedTable) Scan(ctx context.Context, keys [][]output.Cell, visit func(*output.StoredRow) error) error {
	if t.described == nil {
		return nil
	}
	query, decode := t.query(), t.decoder(visit)
	hasNull := func(key []output.Cell) bool {
		return slices.ContainsFunc(key, func(c output.Cell) bool { return c.Null })
	}
	if keys == nil || len(keys) > maxSoughtKeys || slices.ContainsFunc(keys, hasNull) {
		return t.conn.Each(ctx, query, decode)
	}
	for some := range slices.Chunk(keys, keysPerQuery) {
		if err := t.conn.Each(ctx, fmt.Sprintf("%s AND (%s) IN (%s)", query, t.keyColumns(), pgsql.Join(some, ", ", t.keyLiteral)), decode); err != nil {
			return err
		}
	}
	return nil
}

// ScanBetween implements output.OrderedTable.
func (t *storedTable) ScanBetween(ctx context.Context, from, before []output.Cell, visit func(*output.StoredRow) error) error {
	if t.described == nil {
		return nil
	}
	query := t.query()
	if from != nil {
		query += fmt.Sprintf(" AND (%s) >= %s", t.keyColumns(), t.keyLiteral(from))
	}
	if before != nil {
		query += fmt.Sprintf(" AND (%s) < %s", t.keyColumns(), t.keyLiteral(before))
	}
	return t.conn.Each(ctx, query, t.decoder(visit))
}

// query selects every row, and ends in a condition.
func (t *storedTable) query() string {
	own := func(name string) string { return t.newColumn(name, dialect.Type{}).expression }
	return fmt.Sprintf("SELECT %s, %s, %s FROM %s WHERE %s IS NOT TRUE",
		pgsql.Join(t.columns, ", ", func(c storedColumn) string { return c.expression }),
		own(dialect.OriginColumn), own(dialect.PositionColumn), t.dialect.Only(t.described), own(dialect.DeletedColumn)+"::boolean")
}

func (t *storedTable) keyColumns() string {
	return pgsql.Join(t.layout.Key, ", ", func(place int) string { return t.columns[place].expression })
}

func (t *storedTable) keyLiteral(key []output.Cell) string {
	literals := make([]string, len(key))
	for i, cell := range key {
		if literals[i] = pgsql.Literal(string(cell.Text)); t.columns[t.layout.Key[i]].Type.Base == dialect.Bytea {
			literals[i] = "decode(" + literals[i] + ", 'base64')"
		}
	}
	return "(" + strings.Join(literals, ", ") + ")"
}

// decoder returns the function that takes the query's rows.
func (t *storedTable) decoder(visit func(*output.StoredRow) error) func([][]byte) error {
	stored, buffers := output.StoredRow{Cells: make([]output.Cell, len(t.columns))}, make([][]byte, len(t.columns))
	return func(values [][]byte) error {
		for i := range t.columns {
			column, cell, text := &t.columns[i], &stored.Cells[i], values[i]
			if cell.Null = text == nil; cell.Null {
				continue
			}
			if column.Type.Base == dialect.Bytea && len(text) > 0 {
				size, err := hex.Decode(text, text[len(`\x`):]) // in place
				if err != nil {
					return fmt.Errorf("column %s is no longer a bytea", t.layout.Columns[i])
				}
				text = text[:size]
			}
			cell.Text = column.spell(&buffers[i], text)
		}
		stored.Origin, stored.Position = t.owners.Of(values[len(t.columns)]), values[len(t.columns)+1]
		err := visit(&stored)
		for i := range stored.Cells {
			stored.Cells[i].Text, buffers[i] = nil, row.Reuse(buffers[i])
		}
		return err
	}
}
