package main

import (
	"context"
	"database/sql"
	"fmt"
	"math/rand/v2"

	"golang.org/x/sync/errgroup"
)

// workload is what the source holds when a program first runs, and what happens afterwards.
type workload struct {
	name  string
	table table
	// initial is the number of rows that exist at the first run.
	initial int
	// backlog follows the first run. Without one, the first run is the one measured.
	backlog func(context.Context, *sql.DB) error
	// changes is how many the measured run sends, and deletes how many of them are deletes.
	changes, deletes int
}

func workloads(rows int) []workload {
	return []workload{
		{name: "snapshot", table: narrow, initial: rows, changes: rows},
		inserts("inserts", narrow, rows),
		mix(rows/5, rows/10),
		inserts("wide", wide, rows/10),
		inserts("large", large, rows/250),
	}
}

// inserts begins with one row, which gives Debezium's first run something to end on.
func inserts(name string, t table, rows int) workload {
	return workload{
		name: name, table: t, initial: 1, changes: rows,
		backlog: func(ctx context.Context, db *sql.DB) error { return t.fill(ctx, db, 1, rows) },
	}
}

// mix is rounds of the writes of sysbench's oltp_write_only, each a transaction of its own.
func mix(rows, rounds int) workload {
	backlog := func(ctx context.Context, db *sql.DB) error {
		group, ctx := errgroup.WithContext(ctx)
		for writer := range writers {
			group.Go(func() error { return writeMix(ctx, db, writer, rows, rounds) })
		}
		return group.Wait()
	}
	return workload{name: "mix", table: narrow, initial: rows, backlog: backlog, changes: 4 * rounds, deletes: rounds}
}

// writeMix writes one writer's share of the rounds. It keeps to rows of its own, so that each statement changes one.
func writeMix(ctx context.Context, db *sql.DB, writer, rows, rounds int) error {
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	random := rand.New(rand.NewPCG(1, uint64(writer)))
	ownRow := func() int { return random.IntN(rows/writers)*writers + writer }
	for round := writer; round < rounds; round += writers {
		replaced := ownRow()
		for _, statement := range []string{
			fmt.Sprintf("UPDATE %s SET k = k - 1 WHERE id = %d", items, ownRow()),
			fmt.Sprintf("UPDATE %s SET c = '%0120d' WHERE id = %d", items, round, ownRow()),
			fmt.Sprintf("DELETE FROM %s WHERE id = %d", items, replaced),
			narrow.insert(items, replaced, 1),
		} {
			if _, err := conn.ExecContext(ctx, statement); err != nil {
				return err
			}
		}
	}
	return nil
}
