package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/driftless-cdc/driftless/cdc"
	"github.com/driftless-cdc/driftless/cdc/preflight"
	"github.com/driftless-cdc/driftless/cdc/schema"
	"github.com/driftless-cdc/driftless/input"
	"github.com/driftless-cdc/driftless/internal/capture"
	"github.com/driftless-cdc/driftless/internal/capture/config"
	"github.com/driftless-cdc/driftless/internal/capture/filter"
	"github.com/driftless-cdc/driftless/internal/config/pipeline"
)

// Input is one whose source answered.
type Input struct {
	Name string `json:"name"`
	// Position is empty unless there is a checkpoint to go on from.
	Position cdc.LogPosition `json:"position,omitempty"`
	Tables   int             `json:"tables"`
	// Retention is nil if the source reports no limit.
	Retention *input.Retention `json:"retention,omitempty"`
}

func subjectOf(input pipeline.DatabaseInput) string { return fmt.Sprintf("the input %q", input.Name) }

// load returns nils if the input cannot be built.
func (c *checker) load(ctx context.Context, input pipeline.DatabaseInput) (*capture.Handle, *capture.Outlook) {
	in, err := capture.Load(input.Component.Name, input.Component.Settings, c.res)
	if err != nil {
		c.add(subjectOf(input), misconfigured(err))
		return nil, nil
	}
	outlook, err := in.Outlook(ctx)
	c.fail(fmt.Sprintf("the cache %q", input.CacheLabel), "", err)
	return in, outlook
}

func misconfigured(err error) preflight.Finding {
	return preflight.Finding{Problem: err.Error(), Fix: "Correct the config."}
}

// checkInput checks the source, and follows each table that the input would send.
func (c *checker) checkInput(ctx context.Context, configured pipeline.DatabaseInput) {
	in, outlook := c.load(ctx, configured)
	if in == nil {
		return
	}
	s := &source{Outlook: outlook, events: outlook.Tracked(), keyed: map[schema.Name]*schema.Table{}, rows: map[schema.Name]int64{}, tested: map[schema.Name][]schema.ColumnID{}}
	var err error
	if checker, ok := in.Source().(input.Checker); ok {
		s.findings, err = checker.Check(ctx, outlook.Start)
	}
	// Without a finding, it has not even got in.
	if s.findings.Add(err); err == nil || len(s.findings) > 1 {
		s.findings.Add(s.inspect(ctx, in))
	}
	if c.add(subjectOf(configured), s.findings...); s.summary != nil {
		c.Inputs = append(c.Inputs, *s.summary)
	}
	c.follow(ctx, configured, s.events)
	if s.inspection != nil {
		c.checkCascades(ctx, configured, s)
		s.inspection.Close()
	}
}

// source makes the checks that are the same for every kind of database.
type source struct {
	*capture.Outlook
	findings preflight.Findings
	events   []*cdc.Event
	summary  *Input

	// inspection stays open, if it could be made. Keyed has the tables that it could read, and rows their sizes.
	inspection input.Inspection
	keyed      map[schema.Name]*schema.Table
	rows       map[schema.Name]int64
	// tested has the columns by which filters choose rows.
	tested map[schema.Name][]schema.ColumnID
}

func (s *source) inspect(ctx context.Context, in *capture.Handle) error {
	inspection, err := in.Inspect(ctx, s.Saved)
	if err != nil {
		return err
	}
	s.inspection = inspection
	wanted, names, err := inspection.Tables(ctx)
	if err != nil {
		return err
	}
	s.summary = &Input{Name: in.Name(), Tables: len(wanted)}
	if s.Saved != nil {
		s.summary.Position = s.Saved.Reached
	}
	slices.SortFunc(wanted, func(a, b *schema.Table) int { return strings.Compare(a.Name.String(), b.Name.String()) })
	s.checkTables(ctx, in, wanted)
	s.checkReplica(ctx, in, wanted)
	for _, definition := range wanted {
		names = append(names, definition.Name)
	}
	for _, miss := range s.Unmatched(names) {
		s.findings = append(s.findings, preflight.Finding{
			Problem: fmt.Sprintf("the pattern `%s` matches no table that the user may read", miss.Pattern), Fix: miss.Advice, Warning: len(wanted) > 0 || miss.Excludes,
		})
	}
	return s.checkRetention(ctx, inspection)
}

func (s *source) checkTables(ctx context.Context, in *capture.Handle, wanted []*schema.Table) {
	tracked, known := map[schema.Name]*cdc.Event{}, map[schema.Name]*filter.Known{}
	for _, event := range s.events {
		tracked[event.Origin.Source] = event
	}
	for _, definition := range wanted {
		name := definition.Name
		bound, sent, err := in.Filtered(definition, s.Saved)
		if err = cmp.Or(err, bound.Refusal(name)); err != nil {
			known[name] = nil
			s.findings.Add(err)
			continue
		}
		known[name], s.tested[name] = filter.KnownOf(s.inspection, name, bound), bound.Tests()
		switch event := s.checkTable(ctx, s.inspection, sent); {
		case tracked[name] != nil:
			refilter(tracked[name], s.Saved.Filters[name], bound, sent)
		case event != nil:
			s.events = append(s.events, event)
		}
		s.checkFilter(ctx, bound, sent)
		s.warnOfKeptKey(sent)
	}
	s.findings = append(s.findings, in.Rules().Unused(known)...)
}

// warnOfKeptKey is for a table that has a key only through the checkpoint, which may be given up.
func (s *source) warnOfKeptKey(sent *schema.Table) {
	name := sent.Name.String()
	names := s.Start.Keys[name]
	if len(sent.Key) > 0 && slices.ContainsFunc(names, func(column string) bool { return sent.IndexNamed(column) < 0 }) {
		s.findings.Warn(name, fmt.Sprintf("it lacks a column of %q, which `keys` names, so it keeps the key that the checkpoint has", names), fixKeys)
	}
}

const fixKeys = "Correct `keys`. If the column was renamed, give its new name."

// checkTable reads from the table, as its copy would. It returns the message that would announce the table, if any.
func (s *source) checkTable(ctx context.Context, reader input.Reader, definition *schema.Table) *cdc.Event {
	name := definition.Name.String()
	survey, err := reader.Survey(ctx, definition)
	if err == nil {
		s.keyed[definition.Name], s.rows[definition.Name] = definition, survey.Rows
	}
	if err != nil && !slices.ContainsFunc(s.findings, func(f preflight.Finding) bool { return f.Table == name && strings.Contains(f.Fix, "GRANT SELECT") }) {
		s.findings.AddAbout(name, err)
	}
	if len(definition.Key) > 0 {
		return s.Announce(definition)
	}
	problem, fix := "it has no primary key or NOT NULL unique key", "Run `ALTER TABLE … ADD PRIMARY KEY (…)`, name unique columns under `keys`, or exclude the table."
	switch names, configured := s.Start.Keys[name]; {
	case configured:
		problem, fix = fmt.Sprintf("it lacks a column of %q, which `keys` names", names), fixKeys
	case s.Keyless() != config.KeylessMirror:
	case survey.Unmirrorable != nil:
		var found preflight.Findings
		found.Add(survey.Unmirrorable)
		problem, fix = found[0].Problem, found[0].Fix
	case definition.IndexNamed(schema.RowName) >= 0:
		problem += fmt.Sprintf(", and already has the column %s that mirroring it would add", schema.RowName)
	default:
		event := s.Announce(definition.WithRowKey())
		event.Change.CopyFollows = survey.Rows > 0 // A target that needs keys refuses only rows.
		return event
	}
	switch {
	case s.Keyless() == config.KeylessSkip:
		s.findings.Warn(name, problem+", so it is skipped (keyless_tables: skip)", fix)
	case survey.Rows == 0 && err == nil:
		s.findings.Warn(name, problem+", so its first row will halt the pipeline", fix)
	case strings.Contains(fix, "keyless_tables"):
		s.findings.Fail(name, problem, fix)
	default:
		s.findings.Fail(name, problem, fix+" Or set `keyless_tables: skip`.")
	}
	return nil
}

// shortRetention is less than it takes to notice a halt and mend it.
const shortRetention = 24 * time.Hour

func (s *source) checkRetention(ctx context.Context, inspection input.Inspection) (err error) {
	retainer, ok := inspection.(input.Retainer)
	if !ok {
		return nil
	}
	if s.summary.Retention, err = retainer.Retention(ctx); s.summary.Retention == nil {
		return err
	}
	if window := time.Duration(s.summary.Retention.WindowSeconds) * time.Second; window > 0 && window < shortRetention {
		s.findings.Warn("", fmt.Sprintf("the source keeps its log for only %v, and a pipeline that is stopped for longer must copy every table again", window), s.summary.Retention.Extend)
	}
	return nil
}
