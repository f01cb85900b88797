// Package embed_test runs the plugins in a Benthos build of someone else's.
package embed_test

import (
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftless-cdc/driftless/tests/compare"
	"github.com/driftless-cdc/driftless/tests/internal/child"
	"github.com/driftless-cdc/driftless/tests/pipeline"
	"github.com/driftless-cdc/driftless/tests/servers"
)

const (
	module         = "github.com/driftless-cdc/driftless"
	patience, poll = time.Minute, 100 * time.Millisecond
)

func TestMain(m *testing.M) { servers.Main(m) }

func TestCustomBuildMirrorsAndParks(t *testing.T) {
	j := newJob(t)
	execute(t, j.source, "CREATE TABLE "+j.table+" (id int PRIMARY KEY, qty int, note varchar(20))")
	execute(t, j.source, "INSERT INTO "+j.table+" VALUES (1, 10, 'copied'), (2, 20, 'doomed'), (3, 30, NULL)")

	running := j.start()
	j.awaitEqual()
	execute(t, j.source, "UPDATE "+j.table+" SET id = 4, note = '订单' WHERE id = 3")
	execute(t, j.source, "DELETE FROM "+j.table+" WHERE id = 2")
	execute(t, j.source, "ALTER TABLE "+j.table+" ADD paid date")
	execute(t, j.source, "INSERT INTO "+j.table+" VALUES (5, 50, 'streamed', '2024-01-31')")
	j.awaitEqual()
	j.awaitReady(http.StatusOK)

	execute(t, j.target, "ALTER TABLE "+j.table+" ADD CONSTRAINT small_orders CHECK (qty < 100)")
	execute(t, j.source, "INSERT INTO "+j.table+" VALUES (6, 100000, 'too many', NULL)")
	j.awaitReady(http.StatusServiceUnavailable, j.table, "small_orders")
	require.False(t, running.Exited())
	running.Signal(syscall.SIGTERM)
	require.Zero(t, running.Wait().ExitCode())

	execute(t, j.target, "ALTER TABLE "+j.table+" DROP CONSTRAINT small_orders")
	j.start()
	j.awaitEqual()
}

// The target has only the public packages to import, since the module is someone else's.
func TestATargetInAnotherModulePassesTheSuite(t *testing.T) {
	servers.Need(t)
	root, err := pipeline.Root()
	require.NoError(t, err)
	sources := []string{filepath.Join(root, "output", "memory_test.go"), "testdata/target_test.go"}
	_, output := inNewModule(t, root, sources, "test", "-vet=off", "-v", ".")
	require.Contains(t, output, "--- PASS: TestContract/swap_columns/crashed")
}

func TestManualShowsTheTestedProgram(t *testing.T) {
	require.Contains(t, readFile(t, "../../docs/how-to/embed.md"), readFile(t, "testdata/main.go"))
}

// job is the example pipeline in a custom build, on a database of its own.
type job struct {
	t                        *testing.T
	source, target           *servers.Server
	database, table          string
	dir, config, httpAddress string
}

func newJob(t *testing.T) *job {
	root, err := pipeline.Root()
	require.NoError(t, err)
	port, err := servers.FreePort()
	require.NoError(t, err)
	dir, _ := inNewModule(t, root, []string{"testdata/main.go"}, "build", "-o", "custom", ".")
	j := &job{
		t: t, dir: dir,
		source: servers.Shared(t, servers.MySQL84), target: servers.Shared(t, servers.Postgres),
		database:    "embed_" + strings.ToLower(rand.Text()[:8]),
		config:      filepath.Join(root, "config", "mysql-to-postgres.yaml"),
		httpAddress: fmt.Sprint("127.0.0.1:", port),
	}
	j.table = j.database + ".orders"
	execute(t, j.source, "CREATE DATABASE "+j.database)
	t.Cleanup(func() {
		execute(t, j.source, "DROP DATABASE "+j.database)
		execute(t, j.target, "DROP SCHEMA IF EXISTS "+j.database+" CASCADE")
	})
	return j
}

// inNewModule runs a go command in a module outside the checkout. The module
// starts from our own requirements, so nothing is downloaded or compiled twice.
func inNewModule(t *testing.T, root string, sources []string, command ...string) (dir, output string) {
	dir = t.TempDir()
	for _, path := range append(sources, filepath.Join(root, "go.mod"), filepath.Join(root, "go.sum")) {
		require.NoError(t, os.WriteFile(filepath.Join(dir, filepath.Base(path)), []byte(readFile(t, path)), 0o600))
	}
	for _, args := range [][]string{
		{"mod", "edit", "-module=example.com/custom", "-require=" + module + "@v0.0.0", "-replace=" + module + "=" + root},
		command,
	} {
		cmd := exec.CommandContext(t.Context(), "go", args...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "CGO_ENABLED=0", "GOWORK=off")
		printed, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", printed)
		output = string(printed)
	}
	return dir, output
}

func (j *job) start() *child.Process {
	cmd := exec.Command("./custom", "run", "--set", "http.address="+j.httpAddress,
		"--set", "input.cdc_mysql.name="+j.database, "--set", "input.cdc_mysql.include.0="+j.database+`\..*`, j.config)
	cmd.Dir, cmd.Env = j.dir, append(os.Environ(), "MYSQL_DSN="+j.source.DSN(""), "POSTGRES_DSN="+j.target.DSN(""))
	cmd.Stdout = j.t.Output()
	cmd.Stderr = cmd.Stdout
	process, err := child.Start(cmd, syscall.SIGKILL, "")
	require.NoError(j.t, err)
	j.t.Cleanup(func() {
		process.Signal(syscall.SIGKILL)
		process.Wait()
	})
	return process
}

func (j *job) awaitEqual() {
	j.t.Helper()
	require.EventuallyWithT(j.t, func(t *assert.CollectT) {
		require.NoError(t, compare.Equal(j.t.Context(), compare.MySQL(j.source.DB()), compare.Postgres(j.target.DB()), j.database, compare.Options{}))
	}, patience, poll)
}

func (j *job) awaitReady(status int, mentions ...string) {
	j.t.Helper()
	require.EventuallyWithT(j.t, func(t *assert.CollectT) {
		response, err := http.Get("http://" + j.httpAddress + "/ready")
		require.NoError(t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		require.Equal(t, status, response.StatusCode, "%s", body)
		for _, text := range mentions {
			require.Contains(t, string(body), text)
		}
	}, patience, poll)
}

func execute(t *testing.T, server *servers.Server, statement string) {
	t.Helper()
	_, err := server.DB().Exec(statement)
	require.NoError(t, err, statement)
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}
