package main

import (
	"maps"
	"path/filepath"
	"slices"
	"testing"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/require"
)

func TestReferenceIsCurrent(t *testing.T) {
	t.Chdir("../../..")
	require.NoError(t, run(check))
}

func TestCheckNamesStalePages(t *testing.T) {
	directory := filepath.Join(t.TempDir(), "reference")
	pages := map[string]string{"in/same.md": "same", "in/changed.md": "new", "added.md": "new"}
	require.ErrorContains(t, check(directory, pages), "is stale")

	require.NoError(t, write(directory, map[string]string{"in/same.md": "same", "in/changed.md": "old", "removed.md": ""}))
	require.ErrorContains(t, check(directory, pages), "(added.md, in/changed.md, removed.md)")

	require.NoError(t, write(directory, pages))
	require.NoError(t, check(directory, pages))
}

func TestRender(t *testing.T) {
	env := service.NewEmptyEnvironment()
	require.NoError(t, env.RegisterBatchInput("stock", service.NewConfigSpec(), nil))
	require.NoError(t, env.RegisterBatchInput("cdc_example", service.NewConfigSpec().Summary("Reads\nthings.").Fields(
		service.NewStringField("dsn").Description("See https://example.com/dsn[the format^] and xref:a:b.adoc[secrets].").Example("user:pass@host").Secret(),
		service.NewStringAnnotatedEnumField("until", map[string]string{"stopped": "For ever."}).Default("stopped").Advanced(),
	), nil))
	// Benthos lists the global exporters in every environment.
	require.NoError(t, env.RegisterMetricsExporter("cdc_prometheus", service.NewConfigSpec(), nil))
	pages, err := render(env)
	require.NoError(t, err)

	require.Equal(t, []string{"README.md", "inputs/cdc_example.md", "metrics/cdc_prometheus.md"}, slices.Sorted(maps.Keys(pages)))
	require.Contains(t, pages["README.md"], "| [`cdc_example`](inputs/cdc_example.md) | Reads things. |")
	for _, want := range []string{
		"See [the format](https://example.com/dsn) and secrets.", "Type: string. Give any secret",
		"dsn: ${DSN}", "    until: stopped\n", "Default: `\"stopped\"`.\n\n- `stopped`: For ever.",
	} {
		require.Contains(t, pages["inputs/cdc_example.md"], want)
	}
}
