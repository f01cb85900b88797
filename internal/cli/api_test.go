package cli

import (
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	_ "github.com/driftless-cdc/driftless/processor/normalize"
	"github.com/driftless-cdc/driftless/tests/servers"
)

func TestOddBlanksAreNamed(t *testing.T) {
	w := newWorkspace(t)
	w.write("tab.yaml", noHTTP, "input:", "\tstdin: {}", dropAll)
	w.write("pasted.yaml", noHTTP, dropAll, "input:", "\u00a0\u00a0stdin: {}")
	w.write("colon.yaml", noHTTP, "input:", "  stdin:\u00a0{}")
	require.Contains(t, w.start("run", "tab.yaml").exits(1), "tab.yaml, line 3, is indented with a tab")
	require.Contains(t, w.start("lint", "pasted.yaml").exits(1), "pasted.yaml, line 4, has a non-breaking space")
	require.Contains(t, w.start("check", "colon.yaml").exits(1), "colon.yaml, line 3, has a non-breaking space")
}

func TestStreamsShowNoSecret(t *testing.T) {
	w := newWorkspace(t)
	port, err := servers.FreePort()
	require.NoError(t, err)
	api := "127.0.0.1:" + strconv.Itoa(port)
	signs := `mutation: 'meta signature = content().hash("hmac_sha256", "s3cret")'`
	calls := `branch: {request_map: 'root = deleted()', processors: [{http: {url: 'http://` + api + `/ping?token=s3cret', headers: {Authorization: Bearer s3cret, label: s3cret, X-Key: 987654321}}}]}`
	masks := `cdc_normalize: {rules: [{mask: {email: 'this.hash("hmac_sha256", "s3cret")'}, add: [{name: a, mapping: '"s3cret"'}]}]}`
	w.write("state.yaml", stateCache)
	w.write("signs.yaml", "processor_resources: [{label: sign, "+signs+"}]")
	w.write("shop.yaml", mock(`dsn: "cdc:s3cret@tcp(db)/", name: "http://cdc:s3cret@db?key=s3cret"`), "pipeline: {threads: 3, processors: [{"+signs+"}, {"+calls+"}, {"+masks+"}]}", dropAll)
	running := w.start("streams", "--probes", "127.0.0.1:0", "-s", "http.address="+api, "-s", "http.debug_endpoints=true", "-r", "signs.yaml", "-r", "state.yaml", "shop.yaml").await("is running")
	probes := regexp.MustCompile(`probes are at http://([\d.:]+)`).FindStringSubmatch(running.output())[1]
	call := func(method, url, body string) (int, string) {
		request, err := http.NewRequestWithContext(t.Context(), method, "http://"+url, strings.NewReader(body))
		require.NoError(t, err)
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		defer response.Body.Close()
		text, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		return response.StatusCode, string(text)
	}

	for _, path := range []string{"/streams/shop", "/benthos/streams/shop", "/streams", "/streams/shop/stats", "/debug/config/yaml", "/debug/config/json"} {
		code, text := call(http.MethodGet, api+path, "")
		assert.Equal(t, http.StatusOK, code, text)
		assert.NotRegexp(t, "s3cret|987654321", text, path)
	}
	_, text := call(http.MethodGet, api+"/streams/shop", "")
	require.Contains(t, text, `"threads":3`)
	require.Contains(t, text, `"checkpoint_cache":"state"`)

	for path, want := range map[string]int{"/ping": http.StatusOK, "/streams/shop": http.StatusNotFound, "/streams/ready": http.StatusNotFound, "/debug/stack": http.StatusNotFound} {
		code, _ := call(http.MethodGet, probes+path, "")
		assert.Equal(t, want, code, path)
	}
	require.Eventually(t, func() bool { code, _ := call(http.MethodGet, probes+"/shop/ready", ""); return code == http.StatusOK }, patience, 10*time.Millisecond)
	code, _ := call(http.MethodDelete, api+"/streams/shop", "")
	require.Equal(t, http.StatusOK, code)
	require.NotContains(t, running.output(), "Anyone who reaches")
}

func TestOpenStreamsAPIGetsAWarning(t *testing.T) {
	// The port is out of range, so nothing is opened.
	newWorkspace(t).start("streams", "-s", "http.address=0.0.0.0:99999").await("Anyone who reaches 0.0.0.0:99999")
}
