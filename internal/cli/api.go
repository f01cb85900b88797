package cli

import (
	"net"

	"github.com/redpanda-data/benthos/v4/public/service"
	ucli "github.com/urfave/cli/v2"

	"github.com/driftless-cdc/driftless/internal/ops/console"
	"github.com/driftless-cdc/driftless/internal/ops/endpoints"
)

const (
	flagProbes = "probes"
	// flagNoAPI is Benthos's.
	flagNoAPI = "no-api"
)

func probesFlag() ucli.Flag {
	return &ucli.StringFlag{Name: flagProbes, Usage: "serve /metrics, /ready and /ping, and nothing else, at `ADDRESS`, such as 0.0.0.0:4197"}
}

// guardAPI amends Benthos's routes, and warns if the network can change streams through them.
func (r *runner) guardAPI(parsed *service.ParsedConfig) error {
	res := parsed.Resources()
	api := endpoints.Intercept(res)
	// Benthos has read these fields already, so they cannot fail.
	enabled, _ := parsed.FieldBool("http", "enabled")
	address, _ := parsed.FieldString("http", "address")
	needsLogin, _ := parsed.FieldBool("http", "basic_auth", "enabled")
	if debugs, _ := parsed.FieldBool("http", "debug_endpoints"); debugs {
		api.HideDebugSecrets(parsed)
	}
	if host, _, _ := net.SplitHostPort(address); r.streamsMode() && enabled && !needsLogin && !r.command.Bool(flagNoAPI) && !console.IsLoopback(host) {
		res.Logger().Warnf("Anyone who reaches %s can create, change and delete streams, and so run commands on this machine. "+
			"Keep http.address on loopback and use --%s for metrics and probes, or pass --%s, or set http.basic_auth.", address, flagProbes, flagNoAPI)
	}
	if probes := r.command.String(flagProbes); probes != "" {
		return api.ServeProbes(r.command.Context, probes, res.Logger())
	}
	return nil
}
