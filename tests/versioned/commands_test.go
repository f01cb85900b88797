package versioned

import (
	"context"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"

	"github.com/driftless-cdc/driftless/tests/pipeline"
	"github.com/driftless-cdc/driftless/tests/scenario"
	"github.com/driftless-cdc/driftless/tests/servers"
)

func command(t *testing.T, dir string, env []string, code int, args ...string) string {
	t.Helper()
	process, err := pipeline.Start(dir, env, args...)
	require.NoError(t, err)
	defer process.Kill()
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	require.NoError(t, process.AwaitExit(ctx, code), process.Log())
	return process.Log()
}

// newBed returns a pipeline from MySQL into the rig's store. From then on, $db is the pipeline's database.
func (r *rig) newBed() *scenario.Bed {
	b := scenario.NewOn(r, strings.TrimPrefix(r.plugin, "cdc_"), servers.Shared(r, servers.MySQL84))
	r.db = b.Source.Name
	return b
}

// TestCommands goes a user's way from init to a repair and a cutover.
func TestCommands(t *testing.T) {
	onEach(t, func(r *rig) {
		b := r.newBed()
		b.Play(`CREATE TABLE t (id VARBINARY(4), at DATETIME(3), total DECIMAL(5, 2), PRIMARY KEY (id, at));
			INSERT INTO t VALUES (x'00ff', '2024-01-31 12:00:00.1', 1.5), ('', '2024-01-31', 2), ('c', '2024-01-31', 3);`)
		source, err := mysql.ParseDSN(b.Source.DSN())
		require.NoError(r, err)
		source.DBName = b.Source.Name
		dir := r.TempDir()
		config := command(r.T, dir, nil, 0, "init", "--source", source.FormatDSN(), "--target", r.target)
		require.Contains(r, config, r.plugin+":")
		require.Contains(r, config, "${TARGET_PASSWORD}")

		check := b.Launch("check")
		b.AwaitExit(check, 0)
		require.Contains(r, check.Log(), "CREATE TABLE IF NOT EXISTS")
		b.Start()
		b.AwaitEqual()
		b.AwaitExit(b.Launch("wait"), 0)
		b.AwaitExit(b.Launch("verify"), 0)
		shown := b.Launch("schema")
		b.AwaitExit(shown, 0)
		require.Contains(r, shown.Log(), "_cdc_position")

		r.exec(strings.Replace(r.update, "$table", r.storage, 1) + " total = 9 WHERE total = 1.5")
		r.exec("DELETE FROM " + r.storage + " WHERE total = 2")
		r.exec("INSERT INTO " + r.storage + " (id, at, _cdc_version) SELECT 'eA==', at, 0 FROM " + r.storage + " WHERE total = 3")
		verify := b.Launch("verify")
		b.AwaitExit(verify, 1)
		for _, finding := range []string{`changed  id="AP8=", at="2024-01-31T12:00:00.100": total`, `missing  id="", at=`, "extra    id="} {
			require.Contains(r, verify.Log(), finding)
		}
		b.AwaitExit(b.Launch("cutover", "--quiet-for", "1ms"), 1)
		b.AwaitExit(b.Launch("verify", "--repair"), 0)
		cutover := b.Launch("cutover", "--quiet-for", "1ms")
		b.AwaitExit(cutover, 0)
		require.Contains(r, strings.Join(strings.Fields(cutover.Log()), " "), "has no sequences to advance")
		b.Finish()
	})
}

func TestATableWithoutAKeyIsRepaired(t *testing.T) {
	servers.Slow(t)
	onEach(t, func(r *rig) {
		b := r.newBed()
		b.Play(`CREATE TABLE t (page VARCHAR(20), n INT);
			INSERT INTO t VALUES ('a', 1), ('a', 1), ('b', 2), ('c', 3), ('c', 3);
			--! start
			--! equal
			--! command {args: [wait], exit: 0}`)
		twin := r.exec("SELECT _cdc_row FROM " + r.storage + " WHERE n = 1")[0]
		b.Play(`--! on target
			DELETE FROM $db.t WHERE _cdc_row = '` + twin + `';
			UPDATE $db.t SET page = 'B' WHERE n = 2;
			--! command {args: [verify], exit: 1, output: [the source has 2 of and the target 1, the source has 0 of and the target 1]}
			--! command {args: [verify, --repair], exit: 0, output: [repaired]}
			--! equal
			DELETE FROM $db.t WHERE n = 3;
			--! on main
			DELETE FROM t WHERE n = 3 LIMIT 1;
			--! log [Copying table $db.t, a deleted row was not in the target]`)
		b.Finish()
	})
}

func TestAValueThatIsTooLargeHaltsOrQuarantines(t *testing.T) {
	servers.Slow(t)
	onEach(t, func(r *rig) {
		b := r.newBed()
		r.createByHand()
		b.Play(`CREATE TABLE t (id INT PRIMARY KEY, a BIGINT);
			CREATE TABLE items (id INT PRIMARY KEY);
			INSERT INTO t VALUES (1, 10), (2, 20);
			--! start
			--! equal
			BEGIN;
			INSERT INTO t VALUES (4711, 5000000000);
			INSERT INTO items VALUES (1), (2);
			COMMIT;
			--! halt [$db.t, column a, id=4711]
			--! start {input: {on_table_fault: quarantine}}
			--! log [$db.t is quarantined, column a]
			DELETE FROM t WHERE id = 1;
			INSERT INTO items VALUES (3);
			--! stop
			--! catch-up
			--! command {args: [status], exit: 0, output: [quarantined, "4711", resnapshot --table $db.t]}`)
		require.Equal(r, []string{"1", "2", "3"}, r.exec("SELECT id FROM $db.items"))
		r.requireRows("id, a", "1|10", "2|20")

		r.exec("ALTER TABLE " + r.storage + " MODIFY COLUMN a BIGINT NULL")
		b.Play(`--! start
			--! command {args: [resnapshot, --table, $db.t], exit: 0}`)
		b.Finish()
	})
}

func TestExampleConfigs(t *testing.T) {
	servers.Need(t)
	args := []string{"lint"}
	for _, name := range []string{"clickhouse", "doris", "starrocks"} {
		path, err := filepath.Abs("../../config/mysql-to-" + name + ".yaml")
		require.NoError(t, err)
		args = append(args, path)
	}
	command(t, t.TempDir(), []string{"MYSQL_DSN=unused", "TARGET_DSN=unused", "CLICKHOUSE_URL=unused"}, 0, args...)
}
