package table

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/driftless-cdc/driftless/output/hudi/internal/format"
)

// This file serves the tables from which jobs read changes. Those find them in logs. So apart from the
// first rows of a CDC table's bucket, a base file is only written by what they skip as a compaction.

// TellsChanges reports whether the table is such a one.
func (d Definition) TellsChanges() bool { return d.Changelog || d.CDC }

// stored returns a schema as the table's files have it.
func (d Definition) stored(s *format.Schema) *format.Schema {
	if d.Changelog {
		return s.WithOperation()
	}
	return s
}

// AppendChange appends the records that take a key from one row to another. Nil stands
// for no row. Only a changelog needs the row before.
func (d Definition) AppendChange(records []format.Record, key string, before, after []byte) []format.Record {
	switch {
	case !d.Changelog:
		return append(records, format.Record{Key: key, Data: after})
	case before == nil && after == nil:
		return records
	case before == nil:
		return append(records, format.Record{Key: key, Data: after, Change: format.Insert})
	case after == nil:
		return append(records, format.Record{Key: key, Data: before, Change: format.Delete})
	}
	return append(records, format.Record{Key: key, Data: before, Change: format.UpdateBefore}, format.Record{Key: key, Data: after, Change: format.UpdateAfter})
}

// prepareChanges completes a commit whose files are written. The CDC query compares each log with
// the other files that its stat lists, so those must be all that hold the group's rows.
func (c *commit) prepareChanges(ctx context.Context, groups []*group) error {
	for _, g := range groups {
		for i, stat := range c.stats[g.Partition] {
			if !c.CDC || stat.FileID != g.id || stat.LogVersion == 0 {
				continue
			}
			stat.BaseFile, stat.LogFiles = c.current(g).base.name, c.current(g).logNames()
			c.stats[g.Partition][i] = stat
		}
	}
	if c.update.Memo == nil {
		return nil
	}
	return c.publish(ctx, memoFolder+"/"+c.time, c.update.Memo)
}

// oldestNeeded returns the time of a commit that must stay on the timeline. Readers know a changelog
// by the last one that wrote a file.
func (t *Table) oldestNeeded(ctx context.Context, commits []instant) (string, error) {
	for i := len(commits) - 1; t.Changelog && i >= 0; i-- {
		if commit, err := t.readCommit(ctx, commits[i].file("")); err != nil || commit.SomeFile() != "" {
			return commits[i].time, err
		}
	}
	return t.Instant(), nil
}

const memoFolder = metaFolder + "/.driftless"

// Memos visits those of the commits that are still on the timeline, oldest first.
func (t *Table) Memos(ctx context.Context, visit func([]byte) error) error {
	entries, err := t.store.List(ctx, t.path(memoFolder))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if place, found := t.timeline.find(entry.Name); !found || !t.timeline.instants[place].completed {
			continue
		}
		memo, err := t.readFile(ctx, memoFolder+"/"+entry.Name)
		if err == nil {
			err = blame(memoFolder+"/"+entry.Name, visit(memo))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// pruneMemos removes those of commits that were archived or rolled back. It looks at
// the timeline after the listing, so that no memo of a successor is among them.
func (t *Table) pruneMemos(ctx context.Context) error {
	if !t.TellsChanges() {
		return nil
	}
	entries, err := t.store.List(ctx, t.path(memoFolder))
	if err != nil {
		return err
	}
	now, err := t.listTimeline(ctx)
	for _, entry := range entries {
		if _, found := now.find(entry.Name); err == nil && !found {
			err = t.store.Remove(ctx, t.path(memoFolder, entry.Name))
		}
	}
	return err
}

// Find visits the current rows of some keys in one place.
func (t *Table) Find(ctx context.Context, place Place, keys []string, visit Visitor) error {
	p, err := t.partition(ctx, place.Partition)
	if err != nil || p.groups[place.Bucket] == nil {
		return err
	}
	wanted := make(map[string]bool, len(keys))
	for _, key := range keys {
		wanted[key] = true
	}
	useless := func(file dataFile) bool { return !slices.ContainsFunc(keys, file.keys.mayHave) }
	from := *t.current(p.groups[place.Bucket])
	from.logs = slices.DeleteFunc(slices.Clone(from.logs), useless)
	if useless(from.base) {
		from.base = dataFile{}
	}
	return t.mergeKeys(ctx, place.Partition, &from, t.Schema, func(key []byte) bool { return wanted[string(key)] }, visit)
}

// span has the first and the last key of a file. It spares a copy, and a table whose keys only grow,
// the reading of older files. A nil span may have any key.
type span struct{ first, last []byte }

func (c *commit) newSpan() *span {
	if !c.Changelog {
		return nil
	}
	return &span{}
}

// compareKeys puts shorter keys first, which for whole numbers is their order.
func compareKeys(a, b []byte) int { return cmp.Or(len(a)-len(b), bytes.Compare(a, b)) }

func (s *span) add(key []byte) {
	if s == nil {
		return
	}
	if s.first == nil || compareKeys(key, s.first) < 0 {
		s.first = append(s.first[:0], key...)
	}
	if compareKeys(key, s.last) > 0 {
		s.last = append(s.last[:0], key...)
	}
}

func (s *span) mayHave(key string) bool {
	return s == nil || compareKeys(s.first, []byte(key)) <= 0 && compareKeys([]byte(key), s.last) <= 0
}
