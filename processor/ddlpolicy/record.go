package ddlpolicy

import (
	"slices"

	"github.com/driftless-cdc/driftless/cdc"
	"github.com/driftless-cdc/driftless/cdc/schema"
)

// Record is what the policy has decided for one origin. It is immutable once
// shared, and its JSON is a stored format.
type Record struct {
	Origin cdc.Origin `json:"origin"`
	// Source is the newest definition that has arrived, and Defined its position.
	Source  *schema.Table `json:"source"`
	Defined cdc.Position  `json:"defined"`
	// Table is the definition that is passed on, or nil while the table's
	// creation is ignored. Before is what it replaced, for a replay.
	Table  *schema.Table `json:"table,omitempty"`
	Before *schema.Table `json:"before,omitempty"`

	// Removal is the newest truncate or drop.
	Removal Removal `json:"removal,omitzero"`
	// Surplus is the ignored truncate or drop whose rows the target still has.
	Surplus schema.Action `json:"surplus,omitempty"`
	// Recopy is set from when values were missed until a copy has brought them.
	Recopy Recopy `json:"recopy,omitzero"`
}

// Removal is the decision on a truncate or a drop.
type Removal struct {
	Action  schema.Action `json:"action"`
	At      cdc.Position  `json:"at"`
	Ignored bool          `json:"ignored,omitempty"`
}

// Recopy is a request for a copy. It is stored because the input saves it only
// with its next checkpoint, and a replay would find nothing to catch up with.
type Recopy struct {
	Reason string       `json:"reason"`
	At     cdc.Position `json:"at"`
}

// Ignored lists the changes that the output has not been given: the steps from
// its definition to the source's, and any ignored create, truncate or drop.
func (r *Record) Ignored() []schema.Step {
	if r.Table == nil {
		return []schema.Step{{Action: CreateTable}}
	}
	steps := schema.Diff(r.Table, r.Source)
	if r.Surplus != "" {
		steps = append(steps, schema.Step{Action: r.Surplus})
	}
	return steps
}

// Omitted returns the names of the source's columns that are left out.
func (r *Record) Omitted() (names []string) {
	for _, column := range r.Source.Columns {
		if r.Table != nil && r.Table.Column(column.ID) == nil {
			names = append(names, column.Name)
		}
	}
	return names
}

func (r *Record) dropped() bool { return r.Removal.Action == DropTable && !r.Removal.Ignored }

// name is the one that verdicts are looked up by.
func (r *Record) name() schema.Name {
	if r.Table == nil {
		return r.Source.Name
	}
	return r.Table.Name
}

// needsCopy reports whether the input may not know of the open request: on a
// replay, after a start, and at the end of a copy that began too early.
func (r *Record) needsCopy(event *cdc.Event) bool {
	return r.Recopy.Reason != "" && (event.Position <= r.Recopy.At || event.Change != nil && (event.Change.Restated || event.Change.Kind == cdc.Sweep))
}

func sameType(a, b *schema.Column) bool { return a.Type == b.Type && a.Nullable == b.Nullable }

// rebound returns the record in the column ids of another lineage, matching by
// name. A column that has no match was not seen to be dropped, so it leaves Source.
func (r Record) rebound(now *schema.Table) *Record {
	ids, taken := map[schema.ColumnID]schema.ColumnID{}, map[schema.ColumnID]bool{}
	match := func(table *schema.Table) {
		for _, column := range table.Columns {
			if _, done := ids[column.ID]; done {
				continue
			}
			if place := now.IndexNamed(column.Name); place >= 0 && !taken[now.Columns[place].ID] {
				ids[column.ID], taken[now.Columns[place].ID] = now.Columns[place].ID, true
			}
		}
	}
	match(r.Source)
	if r.Table != nil {
		match(r.Table)
		r.Table = renumbered(r.Table, now, ids)
	}
	r.Source = renumbered(r.Source, now, ids)
	r.Source.Columns = slices.DeleteFunc(r.Source.Columns, func(c schema.Column) bool { return !taken[c.ID] })
	r.Before = nil
	return &r
}

// renumbered changes a table's ids. A column that ids lacks gets one that no
// source column can have, and ids is told.
func renumbered(table, now *schema.Table, ids map[schema.ColumnID]schema.ColumnID) *schema.Table {
	t, used := table.Clone(), now.Clone()
	for i := range t.Columns {
		column := &t.Columns[i]
		if _, found := ids[column.ID]; !found {
			ids[column.ID] = used.AddedID(column.Name)
		}
		column.ID = ids[column.ID]
		used.Columns = append(used.Columns, *column)
	}
	for i, id := range t.Key {
		t.Key[i] = ids[id]
	}
	t.Indexes = nil // They always come from the newest definition.
	return t
}

// view returns what is passed on for a definition older than Source: that
// definition, with the exceptions that stand now.
func (r *Record) view(old *schema.Table) (*schema.Table, error) {
	t := old.Clone()
	if t.Columns = nil; r.Table.Name != r.Source.Name {
		t.Name = r.Table.Name
	}
	if !slices.Equal(r.Table.Key, r.Source.Key) && !slices.ContainsFunc(r.Table.Key, func(id schema.ColumnID) bool { return old.Column(id) == nil }) {
		t.Key = r.Table.Key
	}
	for _, column := range old.Columns {
		held, source := r.Table.Column(column.ID), r.Source.Column(column.ID)
		if held == nil && !t.InKey(column.ID) {
			continue
		}
		if held != nil && (source == nil || source.Name != held.Name) {
			column.Name = held.Name
		}
		if held != nil && (source == nil || !sameType(source, held)) {
			column.Type, column.Nullable, column.Fill = held.Type, held.Nullable, held.Fill
		}
		t.Columns = append(t.Columns, column)
	}
	for _, held := range r.Table.Columns {
		if held.Retired && old.Column(held.ID) == nil {
			t.Columns = append(t.Columns, held)
		}
	}
	t.PruneIndexes()
	return t, renameRetired(t)
}
