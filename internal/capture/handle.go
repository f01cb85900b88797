package capture

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/driftless-cdc/driftless/cdc"
	"github.com/driftless-cdc/driftless/cdc/halt"
	"github.com/driftless-cdc/driftless/cdc/schema"
	"github.com/driftless-cdc/driftless/input"
	"github.com/driftless-cdc/driftless/input/spill"
	"github.com/driftless-cdc/driftless/internal/capture/checkpoint"
	"github.com/driftless-cdc/driftless/internal/capture/config"
	"github.com/driftless-cdc/driftless/internal/capture/filter"
	"github.com/driftless-cdc/driftless/internal/capture/ledger"
	"github.com/driftless-cdc/driftless/internal/capture/replica"
	"github.com/driftless-cdc/driftless/internal/capture/sequence"
	"github.com/driftless-cdc/driftless/internal/capture/status"
	"github.com/driftless-cdc/driftless/internal/operator"
)

// Plugin is a kind of database input.
type Plugin struct {
	// Spec has the fields of [config.Fields].
	Spec  *service.ConfigSpec
	Build func(*service.ParsedConfig, *service.Resources) (input.Source, Alerts, error)
}

var plugins = map[string]Plugin{}

// MustRegister makes a plugin known to Benthos and to Load. It is for init functions.
func MustRegister(name string, p Plugin) {
	plugins[name] = p
	service.MustRegisterBatchInput(name, p.Spec, func(parsed *service.ParsedConfig, res *service.Resources) (service.BatchInput, error) {
		source, alerts, err := p.Build(parsed, res)
		if err != nil {
			return nil, err
		}
		return NewInput(parsed, res, source, alerts)
	})
}

// Handle is an input as commands see it. It reads the stored state and leaves requests in the
// checkpoint's cache, so it works whether the pipeline is running, stopped or on another machine.
type Handle struct {
	config *config.Config
	source input.Source
	store  *checkpoint.Store
	res    *service.Resources
}

// Load returns the handle of an input, given its plugin's name and its section of a config.
func Load(name, settings string, res *service.Resources) (*Handle, error) {
	p, known := plugins[name]
	if !known {
		return nil, fmt.Errorf("%s is not a database input", name)
	}
	parsed, err := p.Spec.ParseYAML(settings, nil)
	if err != nil {
		return nil, err
	}
	source, _, err := p.Build(parsed, res)
	if err != nil {
		return nil, err
	}
	h, err := newHandle(parsed, res, source)
	if err != nil {
		return nil, err
	}
	type loaded struct{ name string }
	if _, taken := res.GetOrSetGeneric(loaded{h.Name()}, true); taken {
		return nil, nameTaken(h.Name())
	}
	return h, nil
}

func newHandle(parsed *service.ParsedConfig, res *service.Resources, source input.Source) (*Handle, error) {
	conf, err := config.Parse(parsed, res)
	if err != nil {
		return nil, err
	}
	cdc.DeclareInput(res)
	return &Handle{config: conf, source: source, store: checkpoint.NewStore(res, conf.Cache, conf.Name), res: res}, nil
}

func nameTaken(name string) error {
	return fmt.Errorf("two inputs are named %q: give each its own `name`, which keys its checkpoint", name)
}

// Name is the input's lasting identity.
func (h *Handle) Name() string { return h.config.Name }

// Source is what the input reads.
func (h *Handle) Source() input.Source { return h.source }

// Store is where it keeps its state.
func (h *Handle) Store() *checkpoint.Store { return h.store }

// Spill says where it puts what does not fit in memory.
func (h *Handle) Spill() spill.Options { return h.config.Spill }

// Checkpoint is a saved state, as commands see it.
type Checkpoint struct {
	checkpoint.Record
	// Tables are those that have been announced, by name.
	Tables []cdc.Envelope
	// Filters has those of the tables that have one.
	Filters map[schema.Name]*filter.Table
	// SourceNotes are what Start.Notes would be.
	SourceNotes checkpoint.Notes

	tracked map[string]status.Table
}

// Checkpoint returns the last one saved, or nil if there is none.
func (h *Handle) Checkpoint(ctx context.Context) (*Checkpoint, error) {
	record, notes, err := h.store.Peek(ctx)
	if err != nil || record == nil {
		return nil, err
	}
	tables, err := sequence.SavedTables(notes)
	if err != nil {
		return nil, err
	}
	return &Checkpoint{
		Record: *record, SourceNotes: ledger.NotesUnder(ledger.NoteSource, notes),
		Tables: tables.Announced, Filters: tables.Filters, tracked: tables.All,
	}, nil
}

// filters takes a nil checkpoint too.
func (c *Checkpoint) filters() map[schema.Name]*filter.Table {
	if c == nil {
		return nil
	}
	return c.Filters
}

// keyIn returns a table's saved key, if the definition has its columns. They are found by name, because
// an inspection may number them unlike the stream. It takes a nil checkpoint too.
func (c *Checkpoint) keyIn(definition *schema.Table) (key []schema.ColumnID) {
	if c == nil {
		return nil
	}
	i := slices.IndexFunc(c.Tables, func(e cdc.Envelope) bool { return e.Origin.Source == definition.Name })
	if i < 0 {
		return nil
	}
	saved := c.Tables[i].Table.WithoutRowKey()
	for _, savedPlace := range saved.KeyIndexes() {
		place := definition.IndexNamed(saved.Columns[savedPlace].Name)
		if place < 0 {
			return nil
		}
		key = append(key, definition.Columns[place].ID)
	}
	return key
}

// Filtered applies keys and filters to a definition that an inspection has, as a run would after a
// checkpoint, which may be nil. It returns the filter, if any, and the definition that is sent.
func (h *Handle) Filtered(definition *schema.Table, saved *Checkpoint) (*filter.Table, *schema.Table, error) {
	keyed, missing := h.config.WithKey(definition)
	if missing != "" {
		keyed.Key = saved.keyIn(definition)
	}
	return h.config.Rules.Bind(keyed, saved.filters()[definition.Name].ByName())
}

// Rules returns the field filters.
func (h *Handle) Rules() filter.Rules { return h.config.Rules }

// OpenReplica returns nil if snapshot.dsn is not set.
func (h *Handle) OpenReplica(ctx context.Context, source input.Inspection) (*replica.Reader, error) {
	if h.config.ReplicaDSN == "" {
		return nil, nil
	}
	return replica.Open(ctx, source, h.config.ReplicaDSN)
}

// Requests returns what operators have asked that has not been served yet.
func (h *Handle) Requests(ctx context.Context) (operator.Requests, error) {
	requests, err := h.readRequests(ctx)
	if record, _, _ := h.store.Peek(ctx); record != nil {
		requests.Copies = requests.After(record.Served)
	}
	return requests, err
}

// StoredStatus returns the status that the input stored last, wherever it ran.
func (h *Handle) StoredStatus(ctx context.Context) (operator.Status, error) {
	return h.storedStatus(ctx, status.Inventory{})
}

// DetailedStatus is StoredStatus with each table's row count and its last result of verify.
func (h *Handle) DetailedStatus(ctx context.Context) (operator.Status, error) {
	verified, err := h.Verified(ctx)
	if err != nil {
		return operator.Status{}, err
	}
	sizes, _ := checkpoint.ReadDocument[status.Sizes](ctx, h.store, checkpoint.Sizes) // without them, they are unknown
	return h.storedStatus(ctx, status.Inventory{Sizes: sizes, Proofs: verified.Tables})
}

func (h *Handle) storedStatus(ctx context.Context, all status.Inventory) (operator.Status, error) {
	report, err := checkpoint.ReadDocument[operator.Status](ctx, h.store, checkpoint.Status)
	if err != nil {
		return report, err
	}
	report.Input = h.config.Name
	switch {
	case report.Phase == "":
		report.Phase = operator.Stopped
	case report.Phase != operator.Stopped && report.Phase != operator.Halted && time.Since(report.Updated) > status.SilentAfter:
		report.Phase = operator.Silent
	}
	now := time.Now()
	report.Age(now)
	saved, err := h.Checkpoint(ctx)
	if saved != nil {
		if report.Position != saved.Reached && !report.Phase.Reading() {
			report.SourcePosition = "" // the report is older than the checkpoint, and none will follow
		}
		report.Position = saved.Reached
		all.Tables, all.Copies, all.Quarantined = saved.tracked, saved.Copies, saved.Quarantined
		report.SetTables(all.Describe(), now)
	} else if report.Halt != nil {
		err = nil // the halt says more than that its checkpoint cannot be read
	}
	return report, err
}

// RequestCopy stores a request to copy a table, or some of its keys.
func (h *Handle) RequestCopy(ctx context.Context, request operator.CopyRequest) error {
	if len(request.Keys) > operator.MaxRepairKeys {
		request.Keys = nil
	}
	record, _, err := h.store.Peek(ctx)
	if err != nil {
		return err
	} else if record == nil {
		record = &checkpoint.Record{}
	}
	return h.editRequests(ctx, func(r *operator.Requests) { r.Add(request, record.Served) })
}

// SetPaused stores a request to pause or to resume.
func (h *Handle) SetPaused(ctx context.Context, paused bool) error {
	return h.editRequests(ctx, func(r *operator.Requests) { r.Paused = paused })
}

func (h *Handle) editRequests(ctx context.Context, edit func(*operator.Requests)) error {
	return h.store.Exclusively(ctx, checkpoint.Requests, func() error {
		requests, err := h.readRequests(ctx)
		if halt.Is(err) {
			h.res.Logger().Errorf("Replacing the stored requests: %v", err)
		} else if err != nil {
			return err
		}
		edit(&requests)
		return checkpoint.WriteDocument(ctx, h.store, checkpoint.Requests, requests)
	})
}

func (h *Handle) readRequests(ctx context.Context) (operator.Requests, error) {
	return checkpoint.ReadDocument[operator.Requests](ctx, h.store, checkpoint.Requests)
}

// Verified returns the stored results of verify and the audit. Damaged ones count as none, so that
// the next comparison replaces them.
func (h *Handle) Verified(ctx context.Context) (operator.Verified, error) {
	verified, err := checkpoint.ReadDocument[operator.Verified](ctx, h.store, checkpoint.Verified)
	if halt.Is(err) && !errors.Is(err, checkpoint.ErrNewer) {
		return operator.Verified{}, nil
	}
	return verified, err
}

// Inspect connects to the input's source. The checkpoint may be nil.
func (h *Handle) Inspect(ctx context.Context, saved *Checkpoint) (input.Inspection, error) {
	inspector, ok := h.source.(input.Inspector)
	if !ok {
		return nil, fmt.Errorf("the source of input %q cannot be inspected", h.config.Name)
	}
	start := h.config.Start(saved.filters())
	if saved != nil {
		start.Cursor, start.Notes = saved.Cursor, saved.SourceNotes
	}
	return inspector.Inspect(ctx, start)
}
