package cli

import (
	"context"
	"log/slog"
	"os"
	"regexp"
	"slices"
	"strings"

	ucli "github.com/urfave/cli/v2"
	"golang.org/x/term"

	"github.com/driftless-cdc/driftless/internal/ops/console"
	"github.com/driftless-cdc/driftless/internal/ops/terminal"
)

// flagLogLevel is Benthos's.
const flagLogLevel = "log.level"

func onTerminal() bool { return term.IsTerminal(int(os.Stdout.Fd())) && os.Getenv("TERM") != "dumb" }

var loggerSection = regexp.MustCompile(`\blogger["']?\s*:`)

// wantsScreen reports whether a person is watching a run, and has said nothing about its log.
func wantsScreen(command *ucli.Context) bool {
	config, err := os.ReadFile(command.Args().First())
	return err == nil && command.Command.Name == "run" && onTerminal() && !loggerSection.Match(config) &&
		!slices.ContainsFunc(command.Lineage(), func(level *ucli.Context) bool { return level.IsSet(flagLogLevel) }) &&
		!slices.ContainsFunc(inherited(command, flagSet), func(set string) bool { return strings.HasPrefix(set, "logger") })
}

// tee is a slog.Handler that passes Benthos's log to the console, and to the screen if there is one.
type tee struct {
	*runner
	attributes []slog.Attr
}

func (t tee) Enabled(ctx context.Context, level slog.Level) bool { return t.log.Enabled(ctx, level) }

func (t tee) Handle(ctx context.Context, record slog.Record) error {
	if screen := t.screen.Load(); screen != nil {
		screen.Print(record.Time, record.Level, t.forPeople(console.MessageOf(record)), t.attributes)
	}
	return t.log.Handle(ctx, record)
}

func (t tee) WithAttrs(attributes []slog.Attr) slog.Handler {
	return tee{t.runner, slices.Concat(t.attributes, attributes)}
}

func (t tee) WithGroup(string) slog.Handler { return t }

// openScreen is called before Benthos reads the config, whose own logger is then off by default.
func (r *runner) openScreen() {
	if wantsScreen(r.command) {
		r.screen.Store(terminal.NewScreen(os.Stdout))
	}
}

// forPeople gives a message's positions as the source spells them, if a person is watching.
func (r *runner) forPeople(message string) string {
	if hub := r.watched.Load(); hub != nil {
		return hub.Respell(message)
	}
	return message
}

func (r *runner) hasScreen() bool { return r.screen.Load() != nil }

func (r *runner) closeScreen() {
	if screen := r.screen.Load(); screen != nil {
		screen.Close()
	}
}
