package status

import (
	"maps"
	"slices"

	"github.com/driftless-cdc/driftless/cdc"
	"github.com/driftless-cdc/driftless/cdc/schema"
	"github.com/driftless-cdc/driftless/internal/capture/checkpoint"
	"github.com/driftless-cdc/driftless/internal/capture/ledger"
	"github.com/driftless-cdc/driftless/internal/operator"
)

// Table is what the status needs to know of a captured table.
type Table struct {
	Name    schema.Name
	Keyless bool
}

// SetTables replaces the captured tables, by origin, and the ledger that has their copies.
func (m *Monitor) SetTables(tables map[string]Table, copies *ledger.Ledger) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.tables, m.ledger = tables, copies
}

// SetTable adds or replaces one of the tables that SetTables was given.
func (m *Monitor) SetTable(origin string, table Table) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.tables[origin] = table
}

// ForgetTable removes a table that is no longer captured.
func (m *Monitor) ForgetTable(origin string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.tables, origin)
}

// RestoreTables shows the checkpoint's tables until a run has begun, as while the input is paused.
func (m *Monitor) RestoreTables(tables map[string]Table, saved checkpoint.Record) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.tables, m.saved = tables, saved
}

// Status returns the whole status. Quarantined is nil until the input has read its checkpoint.
func (m *Monitor) Status(quarantined map[string]*operator.Fault) operator.Status {
	return m.reportWith(quarantined, Inventory.Describe)
}

// Summary is Status with only the tables that hold up the lag, so that its cost does not follow the number of the others.
func (m *Monitor) Summary(quarantined map[string]*operator.Fault) operator.Status {
	return m.reportWith(quarantined, Inventory.describeOwed)
}

func (m *Monitor) reportWith(quarantined map[string]*operator.Fault, describe func(Inventory) []operator.Table) operator.Status {
	status := m.Report()
	m.mu.Lock()
	defer m.mu.Unlock()
	status.SetTables(describe(m.inventory(quarantined)), status.Updated)
	return status
}

func (m *Monitor) inventory(quarantined map[string]*operator.Fault) Inventory {
	all := Inventory{Tables: m.tables, Copies: m.saved.Copies, Quarantined: quarantined, Sizes: m.sizes, Proofs: m.proofs, written: m.written}
	if quarantined == nil {
		all.Quarantined = m.saved.Quarantined
	}
	if m.ledger != nil {
		all.Copies = m.ledger.Copies()
		// The ledger counts rows as they are sent, which a slow target may be far behind.
		for origin, progress := range all.Copies {
			if l := m.landings[origin]; l != nil && l.floor == progress.Floor {
				progress.Rows = l.rows
				all.Copies[origin] = progress
			}
		}
	}
	return all
}

// Inventory is what is known of an input's tables. Quarantined and Proofs are by name, and the
// others by origin.
type Inventory struct {
	Tables      map[string]Table
	Copies      map[string]checkpoint.Copy
	Quarantined map[string]*operator.Fault
	Sizes       Sizes
	Proofs      map[string]*operator.Proof
	written     map[string]traffic
}

// Describe gives each table its phase, and sorts them by name.
func (all Inventory) Describe() []operator.Table {
	described := map[string]operator.Table{}
	for origin, t := range all.Tables {
		name := t.Name.String()
		table := operator.Table{Name: name, Phase: operator.Streaming, Written: all.written[origin].rows, Verified: all.Proofs[name]}
		if size, counted := all.Sizes[origin]; counted && !t.Keyless {
			table.Size = &size
		}
		switch progress, due := all.Copies[origin]; {
		case t.Keyless && !due:
			table.Phase = operator.Keyless
		case due && progress.Floor == "":
			table.Phase, table.Reason = operator.Waiting, progress.Reason
		case due:
			table.Phase, table.Reason, table.Rows, table.Estimate = operator.Copying, progress.Reason, progress.Rows, max(progress.Estimate, progress.Rows)
		}
		described[name] = table
	}
	for name, fault := range all.Quarantined {
		described[name] = operator.Table{Name: name, Phase: operator.Quarantined, Fault: fault}
	}
	list := make([]operator.Table, 0, len(described))
	for _, name := range slices.Sorted(maps.Keys(described)) {
		list = append(list, described[name])
	}
	return list
}

// describeOwed is Describe for only the tables that are owed a copy or are quarantined.
func (all Inventory) describeOwed() []operator.Table {
	owed := all
	owed.Tables = map[string]Table{}
	for origin := range all.Copies {
		if t, captured := all.Tables[origin]; captured {
			owed.Tables[origin] = t
		}
	}
	return owed.Describe()
}

const keptChanges = 100

// NoteChange adds a step to the timeline of schema changes, or updates its verdict.
func (m *Monitor) NoteChange(change operator.Change) {
	m.update(func(s *operator.Status) {
		i := slices.IndexFunc(s.Changes, func(c operator.Change) bool { return c.Position == change.Position && c.Subject == change.Subject })
		if i >= 0 {
			// A replay does not hear the policy's verdict again, so the earlier one stands.
			if change.Verdict != operator.VerdictApply || s.Changes[i].Verdict == operator.VerdictHalt {
				s.Changes[i].Verdict = change.Verdict
			}
			return
		}
		if s.Changes = append(s.Changes, change); len(s.Changes) > keptChanges {
			// An ignored change still shapes the target, so the others go first.
			oldest := max(slices.IndexFunc(s.Changes, func(c operator.Change) bool { return c.Verdict != operator.VerdictIgnore }), 0)
			s.Changes = slices.Delete(s.Changes, oldest, oldest+1)
		}
	})
}

// NoteRefusal marks the change at a position as the cause of a halt.
func (m *Monitor) NoteRefusal(position cdc.Position) {
	m.update(func(s *operator.Status) {
		for i := range s.Changes {
			if s.Changes[i].Position == position {
				s.Changes[i].Verdict = operator.VerdictHalt
			}
		}
	})
}
