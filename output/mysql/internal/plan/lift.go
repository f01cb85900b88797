package plan

import (
	"fmt"
	"slices"
	"strings"

	wire "github.com/driftless-cdc/driftless/internal/wire/mysql"
	"github.com/driftless-cdc/driftless/output"
	"github.com/driftless-cdc/driftless/output/mysql/internal/dialect"
)

// Lift returns the statement that gives up a limit which a column has from the source's: its NOT NULL, or
// else its length or its labels. A processor may not keep them, and text takes more bytes in UTF-8.
// It returns "" for a limit that a person chose, and for one that a key must have.
func Lift(d *output.Destination, server *dialect.Server, column string, null bool) string {
	table := d.Table.Detail.(*dialect.Table).Clone()
	c, place := table.Column(column), slices.Index(d.Columns, d.Table.Column(column))
	was, inKey := *c, slices.Contains(d.Key, place)
	switch {
	case d.Binding.Adopted || c.Generated:
	case null:
		c.AllowNull()
	case c.Type != server.TypesOf(d.Binding.Table)[d.Binding.Table.Columns[place].ID]:
	case !inKey:
		c.Type = largeFor(c.Type)
	case c.Type.Base == dialect.VarChar || c.Type.Base == dialect.VarBinary:
		room := int64(dialect.MaxKeyBytes)
		for _, name := range table.Indexes[0].Columns {
			room -= table.Column(name).Type.Width()
		}
		c.Type.Length += int(max(room, 0) / dialect.Type{Base: c.Type.Base, Length: 1}.Width())
	}
	if *c == was {
		return ""
	}
	return fmt.Sprintf("ALTER TABLE %s %s", wire.QuoteTable(d.Table.Name), strings.Join(modify(table, was.Type, c), ", "))
}
