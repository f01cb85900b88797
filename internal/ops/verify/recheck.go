package verify

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/driftless-cdc/driftless/cdc"
	"github.com/driftless-cdc/driftless/cdc/row"
	"github.com/driftless-cdc/driftless/output"
)

const (
	// busyAfter is how often a key may be rewritten between looks before it is left alone.
	busyAfter = 3
	// missingAfter is how many rounds in a row a key must be missing while the log moves.
	missingAfter = 6
	// A lookup costs about as much as reading so many rows of a scan.
	rowsPerLookup = 100
	// fewLookups are made even in a small table, since a repair needs their answers.
	fewLookups = 1000
)

// suspect is a key whose two sides have not been seen to agree.
type suspect struct {
	// origin is where to look for it. Unowned means everywhere.
	origin int
	// sources is the last read of the sources, and before and after are the reads
	// of the target around it. More than one row can have a key.
	sources       []sourceRow
	before, after []entry
	// present says that the source answers to the key, even if with a row that is
	// filtered out or only collates the same.
	present bool

	rewrites, steady int
}

type sourceRow struct {
	entry
	key []json.RawMessage
}

type suspects map[string]*suspect

func (all suspects) add(e entry) {
	if s := all[string(e.key())]; s == nil {
		all[string(e.key())] = &suspect{origin: max(e.origin(), output.Unowned)}
	} else if s.origin != e.origin() {
		s.origin = output.Unowned
	}
}

func (s *suspect) concerns(origin int) bool {
	return s.origin == origin || s.origin == output.Unowned
}

// recheck gives each suspect a verdict, and empties the set. A round is:
//
//  1. Read the target. (After the first round, that is the step 4 before.)
//  2. Read the source, once it shows all that the target can have had.
//  3. Wait for the checkpoint to pass the log's end.
//  4. Read the target.
//
// If the row has the same position in 1 and 4, then the key did not change between
// them, and 2 saw the very row that the target should have. A missing row has no
// position, and could have come and gone in between; so unless the log stood still,
// it must be missing round after round.
func (c *comparison) recheck(ctx context.Context, all suspects) error {
	if len(all) == 0 {
		return nil
	}
	err := c.readTarget(ctx, all)
	for err == nil && len(all) > 0 {
		var still bool
		if still, err = c.round(ctx, all, c.readSources, c.readTarget); err != nil {
			return err
		}
		// Shorter first puts numbers in order.
		for _, key := range slices.SortedFunc(maps.Keys(all), func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) }) {
			if c.judge(key, all[key], still) {
				delete(all, key)
			}
		}
	}
	return err
}

// round reports whether the logs stood still.
func (c *comparison) round(ctx context.Context, all suspects, readSources, readTarget func(context.Context, suspects) error) (still bool, err error) {
	starts := make([]cdc.LogPosition, len(c.feeds))
	for i, f := range c.feeds {
		if starts[i], err = f.awaitVisible(ctx); err != nil {
			return false, err
		}
	}
	for _, step := range []func(context.Context, suspects) error{readSources, c.awaitPipeline, readTarget} {
		if err := step(ctx, all); err != nil {
			return false, err
		}
	}
	for i, f := range c.feeds {
		if end, err := f.end(ctx); err != nil || end != starts[i] {
			return false, err
		}
	}
	return true, nil
}

func (c *comparison) readTarget(ctx context.Context, all suspects) error {
	keys := make([][]output.Cell, 0, len(all))
	for key, s := range all {
		s.before, s.after, keys = s.after, nil, append(keys, appendKeyCells(nil, []byte(key)))
	}
	return c.scanTarget(ctx, keys, func(e entry) error {
		if s := all[string(e.key())]; s != nil {
			s.after = append(s.after, bytes.Clone(e))
		}
		return nil
	})
}

func (c *comparison) readSources(ctx context.Context, all suspects) error {
	for _, s := range all {
		s.sources = nil
	}
	for _, o := range c.origins {
		if err := c.readSource(ctx, o, all); err != nil {
			return err
		}
	}
	return nil
}

func (c *comparison) readSource(ctx context.Context, o *origin, all suspects) error {
	var keys []string
	for key, s := range all {
		if s.concerns(o.number) {
			keys = append(keys, key)
		}
	}
	expect := func(e entry, source *row.Image) error {
		if s := all[string(e.key())]; s != nil && s.concerns(o.number) {
			s.sources, s.present = append(s.sources, sourceRow{bytes.Clone(e), o.keyOf(source)}), true
		}
		return nil
	}
	if len(keys) == 0 {
		return nil
	}
	if !o.leadsBack() || c.progress == nil && int64(len(keys)) > max(c.counts[o.number]/rowsPerLookup, fewLookups) {
		c.mends[o.number].scanned = true
		return o.scan(ctx, nil, noInterval, expect)
	}
	var found row.Image
	for _, key := range keys {
		exists, err := o.filter.Lookup(ctx, o.feed.tables, o.source.Table, o.keyImage(o.keyAtSource(key)), &found)
		if err != nil { // The target may have a key that the source's types cannot hold.
			o.traced = nil
		} else if exists {
			all[key].present, err = true, o.take(ctx, &found, expect)
		}
		if !o.leadsBack() {
			return c.readSource(ctx, o, all)
		} else if err != nil {
			return err
		}
	}
	return o.flush(ctx, expect)
}

func (c *comparison) awaitPipeline(ctx context.Context, all suspects) error {
	for _, f := range c.feeds {
		saved, behind, err := f.catchUp(ctx)
		for _, o := range c.origins {
			if err == nil && o.feed == f {
				err = o.checkUnchanged(saved)
			}
		}
		if err != nil {
			return err
		}
		for _, s := range all {
			if behind != "" && (s.origin == output.Unowned || c.origins[s.origin].feed == f) {
				c.behind = behind
			}
		}
	}
	return nil
}

// judge reports whether the suspect needs no further round.
func (c *comparison) judge(key string, s *suspect, still bool) bool {
	kind, places := c.differ(s, s.after)
	if earlier, _ := c.differ(s, s.before); kind == "" || earlier == "" {
		return true
	}
	if rewritten := !slices.EqualFunc(s.before, s.after, slices.Equal); rewritten && c.behind == "" {
		if s.rewrites, s.steady = s.rewrites+1, 0; s.rewrites == busyAfter {
			c.Busy++
		}
		return s.rewrites == busyAfter
	}
	if s.steady++; kind == Missing && !still && s.steady < missingAfter && c.behind == "" {
		return false
	}
	if c.progress != nil {
		c.progress.Differing = append(c.progress.Differing, []byte(key))
		return true
	}
	difference := Difference{Kind: kind, Key: c.origins[max(s.origin, 0)].describeKey(key)}
	for _, place := range places {
		difference.Columns = append(difference.Columns, c.layout.Columns[place])
	}
	c.add(difference, c.Limit)
	c.noteMend(key, s, kind)
	return true
}

// differ compares the sources' rows with a read of the target. No kind means equal.
func (c *comparison) differ(s *suspect, target []entry) (kind Kind, places []int) {
	switch {
	case len(target) > 1:
		return Extra, nil
	case len(target) == 0 && slices.ContainsFunc(s.sources, func(r sourceRow) bool { return !r.optional() }):
		return Missing, nil
	case len(target) == 0:
		return "", nil
	}
	held := target[0]
	for _, source := range s.sources {
		if !covers(held, source.entry) {
			continue
		}
		if places = c.origins[source.origin()].differing(source.entry, held); places == nil {
			return "", nil
		}
	}
	switch owner := held.origin(); {
	case places != nil:
		return Changed, places
	case c.meant(held), owner >= 0 && !s.concerns(owner):
		return "", nil
	}
	return Extra, nil
}
