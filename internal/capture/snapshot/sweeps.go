package snapshot

import (
	"context"
	"time"

	"github.com/driftless-cdc/driftless/internal/capture/sequence"
	"github.com/driftless-cdc/driftless/internal/parcel"
)

// A sweep stops all lanes, which takes longer than copying a small table. So a worker that has sent a
// table's rows goes on to the next, and the sweeps are sent in groups. Until then the job is unfinished:
// after a crash, its last chunk is read again.

// A sweep waits for the copies of other tables ten times as long as the last sweeps took, within these limits.
const leastPatience, mostPatience = 2 * time.Second, 10 * time.Second

// copied is a pass that lacks only its sweep.
type copied struct {
	*pass
	sweep  sequence.Sweep
	report *progress
	// replaced is closed if the job has been replaced or forgotten.
	replaced <-chan struct{}
}

func (c *Copier) keepSweeping(ctx context.Context) error {
	for took := time.Duration(0); ; {
		group, err := c.gatherSweeps(ctx, min(max(10*took, leastPatience), mostPatience))
		if err != nil {
			return err
		}
		began := time.Now()
		if err := c.Sequencer.At(ctx, "", func(turn *sequence.Turn) error { return c.sweep(ctx, turn, group) }); err != nil {
			return err
		}
		took = time.Since(began)
	}
}

// gatherSweeps waits for more than one only while other copies have yet to begin.
func (c *Copier) gatherSweeps(ctx context.Context, patience time.Duration) (group []copied, err error) {
	var due <-chan time.Time
	for len(group) == 0 || len(group) < parcel.MaxGroup && (len(c.copied) > 0 || c.Ledger.CopiesWait()) {
		select {
		case next := <-c.copied:
			if group = append(group, next); due == nil {
				due = time.After(patience)
			}
		case <-due:
			return group, nil
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	return group, nil
}

// sweep ends the copies that are still current. A table that has had DDL is read again from where its job stands.
func (c *Copier) sweep(ctx context.Context, turn *sequence.Turn, group []copied) error {
	var current []copied
	var sweeps []sequence.Sweep
	for _, p := range group {
		select {
		case <-p.replaced:
			continue
		default:
		}
		if turn.Outdated(p.watch) {
			turn.Unwatch(p.watch)
			c.Ledger.Requeue(p.job)
			continue
		}
		current, sweeps = append(current, p), append(sweeps, p.sweep)
	}
	if err := turn.Sweep(ctx, sweeps...); err != nil {
		return err
	}
	for _, p := range current {
		p.finish(turn)
		p.report.finish()
	}
	return nil
}
