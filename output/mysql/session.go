package mysql

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/jackc/puddle/v2"

	"github.com/driftless-cdc/driftless/cdc"
	"github.com/driftless-cdc/driftless/cdc/halt"
	"github.com/driftless-cdc/driftless/cdc/schema"
	wire "github.com/driftless-cdc/driftless/internal/wire/mysql"
	"github.com/driftless-cdc/driftless/output"
	"github.com/driftless-cdc/driftless/output/internal/keyed"
	"github.com/driftless-cdc/driftless/output/mysql/internal/dialect"
	"github.com/driftless-cdc/driftless/output/mysql/internal/load"
	"github.com/driftless-cdc/driftless/output/mysql/internal/plan"
)

// session is a connection of the pool, lent to the engine.
type session struct {
	catalog
	lent *puddle.Resource[*load.Loader]
	// changing has the tables of the schema change that has begun.
	changing []schema.Name
}

var _ interface {
	output.Session
	output.Journal
	output.Indexer
	output.Swapper
	output.Evictor
	output.Remover
	output.TwinFinder
	output.Witness
} = (*session)(nil)

// Close always rolls back, because a lock wait timeout undoes only one statement.
func (s *session) Close(ctx context.Context) {
	if s.fault == nil && s.store.Release(ctx) == nil {
		s.idle.Put(s.lent)
		return
	}
	s.lent.Destroy()
	if !halt.Is(s.fault) {
		s.idle.Reset() // After a failover, the others lead to the old server too.
	}
}

func (s *session) Claim(ctx context.Context, fence cdc.Fence, retry bool) error {
	stored, err := s.store.Fences(ctx, fence.Input)
	stale := slices.DeleteFunc(stored, func(f cdc.Fence) bool { return f.Epoch != fence.Epoch || f.Run >= fence.Run })
	if retry {
		stale = append(stale, fence)
	}
	if err == nil {
		err = s.evict(ctx, stale)
	}
	if err == nil {
		err = s.store.Claim(ctx, fence)
	}
	if err == nil { // One may have begun a schema change meanwhile, which keeps no fence locked.
		err = s.evict(ctx, stale)
	}
	return s.explain(err)
}

func (s *session) Evict(ctx context.Context, input string, epoch cdc.Epoch) error {
	stored, err := s.store.Fences(ctx, input)
	if err == nil {
		err = s.evict(ctx, slices.DeleteFunc(stored, func(f cdc.Fence) bool { return f.Epoch != epoch }))
	}
	return s.explain(err)
}

// evict lets a user without the right to end a session wait for it instead.
func (s *session) evict(ctx context.Context, fences []cdc.Fence) error {
	err := s.store.Evict(ctx, fences)
	if wire.Code(err) == mysql.ER_KILL_DENIED_ERROR {
		s.warnings.Once(fmt.Sprintf("Cannot end the sessions of an earlier run, so a frozen one would hold up this one: %v", err))
		return nil
	}
	return err
}

// Write tries again at once if it has lost a race with another lane.
func (s *session) Write(ctx context.Context, fences []cdc.Fence, changesets []*output.Changeset) error {
	const attempts = 3
	for attempt := 1; ; attempt++ {
		err := s.write(ctx, fences, changesets)
		if limit, isLimit := errors.AsType[*load.LimitError](err); isLimit {
			// A history table has its table's revision, and is changed under that one's lock.
			owner := slices.IndexFunc(changesets, func(c *output.Changeset) bool { return c.Binding.Revision == limit.Destination.Binding.Revision })
			return s.explain(s.lift(ctx, changesets[owner].Binding, limit, err))
		}
		if code := wire.Code(err); attempt == attempts || code != mysql.ER_LOCK_DEADLOCK && code != mysql.ER_DUP_ENTRY {
			return s.explain(err)
		}
		if err := s.store.Release(ctx); err != nil {
			return s.explain(err)
		}
	}
}

func (s *session) write(ctx context.Context, fences []cdc.Fence, changesets []*output.Changeset) error {
	bindings := make([]*output.Binding, len(changesets))
	for i, c := range changesets {
		bindings[i] = c.Binding
	}
	if err := s.store.Transact(ctx, fences); err != nil {
		return err
	}
	if err := s.store.Hold(ctx, bindings...); err != nil {
		return err
	}
	stranded, err := s.loader.Apply(ctx, changesets)
	if err != nil {
		return err
	}
	for _, c := range changesets {
		// The transaction now keeps anyone from altering the table, so this check is final.
		if err := s.checkShape(ctx, c.Table); err != nil {
			return err
		}
		if c.History != nil {
			if err := s.checkShape(ctx, c.History.Table); err != nil {
				return err
			}
		}
		if c.Progress != nil {
			if err := s.store.Amend(ctx, c.Progress); err != nil {
				return err
			}
		}
	}
	if err := s.recoverStranded(ctx, stranded); err != nil {
		return err
	}
	return s.store.Exec(ctx, "COMMIT")
}

func (s *session) checkShape(ctx context.Context, table *output.Table) error {
	shape, err := dialect.ShapeOf(ctx, s.store.Conn, table.Name)
	if dialect.IsMissing(err) || err == nil && shape != table.Shape {
		return output.ErrOutdated
	}
	return err
}

// lift gives up a limit of our own making, or returns the refusal. It holds no fence, so if
// the write times out, the server finishes the statement undisturbed.
func (s *session) lift(ctx context.Context, owner *output.Binding, limit *load.LimitError, refusal error) error {
	d := limit.Destination
	statement := plan.Lift(d, s.store.Server, limit.Column, limit.Null)
	if statement == "" {
		return refusal
	}
	err := s.store.Release(ctx)
	if err == nil {
		err = s.store.Lock(ctx, owner.Tables())
	}
	if err == nil {
		err = s.store.Hold(ctx, owner)
	}
	if err == nil {
		err = s.checkShape(ctx, d.Table)
	}
	if err != nil {
		return err
	}
	s.res.Logger().Warnf("Table %s: column %q is relaxed, because a row does not fit it (%v): %s", d.Table.Name, limit.Column, limit, statement)
	if err := s.store.Exec(ctx, statement); err != nil {
		return fmt.Errorf("relax column %q of table %s: %w", limit.Column, d.Table.Name, err)
	}
	return output.ErrOutdated
}

// recoverStranded has origins copied again. A copy sends every row, so it answers for all that were displaced.
func (s *session) recoverStranded(ctx context.Context, origins []string) error {
	for _, origin := range origins {
		forget := fmt.Sprintf("DELETE FROM %s WHERE origin = %s", s.store.Table("displaced"), dialect.Literal(origin))
		bindings, err := s.store.OfOrigin(ctx, origin)
		if err == nil {
			err = keyed.CopyStranded(ctx, s.res, bindings, forget)
		}
		if err == nil {
			err = s.store.Exec(ctx, forget)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Twins implements output.TwinFinder, with one short scan of the key's index for each search.
func (s *session) Twins(ctx context.Context, d *output.Destination, searches []output.TwinSearch) ([][]string, error) {
	const perQuery = 200
	key, own := wire.Quote(d.Binding.Columns[schema.RowID].Name), dialect.OwnRows(d.Binding.Origin.ID)
	if d.Table.Column(output.DeletedColumn) != nil {
		own += " AND NOT " + output.DeletedColumn
	}
	queries, found := make([]string, len(searches)), make([][]string, len(searches))
	for i, search := range searches {
		queries[i] = fmt.Sprintf("(SELECT %d, %s FROM %s WHERE %[2]s BETWEEN %[4]s AND %[5]s AND %[6]s ORDER BY %[2]s LIMIT %[7]d)",
			i, key, wire.QuoteTable(d.Table.Name), dialect.Literal(search.First), dialect.Literal(search.Last), own, search.Limit)
	}
	for some := range slices.Chunk(queries, perQuery) {
		rows, err := s.store.Conn.Strings(ctx, strings.Join(some, " UNION ALL "))
		if err != nil {
			return nil, s.explain(err)
		}
		for _, row := range rows {
			i, _ := strconv.Atoi(row[0]) // It is one of our own numbers.
			found[i] = append(found[i], row[1])
		}
	}
	return found, nil
}
