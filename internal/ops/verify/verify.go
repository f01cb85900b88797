// Package verify compares a pipeline's target with its sources while both change.
//
// A table is read once on each side, into digests that are joined by key. What
// differs then is only suspect, since the reads were at different times. Suspects
// are read again, around a wait for the checkpoint; see recheck. A table whose
// definition changes meanwhile, or that is being copied, is left to a later pass.
package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/driftless-cdc/driftless/internal/capture"
	"github.com/driftless-cdc/driftless/internal/ops/verify/rehearsal"
	"github.com/driftless-cdc/driftless/internal/pace"
	"github.com/driftless-cdc/driftless/internal/wire/turnstile"
	"github.com/driftless-cdc/driftless/output"
)

const (
	parallelTables = 4
	// maxFailures allows for reads that fail because DDL is under way.
	maxFailures = 4
	passPause   = 250 * time.Millisecond
)

// Input is a database input and the processors between it and the output.
type Input struct {
	*capture.Handle
	Script rehearsal.Script
}

// Verifier describes a run.
type Verifier struct {
	Inputs    []Input
	Resources *service.Resources
	Open      func(context.Context) (output.Reader, error)
	// OtherOutputs says that the rows of a repair would reach other targets too.
	OtherOutputs bool

	// Tables limits the run to these, named as at the source or after the processors.
	Tables []string
	// Wait bounds each wait for the pipeline: to reach a position, or to finish its copies.
	Wait time.Duration
	// Limit is how many differences are listed for each table.
	Limit  int
	Repair bool
	// KeepUnowned keeps a repair from removing rows that the pipeline did not write.
	KeepUnowned bool
	// Pace is how many seconds to rest for each second of reading a source's table.
	Pace float64
	// Slice, if set, is how often the progress within a table is stored, for a later run to go on from.
	Slice time.Duration

	began  time.Time
	rested atomic.Int64
	// largeRows is shared by the scans of all tables, on both sides.
	largeRows turnstile.Turnstile
}

// Factory returns a new verifier for one input of the running process.
type Factory func(input string) (*Verifier, error)

// Rested is how long the run has rested to keep its Pace.
func (v *Verifier) Rested() time.Duration { return time.Duration(v.rested.Load()) }

// Run compares, repairs if asked to, and stores the results beside each checkpoint.
// It may return a report along with an error.
func (v *Verifier) Run(ctx context.Context) (*Report, error) {
	v.began, v.largeRows = time.Now(), turnstile.New()
	tables, err := v.compare(ctx, v.Tables)
	if err != nil {
		return nil, err
	}
	for _, name := range v.Tables {
		if !slices.ContainsFunc(tables, func(t *Table) bool { return t.isNamed(name) }) {
			return nil, fmt.Errorf("no captured table is named %q; write it as schema.table", name)
		}
	}
	if v.Repair {
		err = v.repair(ctx, tables)
	}
	report := &Report{Tables: tables}
	report.Outcome, report.Summary = summarize(tables)
	for _, input := range v.Inputs {
		status, statusErr := input.StoredStatus(ctx)
		report.Inputs = append(report.Inputs, InputState{input.Name(), status.Phase, running(status.Phase), status.LagSeconds})
		err = errors.Join(err, statusErr, v.store(ctx, input, status.Tables, tables))
	}
	return report, err
}

func (t *Table) isNamed(name string) bool {
	return t.Name == name || slices.ContainsFunc(t.Sources, func(s Source) bool { return s.Table == name })
}

// compare makes passes until each table has a verdict, or the wait is over.
func (v *Verifier) compare(ctx context.Context, names []string) (tables []*Table, err error) {
	var deadline time.Time
	for {
		if tables, err = v.pass(ctx, names, tables); err != nil {
			return nil, err
		}
		if deadline.IsZero() {
			deadline = time.Now().Add(v.Wait)
		}
		if !slices.ContainsFunc(tables, func(t *Table) bool { return t.again }) || time.Now().After(deadline) {
			return tables, nil
		}
		if err := pace.Sleep(ctx, passPause); err != nil {
			return nil, err
		}
	}
}

// pass looks at the sources anew, and compares the tables that have no verdict yet.
func (v *Verifier) pass(ctx context.Context, names []string, earlier []*Table) ([]*Table, error) {
	var p plan
	for _, input := range v.Inputs {
		f, err := v.openFeed(ctx, input, earlier != nil)
		if err != nil {
			return nil, fmt.Errorf("input %q: %w", input.Name(), err)
		}
		defer f.close()
		p.add(ctx, f)
	}
	verdicts := map[string]*Table{}
	for _, t := range earlier {
		verdicts[t.identity()] = t
	}
	tables, due := []*Table{}, make(chan *job, len(p.jobs))
	for _, j := range p.jobs {
		if len(names) > 0 && !slices.ContainsFunc(names, j.isNamed) {
			continue
		}
		switch before := verdicts[j.identity()]; {
		case before != nil && !before.again:
			j.Table = before
		case j.Outcome == "":
			if before != nil {
				j.failures = before.failures
			}
			due <- j
		}
		tables = append(tables, j.Table)
	}
	close(due)
	var workers sync.WaitGroup
	for range parallelTables {
		workers.Go(func() { v.work(ctx, due) })
	}
	workers.Wait()
	slices.SortStableFunc(tables, func(a, b *Table) int { return strings.Compare(a.Name, b.Name) })
	return tables, context.Cause(ctx)
}

func (t *Table) identity() string { return fmt.Sprintf("%q %q", t.Name, t.Sources) }

// work keeps one connection to the target for all of its tables.
func (v *Verifier) work(ctx context.Context, due <-chan *job) {
	var target output.Reader
	for j := range due {
		var err error
		if target == nil {
			target, err = v.Open(ctx)
		}
		if err != nil {
			target = nil
		} else if err = v.compareTable(ctx, target, j); err != nil {
			target.Close()
			target = nil
		}
		if err != nil {
			j.fail(err)
		}
	}
	if target != nil {
		target.Close()
	}
}

// errInFlux wraps the errors of a table that the pipeline is still working on.
var errInFlux = errors.New("try again once the pipeline has finished with it")

func inFlux(reason string) error { return fmt.Errorf("%s; %w", reason, errInFlux) }

// fail discards what was found, which may be the effect of whatever went wrong.
func (t *Table) fail(cause error) {
	if !errors.Is(cause, errInFlux) {
		t.failures++
	}
	*t = Table{Name: t.Name, Sources: t.Sources, Outcome: Unsure, Reason: cause.Error(), failures: t.failures, again: t.failures < maxFailures}
}
