package table

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/driftless-cdc/driftless/cdc/halt"
)

const (
	metaFolder    = ".hoodie"
	scratchFolder = metaFolder + "/.temp"
	metadataTable = "metadata"

	actionCommit     = "commit"
	actionDelta      = "deltacommit"
	actionReplace    = "replacecommit"
	actionCompaction = "compaction"
	actionSavepoint  = "savepoint"

	requested = ".requested"
	inflight  = ".inflight"
)

// instant is one action on the timeline.
type instant struct {
	time string
	// action is that of the most advanced state: a completed compaction is a commit.
	action    string
	completed bool
	files     []string
}

func (i instant) holdsData() bool {
	return i.action == actionCommit || i.action == actionDelta || i.action == actionReplace
}

// file names one state of an instant; "" is the completed one.
func (i instant) file(state string) string {
	if i.action == actionCommit && state == inflight {
		return i.time + inflight
	}
	return i.time + "." + i.action + state
}

func (i instant) has(state string) bool { return slices.Contains(i.files, i.file(state)) }

// timeline is the content of the meta folder, oldest instant first.
type timeline struct {
	instants         []instant
	hasMetadataTable bool
	hasSavepoint     bool
}

var instantFile = regexp.MustCompile(`^(\d{14,17})(?:\.([a-z]+))??(\.requested|\.inflight)?$`)

func (t *Table) listTimeline(ctx context.Context) (timeline, error) {
	entries, err := t.store.List(ctx, t.path(metaFolder))
	var line timeline
	for _, entry := range entries {
		line.hasMetadataTable = line.hasMetadataTable || entry.Name == metadataTable
		line.add(entry.Name)
	}
	return line, err
}

func (l *timeline) add(file string) {
	parts := instantFile.FindStringSubmatch(file)
	if parts == nil {
		return
	}
	if parts[2] == actionSavepoint {
		l.hasSavepoint = true
		return
	}
	place, found := l.find(parts[1])
	if !found {
		l.instants = slices.Insert(l.instants, place, instant{time: parts[1]})
	}
	i := &l.instants[place]
	if i.files = append(i.files, file); !i.completed {
		i.action, i.completed = cmp.Or(parts[2], actionCommit), parts[3] == ""
	}
}

func (l *timeline) drop(i instant) {
	l.instants = slices.DeleteFunc(l.instants, func(other instant) bool { return other.time == i.time })
}

func (l *timeline) find(at string) (int, bool) {
	return slices.BinarySearchFunc(l.instants, at, func(i instant, at string) int { return strings.Compare(i.time, at) })
}

func (l *timeline) equal(other *timeline) bool {
	return l.hasMetadataTable == other.hasMetadataTable && l.hasSavepoint == other.hasSavepoint &&
		slices.EqualFunc(l.instants, other.instants, func(a, b instant) bool { return a.time == b.time && len(a.files) == len(b.files) })
}

// commits returns the completed instants that hold data.
func (l *timeline) commits() []instant {
	return slices.DeleteFunc(slices.Clone(l.instants), func(i instant) bool { return !i.completed || !i.holdsData() })
}

// committed reports whether what was written at a time counts. To Hudi, whatever
// is older than the timeline does: its commit has been archived.
func (l *timeline) committed(at string) bool {
	if place, found := l.find(at); found {
		return l.instants[place].completed
	}
	first := slices.IndexFunc(l.instants, func(i instant) bool { return i.completed && i.holdsData() })
	return first >= 0 && at < l.instants[first].time
}

const instantLayout = "20060102150405.000"

// next returns a time after every instant's, and the present if it can.
func (l *timeline) next(now time.Time) (string, error) {
	spell := func(at time.Time) string { return strings.Replace(at.Format(instantLayout), ".", "", 1) }
	if len(l.instants) == 0 || l.instants[len(l.instants)-1].time < spell(now) {
		return spell(now), nil
	}
	newest := l.instants[len(l.instants)-1].time + "000"
	parsed, err := time.Parse(instantLayout, newest[:14]+"."+newest[14:17])
	if parsed = parsed.Add(time.Millisecond); err != nil || parsed.Year() > 9999 {
		return "", halt.New(RemedyRecreate, "no time follows the instant %s on the table's timeline", l.instants[len(l.instants)-1].time)
	}
	return spell(parsed), nil
}

var errOtherWriter = errors.New("another writer is at work on the table, which must have only one")

// checkUndisturbed fails if someone rolled back or completed our instant, or began one that
// affects where rows belong. They may go on compacting and cleaning.
func (t *Table) checkUndisturbed(ctx context.Context, ours instant) error {
	now, err := t.listTimeline(ctx)
	if err != nil {
		return err
	}
	switch place, found := now.find(ours.time); {
	case !found || !slices.Contains(now.instants[place].files, ours.file(inflight)):
		return rolledBack(ours)
	case now.instants[place].completed:
		return fmt.Errorf("%w: it completed the %s %s", errOtherWriter, ours.action, ours.time)
	}
	return t.checkNothingBegun(now)
}

func rolledBack(i instant) error {
	return fmt.Errorf("%w: it rolled back instant %s (a cleaner needs hoodie.cleaner.policy.failed.writes=NEVER)", errOtherWriter, i.time)
}

func (t *Table) checkNothingBegun(now timeline) error {
	for _, i := range now.instants {
		if _, known := t.timeline.find(i.time); !known && (i.holdsData() || i.action == actionCompaction) {
			return fmt.Errorf("%w: it began the %s %s", errOtherWriter, i.action, i.time)
		}
	}
	return nil
}

// advance publishes a state of an instant.
func (t *Table) advance(ctx context.Context, i instant, state string, content []byte) error {
	if err := t.publish(ctx, metaFolder+"/"+i.file(state), content); err != nil {
		return err
	}
	t.timeline.add(i.file(state))
	return nil
}

// forget takes an instant off the timeline. The most advanced state goes last,
// so that a crash cannot leave the instant looking less advanced.
func (t *Table) forget(ctx context.Context, i instant) error {
	for _, state := range []string{requested, inflight, "." + i.action} {
		for _, file := range i.files {
			if strings.HasSuffix(file, state) {
				if err := t.store.Remove(ctx, t.path(metaFolder, file)); err != nil {
					return err
				}
			}
		}
	}
	t.timeline.drop(i)
	return nil
}
