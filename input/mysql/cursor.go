package mysql

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	gomysql "github.com/go-mysql-org/go-mysql/mysql"

	"github.com/driftless-cdc/driftless/cdc"
	"github.com/driftless-cdc/driftless/cdc/halt"
	"github.com/driftless-cdc/driftless/input/mysql/internal/binlog"
	wire "github.com/driftless-cdc/driftless/internal/wire/mysql"
)

const remedyResnapshot = "`driftless resnapshot --all CONFIG` copies every table afresh and goes on from the end of the log."

// point is a place between two transactions: by position on the same server,
// and by history on any other.
type point struct {
	binlog.Position
	// Born tells the file from one of the same name in a log that was reset.
	Born    uint32         `json:"born"`
	History binlog.History `json:"gtids"`
}

// cursor is this source's part of a checkpoint.
type cursor struct {
	Server string `json:"server"`
	// Delivered follows the last transaction that was handled.
	Delivered point `json:"delivered"`
	// Prepared precedes the oldest XA transaction that was undecided then.
	// Reading resumes there, because its rows are not logged again.
	Prepared *point `json:"prepared,omitempty"`
	// Overlap is where this server's log ended when the input moved to it. Up to
	// there, it can hold transactions that were delivered from the last one.
	Overlap binlog.Position `json:"overlap,omitzero"`
}

// MarshalJSON makes a cursor a json.Marshaler, so that it is encoded only when
// it is saved.
func (c *cursor) MarshalJSON() ([]byte, error) {
	type fields cursor
	return json.Marshal((*fields)(c))
}

// resumePoint is where reading begins.
func (c *cursor) resumePoint() point {
	if c.Prepared != nil {
		return *c.Prepared
	}
	return c.Delivered
}

// resume opens the log at the session's cursor: by position if the server is the
// same and has that file, and otherwise by GTID.
func (s *session) resume(ctx context.Context) (err error) {
	from := s.cursor.resumePoint()
	s.resumed = from
	obstacle := fmt.Errorf("the address leads to another server: the checkpoint is from %s and this is %s", s.cursor.Server, s.server.id)
	if s.cursor.Server == s.server.id {
		s.reader, err = s.server.readFrom(ctx, from.Position)
		switch {
		case err == nil && s.reader.Born == from.Born:
			return nil
		case err == nil:
			return s.lostLog(errAnotherLog)
		case wire.Code(err) != gomysql.ER_MASTER_FATAL_ERROR_READING_BINLOG:
			return s.address.Explain(err)
		}
		obstacle = fmt.Errorf("the source cannot serve its binlog from the checkpoint on, most likely because it was purged: %w", err)
	}
	return s.resumeByHistory(ctx, from.History, obstacle)
}

var errAnotherLog = errors.New("the source has another binlog than the one in the checkpoint: it was reset or restored, or the address leads to another server")

func (s *session) resumeByHistory(ctx context.Context, from binlog.History, obstacle error) error {
	status, err := s.server.logStatus(ctx)
	if err != nil {
		return err
	}
	history, err := s.server.history(ctx)
	switch delivered := s.cursor.Delivered; {
	case err != nil:
		return err
	case s.cursor.Server == s.server.id && status.end.Compare(delivered.Position) < 0:
		return s.lostLog(errAnotherLog)
	case from.String() == "" || !history.Known():
		return s.lostLog(fmt.Errorf("%w; and there is no GTID history to resume by", obstacle))
	case !history.Covers(delivered.History):
		return s.lostLog(fmt.Errorf("%w; and its GTID history %q lacks part of %q, which was delivered", obstacle, history, delivered.History))
	}
	if s.cursor.Prepared != nil {
		// MariaDB's numbers alone do not show that histories agree. The server
		// checks that only for the point that it is asked to read from.
		if s.reader, err = s.server.readAfter(ctx, s.cursor.Delivered.History); err == nil {
			s.reader.Close()
		}
	}
	if err == nil {
		s.reader, err = s.server.readAfter(ctx, from)
	}
	if wire.Code(err) == gomysql.ER_MASTER_FATAL_ERROR_READING_BINLOG {
		return s.lostLog(fmt.Errorf("%w; and it cannot resume by GTID: %w", obstacle, err))
	} else if err != nil {
		return s.address.Explain(err)
	}
	s.log.Infof("Resuming by GTID on %s, after %s.", s.server.id, s.cursor.Delivered.History)
	s.moved, s.resumed = true, point{s.reader.Position, s.reader.Born, from}
	s.cursor = cursor{Server: s.server.id, Delivered: point{s.reader.Position, s.reader.Born, s.cursor.Delivered.History}, Overlap: status.end}
	return nil
}

// checkSameLog is called when the server says that it has nothing to send. After a
// reset of its log it goes on saying so, of the file that it has deleted.
func (s *session) checkSameLog(ctx context.Context) error {
	status, err := s.server.logStatus(ctx)
	if err != nil || status.end == s.reader.Position {
		return err
	}
	if status.end.Compare(s.reader.Position) < 0 {
		return s.lostLog(errAnotherLog)
	}
	probe, err := s.server.readFrom(ctx, binlog.StartOf(s.reader.Position.File))
	if err != nil {
		return fmt.Errorf("look at the binlog file that is being read: %w", err)
	}
	defer probe.Close()
	if probe.Born != s.reader.Born {
		return s.lostLog(errAnotherLog)
	}
	return nil
}

func (s *session) lostLog(cause error) error {
	return &halt.Error{
		Cause: cause, Position: s.cursor.Delivered.String(),
		Remedy: "Connect to a server that has the log from there on. If none has, " + remedyResnapshot,
	}
}

// explainRead classifies an error from reading the log.
func (s *session) explainRead(err error) error {
	if wire.Code(err) == gomysql.ER_MASTER_FATAL_ERROR_READING_BINLOG {
		return s.lostLog(fmt.Errorf("the source cannot serve its binlog: %w", err))
	}
	return s.address.Explain(err)
}

// Spell implements input.Speller.
func (c *cursor) Spell(at cdc.LogPosition) string {
	if position, ok := c.Delivered.FromLog(at); ok {
		return position.String()
	}
	return ""
}
