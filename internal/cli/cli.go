// Package cli is the driftless binary: Benthos's command line, with safer
// defaults, an exit code for halts, and commands of its own.
package cli

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/driftless-cdc/driftless/internal/config/pipeline"
)

const binaryName = "driftless"

// Benthos listens on every interface by default, where its API would show the
// pipeline to the network, and in streams mode accept configs from it.
const defaultHTTPAddress = "127.0.0.1:4195"

// exitHalted tells a supervisor that a restart will not help.
const exitHalted = 3

// Main runs the command line and returns the exit code. After a halt it may
// return while the pipeline is still stuck, so the caller must exit.
func Main(ctx context.Context, args []string) int {
	if text := ownAnswer(args); text != "" {
		fmt.Print(text)
		return 0
	}
	limitGarbage()
	run := newRunner()
	finished := make(chan int, 1)
	go func() {
		code, err := service.RunCLIToCode(ctx, append(baseOptions(args, run.hasScreen),
			service.CLIOptAddTeeLogger(slog.New(tee{runner: run})),
			service.CLIOptCustomRunFlags(runFlags(), run.readFlags),
			service.CLIOptOnConfigParse(run.prepare),
			service.CLIOptAddCommand(initCommand()),
			service.CLIOptAddCommand(checkCommand()),
			service.CLIOptAddCommand(statusCommand()),
			service.CLIOptAddCommand(waitCommand()),
			service.CLIOptAddCommand(schemaCommand()),
			service.CLIOptAddCommand(verifyCommand()),
			service.CLIOptAddCommand(resnapshotCommand()),
			service.CLIOptAddCommand(pauseCommand()),
			service.CLIOptAddCommand(resumeCommand()),
			service.CLIOptAddCommand(cutoverCommand()),
			service.CLIOptAddCommand(dropSlotCommand()),
			service.CLIOptAddCommand(hiveDDLCommand()),
			service.CLIOptAddCommand(completionCommand()),
		)...)
		run.closeScreen()
		if err != nil && !run.halted.happened() {
			fmt.Fprintln(os.Stderr, err)
		}
		if code != 0 && !run.halted.happened() {
			pointOutBlanks(args)
		}
		finished <- exitCode(err, code)
	}()

	select {
	case code := <-finished:
		if !run.halted.happened() {
			return code
		}
	case <-run.halted.done:
		run.closeScreen()
		run.endAfterHalt(finished)
	}
	fmt.Fprintf(os.Stderr, "%s halted: %s\n", binaryName, run.forPeople(run.halted.cause.Error()))
	return exitHalted
}

// pointOutBlanks follows a failure with what a config file hides from the eye.
func pointOutBlanks(args []string) {
	for _, path := range pipeline.StreamFiles(args[1:]) {
		if extension := filepath.Ext(path); extension == ".yaml" || extension == ".yml" {
			if hint := pipeline.OddBlank(path); hint != "" {
				fmt.Fprintln(os.Stderr, hint)
			}
		}
	}
}

// baseOptions sets Benthos up. Its own logger is off by default if hasScreen says so, once the flags have been read.
func baseOptions(args []string, hasScreen func() bool) []service.CLIOptFunc {
	version, date := buildStamp().version, buildStamp().date
	return []service.CLIOptFunc{
		service.CLIOptSetArgs(args...),
		service.CLIOptSetBinaryName(binaryName),
		service.CLIOptSetProductName("Driftless"),
		service.CLIOptSetVersion(version, date),
		service.CLIOptSetDefaultConfigPaths(), // A Benthos config on this machine is not meant for us.
		service.CLIOptSetMainSchemaFrom(func() *service.ConfigSchema {
			schema := service.GlobalEnvironment().FullConfigSchema(version, date)
			schema.SetFieldDefault(defaultHTTPAddress, "http", "address")
			if hasScreen() {
				schema.SetFieldDefault("OFF", "logger", "level")
			}
			return schema
		}),
	}
}
