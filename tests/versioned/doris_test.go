package versioned

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/require"

	"github.com/driftless-cdc/driftless/cdc"
	"github.com/driftless-cdc/driftless/cdc/schema"
	"github.com/driftless-cdc/driftless/internal/apply"
	"github.com/driftless-cdc/driftless/tests/simulated/doris"
)

// onSimulators runs a test on a simulator of its own for each product.
func onSimulators(t *testing.T, test func(*rig, *doris.Cluster), settings ...string) {
	for _, product := range products {
		t.Run(string(product), func(t *testing.T) {
			cluster, err := doris.Start(product)
			require.NoError(t, err)
			t.Cleanup(cluster.Stop)
			access, err := cluster.Access()
			require.NoError(t, err)
			test(newRig(t, func(t *testing.T) *store { return clusterStore(t, product, access) }, settings...), cluster)
		})
	}
}

// direct has later runs reach the cluster without the tap.
func (r *rig) direct(cluster *doris.Cluster, settings string) {
	r.address = fmt.Sprintf("dsn: '%s', properties: {replication_num: '1'}%s", cluster.DSN(), settings)
	r.restart()
}

func TestClusterRoundsTheFloatsThatItPrints(t *testing.T) {
	onSimulators(t, func(r *rig, cluster *doris.Cluster) {
		x := r.create(integer, schema.Type{Kind: schema.Float, Bits: 32}, schema.Type{Kind: schema.Float, Bits: 64}, integer)
		r.send(x.insert("1", "12345678", "0.30000000000000004", "0"), x.insert("2", "null", "-1e-300", "0"))
		cluster.Inject(doris.Faults{RoundFloats: strings.HasSuffix(r.Name(), string(doris.Doris))})
		r.send(x.update("1", "", "", "1"), x.update("2", "", "", "1"))
		cluster.Inject(doris.Faults{})
		r.requireRows("a, b, c", "1.2345678e+07|0.30000000000000004|1", "NULL|-1e-300|1")
	})
}

func TestClusterRefusesALoad(t *testing.T) {
	onSimulators(t, func(r *rig, cluster *doris.Cluster) {
		x := r.create(integer)
		one := x.insert("1")
		cluster.Inject(doris.Faults{FailLoad: "t", Message: "failed to init rowset builder. version count: 2001, exceed limit: 2000, err: [E-235]"})
		require.ErrorContains(r, r.failureOf(one), "E-235")
		r.send(one) // The cancelled load has freed its label.
		r.requireRows("id", "1")

		// The engine believes a halt only if it comes twice.
		for _, faults := range []doris.Faults{{FailLoad: "t", Message: "too many filtered rows"}, {FilterRow: "t"}} {
			for range 2 {
				r.catch(r.loadOfT, func(w http.ResponseWriter, request *http.Request, server http.Handler) {
					cluster.Inject(faults)
					server.ServeHTTP(w, request)
				})
			}
			r.requireHalt(x.insert("2"), r.db+".t", "rows")
		}
	})
}

func TestClusterPublishesLate(t *testing.T) {
	onSimulators(t, func(r *rig, cluster *doris.Cluster) {
		x := r.create(integer)
		cluster.Inject(doris.Faults{DelayLoad: "t"})
		r.send(x.insert("1"))
		r.requireRows("id", "1")

		// The writer dies without the answer, and its successor's first act is a truncate.
		cluster.Inject(doris.Faults{DelayLoad: "t"})
		r.cutAfter(r.loadOfT)
		r.requireRetried(x.insert("2"))
		r.restart()
		r.send(x.truncation())
		r.send(x.insert("3"))
		r.requireRows("id", "3")
	})
}

func TestClusterHasTheLabelRunning(t *testing.T) {
	onSimulators(t, func(r *rig, cluster *doris.Cluster) {
		x := r.create(integer)
		// The first attempt's body trickles on after its writer has given up, and never ends.
		body, sender := io.Pipe()
		r.catch(r.loadOfT, func(_ http.ResponseWriter, request *http.Request, _ http.Handler) {
			slow, _ := http.NewRequest(http.MethodPut, cluster.BackEndURL()+request.URL.Path, body)
			slow.Header = request.Header.Clone()
			go func() {
				if response, err := http.DefaultClient.Do(slow); err == nil {
					response.Body.Close()
				}
			}()
			_, _ = sender.Write([]byte(" "))
			panic(http.ErrAbortHandler)
		})
		one := x.insert("1")
		r.requireRetried(one)
		r.pass("get_load_state")
		r.catch("get_load_state", func(w http.ResponseWriter, request *http.Request, server http.Handler) {
			sender.CloseWithError(net.ErrClosed)
			server.ServeHTTP(w, request)
		})
		defer time.AfterFunc(10*time.Second, func() { sender.Close() }).Stop()
		r.send(one)
		r.requireRows("id", "1")
		sender.Close()
	})
}

func TestClusterCancelsAFrozenLoad(t *testing.T) {
	onSimulators(t, func(r *rig, cluster *doris.Cluster) {
		x := r.create(integer, text)
		// The server has taken the label once it asks for the body, which then does not come.
		body, sender := io.Pipe()
		defer sender.Close()
		rows, answer := make(chan []byte, 1), make(chan string, 1)
		r.catch(r.loadOfT, func(_ http.ResponseWriter, request *http.Request, _ http.Handler) {
			whole, _ := io.ReadAll(request.Body)
			frozen, _ := http.NewRequest(http.MethodPut, cluster.BackEndURL()+request.URL.Path, body)
			frozen.Header, frozen.ContentLength = request.Header.Clone(), int64(len(whole))
			go func() {
				defer close(answer)
				client := http.Client{Transport: &http.Transport{ExpectContinueTimeout: time.Hour}}
				defer client.CloseIdleConnections()
				if response, err := client.Do(frozen); err == nil {
					defer response.Body.Close()
					said, _ := io.ReadAll(response.Body)
					answer <- string(said)
				}
			}()
			_, _ = sender.Write(whole[:1])
			rows <- whole[1:]
			panic(http.ErrAbortHandler)
		})
		stale := x.insert("1", `"stale"`)
		r.requireRetried(stale)
		r.settings = "stall_timeout: 500ms"
		r.restart()
		r.send(stale, x.delete("1"), x.insert("2", `"new"`))

		_, _ = sender.Write(<-rows)
		sender.Close()
		require.Contains(r, <-answer, "aborted")
		r.requireRows("id, a", "2|new")
	})
}

func TestClusterForgetsLabels(t *testing.T) {
	onSimulators(t, func(r *rig, cluster *doris.Cluster) {
		x := r.create(integer, text)
		stale, old := x.insert("1", `"stale"`), r.process
		thaw := r.freeze(r.T, r.loadOfT, func() error { return r.tryOn(old, stale) })
		r.restart()
		r.send(stale, x.update("1", `"new"`))
		cluster.Expire()
		require.ErrorContains(r, thaw(), "out of date")
		r.requireRows("a", "new")

		// Loads that the state never learnt of must not outrank later ones.
		lost := x.update("1", `"lost"`)
		for range 3 {
			r.cutAfter(r.loadOfT)
			r.requireRetried(lost)
			r.restart()
		}
		cluster.Expire()
		r.send(lost)
		r.send(x.update("1", `"last"`))
		r.requireRows("a", "last")
	})
}

func TestClusterRedirects(t *testing.T) {
	onSimulators(t, func(r *rig, cluster *doris.Cluster) {
		r.direct(cluster, "") // It finds the front end's port by itself.
		x := r.create(integer)
		r.send(x.insert("1"))

		stranger := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { r.Error("the login went to a stranger") }))
		defer stranger.Close()
		byName := func(address string) string { return strings.Replace(address, "127.0.0.1", "localhost", 1) }
		cluster.Inject(doris.Faults{RedirectTo: byName(stranger.URL)})
		require.NotContains(r, r.haltAt(x.insert("2"), "not known as a node", "backend_urls").Error(), doris.Password)

		cluster.Inject(doris.Faults{RedirectTo: byName(cluster.BackEndURL()), BackEndHost: "localhost"})
		r.send(x.insert("2"))

		cluster.Inject(doris.Faults{RedirectTo: byName(stranger.URL), HideNodes: true})
		r.direct(cluster, "")
		r.requireHalt(x.insert("3"), "Set `load_url`")
		r.direct(cluster, fmt.Sprintf(", load_url: '%s', backend_urls: ['%s']", cluster.LoadURL(), cluster.BackEndURL()))
		r.send(x.insert("3"))
		r.requireRows("id", "1", "2", "3")
	})
}

func TestClusterLogin(t *testing.T) {
	onSimulators(t, func(r *rig, _ *doris.Cluster) {
		r.address = strings.Replace(r.address, doris.Password, doris.Password+"x", 1)
		r.restart()
		require.NotContains(r, r.haltAt(r.define("t", integer).creation(), "user and password").Error(), doris.Password)
	})
}

func TestClusterRefusesASetting(t *testing.T) {
	const unknown, forbidden = "Unknown system variable", "The variable cannot be set"
	onSimulators(t, func(r *rig, cluster *doris.Cluster) {
		x := r.create(integer)
		refuse := func(variable, message string) {
			cluster.Inject(doris.Faults{RefuseVariable: variable, Message: message})
			r.restart()
		}
		needed := map[string][]string{
			"cdc_doris":     {"enable_strong_consistency_read", "insert_visible_timeout_ms"},
			"cdc_starrocks": {"forward_to_leader", "follower_query_forward_mode", "tx_visible_wait_timeout"},
		}[r.plugin]
		for _, variable := range append(needed, "sql_select_limit", "enable_insert_strict") {
			refuse(variable, unknown)
			r.requireHalt(x.insert("1"), "SET "+variable, unknown)
		}
		if r.plugin == "cdc_doris" {
			refuse("group_commit", forbidden)
			r.requireHalt(x.insert("1"), "SET group_commit", forbidden)
		}
		r.requireRows("id")

		refuse("group_commit", unknown)
		r.send(x.insert("2"))
		refuse("query_timeout", forbidden)
		r.send(x.insert("3"))
		r.requireRows("id", "2", "3")
	})
}

func TestClusterSchemaJobs(t *testing.T) {
	onSimulators(t, func(r *rig, cluster *doris.Cluster) {
		x := r.create(integer, integer)
		r.send(x.insert("1", "1"))
		widen := x.alteration(func(d *schema.Table) { d.Columns[1].Type = bigint })
		cluster.Inject(doris.Faults{CancelJob: "t"})
		r.requireHalt(widen, "cancelled", "MODIFY COLUMN", "user cancelled")

		r.exec("ALTER TABLE $db.t ADD COLUMN theirs INT NULL DEFAULT '9'")
		r.restart()
		r.send(widen)
		r.send(x.insert("2", "5000000000"))
		r.requireRows("id, a, theirs", "1|1|9", "2|5000000000|9")
	})
}

func TestClusterLimits(t *testing.T) {
	onSimulators(t, func(r *rig, _ *doris.Cluster) {
		quoted := func(text string, times int) string { return `"` + strings.Repeat(text, times) + `"` }
		x := r.create(schema.Type{Kind: schema.Text}, text, schema.Type{Kind: schema.Text}, schema.Type{Kind: schema.Float, Bits: 64})
		r.send(x.insert(quoted("k", 128), quoted("😀", 20), quoted("x", 1<<20), "5e-324"))
		r.requireRows("length(a), length(b), c", "80|1048576|5e-324")
		r.requireHalt(x.insert(`"k"`, quoted("😀", 21), "null", "null"), "column a", "too long")
		r.requireHalt(x.insert(`"k"`, "null", quoted("x", 1<<20+1), "null"), "column b", "too long")
		r.requireHalt(x.insert(`"k"`, "null", "null", `"NaN"`), "column c", `id="k"`)
		if long := x.insert(quoted("k", 129), "null", "null", "null"); r.plugin == "cdc_starrocks" {
			r.requireHalt(long, "129 bytes", "max_key_bytes", `id="kkk`)
		} else {
			r.send(long)
		}

		r.requireHalt(x.alteration(func(d *schema.Table) {
			d.Columns = append(d.Columns, schema.Column{ID: 9, Name: "A", Type: text, Nullable: true})
		}), `"a"`, `"A"`)
		for _, edit := range []func(*schema.Table){
			func(d *schema.Table) { d.Columns[1].Name = "ID" }, func(d *schema.Table) { d.Columns[1].Name = "a=b" }, func(d *schema.Table) { d.Name.Table = "a/b" },
		} {
			other := r.define("u", integer, text)
			other.Table.Name.Table = "u"
			edit(other.Table)
			r.requireHalt(other.creation(), "restart")
		}
	})
}

func TestClusterExistingTables(t *testing.T) {
	onSimulators(t, func(r *rig, _ *doris.Cluster) {
		const rest = " DISTRIBUTED BY HASH (id) BUCKETS 1 PROPERTIES ('replication_num' = '1'"
		model, needs := "PRIMARY KEY (id)", ")"
		if r.plugin == "cdc_doris" {
			model, needs = "UNIQUE KEY (id)", ", 'enable_unique_key_merge_on_write' = 'true', 'function_column.sequence_col' = '_cdc_version')"
		}
		r.exec("CREATE DATABASE IF NOT EXISTS $db")
		for definition, phrase := range map[string]string{
			"(id INT NOT NULL, a INT) DUPLICATE KEY (id)" + rest + ")":                                "is not a",
			"(id INT NOT NULL, a INT, _cdc_version BIGINT) " + model + rest + needs:                   "LARGEINT",
			"(id INT NOT NULL, a INT, b INT NOT NULL, _cdc_version LARGEINT) " + model + rest + needs: "column b",
		} {
			r.exec("CREATE TABLE $db.t " + definition)
			r.requireHalt(r.define("t", integer, integer).creation(), phrase)
			r.exec("DROP TABLE $db.t")
		}
		r.exec("CREATE TABLE $db.t (id INT NOT NULL, A TINYINT NOT NULL, own INT NOT NULL DEFAULT '7', _cdc_version LARGEINT) " + model + rest + needs)
		x := r.create(integer, integer)
		r.send(x.insert("1", "1"), x.insert("2", "2"))
		r.send(x.delete("2"))
		r.requireRows("id, A, own", "1|1|7")
		r.requireHalt(x.insert("3", "300"), "column a", "id=3")
	})
}

func TestClusterStatements(t *testing.T) {
	const layout = `tables: [{match: '.*\.t', distribute_by: [a], buckets: 16, properties: {compression: ZSTD}}]`
	want := map[string]string{
		"cdc_doris": "(`id` LARGEINT NOT NULL, `a` DECIMAL(5, 2) NOT NULL, `b` VARCHAR(80) NULL, `c` STRING NULL, `d` DATETIME(6) NULL, `_cdc_origin` VARCHAR(2048) NULL, " +
			"`_cdc_position` VARCHAR(128) NULL, `_cdc_version` LARGEINT NOT NULL) UNIQUE KEY (`id`, `a`) COMMENT 'Written by Driftless' DISTRIBUTED BY HASH (`a`) BUCKETS 16 " +
			"PROPERTIES ('compression' = 'ZSTD', 'enable_unique_key_merge_on_write' = 'true', 'function_column.sequence_col' = '_cdc_version', 'replication_num' = '1');",
		"cdc_starrocks": "(`id` LARGEINT NOT NULL, `a` VARCHAR(128) NOT NULL, `b` VARCHAR(80) NULL, `c` VARCHAR(1048576) NULL, `d` DATETIME NULL, `_cdc_origin` VARCHAR(2048) NULL, " +
			"`_cdc_position` VARCHAR(128) NULL, `_cdc_version` LARGEINT NOT NULL) PRIMARY KEY (`id`, `a`) COMMENT 'Written by Driftless' DISTRIBUTED BY HASH (`a`) BUCKETS 16 " +
			"PROPERTIES ('compression' = 'ZSTD', 'replication_num' = '1');",
	}
	onSimulators(t, func(r *rig, _ *doris.Cluster) {
		planner, err := apply.Plugins[r.plugin].Planner(r.Context(), r.config(), service.MockResources())
		require.NoError(r, err)
		defer planner.Close(r.Context())
		findings, err := planner.Check(r.Context())
		require.NoError(r, err)
		require.Empty(r, findings)

		x := r.define("t", schema.Type{Kind: schema.Int, Bits: 64, Unsigned: true}, schema.Type{Kind: schema.Decimal, Precision: 5, Scale: 2}, text,
			schema.Type{Kind: schema.JSON}, schema.Type{Kind: schema.Instant})
		r.requireHalt(x.creation(), "distribute_by", "not in the key")
		x.Table.Key = []schema.ColumnID{1, 2}
		event := x.creation()
		event.Delivery = &cdc.Delivery{Fence: r.fence}
		plan, err := planner.Plan(r.Context(), &event)
		require.NoError(r, err)
		require.Equal(r, []string{"CREATE DATABASE IF NOT EXISTS `" + r.db + "`;", "CREATE TABLE IF NOT EXISTS `" + r.db + "`.`t` " + want[r.plugin]}, plan.Steps)
		r.send(x.creation())
	}, layout)
}

func TestClusterWithTooFewBackEnds(t *testing.T) {
	onSimulators(t, func(r *rig, _ *doris.Cluster) {
		r.address = strings.Replace(r.address, "replication_num: '1'", "", 1)
		r.restart()
		r.requireHalt(r.define("t", integer).creation(), "set `replication_num`")
	})
}

// The simulator must refuse what a real cluster would take and get wrong, or the other tests prove less.
func TestSimulatorIsStrict(t *testing.T) {
	onSimulators(t, func(r *rig, cluster *doris.Cluster) {
		x := r.create(integer, schema.Type{Kind: schema.Int, Bits: 8})
		for name, spoil := range map[string]func(h http.Header, body string) string{
			"a misspelt delete field": func(_ http.Header, body string) string {
				return strings.NewReplacer("SIGN__", "SIGN", "__op", "_op").Replace(body)
			},
			"a value out of range": func(_ http.Header, body string) string { return strings.Replace(body, `"a":"1"`, `"a":"300"`, 1) },
			"no strict mode":       func(h http.Header, body string) string { h.Del("strict_mode"); return body },
			"an unknown header":    func(h http.Header, body string) string { h.Set("partial_update", "true"); return body },
		} {
			var answer []byte
			r.catch(r.loadOfT, func(_ http.ResponseWriter, request *http.Request, _ http.Handler) {
				body, _ := io.ReadAll(request.Body)
				backEnd, _ := url.JoinPath(cluster.BackEndURL(), request.URL.Path)
				spoilt, _ := http.NewRequest(http.MethodPut, backEnd, strings.NewReader(spoil(request.Header, string(body))))
				spoilt.Header = request.Header
				if response, err := http.DefaultClient.Do(spoilt); err == nil {
					answer, _ = io.ReadAll(response.Body)
					response.Body.Close()
				}
				panic(http.ErrAbortHandler)
			})
			r.requireRetried(x.insert("1", "1"))
			require.Contains(r, string(answer), `"Status":"Fail"`, name)
		}
	})
}
