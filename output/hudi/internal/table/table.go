// Package table is one Hudi table in a store: its timeline, its files, and the
// protocol that changes them.
//
// A commit announces its files in an inflight instant, writes them, and then
// publishes the completed instant. Readers see none of it before that last step,
// and Recover removes the rest of one that never got there.
package table

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"
	"time"

	"github.com/driftless-cdc/driftless/cdc/halt"
	"github.com/driftless-cdc/driftless/output/hudi/internal/format"
	"github.com/driftless-cdc/driftless/output/hudi/internal/storage"
)

// The keys of a commit's extra metadata.
const (
	extraSchema = "schema"
	// extraEvolved is the schema with column ids, once Spark has evolved the table.
	extraEvolved = "latest_schema"
	extraState   = "driftless.state"
	// extraUnplanned counts the commits since the last compaction plan.
	extraUnplanned = "driftless.commits_since_plan"
	// extraToken is in the names of the files that an unfinished commit may have left.
	extraToken = "driftless.token"
	// extraChangelog is set in a changelog table, since Spark may drop the property that says so.
	extraChangelog = "driftless.changelog"
)

// Settings are the choices that can differ from one run to the next.
type Settings struct {
	// Inline runs compactions, cleans and archives. Otherwise plans are only written.
	Inline bool
	// DeltaCommits is how many commits lie between compaction plans.
	DeltaCommits int
	// DeltaTime, if set, is the age of a base file at which its logs are compacted anyway.
	DeltaTime time.Duration
	// RetainCommits is how many of the newest commits stay readable.
	RetainCommits int
	// The timeline is cut to MinInstants when it exceeds MaxInstants.
	MinInstants, MaxInstants int
	// MergeBytes bounds the log records that a merge holds in memory.
	MergeBytes int64
	Codec      string
	Zone       *time.Location
}

// Table serves one goroutine. After any error it must be opened again.
type Table struct {
	Definition
	Schema *format.Schema
	// State is what the last Update stored; it is empty in a table of others.
	State string

	settings   Settings
	store      storage.Store
	folder     string
	properties format.Properties
	timeline   timeline
	evolved    string
	unplanned  int
	opened     time.Time
	// late are the instants that Open left out of the timeline, until Recover removes them.
	late []instant
	view
}

// Open reads a table without changing it. A missing one is fs.ErrNotExist.
func Open(ctx context.Context, store storage.Store, folder string, settings Settings) (t *Table, err error) {
	t = &Table{settings: settings, store: store, folder: folder, view: newView(), opened: time.Now()}
	if t.properties, err = t.readProperties(ctx); err != nil {
		return nil, err
	}
	if t.Definition, err = parseDefinition(t.properties); err != nil {
		return nil, err
	}
	if t.timeline, err = t.listTimeline(ctx); err != nil {
		return nil, err
	}
	if t.timeline.hasMetadataTable || t.properties[propertyMetadata] != "" {
		return nil, halt.New("Set hoodie.metadata.enable=false in every job on the table. With those stopped, empty "+propertyMetadata+
			" in "+propertiesFile+" and delete the folder "+metaFolder+"/"+metadataTable+".",
			"the table has a metadata table, through which readers would miss new files")
	}
	for _, load := range []func(context.Context) error{t.setLateAside, t.loadExtras, t.loadPlans, t.loadReplacements} {
		if err := load(ctx); errors.Is(err, fs.ErrNotExist) {
			return nil, errors.New("the timeline changed while it was read")
		} else if err != nil {
			return nil, err
		}
	}
	return t, nil
}

// loadExtras searches back, because the commits of others lack our keys.
func (t *Table) loadExtras(ctx context.Context) (err error) {
	var declared, written string
	for _, i := range slices.Backward(t.timeline.commits()) {
		commit, err := t.readCommit(ctx, i.file(""))
		if err != nil {
			return err
		}
		declared, t.evolved = cmp.Or(declared, commit.Extra[extraSchema]), cmp.Or(t.evolved, commit.Extra[extraEvolved])
		written = cmp.Or(written, commit.SomeFile())
		if t.State = commit.Extra[extraState]; t.State != "" {
			t.Changelog = commit.Extra[extraChangelog] != ""
			t.unplanned, _ = strconv.Atoi(commit.Extra[extraUnplanned])
			if t.timeline.plannedAfter(i.time) {
				t.unplanned = 0
			}
			break
		}
	}
	if t.Schema, err = format.ParseSchema(cmp.Or(declared, t.properties[propertySchema])); err != nil {
		return &halt.Error{Cause: err, Remedy: RemedyRecreate}
	}
	if t.State == "" { // As for Hudi's readers, the files of others say whether they are a changelog.
		err = t.read(ctx, "", dataFile{name: written}, func(file storage.File) (err error) {
			t.Changelog, err = format.HasOperation(file, file.Size())
			return err
		})
	}
	t.Schema = t.stored(t.Schema)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // The file's group has ended, and was cleaned.
	}
	return err
}

func (l *timeline) plannedAfter(at string) bool {
	return slices.ContainsFunc(l.instants, func(i instant) bool {
		return i.time > at && slices.Contains(i.files, i.time+"."+actionCompaction+requested)
	})
}

// Outdated reports whether someone else has changed the table since it was opened.
func (t *Table) Outdated(ctx context.Context) (bool, error) {
	properties, err := t.readProperties(ctx)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	now, err := t.listTimeline(ctx)
	return !maps.Equal(properties, t.properties) || !now.equal(&t.timeline), err
}

// EvolvedBySpark reports whether columns have ids, which only Spark can give out.
func (t *Table) EvolvedBySpark() bool { return t.evolved != "" }

// Instant returns the time of the newest commit, if there is one.
func (t *Table) Instant() string {
	if commits := t.timeline.commits(); len(commits) > 0 {
		return commits[len(commits)-1].time
	}
	return ""
}

func (t *Table) path(parts ...string) string { return path.Join(t.folder, path.Join(parts...)) }

func (t *Table) readFile(ctx context.Context, name string) ([]byte, error) {
	return storage.ReadFile(ctx, t.store, t.path(name))
}

func (t *Table) publish(ctx context.Context, name string, content []byte) error {
	return t.store.Publish(ctx, t.path(name), content, t.path(scratchFolder))
}

func (t *Table) readCommit(ctx context.Context, file string) (commit format.Commit, err error) {
	content, err := t.readFile(ctx, metaFolder+"/"+file)
	if err != nil || len(content) == 0 {
		return commit, err
	}
	if err := json.Unmarshal(content, &commit); err != nil {
		return commit, blame(file, errors.Join(format.ErrDamaged, err))
	}
	return commit, nil
}

// blame names the file that an error is about. Reading it again would not help damage.
func blame(file string, err error) error {
	if errors.Is(err, format.ErrDamaged) && !halt.Is(err) {
		return &halt.Error{
			Cause:  fmt.Errorf("file %s: %w", file, err),
			Remedy: "If another engine wrote it, compact the table there. If it is damaged, restore it. " + RemedyRecreate,
		}
	}
	return err
}
