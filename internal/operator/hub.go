package operator

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/redpanda-data/benthos/v4/public/service"
)

// Input is a database input, as seen from its own process.
type Input interface {
	Status() Status
	// Verified returns the stored results of verify and the audit.
	Verified(ctx context.Context) (Verified, error)
	// Requests returns those that have not been served yet.
	Requests(ctx context.Context) (Requests, error)
	// RequestCopy and SetPaused return once the request is stored.
	RequestCopy(ctx context.Context, request CopyRequest) error
	SetPaused(ctx context.Context, paused bool) error
	// NoteVerdict records a policy's verdict on a step of a schema change, in
	// place of whatever was recorded for that step.
	NoteVerdict(change Change)
}

// Event is something that an operator may want to be told at once. One of its
// fields besides Input is set.
type Event struct {
	Input       string
	Halted      *Fault
	Quarantined *Fault
	Ignored     *Change
	// Differed is a table in which verify or the audit has just found a difference.
	Differed *Table
}

// Hub connects the inputs of a process with whatever watches them. It is safe
// for concurrent use.
type Hub struct {
	mu     sync.Mutex
	inputs map[string]Input
	// spellings outlast their inputs, since a halt is printed after those have closed.
	spellings map[string]Spelling
}

type hubKey struct{}

// HubOf returns the hub of a process.
func HubOf(res *service.Resources) *Hub {
	hub, _ := res.GetOrSetGeneric(hubKey{}, &Hub{inputs: map[string]Input{}, spellings: map[string]Spelling{}})
	return hub.(*Hub)
}

// Join adds an input, and reports false if its name is taken.
func (h *Hub) Join(name string, input Input) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.inputs[name] != nil {
		return false
	}
	h.inputs[name] = input
	return true
}

// Leave undoes Join.
func (h *Hub) Leave(name string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.inputs, name)
}

// Input returns the input of a name, or nil.
func (h *Hub) Input(name string) Input {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.inputs[name]
}

// Statuses returns every input's report, by name.
func (h *Hub) Statuses() []Status {
	h.mu.Lock()
	inputs := maps.Clone(h.inputs)
	h.mu.Unlock()
	statuses := make([]Status, 0, len(inputs))
	for _, name := range slices.Sorted(maps.Keys(inputs)) {
		statuses = append(statuses, inputs[name].Status())
	}
	return statuses
}
