// Package plan works out the DDL that takes a table of the target to a source's
// definition. It runs nothing, so a plan can also be printed.
package plan

import (
	"fmt"
	"slices"

	"github.com/driftless-cdc/driftless/cdc/schema"
	"github.com/driftless-cdc/driftless/internal/wire/postgres/pgsql"
	"github.com/driftless-cdc/driftless/output"
	"github.com/driftless-cdc/driftless/output/internal/keyed"
	"github.com/driftless-cdc/driftless/output/warehouse/internal/dialect"
	"github.com/driftless-cdc/driftless/output/warehouse/internal/value"
)

// Options are the user's choices.
type Options struct {
	SoftDeletes bool
	DropUnknown bool
	Rules       value.Rules
}

// Request is what a plan starts from.
type Request struct {
	output.Transition
	Options
	Dialect *dialect.Dialect
	// Existing is the transition's table in full, or nil.
	Existing *dialect.Table
	// Moves says that the table is renamed before the plan is run.
	Moves bool
	// Salt makes the names of new indexes unique, also against tables that were set aside.
	Salt string
}

type planner struct {
	Request
	*output.Matching
	orientation dialect.Orientation
	// originInKey says that the key ends with the origin column, which Table then lacks.
	originInKey bool
}

// Make returns the plan for a request. Its errors are halts.
func Make(request Request) (_ *output.Evolution, err error) {
	p := &planner{Request: request}
	if p.Matching, err = request.Match(p.columnName, request.DropUnknown); err != nil {
		return nil, err
	}
	p.detachOrigin()
	p.SoftDeletes = p.SoftDeletes && !output.IsHistory(p.Table)
	switch {
	case len(p.Table.Key) == 0 || slices.Contains(p.Table.KeyIndexes(), -1):
		err = p.refuse("", "Give the table a primary key, or name its key in the input's `keys`.", "the table has no key")
	case p.Existing == nil:
		err = p.create()
	default:
		err = p.alter()
	}
	return &p.Evolution, err
}

func (p *planner) columnName(name, suffix string) string {
	if suffix == "" {
		return p.Dialect.ColumnName(name)
	}
	return dialect.WithSuffix(name, suffix)
}

// detachOrigin takes the origin out of the definition. It lands in a column of our
// own, so only the key has to know of it.
func (p *planner) detachOrigin() {
	if place := p.Table.OriginPlace(); place >= 0 {
		id := p.Table.Columns[place].ID
		p.Table, p.originInKey = p.Table.Clone(), true
		p.Table.Key = slices.DeleteFunc(p.Table.Key, func(other schema.ColumnID) bool { return other == id })
		p.Table.Columns = slices.Delete(p.Table.Columns, place, place+1)
	}
}

func (p *planner) refuse(column, remedy, format string, args ...any) error {
	return keyed.Refuse(p.Target, column, remedy, format, args...)
}

func (p *planner) add(format string, args ...any) {
	p.Statements = append(p.Statements, fmt.Sprintf(format, args...))
}

func (p *planner) alterTable(format string, args ...any) {
	p.add("ALTER TABLE %s %s", pgsql.Table(p.Target), fmt.Sprintf(format, args...))
}

func (p *planner) typeOf(column *schema.Column) dialect.Type {
	return p.Dialect.TypeOf(column.Type, p.Table.InKey(column.ID), p.orientation)
}

func (p *planner) notNull(column *schema.Column) string {
	if column.Nullable || !p.Dialect.AllowsNotNull(column.Type.Kind) {
		return ""
	}
	return " NOT NULL"
}

func (p *planner) keyNames() []string {
	names := make([]string, len(p.Table.Key))
	for i, id := range p.Table.Key {
		names[i] = p.Columns[id]
	}
	if p.originInKey {
		names = append(names, dialect.OriginColumn)
	}
	if output.IsHistory(p.Table) {
		names = append(names, dialect.PositionColumn)
	}
	return names
}

func (p *planner) primaryKey() string {
	if p.Existing == nil && !p.Dialect.DWS || p.Existing != nil && p.Existing.Mirror {
		return fmt.Sprintf("PRIMARY KEY (%s)", pgsql.Idents(p.keyNames())) // The server finds a name.
	}
	return fmt.Sprintf("CONSTRAINT %s PRIMARY KEY (%s)", pgsql.Ident(indexName(p.Target, p.Salt, "key")), pgsql.Idents(p.keyNames()))
}

type ownColumn struct{ name, definition string }

func (p *planner) ownColumns() []ownColumn {
	position := `text COLLATE "C"`
	if p.orientation != dialect.RowStore {
		position = "text" // Statements state the collation too.
	}
	columns := []ownColumn{{dialect.OriginColumn, "text"}, {dialect.PositionColumn, position}}
	if p.SoftDeletes {
		columns = append(columns, ownColumn{dialect.DeletedColumn, "boolean NOT NULL DEFAULT false"})
	}
	return columns
}

// comment follows the source's comments where they changed. With no earlier
// definition, only a table that we created gets them.
func (p *planner) comment(before *schema.Table) {
	if before == nil && p.Adopted {
		return
	}
	if before == nil {
		before = &schema.Table{}
	}
	if p.Table.Comment != before.Comment {
		p.add("COMMENT ON TABLE %s IS %s", pgsql.Table(p.Target), pgsql.Literal(p.Table.Comment))
	}
	for _, column := range p.Table.Columns {
		was := ""
		if place := before.IndexOf(column.ID); place >= 0 {
			was = before.Columns[place].Comment
		}
		if name, bound := p.Columns[column.ID]; bound && column.Comment != was {
			p.add("COMMENT ON COLUMN %s.%s IS %s", pgsql.Table(p.Target), pgsql.Ident(name), pgsql.Literal(column.Comment))
		}
	}
}
