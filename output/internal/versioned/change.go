package versioned

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/driftless-cdc/driftless/cdc"
	"github.com/driftless-cdc/driftless/cdc/schema"
	"github.com/driftless-cdc/driftless/output"
)

// session implements output.Session. It has no connection of its own.
type session struct {
	*target
	// lock is held from Begin on, and touched has the tables that the change concerns.
	lock    *lock
	touched []schema.Name
	// slots has the record of each intent that was read, by its id.
	slots map[string]string
}

var _ interface {
	output.Journal
	output.Witness
	output.TwinFinder
	output.Historian
	output.Successor
} = (*session)(nil)

func (s *session) Begin(ctx context.Context, fences []cdc.Fence, tables []schema.Name) error {
	if err := s.acquire(ctx, fences, tables); err != nil {
		return err
	}
	s.touch(tables...)
	// What is described from here on must not be halfway through a change, of ours or anybody's.
	return s.store.AwaitDDL(ctx, tables)
}

func (s *session) touch(tables ...schema.Name) {
	for _, table := range tables {
		if !slices.Contains(s.touched, table) {
			s.touched = append(s.touched, table)
		}
	}
}

func (s *session) Commit(ctx context.Context) error {
	return s.release(ctx, fenceRecords(s.lock.fences)...)
}

func (s *session) Close(ctx context.Context) {
	if s.lock != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
		defer cancel()
		_ = s.release(ctx) // A lock that stays lapses.
	}
}

func (s *session) Evolve(ctx context.Context, b *output.Binding, statements []string) error {
	s.touch(b.Written())
	return s.exec(ctx, b.Written(), statements...)
}

// exec skips the statements that are empty, because the store has no such thing.
func (t *target) exec(ctx context.Context, table schema.Name, statements ...string) error {
	for _, statement := range statements {
		if statement == "" {
			continue
		}
		if err := execCreating(ctx, t.store, table, statement); err != nil {
			return err
		}
	}
	return nil
}

// execCreating gives a new table its database if that turns out to be missing, which spares most tables a step.
func execCreating(ctx context.Context, store Store, table schema.Name, statement string) error {
	err := store.Exec(ctx, table, statement)
	if errors.Is(err, ErrNoTable) && strings.HasPrefix(statement, "CREATE TABLE ") {
		if err = store.Exec(ctx, table, createDatabase(store, table)); err == nil {
			err = store.Exec(ctx, table, statement)
		}
	}
	return err
}

func createDatabase(d Dialect, table schema.Name) string {
	return "CREATE DATABASE IF NOT EXISTS " + d.Ident(table.Schema)
}

// Rename first gives the new name what is known of the table's versions.
func (s *session) Rename(ctx context.Context, from, to schema.Name) error {
	s.touch(from, to)
	notes, err := s.state.get(ctx, false, selector{kind: kindMerged, subjects: []string{subjectOf(from)}})
	if err != nil {
		return err
	}
	for i := range notes {
		notes[i].subject = subjectOf(to)
	}
	old, err := s.storedSequence(ctx, from)
	if err != nil {
		return err
	}
	started, err := s.startSequence(ctx, to, old.Generation+1)
	if err == nil {
		err = s.state.put(ctx, append(notes, started...)...)
	}
	if err == nil && from.Schema != to.Schema {
		err = s.exec(ctx, to, createDatabase(s.store, to))
	}
	if err != nil {
		return err
	}
	s.memories.doubt()
	return s.store.Rename(ctx, from, to)
}

func (s *session) Drop(ctx context.Context, table schema.Name) error {
	s.touch(table)
	return s.exec(ctx, table, "DROP TABLE IF EXISTS "+s.store.Quote(table))
}

func (t *target) label(text string) string {
	return t.store.Literal(&Column{Holds: schema.Type{Kind: schema.Text}}, []byte(text))
}

// from is the condition for an origin's rows.
func (t *target) from(origin string) string { return output.OriginColumn + " = " + t.label(origin) }

func (t *target) positioned(comparison string, position cdc.Position) string {
	return fmt.Sprintf(" AND %s %s %s", output.PositionColumn, comparison, t.label(string(position)))
}

func (s *session) Relabel(ctx context.Context, b *output.Binding, name schema.Name, origin string) error {
	// The floor of whatever had this id before says nothing about these rows.
	if err := s.exec(ctx, name, s.store.Guard(name, origin, ""), s.store.Guard(name, b.Origin.ID, "")); err != nil {
		return err
	}
	return s.relabelWhere(ctx, name, s.from(b.Origin.ID), origin)
}

func (s *session) relabelWhere(ctx context.Context, name schema.Name, old, origin string) error {
	table, err := s.describe(ctx, name)
	if table == nil {
		return err
	}
	quoted := s.store.Quote(name)
	if !table.InKey(output.OriginColumn) {
		return s.exec(ctx, name, fmt.Sprintf(s.traits.Update, quoted, output.OriginColumn+" = "+s.label(origin), old))
	}
	version, err := s.versionOfCopies(ctx, name)
	if err != nil {
		return err
	}
	columns := storedNames(table)
	values := Join(columns, func(column string) string {
		switch column {
		case output.OriginColumn:
			return s.label(origin)
		case VersionColumn:
			return version
		}
		return s.store.Ident(column)
	})
	return s.exec(ctx, name,
		fmt.Sprintf("INSERT INTO %s (%s) SELECT %s FROM %[1]s WHERE %[4]s", quoted, Join(columns, s.store.Ident), values, old),
		fmt.Sprintf(s.traits.Delete, quoted, old))
}

// versionOfCopies spells the version for rows that move to other keys. In a Sequenced store it is
// the first of a new generation, since a delete may have left a higher version than theirs at those keys.
func (s *session) versionOfCopies(ctx context.Context, name schema.Name) (string, error) {
	stored, err := s.storedSequence(ctx, name)
	if err != nil || !s.traits.Sequenced {
		return s.store.Ident(VersionColumn), err
	}
	stored.Generation++
	if err := s.state.put(ctx, stored.record(name)); err != nil {
		return "", err
	}
	s.memories.doubt()
	return SequencedVersion(stored.Generation, 0), nil
}

// storedNames lists all that a copy of a row must carry.
func storedNames(table *Table) (names []string) {
	for _, c := range table.Columns {
		names = append(names, c.Name)
	}
	if table.Tombstone != "" {
		names = append(names, table.Tombstone)
	}
	return append(names, VersionColumn)
}

// Remove first turns away the loads that are yet to come, and waits for those that have begun.
func (s *session) Remove(ctx context.Context, b *output.Binding, below cdc.Position) error {
	name, where := b.Written(), s.from(b.Origin.ID)
	if below != "" {
		where += s.positioned("<", below)
		if err := s.exec(ctx, name, s.store.Guard(name, b.Origin.ID, below)); err != nil {
			return err
		}
	}
	err := s.awaitLoads(ctx, name)
	if err == nil && s.settings.Overwrite {
		err = s.endDisputes(ctx, b, below)
	}
	if err == nil {
		err = s.dropCoveredRows(ctx, b, where)
	}
	if err != nil {
		return err
	}
	return s.removeWhere(ctx, name, where)
}

// dropCoveredRows comes before some of an origin's rows are removed. Those and their tombstones may
// cover rows that are not the origin's, such as one that was loaded by hand, which would show again.
func (t *target) dropCoveredRows(ctx context.Context, b *output.Binding, where string) error {
	// Soft deletes remove nothing, and under Overwrite every removal collapses the table.
	if t.traits.Collapse == "" || t.settings.SoftDeletes || t.settings.Overwrite {
		return nil
	}
	name := b.Written()
	table, err := t.describe(ctx, name)
	if table == nil || table.InKey(output.OriginColumn) {
		return err
	}
	// A collapse rewrites the whole table, so it needs rows of both kinds.
	others := fmt.Sprintf("coalesce(%s, '') <> %s", output.OriginColumn, t.label(b.Origin.ID))
	for _, condition := range []string{where, others} {
		if found, err := t.hasRows(ctx, name, condition); err != nil || !found {
			return err
		}
	}
	return t.exec(ctx, name, fmt.Sprintf(t.traits.Collapse, t.store.Quote(name)))
}

func (t *target) awaitLoads(ctx context.Context, table schema.Name) error {
	loads, err := t.storedSequence(ctx, table)
	if err != nil {
		return err
	}
	return t.store.AwaitLoads(ctx, table, loads.Last+1)
}

func (t *target) removeWhere(ctx context.Context, name schema.Name, where string) error {
	if found, err := t.hasRows(ctx, name, where); err != nil || !found {
		return err
	}
	quoted := t.store.Quote(name)
	if t.settings.SoftDeletes {
		return t.exec(ctx, name, fmt.Sprintf(t.traits.Update, quoted, output.DeletedColumn+" = true", where))
	}
	// A row that has overwritten another origin's would uncover that one.
	if t.settings.Overwrite && t.traits.Collapse != "" {
		if err := t.exec(ctx, name, fmt.Sprintf(t.traits.Collapse, quoted)); err != nil {
			return err
		}
	}
	return t.exec(ctx, name, fmt.Sprintf(t.traits.Delete, quoted, where))
}

func (t *target) hasRows(ctx context.Context, name schema.Name, where string) (found bool, err error) {
	err = t.store.Query(ctx, fmt.Sprintf("SELECT 1 FROM %s WHERE %s LIMIT 1", t.store.Quote(name), where), func([][]byte) error {
		found = true
		return nil
	})
	return found, err
}
