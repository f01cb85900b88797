package main

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/driftless-cdc/driftless/tests/compare"
	"github.com/driftless-cdc/driftless/tests/servers"
)

const byRowBinary = "clickhouse-by-rowbinary"

// startClickHouse gives a run a server of its own, since every run writes the same table. It lasts as long as the rig.
func (r *rig) startClickHouse(ctx context.Context) (*servers.ClickHouse, error) {
	server, err := servers.StartClickHouse(ctx, true)
	if err == nil {
		r.stops = append(r.stops, server.Stop)
	}
	return server, err
}

// largeLoads is the input's settings that the manual advises for a backlog.
const largeLoads = "buffer_bytes: 100663296, batch_bytes: 12582912"

func enterClickHouse(input string) func(context.Context, *trial) (attempt, error) {
	return func(ctx context.Context, t *trial) (attempt, error) {
		server, err := t.startClickHouse(ctx)
		if err != nil {
			return nil, err
		}
		m, err := t.newMirror(input, fmt.Sprintf("cdc_clickhouse: {url: %q}", server.URL))
		if err != nil {
			return nil, err
		}
		return m.enter(ctx, t, func(ctx context.Context) error {
			defer server.Stop() // Its merges would slow the next run.
			return compare.Equal(ctx, t.engine.reader(t.source.DB), compare.ClickHouse(server.Query, schema), schema, compare.Options{})
		})
	}
}

// enterRowBinary times one insert, from memory into a ReplacingMergeTree with the same key and as durable.
func enterRowBinary(_ context.Context, t *trial) (attempt, error) {
	return func(ctx context.Context) (spent cost, err error) {
		server, err := t.startClickHouse(ctx)
		if err != nil {
			return spent, err
		}
		defer server.Stop()
		columns := []string{"id Int32"}
		for _, c := range t.table {
			columns = append(columns, c.name+map[bool]string{true: " Int32", false: " String"}[c.length == 0])
		}
		_, err = server.Query(ctx, fmt.Sprintf("CREATE TABLE default.items (%s) ENGINE = ReplacingMergeTree ORDER BY id SETTINGS fsync_after_insert = 1, fsync_part_directory = 1", strings.Join(columns, ", ")))
		rows, began := t.table.rowBinary(t.changes), time.Now()
		_, insertErr := server.Post(ctx, url.Values{"query": {"INSERT INTO default.items FORMAT RowBinary"}, "async_insert": {"0"}}, rows)
		spent.wall = time.Since(began)
		count, countErr := server.Query(ctx, "SELECT count() FROM default.items")
		if err = errors.Join(err, insertErr, countErr); err == nil && *count[0][0] != strconv.Itoa(t.changes) {
			err = fmt.Errorf("%s of %d rows were inserted", *count[0][0], t.changes)
		}
		return spent, err
	}, nil
}

func (t table) rowBinary(rows int) (body []byte) {
	for id := range rows {
		for i, value := range bytes.Split(t.appendRow(nil, id, "\t", ""), []byte("\t")) {
			if i > 0 && t[i-1].length > 0 {
				body = append(binary.AppendUvarint(body, uint64(len(value))), value...)
			} else {
				n, _ := strconv.Atoi(string(value)) // We have just spelled it.
				body = binary.LittleEndian.AppendUint32(body, uint32(n))
			}
		}
	}
	return body
}
