package verify

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/driftless-cdc/driftless/cdc"
	"github.com/driftless-cdc/driftless/cdc/halt"
	"github.com/driftless-cdc/driftless/cdc/row"
	"github.com/driftless-cdc/driftless/input"
	"github.com/driftless-cdc/driftless/input/spill"
	"github.com/driftless-cdc/driftless/internal/capture/checkpoint"
	"github.com/driftless-cdc/driftless/internal/operator"
	"github.com/driftless-cdc/driftless/output"
)

// A table can take longer than the time between restarts. So the audit compares it in slices, and stores
// its progress after each. A slice is some chunks of the source, and the target's rows from their first
// key up to the next slice's.
//
// Each side goes by its own order, and the slices cover both whole even if those differ. A row that lies in
// another slice on the other side is only a suspect, which a look at its key clears. If there are many
// such rows, the table is compared in one piece.

var errUnsliceable = errors.New("the table must be compared in one piece")

// progress is how far a table has been compared. Its JSON is a stored format.
type progress struct {
	// The rest holds only for this definition, and this order of the source's keys.
	Defined cdc.Position `json:"defined"`
	Order   string       `json:"order,omitempty"`

	Began time.Time `json:"began"`
	// After is where the next slice begins at the source, and From its first key as in an entry.
	After input.Bound `json:"after"`
	From  []byte      `json:"from"`

	Rows      int64         `json:"rows"`
	Undecided int           `json:"undecided,omitempty"`
	Busy      int           `json:"busy,omitempty"`
	Worked    time.Duration `json:"worked_ns"`
	// Differing has the keys that differed. They are judged again at the end.
	Differing [][]byte `json:"differing,omitempty"`
}

// audited is the stored document. It is by origin.
type audited map[string]*progress

// compareInSlices gives the table its verdict, or returns errUnsliceable and leaves no trace.
func (c *comparison) compareInSlices(ctx context.Context, options spill.Options) error {
	o := c.origins[0]
	if _, ordered := c.table.(output.OrderedTable); !ordered || c.Slice == 0 || len(c.origins) > 1 || o.traced == nil || len(o.traced) != len(c.layout.Key) {
		return errUnsliceable
	}
	p, err := c.loadProgress(ctx)
	if err != nil {
		return err
	}
	stored, earlier := p.After != nil, p.Worked
	c.progress, c.Busy = p, p.Busy
	for err = c.compareSlice(ctx, options); err == nil && p.After != nil && len(p.Differing) <= operator.MaxRepairKeys; err = c.compareSlice(ctx, options) {
		p.Busy, p.Worked, stored = c.Busy, earlier+time.Since(c.began)-c.paused, true
		if err := c.storeProgress(ctx, p); err != nil {
			return err
		}
	}
	c.progress = nil
	switch {
	case err == nil:
		err = c.concludeSlices(ctx, p)
		c.worked += earlier
	case errors.Is(err, errUnsliceable):
		c.Busy, o.undecided, o.thorough = 0, 0, false
	default:
		return err
	}
	if stored {
		if err := c.storeProgress(ctx, nil); err != nil {
			return err
		}
	}
	return err
}

// compareSlice moves the progress on. After the last slice, its After is nil.
func (c *comparison) compareSlice(ctx context.Context, options spill.Options) error {
	o, p := c.origins[0], c.progress
	sources, targets, suspects := newPartitions(options, 0), newPartitions(options, 0), options.NewBuffer()
	defer sources.close()
	defer targets.close()
	defer suspects.Reset()
	o.undecided, o.thorough = 0, false
	next, err := c.readSlice(ctx, sources)
	if err != nil {
		return err
	}
	var e entry
	err = c.table.(output.OrderedTable).ScanBetween(ctx, appendKeyCells(nil, p.From), appendKeyCells(nil, next.key), func(r *output.StoredRow) error {
		e = e.ofTarget(r, c.layout.Key)
		return targets.add(e)
	})
	if err != nil {
		return fmt.Errorf("read the target: %w", err)
	}
	count, err := c.join(options, sources, targets, suspects)
	if err != nil {
		return err
	}
	// Beyond this, looking the suspects up costs ten times as much as the slice did.
	if count > max(10*next.rows/rowsPerLookup, fewLookups) || count > 0 && !o.leadsBack() {
		return errUnsliceable
	}
	p.After, p.From, p.Rows, p.Undecided = next.after, next.key, p.Rows+next.rows, p.Undecided+o.undecided
	o.thorough = true
	if err := c.recheckAll(ctx, suspects); err != nil || c.behind == "" {
		return err
	}
	return inFlux(c.behind)
}

// edge is where a slice ends. The last one has only its rows.
type edge struct {
	rows  int64
	after input.Bound
	key   []byte
}

// readSlice reads chunks of the source for as long as a slice lasts.
func (c *comparison) readSlice(ctx context.Context, sources *partitions) (next edge, err error) {
	o, began := c.origins[0], time.Now()
	between := func(ctx context.Context, through input.Bound, worked time.Duration) (stop bool, err error) {
		if _, err = c.rest(ctx, through, worked); err == nil && time.Since(began) >= c.Slice {
			next.key, err = o.keyAfter(ctx, through)
		}
		if next.key != nil {
			next.after = through
		}
		return next.key != nil, err
	}
	err = o.scan(ctx, c.progress.After, between, func(e entry, _ *row.Image) error {
		next.rows++
		return sources.add(e)
	})
	return next, err
}

// keyAfter returns the target's key for the source's first row after a bound, or nil if there is no telling.
// It ignores the filter, since any key will do that sorts in the same place.
func (o *origin) keyAfter(ctx context.Context, bound input.Bound) (key []byte, err error) {
	next, err := o.feed.tables.Split(ctx, o.source.Table, bound, 1)
	if next == nil || err != nil || o.traced == nil {
		return nil, err
	}
	err = o.feed.tables.Read(ctx, o.source.Table, input.Range{After: bound, Through: next}, func(image *row.Image) error {
		e := entry(nil).reset(o.number, 0)
		for cell, column := range o.keyColumns {
			expected := o.table.Expect(o.number, column, image.Value(o.sourceKey[slices.Index(o.traced, cell)]))
			if expected.Null {
				return nil
			}
			e = e.withKeyCell(expected)
		}
		key = e.key()
		return nil
	})
	return key, err
}

func (c *comparison) concludeSlices(ctx context.Context, p *progress) error {
	differing := suspects{}
	for _, key := range p.Differing {
		differing[string(key)] = &suspect{}
	}
	c.counts[0], c.Incomplete, c.resumed = p.Rows, p.After != nil, p.Began
	if err := c.recheck(ctx, differing); err != nil {
		return err
	}
	if c.Incomplete && c.Differing() == 0 {
		return inFlux("many of its keys differed for a while")
	}
	c.conclude(p.Undecided)
	return nil
}

// loadProgress returns a fresh one unless an earlier run has left one that still holds.
func (c *comparison) loadProgress(ctx context.Context) (*progress, error) {
	o := c.origins[0]
	fresh := &progress{Defined: o.source.Defined, Began: c.Verifier.began}
	all, err := o.feed.audited(ctx)
	p := all[o.source.Origin.ID]
	if err != nil || p == nil || p.Defined != fresh.Defined {
		return fresh, err
	}
	survey, err := o.feed.tables.Survey(ctx, o.source.Table)
	if err != nil || survey.Order != p.Order {
		return fresh, err
	}
	return p, nil
}

// storeProgress takes nil for a table that is done. It also forgets the tables that are gone.
func (c *comparison) storeProgress(ctx context.Context, p *progress) error {
	o := c.origins[0]
	if p != nil && p.Order == "" {
		survey, err := o.feed.tables.Survey(ctx, o.source.Table)
		if err != nil {
			return err
		}
		p.Order = survey.Order
	}
	return o.feed.Store().Exclusively(ctx, checkpoint.Audited, func() error {
		earlier, err := o.feed.audited(ctx)
		if err != nil {
			return err
		}
		all := audited{}
		for _, table := range o.feed.saved.Tables {
			all[table.Origin.ID] = earlier[table.Origin.ID]
		}
		all[o.source.Origin.ID] = p
		maps.DeleteFunc(all, func(_ string, p *progress) bool { return p == nil })
		return checkpoint.WriteDocument(ctx, o.feed.Store(), checkpoint.Audited, all)
	})
}

// audited takes a damaged document for none, which only has comparisons begin again.
func (f *feed) audited(ctx context.Context) (audited, error) {
	all, err := checkpoint.ReadDocument[audited](ctx, f.Store(), checkpoint.Audited)
	if halt.Is(err) {
		return nil, nil
	}
	return all, err
}
