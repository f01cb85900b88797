package ddlpolicy

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/driftless-cdc/driftless/cdc/halt"
	"github.com/driftless-cdc/driftless/cdc/schema"
)

// judge works out the definition to pass on. Each way in which now differs from
// held is either fresh, because it also differs from was, or stands from an
// earlier verdict.
type judge struct {
	policy *Policy
	// held is what was passed on for was.
	held, was, now *schema.Table
	// configured says that the processors' settings, not the source, made now of
	// was. Verdicts do not apply to that.
	configured bool

	// missed and requested say why a copy is needed, and why a verdict asks for one.
	missed, requested string
	ignored, recopied []schema.Step
	err               error
}

// allows gives a step its verdict. One that stands never halts: its time is past.
func (j *judge) allows(step schema.Step, fresh bool) bool {
	verdict := j.policy.Verdict(j.held.Name, step.Action)
	switch {
	case fresh && j.configured:
		return true
	case verdict == Resnapshot:
		j.recopied = append(j.recopied, step)
		j.requested = fmt.Sprintf("%s is %s: %s", step.Action, Resnapshot, step)
	case fresh && verdict == Halt:
		j.err = cmp.Or(j.err, refusal(j.held.Name, step))
	case fresh && verdict == Ignore:
		j.ignored = append(j.ignored, step)
	}
	return verdict.applies()
}

func refusal(table schema.Name, step schema.Step) error {
	halted := &halt.Error{
		Cause: fmt.Errorf("the source made a change for which %s is %s: %s", step.Action, Halt, step), Table: table.String(),
		Remedy: fmt.Sprintf("Prepare the target if it needs that, set `%s` to apply or ignore for this table in cdc_ddl_policy, and restart.", step.Action),
	}
	if column := cmp.Or(step.After, step.Before); column != nil {
		halted.Column = column.Name
	}
	return halted
}

func (j *judge) table() (*schema.Table, error) {
	t := j.now.Clone()
	if j.held.Name != t.Name && !j.allows(schema.Step{Action: schema.RenameTable}, j.was.Name != t.Name) {
		t.Name = j.held.Name
	}
	t.Columns = nil
	for i := range j.now.Columns {
		if column, passed := j.present(&j.now.Columns[i]); passed {
			t.Columns = append(t.Columns, column)
		}
	}
	for _, held := range j.held.Columns {
		if j.now.Column(held.ID) == nil && held.ID != schema.RowID && !j.allows(schema.Step{Action: schema.DropColumn, Before: new(held)}, j.was.Column(held.ID) != nil) {
			held.Retired, held.Nullable, held.Fill = true, true, nil
			t.Columns = append(t.Columns, held)
		}
	}
	j.key(t)
	t.PruneIndexes()
	j.missed = cmp.Or(j.missed, schema.Stale(j.held, j.was, t))
	return t, cmp.Or(j.err, checkKey(t, j.now), checkKeyless(t), renameRetired(t))
}

// present decides on a column that the source has.
func (j *judge) present(now *schema.Column) (column schema.Column, passed bool) {
	column = *now
	held, was := j.held.Column(now.ID), j.was.Column(now.ID)
	if now.ID == schema.RowID { // It comes and goes with a change of key, which has its own verdict.
		return column, true
	}
	if held == nil {
		step := schema.Step{Action: schema.AddColumn, After: now}
		if passed = j.allows(step, was == nil); passed && (was != nil || j.configured) {
			column.Fill = nil
			j.missed = fmt.Sprintf("old rows lack the values of column %q", now.Name)
		}
		return column, passed
	}
	if held.Retired {
		return column, true
	}
	if held.Name != now.Name && !j.allows(schema.Step{Action: schema.RenameColumn, Before: held, After: now}, was == nil || was.Name != now.Name) {
		column.Name = held.Name
	}
	if step, fresh := (schema.Step{Action: schema.AlterColumnType, Before: held, After: now}), was == nil || !sameType(was, now); !sameType(held, now) {
		if !j.allows(step, fresh) {
			column.Type, column.Nullable = held.Type, held.Nullable
		} else if held.Type.Kind != now.Type.Kind && (!fresh || j.configured) {
			j.missed = fmt.Sprintf("column %q holds values of another type", now.Name)
		}
	}
	if column.Type != now.Type || column.Type == held.Type && column.Derivation == held.Derivation {
		column.Fill = held.Fill
	}
	return column, true
}

func (j *judge) key(t *schema.Table) {
	if slices.Equal(j.held.Key, t.Key) {
		return
	}
	step, fresh := schema.Step{Action: schema.ChangeKey}, !slices.Equal(j.was.Key, t.Key)
	if !j.allows(step, fresh) {
		t.Key = j.held.Key
	} else if !fresh || j.configured {
		j.missed = "its key changed"
	}
}

// checkKeyless halts rather than lose the values of a kept column. Without a key, nothing ties the rows of a
// new copy to the old ones that hold those values.
func checkKeyless(t *schema.Table) error {
	place := slices.IndexFunc(t.Columns, func(c schema.Column) bool { return c.Retired })
	if place < 0 || !t.Keyless() {
		return nil
	}
	return &halt.Error{
		Cause: fmt.Errorf("%s is %s, but a table without a key cannot keep the values of a dropped column", schema.DropColumn, Ignore),
		Table: t.Name.String(), Column: t.Columns[place].Name,
		Remedy: "Save the column's values from the target, set `drop_column` to apply for this table in cdc_ddl_policy, and restart.",
	}
}

// checkKey halts if the verdicts leave the key a column without values.
func checkKey(t, source *schema.Table) error {
	for _, id := range t.Key {
		switch column := t.Column(id); {
		case column == nil && source.Column(id) != nil:
			return &halt.Error{
				Cause: fmt.Errorf("the new key has a column that is left out, because %s is %s", schema.AddColumn, Ignore),
				Table: t.Name.String(), Column: source.Column(id).Name,
				Remedy: "For this table, set `add_column` to apply or `change_key` to ignore in cdc_ddl_policy, and restart.",
			}
		case source.Column(id) == nil:
			return &halt.Error{
				Cause: fmt.Errorf("the source has dropped a column of the key that stays, because %s is %s", schema.ChangeKey, Ignore),
				Table: t.Name.String(), Remedy: "Set `change_key` to apply for this table in cdc_ddl_policy, and restart.",
			}
		}
	}
	return nil
}

// renameRetired has a retired column give up a name that another needs. Retired
// columns come last.
func renameRetired(t *schema.Table) error {
	taken := make(map[string]bool, len(t.Columns))
	for i := range t.Columns {
		column := &t.Columns[i]
		if taken[column.Name] && !column.Retired {
			return &halt.Error{
				Cause: fmt.Errorf("two columns need one name, which one of them kept because %s is %s", schema.RenameColumn, Ignore),
				Table: t.Name.String(), Column: column.Name,
				Remedy: "Set `rename_column` to apply for this table in cdc_ddl_policy, or rename the new column with cdc_normalize, and restart.",
			}
		}
		if taken[column.Name] {
			column.Name = retiredName(t, column.Name)
		}
		taken[column.Name] = true
	}
	return nil
}

func retiredName(t *schema.Table, name string) string {
	free := name + "__retired"
	for n := 2; t.IndexNamed(free) >= 0; n++ {
		free = fmt.Sprintf("%s__retired_%d", name, n)
	}
	return free
}
