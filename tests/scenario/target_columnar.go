package scenario

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/driftless-cdc/driftless/tests/compare"
	"github.com/driftless-cdc/driftless/tests/servers"
	"github.com/driftless-cdc/driftless/tests/simulated/doris"
)

var clickHouseKind = columnarKind("clickhouse", func(t testing.TB) *columnarTarget {
	server := servers.SharedClickHouse(t)
	return &columnarTarget{
		plugin: "cdc_clickhouse", address: fields{"url": server.URL}, run: server.Query,
		read: func(scope string) *compare.Lake { return compare.ClickHouse(server.Query, scope) },
		respellings: [][2]string{
			{`^DELETE FROM (\S+)`, "ALTER TABLE ${1}__data DELETE"}, {`^UPDATE (\S+) SET`, "ALTER TABLE ${1}__data UPDATE"}, {`^DROP TABLE (\S+)`, "DROP TABLE ${1}__data"},
			{`^ALTER .*`, "$0 SETTINGS mutations_sync = 2"},
		},
	}
})

// clusterKind is a simulator, unless the environment names a real cluster.
func clusterKind(product doris.Product) targetKind {
	return columnarKind(string(product), func(t testing.TB) *columnarTarget {
		cluster := doris.Shared(t, product)
		return &columnarTarget{
			plugin: "cdc_" + string(product), address: fields{"dsn": cluster.DSN, "load_url": cluster.LoadURL, "properties": fields{"replication_num": "1"}},
			run: cluster.Query, read: func(scope string) *compare.Lake { return compare.Doris(cluster.Query, scope) },
		}
	}, refuses("the cluster allows only some characters in a name", "[`\"]|[^[:ascii:]]", `does not allow the name of the (database|column)|Incorrect column name`))
}

func columnarKind(name string, open func(testing.TB) *columnarTarget, limits ...limit) targetKind {
	return targetKind{
		name: name, costly: true,
		open: func(t testing.TB) target {
			c := open(t)
			c.t, c.state = t, "state_"+uniqueName()
			t.Cleanup(c.drop)
			return c
		},
		limits: slices.Concat(limits, []limit{
			lacks("the case does more on the target than to delete rows, update columns outside the key and drop tables",
				`^--! on target\n(?:(?:[^-]|--! [^o]).*\n)*?(?:[^DU-]|DO |DROP SCHEMA|UPDATE \S+ SET id\b|[^-].*\(SELECT)`),
			lacks("the output needs no setting for NUL", `\bnul_bytes:`),
		}),
		unanswered: regexp.MustCompile(`\bpg_(attribute|class|constraint|index|indexes)\b`),
	}
}

// columnarTarget is the databases of one bed on a server that others share.
type columnarTarget struct {
	plugin  string
	address fields
	run     compare.Querier
	read    func(scope string) *compare.Lake
	// respellings lead a script's statement to the table that stores the rows.
	respellings [][2]string

	t testing.TB
	// state is the database of the output's own table. The others start with scope.
	state, scope string
}

func (c *columnarTarget) output(settings fields) fields {
	return fields{c.plugin: merge(merge(c.address, fields{"state_schema": c.state, "commit_interval": "20ms"}), settings)}
}

func (c *columnarTarget) reader() compare.Database { return c.read(c.scope) }
func (c *columnarTarget) database() *Target        { return nil }

func (c *columnarTarget) query(ctx context.Context, source compare.Database, query string) ([]string, error) {
	return c.read(c.scope).Query(ctx, servers.Shared(c.t, servers.Postgres).DB(), source, query)
}

// exec runs one of a script's statements on the target.
func (c *columnarTarget) exec(ctx context.Context, statement string) error {
	if statement = strings.TrimSuffix(strings.TrimSpace(statement), " CASCADE"); !strings.HasPrefix(statement, "DROP ") && !strings.Contains(statement, " WHERE ") {
		statement += " WHERE 1 = 1"
	}
	_, err := c.run(ctx, respelled(statement, c.respellings))
	return err
}

func (c *columnarTarget) drop() {
	ctx := context.WithoutCancel(c.t.Context())
	databases, _ := c.run(ctx, "SHOW DATABASES")
	for _, row := range databases {
		if name := *row[0]; name == c.state || c.scope != "" && strings.HasPrefix(name, c.scope) {
			_, _ = c.run(ctx, "DROP DATABASE `"+name+"`")
		}
	}
}
