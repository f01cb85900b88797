package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	ucli "github.com/urfave/cli/v2"
)

const introduction = `Driftless copies a database's tables into a target, and then follows its log.
The target equals the source, or the pipeline stops and says why.

Usage: driftless COMMAND [options] CONFIG

For example:
  driftless init --source 'cdc:secret@tcp(db:3306)/shop' \
    --target 'postgres://etl:secret@dw/analytics' --output pipeline.yaml
  export SOURCE_PASSWORD=secret TARGET_PASSWORD=secret
  driftless check pipeline.yaml
  driftless run --audit 24h --console 127.0.0.1:4196 pipeline.yaml
  driftless status pipeline.yaml
`

const runDescription = `Copies the tables, and then follows the source's log until it is stopped. It resumes from
its checkpoint after any kind of stop. The exit code is 3 after a halt, which a restart
rarely cures.

  driftless run --audit 24h --console 127.0.0.1:4196 pipeline.yaml`

// commandGroups orders the help. A command that is in no group comes last.
var commandGroups = []struct {
	title string
	names []string
}{
	{"Set up", []string{"init", "check", "create"}},
	{"Run and watch", []string{"run", "status", "wait", "verify", "schema"}},
	{"Change a running pipeline", []string{"pause", "resume", "resnapshot", "cutover", "drop-slot"}},
}

// Benthos builds the application and its own commands, and has no option for their help. So the
// help is changed on its way out.
func init() {
	printStock := ucli.HelpPrinter
	ucli.HelpPrinter = func(out io.Writer, template string, subject any) {
		switch subject := subject.(type) {
		case *ucli.App:
			printOverview(out, subject)
			return
		case *ucli.Command:
			describeAsOurs(subject)
		}
		printStock(out, template, subject)
	}
}

func describeAsOurs(command *ucli.Command) {
	switch command.Name {
	case "run":
		command.Usage, command.Description, command.UsageText = "Run a pipeline", runDescription, binaryName+" run [options] CONFIG"
	case "create":
		command.Usage = "Print a config to fill in, without connecting to anything"
		command.Description = "Without arguments it prints a mirror from MySQL to PostgreSQL. Otherwise it lists every field of\n" +
			"the components that you name, as inputs/processors/outputs:\n\n  driftless create cdc_postgres/cdc_route/cdc_postgres"
	case "blobl":
		command.Usage = "Run a Bloblang mapping on documents from the standard input"
	}
}

func printOverview(out io.Writer, app *ucli.App) {
	var c columns
	rest := app.VisibleCommands()
	list := func(command *ucli.Command) {
		describeAsOurs(command)
		c.row("  "+command.Name, command.Usage)
	}
	for _, group := range commandGroups {
		c.row()
		c.row(group.title + ":")
		for _, name := range group.names {
			if i := slices.IndexFunc(rest, func(command *ucli.Command) bool { return command.Name == name }); i >= 0 {
				list(rest[i])
				rest = slices.Delete(rest, i, i+1)
			}
		}
	}
	c.row()
	c.row("More:")
	for _, command := range rest {
		list(command)
	}
	_, _ = fmt.Fprint(out, introduction, c.String(), "\n`driftless COMMAND --help` explains a command, and `driftless --version` names this build.\n")
}

const starterConfig = `# A mirror from MySQL to PostgreSQL. "driftless init" writes one for your own databases,
# and "driftless create cdc_postgres//cdc_hudi" lists every field of other components.
input:
  cdc_mysql:
    dsn: ${MYSQL_DSN} # cdc:secret@tcp(localhost:3306)/
    include: ['shop\..*'] # regular expressions for the whole of schema.table
    checkpoint_cache: state

output:
  cdc_postgres:
    dsn: ${POSTGRES_DSN} # postgres://etl:secret@localhost:5432/warehouse

# The checkpoint. It must outlive the process.
cache_resources:
  - label: state
    cdc_file: { directory: ./state }
`

// ownAnswer returns what to print for a command line that Benthos would answer as a general
// stream processor, or "" for any other.
func ownAnswer(args []string) string {
	switch strings.Join(args[1:], " ") {
	case "create", "create --small", "create -s":
		return starterConfig
	case "--version", "-v":
		stamp := buildStamp()
		return fmt.Sprintf("Version: %s\nDate: %s\nCommit: %s\n", stamp.version, stamp.date, stamp.commit)
	}
	return ""
}
