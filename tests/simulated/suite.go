package simulated

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/driftless-cdc/driftless/tests/pipeline"
	"github.com/driftless-cdc/driftless/tests/servers"
)

// Cases are the directories, relative to tests/, that suit any source. Those
// under simulated/cases stand in for ones whose SQL or log only MySQL has.
var Cases = []string{
	"scenarios/add-column",
	"scenarios/add-column-with-default",
	"scenarios/before-images",
	"scenarios/command-pause",
	"scenarios/command-resnapshot-table",
	"scenarios/ddl-while-stopped",
	"scenarios/drop-column",
	"scenarios/filter-swallows-sweep",
	"scenarios/include-and-exclude",
	"scenarios/include-changes",
	"scenarios/key-composite",
	"scenarios/keyless-gains-key",
	"scenarios/keyless-halt",
	"scenarios/keyless-skip",
	"scenarios/mask-across-alter",
	"scenarios/normalize-changed-settings",
	"scenarios/policy-ignored-add",
	"scenarios/policy-ignored-create",
	"scenarios/policy-without-schema-messages",
	"scenarios/quarantine-target-fault",
	"scenarios/removed-field-update-inserts",
	"scenarios/rename-column",
	"scenarios/route-rename",
	"scenarios/snapshot-never",
	"scenarios/soft-deletes",
	"scenarios/spilled-transaction",
	"scenarios/truncate-table",
	"scenarios/value-too-large-for-target",
	"simulated/cases/copy-resumes",
	"simulated/cases/filters",
	"simulated/cases/key-changes",
	"simulated/cases/key-column-renamed",
	"simulated/cases/normalize-partial-rows",
	"simulated/cases/open-transactions",
	"simulated/cases/policy-verdicts",
	"simulated/cases/resnapshot-all",
	"simulated/cases/retype-column",
	"simulated/cases/route-shards",
	"simulated/cases/savepoints",
	"simulated/cases/start-at-earliest",
	"simulated/cases/start-at-time",
	"simulated/cases/table-lifecycle",
	"simulated/cases/transaction-ordering",
	"simulated/cases/verify-and-repair",
}

// Suite is what every source must pass.
type Suite struct {
	// New returns an empty database.
	New func(t *testing.T) Database
	// Except has the cases, by directory name, that cannot apply to the source, each with the reason.
	Except map[string]string
	// Only, if set, has the only cases to play, by directory name.
	Only []string
	// Actions is the DDL that random workloads use. Nil means all kinds.
	Actions []Action
	// Seeds is the number of random workloads. DRIFTLESS_TEST_SEEDS overrides it.
	Seeds int
}

var realAll = flag.Bool("real-all", false, "play every case in the mode for real servers, and not just a few")

// RunAsReal is Run for a stand-in that is reached as a real server is: case after case in one scratch
// schema, among whatever the earlier ones left behind. It plays only a few cases, unless -real-all is set.
func (s Suite) RunAsReal(t *testing.T) {
	if !*realAll {
		s.Only, s.Seeds = []string{"key-changes", "savepoints", "table-lifecycle"}, 0
	}
	s.Run(t)
}

// Run plays the cases and the workloads as subtests.
func (s Suite) Run(t *testing.T) {
	servers.Need(t)
	root, err := pipeline.Root()
	require.NoError(t, err)
	for i, dir := range Cases {
		name := filepath.Base(dir)
		if s.Only != nil && !slices.Contains(s.Only, name) {
			continue
		}
		t.Run(name, func(t *testing.T) {
			if reason := s.Except[name]; reason != "" {
				t.Skip(reason)
			}
			if s.Only == nil {
				servers.Share(t, i)
			}
			NewBed(t, s.New(t)).PlayCase(filepath.Join(root, "tests", dir))
		})
	}
	if seeds, err := strconv.Atoi(os.Getenv("DRIFTLESS_TEST_SEEDS")); err == nil {
		s.Seeds = seeds
	}
	for seed := range uint64(s.Seeds) {
		t.Run(fmt.Sprint("random-", seed), func(t *testing.T) {
			b := NewBed(t, s.New(t))
			b.PlayRandom(seed, s.Actions)
			b.Finish()
			b.verify()
		})
	}
}
