package mysql

import (
	"context"
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/driftless-cdc/driftless/cdc"
	"github.com/driftless-cdc/driftless/cdc/halt"
	"github.com/driftless-cdc/driftless/cdc/row"
	"github.com/driftless-cdc/driftless/input"
	"github.com/driftless-cdc/driftless/input/mysql/internal/binlog"
	"github.com/driftless-cdc/driftless/input/mysql/internal/catalog"
	"github.com/driftless-cdc/driftless/input/mysql/internal/coltype"
	wire "github.com/driftless-cdc/driftless/internal/wire/mysql"
)

// The catalogue prints '?' for the four-byte characters in the labels of an ENUM
// or SET, and the log has only the labels' numbers. A row that holds such a label
// shows its true text, so it is looked up when the log first uses it.

// proveLabels makes sure of the doubtful labels that a rows event uses.
func (s *stream) proveLabels(ctx context.Context, ordinal uint64, mapped *mappedTable, e binlog.Event) error {
	table := mapped.table
	for column, places := range table.DoubtfulLabels() {
		columnType := table.Layout()[slices.IndexFunc(table.Layout(), func(c coltype.Column) bool { return c.Name == column })].Type
		for _, place := range places {
			if !usesLabel(mapped, e, table.Definition().IndexNamed(column), columnType.Labels[place]) {
				continue
			}
			if err := s.proveLabel(ctx, table, column, columnType, place); err != nil {
				return err
			}
		}
	}
	if s.catalog.Table(table.Name) == table {
		return nil
	}
	if err := s.bind(ctx, mapped); err != nil {
		return err
	}
	return s.sink.Table(ctx, input.TableChange{Ordinal: ordinal, From: table.Name, To: mapped.table.Definition()})
}

func usesLabel(mapped *mappedTable, e binlog.Event, column int, label string) (used bool) {
	var scratch []byte
	// An event that cannot be decoded is reported when it is decoded for good.
	_ = mapped.decoder.Rows(e.Type, e.Body, func(_ cdc.Op, before, after *row.Image) error {
		for _, image := range [...]*row.Image{before, after} {
			if image != nil {
				text, _ := image.Value(column).Text(&scratch)
				used = used || strings.Contains(string(text), label)
			}
		}
		return nil
	})
	return used
}

// proveLabel looks for a row with the label. If there is none, the value is
// reported as lossy, although later changes in the log most likely overwrite it.
func (s *stream) proveLabel(ctx context.Context, table *catalog.Table, column string, columnType coltype.Type, place int) error {
	if _, err := input.AwaitVisible(ctx, s.session, s.reader.Position.Log(), s.log); err != nil {
		return err
	}
	condition := fmt.Sprintf("= %d", place+1)
	if columnType.Base == coltype.Set {
		condition = fmt.Sprintf("& %d", uint64(1)<<place)
	}
	rows, err := s.server.pool.Query(ctx, fmt.Sprintf("SELECT CONVERT(%[1]s USING utf8mb4), CAST(%[1]s AS UNSIGNED) FROM %[2]s WHERE CAST(%[1]s AS UNSIGNED) %[3]s LIMIT 1",
		wire.Quote(column), wire.QuoteTable(table.Name), condition))
	if err != nil && !halt.Is(err) { // a refusal means that the column has been renamed or dropped since
		return err
	}
	label := ""
	if len(rows) > 0 {
		label = string(rows[0][0])
		if members, _ := strconv.ParseUint(string(rows[0][1]), 10, 64); columnType.Base == coltype.Set {
			label = strings.Split(label, ",")[bits.OnesCount64(members&(1<<place-1))]
		}
	}
	if coltype.AsCatalogued(label) != columnType.Labels[place] {
		definition := table.Definition()
		return s.inexact(definition)(definition.IndexNamed(column))
	}
	s.editCatalog(func(c *catalog.Catalog) { err = c.SetLabel(table.Name, column, place, label) })
	return err
}
