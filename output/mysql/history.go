package mysql

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/driftless-cdc/driftless/cdc"
	"github.com/driftless-cdc/driftless/cdc/schema"
	wire "github.com/driftless-cdc/driftless/internal/wire/mysql"
	"github.com/driftless-cdc/driftless/output"
	"github.com/driftless-cdc/driftless/output/mysql/internal/dialect"
)

var (
	_ output.Historian     = (*session)(nil)
	_ output.HistoryReader = (*storedTable)(nil)
)

func (s *session) LastVersions(ctx context.Context, history *output.Destination, keys []string) (map[string]output.Version, error) {
	const keysPerQuery = 1000
	versions := make(map[string]output.Version, len(keys))
	for some := range slices.Chunk(keys, keysPerQuery) {
		rows, err := s.store.Conn.Strings(ctx, fmt.Sprintf(`SELECT _cdc_key, _cdc_operation, TIMESTAMPDIFF(MICROSECOND, '1970-01-01', _cdc_valid_from) DIV 1000, _cdc_position
			FROM (SELECT _cdc_key, _cdc_origin, MAX(_cdc_position) AS _cdc_position FROM %s WHERE _cdc_key IN (%s) AND %s GROUP BY _cdc_key, _cdc_origin) AS newest
			JOIN %[1]s USING (_cdc_key, _cdc_origin, _cdc_position)`,
			wire.QuoteTable(history.Table.Name), dialect.Join(some, ",", dialect.Literal), dialect.OwnRows(history.Binding.Origin.ID)))
		if dialect.IsMissing(err) {
			return nil, output.ErrOutdated
		} else if err != nil {
			return nil, s.explain(err)
		}
		for _, row := range rows {
			millis, _ := strconv.ParseInt(row[2], 10, 64) // The query makes an integer.
			versions[row[0]] = output.Version{Operation: cdc.Op(row[1]), Stamp: output.Stamp{Position: cdc.Position(row[3]), Millis: millis}}
		}
	}
	return versions, nil
}

// historyPair is a table, as m, and its history, as v.
type historyPair struct {
	*output.Binding
	table, history *dialect.Table
}

// describePair leaves a table nil if it is gone.
func (c *catalog) describePair(ctx context.Context, b *output.Binding) (p historyPair, err error) {
	p.Binding = b
	if p.table, err = c.describe(ctx, b.Written()); err == nil {
		p.history, err = c.describe(ctx, b.History.Target)
	}
	return p, err
}

func (p historyPair) columns(id schema.ColumnID) (ofRow, ofVersion *dialect.Column) {
	return p.table.Column(p.Columns[id].Name), p.history.Column(p.History.Columns[id].Name)
}

func (p historyPair) isWhole() bool {
	return p.table != nil && p.history != nil &&
		!slices.ContainsFunc(p.History.Key, func(id schema.ColumnID) bool { row, version := p.columns(id); return row == nil || version == nil })
}

// isCurrent is the condition for the origin's last versions that are no deletes.
func (p historyPair) isCurrent() string {
	return fmt.Sprintf(`v.%s AND v._cdc_operation <> 'delete' AND NOT EXISTS (SELECT 1 FROM %s AS later
		WHERE later._cdc_key = v._cdc_key AND later._cdc_origin = v._cdc_origin AND later._cdc_position > v._cdc_position)`,
		dialect.OwnRows(p.Origin.ID), wire.QuoteTable(p.history.Name))
}

func (p historyPair) isPresent() string {
	if p.table.Column(output.DeletedColumn) != nil {
		return "m." + dialect.OwnRows(p.Origin.ID) + " AND NOT m." + output.DeletedColumn
	}
	return "m." + dialect.OwnRows(p.Origin.ID)
}

// sameKey relates m to v. Its first half can use their indexes, and its second is exact.
func (p historyPair) sameKey() string {
	return dialect.Join(p.History.Key, " AND ", func(id schema.ColumnID) string {
		row, version := p.columns(id)
		stored, recorded := "m."+wire.Quote(row.Name), "v."+wire.Quote(version.Name)
		return stored + " = " + recorded + " AND NOT (" + row.Type.Differ(stored, recorded) + ")"
	})
}

func (p historyPair) lacksRow() string {
	return fmt.Sprintf("NOT EXISTS (SELECT 1 FROM %s AS m WHERE %s AND %s)", wire.QuoteTable(p.table.Name), p.sameKey(), p.isPresent())
}

func (s *session) EndVersions(ctx context.Context, b *output.Binding, at output.Stamp, all bool) error {
	p, err := s.describePair(ctx, b)
	if p.history == nil {
		return err
	}
	where := p.isCurrent() + " AND v._cdc_position < " + dialect.Literal(at.Position)
	if !all && !p.isWhole() {
		return nil // An intent must get finished. The copy that mends the table ends them instead.
	} else if !all {
		where += " AND " + p.lacksRow()
	}
	var kept []string
	for id, bound := range b.History.Columns {
		if id != output.OperationID && id != output.ValidFromID && p.history.Column(bound.Name) != nil {
			kept = append(kept, wire.Quote(bound.Name))
		}
	}
	return s.exec(ctx, fmt.Sprintf(`INSERT INTO %s (%s, _cdc_operation, _cdc_valid_from, _cdc_position)
		SELECT %[2]s, 'delete', GREATEST(_cdc_valid_from, TIMESTAMP %[3]s), %[4]s FROM %[1]s AS v WHERE %[5]s`, wire.QuoteTable(p.history.Name), strings.Join(kept, ", "),
		dialect.Literal(time.UnixMilli(at.Millis).UTC().Format(time.DateTime+".000")), dialect.Literal(at.Position), where))
}

// ShowVersions replaces the view each time. Grants go by name, and so stay.
func (s *session) ShowVersions(ctx context.Context, history *output.Table, view, former schema.Name) error {
	if former != (schema.Name{}) {
		old, err := s.describe(ctx, former)
		if old != nil && old.Column(output.ValidToColumn) != nil {
			err = s.exec(ctx, "DROP VIEW "+wire.QuoteTable(former))
		}
		if err != nil {
			return err
		}
	}
	return s.exec(ctx, fmt.Sprintf(`CREATE OR REPLACE VIEW %s AS SELECT (SELECT later._cdc_valid_from FROM %s AS later
		WHERE later._cdc_key = v._cdc_key AND later._cdc_origin = v._cdc_origin AND later._cdc_position > v._cdc_position
		ORDER BY later._cdc_position LIMIT 1) AS _cdc_valid_to, v.* FROM %[2]s AS v WHERE v._cdc_operation <> 'delete'`, wire.QuoteTable(view), wire.QuoteTable(history.Name)))
}

// StrayVersions compares the columns that both tables hold alike. Where origins overwrite each other, a version need not have its row.
func (t *storedTable) StrayVersions(ctx context.Context, origin int, visit func(key string)) error {
	b := t.bindings[origin]
	if b == nil || !t.Options().KeepsHistory(b.Target) {
		return nil
	} else if !b.Recording() || b.Recopy != nil || b.Fresh != nil {
		return output.Obstacle("it has not begun, has missed changes, or the table is being copied")
	}
	p, err := t.describePair(ctx, b)
	if err != nil {
		return err
	} else if !p.isWhole() {
		return output.Obstacle("its table, or a column of the key, has been dropped")
	}
	same := p.sameKey()
	for _, source := range b.Table.Columns {
		if row, version := p.columns(source.ID); row != nil && version != nil && !source.Retired && row.Type.Family() == version.Type.Family() {
			same += " AND NOT (" + row.Type.Differ("m."+wire.Quote(row.Name), "v."+wire.Quote(version.Name)) + ")"
		}
	}
	key := func(alias string, bound map[schema.ColumnID]output.BoundColumn) string {
		return "CONCAT_WS(', ', " + dialect.Join(b.History.Key, ", ", func(id schema.ColumnID) string {
			return fmt.Sprintf("CONCAT(%s, CAST(%s.%s AS BINARY))", dialect.Literal(b.Columns[id].Name+"="), alias, wire.Quote(bound[id].Name))
		}) + ")"
	}
	history := wire.QuoteTable(p.history.Name)
	query := fmt.Sprintf("SELECT %s FROM %s AS m WHERE %s AND NOT EXISTS (SELECT 1 FROM %s AS v WHERE %s AND %s)",
		key("m", b.Columns), wire.QuoteTable(p.table.Name), p.isPresent(), history, same, p.isCurrent())
	if !t.settings.Overwrite {
		query += fmt.Sprintf(" UNION ALL SELECT %s FROM %s AS v WHERE %s AND %s", key("v", b.History.Columns), history, p.isCurrent(), p.lacksRow())
	}
	return t.store.Conn.EachRow(ctx, query, func(values [][]byte) error {
		visit(strings.ToValidUTF8(string(values[0]), "?"))
		return nil
	})
}
