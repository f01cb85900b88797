package versioned

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/driftless-cdc/driftless/cdc/schema"
)

func TestAFillStaysWhenTheDefaultChanges(t *testing.T) {
	onEach(t, func(r *rig) {
		x := r.create(integer)
		r.send(x.insert("1"))
		r.send(x.alteration(func(d *schema.Table) {
			d.Columns = append(d.Columns, schema.Column{ID: 2, Name: "a", Type: integer, Fill: []byte("7")}, schema.Column{ID: 3, Name: "b", Type: text, Fill: []byte(`"it's \\"`)})
		}))
		r.send(x.alteration(func(d *schema.Table) { d.Columns[1].Fill = []byte("8") }))
		r.requireRows("id, a, b", `1|7|it's \`)
		require.Empty(r, r.copies)
	})
}

func TestAKeyIsRenamedAndWidenedWithoutACopy(t *testing.T) {
	onEach(t, func(r *rig) {
		x := r.create(integer, integer)
		r.send(x.insert("1", "1"), x.insert("2", "2"))
		r.send(x.delete("2"))
		r.send(x.alteration(func(d *schema.Table) { d.Columns[0].Name, d.Columns[0].Type, d.Columns[1].Name = "a", bigint, "id" }))
		r.send(x.insert("5000000000", "3"), x.update("1", "4"))
		r.requireRows("a, id", "1|4", "5000000000|3")
		require.Empty(r, r.copies)
	})
}

func TestANarrowerTypeNeverBreaksTheTable(t *testing.T) {
	onEach(t, func(r *rig) {
		x := r.create(integer, text, bigint)
		r.send(x.insert("1", `"x"`, "5"))
		r.send(x.alteration(func(d *schema.Table) { d.Columns[2].Type = integer }))
		require.Empty(r, r.copies)
		r.send(x.alteration(func(d *schema.Table) { d.Columns[1].Type = integer }))
		require.Len(r, r.copies, 1)
		r.send(x.insert("2", "7", "7"))
		r.requireRows("id, a, b", "1|NULL|5", "2|7|7")
	})
}

func TestATableMovesToAnotherDatabase(t *testing.T) {
	onEach(t, func(r *rig) {
		x := r.create(integer)
		r.send(x.insert("1"), x.insert("2"))
		r.send(x.delete("2"))
		r.send(x.alteration(func(d *schema.Table) { d.Name.Schema += "_other" }))
		r.send(x.insert("2"))
		require.Equal(r, []string{"1", "2"}, r.exec("SELECT id FROM $db_other.t"))
		require.Empty(r, r.exec("SHOW TABLES FROM $db"))
	})
}

func TestNamesStayText(t *testing.T) {
	onEach(t, func(r *rig) {
		x := r.define("t", integer, text, text, text)
		x.Table.Columns[0].Name, x.Table.Columns[1].Name, x.Table.Columns[2].Name, x.Table.Columns[3].Name = "the key", "order", "_cdc_position", "名称"
		x.Origin.ID = `test:it's a \ table`
		r.send(x.creation())
		r.send(x.insert("1", `"a"`, `"b"`, `"c"`), x.insert("2", "null", "null", "null"))
		r.send(x.update("1", `"d"`), x.delete("2"))
		r.requireRows("`the key`, `order`, _cdc_position_, `名称`", "1|d|b|c")
		r.send(x.truncation())
		r.requireRows("`order`")
	})
}

// The names differ only beyond the length at which Doris cuts them.
func TestLongNamesStayApart(t *testing.T) {
	onEach(t, func(r *rig) {
		for _, last := range []string{"1", "2"} {
			x := r.define(last, integer, integer, integer)
			x.Table.Name.Table = strings.Repeat("t", 70) + last
			x.Table.Columns[1].Name, x.Table.Columns[2].Name = strings.Repeat("c", 260)+"a", strings.Repeat("c", 260)+"b"
			r.send(x.creation())
			r.send(x.insert("7", last, "0"))
			r.restart()
			r.send(x.update("7", "", "9"))
		}
		var rows []string
		for _, name := range r.exec("SHOW TABLES FROM $db") {
			if strings.HasSuffix(name, "__data") {
				continue
			}
			var columns []string
			for _, line := range r.exec("DESC $db." + name) {
				if column, _, _ := strings.Cut(line, "|"); strings.HasPrefix(column, "ccc") {
					columns = append(columns, column)
				}
			}
			require.Len(r, columns, 2)
			for _, column := range columns {
				rows = append(rows, r.exec("SELECT "+column+" FROM $db."+name)...)
			}
		}
		require.ElementsMatch(r, []string{"1", "9", "2", "9"}, rows)
	})
}
