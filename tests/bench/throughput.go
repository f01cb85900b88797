package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/driftless-cdc/driftless/tests/servers"
)

// contender is a program and a kind of target.
type contender struct {
	name string
	// enter does what must come before the backlog, and returns the runs.
	enter func(context.Context, *trial) ([]attempt, error)
	// peer names the contender that it is compared with.
	peer string
	// bare names the plainest way to write the same rows into the same kind of target.
	bare string
	// limit names the contender that reads the same rows and writes nothing.
	limit string
	// released says that every release of ours can enter it.
	released bool
	// suits is nil for one that takes every source and workload.
	suits func(*engine, workload) bool
}

// attempt is one run, which checks its rows.
type attempt func(context.Context) (cost, error)

const (
	byCopy          = "postgres-by-copy"
	byDebeziumJDBC  = "postgres-by-debezium"
	byDebeziumKafka = "kafka-by-debezium"
	byDrop          = "drop"
)

var contenders = []contender{
	{name: byCopy, enter: eachRun(enterCopy), suits: func(_ *engine, w workload) bool { return w.deletes == 0 }},
	{name: "postgres", enter: eachRun(enterWarehouse), peer: byDebeziumJDBC, bare: byCopy, released: true},
	{name: byDebeziumJDBC, enter: enterDebeziumJDBC, suits: func(e *engine, _ workload) bool { return e == mysql }},
	{name: "kafka-debezium_json", enter: eachRun(enterKafka("debezium_json")), peer: byDebeziumKafka, released: true},
	{name: byDebeziumKafka, enter: enterDebeziumKafka},
	{name: "kafka-native", enter: eachRun(enterKafka("native")), suits: isPlain, released: true},
	{name: "hudi", enter: eachRun(enterHudi), suits: isPlain, released: true},
	{name: byDrop, enter: eachRun(enterDrop), suits: isPlain},
	{name: byRowBinary, enter: eachRun(enterRowBinary), suits: isPlain},
	{name: "clickhouse", enter: eachRun(enterClickHouse("")), suits: isPlain, bare: byRowBinary, limit: byDrop},
	{name: "clickhouse-large-loads", enter: eachRun(enterClickHouse(largeLoads)), suits: isPlain, bare: byRowBinary, limit: byDrop},
	{name: "verify", enter: eachRun(enterVerify), suits: func(_ *engine, w workload) bool { return w.backlog == nil }, released: true},
	{name: byInsert, enter: eachRun(enterInsert), suits: isPlain},
	{name: "mysql", enter: eachRun(enterMySQL), suits: isPlain, bare: byInsert, limit: byDrop},
}

func isPlain(e *engine, w workload) bool {
	return e == mysql && (w.name == "snapshot" || w.name == "inserts")
}

func eachRun(enter func(context.Context, *trial) (attempt, error)) func(context.Context, *trial) ([]attempt, error) {
	return func(ctx context.Context, t *trial) (attempts []attempt, err error) {
		attempts = make([]attempt, t.runs)
		for i := 0; err == nil && i < t.runs; i++ {
			attempts[i], err = enter(ctx, t)
		}
		return attempts, err
	}
}

// trial is one workload on one source, whose rows and log every contender reads.
type trial struct {
	*rig
	workload
	runs   int
	broker func() (*servers.Kafka, error)
}

func (b bench) throughput(ctx context.Context) error {
	var started *servers.Kafka
	broker := sync.OnceValues(func() (_ *servers.Kafka, err error) {
		started, err = servers.StartKafka(ctx)
		return started, err
	})
	defer func() {
		if started != nil {
			started.Stop()
		}
	}()
	for _, e := range engines {
		for _, w := range workloads(b.rows) {
			name := e.name + "/" + w.name
			field := slices.DeleteFunc(slices.Clone(contenders), func(c contender) bool {
				return c.suits != nil && !c.suits(e, w) || !b.only.MatchString(name+"/"+c.name)
			})
			if len(field) == 0 {
				continue
			}
			err := withRig(ctx, name, e, func(ctx context.Context, r *rig) error {
				return (&trial{rig: r, workload: w, runs: b.runs, broker: broker}).race(ctx, withOtherBuild(field))
			})
			if err != nil {
				return err
			}
		}
	}
	return b.documents(ctx, broker)
}

func (t *trial) race(ctx context.Context, field []contender) error {
	db := t.source.DB
	if err := errors.Join(exec(ctx, db, t.table.create(t.engine, items)), t.table.fill(ctx, db, 0, t.initial)); err != nil {
		return err
	}
	return t.compete(ctx, field, func() (err error) {
		if t.backlog != nil {
			err = t.backlog(ctx, db)
		}
		return errors.Join(err, exec(ctx, db, t.engine.settle...))
	})
}

// compete lets the contenders take turns, so that a slow minute hits them alike.
func (t *trial) compete(ctx context.Context, field []contender, writeBacklog func() error) (err error) {
	attempts := make([][]attempt, len(field))
	for i, c := range field {
		if attempts[i], err = c.enter(ctx, t); err != nil {
			return fmt.Errorf("prepare %s: %w", c.name, err)
		}
	}
	if err := writeBacklog(); err != nil {
		return err
	}
	costs := map[string][]cost{}
	for run := range t.runs {
		for i, c := range field {
			spent, err := attempts[i][run](ctx)
			if err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
			costs[c.name] = append(costs[c.name], spent)
		}
	}
	return t.report(field, costs)
}

func (t *trial) report(field []contender, costs map[string][]cost) error {
	report := newReport("%s, %d changes\trows/s\tCPU s\tpeak MiB\ttimes a bare load\ttimes the read alone\tagainst Debezium: rows/s, rows per CPU s, memory\tbusy cores", t.rig.name, t.changes)
	for _, c := range field {
		own := costs[c.name]
		ratio := func(to string, measure func(cost) float64) float64 {
			return figuresOf(own, measure).median() / figuresOf(costs[to], measure).median()
		}
		cells := make([]string, 8)
		cells[0], cells[1] = c.name, figuresOf(own, func(c cost) float64 { return float64(t.changes) / c.seconds() }).show(0)
		if own[0].cpu > 0 {
			cells[2], cells[3] = figuresOf(own, cost.cpuSeconds).show(1), figuresOf(own, cost.peakMiB).show(0)
		}
		if costs[c.bare] != nil {
			cells[4] = fmt.Sprintf("%.2f", ratio(c.bare, cost.seconds))
		}
		if costs[c.limit] != nil {
			cells[5] = fmt.Sprintf("%.2f", ratio(c.limit, cost.seconds))
		}
		if costs[c.peer] != nil {
			cells[6] = fmt.Sprintf("%.1f, %.1f, %.2f", 1/ratio(c.peer, cost.seconds), 1/ratio(c.peer, cost.cpuSeconds), ratio(c.peer, cost.peakMiB))
		}
		if own[0].machine > 0 {
			cells[7] = figuresOf(own, cost.busyCores).show(2)
		}
		fmt.Fprintln(report, strings.Join(cells, "\t"))
	}
	return report.Flush()
}

func enterCopy(_ context.Context, t *trial) (attempt, error) {
	return func(ctx context.Context) (spent cost, err error) {
		w, err := t.newWarehouse(ctx, emptyDatabase)
		if err != nil {
			return spent, err
		}
		spent, err = t.table.bareCopy(ctx, w, t.changes)
		return spent, errors.Join(err, w.drop(ctx))
	}, nil
}
