package table

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"time"

	"github.com/driftless-cdc/driftless/output/hudi/internal/format"
)

const operationUpsert, operationCompact = "UPSERT", "COMPACT"

// Maintain does what is due: it plans a compaction and, if that is our job, runs it,
// cleans and archives. It returns when the next is due by time, or zero.
func (t *Table) Maintain(ctx context.Context) (next time.Time, err error) {
	now, counted := time.Now(), t.unplanned >= t.settings.DeltaCommits
	if counted {
		t.unplanned = 0
	}
	if counted || t.settings.DeltaTime > 0 {
		err = t.schedule(ctx, func(s *slice) bool {
			due := t.dueAt(s)
			if counted && !t.waitsForLogs(s) || !due.IsZero() && !due.After(now) {
				return true
			}
			if next.IsZero() || due.Before(next) {
				next = due
			}
			return false
		})
	}
	if err != nil || !t.settings.Inline {
		return next, err
	}
	if err := t.Compact(ctx); err != nil || t.timeline.hasSavepoint {
		return next, err
	}
	if err := t.clean(ctx); err != nil {
		return next, err
	}
	return next, t.archive(ctx)
}

// CompactAll plans to merge every log and, if that is our job, does so. A reader of base files then sees the whole table.
func (t *Table) CompactAll(ctx context.Context) error {
	t.unplanned = 0
	if err := t.schedule(ctx, func(*slice) bool { return true }); err != nil || !t.settings.Inline {
		return err
	}
	return t.Compact(ctx)
}

// CompactionPending reports whether a plan has yet to be run.
func (t *Table) CompactionPending() bool { return len(t.planned) > 0 }

// schedule plans the compaction of the chosen slices, among those that have logs and no plan.
func (t *Table) schedule(ctx context.Context, chosen func(*slice) bool) error {
	groups, err := t.groups(ctx)
	if err != nil {
		return err
	}
	groups = slices.DeleteFunc(groups, func(g *group) bool { return t.plan(g) != "" || len(g.newest().logs) == 0 || !chosen(g.newest()) })
	if len(groups) == 0 {
		return nil
	}
	operations := make([]format.Operation, len(groups))
	for i, g := range groups {
		s := g.newest()
		operations[i] = format.Operation{
			Partition: g.Partition, FileID: g.id, BaseInstant: s.instant, BaseFile: s.base.name, BaseBytes: s.base.size, Logs: s.logNames(), LogBytes: s.logBytes(),
		}
	}
	plan, err := format.EncodePlan(operations)
	if err != nil {
		return err
	}
	i := instant{action: actionCompaction}
	if i.time, err = t.timeline.next(time.Now().In(t.settings.Zone)); err != nil {
		return err
	}
	for _, g := range groups {
		t.planned[groupID{g.Partition, g.id}] = i.time
		g.slice(i.time) // A log that is still named for the old slice would be lost.
	}
	if err := t.advance(ctx, i, requested, plan); err != nil {
		return err
	}
	// Running a plan that a commit has overtaken would lose that commit's rows.
	now, err := t.listTimeline(ctx)
	if err != nil {
		return err
	}
	if err = t.checkNothingBegun(now); err != nil {
		err = errors.Join(err, t.withdrawLate(context.WithoutCancel(ctx)))
	}
	return err
}

const largeBase, patience = 64 << 20, 10

// waitsForLogs lets a large base file wait up to ten times as long for logs a tenth
// of its size. Otherwise a growing table would spend its time being rewritten.
func (t *Table) waitsForLogs(s *slice) bool {
	return t.settings.Inline && s.base.size > largeBase && s.logBytes() < s.base.size/patience && len(s.logs) < patience*t.settings.DeltaCommits
}

// dueAt returns when a slice is old enough to be compacted, or zero if age does not count.
func (t *Table) dueAt(s *slice) time.Time {
	const seconds = "20060102150405"
	if t.settings.DeltaTime == 0 {
		return time.Time{}
	}
	begun, _ := time.ParseInLocation(seconds, s.instant[:min(len(s.instant), len(seconds))], t.settings.Zone) // One that is no time is very old.
	due := begun.Add(t.settings.DeltaTime)
	if t.waitsForLogs(s) {
		due = begun.Add(patience * t.settings.DeltaTime)
	}
	// After a long stop every slice is old, and the backlog should come first.
	if earliest := t.opened.Add(min(t.settings.DeltaTime, 5*time.Minute)); due.Before(earliest) {
		return earliest
	}
	return due
}

// Compact runs the pending plans.
func (t *Table) Compact(ctx context.Context) error {
	for _, i := range slices.Clone(t.timeline.instants) {
		if i.action == actionCompaction {
			if err := t.compact(ctx, i); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *Table) compact(ctx context.Context, plan instant) error {
	groups, err := t.groups(ctx)
	resumed := plan.has(inflight)
	if err == nil && !resumed {
		err = t.advance(ctx, plan, inflight, nil)
	}
	if err != nil {
		return err
	}
	c := t.newCommit(instant{time: plan.time, action: actionCommit}, t.unchanged())
	for _, g := range groups {
		if t.plan(g) != plan.time {
			continue
		}
		if resumed {
			err = t.removeLeftovers(ctx, plan, g.Partition, func(f dataFile) bool { return f.group == g.id && f.instant == plan.time && f.number == 0 })
		}
		if err == nil && len(g.slices) > 1 {
			planned := g.slices[len(g.slices)-2]
			err = c.writeBase(ctx, g, func(write Visitor) error { return t.merge(ctx, g.Partition, planned, t.Schema, write) })
		}
		if err != nil {
			return c.abandon(ctx, plan, err)
		}
		delete(t.planned, groupID{g.Partition, g.id})
	}
	if err = t.checkUndisturbed(ctx, plan); err == nil {
		err = c.complete(ctx, operationCompact)
	}
	if err == nil {
		return c.confirm(ctx, plan)
	}
	if errors.Is(err, fs.ErrExist) {
		err = c.loseRace(ctx, err)
	}
	return c.withdraw(ctx, err)
}

// clean removes the slices that none of the retained commits can read.
func (t *Table) clean(ctx context.Context) error {
	commits := t.timeline.commits()
	if len(commits) < t.settings.RetainCommits {
		return nil
	}
	oldest := commits[len(commits)-t.settings.RetainCommits].time
	groups, err := t.groups(ctx)
	remove := func(partition string, files ...dataFile) {
		for _, file := range files {
			if err == nil && file.name != "" {
				err = t.store.Remove(ctx, t.path(partition, file.name))
			}
		}
	}
	for _, g := range groups {
		for ; len(g.slices) > 1 && g.slices[1].instant <= oldest; g.slices = g.slices[1:] {
			remove(g.Partition, g.slices[0].logs...)
			remove(g.Partition, g.slices[0].base)
		}
	}
	for name, p := range t.partitions {
		p.replaced = slices.DeleteFunc(p.replaced, func(file dataFile) bool {
			expired := t.replaced[groupID{name, file.group}] <= oldest
			if expired {
				remove(name, file)
			}
			return expired
		})
	}
	return err
}

// archive drops the oldest instants, which keeps the cost of a listing flat. What
// they wrote stays valid for being older than the timeline.
func (t *Table) archive(ctx context.Context) error {
	commits := t.timeline.commits()
	if len(commits) <= t.settings.MaxInstants {
		return nil
	}
	needed, err := t.oldestNeeded(ctx, commits)
	if err != nil {
		return err
	}
	for kept := min(commits[len(commits)-t.settings.MinInstants].time, needed); t.timeline.instants[0].time < kept && t.timeline.instants[0].completed; {
		if err := t.forget(ctx, t.timeline.instants[0]); err != nil {
			return err
		}
	}
	return t.pruneMemos(ctx)
}
