package sequence

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/driftless-cdc/driftless/cdc"
	"github.com/driftless-cdc/driftless/cdc/schema"
	"github.com/driftless-cdc/driftless/input"
	"github.com/driftless-cdc/driftless/internal/capture/checkpoint"
	"github.com/driftless-cdc/driftless/internal/capture/config"
	"github.com/driftless-cdc/driftless/internal/operator"
)

const reasonNew = "it is newly captured"

// reconcile runs once, at the start of a run. It brings the captured tables in line with the source
// and the config. Its steps are safe to repeat, so they share one checkpoint.
func (turn *Turn) reconcile(ctx context.Context) error {
	wanted, names, err := turn.run.Session.Tables(ctx)
	if err != nil {
		return err
	}
	// Keyless tables first: if one halts the pipeline, that should happen soon.
	slices.SortFunc(wanted, func(a, b *schema.Table) int {
		return cmp.Or(cmp.Compare(min(len(a.Key), 1), min(len(b.Key), 1)), cmp.Compare(a.Name.String(), b.Name.String()))
	})
	unwanted := maps.Clone(turn.tables.byName)
	for _, definition := range wanted {
		delete(unwanted, definition.Name)
		names = append(names, definition.Name)
	}
	for _, miss := range turn.run.Config.Filter.Unmatched(names) {
		turn.run.Log.Warnf("The pattern `%s` matches no table that the user may read. %s", miss.Pattern, miss.Advice)
	}
	turn.warnOfLeftovers(wanted)
	turn.commitMillis, turn.reconciling = time.Now().UnixMilli(), true
	if err := turn.repeatDrops(ctx); err != nil {
		return err
	}
	for name, t := range unwanted {
		if err := turn.retire(ctx, t, slices.Contains(names, name)); err != nil {
			return err
		}
	}
	if err := turn.restate(ctx); err != nil {
		return err
	}
	for _, definition := range wanted {
		if err := turn.reconcileTable(ctx, definition); err != nil {
			return err
		}
	}
	turn.reviewFilters(names)
	if err := turn.announceMends(ctx); err != nil {
		return err
	}
	if err := turn.Serve(ctx, turn.run.Requests); err != nil {
		return err
	}
	turn.mark.Afresh = false
	if err := turn.Checkpoint(ctx); err != nil {
		return err
	}
	turn.reconciled, turn.reconciling = true, false
	turn.run.Monitor.Enter(operator.Streaming, "")
	turn.run.Log.Infof("Capturing %d tables from position %s.", len(wanted), turn.mark.Reached)
	return nil
}

// warnOfLeftovers names what has gone in the log that was given up. It is not dropped: the source
// may have lost it by accident, or have taken away the right to see it.
func (turn *Turn) warnOfLeftovers(wanted []*schema.Table) {
	if len(turn.run.GivenUp) == 0 {
		return
	}
	present := map[schema.Name]*schema.Table{}
	for _, definition := range wanted {
		present[definition.Name] = definition
	}
	for _, former := range turn.run.GivenUp {
		name := former.Origin.Source
		if present[name] == nil {
			if turn.run.Wants(name) {
				turn.run.Log.Warnf("The source no longer has table %s, and the log that would say why is given up. The target keeps it: drop it there by hand.", name)
			}
			continue
		}
		for _, column := range former.Table.WithoutRowKey().Columns {
			if present[name].IndexNamed(column.Name) < 0 {
				turn.run.Log.Warnf("Table %s no longer has column %q, and the log that would say why is given up. The target keeps it: drop it there by hand.", name, column.Name)
			}
		}
	}
}

// retire ends the capture of a table that the source no longer lists as wanted.
func (turn *Turn) retire(ctx context.Context, t *table, exists bool) error {
	if turn.interrupted && !exists && turn.run.Wants(t.Origin.Source) {
		// The config changed in the middle of a commit, and the replay skipped this table's drop as delivered.
		position := turn.NextPosition()
		return turn.apply(ctx, t, input.TableChange{From: t.Origin.Source}, position, position)
	}
	turn.run.Log.Infof("Table %s is no longer captured. The target keeps its rows.", t.Origin.Source)
	turn.forget(t)
	return nil
}

func (turn *Turn) reconcileTable(ctx context.Context, definition *schema.Table) error {
	if _, configured := turn.run.Config.Keys[definition.Name.String()]; configured && len(definition.Key) == 0 {
		turn.run.Log.Warnf("The source does not enforce the key that `keys` gives table %s. If two rows share it even within a statement, the target loses one.", definition.Name)
	}
	change := input.TableChange{To: definition}
	t := turn.tables.byName[definition.Name]
	if t != nil {
		turn.followKeylessSetting(t)
	}
	switch {
	case t != nil && turn.unchanged(t, definition):
		return nil
	case t != nil:
		change.Unlogged = turn.whyOutdated(t, definition)
	case turn.mark.Afresh:
		change.Unlogged = "every table is copied afresh"
	case turn.run.Rewind.captured(definition.Name):
		change.Unlogged = turn.run.Rewind.tables[definition.Name]
	case turn.run.Config.SnapshotMode != config.SnapshotNever:
		change.Unlogged = reasonNew
	}
	position := turn.NextPosition()
	return turn.apply(ctx, t, change, position, position)
}

// whyOutdated returns "" if only the filter differs. That needs a copy only if it means something else.
func (turn *Turn) whyOutdated(t *table, definition *schema.Table) string {
	switch next, sent, err := turn.filtered(t, definition); {
	case err != nil || t.definition().Equal(sent):
		return ""
	case !next.SameRules(t.Filter):
		return reasonFilter
	}
	return "its key or definition is not the one in the checkpoint"
}

// noteProcessing holds the digest of the processors that every table has passed.
const noteProcessing = "processing"

func processingNote(digest string) json.RawMessage {
	if digest == "" {
		return nil
	}
	return json.RawMessage(strconv.Quote(digest))
}

// restate announces every table again if the processors' settings have changed. The processors may now
// make something else of a table, and a table without traffic would never show that.
func (turn *Turn) restate(ctx context.Context) error {
	if slices.Equal(turn.processing, processingNote(cdc.Processing(turn.run.Res))) {
		return nil
	}
	// Once begun it must be finished, even if the settings are changed back.
	turn.run.Ledger.Advance(turn.mark, checkpoint.Notes{noteProcessing: processingNote("unsettled")})
	if err := turn.Checkpoint(ctx); err != nil {
		return err
	}
	for _, origin := range slices.Sorted(maps.Keys(turn.tables.byOrigin)) {
		t := turn.tables.byOrigin[origin]
		if t.Announced == nil {
			continue
		}
		if err := turn.announceAgain(ctx, t, cdc.Change{Restated: true}); err != nil {
			return err
		}
	}
	if err := turn.Checkpoint(ctx); err != nil {
		return err
	}
	turn.processing = processingNote(cdc.Processing(turn.run.Res))
	turn.run.Ledger.Advance(turn.mark, checkpoint.Notes{noteProcessing: turn.processing})
	return nil
}

// MissedProcessors returns a function that reports whether processors have been built since the
// tables were restated. Benthos starts an input first, and does not say when the rest is ready.
func (turn *Turn) MissedProcessors() func() bool {
	res, restated := turn.run.Res, turn.processing
	return func() bool {
		now := processingNote(cdc.Processing(res))
		return now != nil && !slices.Equal(now, restated)
	}
}

// announceMends tells the targets that copies follow. One that was restored may have an older
// definition, and need not be able to convert its rows to the present one.
func (turn *Turn) announceMends(ctx context.Context) error {
	for _, origin := range slices.Sorted(maps.Keys(turn.run.Mended)) {
		if t := turn.tables.byOrigin[origin]; t != nil && t.Announced != nil && !t.withholdsRows() {
			if err := turn.announceAgain(ctx, t, cdc.Change{Restated: true, CopyFollows: true}); err != nil {
				return err
			}
		}
	}
	return nil
}

// Delivered returns the position of the last event that was published.
func (turn *Turn) Delivered() cdc.Position { return turn.mark.Delivered }

// Served returns the id of the last request that has been acted on.
func (turn *Turn) Served() int64 { return turn.mark.Served }

// Serve schedules the copies that operators have requested. The caller saves a checkpoint afterwards.
func (turn *Turn) Serve(ctx context.Context, requests []operator.CopyRequest) error {
	for _, request := range requests {
		turn.mark.Served = request.ID
		t := turn.tables.named(request.Table)
		switch {
		case turn.run.Quarantined[request.Table] != nil:
			turn.run.Log.Warnf("Table %s was not copied as requested, because it is quarantined again.", request.Table)
		case t == nil:
			turn.run.Log.Warnf("A copy of table %s was requested, but no such table is captured.", request.Table)
		case len(request.Keys) > 0:
			turn.run.Ledger.RequestRepair(t.Origin.ID, request.Keys)
		default:
			turn.run.Ledger.RequestCopy(t.Origin.ID, "that was requested")
			if request.Fresh && !t.withholdsRows() {
				if err := turn.announceAgain(ctx, t, cdc.Change{CopyFollows: true, Fresh: true}); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// announceAgain sends a definition that has not changed as a newer one, with the flags of a change.
func (turn *Turn) announceAgain(ctx context.Context, t *table, change cdc.Change) error {
	change.Kind, change.Before = cdc.Alter, t.Announced
	t.Defined, turn.tables.changed[t.Origin.ID] = turn.NextPosition(), true
	t.prepare()
	return turn.announce(ctx, t, t.Defined, &change)
}
