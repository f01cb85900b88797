package table

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"path"
	"strconv"
	"sync"
	"time"

	"github.com/driftless-cdc/driftless/output/hudi/internal/format"
)

// Update is what a commit stores beside its rows.
type Update struct {
	Schema *format.Schema
	State  string
	// Memo, if set, is kept for as long as the commit is on the timeline. See Memos.
	Memo []byte
}

// commit is an instant under way. Different groups may be written at once.
type commit struct {
	*Table
	instant
	update Update
	// token ends up in file names, which it keeps apart from those of a failed attempt.
	token string

	mu    sync.Mutex
	stats map[string][]format.WriteStat
	// attempted are the data files that may exist, which includes those whose writing failed.
	attempted []string
}

func (t *Table) unchanged() Update { return Update{Schema: t.Schema, State: t.State} }

func (t *Table) newCommit(i instant, update Update) *commit {
	update.Schema = t.stored(update.Schema)
	return &commit{Table: t, instant: i, update: update, token: fmt.Sprintf("0-0-%d", rand.Int32()), stats: map[string][]format.WriteStat{}}
}

// transact has write change the given groups, as one commit.
func (t *Table) transact(ctx context.Context, update Update, operation string, groups []*group, write func(*commit) error) (err error) {
	i := instant{action: actionDelta}
	if t.Type != MergeOnRead || operation == operationCompact {
		i.action = actionCommit
	}
	if i.time, err = t.timeline.next(time.Now().In(t.settings.Zone)); err != nil {
		return err
	}
	c := t.newCommit(i, update)
	if err = c.begin(ctx, groups); err == nil {
		err = write(c)
	}
	if err == nil {
		err = c.prepareChanges(ctx, groups)
	}
	if err != nil {
		return c.abandon(ctx, i, err)
	}
	if err := t.checkUndisturbed(ctx, i); err != nil {
		return c.withdraw(ctx, err)
	}
	t.unplanned++
	if err := c.complete(ctx, operation); err != nil {
		return err
	}
	return c.confirm(ctx, i)
}

// begin publishes the inflight state before the requested one, because only that
// can say whose instant it is and which files it may leave behind.
func (c *commit) begin(ctx context.Context, groups []*group) error {
	intent := format.Commit{Stats: map[string][]format.WriteStat{}, Extra: map[string]string{extraState: "", extraToken: c.token}, Operation: operationUpsert}
	for _, g := range groups {
		stat := format.WriteStat{FileID: g.id, Partition: g.Partition, PrevCommit: "null"}
		if len(g.slices) > 0 {
			stat.PrevCommit, stat.LogVersion = g.newest().instant, g.newest().nextLog()
		}
		intent.Stats[g.Partition] = append(intent.Stats[g.Partition], stat)
	}
	content, err := json.Marshal(intent)
	if err == nil {
		err = c.advance(ctx, c.instant, inflight, content)
	}
	if err == nil {
		err = c.advance(ctx, c.instant, requested, nil)
	}
	for name := range intent.Stats {
		if err == nil {
			err = c.mark(ctx, name)
		}
	}
	return err
}

// mark makes a folder a partition, without which Hudi does not look into it.
func (c *commit) mark(ctx context.Context, name string) error {
	if c.partitions[name].marked {
		return nil
	}
	marker := format.Properties{"commitTime": c.time, "partitionDepth": strconv.Itoa(len(c.PartitionBy))}
	if err := c.publish(ctx, path.Join(name, partitionMarker), marker.Encode()); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	c.partitions[name].marked = true
	return nil
}

func (c *commit) complete(ctx context.Context, operation string) error {
	extra := map[string]string{extraSchema: c.update.Schema.TableJSON(), extraState: c.update.State, extraUnplanned: strconv.Itoa(c.unplanned)}
	if c.Changelog {
		extra[extraChangelog] = "true"
	}
	if c.evolved != "" {
		extra[extraEvolved] = c.evolved
	}
	content, err := json.Marshal(format.Commit{Stats: c.stats, Compacted: operation == operationCompact, Extra: extra, Operation: operation})
	if err != nil {
		return err
	}
	c.Schema, c.State = c.update.Schema, c.update.State
	return c.advance(ctx, c.instant, "", content)
}

// attempt notes a data file that is about to be written, and returns its path in the table.
func (c *commit) attempt(g *group, file dataFile) string {
	name := path.Join(g.Partition, file.name)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.attempted = append(c.attempted, name)
	return name
}

func (c *commit) report(g *group, file dataFile, stat format.WriteStat) {
	stat.FileID, stat.Partition, stat.Path = g.id, g.Partition, path.Join(g.Partition, file.name)
	stat.WriteBytes, stat.FileBytes = file.size, file.size
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stats[g.Partition] = append(c.stats[g.Partition], stat)
}

func (c *commit) stamp(g *group) format.Stamp {
	return format.Stamp{Instant: c.time, Partition: g.Partition, File: g.id, Bucket: g.Bucket}
}

func (s *slice) nextLog() int {
	if len(s.logs) == 0 {
		return 1
	}
	return s.logs[len(s.logs)-1].number + 1
}

// writeLog adds a log file to a group. It is published whole, so that no reader
// ever meets half a block.
func (c *commit) writeLog(ctx context.Context, g *group, records []format.Record) error {
	if len(g.slices) == 0 {
		g.slice(c.time)
	}
	s := g.newest()
	content := format.EncodeLog(c.Version, c.update.Schema, c.stamp(g), records)
	log := dataFile{group: g.id, instant: s.instant, number: s.nextLog(), size: int64(len(content)), keys: c.newSpan()}
	log.name = fmt.Sprintf(".%s_%s.log.%d_%s", g.id, s.instant, log.number, c.token)
	if err := c.publish(ctx, c.attempt(g, log), content); err != nil {
		return err
	}
	stat := format.WriteStat{PrevCommit: s.instant, LogVersion: log.number, BaseFile: s.base.name, LogFiles: []string{log.name}}
	for _, record := range records {
		log.keys.add([]byte(record.Key))
		if record.Data == nil || record.Change == format.Delete {
			stat.Deletes++
		}
	}
	stat.Writes = len(records) - stat.Deletes
	stat.Updates = stat.Writes
	s.logs = append(s.logs, log)
	c.report(g, log, stat)
	return nil
}

// writeBase gives a group a new base file, of the rows that produce passes on.
func (c *commit) writeBase(ctx context.Context, g *group, produce func(Visitor) error) error {
	base := dataFile{name: fmt.Sprintf("%s_%s_%s.parquet", g.id, c.token, c.time), group: g.id, instant: c.time, keys: c.newSpan()}
	stat := format.WriteStat{PrevCommit: "null"}
	if len(g.slices) > 0 {
		stat.PrevCommit = c.current(g).instant
	}
	file, err := c.store.Create(ctx, c.path(c.attempt(g, base)))
	if err != nil {
		return err
	}
	w := format.NewBaseWriter(counter{file, &base.size}, base.name, c.update.Schema, c.settings.Codec)
	err = produce(func(row format.Row) error {
		stat.Writes++
		base.keys.add(row[format.MetaKey].ByteArray())
		return w.Write(row)
	})
	if err == nil {
		err = w.Close()
	}
	if err != nil {
		file.Abort()
		return err
	}
	if err := file.Close(); err != nil {
		return err
	}
	if len(g.slices) == 0 {
		stat.Inserts = stat.Writes
	}
	g.slice(c.time).base = base
	c.report(g, base, stat)
	return nil
}

type counter struct {
	io.Writer
	total *int64
}

func (c counter) Write(p []byte) (int, error) {
	n, err := c.Writer.Write(p)
	*c.total += int64(n)
	return n, err
}
