package versioned

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/driftless-cdc/driftless/cdc"
)

// loadByHand adds rows to table t that belong to no source table. Each is an id and an a.
func (r *rig) loadByHand(rows ...string) {
	r.Helper()
	for _, values := range rows {
		r.exec("INSERT INTO " + r.storage + " (id, a, _cdc_version) SELECT " + values + ", 0")
	}
}

// discovery announces a table that the source had before the pipeline.
func (t *table) discovery() cdc.Event { return t.change(cdc.Change{Kind: cdc.Create}, t.Defined) }

func (t *table) sweep(floor cdc.Position) cdc.Event {
	return t.change(cdc.Change{Kind: cdc.Sweep, Floor: floor}, t.rig.next())
}

func TestOldRowsStayUnlessTheSourceHasTheirKeys(t *testing.T) {
	onEach(t, func(r *rig) {
		r.createByHand()
		r.loadByHand("1, 10", "2, 20", "3, 30")
		x := r.define("t", integer, integer)
		r.send(x.discovery())
		r.send(x.insert("1", "11"), x.insert("2", "21"), x.insert("4", "41"))
		r.send(x.delete("2"))
		r.requireRows("id, a", "1|11", "3|30", "4|41")
		r.send(x.truncation())
		r.requireRows("id, a", "3|30")
	})
}

// Until parts merge, a row that was replaced or deleted lies under the one that did so.
func TestClickHouseUncoversNoOldRow(t *testing.T) {
	for name, c := range map[string]struct {
		existing bool
		removal  func(*table) cdc.Event
	}{
		"a truncate of an existing table": {true, (*table).truncation},
		"a copy into an existing table":   {true, func(x *table) cdc.Event { return x.sweep(x.rig.next()) }},
		"a truncate of our own table":     {false, (*table).truncation},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, clickHouse)
			x := r.define("t", integer, integer)
			if c.existing {
				r.createByHand()
			} else {
				r.send(x.discovery())
			}
			// SYSTEM STOP MERGES would stop deletes too.
			r.exec("ALTER TABLE " + r.storage + " MODIFY SETTING max_bytes_to_merge_at_max_space_in_pool = 1")
			r.loadByHand("1, 10", "2, 20", "3, 30")
			r.send(x.discovery())
			r.send(x.insert("1", "11"), x.insert("2", "21"))
			r.send(x.delete("2"))
			r.requireRows("id, a", "1|11", "3|30")
			require.Len(t, r.exec("SELECT id FROM "+r.storage+" WHERE _cdc_version = 0"), 3, "no parts have merged")
			removal := c.removal(x)
			r.cutBefore("DELETE WHERE") // The second attempt finds a table with nothing left to merge.
			r.requireRetried(removal)
			r.restart()
			r.send(removal)
			r.requireRows("id, a", "3|30")
		})
	}
}

func TestAnExistingTableLacksAColumn(t *testing.T) {
	onEach(t, func(r *rig) {
		r.createByHand()
		x := r.define("t", integer, integer, text)
		require.Equal(r, "b", r.haltAt(x.discovery(), r.db+".t", "unknown_fields").Column)
		r.settings = "unknown_fields: drop"
		r.restart()
		r.send(x.discovery())
		undeclared := x.insert()
		undeclared.Body = []byte(`{"id":2,"a":20,"b":"two","surprise":1}`)
		r.send(x.insert("1", "10", `"one"`), undeclared)
		r.send(x.update("1", "", `"only this"`))
		r.requireRows("id, a", "1|10", "2|20")
		require.NotRegexp(r, `(?m)^(b|surprise)\|`, strings.Join(r.exec("DESC "+r.storage), "\n"))
	})
}

func TestShardsCannotAdoptRows(t *testing.T) {
	onEach(t, func(r *rig) {
		r.createByHand()
		r.loadByHand("1, 10")
		r.send(r.define("t", integer, integer).discovery())
		r.requireHalt(r.define("u", integer, integer).discovery(), r.db+".t", "cannot be adopted")
		r.requireRows("id, a", "1|10")
	}, "existing_rows: adopt")
}
