package sequence

import (
	"github.com/driftless-cdc/driftless/cdc/schema"
	"github.com/driftless-cdc/driftless/internal/values/reshape"
)

// withChosenKey applies the keys field to a source's definition of the table.
func (turn *Turn) withChosenKey(t *table, definition *schema.Table) *schema.Table {
	chosen, missing := turn.run.Config.WithKey(definition)
	if missing != "" {
		chosen.Key = survivingKey(t.Announced, definition)
		turn.run.Log.Warnf("The field keys names the column %q, which table %s does not have at this point of the log.", missing, definition.Name)
	}
	return chosen
}

// survivingKey takes a nil before too, for a table that has no definition yet.
func survivingKey(before, after *schema.Table) []schema.ColumnID {
	if before == nil {
		return nil
	}
	return reshape.SurvivingKey(before.Key, after)
}
