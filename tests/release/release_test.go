// Package release tests the archive and the Debian package as a user receives them.
package release

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/driftless-cdc/driftless/tests/pipeline"
	"github.com/driftless-cdc/driftless/tests/scenario"
	"github.com/driftless-cdc/driftless/tests/servers"
)

func TestMain(m *testing.M) { servers.Main(m) }

func run(t *testing.T, dir string, env []string, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return string(output)
}

func only(t *testing.T, pattern string) string {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	require.NoError(t, err)
	require.Len(t, paths, 1, pattern)
	return paths[0]
}

// TestPackages packs the binary of the other tests, since `make dist` compiles everything anew.
func TestPackages(t *testing.T) {
	servers.Need(t)
	root, err := pipeline.Root()
	require.NoError(t, err)
	binary, err := pipeline.Binary()
	require.NoError(t, err)
	dist := t.TempDir()
	run(t, root, []string{"DRIFTLESS_HOST_BINARY=" + binary, "DRIFTLESS_GZIP_LEVEL=1"}, "release/package.sh", binary, "linux", runtime.GOARCH, dist)

	t.Run("archive", func(t *testing.T) {
		dir := t.TempDir()
		run(t, dir, nil, "tar", "--strip-components=1", "-xf", only(t, dist+"/*.tar.gz"))
		require.Contains(t, run(t, dir, nil, "cat", "THIRD_PARTY_LICENSES"), "==== github.com/jackc/pgx/v5 v")
		mirror(t, filepath.Join(dir, "pipeline.yaml"), filepath.Join(dir, "driftless"), "run", "pipeline.yaml")
	})
	t.Run("package", func(t *testing.T) {
		dir := t.TempDir()
		run(t, dir, nil, "dpkg-deb", "--extract", only(t, dist+"/*.deb"), ".")
		// The unit's own command line is run, with its paths moved into the directory.
		unit := run(t, dir, nil, "cat", "usr/lib/systemd/system/driftless.service")
		flags := regexp.MustCompile(`DRIFTLESS_FLAGS=(.*)"`).FindStringSubmatch(unit)[1]
		start := regexp.MustCompile(`ExecStart=(.*)`).FindStringSubmatch(unit)[1]
		words := strings.Fields(strings.NewReplacer("$DRIFTLESS_FLAGS", flags, "/usr/", dir+"/usr/", "/etc/", dir+"/etc/").Replace(start))
		mirror(t, words[len(words)-1], words[0], words[1:]...)
	})
}

func TestVersionNamesTheCommit(t *testing.T) {
	servers.Need(t)
	root, err := pipeline.Root()
	require.NoError(t, err)
	gitDir, _ := exec.Command("git", "-C", root, "rev-parse", "--git-dir").Output()
	if string(gitDir) != ".git\n" || os.Getenv("DRIFTLESS_TEST_BINARY") != "" {
		t.Skip("the binary was not built in a clone that git can read")
	}
	binary, err := pipeline.Binary()
	require.NoError(t, err)
	require.Regexp(t, `^Version: v\d+\.\d+\.\d+\S*\nDate: 2\S+\nCommit: `+run(t, root, nil, "git", "rev-parse", "HEAD")+`$`, run(t, root, nil, binary, "--version"))
}

// mirror has a binary write a config, and run it until it has caught up.
func mirror(t *testing.T, config, binary string, args ...string) {
	b := scenario.New(t, servers.Shared(t, servers.Postgres), servers.Shared(t, servers.MySQL84))
	b.Play("CREATE TABLE orders (id INT PRIMARY KEY);\nINSERT INTO orders VALUES (1), (2);")
	dir := filepath.Dir(config)
	text := strings.NewReplacer(`shop\.`, b.Source.Name+`\.`, "    checkpoint_cache:", "    until: caught_up\n    checkpoint_cache:").Replace(run(t, dir, nil, binary, "create"))
	require.NoError(t, os.WriteFile(config, []byte(text+"http: {enabled: false}\n"), 0o600))
	run(t, dir, []string{"MYSQL_DSN=" + b.Source.DSN(), "POSTGRES_DSN=" + b.Target.DSN()}, binary, args...)
	b.AwaitEqual()
}
