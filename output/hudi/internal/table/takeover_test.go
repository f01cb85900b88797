package table

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/require"

	"github.com/driftless-cdc/driftless/cdc/halt"
	"github.com/driftless-cdc/driftless/output/hudi/internal/format"
	"github.com/driftless-cdc/driftless/output/hudi/internal/storage"
)

// fate is what becomes of a frozen writer when it wakes.
type fate string

const (
	goesOn fate = "goes on"
	// stumbles fails the operation that was frozen, as the loss of its draft does.
	stumbles fate = "stumbles"
	// dies carries out the operation that was frozen, and no other.
	dies fate = "dies"
)

// freezing stops all of a writer's operations ahead of one of them, and calls meanwhile.
type freezing struct {
	storage.Store
	fate      fate
	meanwhile func()

	mu   sync.Mutex
	left int
	// at is the operation that was frozen.
	at string
}

func (f *freezing) step(operation, name string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.at != "" && f.fate == dies {
		return errCrash
	}
	if f.left--; f.left != -1 {
		return nil
	}
	f.at = operation + " " + path.Base(name)
	f.meanwhile()
	if f.fate == stumbles {
		return errCrash
	}
	return nil
}

func (f *freezing) Create(ctx context.Context, name string) (storage.Writer, error) {
	if err := f.step("create", name); err != nil {
		return nil, err
	}
	return f.Store.Create(ctx, name)
}

func (f *freezing) Publish(ctx context.Context, name string, content []byte, scratch string) error {
	if err := f.step("publish", name); err != nil {
		return err
	}
	return f.Store.Publish(ctx, name, content, scratch)
}

func (f *freezing) List(ctx context.Context, folder string) ([]storage.Entry, error) {
	if err := f.step("list", folder); err != nil {
		return nil, err
	}
	return f.Store.List(ctx, folder)
}

func (f *freezing) Remove(ctx context.Context, name string) error {
	if err := f.step("remove", name); err != nil {
		return err
	}
	return f.Store.Remove(ctx, name)
}

var takeoverSchema = format.NewSchema("t").With("n", format.Type{Kind: format.Int})

// writer uses a table as the output does, and stops at its first error.
type writer struct {
	*Table
	ctx context.Context
	err error
}

// newWriter sets the writer's clock some hours ahead, which fixes the order of different writers' instants.
func newWriter(t *testing.T, store storage.Store, inline bool, hours int) *writer {
	table, err := Open(t.Context(), store, "db/t", Settings{
		Inline: inline, DeltaCommits: 100, RetainCommits: 1, MinInstants: 2, MaxInstants: 2, MergeBytes: 1 << 20, Codec: "snappy", Zone: time.FixedZone("", hours*3600),
	})
	require.NoError(t, err)
	return &writer{Table: table, ctx: t.Context()}
}

func (w *writer) do(step func(context.Context) error) *writer {
	if w.err == nil {
		w.err = step(w.ctx)
	}
	return w
}

func (w *writer) claim() *writer {
	if w.do(w.Recover); w.settings.Inline {
		w.do(w.Compact)
	}
	return w
}

func (w *writer) write(key string, buckets ...int) *writer {
	data := takeoverSchema.AppendData(nil, append(make(format.Row, format.MetaColumns), parquet.Int32Value(1)))
	records := map[Place][]format.Record{}
	for _, bucket := range buckets {
		records[Place{Bucket: bucket}] = []format.Record{{Key: fmt.Sprint(key, bucket), Data: data}}
	}
	return w.do(func(ctx context.Context) error {
		return w.Write(ctx, Update{Schema: takeoverSchema, State: key, Memo: []byte(key)}, records)
	})
}

func (w *writer) compactAll() *writer { return w.do(w.CompactAll) }

// trim does what follows a plan, whether here or in another engine.
func (w *writer) trim() *writer { return w.do(w.Compact).do(w.clean).do(w.archive) }

// successors are the things that a successor does while the writer before it is frozen.
var successors = map[string]func(*writer) *writer{
	"writes":             func(w *writer) *writer { return w.write("b", 0, 1) },
	"compacts":           func(w *writer) *writer { return w.write("b", 0).compactAll().write("c", 0, 1) },
	"only compacts":      func(w *writer) *writer { return w.write("b").compactAll() },
	"archives":           func(w *writer) *writer { return w.write("b", 0).compactAll().write("c", 0).write("d", 0).trim() },
	"archives elsewhere": func(w *writer) *writer { return w.write("b", 2).write("c", 2).write("d", 2).trim() },
}

// takeover is one way in which a writer can be replaced.
type takeover struct {
	inline    bool
	successor string
	fate      fate
	// hours is 1 if the frozen writer's plan precedes its successor's instants, and 3 if it follows them.
	hours int
}

func startingTable(t *testing.T) *memory {
	store := &memory{files: map[string][]byte{}}
	createTakeoverTable(t, store)
	return store
}

func createTakeoverTable(t *testing.T, store storage.Store) {
	d := Definition{Type: MergeOnRead, Layout: format.Layout{Version: 6}}
	d.Key, d.Buckets, d.CDC = []string{"n"}, 3, true
	require.NoError(t, Create(t.Context(), store, "db/t", d, takeoverSchema, time.UTC))
	require.NoError(t, newWriter(t, store, true, 0).write("first", 0, 1).err)
}

func TestAPlanThatIsOnTimeOutlivesARestart(t *testing.T) {
	store := startingTable(t)
	require.NoError(t, newWriter(t, store, false, 1).write("a", 0, 1).compactAll().write("b", 2).err)
	require.True(t, newWriter(t, store, false, 2).claim().CompactionPending())
}

func TestAStartedPlanThatIsOlderThanItsGroupHalts(t *testing.T) {
	store := startingTable(t)
	require.NoError(t, newWriter(t, store, true, 1).write("a", 0).err)
	overtaken := store.clone()
	planner := newWriter(t, overtaken, false, 2).compactAll()
	require.NoError(t, planner.advance(t.Context(), planner.timeline.instants[2], inflight, nil))
	require.NoError(t, newWriter(t, store, true, 3).compactAll().err)
	maps.Copy(store.files, overtaken.files)

	err := newWriter(t, store, true, 4).claim().err
	require.True(t, halt.Is(err), err)
	require.ErrorContains(t, err, "is older than the files")
}

// crashSteps reaches from a commit's first operation into the compaction after it.
const crashSteps = 9

// A writer is frozen at each step of recovering, committing and compacting, and wakes after its successor has written.
func TestTakeoverAtEveryStep(t *testing.T) {
	start := startingTable(t)
	for mode, inline := range map[string]bool{"inline": true, "schedule": false} {
		for successor := range successors {
			for _, fate := range []fate{goesOn, stumbles, dies} {
				t.Run(fmt.Sprintf("%s/successor %s/%s", mode, successor, fate), func(t *testing.T) {
					t.Parallel()
					takeover{inline, successor, fate, 1}.atEveryStep(t, start)
					if fate == dies && strings.Contains(successor, "compacts") {
						takeover{inline, successor, fate, 3}.atEveryStep(t, start)
					}
				})
			}
		}
	}
	for steps := range int64(crashSteps) { // They decide what the frozen writer finds unfinished.
		t.Run(fmt.Sprint("after a crash at step ", steps), func(t *testing.T) {
			t.Parallel()
			store := start.clone()
			crashed := &crashing{Store: store}
			crashed.left.Store(steps)
			require.ErrorIs(t, newWriter(t, crashed, true, 0).write("crashed", 0, 1).compactAll().err, errCrash)
			takeover{true, "writes", goesOn, 1}.atEveryStep(t, store)
		})
	}
}

// In a folder, a writer has drafts too. Nothing is cleaned here, so every data file must be some commit's.
func TestATakeoverInAFolderLeavesOnlyCommittedFiles(t *testing.T) {
	for crashAfter := range int64(crashSteps) {
		t.Run(fmt.Sprint("after a crash at step ", crashAfter), func(t *testing.T) {
			t.Parallel()
			for step, frozen := 0, true; frozen; step++ {
				frozen = takeOverInFolder(t, crashAfter, step)
			}
		})
	}
}

func takeOverInFolder(t *testing.T, crashAfter int64, step int) (frozen bool) {
	open := func(store storage.Store, hours int) *writer {
		w := newWriter(t, store, true, hours)
		w.settings.RetainCommits, w.settings.MinInstants, w.settings.MaxInstants = 100, 100, 200
		return w
	}
	folder, err := storage.NewLocal(t.TempDir())
	require.NoError(t, err)
	createTakeoverTable(t, folder)
	crashed := &crashing{Store: folder}
	crashed.left.Store(crashAfter)
	open(crashed, 0).write("crashed", 0).compactAll()

	f := &freezing{Store: folder, fate: goesOn, left: -1}
	stale := open(f, 1)
	f.left, f.meanwhile = step, func() { require.NoError(t, open(folder, 2).claim().write("successor", 0).err) }
	stale.claim().write("frozen", 0).compactAll()

	at, last := fmt.Sprintf("frozen at step %d, %s", step, f.at), open(folder, 3).claim()
	require.NoError(t, last.err, at)
	requireFilesAsCommitted(t, last.Table, at)
	keys := contentOf(t, last, at).keys
	require.Contains(t, keys, "first0", at)
	require.Equal(t, f.at != "", slices.Contains(keys, "successor0"), at)
	return f.at != ""
}

func requireFilesAsCommitted(t *testing.T, table *Table, at string) {
	var committed, stored []string
	for _, i := range table.timeline.commits() {
		commit, err := table.readCommit(t.Context(), i.file(""))
		require.NoError(t, err)
		for _, stat := range commit.Stats[""] {
			committed = append(committed, stat.Path)
		}
	}
	files, _, err := table.listFiles(t.Context(), "")
	require.NoError(t, err)
	for _, file := range files {
		stored = append(stored, file.name)
	}
	require.ElementsMatch(t, committed, stored, at)
}

func (k takeover) atEveryStep(t *testing.T, start *memory) {
	for step, frozen := 0, true; frozen; step++ {
		frozen = false
		t.Run(fmt.Sprint(step), func(t *testing.T) { k.run(t, start.clone(), step, &frozen) })
	}
}

func (k takeover) run(t *testing.T, store *memory, step int, frozen *bool) {
	var left *memory
	var takeoverErr error
	f := &freezing{Store: store, fate: k.fate, left: -1}
	stale, next := newWriter(t, f, k.inline, 1), newWriter(t, store, k.inline, 2)
	f.left, f.meanwhile = step, func() {
		if next.Table, takeoverErr = Open(t.Context(), store, "db/t", next.settings); takeoverErr == nil {
			takeoverErr = successors[k.successor](next.claim()).err
		}
		left = store.clone()
	}
	stale.claim().write("frozen", 0, 1)
	stale.settings.Zone = time.FixedZone("", k.hours*3600)
	stale.compactAll()
	if *frozen = f.at != ""; !*frozen {
		require.NoError(t, stale.err)
		return
	}
	require.NoError(t, takeoverErr, f.at)

	isPlan := func(name string) bool { return strings.HasSuffix(name, actionCompaction+requested) }
	if k.fate != dies {
		for name := range store.files {
			_, known := left.files[name]
			require.True(t, known || isPlan(name) || strings.Contains(name, memoFolder), "frozen at %s, it left %s", f.at, name)
		}
		requirePlansWhole(t, store, f.at)
	}
	want := contentOf(t, newWriter(t, left, true, 4), f.at)
	require.Subset(t, want.keys, []string{"first0", "first1"}, f.at)
	if k.fate == dies && (strings.HasPrefix(f.at, "create") || strings.HasPrefix(f.at, "publish") && strings.Contains(f.at, ".log.")) {
		return // Nothing tells such a file from one of an archived commit.
	}
	last := newWriter(t, store, true, 4)
	require.Equal(t, want, contentOf(t, last, f.at), "frozen at %s", f.at)

	if last.do(last.Recover); k.fate == dies && strings.HasPrefix(f.at, "publish") && strings.HasSuffix(f.at, actionDelta+requested) {
		require.ErrorIs(t, last.err, errOtherWriter, "an instant that is only requested could be another engine's")
		return
	}
	require.NoError(t, last.err, f.at)
	requirePlansWhole(t, store, f.at)
	require.NoError(t, last.claim().write("y", 0).write("z", 0).trim().err, f.at)
	require.ElementsMatch(t, append(want.keys, "y0", "z0"), contentOf(t, newWriter(t, store, true, 4), f.at).keys, f.at)
}

type content struct {
	keys, memos []string
	state       string
}

func contentOf(t *testing.T, w *writer, at string) content {
	c := content{state: w.State}
	require.NoError(t, errors.Join(w.Scan(t.Context(), func(row format.Row) error {
		c.keys = append(c.keys, row[format.MetaKey].String())
		return nil
	}), w.Memos(t.Context(), func(memo []byte) error {
		c.memos = append(c.memos, string(memo))
		return nil
	})), at)
	slices.Sort(c.keys)
	return c
}

// requirePlansWhole expects what another engine needs: a group has one plan at most, which names all its logs.
func requirePlansWhole(t *testing.T, store *memory, at string) {
	planned := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(store.files)) {
		instant, isPlan := strings.CutSuffix(name, "."+actionCompaction+requested)
		if _, completed := store.files[instant+"."+actionCommit]; !isPlan || completed {
			continue
		}
		operations, err := format.DecodePlan(store.files[name])
		require.NoError(t, err)
		for _, op := range operations {
			require.False(t, planned[op.FileID], "frozen at %s, a group has two plans", at)
			planned[op.FileID] = true
			for other := range store.files {
				file, _ := parseDataFile(path.Base(other))
				if file.group == op.FileID && file.number > 0 && file.instant >= op.BaseInstant && file.instant != path.Base(instant) {
					require.Contains(t, op.Logs, file.name, "frozen at %s, a plan lacks a log", at)
				}
			}
		}
	}
}
