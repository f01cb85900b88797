package table

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/driftless-cdc/driftless/output/hudi/internal/format"
)

// A writer can freeze just before it publishes a state of an instant, wake after its successor has moved on, and
// die before it notices. For example, it completes instant 1 after its successor has archived 1, 2 and 3. The
// timeline then starts at 1, so 2 and 3 seem never to have been committed, and their rows vanish.
//
// No check before the publication can rule that out. So such a late instant is recognised by what is stored:
// Open leaves it out of the timeline, and whoever writes next removes it.

// setLateAside moves the late instants from the timeline to t.late.
func (t *Table) setLateAside(ctx context.Context) error {
	// Commits go first, because a plan is judged by them.
	for _, isLate := range []func(context.Context, instant) (bool, error){t.isLateCommit, t.isLatePlan} {
		for _, i := range slices.Clone(t.timeline.instants) {
			late, err := isLate(ctx, i)
			if err != nil {
				return err
			}
			if late {
				t.late = append(t.late, i)
				t.timeline.drop(i)
			}
		}
	}
	return nil
}

func (t *Table) removeLate(ctx context.Context) error {
	for _, i := range t.late {
		if err := t.forget(ctx, i); err != nil {
			return err
		}
	}
	t.late = nil
	return nil
}

// withdrawLate is for a writer that has been replaced. It judges as its successor would,
// since that may have adopted a plan and named logs for it.
func (t *Table) withdrawLate(ctx context.Context) error {
	now, err := Open(ctx, t.store, t.folder, t.settings)
	if err != nil {
		return err
	}
	return now.removeLate(ctx)
}

// isLateCommit recognises a commit of ours that was published after its instant had been archived or rolled back.
// It lacks its earlier states. So does one that is half archived, which may go too once it is the oldest.
func (t *Table) isLateCommit(ctx context.Context, i instant) (bool, error) {
	if !i.completed || !i.holdsData() || len(i.files) > 1 {
		return false, nil
	}
	commit, err := t.readCommit(ctx, i.file(""))
	if _, ours := commit.Extra[extraState]; err != nil || !ours {
		return false, err
	}
	if commits := t.timeline.commits(); commits[0].time == i.time && slices.ContainsFunc(commits, func(c instant) bool { return len(c.files) > 1 }) {
		return true, nil
	}
	for _, stats := range commit.Stats {
		for _, stat := range stats {
			if found, err := t.exists(ctx, stat.Path); err != nil || found {
				return false, err
			}
		}
	}
	return true, nil
}

// isLatePlan recognises a plan that the table has moved past, and the start of one that has been archived.
// A plan that has been started, or that a log is named for, must stay.
func (t *Table) isLatePlan(ctx context.Context, i instant) (bool, error) {
	switch {
	case i.action != actionCompaction:
		return false, nil
	case !i.has(requested):
		return true, nil
	case i.has(inflight):
		return false, nil
	}
	operations, err := t.readPlan(ctx, i)
	if err != nil {
		return false, err
	}
	late, err := t.hasRival(ctx, i, operations)
	if err != nil {
		return false, err
	}
	// Completing a plan that is older than the timeline would hide the commits archived since.
	if commits := t.timeline.commits(); len(commits) > 0 && i.time < commits[0].time {
		late = true
	}
	byPartition := map[string]map[string]format.Operation{}
	for _, op := range operations {
		if byPartition[op.Partition] == nil {
			byPartition[op.Partition] = map[string]format.Operation{}
		}
		byPartition[op.Partition][op.FileID] = op
	}
	for partition, planned := range byPartition {
		files, _, err := t.listFiles(ctx, partition)
		if err != nil {
			return false, err
		}
		for _, file := range files {
			switch op, covered := planned[file.group]; {
			case !covered || file.instant < op.BaseInstant:
			case file.instant == i.time:
				return false, nil
			case file.number > 0:
				late = late || !slices.Contains(op.Logs, file.name)
			default:
				late = late || file.instant > op.BaseInstant && t.timeline.committed(file.instant)
			}
		}
	}
	return late, nil
}

// hasRival reports whether another plan, which is older or has been started, covers one of a plan's groups.
func (t *Table) hasRival(ctx context.Context, plan instant, operations []format.Operation) (bool, error) {
	covered := map[groupID]bool{}
	for _, op := range operations {
		covered[groupID{op.Partition, op.FileID}] = true
	}
	for _, i := range t.timeline.instants {
		if i.action != actionCompaction || !i.has(requested) || i.time >= plan.time && !i.has(inflight) {
			continue
		}
		others, err := t.readPlan(ctx, i)
		if err != nil || slices.ContainsFunc(others, func(op format.Operation) bool { return covered[groupID{op.Partition, op.FileID}] }) {
			return err == nil, err
		}
	}
	return false, nil
}

func (t *Table) exists(ctx context.Context, name string) (bool, error) {
	file, err := t.store.Open(ctx, t.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	return true, file.Close()
}
