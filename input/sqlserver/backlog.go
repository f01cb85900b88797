package sqlserver

import (
	"context"
	"slices"
	"time"
)

// maxBacklogLooks bounds what is kept while the job stands still. The oldest and the newest looks stay,
// so a job that is further behind than half as many seconds can seem to be even more so.
const maxBacklogLooks = 3600

// backlog follows how far the capture job is behind, by our own clock.
type backlog struct {
	looks    []backlogLook
	captured time.Time
}

type backlogLook struct {
	captureWait
	asked time.Time
}

// LoggedTo implements input.Trailer.
func (s *session) LoggedTo(ctx context.Context) (time.Time, error) {
	asked := time.Now()
	j, err := s.readJob(ctx, s.pool)
	if err != nil {
		return time.Time{}, err
	}
	b, passed := &s.backlog, 0
	for i := range b.looks {
		if b.looks[i].isOver(j) {
			b.captured, passed = b.looks[i].asked, i+1
		}
	}
	b.looks = append(b.looks[passed:], backlogLook{captureWait{j, j}, asked})
	if len(b.looks) > maxBacklogLooks {
		b.looks = slices.Delete(b.looks, maxBacklogLooks/2, maxBacklogLooks/2+1)
	}
	if p := s.progress.Load(); p != nil && p.at == j.lsn {
		err = s.requireLive(j) // With nothing left to read, a stopped job would look like a quiet database.
	}
	return b.captured, err
}
