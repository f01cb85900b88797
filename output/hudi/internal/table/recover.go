package table

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/driftless-cdc/driftless/output/hudi/internal/format"
)

// Recover removes late instants and our unfinished commits, and must precede any new one: what
// they left would turn into data once the timeline is archived past them.
func (t *Table) Recover(ctx context.Context) error {
	if err := t.removeLate(ctx); err != nil {
		return err
	}
	for _, i := range slices.Clone(t.timeline.instants) {
		if !i.completed && i.holdsData() {
			if err := t.rollBack(ctx, i); err != nil {
				return err
			}
		}
	}
	if err := t.pruneMemos(ctx); err != nil {
		return err
	}
	drafts, err := t.store.List(ctx, t.path(scratchFolder))
	for _, draft := range drafts {
		if err == nil && !draft.Folder {
			err = t.store.Remove(ctx, t.path(scratchFolder, draft.Name))
		}
	}
	return err
}

func (t *Table) rollBack(ctx context.Context, i instant) error {
	intent, err := t.readCommit(ctx, i.file(inflight))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if _, ours := intent.Extra[extraState]; !ours {
		return fmt.Errorf("%w: its %s %s is unfinished, and must be completed or rolled back there", errOtherWriter, i.action, i.time)
	}
	for partition, stats := range intent.Stats {
		err := t.removeLeftovers(ctx, i, partition, func(file dataFile) bool {
			if token := intent.Extra[extraToken]; token != "" { // An earlier release noted none.
				return hasToken(file.name, token)
			}
			return file.instant == i.time || slices.ContainsFunc(stats, func(stat format.WriteStat) bool {
				return file.group == stat.FileID && file.instant == stat.PrevCommit && file.number >= stat.LogVersion
			})
		})
		if err != nil {
			return err
		}
	}
	return t.forget(ctx, i)
}

// removeLeftovers removes files of an unfinished instant. It looks at the timeline after the
// listing, so that no file which another writer has committed is among them.
func (t *Table) removeLeftovers(ctx context.Context, of instant, partition string, isLeftover func(dataFile) bool) error {
	files, _, err := t.listFiles(ctx, partition)
	if files = slices.DeleteFunc(files, func(file dataFile) bool { return !isLeftover(file) }); err == nil && len(files) > 0 {
		err = t.checkUndisturbed(ctx, of)
	}
	for _, file := range files {
		if err == nil {
			err = t.store.Remove(ctx, t.path(partition, file.name))
		}
	}
	return err
}

// abandon ends a commit that failed before its last check. If a successor has rolled it back
// already, nobody else knows of the files that it has written since.
func (c *commit) abandon(ctx context.Context, ours instant, cause error) error {
	const limit = 10 * time.Second // The cause may be that the store does not answer.
	if _, begun := c.timeline.find(ours.time); begun && !errors.Is(cause, errOtherWriter) {
		check, cancel := context.WithTimeout(context.WithoutCancel(ctx), limit)
		defer cancel()
		if err := c.checkUndisturbed(check, ours); errors.Is(err, errOtherWriter) {
			cause = errors.Join(err, cause)
		}
	}
	return c.withdraw(ctx, cause)
}

// withdraw removes what a commit has written, once it is known that another writer has taken over and
// that the commit does not count. A halt is under way by then, which must not cut this short.
func (c *commit) withdraw(ctx context.Context, cause error) error {
	if !errors.Is(cause, errOtherWriter) {
		return cause
	}
	ctx = context.WithoutCancel(ctx)
	for _, name := range c.attempted {
		if err := c.store.Remove(ctx, c.path(name)); err != nil {
			return errors.Join(cause, err)
		}
	}
	if place, begun := c.timeline.find(c.time); begun && c.timeline.instants[place].action != actionCompaction {
		return errors.Join(cause, c.forget(ctx, c.timeline.instants[place]))
	}
	return errors.Join(cause, c.withdrawLate(ctx))
}

// confirm takes a commit off the timeline if its instant was rolled back or archived between the last check and its
// publication. Its files are left alone: either the successor has removed them, or they count.
func (c *commit) confirm(ctx context.Context, ours instant) error {
	if found, err := c.exists(ctx, metaFolder+"/"+ours.file(inflight)); err != nil || found {
		return err
	}
	return errors.Join(rolledBack(ours), c.store.Remove(context.WithoutCancel(ctx), c.path(metaFolder, c.file(""))))
}

// loseRace explains why a compaction's commit was there already. That can also be our own, if an answer was lost.
func (c *commit) loseRace(ctx context.Context, cause error) error {
	published, err := c.readCommit(ctx, c.file(""))
	if err != nil || hasToken(published.SomeFile(), c.token) {
		return errors.Join(cause, err)
	}
	return fmt.Errorf("%w: it completed the compaction %s", errOtherWriter, c.time)
}

func hasToken(file, token string) bool {
	return strings.HasSuffix(file, "_"+token) || strings.Contains(file, "_"+token+"_")
}
