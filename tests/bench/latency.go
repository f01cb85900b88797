package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	rowsPerSecond = 2000
	latencyRows   = 10 * rowsPerSecond
	// One connection to MySQL cannot commit that often.
	writers = 8
)

// latency times single-row transactions from just before they are sent to the
// source until a query on the target has returned them.
func (b bench) latency(ctx context.Context, r *rig) error {
	m, w, err := r.newWarehouseMirror(ctx)
	if err = errors.Join(err, exec(ctx, r.source.DB, narrow.create(r.engine, items))); err != nil {
		return err
	}
	defer w.Close()
	if _, err := m.catchUp(ctx); err != nil {
		return err
	}
	process, err := m.follow()
	if err != nil {
		return err
	}
	defer process.Kill()

	const warmUp = 100
	if _, err := timeRows(ctx, w, 0, warmUp); err != nil {
		return err
	}
	runs, elapsed := make([]timedRows, b.runs), stopwatch()
	own, err := usageDuring(process.Process, func() (err error) {
		for i := 0; err == nil && i < len(runs); i++ {
			runs[i], err = timeRows(ctx, w, warmUp+i*latencyRows, latencyRows)
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("%w\n%s", err, process.Log())
	}
	report := newReport("%s\trows/s\tp50 ms\tp99 ms\tmax ms\tbusy cores\tof which the pipeline's", r.name)
	fmt.Fprintf(report, "commit to visible\t%s\t%s\t%s\t%s\t%.2f\t%.2f\n", figuresOf(runs, func(t timedRows) float64 { return t.rate }).show(0),
		millis(runs, 0.5), millis(runs, 0.99), millis(runs, 1), elapsed().busyCores(), own.cores)
	return errors.Join(w.equalsSource(ctx), report.Flush())
}

type timedRows struct {
	// rate is what the writers achieved.
	rate float64
	// delays is sorted.
	delays []time.Duration
}

// millis shows the delay that a share of each run's rows stayed within.
func millis(runs []timedRows, share float64) string {
	return figuresOf(runs, func(t timedRows) float64 { return t.delays[int(share*float64(len(t.delays)-1))].Seconds() * 1000 }).show(0)
}

func timeRows(ctx context.Context, w warehouse, first, rows int) (timedRows, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	sent, seen := make([]time.Time, rows), make([]time.Time, rows)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return watchRows(ctx, w, first, seen) })
	began := time.Now()
	for writer := range writers {
		group.Go(func() error {
			conn, err := w.rig.source.DB.Conn(ctx)
			if err != nil {
				return err
			}
			defer conn.Close()
			for i := writer; i < rows && err == nil; i += writers {
				time.Sleep(time.Until(began.Add(time.Duration(i) * time.Second / rowsPerSecond)))
				sent[i] = time.Now()
				_, err = conn.ExecContext(ctx, narrow.insert(items, first+i, 1))
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return timedRows{}, err
	}
	timed := timedRows{rate: float64(rows-1) / slices.MaxFunc(sent, time.Time.Compare).Sub(began).Seconds()}
	for i := range sent {
		timed.delays = append(timed.delays, seen[i].Sub(sent[i]))
	}
	slices.Sort(timed.delays)
	return timed, nil
}

// watchRows notes when each row is first seen. Lanes let later rows overtake.
func watchRows(ctx context.Context, w warehouse, first int, seen []time.Time) error {
	for oldest := 0; oldest < len(seen); time.Sleep(2 * time.Millisecond) {
		result, err := w.QueryContext(ctx, "SELECT id FROM "+items+" WHERE id BETWEEN $1 AND $2", first+oldest, first+len(seen)-1)
		if err != nil {
			return err
		}
		for id := 0; result.Next() && result.Scan(&id) == nil; {
			if seen[id-first].IsZero() {
				seen[id-first] = time.Now()
			}
		}
		if err := errors.Join(result.Close(), result.Err()); err != nil {
			return err
		}
		for oldest < len(seen) && !seen[oldest].IsZero() {
			oldest++
		}
	}
	return nil
}
