package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/driftless-cdc/driftless/tests/pipeline"
)

// Apart from what a caller adds, every setting is the default.
const configTemplate = `
http: {enabled: false}
input:
  cdc_%s: {dsn: %q, name: %s, include: ['` + schema + `\..*'], checkpoint_cache: state, until: '${UNTIL:caught_up}', %s}
output: {%s}
cache_resources:
  - {label: state, cdc_file: {directory: ./state}}
`

// mirror is one of our pipelines, in a directory of its own.
type mirror struct{ dir, binary string }

const configFile = "pipeline.yaml"

func (r *rig) newMirror(input, output string) (mirror, error) {
	return r.newMirrorOf(r.source.DSN, input, output)
}

func (r *rig) newMirrorOf(sourceDSN, input, output string) (mirror, error) {
	name := r.newName()
	m := mirror{filepath.Join(r.dir, name), r.binary}
	config := fmt.Appendf(nil, configTemplate, r.engine.name, sourceDSN, name, input, output)
	return m, errors.Join(os.Mkdir(m.dir, 0o700), os.WriteFile(filepath.Join(m.dir, configFile), config, 0o600))
}

func (r *rig) newWarehouseMirror(ctx context.Context) (mirror, warehouse, error) {
	w, err := r.newWarehouse(ctx, emptyDatabase)
	if err != nil {
		return mirror{}, w, err
	}
	m, err := r.newMirror("", fmt.Sprintf("cdc_postgres: {dsn: %q}", w.dsn()))
	return m, w, err
}

// follow starts the pipeline, for the caller to kill.
func (m mirror) follow() (*pipeline.Process, error) {
	return pipeline.Start(m.dir, []string{"UNTIL=stopped"}, "run", configFile)
}

// catchUp runs the pipeline to the end of the log.
func (m mirror) catchUp(ctx context.Context) (cost, error) { return m.measure(ctx, "run") }

// measure runs a command that must succeed. Start-up and exit count towards its cost.
func (m mirror) measure(ctx context.Context, command string) (cost, error) {
	elapsed := stopwatch()
	process, err := pipeline.StartBinary(m.binary, m.dir, nil, command, configFile)
	if err != nil {
		return cost{}, err
	}
	defer process.Kill()
	peak := watchMemory(process.Process)
	if err := process.AwaitExit(ctx, 0); err != nil {
		return cost{}, fmt.Errorf("%w\n%s", err, process.Log())
	}
	state := process.Wait()
	spent := elapsed()
	spent.cpu, spent.peakBytes = state.UserTime()+state.SystemTime(), <-peak
	return spent, nil
}

// enter makes the run that comes before a backlog, and returns the one after it.
func (m mirror) enter(ctx context.Context, t *trial, check func(context.Context) error) (_ attempt, err error) {
	if t.backlog != nil {
		_, err = m.catchUp(ctx)
	}
	return func(ctx context.Context) (cost, error) {
		spent, err := m.catchUp(ctx)
		if err != nil {
			return spent, err
		}
		return spent, check(ctx)
	}, err
}

func enterWarehouse(ctx context.Context, t *trial) (attempt, error) {
	m, w, err := t.newWarehouseMirror(ctx)
	if err != nil {
		return nil, err
	}
	return m.enter(ctx, t, func(ctx context.Context) error { return errors.Join(w.equalsSource(ctx), w.drop(ctx)) })
}

// enterDrop shows the source's own limit. It keeps no rows that could be checked.
func enterDrop(ctx context.Context, t *trial) (attempt, error) {
	m, err := t.newMirror("", "drop: {}")
	if err != nil {
		return nil, err
	}
	return m.enter(ctx, t, func(context.Context) error { return nil })
}

func enterVerify(ctx context.Context, t *trial) (attempt, error) {
	m, w, err := t.newWarehouseMirror(ctx)
	return func(ctx context.Context) (cost, error) {
		if _, err := m.catchUp(ctx); err != nil {
			return cost{}, err
		}
		spent, err := m.measure(ctx, "verify")
		return spent, errors.Join(err, w.drop(ctx))
	}, err
}

func enterKafka(format string) func(context.Context, *trial) (attempt, error) {
	return func(ctx context.Context, t *trial) (attempt, error) {
		topic, err := t.newTopic(ctx)
		if err != nil {
			return nil, err
		}
		input, output, records := "", "", t.changes
		if format == "debezium_json" {
			input, output, records = t.engine.forDebezium.input, t.engine.forDebezium.output, t.changes+t.deletes
		}
		m, err := t.newMirror(input, fmt.Sprintf("cdc_kafka: {seed_brokers: [%q], topic: %s, format: %s, %s}", topic.broker.Addr, topic.name(), format, output))
		if err != nil {
			return nil, err
		}
		if t.backlog != nil {
			records += t.initial
		}
		return m.enter(ctx, t, func(ctx context.Context) error { return topic.check(ctx, rowHashes{}, records) })
	}
}
