package verify

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/driftless-cdc/driftless/cdc/row"
	"github.com/driftless-cdc/driftless/cdc/schema"
	"github.com/driftless-cdc/driftless/input"
	"github.com/driftless-cdc/driftless/input/spill"
	"github.com/driftless-cdc/driftless/internal/operator"
	"github.com/driftless-cdc/driftless/output"
)

// Tables without a key are compared by how often each distinct row occurs. The rows
// are told apart by their values, and not by _cdc_row, which the writer made.

// content is a digest of all the values of a row that are judged.
type content uint64

// occurrences is what one read of the target found of one content.
type occurrences struct {
	count int
	// stamps changes when a pipeline replaces one of the rows.
	stamps uint64
	// example is the key of one of them.
	example string
}

// tally is a content whose two counts have not been seen to agree.
type tally struct {
	atSource      int
	before, after occurrences

	rewrites, steady int
}

// scanKeyless reads a table in one query, as it has no key to split it by.
func (o *origin) scanKeyless(ctx context.Context, expect expectation) error {
	var keyed row.Image
	err := o.filter.Read(ctx, o.feed.tables, o.source.Table.WithoutRowKey(), input.Range{}, func(image *row.Image) error {
		keyed.Merge(image, image)
		keyed.Add(row.Value(`"unknown"`))
		return o.take(ctx, &keyed, expect)
	})
	if err != nil {
		return err
	}
	return o.flush(ctx, expect)
}

func (c *comparison) compareKeyless(ctx context.Context, options spill.Options) error {
	sources, targets := options.NewBuffer(), options.NewBuffer()
	defer sources.Reset()
	defer targets.Reset()
	sides, reading := errgroup.WithContext(c.largeRows.Guard(ctx))
	sides.Go(func() error { return c.scanOwnRows(reading, func(e entry) error { return targets.Append(e) }) })
	sides.Go(func() error {
		return c.scanSources(reading, func(e entry) error {
			c.counts[e.origin()]++
			return sources.Append(e)
		})
	})
	if err := sides.Wait(); err != nil {
		return err
	}
	undecided := 0
	for _, o := range c.origins {
		undecided += o.undecided
	}
	if undecided == 0 { // Otherwise no count is known.
		counter := c.newCounter() // Only now is it known which columns can be judged.
		tallies, err := counter.unequal(options, sources, targets)
		if err == nil {
			err = counter.recheck(ctx, tallies)
		}
		if err != nil {
			return err
		}
	}
	for i := range c.mends {
		c.mends[i].whole = "it has no key"
	}
	c.conclude(undecided)
	return nil
}

func (c *comparison) scanOwnRows(ctx context.Context, visit func(entry) error) error {
	return c.scanTarget(ctx, nil, func(e entry) error {
		if e.foreign() {
			return nil
		}
		return visit(e)
	})
}

func (c *comparison) scanSources(ctx context.Context, visit func(entry) error) error {
	for _, o := range c.origins {
		if err := o.scan(ctx, nil, c.rest, func(e entry, _ *row.Image) error { return visit(e) }); err != nil {
			return err
		}
	}
	return nil
}

// counter compares the counts of one table.
type counter struct {
	*comparison
	// judged has the places of the columns that every origin fills predictably.
	judged []int
}

func (c *comparison) newCounter() *counter {
	counter := &counter{comparison: c}
	for place := range c.layout.Columns {
		if !slices.ContainsFunc(c.origins, func(o *origin) bool {
			column := o.columns[place]
			return column < 0 || o.varies[place] || o.lacking[place] || o.landed.Table.Columns[column].ID == schema.RowID
		}) {
			counter.judged = append(counter.judged, place)
		}
	}
	return counter
}

func (c *counter) contentOf(e entry) content {
	var sum maphash.Hash
	sum.SetSeed(seed)
	for _, place := range c.judged {
		maphash.WriteComparable(&sum, e.digestOf(place))
	}
	return content(sum.Sum64())
}

// countedMemory is how many bytes of entries one part of the table may have. The
// counts of a part take about as much memory.
const countedMemory = 32 << 20

// unequal returns the contents whose counts differ, or as many as are worth settling.
func (c *counter) unequal(options spill.Options, sources, targets *spill.Buffer) (map[content]*tally, error) {
	parts := make([]*spill.Buffer, 1+min((sources.Size()+targets.Size())/countedMemory, 511))
	for i := range parts {
		parts[i] = options.NewBuffer()
		defer parts[i].Reset()
	}
	var record []byte
	spread := func(sign int64) func([]byte) error {
		return func(e []byte) error {
			value := uint64(c.contentOf(e))
			record = order.AppendUint64(order.AppendUint64(record[:0], value), uint64(sign))
			return parts[value%uint64(len(parts))].Append(record)
		}
	}
	if err := errors.Join(sources.Each(spread(1)), targets.Each(spread(-1))); err != nil {
		return nil, err
	}
	tallies, balance := map[content]*tally{}, map[content]int64{}
	for _, part := range parts {
		clear(balance)
		err := part.Each(func(record []byte) error {
			balance[content(order.Uint64(record))] += int64(order.Uint64(record[8:]))
			return nil
		})
		if err != nil {
			return nil, err
		}
		for value, difference := range balance {
			switch {
			case difference == 0:
			case len(tallies) == maxTallies:
				c.Incomplete = true
			default:
				tallies[value] = &tally{}
			}
		}
	}
	return tallies, nil
}

// maxTallies allows for the rows that a busy table gains while it is read.
const maxTallies = 25 * operator.MaxRepairKeys

// recheck gives each tally a verdict, in rounds like those of comparison.recheck.
func (c *counter) recheck(ctx context.Context, tallies map[content]*tally) error {
	if len(tallies) == 0 {
		return nil
	}
	countTarget := func(ctx context.Context, _ suspects) error { return c.countTarget(ctx, tallies) }
	countSources := func(ctx context.Context, _ suspects) error { return c.countSources(ctx, tallies) }
	// One suspect from anywhere has the wait for the pipeline apply to every input.
	anywhere := suspects{"": {origin: output.Unowned}}
	err := c.countTarget(ctx, tallies)
	for err == nil && len(tallies) > 0 {
		var still bool
		if still, err = c.round(ctx, anywhere, countSources, countTarget); err != nil {
			return err
		}
		maps.DeleteFunc(tallies, func(_ content, t *tally) bool { return c.judge(t, still) })
	}
	if err == nil && c.Incomplete && c.Differing() == 0 && c.behind == "" {
		return inFlux("more rows changed while it was read than can be counted again")
	}
	return err
}

func (c *counter) countTarget(ctx context.Context, tallies map[content]*tally) error {
	for _, t := range tallies {
		t.before, t.after = t.after, occurrences{}
	}
	return c.scanOwnRows(ctx, func(e entry) error {
		if t := tallies[c.contentOf(e)]; t != nil {
			t.after = occurrences{count: t.after.count + 1, stamps: t.after.stamps + e.stamp(), example: string(e.key())}
		}
		return nil
	})
}

func (c *counter) countSources(ctx context.Context, tallies map[content]*tally) error {
	for _, t := range tallies {
		t.atSource = 0
	}
	return c.scanSources(ctx, func(e entry) error {
		if t := tallies[c.contentOf(e)]; t != nil {
			t.atSource++
		}
		return nil
	})
}

// judge reports whether the tally needs no further round.
func (c *counter) judge(t *tally, still bool) bool {
	surplusMeant := slices.ContainsFunc(c.origins, func(o *origin) bool { return o.surplus != "" })
	if t.atSource == t.before.count || t.atSource == t.after.count || surplusMeant && t.atSource < t.after.count {
		return true
	}
	if rewritten := t.before.count != t.after.count || t.before.stamps != t.after.stamps; rewritten && c.behind == "" {
		t.rewrites, t.steady = t.rewrites+1, 0
		if t.rewrites == busyAfter {
			c.Busy++
		}
		return t.rewrites == busyAfter
	}
	t.steady++
	difference := Difference{Kind: Extra, Key: fmt.Sprintf("a row that the source has %d of and the target %d", t.atSource, t.after.count)}
	if t.atSource > t.after.count {
		difference.Kind = Missing
		if !still && t.steady < missingAfter && c.behind == "" {
			return false
		}
	}
	if t.after.count > 0 {
		difference.Key += ", such as " + c.origins[0].describeKey(t.after.example)
	}
	c.add(difference, c.Limit)
	return true
}
