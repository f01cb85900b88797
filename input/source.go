// Package input is the contract between the capture engine and a source database.
//
// A source supplies a stream of committed transactions, the definitions of its tables, and reads of
// key ranges. The engine adds ordering, checkpoints, copies, status and the commands. Implement
// [Source], register it with package register, and test it with package inputtest.
package input

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/driftless-cdc/driftless/cdc"
	"github.com/driftless-cdc/driftless/cdc/halt"
	"github.com/driftless-cdc/driftless/cdc/row"
	"github.com/driftless-cdc/driftless/cdc/schema"
	"github.com/driftless-cdc/driftless/input/spill"
)

// Source opens sessions, one at a time. After any error that is not a halt, the engine closes the
// session and opens another from the last checkpoint. So a source need not retry anything.
type Source interface {
	Open(ctx context.Context, from Start) (Session, error)
}

// Earliest is the start_at that asks for the oldest log that the source has.
const Earliest = "earliest"

// Start is where a session begins.
type Start struct {
	// Name is the input's name.
	Name string
	// Restart says that an operator has given up the checkpoint. The source may replace what it
	// keeps for this input, such as a replication slot.
	Restart bool
	// Cursor is the last one saved. Without one, the session starts at the end
	// of the log and reads the catalogue.
	Cursor json.RawMessage
	// Notes holds what the source had passed to [Sink.Remember] up to that cursor.
	Notes map[string]json.RawMessage
	// Sent is set if the target may hold changes from after Cursor. Open should return
	// [LostWork] if the log lacks any of them. The engine itself checks only that the
	// log does not end before them, and only if the session has not Moved.
	Sent *Sent
	// SkipReleased is set after Open has returned [ErrReleased]. The session is to finish any change that
	// was interrupted, go on where its log now begins, and report how the tables differ from the notes.
	// The engine copies every table.
	SkipReleased bool
	// At, if set, is where to start instead: Earliest, an RFC 3339 time, or a
	// position as the source spells it. Notes is empty then, and Cursor serves only
	// to tell whether the session has Moved. If it has, the source must return
	// [SkipsLog] unless it can show that At skips nothing.
	At string
	// Overrides has the CREATE TABLE statements that hold at At, by schema.table.
	Overrides map[string]string
	// Refresh names tables, as schema.table, whose remembered definitions are to
	// be replaced by the catalogue's. A source that polls its catalogue can ignore it.
	Refresh []string
	// Wants reports whether include and exclude select a table.
	Wants func(schema.Name) bool
	// WantsApart reports whether a wanted partition is to be captured by itself,
	// although a table that it is part of is not.
	WantsApart func(partition, whole schema.Name) bool
	// MirrorsKeyless says that the rows of a table without a key are wanted, and
	// SkipsKeyless that they are left out. With neither, they halt.
	MirrorsKeyless, SkipsKeyless bool
	// Recopy names the tables, as schema.table, that an operator has asked to have copied again.
	Recopy []string
	// Keys holds the key columns that the config names, by schema.table. A source can use it to
	// check that its log has those columns.
	Keys map[string][]string
	// Drops reports whether filters keep a column from being sent, and Where returns the condition
	// that they have for a table, or nil. The engine applies both. They are for a source whose log may
	// lack some columns or rows. Either may be nil.
	Drops func(table schema.Name, column string) bool
	Where func(*schema.Table) *Condition
	// Spill says where to hold a large transaction until its commit.
	Spill spill.Options
	// Cascades is for a session that is a Cascader. It is nil unless the session is to stream.
	Cascades CascadeSink
}

// SkipsLog is the halt for a start_at that lies beyond the checkpoint.
func SkipsLog(startAt, checkpoint string) error {
	return &halt.Error{
		Cause: fmt.Errorf("start_at %q is refused, because it would skip log that has not been read", startAt), Position: checkpoint,
		Remedy: "Clear start_at to go on from the checkpoint, or choose an earlier one. To give up that stretch of the log, run `driftless resnapshot --all CONFIG`.",
	}
}

// Session is one connection to a source's log.
type Session interface {
	Reader

	// Moved reports that the session continues in another server's log, whose
	// positions cannot be compared with the earlier ones.
	Moved() bool

	// Stream feeds the log to the sink until it fails or ctx ends. Its first
	// call is a Reach with the position that it starts from.
	Stream(ctx context.Context, sink Sink) error

	// Tables lists the wanted tables as they are defined at this point of the
	// stream, and names the others. The engine calls it only during [Sink.Reach].
	Tables(ctx context.Context) (wanted []*schema.Table, others []schema.Name, err error)

	// Close is called last, when nothing else is running.
	Close()
}

// Speller is for a cursor that can give a position as the source's own tools do, such as
// "binlog.000007:329446". Operators are then shown that.
type Speller interface {
	// Spell returns "" for a position of another kind of source. Any goroutine may call it.
	Spell(cdc.LogPosition) string
}

// Releaser is for a session whose source keeps its log until told otherwise, as a replication slot
// does.
type Releaser interface {
	// Release is given each cursor from Reach that has been saved: the log before
	// it is no longer needed. It must not block, and may follow Close.
	Release(cursor json.Marshaler)
}

// Retirer is for a source that keeps something on the server for an input, such as a replication slot.
type Retirer interface {
	// Retire removes that for good, and says what it did in a sentence.
	Retire(ctx context.Context, name string) (string, error)
}

// ExactEnder is for a session whose log is written after the tables, as SQL Server's is, or whose log
// lacks DDL, as PostgreSQL's does. Finding the exact end of such a log is slow, so the engine asks
// only when it must.
//
// End may then fall short of what a read saw. That is safe if the stream later sends those changes as
// whole rows.
type ExactEnder interface {
	// ExactEnd returns a position at or after every change made so far. The engine asks for it
	// before it believes a failed read, and before it calls itself caught up.
	ExactEnd(ctx context.Context) (cdc.LogPosition, error)
}

// Trailer is for a session whose log is filled after the commits, by a job that can fall behind. The lag
// then includes that job's backlog.
type Trailer interface {
	// LoggedTo returns a time before which every commit is in the log by now, or zero. One goroutine calls it.
	LoggedTo(ctx context.Context) (time.Time, error)
}

// Poller is for a session that finds some changes only by looking at the catalogue, such as a new table.
// The lag then reaches back to the last look.
type Poller interface {
	// Polled returns a time up to which the sink has been told of all such changes, or zero. It must not block.
	Polled() time.Time
}

// Prober is for a session that sets [TableChange.Removed].
type Prober interface {
	// HasRows reports whether the table has a row within a valid removal now. It is called during [Sink.Table].
	HasRows(ctx context.Context, table *schema.Table, within *cdc.Removal) (bool, error)
}

// Retainer is for a session that can tell how long its source keeps the log.
type Retainer interface {
	// Retention gives WindowSeconds or BytesLeft, or nil if there is no limit.
	Retention(ctx context.Context) (*Retention, error)
}

// Retention is how much longer the source keeps the log that the checkpoint needs.
type Retention struct {
	// Extend says how to have the log kept for longer.
	Extend string `json:"-"`
	// SecondsLeft is set if it keeps its log for a time, which is WindowSeconds.
	SecondsLeft   *float64 `json:"seconds_left,omitempty"`
	WindowSeconds float64  `json:"window_seconds,omitempty"`
	// BytesLeft is set if it keeps a certain amount.
	BytesLeft *int64 `json:"bytes_left,omitempty"`
}

// Sink takes the log in commit order, from one goroutine: for each transaction
// a Begin, its rows and changes, and a Reach. Calls block while the target is
// behind. A transaction may be repeated after a restart; the sink knows what
// it has delivered.
type Sink interface {
	// Begin opens a transaction that is known to have committed. Its position
	// is above any that was reached, and at most that of the next Reach.
	Begin(ctx context.Context, commit cdc.LogPosition, at time.Time) error

	// Row reports a change to a wanted table, in the columns of the definition
	// that the sink was last given. The images are not kept.
	Row(ctx context.Context, change RowChange) error

	// KeyOf returns the key by which a table's rows are sent. It differs from the
	// definition's own key if the config names one.
	KeyOf(definition *schema.Table) []schema.ColumnID

	// Table reports DDL on a wanted table, even if the definition is the same.
	Table(ctx context.Context, change TableChange) error

	// Remember stores a note, or with a nil value forgets it, as of the next
	// Reach. Only changed notes are written, so keep one for each table.
	Remember(key string, value json.RawMessage)

	// Reach says that everything up to the position has been reported, which
	// ends the open transaction, if any. A session opened with the cursor must
	// resume just after the position. The engine marshals only the cursors that it
	// saves, and does so later, so a cursor must be immutable and cheap to make.
	Reach(ctx context.Context, position cdc.LogPosition, cursor json.Marshaler) error
}

// RowChange is an insert, an update or a delete.
type RowChange struct {
	Table schema.Name
	Op    cdc.Op
	// Ordinal numbers the rows and table changes of a transaction, in rising order
	// and below 2^47. A replay must repeat it, even if other tables are wanted by then.
	Ordinal uint64
	// Before is nil for an insert, and may be nil for an update that keeps its
	// key. After is nil for a delete. A column that the log omits is absent.
	Before, After *row.Image
	// Complete asks the engine to read the columns that an update lacks from the table.
	Complete bool
	// Expendable says that the source does not look at the images again, so the engine may reset them.
	// A large row then takes less memory while it is written.
	Expendable bool
}

// TableChange is what one step of DDL did to one wanted table.
type TableChange struct {
	Ordinal uint64
	// From is the name until now. It is zero for a table that was created, or
	// that was renamed into the wanted ones.
	From schema.Name
	// To is the definition from now on, with the primary key or else a NOT NULL
	// unique key as its key. It is nil for a table that was dropped, or renamed
	// out of the wanted ones.
	To *schema.Table
	// Truncated says that every row was removed.
	Truncated bool
	// Unlogged is set if rows changed in a way that neither the log nor a column's
	// Fill shows. It gives the reason, such as "a partition was dropped". The engine
	// then copies the table.
	Unlogged string
	// Removed may be set beside Unlogged, if all that changed is that those rows are
	// gone. Where the target can delete them, and the session is a [Prober], no copy follows.
	Removed *cdc.Removal
	// Statement is the DDL, for people.
	Statement string
	// Notes are saved before the change is sent. They let a source repeat a
	// change that does not follow from its log alone.
	Notes map[string]json.RawMessage
}

// Reader reads tables beside the stream, without locks. Its methods are called concurrently.
//
// They get the definition that the sink knows, with the key that the config chose and without the columns
// that it drops. Those must not be selected, and the images lack them. The table may have been altered
// since. The source need not detect that: when the DDL arrives in the stream, the engine throws away what
// the read returned, rows or error.
type Reader interface {
	// End returns the end of the log: a position at or after every commit that a
	// finished read saw. The stream must reach it even if nothing more is written.
	End(ctx context.Context) (cdc.LogPosition, error)

	// Visible returns a position up to which any later read sees every commit. It
	// can be behind End, because a commit is logged before others can see it. In
	// time it must catch up with every position that the stream has reached.
	Visible(ctx context.Context) (cdc.LogPosition, error)

	// Survey looks at a table that is about to be read. It may have no key.
	Survey(ctx context.Context, table *schema.Table) (Survey, error)

	// Split returns the key that is so many rows after a bound, in the source's
	// own order, or nil if there are fewer rows.
	Split(ctx context.Context, table *schema.Table, after Bound, rows int) (Bound, error)

	// Read passes each row of the range to a function that does not keep it.
	Read(ctx context.Context, table *schema.Table, keys Range, each func(*row.Image) error) error

	// Lookup reads the row that has the same key as the image into found, and
	// reports whether there is one.
	Lookup(ctx context.Context, table *schema.Table, key, found *row.Image) (bool, error)
}

// Survey is what a copy needs to know about its table.
type Survey struct {
	// Rows is an estimate. It is 0 only if the table is empty.
	Rows int64
	// Order changes when the keys sort differently, as under a new collation.
	// Bounds from before then mean nothing, and the copy starts over.
	Order string

	// Unmirrorable is for a table without a key. It is a halt that says why the log
	// lacks some of its changes or some columns of its old rows, and how to mend that.
	// It is nil if the table can be mirrored.
	Unmirrorable error
	// Snapshot says that a Read sees the table as it was at one moment, which is
	// no later than when it passes on its first row.
	// End must then cover every commit that the Read saw, as soon as that row is there.
	Snapshot bool
}

// Bound is a key in a form that only its source understands. It is saved in
// checkpoints. Nil is the open end of a range.
type Bound []byte

// Range holds the keys above After, up to and including Through. The range that
// is open at its start also holds any row with a NULL in its key.
type Range struct {
	After, Through Bound
	// Where, if set, lets a Read leave out the rows that do not meet it.
	Where *Condition
}
