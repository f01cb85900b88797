package mysql

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/big"

	"github.com/driftless-cdc/driftless/cdc/schema"
	"github.com/driftless-cdc/driftless/input"
	wire "github.com/driftless-cdc/driftless/internal/wire/mysql"
)

// countersQuery finds the auto-increment columns, and MariaDB's sequences.
const countersQuery = `SELECT TABLE_SCHEMA, TABLE_NAME, COLUMN_NAME FROM information_schema.COLUMNS WHERE EXTRA LIKE '%auto_increment%'
UNION ALL SELECT TABLE_SCHEMA, TABLE_NAME, NULL FROM information_schema.TABLES WHERE TABLE_TYPE = 'SEQUENCE'`

// autoIncrementQuery is current, because our sessions do not use cached statistics.
const autoIncrementQuery = "SELECT COALESCE(MAX(AUTO_INCREMENT), 1) FROM information_schema.TABLES WHERE TABLE_SCHEMA = %s AND TABLE_NAME = %s"

// Counters implements input.CounterReader.
func (in inspection) Counters(ctx context.Context) (counters []input.Counter, err error) {
	rows, err := in.server.pool.Query(ctx, countersQuery)
	if err != nil {
		return nil, err
	}
	databases := map[string]bool{}
	for _, table := range in.catalog.Tables() {
		databases[table.Name.Schema] = databases[table.Name.Schema] || in.catalog.Captured(table.Name)
	}
	for _, row := range rows {
		var c input.Counter
		name := schema.Name{Schema: string(row[0]), Table: string(row[1])}
		switch column := string(row[2]); {
		case column != "" && in.catalog.Captured(name):
			c.Table, c.Column = name, column
			c.Next, err = in.nextValue(ctx, fmt.Sprintf(autoIncrementQuery, wire.Literal(name.Schema), wire.Literal(name.Table)))
		case column == "" && databases[name.Schema]:
			c.Sequence = name
			c.Next, err = in.nextValue(ctx, "SELECT next_not_cached_value FROM "+wire.QuoteTable(name))
		default:
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("read the next value of %s: %w", name, err)
		}
		counters = append(counters, c)
	}
	return counters, nil
}

func (in inspection) nextValue(ctx context.Context, query string) (*big.Int, error) {
	rows, err := in.server.pool.Query(ctx, query)
	if len(rows) == 0 {
		return nil, cmp.Or(err, errors.New("it has just been dropped"))
	}
	next, _ := new(big.Int).SetString(string(rows[0][0]), 10) // Each query gives an integer.
	return next, nil
}
