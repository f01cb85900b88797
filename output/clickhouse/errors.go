package clickhouse

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/driftless-cdc/driftless/cdc/halt"
	"github.com/driftless-cdc/driftless/output"
	"github.com/driftless-cdc/driftless/output/internal/versioned"
)

const codeHeader = "X-ClickHouse-Exception-Code"

// The codes that we act on.
const (
	codeUnknownTable    = 60
	codeSyntax          = 62
	codeUnknownDatabase = 81
	codeReadOnly        = 164
	codeUnknownUser     = 192
	codeWrongPassword   = 193
	codeNeedsPassword   = 194
	codeConstraint      = 469
	codeAccessDenied    = 497
	codeLoginFailed     = 516
)

// curable lists the codes of the faults that pass with time.
var curable = slices.Concat(
	[]int{3, 23, 24, 32, 33, 95, 96, 209, 210, 279, 1000},                       // the connection broke, or a body was cut short
	[]int{159, 160, 173, 201, 202, 203, 241, 252, 388, 439, 473, 565, 692, 745}, // too slow or too busy: memory, parts, mutations, quotas
	[]int{74, 75, 76, 243, 425, 499, 500},                                       // disks and object stores
	[]int{236, 384, 394, 735},                                                   // cancelled, as by a shutdown
	[]int{225, 242, 244, 254, 265, 285, 286, 289, 319, 517, 667, 716, 999},      // replicas and their keeper
)

// serverError is the server's refusal of a statement.
type serverError struct {
	code    int
	message string
}

func (e *serverError) Error() string { return "ClickHouse says: " + e.message }

func (e *serverError) Is(target error) bool {
	switch e.code {
	case codeUnknownTable, codeUnknownDatabase:
		return target == versioned.ErrNoTable
	case codeConstraint: // The rows are below a floor that we have yet to read.
		return target == output.ErrOutdated && strings.Contains(e.message, "`"+guardPrefix)
	}
	return false
}

func hasCode(err error, code int) bool {
	refusal, ok := errors.AsType[*serverError](err)
	return ok && refusal.code == code
}

const remedyLogin = "Check the user and password in `url`, and restart."

func refusesLogin(err error) bool {
	halted, ok := errors.AsType[*halt.Error](err)
	return ok && halted.Remedy == remedyLogin
}

func (c *client) refusal(response *http.Response) error {
	const longest = 600
	text, _ := io.ReadAll(io.LimitReader(response.Body, longest)) // The status says enough without it.
	message := strings.ToValidUTF8(strings.Join(strings.Fields(string(text)), " "), "")
	code, err := strconv.Atoi(response.Header.Get(codeHeader))
	if err != nil {
		return c.strangersRefusal(response)
	}
	refusal := &serverError{code, message}
	switch {
	case slices.Contains(curable, code), errors.Is(refusal, versioned.ErrNoTable), errors.Is(refusal, output.ErrOutdated):
		return refusal
	case code == codeLoginFailed, code == codeUnknownUser, code == codeWrongPassword, code == codeNeedsPassword:
		return &halt.Error{Cause: refusal, Remedy: remedyLogin}
	case code == codeAccessDenied:
		return &halt.Error{Cause: refusal, Remedy: fmt.Sprintf("Grant that to %s, and restart.", ident(c.user))}
	case code == codeReadOnly:
		return &halt.Error{Cause: refusal, Remedy: "Use a user whose profile has `readonly = 0`, and restart."}
	}
	return &halt.Error{Cause: refusal, Remedy: "Correct this in ClickHouse, or change the table with cdc_normalize, and restart."}
}

// strangersRefusal is for an answer from something else, such as a proxy. Its text may repeat the request, and is not shown.
func (c *client) strangersRefusal(response *http.Response) error {
	err := fmt.Errorf("%s answers with the status %s", c.address.Host, response.Status)
	switch status := response.StatusCode; {
	case status >= http.StatusInternalServerError, status == http.StatusTooManyRequests, status == http.StatusRequestTimeout:
		return err
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return &halt.Error{Cause: err, Remedy: remedyLogin}
	}
	return &halt.Error{Cause: err, Remedy: "Have `url` name ClickHouse's HTTP interface itself, usually on port 8123 or 8443, and restart."}
}

func explainTransport(err error) error {
	return halt.Classify(err, func(err error) string {
		if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
			return "Give the server's certificate authority as `tls.root_cas_file`, and connect by a name that its certificate has."
		}
		if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
			return "Use the server's port for HTTPS, usually 8443, or start `url` with http://."
		}
		return ""
	})
}
