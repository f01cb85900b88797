package sqlserver

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/driftless-cdc/driftless/cdc"
	"github.com/driftless-cdc/driftless/cdc/preflight"
	"github.com/driftless-cdc/driftless/input/internal/sqlread"
	"github.com/driftless-cdc/driftless/internal/pace"
)

// jobState is what can be seen of the capture job, in the server's time.
type jobState struct {
	head
	group group
	// committed is when the last captured commit was made.
	committed time.Time
	// active is the last sign of life. A failed scan is none, nor is one that may have been held back.
	active time.Time
	// The last scan that found nothing left to capture. Consecutive ones share a
	// row, so they may be told apart only by their count.
	idle struct {
		session, count int
		started        time.Time
	}
}

func (s *session) readJob(ctx context.Context, on sqlread.Querier) (j jobState, err error) {
	// The group comes first, so that a scan which begins after the head's time is as free as it says.
	if s.database.secondary { // which is shown neither scans nor other replicas
		j.group = group{member: true, secondary: true}
	} else if j.group, err = readGroup(ctx, on); err != nil {
		return j, err
	}
	if j.head, err = readHead(ctx, on); err != nil {
		return j, err
	}
	last, err := lastCommit(ctx, on, j.lsn)
	if err != nil {
		return j, err
	}
	j.committed = j.instant(last.wall)
	j.active = j.committed
	var session, transactions, emptyScans int
	var started time.Time
	var ended sql.NullTime
	err = ask(`SELECT session_id, start_time, end_time, tran_count, empty_scan_count FROM sys.dm_cdc_log_scan_sessions
		WHERE session_id > 0 AND error_count = 0 ORDER BY session_id`).each(ctx, on, func() error {
		unfinished := !ended.Valid || ended.Time.Before(started)
		if unfinished { // it may have been killed, so only its start is a sign of life
			ended.Time = started
		}
		if at := j.instant(ended.Time); at.After(j.active) && !j.mayBeHeld() {
			j.active = at
		}
		if transactions == 0 && !unfinished {
			j.idle.session, j.idle.count, j.idle.started = session, emptyScans, j.instant(started)
		}
		return nil
	}, &session, &started, &ended, &transactions, &emptyScans)
	return j, err
}

func (j jobState) mayBeHeld() bool { return !j.group.released(j.group) }

// capturedPast reports whether the captured commits reach beyond an earlier look.
func (j jobState) capturedPast(earlier jobState) bool {
	if earlier.group.seen { // a mark's time need not be that of its place in the log
		return !earlier.group.committed.after(j.lsn)
	}
	return j.committed.After(earlier.now)
}

// scannedSince reports whether a scan that began after an earlier look found nothing left.
func (j jobState) scannedSince(earlier jobState) bool {
	// The first scan to end after that look may have begun before it.
	scannedTwice := j.idle.session == earlier.idle.session && j.idle.count >= earlier.idle.count+2 ||
		j.idle.session > earlier.idle.session && j.idle.count >= 2
	return j.lsn != lsn{} && (j.idle.started.After(earlier.now) || scannedTwice)
}

// stalled returns a finding if the job has not been heard of for too long.
func (j jobState) stalled(timeout time.Duration) *preflight.Finding {
	if j.now.Sub(j.active) <= timeout {
		return nil
	}
	const remedyJob = "Start SQL Server Agent and run `EXEC sys.sp_cdc_start_job` on the primary. After a failover, first run " +
		"`EXEC sys.sp_cdc_add_job @job_type = N'capture'`. If the job fails, `SELECT * FROM sys.dm_cdc_errors` says why. " +
		"If it is at work on a large transaction, wait, or raise capture_timeout."
	if j.mayBeHeld() {
		return &preflight.Finding{
			Problem: fmt.Sprintf("nothing has been captured for over %s, and a secondary replica may be holding the capture job back", timeout),
			Fix:     remedyGroup + " If all are well: " + remedyJob,
		}
	}
	return &preflight.Finding{
		Problem: fmt.Sprintf("the capture job has not scanned the log to its end for over %s, so changes are not reaching the change tables", timeout),
		Fix:     remedyJob,
	}
}

// requireCapture keeps a job that is stopped or held back from looking like a quiet database. The
// error is no halt, because nothing is lost and the job may come back.
func (s *session) requireCapture(ctx context.Context, on sqlread.Querier) error {
	_, err := s.liveJob(ctx, on)
	return err
}

func (s *session) liveJob(ctx context.Context, on sqlread.Querier) (jobState, error) {
	j, err := s.readJob(ctx, on)
	if err != nil {
		return j, err
	}
	return j, s.requireLive(j)
}

// requireLive is requireCapture for a state that has been read already.
func (s *session) requireLive(j jobState) error {
	if stall := j.stalled(s.captureTimeout); stall != nil {
		return fmt.Errorf("%s. %s", stall.Problem, stall.Fix)
	}
	return s.reporter.Enforce(j.group.check())
}

// captureWait is a wait for the job to capture all that was committed before a look.
type captureWait struct {
	first jobState
	// free becomes the earliest look at which no secondary lacked those commits.
	free jobState
}

// isOver takes a later look.
func (w *captureWait) isOver(j jobState) bool {
	released := w.free.group.released(w.first.group)
	over := j.capturedPast(w.first) || released && j.scannedSince(w.free)
	if !released {
		w.free = j
	}
	return over
}

// awaitCapture returns a head that has everything committed before the call.
func (s *session) awaitCapture(ctx context.Context, on sqlread.Querier) (head, error) {
	first, err := s.liveJob(ctx, on)
	wait := captureWait{first, first}
	for told := first.now; err == nil; {
		if err = pace.Sleep(ctx, s.pollInterval); err != nil {
			break
		}
		var j jobState
		if j, err = s.liveJob(ctx, on); err != nil {
			break
		}
		if wait.isOver(j) {
			return readHead(ctx, on) // the scan may have ended after j's head was read
		}
		if j.now.Sub(told) > 30*time.Second {
			told = j.now
			s.log.Warn("Still waiting for the capture job to catch up. In an availability group it waits for every secondary, and a quiet database may show progress only at the job's next periodic mark.")
		}
	}
	return head{}, err
}

// progress says that a pass which started at some time found the tables up to date at an LSN.
type progress struct {
	started time.Time
	at      lsn
}

// ExactEnd implements input.ExactEnder. It also waits for the stream, because some
// changes show only in the catalogue and have no LSN.
func (s *session) ExactEnd(ctx context.Context) (cdc.LogPosition, error) {
	defer s.stalls.Await("the capture job to reach the end of the log")()
	h, err := s.awaitCapture(ctx, s.pool)
	for asked := time.Now(); err == nil; err = pace.Sleep(ctx, s.pollInterval/4) {
		if p := s.progress.Load(); p != nil && p.started.After(asked) && !h.lsn.after(p.at) {
			return h.lsn.position(0), nil
		}
	}
	return "", err
}
