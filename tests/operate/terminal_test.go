package operate

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/driftless-cdc/driftless/tests/internal/child"
	"github.com/driftless-cdc/driftless/tests/pipeline"
	"github.com/driftless-cdc/driftless/tests/servers"
)

// onTerminal runs the binary on a terminal that util-linux's script provides, and returns what is written to it.
func onTerminal(t *testing.T, dir string, env []string, args string) func() string {
	binary, err := pipeline.Binary()
	require.NoError(t, err)
	record := filepath.Join(t.TempDir(), "screen")
	cmd := exec.Command("script", "--quiet", "--flush", "--command", `exec "$BINARY" `+args, record)
	cmd.Dir, cmd.Env = dir, append(append(os.Environ(), env...), "BINARY="+binary, "TERM=xterm", "SHELL=/bin/sh")
	process, err := child.Start(cmd, syscall.SIGTERM, "")
	require.NoError(t, err)
	t.Cleanup(func() {
		process.Signal(syscall.SIGTERM)
		process.Wait()
	})
	return func() string {
		screen, _ := os.ReadFile(record)
		return string(screen)
	}
}

func TestOnATerminal(t *testing.T) {
	b := newBed(t)
	b.Play("CREATE TABLE stock (id INT PRIMARY KEY) SELECT n AS id FROM $numbers(1000);")
	dir := t.TempDir()
	config := strings.Replace(command(t, dir, nil, 0, "create"), `shop\.`, b.Source.Name+`\.`, 1)
	config += "rate_limit_resources: [{label: slow, local: {count: 1, interval: 300ms}}]\nhttp: {enabled: false}\n"
	require.NoError(t, os.WriteFile(filepath.Join(dir, "pipeline.yaml"), []byte(config), 0o600))
	env := []string{"MYSQL_DSN=" + b.Source.DSN(), "POSTGRES_DSN=" + b.Target.DSN()}

	run := onTerminal(t, dir, env, "run -s input.cdc_mysql.snapshot.rate_limit=slow -s input.cdc_mysql.snapshot.chunk_rows=100 -s input.cdc_mysql.keyless_tables=halt pipeline.yaml")
	awaitText(t, run, `\.stock +█*░+ +\d+%`, `Copied table \w+\.stock: 1000 rows`)
	require.NotContains(t, run(), "path=")
	require.Regexp(t, `Capturing 1 tables from position \w+\.\d{6}:\d+\.`, run())

	awaitText(t, onTerminal(t, dir, env, "status --watch pipeline.yaml"), `(?s)Position +\w+\.\d{6}:\d+.*Position`)
	require.Regexp(t, `Position +\d{10}:\d{12}`, command(t, dir, env, 0, "status", "pipeline.yaml"))

	b.Play("ALTER TABLE stock DROP PRIMARY KEY;\nINSERT INTO stock VALUES (0);")
	awaitText(t, run, `driftless halted: .*position \w+\.\d{6}:\d+\)`)

	asJSON := onTerminal(t, dir, env, "run -s logger.format=json pipeline.yaml")
	awaitText(t, asJSON, `"msg":"Capturing 1 tables from position \d{10}:\d{12}\."`)
	require.NotContains(t, asJSON(), "\x1b")
}

func TestUnitTestOfProcessors(t *testing.T) {
	servers.Need(t)
	page, err := os.ReadFile("../../docs/how-to/route-and-normalize.md")
	require.NoError(t, err)
	_, section, _ := strings.Cut(string(page), "## Testing a config")
	example := strings.Split(section, "```")[1]
	dir := t.TempDir()
	test := func(config string, code int) string {
		require.NoError(t, os.WriteFile(filepath.Join(dir, "pipeline.yaml"), []byte(strings.TrimPrefix(config, "yaml")), 0o600))
		return command(t, dir, nil, code, "test", "pipeline.yaml")
	}
	require.Contains(t, test(example, 0), "succeeded")
	require.Contains(t, test(strings.Replace(example, "drop: [ssn]", "drop: []", 1), 1), "ssn")
	require.Contains(t, test(strings.Replace(example, "id int64", "id serial", 1), 1), `"serial" is not a type`)
}
