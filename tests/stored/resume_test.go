package stored

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/driftless-cdc/driftless/tests/compare"
	"github.com/driftless-cdc/driftless/tests/internal/lake"
)

func TestStored(t *testing.T) {
	if edition, writing := NewEdition(); writing {
		writeEdition(t, edition)
		require.False(t, t.Failed(), "remove the incomplete edition")
	}
	Each(t, func(t *testing.T, edition string) {
		t.Run("postgres", func(t *testing.T) {
			from := goOn(t, restorePostgresSource(t, filepath.Join(edition, "postgres")))
			t.Run("newer", func(t *testing.T) { refusesNewerRows(t, edition, from) })
			t.Run("warehouse", func(t *testing.T) {
				resumesIntoWarehouse(t, restoreFolder(t, edition, "postgres-to-warehouse", from.env), compare.Postgres(from.db))
			})
		})
		t.Run("mysql", func(t *testing.T) {
			from := goOn(t, restoreMySQL(t, filepath.Join(edition, "mysql")))
			t.Run("newer", func(t *testing.T) { refusesNewerFiles(t, edition, from) })
			t.Run("warehouse", func(t *testing.T) {
				// The log since the checkpoint is replayed without its last update. The target
				// has that one already, and keeps it only by skipping the one before.
				f := restoreFolder(t, edition, "mysql-to-warehouse", from.env, "WITHHOLD=newer")
				require.Contains(t, resumesIntoWarehouse(t, f, compare.MySQL(from.db)), "An update was withheld")
			})
			t.Run("kafka", func(t *testing.T) { resumesThroughKafka(t, edition, from) })
			t.Run("hudi", func(t *testing.T) { resumesIntoHudi(t, edition, from) })
			resumesCRM(t, edition, from)
		})
	})
}

// untouched shows a copy of orders, which would give the row a new position.
const untouched = "SELECT _cdc_origin, _cdc_position FROM shop.orders WHERE id = 1"

var copying = regexp.MustCompile(`Copying table ([\w.]+), about`)

// newCopies returns the tables whose copy began in a run.
func newCopies(log string) (tables []string) {
	for _, match := range copying.FindAllStringSubmatch(log, -1) {
		tables = append(tables, match[1])
	}
	return tables
}

func resumesIntoWarehouse(t *testing.T, f *folder, source compare.Database) (log string) {
	target := restoreWarehouse(t, f)
	const copied = "SELECT _cdc_position FROM shop.archive WHERE id = 2"
	order, archived := query(t, target.db, untouched), query(t, target.db, copied)

	log = f.catchUp()
	ignored := compare.Options{Ignore: []string{"orders.secret", "customers.email"}}
	require.NoError(t, compare.Equal(t.Context(), source, compare.Postgres(target.db), "shop", ignored))
	require.Equal(t, []string{"shop.prices"}, newCopies(log), "only the pending request starts a copy")
	require.Contains(t, log, "Resuming the copy of table shop.archive after 12 ")
	require.Equal(t, archived, query(t, target.db, copied), "a finished chunk is not read again")
	require.Equal(t, order, query(t, target.db, untouched))
	require.Empty(t, query(t, target.db, "SELECT table_name FROM information_schema.columns WHERE column_name = 'secret'"), "the added column is still ignored")
	require.Equal(t, []string{"Ada | ada@example.com", "Bo | bo@example.com", "Cy | NULL"},
		query(t, target.db, "SELECT full_name, email FROM shop.customers ORDER BY id"), "the drop is still ignored, and a rename finds its column")
	refusesNewerBookmark(f, target, "version")
	return log
}

// ordersAndPrices is what the pipelines into Kafka and Hudi carry.
var ordersAndPrices = compare.Options{Ignore: []string{"orders.secret"}, Absent: []string{"customers", "archive"}}

func resumesThroughKafka(t *testing.T, edition string, from source) {
	kafka := newBroker(t)
	capture := restoreFolder(t, edition, "mysql-to-kafka", from.env, kafka.env)
	topics := decode[[]topic](t, read(t, capture.dir, topicsFile))
	ids := kafka.restore(topics)
	if len(ids) > 0 {
		replaceInCheckpoint(capture, ids)
	}
	require.Empty(t, newCopies(capture.catchUp()))
	equal := func(target warehouse) error {
		return compare.Equal(t.Context(), compare.MySQL(from.db), compare.Postgres(target.db), "shop", ordersAndPrices)
	}

	fresh := newWarehouse(t)
	restoreFolder(t, edition, "kafka-to-warehouse", kafka.env, fresh.env, "GROUP=newcomer").catchUp()
	require.NoError(t, equal(fresh), "a new group reads old and new records")

	// These come again, as after a retry. The target's positions and floor must keep them out.
	for _, text := range []string{`"older"`, `"truncated"`} {
		kafka.produce(findRecord(t, topics, text))
	}
	applier := restoreFolder(t, edition, "kafka-to-warehouse", kafka.env)
	dump := strings.NewReplacer(ids...).Replace(string(read(t, applier.dir, warehouseFile)))
	require.NoError(t, os.WriteFile(filepath.Join(applier.dir, warehouseFile), []byte(dump), 0o600))
	target := restoreWarehouse(t, applier)
	order := query(t, target.db, untouched)
	applier.catchUp()
	require.NoError(t, equal(target))
	require.Equal(t, order, query(t, target.db, untouched))

	refusesNewerBookmark(applier, target, "cdc_version")
	t.Run("newer", func(t *testing.T) { refusesNewerRecords(t, kafka, topics, applier) })
}

func resumesIntoHudi(t *testing.T, edition string, from source) {
	python, err := lake.StartPython(t.Context())
	require.NoError(t, err)
	defer python.Stop()
	requireEqual := func(t *testing.T, f *folder) {
		require.NoError(t, compare.Equal(t.Context(), compare.MySQL(from.db), compare.Hudi(filepath.Join(f.dir, "lake"), python.Ask), "shop", ordersAndPrices))
	}
	// resume has this version compact the stored base and log files, or add logs to them.
	resume := func(t *testing.T, name string, compact bool) *folder {
		f := restoreFolder(t, edition, name, from.env)
		if compact {
			f.env = append(f.env, "COMPACT_AFTER=1")
		}
		require.Empty(t, newCopies(f.catchUp()))
		require.Equal(t, compact, slices.ContainsFunc(f.files(), func(path string) bool { return strings.HasSuffix(path, ".compaction.requested") }))
		return f
	}

	t.Run("6", func(t *testing.T) { requireEqual(t, resume(t, "mysql-to-hudi-6", false)) })
	t.Run("6-compacted", func(t *testing.T) { requireEqual(t, resume(t, "mysql-to-hudi-6", true)) })
	t.Run("4-compacted", func(t *testing.T) {
		f := resume(t, "mysql-to-hudi-4", true)
		f.command("verify")
		// The Python reader refuses version 4, but once the logs are compacted only the number differs.
		for _, table := range []string{"orders", "prices"} {
			path := filepath.Join(f.dir, "lake", "shop", table, ".hoodie", "hoodie.properties")
			require.NoError(t, os.WriteFile(path, replace(t, read(t, path), `hoodie.table.version=4`, "hoodie.table.version=6"), 0o600))
		}
		requireEqual(t, f)
	})
}

// replace fails if there is nothing to replace.
func replace(t *testing.T, content []byte, pattern, with string) []byte {
	t.Helper()
	require.Regexp(t, pattern, string(content))
	return regexp.MustCompile(pattern).ReplaceAll(content, []byte(with))
}
