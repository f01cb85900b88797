package sqlserver

import (
	"testing"
	"time"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/require"

	"github.com/driftless-cdc/driftless/cdc/preflight"
	"github.com/driftless-cdc/driftless/input"
	"github.com/driftless-cdc/driftless/internal/wire/stall"
	simulator "github.com/driftless-cdc/driftless/tests/simulated/sqlserver"
)

func TestSampleOfAnIdleLogReadsTheJobOnce(t *testing.T) {
	b := newBed(t, orders+"\n--! catch-up")
	ctx, res := t.Context(), service.MockResources()
	config, err := parseDSN(b.server.DSN(), nil)
	require.NoError(t, err)
	src := &source{config: config, captureTimeout: time.Minute, stalls: stall.New(res, "input", time.Minute), reporter: &preflight.Reporter{Log: res.Logger()}}
	s, err := src.connect(ctx, input.Start{})
	require.NoError(t, err)
	defer s.Close()
	h, err := readHead(ctx, s.pool)
	require.NoError(t, err)
	s.progress.Store(&progress{at: h.lsn})

	sample := func() error {
		if _, err := s.LoggedTo(ctx); err != nil {
			return err
		}
		_, err := s.End(ctx)
		return err
	}
	reads := 0
	b.before("sys.dm_cdc_log_scan_sessions", func(simulator.Admin) { reads++ })
	require.NoError(t, sample())
	b.admin(func(simulator.Admin) { require.Equal(t, 1, reads) })

	b.admin(func(a simulator.Admin) { a.JobStopped, a.Skew = true, time.Hour })
	require.ErrorContains(t, sample(), "capture job has not scanned")
}
