package versioned

import (
	"slices"
	"strings"

	"github.com/driftless-cdc/driftless/cdc/schema"
	"github.com/driftless-cdc/driftless/output"
	"github.com/driftless-cdc/driftless/output/internal/keyed"
)

// planner works out the statements for one transition.
type planner struct {
	*target
	output.Transition
	*output.Matching
	// existing is nil for a table that is to be created.
	existing *Table
}

// naming keeps a source's columns off our own. Where names ignore case, it uses the table's spelling.
func (t *target) naming(existing *Table) output.Naming {
	return func(column, suffix string) string {
		name := t.store.ColumnName(column, suffix)
		for _, own := range []string{output.OriginColumn, output.PositionColumn, output.DeletedColumn, VersionColumn, OriginHashColumn} {
			if t.sameName(name, own) {
				return name + "_"
			}
		}
		for i := 0; existing != nil && i < len(existing.Columns); i++ {
			if t.sameName(name, existing.Columns[i].Name) {
				return existing.Columns[i].Name
			}
		}
		return name
	}
}

func (t *target) sameName(a, b string) bool {
	return a == b || t.traits.Caseless && strings.EqualFold(a, b)
}

func (t *target) Plan(transition output.Transition) (e *output.Evolution, err error) {
	p := &planner{target: t, Transition: transition, existing: detailOf(transition.Existing)}
	if p.existing != nil && p.existing.Unfit != nil {
		return nil, p.refuse("", p.existing.Unfit.Remedy, "%w", p.existing.Unfit.Cause)
	}
	if len(p.Table.Key) == 0 {
		return nil, p.refuse("", "Give it a key.", "the table has no key")
	}
	if p.Matching, err = transition.Match(t.naming(p.existing), t.settings.DropUnknown); err != nil {
		return nil, err
	}
	for i, match := range p.Matches {
		if j := slices.IndexFunc(p.Matches[:i], func(m output.Match) bool { return t.sameName(m.Name, match.Name) }); j >= 0 {
			return nil, p.refuse(match.Source.Name, "Rename one of them, at the source or with cdc_normalize, and restart.",
				"%s does not tell the columns %q and %q apart", t.traits.Product, p.Matches[j].Source.Name, match.Source.Name)
		}
	}
	if p.existing == nil {
		err = p.create()
	} else {
		err = p.alter()
	}
	if err != nil {
		return nil, err
	}
	return &p.Evolution, nil
}

func (p *planner) refuse(column, remedy, format string, args ...any) error {
	return keyed.Refuse(p.Target, column, remedy, format, args...)
}

// key returns the names that the definition's key has in the table.
func (p *planner) key() (names []string) {
	if output.IsHistory(p.Table) {
		return historyKey
	}
	for _, id := range p.Table.Key {
		names = append(names, p.Columns[id])
	}
	return names
}

func (p *planner) wanted(match output.Match) *Column {
	column := p.store.ColumnFor(match.Source.Type, p.Table.InKey(match.Source.ID))
	column.Name = match.Name
	return &column
}

// ownColumns are those of ours that users see or query.
func (p *planner) ownColumns() []Column {
	if output.IsHistory(p.Table) {
		hash := p.store.ColumnFor(schema.Type{Kind: schema.Int, Bits: 64}, true)
		hash.Name = OriginHashColumn
		return []Column{p.traits.Labels(output.OriginColumn, false), p.traits.Labels(output.PositionColumn, true), hash}
	}
	own := []Column{p.traits.Labels(output.OriginColumn, p.Table.OriginPlace() >= 0), p.traits.Labels(output.PositionColumn, false)}
	if p.settings.SoftDeletes {
		mark := p.store.ColumnFor(schema.Type{Kind: schema.Bool}, false)
		mark.Name = output.DeletedColumn
		own = append(own, mark)
	}
	return own
}

func (p *planner) create() error {
	table := &Table{Name: p.Target, Key: p.key(), Ours: true}
	for _, match := range p.Matches {
		table.Columns = append(table.Columns, *p.wanted(match))
	}
	table.Columns = append(table.Columns, p.ownColumns()...)
	statement, err := p.store.Create(table, p.Replaces)
	p.Created, p.Statements = table.public(), []string{statement}
	return err
}
