package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/driftless-cdc/driftless/cdc"
	"github.com/driftless-cdc/driftless/cdc/row"
	"github.com/driftless-cdc/driftless/input"
	"github.com/driftless-cdc/driftless/input/spill"
	"github.com/driftless-cdc/driftless/internal/operator"
	"github.com/driftless-cdc/driftless/internal/pace"
	"github.com/driftless-cdc/driftless/output"
)

const (
	joinMemory = 8 << 20
	// suspectMemory bounds the suspects that are looked at together. Each takes
	// about three entries and suspectOverhead.
	suspectMemory, suspectOverhead = 32 << 20, 256
)

// comparison is one job in one pass.
type comparison struct {
	*job
	*Verifier
	table  output.StoredTable
	layout output.Layout
	feeds  []*feed
	// counts has the number of rows of each origin.
	counts []int64
	// behind, if set, says why the pipeline could not be waited for.
	behind string
	mends  []mend
	// spared counts the extra rows that KeepUnowned keeps from a repair.
	spared int
	began  time.Time
	// paused is how long this table has rested.
	paused time.Duration
	// progress is set while the table is compared in slices.
	progress *progress
}

func (v *Verifier) compareTable(ctx context.Context, target output.Reader, j *job) (err error) {
	c := &comparison{job: j, Verifier: v, began: time.Now(), counts: make([]int64, len(j.origins)), mends: make([]mend, len(j.origins))}
	landed := make([]*cdc.Envelope, len(j.origins))
	for i, o := range j.origins {
		if landed[i] = o.landed; !slices.Contains(c.feeds, o.feed) {
			c.feeds = append(c.feeds, o.feed)
		}
	}
	if c.table, c.layout, err = target.Table(ctx, landed); err != nil {
		return err
	}
	for _, o := range j.origins {
		if err := o.bind(c.table, c.layout); err != nil {
			return err
		}
	}
	options := c.feeds[0].Spill()
	options.AfterBytes = partitionMemory
	if j.origins[0].landed.Table.Keyless() {
		err = c.compareKeyless(ctx, options)
	} else {
		err = c.compareKeyed(ctx, options)
	}
	if err != nil {
		return err
	}
	return c.compareHistory(ctx)
}

func (c *comparison) compareKeyed(ctx context.Context, options spill.Options) error {
	if err := c.compareInSlices(ctx, options); !errors.Is(err, errUnsliceable) {
		return err
	}
	suspects := options.NewBuffer()
	defer suspects.Reset()
	if err := c.sift(ctx, options, suspects); err != nil {
		return err
	}
	undecided := 0
	for _, o := range c.origins {
		undecided, o.thorough = undecided+o.undecided, true
	}
	if err := c.recheckAll(ctx, suspects); err != nil {
		return err
	}
	c.conclude(undecided)
	return nil
}

// sift reads both sides at once, and lists the entries that have no equal.
func (c *comparison) sift(ctx context.Context, options spill.Options, suspects *spill.Buffer) error {
	sources, targets := newPartitions(options, 0), newPartitions(options, 0)
	defer sources.close()
	defer targets.close()
	sides, ctx := errgroup.WithContext(c.largeRows.Guard(ctx))
	sides.Go(func() error {
		return c.scanTarget(ctx, nil, func(e entry) error { return targets.add(e) })
	})
	sides.Go(func() (err error) {
		for i := 0; err == nil && i < len(c.origins); i++ {
			err = c.origins[i].scan(ctx, nil, c.rest, func(e entry, _ *row.Image) error {
				c.counts[i]++
				return sources.add(e)
			})
		}
		return err
	})
	if err := sides.Wait(); err != nil {
		return err
	}
	_, err := c.join(options, sources, targets, suspects)
	return err
}

// join lists the entries that have no equal, and counts them.
func (c *comparison) join(options spill.Options, sources, targets *partitions, suspects *spill.Buffer) (count int64, err error) {
	j := joiner{spill: options, memory: joinMemory, equal: c.equal, meant: c.meant, suspect: func(e entry) error {
		count++
		return suspects.Append(e)
	}}
	err = j.join(sources, targets)
	return count, err
}

// rest keeps the pace after a chunk of the source. The target is read without pauses, since its one
// query holds up schema changes.
func (c *comparison) rest(ctx context.Context, _ input.Bound, worked time.Duration) (stop bool, err error) {
	pause := time.Duration(c.Pace * float64(worked))
	c.paused += pause
	c.rested.Add(int64(pause))
	return false, pace.Sleep(ctx, pause)
}

func (c *comparison) scanTarget(ctx context.Context, keys [][]output.Cell, visit func(entry) error) error {
	var e entry
	err := c.table.Scan(ctx, keys, func(r *output.StoredRow) error {
		e = e.ofTarget(r, c.layout.Key)
		return visit(e)
	})
	if err != nil {
		return fmt.Errorf("read the target: %w", err)
	}
	return nil
}

// covers reports whether a target's entry can be that of an origin's row.
func covers(target, source entry) bool {
	return target.origin() == source.origin() || target.origin() == output.Unowned
}

func (c *comparison) equal(source, target entry) bool {
	return c.origins[source.origin()].differing(source, target) == nil
}

// meant reports whether the target may have a row that none of the sources has.
func (c *comparison) meant(target entry) bool {
	owner := target.origin()
	return owner == output.Foreign || owner >= 0 && c.origins[owner].surplus != ""
}

var errEnough = errors.New("enough is known")

// recheckAll stops once more keys differ than a repair could name.
func (c *comparison) recheckAll(ctx context.Context, spilled *spill.Buffer) error {
	batch, size := suspects{}, 0
	err := spilled.Each(func(e []byte) error {
		if size > suspectMemory {
			if err := c.recheck(ctx, batch); err != nil {
				return err
			}
			if size = 0; c.behind != "" || c.Differing() > operator.MaxRepairKeys {
				c.Incomplete = true
				return errEnough
			}
		}
		batch.add(e)
		size += 3*len(e) + suspectOverhead
		return nil
	})
	if err == nil {
		err = c.recheck(ctx, batch)
	}
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

func (c *comparison) conclude(undecided int) {
	c.rowsOf, c.worked = map[Source]int64{}, time.Since(c.began)-c.paused
	for i, o := range c.origins {
		c.Rows += c.counts[i]
		c.rowsOf[c.Sources[i]] = c.counts[i]
		o.listOmissions(c.Table)
	}
	switch {
	case c.Differing() > 0 && c.behind != "":
		c.Outcome, c.Reason = Unsure, c.behind+", so these keys may only be late"
	case c.Incomplete && c.behind != "":
		c.Outcome, c.Reason = Unsure, c.behind
	case c.Differing() > 0:
		c.Outcome, c.repairs = Different, c.planRepairs()
	case undecided > 0:
		c.Outcome = Unsure
		c.Reason = fmt.Sprintf("for %s, a processor fails, or filters by more than the row; the rest are equal", counted(undecided, "row"))
	case c.hidden() != "":
		c.Outcome, c.Reason = Unsure, c.hidden()+"; the rest are equal"
	default:
		c.Outcome = Equal
	}
}

// hidden says which rows a source shows in the table and does not capture with it, or returns "".
func (c *comparison) hidden() (hidden string) {
	for _, o := range c.origins {
		if source, ok := o.feed.source.(input.Concealer); ok && hidden == "" {
			hidden = source.Hidden(o.source.Origin.Source)
		}
	}
	return hidden
}
