package versioned

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/driftless-cdc/driftless/cdc"
	"github.com/driftless-cdc/driftless/cdc/schema"
	"github.com/driftless-cdc/driftless/internal/rowid"
)

func TestPartialUpdates(t *testing.T) {
	onEach(t, func(r *rig) {
		const awkward = `"tab\t, line\n, \\N and '\""`
		x := r.create(text, schema.Type{Kind: schema.Text}, integer, schema.Type{Kind: schema.Bytes}, schema.Type{Kind: schema.Timestamp, Scale: 6})
		r.send(x.insert(awkward, awkward, "1", `"AP8K"`, `"2024-01-31T12:00:00.100000"`), x.insert(`"gone"`, `"x"`, "1", "null", "null"), x.insert(`""`, `""`, "1", `""`, "null"))
		const kept = "id, a, length(c), d"
		before := r.exec("SELECT " + kept + " FROM $db.t WHERE id <> 'gone'")
		r.send(x.delete(`"gone"`))
		r.send(x.update(awkward, "", "2"), x.update(`""`, "", "2"), x.update(`"gone"`, "", "2"), x.update(`"never"`, "", "2"))
		r.requireRows("b", "2", "2")
		r.requireRows(kept, before...)
	})
}

func TestDeleteAndInsertInOneBatch(t *testing.T) {
	onEach(t, func(r *rig) {
		x := r.create(text, integer)
		r.send(x.insert(`"a"`, "1"), x.insert(`"b"`, "1"))
		r.send(x.delete(`"a"`), x.insert(`"A"`, "2"), x.delete(`"b"`), x.insert(`"b"`, "2"), x.insert(`"c"`, "2"), x.delete(`"c"`))
		r.requireRows("id, a", "A|2", "b|2")
	})
}

func TestSoftDeletes(t *testing.T) {
	onEach(t, func(r *rig) {
		const marked = "id, a, CAST(_cdc_deleted AS INT)"
		x := r.create(integer, text)
		r.send(x.insert("1", `"one"`), x.insert("2", `"two"`))
		remove := x.delete("1")
		r.send(remove, x.insert("3", `"brief"`), x.delete("3"), x.delete("4"))
		r.restart()
		r.send(remove)
		r.requireRows(marked, "1|one|1", "2|two|0", "3|brief|1")
		r.send(x.truncation())
		r.send(x.insert("1", `"again"`))
		r.requireRows(marked, "1|again|0", "2|two|1", "3|brief|1")
	}, "soft_deletes: true")
}

// shards returns two origins of table t, of which the first is written by an input with a later epoch.
func shards(r *rig) (late, early *table, lateInput *process) {
	early = r.create(integer, text)
	earlyInput := r.process
	r.process = r.start(cdc.Fence{Input: "other", Epoch: 9, Run: 1})
	late = r.define("u", integer, text)
	r.send(late.creation())
	r.send(late.insert("1", `"late"`), late.insert("2", `"late"`))
	r.send(late.delete("2"))
	lateInput, r.process = r.process, earlyInput
	return late, early, lateInput
}

func TestShardsWithOneKey(t *testing.T) {
	onEach(t, func(r *rig) {
		_, early, _ := shards(r)
		r.send(early.delete("1"), early.insert("2", `"moved"`))
		r.send(early.update("2", `"updated"`))
		r.requireRows("id, a", "1|late", "2|updated")
		halted := r.haltAt(early.insert("1", `"clash"`), "test:u", "origin_in_key")
		require.Equal(r, "id=1", halted.Key)
	})
}

func TestShardsThatOverwrite(t *testing.T) {
	onEach(t, func(r *rig) {
		late, early, lateInput := shards(r)
		r.send(early.insert("1", `"over"`))
		earlyInput := r.process
		r.process = lateInput
		r.send(late.delete("1"))
		r.requireRows("id, a", "1|over")
		r.process = earlyInput
		r.send(early.truncation())
		r.requireRows("id, a")
	}, "key_conflict: overwrite")
}

// The rig has no input that could be asked for the copy, so the output says what it needs.
func TestARowThatOverwroteIsRemoved(t *testing.T) {
	onEach(t, func(r *rig) {
		_, early, _ := shards(r)
		r.send(early.insert("1", `"over"`))
		r.requireHalt(early.delete("1"), "test:u still has", "resnapshot")
		remedy := r.haltAt(early.truncation(), "test:u still has").Remedy
		r.requireRows("id, a", "1|over")

		_, forget, _ := strings.Cut(remedy, "runs, run `")
		forget, _, _ = strings.Cut(forget, "` in the target")
		r.exec(forget)
		r.send(early.truncation())
		r.requireRows("id, a")
	}, "key_conflict: overwrite")
}

// bag is a table without a key, whose rows have one number.
type bag struct{ *table }

func newBag(r *rig) bag {
	x := r.define("t", integer)
	x.Table.Key = nil
	x.Table = x.Table.WithRowKey()
	r.send(x.creation())
	return bag{x}
}

func (b bag) change(op cdc.Op) cdc.Event {
	const n = 7
	return b.row(op, fmt.Sprint(n), string(rowid.Append(nil, rowid.Digest{n}, int64(b.rig.clock), b.rig.next())))
}

// The batch is replayed in halves, so that the delete cannot count on what came with it.
func TestAKeylessDeleteHappensOnce(t *testing.T) {
	for name, crash := range map[string]func(*rig){
		"after the inserts":  func(r *rig) { r.cutAfter(r.loadOfT) },
		"before the deletes": func(r *rig) { r.pass(r.loadOfT); r.cutBefore(r.loadOfT) },
		"after the deletes":  func(r *rig) { r.pass(r.loadOfT); r.cutAfter(r.loadOfT) },
	} {
		t.Run(name, func(t *testing.T) {
			onEach(t, func(r *rig) {
				b := newBag(r)
				r.send(b.change(cdc.Insert), b.change(cdc.Insert), b.change(cdc.Insert))
				remove, insert := b.change(cdc.Delete), b.change(cdc.Insert)
				crash(r)
				r.requireRetried(remove, insert)
				r.restart()
				r.send(remove)
				r.send(insert, b.change(cdc.Delete))
				r.requireRows("id", "7", "7")
				require.Empty(r, r.copies)
			})
		})
	}
}

func TestValuesThatDoNotFit(t *testing.T) {
	onEach(t, func(r *rig) {
		x := r.create(integer, schema.Type{Kind: schema.Int, Bits: 8}, schema.Type{Kind: schema.Decimal, Precision: 5, Scale: 2}, schema.Type{Kind: schema.Date},
			schema.Type{Kind: schema.Timestamp, Scale: 6}, schema.Type{Kind: schema.Float, Bits: 32}, schema.Type{Kind: schema.Bool})
		for _, bad := range [][2]string{
			{"a", "300"}, {"a", `"x"`}, {"b", `"1.239"`}, {"b", `"1000"`}, {"b", `"NaN"`}, {"c", `"2021-02-31"`}, {"c", `"0000-00-00"`}, {"c", `"infinity"`},
			{"d", `"2024-01-31T12:00:00.1234567"`}, {"d", `"2024-01-31T12:00:00+08:00"`}, {"e", "1e39"}, {"f", "2"},
		} {
			values := strings.Fields("4711 null null null null null null")
			values[1+bad[0][0]-'a'] = bad[1]
			halted := r.haltAt(x.insert(values...), bad[1])
			require.Equal(r, []string{r.db + ".t", bad[0], "id=4711"}, []string{halted.Table, halted.Column, halted.Key})
		}
		unknown := x.insert()
		unknown.Body = []byte(`{"id":1,"surprise":1}`)
		r.requireHalt(unknown, "surprise")
		r.requireRows("id")
	}, "zero_dates: halt", "sub_microseconds: halt")
}

func TestLenientValues(t *testing.T) {
	onEach(t, func(r *rig) {
		x := r.create(schema.Type{Kind: schema.Date}, schema.Type{Kind: schema.Date}, schema.Type{Kind: schema.Timestamp, Scale: 6})
		r.send(x.insert(`"0001-01-01"`, `"2021-02-31"`, `"9999-12-31T23:59:59.9999999"`), x.insert(`"9999-12-31"`, `"0000-00-00"`, `"0001-01-01T00:00:00.000001"`))
		r.requireRows("id, a, b", "0001-01-01|NULL|9999-12-31 23:59:59.999999", "9999-12-31|NULL|0001-01-01 00:00:00.000001")
		r.requireHalt(x.insert(`"0000-00-00"`, "null", "null"), "column id")
	})
}

// createByHand makes table t, with an integer a, as someone who follows the manual would.
func (r *rig) createByHand() {
	const rest = " DISTRIBUTED BY HASH (id) BUCKETS 1 PROPERTIES ('replication_num' = '1'"
	r.exec("CREATE DATABASE IF NOT EXISTS $db")
	r.exec("CREATE TABLE " + r.storage + " (id INT NOT NULL, a INT, " + map[string]string{
		"cdc_clickhouse": ownColumns + ") " + replacing + " ORDER BY id",
		"cdc_starrocks":  "_cdc_version LARGEINT) PRIMARY KEY (id)" + rest + ")",
		"cdc_doris":      "_cdc_version LARGEINT) UNIQUE KEY (id)" + rest + ", 'enable_unique_key_merge_on_write' = 'true', 'function_column.sequence_col' = '_cdc_version')",
	}[r.plugin])
}

func TestAdoptedRows(t *testing.T) {
	onEach(t, func(r *rig) {
		r.createByHand()
		for _, values := range []string{"1, 10, 0", "2, 20, 0", "3, 30, 0", "4, 40, 18446744073709551615"} {
			r.exec("INSERT INTO " + r.storage + " (id, a, _cdc_version) SELECT " + values)
		}
		x := r.define("t", integer, integer)
		found := x.discovery()
		r.requireHalt(found, "_cdc_version is so high")
		r.exec("DELETE FROM " + r.storage + " WHERE id = 4")
		r.restart()
		r.send(found)
		r.send(x.update("1", "11"), x.delete("2"))
		r.requireRows("id, a", "1|11", "3|30")
		require.Empty(r, r.copies)
		r.send(x.truncation())
		r.requireRows("id")
	}, "existing_rows: adopt")
}
