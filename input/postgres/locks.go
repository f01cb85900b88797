package postgres

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/driftless-cdc/driftless/input/internal/pgsource"
	"github.com/driftless-cdc/driftless/internal/pace"
	"github.com/driftless-cdc/driftless/internal/wire/postgres/pgsql"
)

// The modes of a table's lock that the input tells apart.
const (
	modeWrite = "RowExclusiveLock"
	// modeUpkeep is taken by VACUUM, CREATE INDEX CONCURRENTLY and ALTER PUBLICATION. It lets writers pass.
	modeUpkeep    = "ShareUpdateExclusiveLock"
	modeExclusive = "AccessExclusiveLock"
)

// lock is one that a transaction holds on a table, and that is stronger than a reader's.
type lock struct {
	mode string
	// holder names the transaction, and xid is its id, which it has once it has written.
	holder, xid string
}

// locks are by table or partition.
type locks map[pgsource.OID][]lock

const locksQuery = `WITH l AS (SELECT * FROM pg_catalog.pg_locks WHERE granted)
SELECT t.relation, t.mode, t.virtualtransaction, x.transactionid
FROM l t LEFT JOIN l x ON x.virtualtransaction = t.virtualtransaction AND x.locktype = 'transactionid' AND x.mode = 'ExclusiveLock'
WHERE t.database = (SELECT oid FROM pg_catalog.pg_database WHERE datname = current_database())
  AND t.locktype = 'relation' AND t.relation = %s AND t.mode NOT IN ('AccessShareLock', 'RowShareLock', 'SIReadLock')`

func (s *server) readLocks(ctx context.Context, relations []pgsource.OID) (locks, error) {
	if len(relations) == 0 {
		return nil, nil
	}
	rows, err := s.pool.Query(ctx, fmt.Sprintf(locksQuery, pgsource.AnyOf(relations)))
	held := locks{}
	for _, r := range rows {
		held[r.OID(0)] = append(held[r.OID(0)], lock{mode: r[1], holder: r[2], xid: r[3]})
	}
	return held, err
}

// outlast gives the transactions that hold locks on the relations a moment to end, and returns
// the locks of those that do not. Later transactions do not count.
func (s *server) outlast(ctx context.Context, relations []pgsource.OID) (locks, error) {
	held, err := s.readLocks(ctx, relations)
	for pause := 5 * time.Millisecond; err == nil && len(held) > 0 && pause < briefLock; pause *= 2 {
		var now locks
		if err = pace.Sleep(ctx, pause); err == nil {
			now, err = s.readLocks(ctx, relations)
		}
		for oid := range held {
			if held[oid] = slices.DeleteFunc(held[oid], func(l lock) bool { return !slices.Contains(now[oid], l) }); len(held[oid]) == 0 {
				delete(held, oid)
			}
		}
	}
	return held, err
}

// on returns the locks on any of the relations.
func (held locks) on(relations ...pgsource.OID) (found []lock) {
	for _, oid := range relations {
		found = append(found, held[oid]...)
	}
	return found
}

// writers returns the ids of the transactions that have written under the locks, in order.
func writers(held []lock) (xids []string) {
	for _, l := range held {
		if l.mode == modeWrite && l.xid != "" {
			xids = append(xids, l.xid)
		}
	}
	slices.Sort(xids)
	return slices.Compact(xids)
}

// stillOpen returns those of the transactions that have not ended, or cannot be seen yet.
func (s *server) stillOpen(ctx context.Context, xids []string) (open []string, err error) {
	if len(xids) == 0 {
		return nil, nil
	}
	rows, err := s.pool.Query(ctx, "SELECT DISTINCT transactionid::text FROM pg_catalog.pg_locks WHERE mode = 'ExclusiveLock' AND transactionid::text IN ("+
		pgsql.List(xids, pgsql.Literal)+") ORDER BY 1")
	for _, r := range rows {
		open = append(open, r[0])
	}
	return open, err
}
