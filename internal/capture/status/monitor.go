// Package status keeps what an input tells operators: its phase, lag, tables, schema changes and
// metrics.
package status

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/driftless-cdc/driftless/cdc"
	"github.com/driftless-cdc/driftless/cdc/schema"
	"github.com/driftless-cdc/driftless/input"
	"github.com/driftless-cdc/driftless/internal/capture/checkpoint"
	"github.com/driftless-cdc/driftless/internal/capture/ledger"
	"github.com/driftless-cdc/driftless/internal/operator"
	"github.com/driftless-cdc/driftless/internal/pace"
)

const (
	// SampleInterval is how often the log's end is sampled and gauges are set.
	SampleInterval = time.Second
	// ReportInterval is how often the status is stored even if it has not changed.
	ReportInterval = 5 * time.Second
	// SilentAfter is how old a stored status is when its input counts as gone.
	SilentAfter = 4 * ReportInterval
	// retentionInterval is how often the source is asked how long it keeps its log.
	retentionInterval = 30 * time.Second
)

// Monitor keeps an input's status and metrics across its runs. It is safe for concurrent use.
type Monitor struct {
	metrics *metrics
	res     *service.Resources

	mu      sync.Mutex
	status  operator.Status
	repeats repeats
	// horizon is nil unless the source is an input.Poller or an input.Trailer. The target is then complete to no later time.
	horizon *time.Time
	// ends are the samples of the log's end that the checkpoint has yet to pass.
	ends []sample
	// tables has the captured ones, by origin.
	tables map[string]Table
	// ledger is nil until a run has begun. Until then, saved stands in for it.
	ledger *ledger.Ledger
	// cascades is nil until a run has begun.
	cascades func() map[schema.Name]time.Time
	// unproven is since when a target has not said what it holds.
	unproven time.Time
	saved    checkpoint.Record

	// These are by origin.
	sizes    Sizes
	written  map[string]traffic
	landings map[string]*landing
	// proofs is by table. It is nil until they have been read.
	proofs map[string]*operator.Proof
}

type sample struct {
	end cdc.LogPosition
	at  time.Time
}

// NewMonitor returns the monitor of an input that is starting.
func NewMonitor(name string, res *service.Resources) *Monitor {
	return &Monitor{
		res: res, metrics: newMetrics(res.Metrics(), name), status: operator.Status{Input: name, Phase: operator.Starting, Rows: map[cdc.Op]int64{}},
		repeats: repeats{}, sizes: Sizes{}, written: map[string]traffic{}, landings: map[string]*landing{},
	}
}

// Restore carries over what outlasts a process, from what was stored last.
func (m *Monitor) Restore(last operator.Status, sizes Sizes) {
	m.update(func(s *operator.Status) {
		maps.Copy(m.sizes, sizes)
		s.SourcePosition = last.SourcePosition
		s.Position, s.Saved, s.CompleteTo, s.Retention, s.Changes = last.Position, last.Saved, last.CompleteTo, last.Retention, last.Changes
	})
}

func (m *Monitor) update(change func(*operator.Status)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change(&m.status)
}

// Enter sets the phase, with the fault that is being retried, if any. A halt is never left.
func (m *Monitor) Enter(phase operator.Phase, retry string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.status.Phase != operator.Halted {
		m.status.Phase, m.status.Retry, m.ends = phase, retry, nil
	}
}

// Halted records why the input has stopped for good.
func (m *Monitor) Halted(fault *operator.Fault) {
	m.Enter(operator.Halted, "")
	m.update(func(s *operator.Status) { s.Halt = fault })
	m.metrics.halted.Set(1, m.metrics.input)
}

// sampled notes where the log ended at a time.
func (m *Monitor) sampled(end cdc.LogPosition, at time.Time) {
	const kept = 60
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.ends = append(m.ends, sample{end, at}); len(m.ends) > kept {
		m.ends = slices.Delete(m.ends, 0, 1) // that far behind, commit times tell as much
	}
	m.passSamples()
}

// Saved notes a checkpoint, which has the time of its last commit if that is known.
func (m *Monitor) Saved(mark ledger.Mark) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if speller, ok := mark.Cursor.(input.Speller); ok {
		m.status.SourcePosition = speller.Spell(mark.Reached)
		operator.HubOf(m.res).NoteSpelling(m.status.Input, speller.Spell)
	}
	reached, committed := mark.Reached, mark.Committed
	switch rewound := reached < m.status.Position; {
	case m.isPremature(reached, committed) && rewound:
		m.status.CompleteTo = time.Time{}
	case m.isPremature(reached, committed):
	case rewound, committed.After(m.status.CompleteTo):
		m.status.CompleteTo = committed
	}
	m.status.Position, m.status.Saved = reached, time.Now()
	if len(m.ends) > 0 {
		m.passSamples()
	}
}

// isPremature reports whether a commit was seen in the log before the time that it bears. The source's
// clock is then ahead of ours, and would make the lag look smaller than it is.
func (m *Monitor) isPremature(reached cdc.LogPosition, committed time.Time) bool {
	if i := slices.IndexFunc(m.ends, func(s sample) bool { return s.end > reached }); i >= 0 {
		return committed.After(m.ends[i].at)
	}
	return committed.After(time.Now())
}

func (m *Monitor) passSamples() {
	for len(m.ends) > 0 && m.ends[0].end <= m.status.Position {
		m.status.CompleteTo, m.ends = cmp.Or(m.ends[0].at, m.status.CompleteTo), m.ends[1:]
	}
	if len(m.ends) == 0 {
		m.status.Saved = time.Now()
	}
}

// CaughtUp reports whether the checkpoint has passed every sample of the log's end.
func (m *Monitor) CaughtUp() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.ends) == 0
}

// noteHorizon takes the time up to which the source can see. While that is zero, what was complete before stays so.
func (m *Monitor) noteHorizon(at time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !at.IsZero() {
		m.horizon = &at
	} else if m.horizon == nil {
		m.horizon = new(m.status.CompleteTo)
	}
}

// Report returns the status without its tables, and so without the copies that they are owed.
func (m *Monitor) Report() operator.Status {
	m.mu.Lock()
	defer m.mu.Unlock()
	s := m.status
	s.Updated, s.Rows, s.Changes = time.Now(), maps.Clone(s.Rows), slices.Clone(s.Changes)
	m.addHoldUps(&s)
	if s.Phase == operator.Streaming && (s.Retry != "" || s.Stuck != nil) {
		s.Phase = operator.Retrying
	} else if s.Phase == operator.Streaming && m.ledger.Copying() {
		s.Phase = operator.Copying
	}
	s.Owed = slices.Concat(s.Owed, m.owedCascades())
	if !m.unproven.IsZero() {
		s.Owed = append(s.Owed, operator.Debt{What: "proof that the target still has its rows", Since: m.unproven})
	}
	s.Waits = slices.Concat(s.Waits, m.postponedCopies())
	if m.horizon != nil && m.horizon.Before(s.CompleteTo) {
		s.CompleteTo = *m.horizon
	}
	s.Age(s.Updated)
	return s
}

// WatchSource samples the log's end and its retention until ctx ends.
func (m *Monitor) WatchSource(ctx context.Context, session input.Session, log *service.Logger) error {
	retainer, _ := session.(input.Retainer)
	for asked := (time.Time{}); ; {
		if poller, ok := session.(input.Poller); ok {
			m.noteHorizon(poller.Polled())
		}
		if retainer != nil && time.Since(asked) > retentionInterval {
			asked = time.Now()
			// After a failure the last answer stands: none would read as no limit.
			if retention, err := retainer.Retention(ctx); err == nil {
				m.update(func(status *operator.Status) { status.Retention = retention })
			} else if ctx.Err() == nil {
				log.Warnf("Cannot tell how long the source keeps its log: %v", err)
			}
		}
		if err := pace.Sleep(ctx, SampleInterval); err != nil {
			return err
		}
		at, err := m.loggedTo(ctx, session)
		if err != nil {
			return err
		}
		end, err := session.End(ctx)
		if err != nil {
			return err
		}
		m.sampled(end, at)
	}
}

// loggedTo returns a time before which every commit is in the log, or zero.
func (m *Monitor) loggedTo(ctx context.Context, session input.Session) (time.Time, error) {
	trailer, ok := session.(input.Trailer)
	if !ok {
		return time.Now(), nil
	}
	at, err := trailer.LoggedTo(ctx)
	m.noteHorizon(at)
	return at, err
}

// SetUnproven says since when a target has not answered an inquiry. The zero time means that all answer.
func (m *Monitor) SetUnproven(since time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.unproven = since
}
