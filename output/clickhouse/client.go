package clickhouse

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"time"

	"github.com/driftless-cdc/driftless/internal/wire/password"
	"github.com/driftless-cdc/driftless/internal/wire/stall"
)

// settings override the user's profile and the URL, so that neither changes a value or cuts a result short.
var settings = url.Values{
	"default_format": {"TabSeparated"}, "date_time_output_format": {"iso"}, "format_tsv_null_representation": {`\N`}, "output_format_tsv_crlf_end_of_line": {"0"},
	"precise_float_parsing": {"1"}, "data_type_default_nullable": {"0"}, "max_query_size": {"268435456"},
	"max_ast_elements": {"10000000"}, "max_expanded_ast_elements": {"10000000"},
	"limit": {"0"}, "result_overflow_mode": {"throw"}, "read_overflow_mode": {"throw"}, "timeout_overflow_mode": {"throw"},
	"final": {"0"}, "use_query_cache": {"0"}, "select_sequential_consistency": {"1"},
	// This moves only conditions on the key, which are safe there.
	"optimize_move_to_prewhere_if_final": {"1"},

	"async_insert": {"0"}, "insert_deduplicate": {"0"}, "input_format_skip_unknown_fields": {"0"},
	"input_format_with_names_use_header": {"1"}, "input_format_with_types_use_header": {"1"}, "input_format_defaults_for_omitted_fields": {"1"},
	"mutations_sync": {"2"}, "alter_sync": {"2"},
	// Otherwise an OPTIMIZE that cannot merge, as on a full disk, would succeed and leave the old versions.
	"optimize_throw_if_noop": {"1"},
	// Otherwise an error could follow the status 200, and pass for a row.
	"wait_end_of_query": {"1"},
}

// client runs statements over HTTP.
type client struct {
	// address has no login.
	address        url.URL
	user, password string
	passwordFile   *password.File
	transport      *http.Transport
	watched        http.RoundTripper
}

func newClient(address *url.URL, file *password.File, transport *http.Transport, stalls *stall.Monitor) *client {
	// The server closes an idle connection after three seconds at the earliest, and a POST is not retried.
	transport.IdleConnTimeout, transport.MaxIdleConnsPerHost = 2*time.Second, 16
	c := &client{address: *address, user: cmp.Or(address.User.Username(), "default"), passwordFile: file, transport: transport, watched: stalls.Transport(transport)}
	c.password, _ = address.User.Password()
	c.address.User = nil
	return c
}

func (c *client) Close() { c.transport.CloseIdleConnections() }

// request is a statement, and the rows of an insert.
type request struct {
	sql  string
	rows []byte
	// tag starts the comment by which the statement is found among the running ones.
	tag string
}

func (c *client) Query(ctx context.Context, sql string, visit func([][]byte) error) error {
	return c.run(ctx, request{sql: sql}, visit)
}

// run lets a statement take as long as the server works on it.
func (c *client) run(ctx context.Context, r request, visit func([][]byte) error) error {
	comment := cmp.Or(r.tag, "driftless ") + rand.Text()
	return c.post(stall.Asking(ctx, func(ctx context.Context) (activity string, err error) {
		inquiry := request{sql: "SELECT query_kind FROM system.processes WHERE Settings['log_comment'] = " + literal(comment)}
		err = c.post(ctx, inquiry, "driftless", func(cells [][]byte) error {
			activity = "it runs the " + string(cells[0])
			return nil
		})
		return activity, err
	}), r, comment, visit)
}

func (c *client) post(ctx context.Context, r request, comment string, visit func([][]byte) error) error {
	address, parameters, body := c.address, c.address.Query(), []byte(r.sql)
	maps.Copy(parameters, settings)
	parameters.Set("log_comment", comment)
	if r.rows != nil {
		parameters.Set("query", r.sql)
		body = r.rows
	}
	address.RawQuery = parameters.Encode()
	answer, err := password.Login(c.passwordFile, c.password, refusesLogin, func(secret string) (io.ReadCloser, error) {
		return c.send(ctx, address.String(), secret, body)
	})
	if err != nil {
		return err
	}
	defer answer.Close()
	return readRows(answer, visit)
}

func (c *client) send(ctx context.Context, address, secret string, body []byte) (io.ReadCloser, error) {
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	post.SetBasicAuth(c.user, secret)
	response, err := c.watched.RoundTrip(post) // It follows no redirect, which would carry the login elsewhere.
	if err != nil {
		return nil, explainTransport(fmt.Errorf("reach ClickHouse at %s: %w", c.address.Host, err))
	}
	if response.StatusCode != http.StatusOK || response.Header.Get(codeHeader) != "" {
		defer response.Body.Close()
		return nil, c.refusal(response)
	}
	return response.Body, nil
}

// readRows reads the format TabSeparated.
func readRows(body io.Reader, visit func([][]byte) error) error {
	var cells [][]byte
	for lines := bufio.NewReader(body); ; {
		line, err := lines.ReadBytes('\n')
		switch {
		case errors.Is(err, io.EOF) && len(line) == 0:
			return nil
		case err != nil:
			return fmt.Errorf("read ClickHouse's answer: %w", err)
		case visit == nil:
			return errors.New("the answer to a statement has rows, so the url may not be ClickHouse's")
		}
		cells = cells[:0]
		for cell := range bytes.SplitSeq(line[:len(line)-1], []byte("\t")) {
			if string(cell) == `\N` {
				cells = append(cells, nil)
			} else {
				cells = append(cells, unescape(cell))
			}
		}
		if err := visit(cells); err != nil {
			return err
		}
	}
}

var escapes = map[byte]byte{'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t', '0': 0}

// unescape works in place.
func unescape(text []byte) []byte {
	if bytes.IndexByte(text, '\\') < 0 {
		return text
	}
	plain := text[:0]
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == '\\' && i+1 < len(text) {
			i++
			var known bool
			if c, known = escapes[text[i]]; !known {
				c = text[i]
			}
		}
		plain = append(plain, c)
	}
	return plain
}
