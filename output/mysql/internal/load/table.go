// Package load applies a batch's edits. It locks the rows that they concern, and decides here which edit
// may change which row. An upsert that guards itself would have to repeat its condition for each column,
// and could not tell that a key belongs to another origin.
package load

import (
	"fmt"
	"slices"
	"strings"

	"github.com/driftless-cdc/driftless/cdc/lossy"
	"github.com/driftless-cdc/driftless/cdc/schema"
	wire "github.com/driftless-cdc/driftless/internal/wire/mysql"
	"github.com/driftless-cdc/driftless/output"
	"github.com/driftless-cdc/driftless/output/mysql/internal/dialect"
	"github.com/driftless-cdc/driftless/output/mysql/internal/value"
)

var subMicros = lossy.Loss{Kind: "sub_microsecond", Effect: "fractions of a microsecond are cut off"}

// table is a destination, prepared for writing. Lanes share it.
type table struct {
	*output.Destination
	described *dialect.Table
	// written leaves out generated columns, and key follows the index. Doubted are those whose values the server may change.
	written, key, doubted []*column

	// name and origin are quoted. Indexed is the name with a hint: a scan would lock other lanes' rows.
	name, origin, indexed string
	// ownKeys starts a condition on keys, and is empty unless they include the origin.
	ownKeys string
	// marked says that the table has the column for soft deletes.
	marked bool
	// insertion starts an INSERT, and overwriting makes an upsert of it.
	insertion, overwriting string
}

type column struct {
	*dialect.Column
	*value.Codec
	place  int
	quoted string
	inKey  bool
}

// tableOf returns nil if the table has lost its key.
func (l *Loader) tableOf(c *output.Changeset) *table {
	return output.Prepared(c.Destination, func() *table { return l.prepare(c.Destination) })
}

func (l *Loader) prepare(d *output.Destination) *table {
	described := d.Table.Detail.(*dialect.Table)
	t := &table{Destination: d, described: described, name: wire.QuoteTable(d.Table.Name), origin: dialect.Literal(d.Binding.Origin.ID), marked: described.Column(output.DeletedColumn) != nil}
	byName := map[string]*column{}
	for place, bound := range d.Columns {
		if bound == nil {
			continue
		}
		source := d.Binding.Table.Columns[place]
		c := &column{Column: described.Column(bound.Name), place: place, quoted: wire.Quote(bound.Name), inKey: slices.Contains(d.Key, place)}
		var cut func()
		if losses := l.CutReporter; losses != nil && !c.inKey {
			cut = func() { losses.Report(d.Binding.Table.Name, source.Name, subMicros) }
		}
		c.Codec, byName[c.Name] = value.NewCodec(source.Type, c.Type, cut), c
		if !c.Generated {
			t.written = append(t.written, c)
		}
		if c.Generated || c.Type.Family() == dialect.Document {
			t.doubted = append(t.doubted, c)
		}
	}
	index := described.UniqueBy(dialect.KeyOf(d.Binding.Table, func(id schema.ColumnID) string { return d.Binding.Columns[id].Name }))
	if index == nil {
		return nil
	}
	for _, name := range index.Columns {
		if name == output.OriginColumn {
			t.ownKeys = dialect.OwnRows(d.Binding.Origin.ID) + " AND "
		} else if name != output.PositionColumn {
			t.key = append(t.key, byName[name])
		}
	}
	t.indexed = fmt.Sprintf("%s FORCE INDEX (%s)", t.name, wire.Quote(index.Name))
	t.spellInsertion(l.Server)
	return t
}

func (t *table) spellInsertion(server *dialect.Server) {
	var names, assignments []string
	alias, newValue := "", "VALUES(%s)"
	if server.NamesNewRows() {
		alias, newValue = " AS _cdc_new", "_cdc_new.%s"
	}
	add := func(name string, assigned bool) {
		if names = append(names, name); assigned {
			assignments = append(assignments, name+" = "+fmt.Sprintf(newValue, name))
		}
	}
	for _, c := range t.written {
		add(c.quoted, !c.inKey || c.OnUpdate || c.Type.Family() == dialect.Approximate) // The key 0 may have become -0.
	}
	add(output.OriginColumn, true)
	add(output.PositionColumn, true)
	if t.marked {
		add(output.DeletedColumn, true)
	}
	t.insertion = fmt.Sprintf("INSERT INTO %s (%s) VALUES ", t.name, strings.Join(names, ", "))
	t.overwriting = alias + " ON DUPLICATE KEY UPDATE " + strings.Join(assignments, ", ")
}

// isWhole reports whether an edit has a value for every column.
func (t *table) isWhole(e *output.Edit) bool {
	return e.Action >= output.Upsert && !slices.ContainsFunc(t.written, func(c *column) bool { return e.Values[c.place].IsAbsent() })
}
