package doris

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/driftless-cdc/driftless/cdc/halt"
	"github.com/driftless-cdc/driftless/cdc/row"
	"github.com/driftless-cdc/driftless/cdc/schema"
	"github.com/driftless-cdc/driftless/internal/pace"
	wire "github.com/driftless-cdc/driftless/internal/wire/mysql"
	"github.com/driftless-cdc/driftless/internal/wire/stall"
	"github.com/driftless-cdc/driftless/output/internal/versioned"
)

// load is one Stream Load in JSON. Every value is a string, so that no number passes through a float.
type load struct {
	store   *store
	table   *versioned.Table
	ticket  versioned.Ticket
	columns []*versioned.Column
	// members has what precedes each column's value, and key the places of the key's.
	members [][]byte
	key     []int

	body []byte
	rows int
	// deletes says that some row is one.
	deletes bool
	// version is that of the rows of this rank.
	rank    uint64
	version string
}

func (s *store) NewLoad(table *versioned.Table, columns []*versioned.Column, ticket versioned.Ticket) versioned.Load {
	l := &load{store: s, table: table, ticket: ticket, columns: columns}
	for _, c := range columns {
		l.members = append(l.members, append(row.AppendString(nil, []byte(c.Name)), ':'))
	}
	for _, name := range table.Key {
		l.key = append(l.key, slices.IndexFunc(columns, func(c *versioned.Column) bool { return c.Name == name }))
	}
	return l
}

func (l *load) Add(r *versioned.Row) error {
	if err := l.admit(r); err != nil {
		return err
	}
	if l.version == "" || l.rank != r.Rank {
		l.rank, l.version = r.Rank, versioned.SequencedVersion(r.Rank, l.ticket.Stamp)
	}
	switch {
	case l.store.byLines && l.rows > 0:
		l.body = append(l.body, '\n')
	case l.rows > 0:
		l.body = append(l.body, ',')
	case !l.store.byLines:
		l.body = append(l.body, '[')
	}
	l.body = append(l.body, '{')
	for i, cell := range r.Cells {
		l.body = append(appendCell(append(l.body, l.members[i]...), l.columns[i], cell), ',')
	}
	mark := 0
	if r.Gone {
		mark, l.deletes = 1, true
	}
	l.body = fmt.Appendf(l.body, `"%s":"%s","%s":%d}`, versioned.VersionColumn, l.version, l.store.deleteField, mark)
	l.rows++
	return nil
}

// admit names the row that the cluster would refuse without saying which.
func (l *load) admit(r *versioned.Row) error {
	size := 0
	for i, place := range l.key {
		size += keySize(l.columns[place], r.Cells[place], i == len(l.key)-1)
	}
	if limit := l.store.maxKey; limit > 0 && size > limit {
		return halt.New("Raise `primary_key_limit_size` on the back ends and `max_key_bytes` here, or give the table a shorter key; then restart.",
			"the key takes %d bytes, and %s allows %d", size, l.store.name, limit)
	}
	for i, cell := range r.Cells {
		if c := l.columns[i]; c.Holds.Kind == schema.Text && (len(cell) > c.Holds.Length || !utf8.Valid(cell)) {
			return &halt.Error{
				Cause: fmt.Errorf("a text of %d bytes is too long for %s, or is not UTF-8", len(cell), c.Native), Column: c.Name,
				Remedy: "Widen the column, or change its values with cdc_normalize, and restart.",
			}
		}
	}
	return nil
}

func appendCell(dst []byte, c *versioned.Column, cell []byte) []byte {
	switch {
	case cell == nil:
		return append(dst, row.Null...)
	case c.Holds.Kind == schema.Bool && cell[0] == 't':
		return append(dst, `"1"`...)
	case c.Holds.Kind == schema.Bool:
		return append(dst, `"0"`...)
	}
	start := len(dst)
	if dst = row.AppendString(dst, cell); c.Holds.Kind == schema.Timestamp {
		dst[start+len(`"2006-01-02`)] = ' '
	}
	return dst
}

func (l *load) Grow(size int) { l.body = slices.Grow(l.body, size) }

func (l *load) Size() int { return len(l.body) }

// labelOf leaves out the database, within which a label counts.
func labelOf(table schema.Name, number uint64) string {
	sum := sha256.Sum256([]byte(table.Table))
	return fmt.Sprintf("driftless_%x_%d", sum[:12], number)
}

// loadSeconds is how long the load of a writer that froze halfway can keep its label, if nobody cancels it.
const loadSeconds = "300"

func (l *load) call() call {
	headers := map[string]string{
		"label": "driftless_" + rand.Text(), "format": "json", "timeout": loadSeconds,
		// By default a bad value becomes NULL, and the zone is UTC+8.
		"strict_mode": "true", "max_filter_ratio": "0", "timezone": "UTC",
	}
	maps.Copy(headers, l.store.headers)
	if l.deletes { // StarRocks refuses a delete under a condition. Only the label fences such a load.
		delete(headers, "merge_condition")
	}
	if l.ticket.Number != 0 {
		headers["label"] = labelOf(l.table.Name, l.ticket.Number)
	}
	// Fields go by their names. Only a list of columns gives the others their defaults.
	if len(l.columns) < len(l.table.Columns) {
		names := versioned.Join(l.columns, func(c *versioned.Column) string { return wire.Quote(c.Name) })
		headers["columns"] = strings.Join([]string{names, wire.Quote(versioned.VersionColumn), l.store.deleteField}, ", ")
	} else if l.store.product == doris {
		headers["hidden_columns"] = l.store.deleteField
	}
	body := l.body
	if !l.store.byLines {
		body = append(body, ']')
	}
	return call{method: http.MethodPut, path: []string{l.table.Name.Schema, l.table.Name.Table, "_stream_load"}, headers: headers, body: body}
}

// outcome is the answer to a load, whose HTTP status says nothing. A front end that refuses one has its own words.
type outcome struct {
	Status, Message, Msg, ErrorURL       string
	NumberLoadedRows, NumberFilteredRows int
}

func (l *load) Send(ctx context.Context) error {
	c, web, database := l.call(), l.store.web, l.table.Name.Schema
	label := c.headers["label"]
	watched := stall.Asking(ctx, func(asking context.Context) (string, error) {
		if state, err := web.loadState(asking, database, label); err != nil || state == stateVisible || state.free() {
			return "", err
		}
		return "it works on the load " + label, nil
	})
	for range pace.Retries.Attempts(ctx) {
		var o outcome
		if err := web.do(watched, c, &o); err != nil {
			return err
		}
		switch o.Status {
		case "Success", "Publish Timeout":
			return l.confirm(ctx, o, label)
		case "Label Already Exists":
			// The load may be our own, whose answer was lost. Repeating it under the next number does no harm.
			if state, err := l.store.awaitLoad(ctx, database, label); err != nil {
				return err
			} else if state == stateVisible {
				return versioned.ErrTaken
			}
		default:
			return l.store.explainLoad(cmp.Or(o.Message, o.Msg, o.Status), o.ErrorURL)
		}
	}
	return context.Cause(ctx)
}

// confirm takes a load that is committed.
func (l *load) confirm(ctx context.Context, o outcome, label string) error {
	if o.NumberLoadedRows != l.rows || o.NumberFilteredRows > 0 {
		return halt.New(remedyBadRows(o.ErrorURL), "%s took %d of the load's %d rows", l.store.name, o.NumberLoadedRows, l.rows)
	}
	if l.ticket.Number != 0 {
		l.store.cancellations.Store(0)
	}
	if o.Status == "Success" {
		return nil
	}
	state, err := l.store.awaitLoad(ctx, l.table.Name.Schema, label)
	if err == nil && state != stateVisible {
		return fmt.Errorf("the load %s was committed, and is now %s", label, state)
	}
	return err
}

// loadState is what has become of a label. Any other than these is committed, and soon visible.
type loadState string

const statePrepare, stateVisible, stateAborted, stateUnknown loadState = "PREPARE", "VISIBLE", "ABORTED", "UNKNOWN"

func (s loadState) free() bool { return s == stateAborted || s == stateUnknown }

func (w *web) loadState(ctx context.Context, database, label string) (loadState, error) {
	var answer struct {
		// StarRocks has a state. Doris has it as the data, which is the message if the code is not 0.
		State, Data, Msg, Message string
		Code                      json.RawMessage
	}
	if err := w.do(ctx, call{method: http.MethodGet, path: []string{database, "get_load_state"}, query: url.Values{"label": {label}}}, &answer); err != nil {
		return "", err
	}
	if state := cmp.Or(answer.State, answer.Data); state != "" && (answer.State != "" || string(answer.Code) == "0") {
		return loadState(state), nil
	}
	return "", w.store.explainLoad(strings.TrimSpace(answer.Data+" "+cmp.Or(answer.Message, answer.Msg)), "")
}

// awaitLoad cancels a load that stays uncommitted, since its writer may have frozen or been cut off halfway. One
// that is only slow loses nothing but time. Patience doubles until a load of ours lands, so two slow writers get on.
func (s *store) awaitLoad(ctx context.Context, database, label string) (loadState, error) {
	defer s.stalls.Await("the load " + label + " to end")()
	since := time.Now()
	for range pace.Polls.Attempts(ctx) {
		state, err := s.web.loadState(ctx, database, label)
		if err != nil || state == stateVisible || state.free() {
			return state, err
		}
		if state == statePrepare && time.Since(since) > s.stalls.Timeout<<min(s.cancellations.Load(), 2) {
			s.web.cancelLoad(ctx, database, label)
			s.cancellations.Add(1)
			since = time.Now()
		}
	}
	return "", context.Cause(ctx)
}

// cancelLoad may be refused, as when the load has just committed. At worst the load ends after loadSeconds.
func (w *web) cancelLoad(ctx context.Context, database, label string) {
	path := []string{database, "_cancel"}
	if w.store.product == starRocks {
		path = []string{database, label, "_cancel"}
	}
	_ = w.do(ctx, call{method: http.MethodPost, path: path, query: url.Values{"label": {label}}}, new(struct{}))
}

func (s *store) AwaitLoads(ctx context.Context, table schema.Name, next uint64) error {
	for ; ; next++ {
		if state, err := s.awaitLoad(ctx, table.Schema, labelOf(table, next)); err != nil || state.free() {
			return err
		}
	}
}
