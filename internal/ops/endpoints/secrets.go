package endpoints

import (
	"encoding/json"
	"errors"
	"net/http"
	"regexp"
	"strings"

	"github.com/redpanda-data/benthos/v4/public/service"
	"gopkg.in/yaml.v3"
)

// scrubbedText is what Benthos puts in the place of a secret.
const scrubbedText = "!!!SECRET_SCRUBBED!!!"

// These find what a field of ours that is not marked as secret may still hold.
var (
	passwordInURL = regexp.MustCompile(`(://[^/:@\s]*):[^/\s]+@`)
	queryInURL    = regexp.MustCompile(`(://[^?\s]*)\?\S+`)
)

// errNotScrubbed has no cause, which could quote the config.
var errNotScrubbed = errors.New("the config is withheld, because its secrets could not be removed")

// hideSecrets scrubs the config in the description of a stream.
func hideSecrets(request *http.Request, r *response) (err error) {
	if request.Method != http.MethodGet || r.code != http.StatusOK {
		return nil
	}
	var stream map[string]any
	if yaml.Unmarshal(r.body.Bytes(), &stream) != nil { // which, unlike package json, keeps integers
		return errNotScrubbed
	}
	if stream["config"], err = withoutSecrets(stream["config"]); err != nil {
		return err
	}
	r.body.Reset()
	return json.NewEncoder(&r.body).Encode(stream)
}

// HideDebugSecrets replaces the routes of `http.debug_endpoints` that show the main config.
func (a *API) HideDebugSecrets(parsed *service.ParsedConfig) {
	for format, marshal := range map[string]func(any) ([]byte, error){"json": json.Marshal, "yaml": yaml.Marshal} {
		a.registry.RegisterEndpoint("/debug/config/"+format, "DEBUG: Returns the main config file without its secrets.", func(w http.ResponseWriter, _ *http.Request) {
			loaded, _ := parsed.FieldAny() // The root always exists.
			config, scrubErr := withoutSecrets(loaded)
			text, err := marshal(config)
			if scrubErr != nil || err != nil {
				http.Error(w, errNotScrubbed.Error(), http.StatusInternalServerError)
				return
			}
			_, _ = w.Write(text) // it fails only if the client has gone
		})
	}
}

func withoutSecrets(config any) (any, error) {
	text, err := service.GlobalEnvironment().FullConfigSchema("", "").NewStreamConfigMarshaller().SetScrubSecrets(true).AnyToYAML(config)
	var scrubbed map[string]any
	if err != nil || yaml.Unmarshal([]byte(text), &scrubbed) != nil {
		return nil, errNotScrubbed
	}
	delete(scrubbed, "tests") // Benthos does not look into their mocks.
	return scrub(scrubbed, foreign), nil
}

// zone says what may be shown of a part of a config.
type zone int

const (
	// foreign shows no text. Benthos's components take a token in a header, a URL or a mapping,
	// none of which is marked as secret.
	foreign zone = iota
	// ours shows text, since our components mark their secrets.
	ours
	// headers shows no value at all.
	headers
)

func (z zone) enter(name string, value any) zone {
	_, hasFields := value.(map[string]any)
	switch {
	case z == headers, name == "headers":
		return headers
	case name == "label", hasFields && strings.HasPrefix(name, "cdc_"):
		return ours
	}
	return z
}

func scrub(node any, in zone) any {
	switch node := node.(type) {
	case []any:
		for i := range node {
			node[i] = scrub(node[i], in)
		}
		return node
	case map[string]any:
		for name, value := range node {
			node[name] = scrub(value, in.enter(name, value))
		}
		return node
	}
	switch text, _ := node.(string); {
	case in == headers, in == foreign && text != "":
		return scrubbedText
	case text != "":
		return queryInURL.ReplaceAllString(passwordInURL.ReplaceAllString(text, "$1:SECRET_SCRUBBED@"), "$1?SECRET_SCRUBBED")
	}
	return node
}
