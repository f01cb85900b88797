package sequence

import (
	"context"
	"slices"

	"github.com/driftless-cdc/driftless/cdc"
	"github.com/driftless-cdc/driftless/internal/capture/lanes"
	"github.com/driftless-cdc/driftless/internal/parcel"
)

// No row crosses a schema message, and a change that the source made travels alone. The messages that
// the engine makes up are safe to repeat, so those of different tables share a batch.

// announce sends a schema message and waits for its acknowledgement. While a run
// lists its tables, one that only states a definition waits for others to join it.
func (turn *Turn) announce(ctx context.Context, t *table, position cdc.Position, change *cdc.Change) error {
	if turn.reconciling && (change.Kind == cdc.Create || change.Restated) {
		return turn.addToGroup(ctx, t, position, change)
	}
	if err := turn.sendGroup(ctx); err != nil {
		return err
	}
	if err := turn.addToGroup(ctx, t, position, change); err != nil {
		return err
	}
	return turn.sendGroup(ctx)
}

func (turn *Turn) addToGroup(ctx context.Context, t *table, position cdc.Position, change *cdc.Change) error {
	if t.Announced == nil {
		return nil // downstream has never heard of the table
	}
	if len(turn.group) == parcel.MaxGroup || slices.ContainsFunc(turn.group, func(e lanes.Event) bool { return e.Envelope.Origin.ID == t.Origin.ID }) {
		if err := turn.sendGroup(ctx); err != nil {
			return err
		}
	}
	envelope := *t.envelope
	envelope.Change = change
	body, err := cdc.ChangeBody(&envelope)
	if err != nil {
		return err
	}
	if turn.inTransaction {
		turn.noteChange(t, position, change)
	}
	turn.group = append(turn.group, lanes.Event{Envelope: &envelope, Op: cdc.Schema, Position: position, Millis: turn.commitMillis, Body: body})
	return nil
}

// sendGroup sends the schema messages that wait, while nothing else is in flight.
func (turn *Turn) sendGroup(ctx context.Context) error {
	group := turn.group
	if turn.group = nil; len(group) == 0 {
		return nil
	}
	if err := turn.run.Lanes.Drain(ctx); err != nil {
		return err
	}
	relocated := make([]func(), len(group))
	for i, e := range group {
		relocated[i] = turn.run.Ledger.Relocate(e.Envelope.Origin.ID, e.Envelope.Change.Restated)
	}
	sent, err := turn.run.Lanes.SendAlone(ctx, group, turn.point)
	if err != nil {
		return err
	}
	for _, done := range relocated {
		done()
	}
	for _, e := range group {
		origin, change := e.Envelope.Origin, e.Envelope.Change
		if change.RemovesRows() && !sent.HasReceipt(origin.ID) && turn.run.Ledger.GetsReceipts(origin.ID) && cdc.ReceiptsPromised(turn.run.Res) {
			return cdc.FilteredOut(string(change.Kind), origin.Source.String(), e.Position)
		}
	}
	return nil
}
