package mysql

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/driftless-cdc/driftless/cdc"
	"github.com/driftless-cdc/driftless/cdc/halt"
	"github.com/driftless-cdc/driftless/cdc/row"
	"github.com/driftless-cdc/driftless/cdc/schema"
	wire "github.com/driftless-cdc/driftless/internal/wire/mysql"
	"github.com/driftless-cdc/driftless/output"
	"github.com/driftless-cdc/driftless/output/internal/keyed"
	"github.com/driftless-cdc/driftless/output/mysql/internal/dialect"
	"github.com/driftless-cdc/driftless/output/mysql/internal/value"
)

// reader implements output.Reader and output.Searcher.
type reader struct{ *inspection }

func openReader(ctx context.Context, parsed *service.ParsedConfig) (*reader, error) {
	t, err := newTarget(parsed, parsed.Resources()) // whose log and metrics lead nowhere
	if err != nil {
		return nil, err
	}
	i, err := t.inspect(ctx)
	if err != nil {
		return nil, err
	}
	// The state may be created later, so it is asked for each time.
	i.stateless = false
	return &reader{i}, nil
}

func (r *reader) Close() { r.store.Conn.Quit() }

// readColumn is a source's column as a table has it.
type readColumn struct {
	*value.Codec
	source schema.Type
	// stored is nil if the column is gone.
	stored *dialect.Column
}

func (c readColumn) printed() string {
	if c.stored == nil {
		return "NULL"
	}
	return c.stored.Printed()
}

// equals spells the condition for one value. It reports false if no row can have that.
func (c readColumn) equals(v row.Value) (string, bool) {
	if c.stored == nil {
		return "", false
	}
	literal, err := c.Append(nil, v, new(value.Scratch))
	return wire.Quote(c.stored.Name) + " <=> " + string(literal), err == nil
}

// storedTable implements output.StoredTable.
type storedTable struct {
	*reader
	described *dialect.Table
	layout    output.Layout
	owners    output.Owners
	columns   []readColumn
	// bindings follow the origins, with nil for one that has none.
	bindings []*output.Binding

	// These belong to Expect. The codecs are by origin and column.
	codecs   [][]*value.Codec
	scratch  value.Scratch
	expected []byte
}

func (r *reader) Table(ctx context.Context, origins []*cdc.Envelope) (output.StoredTable, output.Layout, error) {
	name := r.TableName(origins[0].Table.Name, "")
	bindings, err := r.TableBindings(ctx, name)
	if err != nil && !dialect.IsMissing(err) {
		return nil, output.Layout{}, fmt.Errorf("read the target's state: %w", err)
	}
	described, err := r.describe(ctx, name)
	if err != nil {
		return nil, output.Layout{}, err
	}
	t := &storedTable{reader: r, described: cmp.Or(described, &dialect.Table{}), owners: output.OwnersOf(origins, bindings), layout: output.Layout{TakesBareDeletes: true}}
	for _, origin := range origins {
		t.bindings = append(t.bindings, keyed.BindingOf(origin, bindings))
		if err := t.addOrigin(origin.Table, keyed.ColumnNames(origin, bindings, dialect.ColumnName)); err != nil {
			return nil, output.Layout{}, err
		}
	}
	return t, t.layout, nil
}

func (t *storedTable) addOrigin(definition *schema.Table, names []string) error {
	var cut func()
	if t.cuts != nil {
		cut = func() {}
	}
	types, codecs := t.store.Server.TypesOf(definition), make([]*value.Codec, len(names))
	for i, source := range definition.Columns {
		c, held := readColumn{source: source.Type, stored: t.described.Column(names[i])}, types[source.ID]
		if c.stored != nil {
			held = c.stored.Type
		}
		if !source.Retired && !dialect.Converts(source.Type, held) {
			return halt.New("Run `driftless check` for the way out.", "column %q cannot equal the source's, because there is no conversion from %s to %s", names[i], source.Type, held)
		}
		c.Codec = value.NewCodec(source.Type, held, cut)
		if codecs[i] = c.Codec; names[i] != "" && !slices.Contains(t.layout.Columns, names[i]) && !slices.Contains(names[:i], names[i]) {
			t.columns = append(t.columns, c)
		}
	}
	t.layout.AddOrigin(definition, names)
	t.codecs = append(t.codecs, codecs)
	return nil
}

func (t *storedTable) Expect(origin, column int, v row.Value) output.Cell {
	if v.IsAbsent() || v.IsNull() {
		return output.Cell{Null: true}
	}
	// A value that the output would refuse is taken as far as it got, and is not found.
	datum, _ := t.codecs[origin][column].Convert(v, &t.scratch)
	t.expected = t.columns[t.layout.Places[origin][column]].AppendCanonical(t.expected[:0], datum)
	return output.Cell{Text: t.expected}
}

// Beyond maxSoughtKeys, one scan is quicker than the queries for them.
const keysPerQuery, maxSoughtKeys = 100, 10_000

func (t *storedTable) Scan(ctx context.Context, keys [][]output.Cell, visit func(*output.StoredRow) error) error {
	conditions, ok := t.conditionsFor(keys)
	if !ok {
		conditions = []string{"TRUE"}
	}
	return t.scan(ctx, conditions, visit)
}

// ScanBetween implements output.OrderedTable.
func (t *storedTable) ScanBetween(ctx context.Context, from, before []output.Cell, visit func(*output.StoredRow) error) error {
	return t.scan(ctx, []string{t.beyond(from, ">", ">=") + " AND " + t.beyond(before, "<", "<")}, visit)
}

// beyond compares the key column by column, since MySQL uses no index to compare rows. The last column has
// an operator of its own. A key that cannot be spelled sets no limit.
func (t *storedTable) beyond(key []output.Cell, operator, last string) string {
	condition := "TRUE"
	for i, cell := range slices.Backward(key) {
		c := t.columns[t.layout.Key[i]]
		equal, ok := c.equals(row.AppendStored(nil, cell.Text, c.source))
		if !ok {
			return "TRUE"
		}
		name := wire.Quote(c.stored.Name)
		if literal := strings.TrimPrefix(equal, name+" <=> "); i == len(key)-1 {
			condition = fmt.Sprintf("%s %s %s", name, last, literal)
		} else {
			condition = fmt.Sprintf("(%s %s %s OR %s AND %s)", name, operator, literal, equal, condition)
		}
	}
	return condition
}

// scan visits the rows that meet one of the conditions.
func (t *storedTable) scan(ctx context.Context, conditions []string, visit func(*output.StoredRow) error) error {
	if len(t.described.Columns) == 0 {
		return nil
	}
	own := func(name string) string { return readColumn{stored: t.described.Column(name)}.printed() }
	query := fmt.Sprintf("SELECT %s, %s, %s FROM %s WHERE %s IS NOT TRUE", dialect.Join(t.columns, ", ", readColumn.printed),
		own(output.OriginColumn), own(output.PositionColumn), wire.QuoteTable(t.described.Name), own(output.DeletedColumn))
	stored := output.StoredRow{Cells: make([]output.Cell, len(t.columns))}
	use := func(values [][]byte) error {
		for i, c := range t.columns {
			stored.Cells[i] = output.Cell{Null: values[i] == nil, Text: stored.Cells[i].Text[:0]}
			if values[i] != nil {
				stored.Cells[i].Text = c.AppendCanonical(stored.Cells[i].Text, values[i])
			}
		}
		stored.Origin, stored.Position = t.owners.Of(values[len(t.columns)]), values[len(t.columns)+1]
		return visit(&stored)
	}
	return t.eachWhere(ctx, query, conditions, use)
}

// conditionsFor reports false if the whole table is to be read.
func (t *storedTable) conditionsFor(keys [][]output.Cell) (conditions []string, ok bool) {
	if keys == nil || len(keys) > maxSoughtKeys {
		return nil, false
	}
	for _, key := range keys {
		parts := make([]string, len(key))
		for i, cell := range key {
			c := t.columns[t.layout.Key[i]]
			if parts[i], ok = c.equals(row.AppendStored(nil, cell.Text, c.source)); !ok || cell.Null {
				return nil, false
			}
		}
		conditions = append(conditions, strings.Join(parts, " AND "))
	}
	return conditions, true
}

// eachWhere visits the rows of a query that meet one of the conditions.
func (r *reader) eachWhere(ctx context.Context, query string, conditions []string, use func([][]byte) error) error {
	for some := range slices.Chunk(conditions, keysPerQuery) {
		if err := r.store.Conn.EachRow(ctx, query+" AND ("+strings.Join(some, " OR ")+")", use); err != nil {
			return err
		}
	}
	return nil
}
