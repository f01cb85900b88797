package apply

import (
	"context"
	"errors"
	"slices"

	"github.com/driftless-cdc/driftless/cdc"
	"github.com/driftless-cdc/driftless/cdc/schema"
	"github.com/driftless-cdc/driftless/internal/parcel"
	"github.com/driftless-cdc/driftless/output"
)

// Schema messages that follow each other can share a transaction, if each concerns a table of its own
// and at most creates it. All are then decided before any is carried out, with the same outcome as
// one by one. Whatever goes wrong, they are repeated one by one, so that a halt names its table.

var errDependent = errors.New("the change cannot share a transaction")

// writeGroups is WriteChange for each event, in order.
func (w *tableWriter) writeGroups(ctx context.Context, fences []cdc.Fence, events []*cdc.Event) error {
	for len(events) > 0 {
		group := w.firstGroup(events)
		events = events[len(group):]
		if len(group) > 1 {
			if done, err := w.writeGroup(ctx, fences, group); err != nil {
				return err
			} else if done {
				continue
			}
		}
		for _, event := range group {
			if err := w.WriteChange(ctx, fences, event); err != nil {
				return err
			}
		}
	}
	return nil
}

// firstGroup takes events until an origin or a table repeats.
func (w *tableWriter) firstGroup(events []*cdc.Event) []*cdc.Event {
	events = events[:min(len(events), parcel.MaxGroup)]
	origins, tables := map[string]bool{}, map[schema.Name]bool{}
	for i, event := range events {
		table := w.target.TableName(event.Table.Name, "")
		if origins[event.Origin.ID] || tables[table] {
			return events[:i]
		}
		origins[event.Origin.ID], tables[table] = true, true
	}
	return events
}

// writeGroup reports whether the changes have been made. If not, they are to be made one by one.
func (w *tableWriter) writeGroup(ctx context.Context, fences []cdc.Fence, events []*cdc.Event) (done bool, err error) {
	for _, event := range events {
		w.destinations.Delete(routeOf(event.Envelope))
	}
	changed, failure := w.changeTogether(ctx, fences, events)
	if failure != nil {
		w.log.Debugf("Changing %d tables one by one, because: %v", len(events), failure)
		// If the connection was lost, the server may still have the transaction.
		for i := 0; err == nil && i < len(fences); i++ {
			err = w.claim(ctx, fences[i], true)
		}
		return false, err
	}
	for i := 0; err == nil && i < len(changed); i++ {
		err = w.keep(changed[i].destination, changed[i].event)
	}
	return true, err
}

func (w *tableWriter) changeTogether(ctx context.Context, fences []cdc.Fence, events []*cdc.Event) ([]*transition, error) {
	w.changing.Lock()
	defer w.changing.Unlock()
	return w.tryChanges(ctx, fences, events)
}

// independent reports whether a transition that has been decided neither depends on another table nor affects one.
func (t *transition) independent() bool {
	return len(t.tables) == 1 && len(t.others) == 0 && t.history == nil && t.change.Removed == nil && !slices.ContainsFunc(t.steps, func(s step) bool {
		creates := s.Kind == stepEvolve && t.request.Existing == nil
		return s.Table != t.wanted || !creates && s.Kind != stepRemove && s.Kind != stepIndex
	})
}

// createTables takes the first step of those transitions that create a table, so that all can be described at once.
func createTables(ctx context.Context, s output.Session, group []*transition) error {
	for _, t := range group {
		if len(t.steps) == 0 || t.steps[0].Kind != stepEvolve {
			continue
		}
		if err := (&execution{s, t.draft}).run(ctx, t.steps[0]); err != nil {
			return err
		}
		t.steps = t.steps[1:]
	}
	return nil
}
