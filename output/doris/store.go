package doris

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/driftless-cdc/driftless/cdc/halt"
	"github.com/driftless-cdc/driftless/cdc/preflight"
	"github.com/driftless-cdc/driftless/cdc/schema"
	"github.com/driftless-cdc/driftless/internal/pace"
	wire "github.com/driftless-cdc/driftless/internal/wire/mysql"
	"github.com/driftless-cdc/driftless/internal/wire/stall"
	"github.com/driftless-cdc/driftless/output"
	"github.com/driftless-cdc/driftless/output/internal/versioned"
)

// store implements versioned.Store.
type store struct {
	*dialect
	db     *sql.DB
	web    *web
	stalls *stall.Monitor
	// cancellations counts the loads that were cancelled since one of ours last landed.
	cancellations atomic.Int32
}

func (s *store) Close() {
	_ = s.db.Close()
	s.web.transport.CloseIdleConnections()
}

// Exec waits for an ALTER's job, since the statement returns once that is submitted.
func (s *store) Exec(ctx context.Context, table schema.Name, statement string) error {
	if !strings.HasPrefix(statement, "ALTER TABLE") {
		return s.exec(ctx, statement)
	}
	before, err := s.awaitJobs(ctx, table)
	if err == nil {
		err = s.exec(ctx, statement)
	}
	if err != nil {
		return err
	}
	after, err := s.awaitJobs(ctx, table)
	for id, job := range after {
		if before[id] == nil && job["State"] == "CANCELLED" {
			return halt.New("Remove the cause, and restart, which tries again.", "%s cancelled `%s`: %s", s.name, statement, job["Msg"])
		}
	}
	return err
}

func (s *store) exec(ctx context.Context, statements ...string) error {
	for _, statement := range statements {
		if _, err := s.db.ExecContext(ctx, statement); err != nil {
			return s.explain(err)
		}
	}
	return nil
}

// awaitJobs returns a table's schema changes by their ids, once none is running. It can have only one at a time.
func (s *store) awaitJobs(ctx context.Context, table schema.Name) (map[string]map[string]string, error) {
	defer s.stalls.Await(fmt.Sprintf("a schema change of table %s (see SHOW ALTER TABLE COLUMN)", table))()
	for range pace.Polls.Attempts(ctx) {
		rows, err := s.show(ctx, fmt.Sprintf("SHOW ALTER TABLE COLUMN FROM %s WHERE TableName = %s", wire.Quote(table.Schema), literal(table.Table)))
		if err != nil && !errors.Is(err, versioned.ErrNoTable) {
			return nil, err
		}
		if !slices.ContainsFunc(rows, func(job map[string]string) bool { return job["State"] != "FINISHED" && job["State"] != "CANCELLED" }) {
			jobs := map[string]map[string]string{}
			for _, job := range rows {
				jobs[job["JobId"]] = job
			}
			return jobs, nil
		}
	}
	return nil, context.Cause(ctx)
}

func (s *store) AwaitDDL(ctx context.Context, names []schema.Name) error {
	for _, name := range names {
		if _, err := s.awaitJobs(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

// Rename copies a table that goes to another database, since neither product can move one.
func (s *store) Rename(ctx context.Context, from, to schema.Name) error {
	old, moved := s.Quote(from), s.Quote(to)
	if from.Schema == to.Schema {
		return s.Exec(ctx, from, fmt.Sprintf("ALTER TABLE %s RENAME %s", old, wire.Quote(to.Table)))
	}
	return s.exec(ctx, fmt.Sprintf("CREATE TABLE IF NOT EXISTS %s LIKE %s", moved, old),
		fmt.Sprintf("INSERT INTO %s SELECT * FROM %s", moved, old), "DROP TABLE "+old)
}

func (*store) Tidy(context.Context, []schema.Name) error { return nil }

func (s *store) Describe(ctx context.Context, names []schema.Name) (map[schema.Name]*versioned.Table, error) {
	tables := map[schema.Name]*versioned.Table{}
	for _, name := range names {
		table, err := s.describe(ctx, name)
		if err == nil {
			tables[name] = table
		} else if !errors.Is(err, versioned.ErrNoTable) {
			return nil, err
		}
	}
	return tables, nil
}

var propertyForm = regexp.MustCompile(`(?m)^"([^"]+)" = "([^"]*)",?$`)

func (s *store) describe(ctx context.Context, name schema.Name) (*versioned.Table, error) {
	columns, err := s.show(ctx, "DESC "+s.Quote(name))
	if err != nil {
		return nil, err
	}
	has := func(column string) bool {
		return slices.ContainsFunc(columns, func(row map[string]string) bool { return row["Field"] == column })
	}
	if has(output.ValidToColumn) && has(output.VersionKeyColumn) && !has(versioned.VersionColumn) {
		return versioned.VersionsViewAt(name), nil
	}
	created, err := s.show(ctx, "SHOW CREATE TABLE "+s.Quote(name))
	if err != nil || len(created) == 0 {
		return nil, errors.Join(err, fmt.Errorf("read the definition of table %s", name))
	}
	definition, hasVersion := created[0]["Create Table"], false
	table := &versioned.Table{Name: name, Ours: strings.Contains(definition, ourComment)}
	for _, row := range columns {
		c := s.parseColumn(row["Field"], row["Type"], strings.EqualFold(row["Null"], "yes"))
		switch {
		case c.Name == versioned.VersionColumn:
			hasVersion = c.Native == "LARGEINT"
			continue
		case strings.Contains(row["Extra"], "GENERATED"):
			continue
		case row["Key"] == "true":
			table.Key = append(table.Key, c.Name)
		}
		_, c.HasDefault = row["Default"]
		table.Columns = append(table.Columns, c)
	}
	if stored := created[0]["Table"]; stored != "" && stored != name.Table {
		return &versioned.Table{Name: name, Unfit: halt.New("Give the table that name with cdc_route, and restart.", "the cluster ignores the case of names, and calls the table %s", stored)}, nil
	}
	if fault := s.faultOf(definition, hasVersion); fault != "" {
		table.Unfit = halt.New("Drop it, or create it as `driftless check` then shows, and restart.", "the existing table %s", fault)
	}
	return table, nil
}

func (s *store) faultOf(definition string, hasVersion bool) string {
	properties := map[string]string{}
	for _, m := range propertyForm.FindAllStringSubmatch(definition, -1) {
		properties[m[1]] = m[2]
	}
	switch {
	case !strings.Contains(definition, "\n"+s.model+"("):
		return "is not a " + s.model + " table"
	case !hasVersion:
		return "lacks the column " + versioned.VersionColumn + " LARGEINT"
	}
	for name, value := range s.needs {
		if properties[name] != value {
			return fmt.Sprintf("lacks the property %q = %q", name, value)
		}
	}
	return ""
}

// Extents goes by the oldest partition. A truncate replaces every partition, and no id is used twice.
func (s *store) Extents(ctx context.Context, names []schema.Name) (map[schema.Name]versioned.Extent, error) {
	extents := map[schema.Name]versioned.Extent{}
	for _, name := range names {
		partitions, err := s.show(ctx, "SHOW PARTITIONS FROM "+s.Quote(name))
		if errors.Is(err, versioned.ErrNoTable) {
			continue
		} else if err != nil {
			return nil, err
		}
		var oldest string
		for _, partition := range partitions {
			if id := fmt.Sprintf("%020s", partition["PartitionId"]); oldest == "" || id < oldest {
				oldest = id
			}
		}
		extents[name] = versioned.Extent{First: oldest}
	}
	return extents, nil
}

func (s *store) Check(ctx context.Context, stateSchema string) (findings preflight.Findings, err error) {
	versions, err := s.show(ctx, "SELECT @@version_comment AS comment")
	if err != nil || len(versions) == 0 {
		return nil, err
	}
	if comment := versions[0]["comment"]; strings.Contains(strings.ToLower(comment), "doris") != (s.product == doris) {
		findings.Warn("", fmt.Sprintf("the server calls itself %q, and may not be %s", comment, s.name), "Use cdc_doris for Doris, and cdc_starrocks for StarRocks.")
	}
	if _, err := s.web.loadState(ctx, stateSchema, "driftless_check"); err != nil && !errors.Is(err, versioned.ErrNoTable) {
		findings.Add(err)
	}
	if _, err := s.web.nodes(ctx); err != nil && len(s.web.backEnds) == 0 {
		findings.Warn("", "the user cannot list the cluster's nodes, so a load that is sent on to another host halts the pipeline", remedyNodes)
	}
	return findings, nil
}

// CheckTable finds nothing, because neither product can be asked whether a user has a right.
func (*store) CheckTable(context.Context, schema.Name) (preflight.Findings, error) { return nil, nil }
