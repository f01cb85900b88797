package doris

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/driftless-cdc/driftless/tests/simulated/minisql"
)

var (
	unescaper = strings.NewReplacer(`\\`, `\`, `\'`, `'`, `\0`, "\x00", `\n`, "\n", `\r`, "\r")
	// special matches the names, which stay, and what minisql would not read as these servers do.
	special  = regexp.MustCompile("(?s)`(?:[^`]|``)*`|'(?:[^'\\\\]|\\\\.)*'|\\b(?:true|false)\\b")
	matching = regexp.MustCompile("(`[^`]*`) REGEXP (:\\d+)")
)

// parser replaces literals by placeholders.
func (s *session) parser(statement string) *minisql.Parser {
	var literals []minisql.Value
	statement = special.ReplaceAllStringFunc(statement, func(token string) string {
		if token[0] != '\'' {
			return cmp.Or(map[string]string{"true": "1", "false": "0"}[token], token)
		}
		literals = append(literals, unescaper.Replace(token[1:len(token)-1]))
		return fmt.Sprint(":", len(literals))
	})
	if strings.Contains(statement, " REGEXP ") {
		statement = matching.ReplaceAllString(statement, "REGEXP($1, $2)")
	}
	p := minisql.NewParser(statement, literals...)
	onText := func(f func(text string, more []minisql.Value) minisql.Value) minisql.Function {
		return func(arguments []minisql.Value) minisql.Value {
			if arguments[0] == nil {
				return nil
			}
			return f(arguments[0].(string), arguments[1:])
		}
	}
	p.Functions = map[string]minisql.Function{
		"CONNECTION_ID": func([]minisql.Value) minisql.Value { return s.id },
		"COALESCE":      func(a []minisql.Value) minisql.Value { return cmp.Or(a...) },
		"CAST": func(a []minisql.Value) minisql.Value {
			to := s.parseType(minisql.NewParser(a[1].(string)))
			return to.convert(rounded(a[0], s.faults.RoundFloats && to.name == "string"))
		},
		"CONCAT": onText(func(text string, more []minisql.Value) minisql.Value {
			for _, part := range more {
				text += part.(string)
			}
			return text
		}),
		"LENGTH": onText(func(text string, _ []minisql.Value) minisql.Value { return int64(len(text)) }),
		"LOWER":  onText(func(text string, _ []minisql.Value) minisql.Value { return strings.ToLower(text) }),
		"RTRIM":  onText(func(text string, _ []minisql.Value) minisql.Value { return strings.TrimRight(text, " ") }),
		"REGEXP": onText(func(text string, a []minisql.Value) minisql.Value {
			return regexp.MustCompile(a[0].(string)).MatchString(text)
		}),
	}
	return p
}

// variables are those that a session may set.
var variables = map[Product]string{
	Doris: "sql_mode time_zone sql_select_limit query_timeout insert_timeout enable_insert_strict enable_strong_consistency_read insert_visible_timeout_ms " +
		"enable_unicode_name_support enable_unique_key_partial_update group_commit",
	StarRocks: "sql_mode time_zone sql_select_limit query_timeout insert_timeout enable_insert_strict forward_to_leader follower_query_forward_mode tx_visible_wait_timeout",
}

func (s *session) run(statement string) (result minisql.Relation, err error) {
	defer minisql.Catch(&err)
	p := s.parser(statement)
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case p.Accept("SET"):
		if name := p.Name(); !slices.Contains(strings.Fields(variables[s.product]), name) {
			minisql.Fail("Unknown system variable '%s'", name)
		} else if name == s.faults.RefuseVariable {
			minisql.Fail("%s", s.faults.Message)
		}
		p.Expect("=")
		p.Constant()
	case p.Accept("SELECT @@version_comment AS comment"):
		result = minisql.View("comment", minisql.Row{"comment": map[Product]string{Doris: "Doris version simulated", StarRocks: "simulated"}[s.product]})
	case p.Peek() == "SELECT":
		result = p.Select(s.from)
	case p.Accept("DESC"):
		if v := s.viewAt(p); v != nil {
			result = s.describe(v.shape)
		} else {
			result = s.describe(s.table(p))
		}
	case p.Accept("SHOW"):
		result = s.show(p)
	case p.Accept("INSERT INTO"):
		s.insert(p)
	case p.Accept("UPDATE"):
		s.update(p)
	case p.Accept("DELETE FROM"):
		t := s.changeable(p)
		p.Expect("WHERE")
		for _, row := range t.where(p.Expression()) {
			s.write(t, row, "", true)
		}
	default:
		s.define(p)
	}
	p.End()
	return result, nil
}

func (s *session) define(p *minisql.Parser) {
	switch {
	case p.Accept("CREATE DATABASE IF NOT EXISTS"):
		if name := s.checkName("database", p.Name()); s.databases[name] == nil {
			s.databases[name] = &database{tables: map[string]*table{}, views: map[string]*view{}, labels: map[string]*label{}}
		}
	case p.Accept("DROP DATABASE"):
		p.Accept("IF EXISTS")
		delete(s.databases, p.Name())
	case p.Accept("CREATE TABLE"):
		s.createTable(p)
	case p.Accept("ALTER TABLE"):
		s.alterTable(p)
	case p.Accept("CREATE VIEW IF NOT EXISTS"):
		s.defineView(p, false)
	case p.Accept("ALTER VIEW"):
		s.defineView(p, true)
	case p.Accept("DROP VIEW IF EXISTS"):
		db, name := path(p)
		delete(s.database(db).views, name)
	case p.Accept("TRUNCATE TABLE"):
		s.truncate(s.table(p))
	default:
		p.Expect("DROP TABLE")
		optional := p.Accept("IF EXISTS")
		db, name := path(p)
		if !optional {
			s.database(db).table(name)
		}
		delete(s.database(db).tables, name)
	}
}

func (s *session) from(p *minisql.Parser) minisql.Relation {
	if p.Accept("information_schema . processlist") { // No statement is ever seen running.
		list := minisql.View("ID COMMAND")
		for id := range s.connections.Load() {
			list.Rows = append(list.Rows, minisql.Row{"ID": id + 1, "COMMAND": "Sleep"})
		}
		return list
	}
	if !p.Accept("information_schema . columns") {
		if v := s.viewAt(p); v != nil {
			return s.read(v)
		}
		return s.table(p).relation()
	}
	list := minisql.View("table_schema table_name column_name column_type")
	for name, db := range s.databases {
		tables := slices.Collect(maps.Values(db.tables))
		for _, v := range db.views {
			tables = append(tables, v.shape)
		}
		for _, t := range tables {
			for _, c := range t.columns {
				list.Rows = append(list.Rows, minisql.Row{"table_schema": name, "table_name": t.name, "column_name": c.name, "column_type": s.spell(c.dataType)})
			}
		}
	}
	return list
}

func (s *session) describe(t *table) minisql.Relation {
	list := minisql.View("Field Type Null Key Default Extra")
	for place, c := range t.columns {
		null := map[bool]string{true: "Yes", false: "No"}[c.nullable]
		if s.product == StarRocks {
			null = strings.ToUpper(null)
		}
		list.Rows = append(list.Rows, minisql.Row{"Field": c.name, "Type": s.spell(c.dataType), "Null": null, "Key": fmt.Sprint(place < t.keys), "Default": c.fallback, "Extra": ""})
	}
	return list
}

func listOf(column string, names []string) minisql.Relation {
	list := minisql.View(column)
	for _, name := range names {
		list.Rows = append(list.Rows, minisql.Row{column: name})
	}
	return list
}

func (s *session) show(p *minisql.Parser) minisql.Relation {
	switch {
	case p.Accept("DATABASES"):
		return listOf("Database", slices.Collect(maps.Keys(s.databases)))
	case p.Accept("TABLES FROM"):
		return listOf("Table", slices.Collect(maps.Keys(s.database(p.Name()).tables)))
	case p.Accept("PARTITIONS FROM"):
		return minisql.View("PartitionId", minisql.Row{"PartitionId": s.table(p).partition})
	case p.Accept("CREATE TABLE"):
		t := s.table(p)
		return minisql.Relation{Columns: []string{"Table", "Create Table"}, Rows: []minisql.Row{{"Table": t.name, "Create Table": s.definition(t)}}}
	case p.Accept("ALTER TABLE COLUMN FROM"):
		db, where, list := s.database(p.Name()), p.Where(), minisql.View("JobId TableName State Msg")
		for _, j := range db.jobs {
			if where.Holds(minisql.Row{"TableName": j.table.name}) {
				j.advance()
				list.Rows = append(list.Rows, minisql.Row{"JobId": j.id, "TableName": j.table.name, "State": j.state, "Msg": map[string]string{"CANCELLED": "user cancelled"}[j.state]})
			}
		}
		return list
	}
	return s.showNodes(p)
}

func (s *session) showNodes(p *minisql.Parser) minisql.Relation {
	if s.faults.HideNodes {
		minisql.Fail("Access denied; you need (at least one of) the ADMIN privilege(s) for this operation")
	}
	host := map[Product]string{Doris: "Host", StarRocks: "IP"}[s.product]
	node := func(address, listedAs string) minisql.Relation {
		parsed, _ := url.Parse(address)
		return minisql.View(host+" HttpPort", minisql.Row{host: cmp.Or(listedAs, parsed.Hostname()), "HttpPort": parsed.Port()})
	}
	switch {
	case p.Accept("FRONTENDS"):
		return node(s.frontEnd.URL, "")
	case s.product == StarRocks && p.Accept("COMPUTE NODES"):
		return minisql.View(host)
	}
	p.Expect("BACKENDS")
	return node(s.backEnd.URL, s.faults.BackEndHost)
}

func (t *table) where(condition minisql.Expression) []minisql.Row {
	return slices.DeleteFunc(t.relation().Rows, func(row minisql.Row) bool { return !condition.Holds(row) })
}

// changeable takes a table on which UPDATE and DELETE may have any condition.
func (s *session) changeable(p *minisql.Parser) *table {
	t := s.table(p)
	if t.model != "PRIMARY" && t.properties[mergeProperty] != "true" {
		minisql.Fail("table '%s' does not support this statement", t.name)
	}
	return t
}

func (s *session) update(p *minisql.Parser) {
	t := s.changeable(p)
	p.Expect("SET")
	name := t.columns[t.valuePlace(p.Name())].name
	p.Expect("=")
	value := p.Constant()
	p.Expect("WHERE")
	for _, row := range t.where(p.Expression()) {
		row = maps.Clone(row)
		row[name] = value
		s.write(t, s.complete(t, row), "", false)
	}
}

func (s *session) insert(p *minisql.Parser) {
	t := s.table(p)
	var columns []string
	var source minisql.Relation
	if p.Accept("SELECT * FROM") {
		columns, source = t.names(), s.table(p).relation()
	} else {
		columns = names(p)
		source = p.Select(s.from)
	}
	if len(columns) != len(source.Columns) {
		minisql.Fail("Column count doesn't match value count")
	}
	rows := make([]minisql.Row, len(source.Rows))
	for i, row := range source.Rows {
		given := minisql.Row{}
		for place, name := range columns {
			given[t.columns[t.place(name)].name] = row[source.Columns[place]]
		}
		rows[i] = s.complete(t, given)
	}
	for _, row := range rows {
		s.write(t, row, "", false)
	}
}
