package mysql

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/driftless-cdc/driftless/cdc"
	"github.com/driftless-cdc/driftless/cdc/halt"
	"github.com/driftless-cdc/driftless/cdc/preflight"
	"github.com/driftless-cdc/driftless/cdc/schema"
	wire "github.com/driftless-cdc/driftless/internal/wire/mysql"
	"github.com/driftless-cdc/driftless/output"
	"github.com/driftless-cdc/driftless/output/mysql/internal/dialect"
)

func (s *session) LastWrites(ctx context.Context, input string) ([]cdc.Fence, error) {
	if err := s.store.Open(ctx); err != nil {
		return nil, s.explain(err)
	}
	fences, err := s.store.Fences(ctx, input)
	return fences, s.explain(err)
}

// Storage gives InnoDB's ids of each table, which a truncate renews. A user who may
// not read those gets the time at which the table was created.
func (s *session) Storage(ctx context.Context, tables []schema.Name) (map[schema.Name]string, error) {
	byDatabase, storages := map[string][]string{}, map[schema.Name]string{}
	for _, table := range tables {
		byDatabase[table.Schema] = append(byDatabase[table.Schema], table.Table)
	}
	for database, names := range byDatabase {
		rows, err := s.store.Conn.Strings(ctx, fmt.Sprintf("SELECT TABLE_NAME, CREATE_TIME FROM information_schema.TABLES WHERE TABLE_SCHEMA = %s AND TABLE_NAME IN (%s)",
			dialect.Literal(database), dialect.Join(names, ", ", dialect.Literal)))
		if err != nil {
			return nil, s.explain(err)
		}
		for _, row := range rows {
			storages[schema.Name{Schema: database, Table: row[0]}] = "created " + row[1]
		}
	}
	ids, findings, err := s.innoDBIDs(ctx, slices.Collect(maps.Keys(storages)))
	for _, finding := range findings {
		s.warnings.Once(finding.String())
	}
	maps.Copy(storages, ids)
	return storages, s.explain(err)
}

// innoDBIDs returns the ids of tables and their partitions, or says why it cannot.
func (c *catalog) innoDBIDs(ctx context.Context, tables []schema.Name) (ids map[schema.Name]string, findings preflight.Findings, err error) {
	queries := []string{"TABLE_ID FROM information_schema.INNODB_SYS_TABLES"}
	if c.store.Server.MySQL >= 80000 { // The first has only tables with a file of their own, but the second opens every table.
		queries = []string{"SPACE FROM information_schema.INNODB_TABLESPACES_BRIEF", "TABLE_ID FROM information_schema.INNODB_TABLES"}
	}
	ids = map[schema.Name]string{}
	for i := 0; i < len(queries) && len(tables) > 0; i++ {
		rows, err := c.store.Conn.Strings(ctx, "SELECT NAME, "+queries[i]+" WHERE NAME LIKE "+filePattern(tables)+" ORDER BY 1")
		if halt.Is(c.address.Explain(err)) {
			findings.Warn("", "the user cannot read InnoDB's list of tables, so a table that is truncated by hand may stay empty until verify finds it",
				fmt.Sprintf("Run `GRANT PROCESS ON *.* TO %s` in the target.", c.store.Server.Account))
			break
		} else if err != nil {
			return nil, nil, err
		}
		byFile := map[string]string{}
		for _, row := range rows {
			name, _, _ := strings.Cut(strings.ReplaceAll(row[0], "#P#", "#p#"), "#p#")
			byFile[fileKey(escape.ReplaceAllStringFunc(name, unescape))] += " " + row[1]
		}
		tables = slices.DeleteFunc(tables, func(table schema.Name) bool {
			id, found := byFile[fileKey(table.Schema+"/"+table.Table)]
			if found {
				ids[table] = fmt.Sprintf("%d%s", i, id)
			}
			return found
		})
	}
	return ids, findings, nil
}

// filePattern narrows the search for a single table. Every schema change asks for one.
func filePattern(tables []schema.Name) string {
	start := ""
	if len(tables) == 1 {
		start = plainStart.FindString(strings.ReplaceAll(tables[0].Schema, "/", "@") + "/" + tables[0].Table)
	}
	return dialect.Literal(strings.ReplaceAll(start, "_", `\_`) + "%")
}

// InnoDB knows a table by its file's name. That has @ and four hex digits for most special
// characters, and @ and a code from a table for the letters of some alphabets.
var (
	plainStart = regexp.MustCompile(`^\w*(/\w*)?`)
	escape     = regexp.MustCompile(`@[0-9a-f]{4}|@..`)
)

const someLetter = 'À'

func unescape(escaped string) string {
	if code, err := strconv.ParseUint(escaped[1:], 16, 16); err == nil && len(escaped) == len("@0000") {
		return string(rune(code))
	}
	return string(someLetter)
}

// fileKey takes all those letters for one. Tables that differ only in them share their ids, which costs a closer look.
func fileKey(name string) string {
	return strings.Map(func(r rune) rune {
		if r >= someLetter && r < 0x3000 || r >= 0xff00 {
			return someLetter
		}
		return r
	}, name)
}

// HasRowsUpTo gives up on a long scan, which would hold up every schema change. That costs a copy.
func (s *session) HasRowsUpTo(ctx context.Context, b *output.Binding, position cdc.Position) (bool, error) {
	const mysqlTimeout, mariaDBTimeout = 3024, 1969
	query := fmt.Sprintf("SELECT /*+ MAX_EXECUTION_TIME(30000) */ 1 FROM %s WHERE %s AND %s <= %s LIMIT 1",
		wire.QuoteTable(b.Written()), dialect.OwnRows(b.Origin.ID), output.PositionColumn, dialect.Literal(position))
	if s.store.Server.MariaDB > 0 {
		query = "SET STATEMENT max_statement_time = 30 FOR " + query
	}
	rows, err := s.store.Conn.Strings(ctx, query)
	if code := wire.Code(err); code == mysqlTimeout || code == mariaDBTimeout {
		return false, nil
	}
	return len(rows) > 0, s.explain(err)
}
