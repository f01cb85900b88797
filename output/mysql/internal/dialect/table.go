package dialect

import (
	"context"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/driftless-cdc/driftless/cdc/schema"
	wire "github.com/driftless-cdc/driftless/internal/wire/mysql"
	"github.com/driftless-cdc/driftless/output"
)

// The comment on a table's position column starts with one of these, and ends in what tells the table
// from any that had its name before. A further index that we made has the first as its comment.
const (
	CreatedMark = "made by Driftless"
	AdoptedMark = "added by Driftless"
)

// Table is a table as the catalogue has it.
type Table struct {
	Name schema.Name
	// Kind is "BASE TABLE" for an ordinary one.
	Kind, Engine string
	Columns      []*Column
	Indexes      []Index
	ForeignKeys  []string
	Triggers     []Trigger
	Shape        string
	// HasStrangers is set for a table that has rows, and none of our columns yet.
	HasStrangers bool
}

// Column is a column of a Table.
type Column struct {
	Name string
	Type Type
	// Attributes is what follows the type in the column's definition.
	Attributes         string
	Collation, Comment string

	NotNull, HasDefault                bool
	Generated, AutoIncrement, OnUpdate bool
}

// Index is an index of a Table.
type Index struct {
	Name    string
	Columns []string
	// Partial says that it has only the start of some column.
	Unique, Partial, Ours bool
}

// Primary is the name of every primary key.
const Primary = "PRIMARY"

// Trigger is a trigger of a Table. One that stands aside mentions the Marker.
type Trigger struct {
	Name        string
	StandsAside bool
}

// Column returns the column with exactly this name, or nil.
func (t *Table) Column(name string) *Column {
	if i := slices.IndexFunc(t.Columns, func(c *Column) bool { return c.Name == name }); i >= 0 {
		return t.Columns[i]
	}
	return nil
}

// UniqueBy returns an index that makes exactly these columns unique, or nil.
func (t *Table) UniqueBy(columns []string) *Index {
	if i := slices.IndexFunc(t.Indexes, func(x Index) bool { return x.Unique && len(x.Columns) == len(columns) && x.Covers(columns) }); i >= 0 {
		return &t.Indexes[i]
	}
	return nil
}

// Covers reports whether the index has the whole of all the columns.
func (x Index) Covers(columns []string) bool {
	return !x.Partial && !slices.ContainsFunc(columns, func(name string) bool { return !slices.Contains(x.Columns, name) })
}

// Clone returns a copy that can be edited.
func (t *Table) Clone() *Table {
	clone := *t
	clone.Columns, clone.Indexes = slices.Clone(t.Columns), slices.Clone(t.Indexes)
	for i, column := range t.Columns {
		clone.Columns[i] = new(*column)
	}
	for i, index := range t.Indexes {
		clone.Indexes[i].Columns = slices.Clone(index.Columns)
	}
	return &clone
}

// Unchanged returns the assignments that keep an update from setting some time stamps anew.
func (t *Table) Unchanged(kept func(column string) bool) (assignments string) {
	for _, c := range t.Columns {
		if c.OnUpdate && kept(c.Name) {
			assignments += fmt.Sprintf(", %s = %[1]s", wire.Quote(c.Name))
		}
	}
	return assignments
}

// Summary is what the engine needs to know of the table.
func (t *Table) Summary() *output.Table {
	summary := &output.Table{Name: t.Name, Shape: t.Shape, Detail: t}
	if position := t.Column(output.PositionColumn); position != nil {
		summary.Identity, summary.Ours = position.Comment, strings.HasPrefix(position.Comment, CreatedMark)
	}
	for _, c := range t.Columns {
		spelled := c.Type.String()
		if len(t.Indexes) > 0 && t.Indexes[0].Name == Primary && slices.Contains(t.Indexes[0].Columns, c.Name) {
			spelled += " KEY"
		} else if c.NotNull {
			spelled += " NOT NULL"
		}
		summary.Columns = append(summary.Columns, output.Column{Name: c.Name, Type: spelled, HasDefault: c.HasDefault})
	}
	return summary
}

// Definition spells the column as ADD and MODIFY take it.
func (c *Column) Definition() string {
	return wire.Quote(c.Name) + " " + c.Type.String() + c.Attributes
}

// AllowNull changes the definition so.
func (c *Column) AllowNull() {
	if c.NotNull {
		c.NotNull, c.Attributes = false, strings.Replace(c.Attributes, " NOT NULL", " NULL", 1)
	}
}

// Printed is the expression that prints the column's values in full, and as numbers if they are.
func (c *Column) Printed() string {
	switch {
	case c.Type.Base == Bit:
		return wire.Quote(c.Name) + " + 0"
	case c.Type.Family() == Approximate: // A float alone prints only six digits.
		return wire.Quote(c.Name) + " + 0e0"
	}
	return wire.Quote(c.Name)
}

// WhereTable picks a table in information_schema.
func WhereTable(name schema.Name) string {
	return " WHERE TABLE_SCHEMA = " + Literal(name.Schema) + " AND TABLE_NAME = " + Literal(name.Table)
}

// Describe returns nil if there is no such table.
func Describe(ctx context.Context, conn *wire.Conn, name schema.Name) (*Table, error) {
	rows, err := conn.Strings(ctx, "SELECT TABLE_TYPE, ENGINE FROM information_schema.TABLES"+WhereTable(name))
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	t := &Table{Name: name, Kind: rows[0][0], Engine: rows[0][1], Shape: rows[0][0]}
	if t.Kind == "VIEW" { // All that matters is whether it shows a history. Its definition tells that even if its table is gone.
		rows, err = conn.Strings(ctx, "SELECT 1 FROM information_schema.VIEWS"+WhereTable(name)+" AND LOCATE('"+output.ValidToColumn+"', VIEW_DEFINITION)")
		if len(rows) > 0 {
			t.Columns = []*Column{{Name: output.ValidToColumn}}
		}
		return t, err
	}
	// The shape is read first. If the table changes before the rest is, the next write notices.
	definition, err := t.readShape(ctx, conn)
	if err == nil {
		err = t.readColumns(ctx, conn, definition)
	}
	if err == nil {
		err = t.readIndexes(ctx, conn)
	}
	// MariaDB leaves a table out of information_schema while someone alters it, with only a warning.
	if err == nil && (t.Engine == "" || len(t.Columns) == 0 || len(t.Indexes) == 0 && strings.Contains(definition, "\n  PRIMARY KEY ")) {
		err = output.ErrOutdated
	}
	if err == nil && t.Column(output.OriginColumn) == nil {
		rows, err = conn.Strings(ctx, "SELECT 1 FROM "+wire.QuoteTable(name)+" LIMIT 1")
		t.HasStrangers = len(rows) > 0
	}
	if err != nil {
		return nil, fmt.Errorf("describe table %s: %w", name, err)
	}
	for _, match := range foreignKey.FindAllStringSubmatch(definition, -1) {
		t.ForeignKeys = append(t.ForeignKeys, match[1])
	}
	return t, nil
}

// ShapeOf is quicker than Describe.
func ShapeOf(ctx context.Context, conn *wire.Conn, name schema.Name) (string, error) {
	t := &Table{Name: name}
	_, err := t.readShape(ctx, conn)
	return t.Shape, err
}

var (
	// shapeless matches what may change without a writer's knowing: the name, plain indexes, and the counter.
	shapeless  = regexp.MustCompile(`^.*|,?\n  KEY .*[^,\n]| AUTO_INCREMENT=\d+`)
	foreignKey = regexp.MustCompile("\n  CONSTRAINT `(.*?)` FOREIGN KEY ")
)

func (t *Table) readShape(ctx context.Context, conn *wire.Conn) (definition string, err error) {
	created, err := conn.Strings(ctx, "SHOW CREATE TABLE "+wire.QuoteTable(t.Name))
	if err != nil {
		return "", err
	}
	triggers, err := conn.Strings(ctx, "SELECT TRIGGER_NAME, ACTION_STATEMENT FROM information_schema.TRIGGERS WHERE EVENT_OBJECT_SCHEMA = "+
		Literal(t.Name.Schema)+" AND EVENT_OBJECT_TABLE = "+Literal(t.Name.Table)+" ORDER BY 1")
	for _, trigger := range triggers {
		t.Triggers = append(t.Triggers, Trigger{trigger[0], strings.Contains(strings.ToLower(trigger[1]), Marker)})
	}
	definition = created[0][1]
	t.Shape = fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, shapeless.ReplaceAllString(definition, ""), t.Triggers)))
	return definition, err
}

func (t *Table) readColumns(ctx context.Context, conn *wire.Conn, definition string) error {
	rows, err := conn.Strings(ctx, `SELECT COLUMN_NAME, COLUMN_TYPE, COLLATION_NAME, COLUMN_COMMENT, IS_NULLABLE, COLUMN_DEFAULT <> 'NULL', LOWER(EXTRA)
		FROM information_schema.COLUMNS`+WhereTable(t.Name)+" ORDER BY ORDINAL_POSITION")
	for _, r := range rows {
		c := &Column{
			Name: r[0], Type: ParseType(r[1]), Collation: r[2], Comment: r[3], NotNull: r[4] == "NO",
			Generated:     strings.Contains(r[6], "virtual generated") || strings.Contains(r[6], "stored generated"),
			AutoIncrement: strings.Contains(r[6], "auto_increment"), OnUpdate: strings.Contains(r[6], "on update"),
		}
		c.HasDefault = r[5] == "1" || c.Generated || c.AutoIncrement
		// Only the definition has all that MODIFY must repeat.
		_, line, _ := strings.Cut(definition, "\n  "+wire.Quote(c.Name)+" ")
		line, _, _ = strings.Cut(line[len(typePattern.FindString(line)):], "\n")
		c.Attributes = strings.TrimSuffix(line, ",")
		t.Columns = append(t.Columns, c)
	}
	return err
}

func (t *Table) readIndexes(ctx context.Context, conn *wire.Conn) error {
	rows, err := conn.Strings(ctx, "SELECT INDEX_NAME, COLUMN_NAME, NON_UNIQUE, SUB_PART, INDEX_COMMENT FROM information_schema.STATISTICS"+
		WhereTable(t.Name)+" ORDER BY INDEX_NAME <> 'PRIMARY', INDEX_NAME, SEQ_IN_INDEX")
	for i, r := range rows {
		if i == 0 || r[0] != rows[i-1][0] {
			t.Indexes = append(t.Indexes, Index{Name: r[0], Unique: r[2] == "0", Ours: r[4] == CreatedMark})
		}
		index := &t.Indexes[len(t.Indexes)-1]
		index.Columns, index.Partial = append(index.Columns, r[1]), index.Partial || r[3] != ""
	}
	return err
}

// TableOptions are those of every table that we create. The row format allows long keys.
const TableOptions = "ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 ROW_FORMAT = DYNAMIC"

// KeyOf names the columns of a table's key, given where each column of its definition lands.
func KeyOf(definition *schema.Table, name func(schema.ColumnID) string) (names []string) {
	for _, id := range definition.Key {
		names = append(names, name(id))
	}
	if output.IsHistory(definition) {
		names = append(names, output.PositionColumn)
	}
	return names
}
