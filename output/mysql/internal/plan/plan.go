// Package plan works out the statements that take a table of the target to a source's definition. It runs
// nothing. Each statement commits by itself, so each either changes the table's shape or can be repeated.
package plan

import (
	"crypto/rand"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/driftless-cdc/driftless/cdc/schema"
	wire "github.com/driftless-cdc/driftless/internal/wire/mysql"
	"github.com/driftless-cdc/driftless/output"
	"github.com/driftless-cdc/driftless/output/internal/keyed"
	"github.com/driftless-cdc/driftless/output/mysql/internal/dialect"
)

type planner struct {
	output.Transition
	*output.Matching
	settings keyed.Settings
	server   *dialect.Server
	// types are those that the definition asks for, and earlier those that the previous one did.
	types, earlier map[schema.ColumnID]dialect.Type
	// name is the table's, quoted.
	name string
	// table is as the plan so far would leave it. Of its columns, stored has the ones that are
	// there before the main ALTER TABLE, as they are then.
	table  *dialect.Table
	stored map[string]dialect.Column
	key    []string
	// afterwards are the statements that follow the main ALTER TABLE.
	afterwards []string
}

// Make returns the plan for a transition. Its errors are halts.
func Make(t output.Transition, server *dialect.Server, settings keyed.Settings) (_ *output.Evolution, err error) {
	p := &planner{
		Transition: t, settings: settings, server: server, types: server.TypesOf(t.Table),
		name: wire.QuoteTable(t.Target), table: &dialect.Table{Name: t.Target, Kind: "BASE TABLE", Engine: "InnoDB"},
	}
	if t.Existing != nil {
		p.table = t.Existing.Detail.(*dialect.Table).Clone()
	}
	if t.Previous != nil {
		p.earlier = server.TypesOf(t.Previous.Table)
	}
	if err := p.admitTable(); err != nil {
		return nil, err
	}
	if p.Matching, err = t.Match(p.columnName, settings.DropUnknown); err != nil {
		return nil, err
	}
	p.key = dialect.KeyOf(t.Table, func(id schema.ColumnID) string { return p.Columns[id] })
	switch err := p.admitNames(); {
	case err != nil:
		return nil, err
	case t.Existing == nil:
		p.create()
	default:
		if err := p.alter(); err != nil {
			return nil, err
		}
	}
	return &p.Evolution, nil
}

// columnName takes the spelling of a column that is there, since names ignore case. It does
// not if the source itself had that spelling, and so has changed it.
func (p *planner) columnName(name, suffix string) string {
	if suffix != "" {
		return dialect.Name(name, suffix)
	}
	name = dialect.ColumnName(name)
	for _, c := range p.table.Columns {
		if strings.EqualFold(c.Name, name) && (p.Previous == nil || p.Previous.Table.IndexNamed(c.Name) < 0) {
			return c.Name
		}
	}
	return name
}

func (p *planner) refuse(column, remedy, format string, args ...any) error {
	return keyed.Refuse(p.Target, column, remedy, format, args...)
}

func (p *planner) add(format string, args ...any) {
	p.Statements = append(p.Statements, fmt.Sprintf(format, args...))
}

func (p *planner) alterTable(clauses ...string) {
	if len(clauses) > 0 {
		p.add("ALTER TABLE %s %s", p.name, strings.Join(clauses, ", "))
	}
}

func (p *planner) primaryKey() string {
	return "PRIMARY KEY (" + dialect.Join(p.key, ", ", wire.Quote) + ")"
}

func (p *planner) create() {
	for _, match := range p.Matches {
		p.table.Columns = append(p.table.Columns, p.newColumn(match, !match.Source.Nullable))
	}
	p.addOwnColumns()
	p.table.Indexes = []dialect.Index{{Name: dialect.Primary, Columns: p.key, Unique: true}}
	p.fitRow()
	options := dialect.TableOptions
	if p.Table.Comment != "" {
		options += p.tableComment()
	}
	p.add("CREATE TABLE %s (\n  %s,\n  %s\n) %s", p.name, dialect.Join(p.table.Columns, ",\n  ", (*dialect.Column).Definition), p.primaryKey(), options)
	p.Created = p.table.Summary()
}

func (p *planner) newColumn(match output.Match, notNull bool) *dialect.Column {
	inKey := p.Table.InKey(match.Source.ID)
	c := &dialect.Column{Name: match.Name, Type: p.types[match.Source.ID], NotNull: notNull || inKey}
	if c.Type.Family() == dialect.Text {
		c.Attributes = " CHARACTER SET utf8mb4"
		if inKey || len(c.Type.Labels()) > 0 || p.recordsKey(match.Source.ID) {
			c.Collation = p.binaryCollation()
			c.Attributes += " COLLATE " + c.Collation
		}
	}
	if c.NotNull {
		c.Attributes += " NOT"
	}
	c.Attributes += " NULL"
	p.setComment(c, match.Source.Comment)
	return c
}

// recordsKey reports whether a column of a history is joined to the table's key. For that, its index needs the same collation.
func (p *planner) recordsKey(id schema.ColumnID) bool {
	return output.IsHistory(p.Table) && slices.ContainsFunc(p.Table.Indexes, func(index schema.Index) bool { return slices.Contains(index.Columns, id) })
}

func (p *planner) binaryCollation() string {
	if p.server.Exact == "" {
		return "utf8mb4_bin"
	}
	return p.server.Exact
}

// addOwnColumns adds those that are missing. They allow NULL, for rows that others write.
func (p *planner) addOwnColumns() {
	mark := dialect.CreatedMark
	if p.Adopted {
		mark = dialect.AdoptedMark
	}
	own := []*dialect.Column{
		{Name: output.OriginColumn, Type: dialect.OriginType, Attributes: " CHARACTER SET utf8mb4 COLLATE " + p.binaryCollation()},
		{Name: output.PositionColumn, Type: dialect.PositionType, Attributes: " CHARACTER SET ascii COLLATE ascii_bin"},
	}
	p.setComment(own[1], mark+" "+rand.Text()[:10])
	if p.settings.SoftDeletes && !output.IsHistory(p.Table) {
		own = append(own, &dialect.Column{Name: output.DeletedColumn, Type: dialect.Boolean, Attributes: " NOT NULL DEFAULT 0", NotNull: true, HasDefault: true})
	}
	p.table.Columns = append(p.table.Columns, slices.DeleteFunc(own, func(c *dialect.Column) bool { return p.table.Column(c.Name) != nil })...)
}

var commentClause = regexp.MustCompile(`(?s) COMMENT '(?:[^'\\]|''|\\.)*'`)

func (p *planner) setComment(c *dialect.Column, comment string) {
	const maxCharacters = 1024
	c.Comment, c.Attributes = comment, commentClause.ReplaceAllString(c.Attributes, "")
	if comment != "" {
		c.Attributes += p.commentOn(fmt.Sprintf("column %q", c.Name), comment, maxCharacters)
	}
}

func (p *planner) tableComment() string {
	const maxCharacters = 2048
	return p.commentOn("the table", p.Table.Comment, maxCharacters)
}

func (p *planner) commentOn(subject, comment string, maxCharacters int) string {
	kept := fmt.Sprintf("%.*s", maxCharacters, dialect.Catalogued(comment))
	if kept != comment {
		p.Warnings = append(p.Warnings, "the target cannot hold the whole comment on "+subject)
	}
	return " COMMENT " + dialect.Literal(kept)
}

// fitRow makes large columns of the widest ones, until a row is within the server's limits: one for all
// that is declared, and one for what must stay on the row's page, where a long value leaves only a pointer.
func (p *planner) fitRow() {
	const maxRow, maxOnPage, pointer, maxShort = 65000, 7600, 41, 255
	inRow := func(c *dialect.Column) int64 {
		if c.Type.IsLarge() {
			return 12
		}
		return c.Type.Width() + 2
	}
	onPage := func(c *dialect.Column) int64 {
		if c.Type.IsLarge() || c.Type.Width() > maxShort && !slices.Contains(p.key, c.Name) {
			return pointer
		}
		return c.Type.Width() + 1
	}
	p.shrink(inRow, maxRow)
	p.shrink(onPage, maxOnPage)
}

func (p *planner) shrink(size func(*dialect.Column) int64, limit int64) {
	for {
		var total, mostSaved int64
		var widest *dialect.Column
		for _, c := range p.table.Columns {
			total += size(c)
			saved := size(c) - size(&dialect.Column{Type: dialect.Type{Base: dialect.LongText}})
			theirs := p.Adopted && p.stored[c.Name].Type == c.Type
			if saved > mostSaved && c.Type.HasLength() && !theirs && !slices.Contains(p.key, c.Name) && !strings.HasPrefix(c.Name, keyed.Prefix) {
				widest, mostSaved = c, saved
			}
		}
		if total <= limit || widest == nil {
			return
		}
		widest.Type = largeFor(widest.Type)
	}
}

// largeFor returns the type that holds anything of another's sort.
func largeFor(t dialect.Type) dialect.Type {
	if t.Family() == dialect.Bytes {
		return dialect.Type{Base: dialect.LongBlob}
	}
	return dialect.Type{Base: dialect.LongText}
}
