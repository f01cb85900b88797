// Package snapshot copies tables beside the stream. A first copy and a re-copy are the same job: send
// every row, and then sweep away the rows that were not sent.
package snapshot

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/redpanda-data/benthos/v4/public/service"
	"golang.org/x/sync/errgroup"

	"github.com/driftless-cdc/driftless/cdc"
	"github.com/driftless-cdc/driftless/cdc/halt"
	"github.com/driftless-cdc/driftless/cdc/schema"
	"github.com/driftless-cdc/driftless/input"
	"github.com/driftless-cdc/driftless/input/spill"
	"github.com/driftless-cdc/driftless/internal/capture/cascade"
	"github.com/driftless-cdc/driftless/internal/capture/checkpoint"
	"github.com/driftless-cdc/driftless/internal/capture/config"
	"github.com/driftless-cdc/driftless/internal/capture/ledger"
	"github.com/driftless-cdc/driftless/internal/capture/replica"
	"github.com/driftless-cdc/driftless/internal/capture/sequence"
	"github.com/driftless-cdc/driftless/internal/capture/status"
	"github.com/driftless-cdc/driftless/internal/pace"
	"github.com/driftless-cdc/driftless/internal/parcel"
	"github.com/driftless-cdc/driftless/internal/wire/stall"
	"github.com/driftless-cdc/driftless/internal/wire/turnstile"
)

// Copier works through the ledger's queue of copies.
type Copier struct {
	Config    *config.Config
	Reader    input.Reader
	Sequencer *sequence.Sequencer
	Ledger    *ledger.Ledger
	Cascades  *cascade.Book
	Monitor   *status.Monitor
	Res       *service.Resources
	Log       *service.Logger

	// buffers has one for each chunk that may be read or held at once.
	buffers chan *spill.Buffer
	// copied has the passes that wait for their sweeps.
	copied chan copied
	// visible is a position up to which reads are known to see every commit.
	visible atomic.Pointer[cdc.LogPosition]
	// largeRows is shared by the reads of all chunks.
	largeRows turnstile.Turnstile
	// running ends with the run. A job's own context ends sooner if the job is replaced.
	running context.Context
	// opened is where the log ended when the run began. No copy begins before the stream is there:
	// an earlier run may have sent rows up to it, and a lower floor would spare them from the sweep.
	opened cdc.LogPosition
}

// Run copies tables until that fails or ctx ends.
func (c *Copier) Run(ctx context.Context) (err error) {
	if c.opened, err = c.Reader.End(ctx); err != nil {
		return err
	}
	c.largeRows = turnstile.New()
	group, ctx := errgroup.WithContext(ctx)
	c.buffers, c.running = make(chan *spill.Buffer, c.Config.Parallelism), ctx
	c.copied = make(chan copied, parcel.MaxGroup)
	group.Go(func() error { return c.keepSweeping(ctx) })
	for range c.Config.Parallelism {
		c.buffers <- c.Config.Spill.NewBuffer()
		group.Go(func() error { return c.work(ctx) })
	}
	return group.Wait()
}

func (c *Copier) work(ctx context.Context) error {
	for ctx.Err() == nil {
		jobCtx, job := c.Ledger.NextCopy(ctx)
		if job == nil {
			select {
			case <-c.Ledger.Queued:
			case <-ctx.Done():
			}
			continue
		}
		pace.Wake(c.Ledger.Queued) // there may be more, for the other workers
		if err := c.copy(jobCtx, job); err != nil && jobCtx.Err() == nil {
			return err
		}
	}
	return context.Cause(ctx)
}

func (c *Copier) copy(ctx context.Context, job *ledger.Job) error {
	for {
		p := &pass{copier: c, job: job, reader: c.Reader}
		err := p.run(ctx)
		if down, ok := errors.AsType[*replica.Unreachable](err); ok && ctx.Err() == nil {
			err = &input.Postponed{For: fmt.Sprintf("the replica under snapshot.dsn to answer (%v)", down.Cause)}
		}
		if cause, ok := errors.AsType[*input.Postponed](err); ok {
			return p.postpone(ctx, cause)
		}
		if cause := err; halt.Is(err) && !p.confirmed {
			// The read may only have met DDL that the stream has yet to reach.
			err = p.atEnd(ctx, func(*sequence.Turn) error { return cause })
		}
		if !errors.Is(err, sequence.ErrOutdated) {
			return err
		}
	}
}

// pass copies a table under one definition, from where its job stands.
type pass struct {
	copier *Copier
	job    *ledger.Job
	watch  *sequence.Watch
	// reader is where the rows come from, which may be a replica.
	reader input.Reader
	// confirmed says that the error which ended the pass was not caused by DDL.
	confirmed bool
}

func (p *pass) run(ctx context.Context) error {
	c := p.copier
	progress, err := p.begin(ctx)
	if err != nil || p.watch == nil {
		return err
	}
	table := p.watch.Definition
	if err := p.watch.Filter.Refusal(table.Name); err != nil {
		return err
	}
	if progress.Keys != nil && len(table.Key) > 0 {
		return p.repair(ctx, progress.Keys)
	}
	if len(table.Key) == 0 {
		if err := pace.Sleep(ctx, time.Until(p.watch.GraceEnd)); err != nil {
			return err
		}
	}
	// The survey, too, must see the rows that the stream has passed.
	if err := c.awaitVisible(ctx, p.watch.Since); err != nil {
		return err
	}
	survey, err := c.Reader.Survey(ctx, table)
	if err != nil {
		return err
	}
	if c.Config.ReplicaDSN != "" {
		// This follows the survey, which may have waited for transactions that the log lacks.
		standby, err := c.openReplica(ctx, table.Name)
		if err != nil {
			return err
		}
		defer standby.Close()
		p.reader = standby
	}
	c.Ledger.Resume(p.job)
	if len(table.Key) == 0 {
		return p.copyKeyless(ctx, survey)
	}
	progress = c.Ledger.UpdateCopy(p.job, func(saved *checkpoint.Copy) {
		saved.Estimate = survey.Rows
		if saved.Order != survey.Order {
			saved.Order, saved.After, saved.Rows = survey.Order, nil, 0
		}
	})
	report := startProgress(c.Log, c.Monitor, p.job.Origin, table.Name, progress)
	if err := p.sendChunks(ctx, progress.After, report); err != nil {
		return err
	}
	select {
	case c.copied <- copied{pass: p, sweep: sequence.Sweep{Watch: p.watch, Floor: progress.Floor}, report: report, replaced: ctx.Done()}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// awaitVisible returns once reads see every commit up to a position. It asks only if an earlier answer does not tell.
func (c *Copier) awaitVisible(ctx context.Context, position cdc.LogPosition) error {
	if known := c.visible.Load(); known != nil && *known >= position {
		return nil
	}
	visible, err := input.AwaitVisible(ctx, c.Reader, position, c.Log)
	if err == nil {
		c.visible.Store(&visible)
	}
	return err
}

// openReplica returns once the replica has caught up.
func (c *Copier) openReplica(ctx context.Context, table schema.Name) (*replica.Reader, error) {
	standby, err := replica.Open(ctx, c.Reader, c.Config.ReplicaDSN)
	if err != nil {
		return nil, err
	}
	const listedAfter = 2 * time.Second
	waits := stall.New(c.Res, "the copy of "+table.String(), 4*listedAfter)
	defer waits.Await("the replica under snapshot.dsn to catch up")()
	if err := standby.CatchUp(ctx, c.Log); err != nil {
		standby.Close()
		return nil, err
	}
	return standby, nil
}

// begin starts to watch the table and sets the floor of a new copy. It ends the job if the table is gone.
func (p *pass) begin(ctx context.Context) (progress checkpoint.Copy, err error) {
	err = p.copier.Sequencer.At(ctx, p.copier.opened, func(turn *sequence.Turn) error {
		if p.watch = turn.Watch(p.job.Origin); p.watch == nil {
			p.copier.Ledger.FinishCopy(p.job)
			return nil
		}
		if p.copier.Ledger.WillCopyAll(p.job.Origin) {
			p.copier.Cascades.CopyBegins(p.watch.Definition.Name)
		}
		progress = p.copier.Ledger.UpdateCopy(p.job, func(saved *checkpoint.Copy) {
			if saved.Floor == "" {
				saved.Floor = turn.NextPosition()
			}
		})
		return nil
	})
	return progress, err
}

// finish ends the job.
func (p *pass) finish(turn *sequence.Turn) {
	turn.Unwatch(p.watch)
	p.copier.Cascades.CopyEnds(p.watch.Definition.Name)
	p.copier.Ledger.FinishCopy(p.job)
}

// finishUnless ends the job, unless its last step failed.
func (p *pass) finishUnless(turn *sequence.Turn, err error) error {
	if err == nil {
		p.finish(turn)
	}
	return err
}

// whenCurrent takes the turn once the stream has reached a position. It returns
// sequence.ErrOutdated instead if the table had DDL on the way.
func (p *pass) whenCurrent(ctx context.Context, position cdc.LogPosition, do func(*sequence.Turn) error) error {
	return p.copier.Sequencer.At(ctx, position, func(turn *sequence.Turn) error {
		if turn.Outdated(p.watch) {
			return sequence.ErrOutdated
		}
		err := do(turn)
		p.confirmed = err != nil
		return err
	})
}

// atEnd is whenCurrent for the log's present end.
func (p *pass) atEnd(ctx context.Context, do func(*sequence.Turn) error) error {
	end, err := input.ExactEnd(ctx, p.copier.Reader)
	if err != nil {
		return err
	}
	return p.whenCurrent(ctx, end, do)
}
