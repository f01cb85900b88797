package mysql

import (
	"fmt"
	"slices"
	"strings"

	"github.com/driftless-cdc/driftless/cdc/preflight"
	"github.com/driftless-cdc/driftless/cdc/schema"
	"github.com/driftless-cdc/driftless/input"
	"github.com/driftless-cdc/driftless/input/mysql/internal/catalog"
	wire "github.com/driftless-cdc/driftless/internal/wire/mysql"
)

// These checks name what the log would hide. They run in `check`, at the start, and after DDL.

const fixFilters = "Change binlog_do_db or binlog_ignore_db in the server's configuration and restart it"

// checkTables is for all tables at once.
func (s *session) checkTables(status logStatus) preflight.Findings {
	findings := checkFilters(status)
	for _, table := range s.catalog.Tables() {
		findings = append(findings, s.checkTable(table, status)...)
	}
	return append(findings, s.checkAncestors(status)...)
}

// checkStatement is for the tables that a statement has changed.
func (s *session) checkStatement(names []schema.Name, status logStatus) (findings preflight.Findings) {
	for _, name := range names {
		// Shadow tables come and go in the ordinary course.
		if table := s.catalog.Table(name); table != nil && (s.catalog.Captured(name) || !s.options.Wants(name)) {
			findings = append(findings, s.checkTable(table, status)...)
		}
	}
	return append(findings, s.checkAncestors(status)...)
}

// checkFilters warns, because the server filters DDL by the session's database and not by the table's.
func checkFilters(status logStatus) (findings preflight.Findings) {
	const fix = "Run DDL only after `USE` of the table's own database, or remove the setting and restart the server. " +
		"After DDL that was not logged, run `driftless schema --refresh --table TABLE CONFIG`."
	const consequence = "even if it names a captured table: the target would miss a TRUNCATE or DROP TABLE, for example"
	switch {
	case len(status.only) > 0:
		findings.Warn("", fmt.Sprintf("binlog_do_db hides DDL from sessions whose database is not %s, %s", strings.Join(status.only, " or "), consequence), fix)
	case len(status.ignored) > 0:
		findings.Warn("", fmt.Sprintf("binlog_ignore_db hides DDL from sessions whose database is %s, %s", strings.Join(status.ignored, " or "), consequence), fix)
	}
	return findings
}

func (s *session) checkTable(table *catalog.Table, status logStatus) preflight.Findings {
	name, findings := table.Name.String(), s.checkMergedParts(table)
	switch {
	case !s.options.Wants(table.Name):
	case !s.catalog.Captured(table.Name):
		findings.Warn(name, "it is not captured, because it is taken for the working table of an online schema change", "If it is none, change `"+fieldShadowTables+"`.")
	case !status.covers(table.Name.Schema):
		findings.Fail(name, fmt.Sprintf("the source leaves the database %q out of its binlog", table.Name.Schema), fixFilters+", or exclude the table.")
	case table.VersionedByTransaction():
		findings.Fail(name, "it has transaction-precise system versioning, and MariaDB logs the changes to such a table as statements whatever binlog_format says",
			"Version it by time, with TIMESTAMP(6) columns for ROW START and ROW END, or exclude the table.")
	case table.Cascades() && s.ignoresCascades && s.server.hidesCascades(s.server.version):
		findings.Warn(name, "it has a cascading foreign key whose changes this server does not log, and `"+fieldCascades+": ignore` keeps the target from following them",
			fmt.Sprintf("Remove that setting, or run `driftless resnapshot --table %s CONFIG` after cascades.", name))
	}
	if s.catalog.Captured(table.Name) {
		findings = append(findings, checkEngine(table)...)
	}
	return findings
}

func checkEngine(table *catalog.Table) (findings preflight.Findings) {
	name := table.Name.String()
	resnapshot := fmt.Sprintf("run `driftless resnapshot --table %s CONFIG`", name)
	switch engine := strings.ToUpper(table.Engine()); {
	case table.StoresRows():
	case engine == "BLACKHOLE":
		findings.Warn(name, "it is a BLACKHOLE table: inserts are logged although it keeps no rows, so the target gains rows that the source lacks, and any copy removes them",
			"Exclude the table, unless its inserts are what you want.")
	case engine == "MERGE", engine == "MRG_MYISAM":
		findings.Warn(name, "it is a MERGE table, and the target misses what is written straight to its parts",
			"Exclude it and capture the parts, or "+resnapshot+" after such writes.")
	default:
		findings.Warn(name, fmt.Sprintf("it is a %s table, whose rows live elsewhere, and the log has only the changes that are made through it", engine),
			"Capture the rows where they live, or "+resnapshot+" after other changes.")
	}
	return findings
}

// checkMergedParts names the captured parts of a MERGE table, which need not be captured itself.
func (s *session) checkMergedParts(merge *catalog.Table) (findings preflight.Findings) {
	for _, part := range merge.Parts() {
		if s.catalog.Captured(part) {
			findings.Warn(part.String(), fmt.Sprintf("it is a part of the MERGE table %s, and the target misses what is written through that", merge.Name),
				fmt.Sprintf("Write to the part itself, or run `driftless resnapshot --table %s CONFIG` after such writes.", part))
		}
	}
	return findings
}

// checkAncestors names the tables that cascades come from, and that cannot be watched as others are.
func (s *session) checkAncestors(status logStatus) (findings preflight.Findings) {
	ancestry := s.ancestry(s.server.version)
	for _, name := range ancestry.Opaque {
		if !s.catalog.Captured(name) {
			findings.Warn(name.String(), "cascades from it reach a captured table and its definition cannot be read, so a delete or key change in any table has its children copied again",
				fmt.Sprintf("Run `GRANT SELECT ON %s TO %s` on the source, and restart.", wire.QuoteTable(name), s.server.account))
		}
	}
	known := slices.DeleteFunc(ancestry.Links, func(link input.Link) bool { return slices.Contains(ancestry.Opaque, link.Child) })
	for _, link := range known {
		if !status.covers(link.Parent.Schema) {
			findings.Warn(link.Child.String(), fmt.Sprintf("it has a cascading foreign key to %s, whose database the source leaves out of its binlog, so those cascades cannot be seen", link.Parent),
				fixFilters+".")
		}
	}
	return findings
}
