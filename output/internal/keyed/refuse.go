package keyed

import (
	"fmt"

	"github.com/driftless-cdc/driftless/cdc/halt"
	"github.com/driftless-cdc/driftless/cdc/schema"
)

// Refuse is the halt for a definition that a table of the target cannot take.
// The column is empty if no single one is at fault.
func Refuse(table schema.Name, column, remedy, format string, args ...any) error {
	return &halt.Error{Cause: fmt.Errorf(format, args...), Table: table.String(), Column: column, Remedy: remedy}
}
