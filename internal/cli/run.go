package cli

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/redpanda-data/benthos/v4/public/service"
	ucli "github.com/urfave/cli/v2"

	"github.com/driftless-cdc/driftless/cdc/halt"
	"github.com/driftless-cdc/driftless/internal/apply"
	"github.com/driftless-cdc/driftless/internal/capture/cascade"
	"github.com/driftless-cdc/driftless/internal/config/pipeline"
	"github.com/driftless-cdc/driftless/internal/continuity"
	"github.com/driftless-cdc/driftless/internal/operator"
	"github.com/driftless-cdc/driftless/internal/ops/console"
	"github.com/driftless-cdc/driftless/internal/ops/terminal"
	"github.com/driftless-cdc/driftless/internal/pace"
	"github.com/driftless-cdc/driftless/internal/parcel"
)

// runner is what this binary adds to Benthos's run and streams commands.
type runner struct {
	halted  firstHalt
	command *ucli.Context
	log     console.Log
	// console is nil without --console.
	console *console.Live
	// screen is nil unless a person is watching.
	screen atomic.Pointer[terminal.Screen]
	// watched has the inputs that the screen shows.
	watched atomic.Pointer[operator.Hub]
}

func newRunner() *runner { return &runner{halted: firstHalt{done: make(chan struct{})}} }

func (r *runner) readFlags(command *ucli.Context) error {
	r.command = command
	r.openScreen()
	return nil
}

// prepare is called once the config is parsed, before any component is built.
func (r *runner) prepare(parsed *service.ParsedConfig) error {
	if r.command == nil {
		return nil // Benthos's studio command, which gives the hook no config.
	}
	res := parsed.Resources()
	config, err := readConfig(r.command, parsed)
	if err != nil {
		return err
	}
	if r.command.Bool(flagStayHalted) && inheritedBool(r.command, flagWatcher) {
		return errors.New("--stay-halted cannot be used with --watcher, which would go on applying edits after the halt")
	}
	if err := errors.Join(r.guardAPI(parsed), r.startAudit(config, res), r.startConsole(config, res)); err != nil {
		return err
	}
	isStranger := func(output *pipeline.Component) bool { return apply.Plugins[output.Name].Spec == nil }
	// A stream that is added later, or an edit, can bring any output.
	if r.streamsMode() || inheritedBool(r.command, flagWatcher) || slices.ContainsFunc(config.FinalOutputs(), isStranger) {
		continuity.NoteStranger(res)
	}
	if r.streamsMode() {
		// No handler is installed: a halted stream parks and its siblings go on.
		return admitStreams(res.Logger(), config, r.command.Args().Slice())
	}
	if r.hasScreen() {
		r.watched.Store(operator.HubOf(res))
		go r.screen.Load().ShowCopies(r.command.Context, r.watched.Load())
	}
	halt.Handle(res, r.raiseHalt)
	if inheritedBool(r.command, flagWatcher) {
		go r.reviewEdits(r.command.Context, r.refusalsInFiles())
	} else { // An edit could change the route or the processors.
		cascade.SetRoute(res, config.Route())
		if config.AllowsRemovals(func(output string) bool { return apply.Plugins[output].NewTables != nil }) {
			continuity.AllowRemovals(res)
		}
		// A template can have a name like ours, and processors that the config does not show.
		if len(inherited(r.command, flagTemplates)) == 0 && config.IsDirect(func(output string) bool { return apply.Plugins[output].Spec != nil }) {
			parcel.Allow(res)
		}
	}
	return admit(res.Logger(), config)
}

func (r *runner) streamsMode() bool { return r.command.Command.Name == "streams" }

func admit(log *service.Logger, config *pipeline.Config) error {
	review := config.Review()
	for _, warning := range review.Warnings {
		log.Warnf("%s", warning)
	}
	return review.Err()
}

func admitStreams(log *service.Logger, shared *pipeline.Config, patterns []string) error {
	streams, err := readStreams(shared, patterns)
	for _, stream := range streams {
		err = errors.Join(err, admit(log, stream))
	}
	return err
}

// Benthos applies an edit once the file has been quiet for a second.
const editPoll = 200 * time.Millisecond

// reviewEdits halts before --watcher applies an edit that would have been
// refused at the start. Benthos has no hook for reloads, so it polls. What the
// files held at the start is excused: --set must have overridden it.
func (r *runner) reviewEdits(ctx context.Context, excused []string) {
	for suspect := false; pace.Sleep(ctx, editPoll) == nil; {
		refusals := slices.DeleteFunc(r.refusalsInFiles(), func(refusal string) bool { return slices.Contains(excused, refusal) })
		// A file may be half written, so a refusal counts once it is seen twice.
		if len(refusals) > 0 && suspect {
			r.raiseHalt(pipeline.Review{Refusals: refusals}.Err())
			return
		}
		suspect = len(refusals) > 0
	}
}

func (r *runner) refusalsInFiles() []string {
	config, err := r.readMainFile()
	if err != nil {
		return nil // Benthos rejects an unreadable edit, and keeps the pipeline running.
	}
	return config.Review().Refusals
}
