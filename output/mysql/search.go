package mysql

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/driftless-cdc/driftless/cdc/row"
	"github.com/driftless-cdc/driftless/cdc/schema"
	wire "github.com/driftless-cdc/driftless/internal/wire/mysql"
	"github.com/driftless-cdc/driftless/output"
	"github.com/driftless-cdc/driftless/output/internal/keyed"
	"github.com/driftless-cdc/driftless/output/mysql/internal/dialect"
	"github.com/driftless-cdc/driftless/output/mysql/internal/value"
)

func (r *reader) Search(ctx context.Context, query output.Query, visit func([]row.Value) error) error {
	table, columns, err := r.locate(ctx, query)
	if err != nil {
		return err
	}
	// A logged delete also removes a row that was there before the pipeline.
	sql := fmt.Sprintf("SELECT %s FROM %s WHERE (%s OR %s IS NULL)", dialect.Join(query.Fetch, ", ", func(id schema.ColumnID) string { return columns[id].printed() }),
		wire.QuoteTable(table.Name), dialect.OwnRows(query.Origin.ID), output.OriginColumn)
	if table.Column(output.DeletedColumn) != nil {
		sql += " AND NOT " + output.DeletedColumn
	}
	conditions := make([][]string, len(query.Tuples))
	for i, id := range query.Columns {
		if query.Caseless[i] {
			sql += " AND " + columns[id].resembles(query.Tuples, i)
			continue
		}
		for j, tuple := range query.Tuples {
			condition, ok := columns[id].equals(tuple[i])
			if !ok {
				return output.Obstacle(fmt.Sprintf("the target cannot hold a value that column %q refers to", query.Table.Column(id).Name))
			}
			conditions[j] = append(conditions[j], condition)
		}
	}
	use := func(texts [][]byte) error {
		values := make([]row.Value, len(texts))
		for i, id := range query.Fetch {
			if values[i] = row.Value(row.Null); texts[i] != nil {
				values[i] = row.AppendStored(nil, columns[id].AppendCanonical(nil, texts[i]), columns[id].source)
			}
		}
		return visit(values)
	}
	if !slices.Contains(query.Caseless, false) {
		return r.store.Conn.EachRow(ctx, sql, use)
	}
	alternatives := make([]string, len(conditions))
	for i, parts := range conditions {
		alternatives[i] = strings.Join(parts, " AND ")
	}
	return r.eachWhere(ctx, sql, slices.Compact(slices.Sorted(slices.Values(alternatives))), use)
}

// locate finds the one table that has the origin's rows, and the columns to fetch.
func (r *reader) locate(ctx context.Context, query output.Query) (*dialect.Table, map[schema.ColumnID]readColumn, error) {
	bindings, err := r.OriginBindings(ctx, query.Origin.ID)
	if err != nil && !dialect.IsMissing(err) {
		return nil, nil, fmt.Errorf("read the target's state: %w", err)
	}
	binding, err := keyed.Searched(query, bindings)
	if err == nil {
		err = output.Traceable(query.Table, binding.Table, query.Fetch)
	}
	if err != nil {
		return nil, nil, err
	}
	table, err := r.describe(ctx, binding.Target)
	if err != nil {
		return nil, nil, err
	}
	if table == nil || table.Shape != binding.Shape {
		return nil, nil, output.Obstacle("its table in the target has been dropped or altered")
	}
	columns := map[schema.ColumnID]readColumn{}
	for _, id := range query.Fetch {
		source, stored := query.Table.Column(id), table.Column(binding.Columns[id].Name)
		if stored == nil || !readsBack(source.Type, stored.Type) {
			return nil, nil, output.Obstacle(fmt.Sprintf("the target does not hold column %q as the source does", source.Name))
		}
		columns[id] = readColumn{value.NewCodec(source.Type, stored.Type, nil), source.Type, stored}
	}
	return table, columns, nil
}

// readsBack reports whether a stored value tells exactly how the source spelled it.
func readsBack(source schema.Type, stored dialect.Type) bool {
	switch stored.Family() {
	case dialect.Approximate, dialect.Document:
		return false
	case dialect.Moment:
		return (source.Kind == schema.Date) == (stored.Base == dialect.Date) && source.Scale <= stored.Scale
	case dialect.Clock:
		return source.Scale <= stored.Scale
	}
	return source.Kind != schema.Float
}

// resembles is the condition for a column that is output.Query.Caseless. No index serves it.
func (c readColumn) resembles(tuples [][]row.Value, place int) string {
	literals := dialect.Join(tuples, ", ", func(tuple []row.Value) string {
		text, _ := tuple[place].Text(new([]byte)) // It is printable ASCII.
		return dialect.Literal(strings.ToLower(strings.TrimRight(string(text), " ")))
	})
	text := "CONVERT(" + wire.Quote(c.stored.Name) + " USING utf8mb4) COLLATE utf8mb4_bin"
	return fmt.Sprintf("(LOWER(%s) IN (%s) OR %[1]s REGEXP '[^ -~]')", text, literals)
}
