package state

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/driftless-cdc/driftless/cdc"
	"github.com/driftless-cdc/driftless/cdc/schema"
	wire "github.com/driftless-cdc/driftless/internal/wire/mysql"
	"github.com/driftless-cdc/driftless/output"
	"github.com/driftless-cdc/driftless/output/mysql/internal/dialect"
)

// Fences are kept apart by epoch, because unrelated pipelines may share an
// input's name. A binding's own epoch keeps out the earlier ones.
func ofEpoch(f cdc.Fence) string {
	return fmt.Sprintf("input = %s AND epoch = %d", dialect.Literal(f.Input), f.Epoch)
}

// newestRun is the lane that every claim raises first. So of two runs that claim at once, the earlier
// sees the later, or has stored its lane in time to be fenced.
const newestRun = -1

// Claim registers a lane, and fences every lane of the runs before it. Each statement commits by
// itself, so a process that freezes here holds no lock.
func (s *Store) Claim(ctx context.Context, f cdc.Fence) error {
	register := fmt.Sprintf("INSERT INTO %s (input, epoch, lane, run) VALUES (%s, %d, ", s.Table("fences"), dialect.Literal(f.Input), f.Epoch)
	err := s.Exec(ctx,
		register+fmt.Sprintf("%d, %d) ON DUPLICATE KEY UPDATE run = GREATEST(run, %[2]d)", newestRun, f.Run),
		fmt.Sprintf("UPDATE %s SET batch = 0, run = %d WHERE %s AND run < %[2]d", s.Table("fences"), f.Run, ofEpoch(f)),
		register+fmt.Sprintf("%d, %d) ON DUPLICATE KEY UPDATE lane = lane", f.Lane, f.Run))
	if err != nil {
		return err
	}
	later, err := s.Conn.Strings(ctx, fmt.Sprintf("SELECT 1 FROM %s WHERE %s AND run > %d", s.Table("fences"), ofEpoch(f), f.Run))
	if len(later) > 0 {
		return output.ErrFenced
	}
	return err
}

// Transact opens a transaction that holds and advances the fences.
func (s *Store) Transact(ctx context.Context, fences []cdc.Fence) error {
	statements := []string{"BEGIN"}
	for _, f := range fences {
		// The count of writes makes the row change, which is all that the server reports.
		statements = append(statements, "DO "+s.acquire(s.label(f), 5), fmt.Sprintf(
			"UPDATE %s SET batch = %d, writes = writes + 1, written = GREATEST(written, %d), bookmark = %s WHERE %s AND lane = %d AND run = %d AND batch <= %[2]d AND written >= %[8]d",
			s.Table("fences"), f.Batch, f.Written, dialect.Literal(f.Bookmark), ofEpoch(f), f.Lane, f.Run, f.Follows))
	}
	advanced, err := s.Run(ctx, statements...)
	if err == nil && advanced != uint64(len(fences)) {
		return output.ErrFenced
	}
	return err
}

// Fences returns the stored fence of each of an input's lanes, in every epoch.
func (s *Store) Fences(ctx context.Context, input string) (fences []cdc.Fence, err error) {
	rows, err := s.Conn.Strings(ctx, fmt.Sprintf("SELECT CONCAT_WS(' ', epoch, lane, run, batch, written), bookmark FROM %s WHERE input = %s AND lane <> %d",
		s.Table("fences"), dialect.Literal(input), newestRun))
	for _, row := range rows {
		f := cdc.Fence{Input: input, Bookmark: row[1]}
		if _, err := fmt.Sscan(row[0], &f.Epoch, &f.Lane, &f.Run, &f.Batch, &f.Written); err != nil {
			return nil, err
		}
		fences = append(fences, f)
	}
	return fences, err
}

// lockName fits anything into the 64 characters of a user lock's name, and quotes it.
func lockName(parts ...string) string {
	return fmt.Sprintf("'driftless %.20x'", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
}

// label names the lock by which a successor finds the connection that writes for a fence.
func (s *Store) label(f cdc.Fence) string {
	return lockName(s.Database, f.Input, fmt.Sprint(f.Epoch, f.Run, f.Lane))
}

// acquire returns the expression that takes a lock. Release gives it up.
func (s *Store) acquire(name string, seconds int) string {
	s.locks = append(s.locks, name)
	return fmt.Sprintf("GET_LOCK(%s, %d)", name, seconds)
}

// Lock keeps other sessions from changing the tables. The lock outlasts commits, and the client's
// death too, for as long as the server works on its ALTER TABLE.
func (s *Store) Lock(ctx context.Context, tables []schema.Name) error {
	const seconds = 30
	names := make([]string, len(tables))
	for i, table := range tables {
		names[i] = wire.QuoteTable(table)
	}
	for _, table := range slices.Sorted(slices.Values(names)) {
		rows, err := s.Conn.Strings(ctx, "SELECT "+s.acquire(lockName(table), seconds))
		if err != nil {
			return err
		}
		if rows[0][0] != "1" {
			return fmt.Errorf("another session has been changing table %s for %d seconds", table, seconds)
		}
	}
	return nil
}

// Release rolls back, and gives up every lock.
func (s *Store) Release(ctx context.Context) error {
	if len(s.locks) == 0 {
		return nil
	}
	release := "DO " + dialect.Join(s.locks, ", ", func(name string) string { return "RELEASE_LOCK(" + name + ")" })
	s.locks = s.locks[:0]
	return s.Exec(ctx, "ROLLBACK", release)
}

// Evict ends the connections that write for the fences. A frozen one would hold its locks for ever.
func (s *Store) Evict(ctx context.Context, fences []cdc.Fence) error {
	if len(fences) == 0 {
		return nil
	}
	holders, err := s.Conn.Strings(ctx, "SELECT "+dialect.Join(fences, ", ", func(f cdc.Fence) string { return "IS_USED_LOCK(" + s.label(f) + ")" }))
	for _, holder := range slices.Concat(holders...) {
		if id, notHeld := strconv.ParseUint(holder, 10, 64); notHeld == nil {
			if err := s.Exec(ctx, fmt.Sprint("KILL ", id)); err != nil && wire.Code(err) != mysql.ER_NO_SUCH_THREAD {
				return err
			}
		}
	}
	return err
}
