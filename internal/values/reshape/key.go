package reshape

import (
	"slices"

	"github.com/driftless-cdc/driftless/cdc/schema"
)

// SurvivingKey returns an earlier key if the table still has its columns, or else nil. This keeps a key
// through the rename of a column, which the config can name in only one of its two spellings.
func SurvivingKey(key []schema.ColumnID, table *schema.Table) []schema.ColumnID {
	if slices.ContainsFunc(key, func(id schema.ColumnID) bool { return table.IndexOf(id) < 0 }) {
		return nil
	}
	return key
}
