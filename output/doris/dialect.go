package doris

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/driftless-cdc/driftless/cdc"
	"github.com/driftless-cdc/driftless/cdc/halt"
	"github.com/driftless-cdc/driftless/cdc/schema"
	wire "github.com/driftless-cdc/driftless/internal/wire/mysql"
	"github.com/driftless-cdc/driftless/output"
	"github.com/driftless-cdc/driftless/output/internal/keyed"
	"github.com/driftless-cdc/driftless/output/internal/versioned"
)

// ourComment marks the tables that a pipeline created.
const ourComment = "Written by Driftless"

const columnNameLimit keyed.NameLimit = 255

// dialect implements versioned.Dialect.
type dialect struct {
	*product
	// maxKey is 0 for no limit.
	maxText, maxKey int
	properties      map[string]string
	layouts         []layout
}

func (d *dialect) Traits() versioned.Traits {
	return versioned.Traits{
		Product: d.name, Sequenced: true, RenamesKeys: true, Caseless: true, RoundsFloats: d.product == doris,
		Succession: "Create the tables that the application is to write to, without the _cdc_ columns, and fill each by INSERT … SELECT. " +
			"The pipeline's tables need a _cdc_version in every row, and may ignore a row whose version is below the stored one.",
		Labels: func(name string, inKey bool) versioned.Column {
			if name == output.OriginColumn {
				return d.parseColumn(name, "VARCHAR(2048)", !inKey)
			}
			return d.parseColumn(name, "VARCHAR(128)", !inKey)
		},
		Current: "%s", RenameColumn: d.renameColumn, Update: "UPDATE %s SET %s WHERE %s", Delete: "DELETE FROM %s WHERE %s", Exchange: d.exchange,
	}
}

func (d *dialect) TableName(name schema.Name, suffix string) schema.Name {
	for _, part := range []*string{&name.Schema, &name.Table} {
		if first, _ := utf8.DecodeRuneInString(*part); d.lettersFirst && !unicode.IsLetter(first) {
			*part = "x" + *part
		}
	}
	return d.nameLimit.TableName(name, suffix)
}

func (d *dialect) ColumnName(name, suffix string) string {
	if d.product == doris && (strings.HasPrefix(name, "mv_") || strings.HasPrefix(name, "mva_")) {
		name = "x" + name // Doris keeps these for materialized views.
	}
	if suffix == "" && (strings.EqualFold(name, d.deleteField) || strings.EqualFold(name, "__row")) {
		suffix = "_"
	}
	if suffix == "" {
		return columnNameLimit.Shorten(name)
	}
	return columnNameLimit.WithSuffix(name, suffix)
}

var escaper = strings.NewReplacer(`\`, `\\`, `'`, `\'`, "\x00", `\0`, "\n", `\n`, "\r", `\r`)

func literal(text string) string { return "'" + escaper.Replace(text) + "'" }

func (*dialect) Ident(name string) string { return wire.Quote(name) }
func (*dialect) Quote(table schema.Name) string {
	return wire.QuoteTable(table)
}

func (*dialect) Literal(c *versioned.Column, cell []byte) string {
	switch c.Holds.Kind {
	case schema.Text:
		return literal(string(cell))
	case schema.Bool, schema.Int, schema.Decimal:
		return string(cell)
	}
	return fmt.Sprintf("CAST(%s AS %s)", literal(strings.Replace(string(cell), "T", " ", 1)), c.Native)
}

func (d *dialect) Create(table *versioned.Table, finalName schema.Name) (string, error) {
	var l layout
	if i := slices.IndexFunc(d.layouts, func(l layout) bool { return l.match.MatchString(finalName.String()) }); i >= 0 {
		l = d.layouts[i]
	}
	distributeBy, buckets, properties := l.distributeBy, d.autoBuckets, map[string]string{}
	if len(distributeBy) == 0 || table.IsHistory() {
		distributeBy = table.Key
	}
	if l.buckets > 0 {
		buckets = fmt.Sprint(" BUCKETS ", l.buckets)
	}
	for _, some := range []map[string]string{d.properties, l.properties, d.needs} {
		maps.Copy(properties, some)
	}
	var columns []string
	for _, name := range table.Key { // These must come first.
		columns = append(columns, wire.Quote(name)+" "+table.Column(name).Declared)
	}
	for _, c := range table.Columns {
		if !table.InKey(c.Name) {
			columns = append(columns, wire.Quote(c.Name)+" "+c.Declared)
		}
	}
	create := fmt.Sprintf("CREATE TABLE IF NOT EXISTS %s (%s, %s LARGEINT NOT NULL) %s (%s) COMMENT %s DISTRIBUTED BY HASH (%s)%s", d.Quote(table.Name),
		strings.Join(columns, ", "), wire.Quote(versioned.VersionColumn), d.model, versioned.Join(table.Key, wire.Quote), literal(ourComment), versioned.Join(distributeBy, wire.Quote), buckets)
	if len(properties) > 0 {
		create += " PROPERTIES (" + versioned.Join(slices.Sorted(maps.Keys(properties)), func(name string) string { return literal(name) + " = " + literal(properties[name]) }) + ")"
	}
	return create, d.admit(table, distributeBy)
}

// admit refuses a table that the cluster would, so that check can say so.
func (d *dialect) admit(table *versioned.Table, distributeBy []string) error {
	refuse := func(column, remedy, format string, args ...any) error {
		return &halt.Error{Cause: fmt.Errorf(format, args...), Table: table.Name.String(), Column: column, Remedy: remedy}
	}
	if !d.databaseName.MatchString(table.Name.Schema) || !d.tableName.MatchString(table.Name.Table) {
		return refuse("", "Give it another name with cdc_route, and restart.", "%s does not allow the name of the database or the table", d.name)
	}
	for _, c := range table.Columns {
		if !d.columnName.MatchString(c.Name) {
			return refuse(c.Name, "Rename it with cdc_normalize, and restart.", "%s does not allow the name of the column", d.name)
		}
	}
	for _, name := range distributeBy {
		if !table.InKey(name) {
			return refuse(name, "Correct the config, and restart.", "`%s` names a column that is not in the key (%s)", fieldDistributeBy, strings.Join(table.Key, ", "))
		}
	}
	return nil
}

// Retype keeps to the changes that both manuals list. A column of the key is usually one of the distribution too, which cannot change.
// StarRocks would widen a float by way of a text with six decimals.
func (d *dialect) Retype(table schema.Name, from, to *versioned.Column, inKey bool) string {
	listed := from.Holds.Kind == to.Holds.Kind && slices.Contains([]schema.Kind{schema.Int, schema.Text}, from.Holds.Kind)
	if inKey || !listed || from.Native == d.longText {
		return ""
	}
	return fmt.Sprintf("ALTER TABLE %s MODIFY COLUMN %s %s", d.Quote(table), wire.Quote(to.Name), to.Declared)
}

func (*dialect) Guard(schema.Name, string, cdc.Position) string { return "" }
func (*dialect) Companions(*versioned.Table) []string           { return nil }

// VersionsView alters the view, which keeps its grants. Its columns are fixed until then.
func (d *dialect) VersionsView(history *versioned.Table, view schema.Name) []string {
	shown := slices.DeleteFunc(slices.Clone(history.Columns), func(c versioned.Column) bool { return c.Name == versioned.OriginHashColumn })
	columns := versioned.Join(shown, func(c versioned.Column) string { return wire.Quote(c.Name) })
	definition := fmt.Sprintf("%s AS SELECT %s, _cdc_valid_to FROM (SELECT %[2]s, "+
		"LEAD(_cdc_valid_from, 1, NULL) OVER (PARTITION BY _cdc_key, _cdc_origin ORDER BY _cdc_position) AS _cdc_valid_to FROM %s) AS versions "+
		"WHERE _cdc_operation <> 'delete'", d.Quote(view), columns, d.Quote(history.Name))
	return []string{"CREATE VIEW IF NOT EXISTS " + definition, "ALTER VIEW " + definition}
}
