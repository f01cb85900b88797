package mysql

import (
	"context"
	"fmt"

	"github.com/driftless-cdc/driftless/cdc"
	"github.com/driftless-cdc/driftless/cdc/schema"
	wire "github.com/driftless-cdc/driftless/internal/wire/mysql"
)

// HasRows implements input.Prober. The session's time zone is UTC, and the values need no escapes:
// they are numbers, dates and times.
func (s *session) HasRows(ctx context.Context, table *schema.Table, within *cdc.Removal) (bool, error) {
	where := within.Condition(wire.Quote(within.Column.Name), func(value string) string { return "'" + value + "'" })
	rows, err := s.server.pool.Query(ctx, fmt.Sprintf("SELECT 1 FROM %s WHERE %s LIMIT 1", wire.QuoteTable(table.Name), where))
	return len(rows) > 0, err
}
