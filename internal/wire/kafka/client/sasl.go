package client

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/oauth"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/driftless-cdc/driftless/cdc/halt"
	"github.com/driftless-cdc/driftless/internal/config/fields"
	"github.com/driftless-cdc/driftless/internal/wire/kerberos"
	"github.com/driftless-cdc/driftless/internal/wire/password"
	"github.com/driftless-cdc/driftless/internal/wire/stall"
)

const (
	fieldSASL       = "sasl"
	fieldMechanism  = "mechanism"
	fieldUsername   = "username"
	fieldPassword   = "password"
	fieldTokenURL   = "token_url"
	fieldScopes     = "scopes"
	fieldExtensions = "extensions"
)

var mechanisms = []string{"none", "PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER", "GSSAPI"}

func saslField() *service.ConfigField {
	return service.NewObjectField(fieldSASL,
		service.NewStringEnumField(fieldMechanism, mechanisms...).Default("none").Description("How to log in. `GSSAPI` uses the `kerberos` block."),
		service.NewStringField(fieldUsername).Default("").Description("The user's name, or for `OAUTHBEARER` the client's id."),
		service.NewStringField(fieldPassword).Default("").Secret().Description("The user's password, or for `OAUTHBEARER` the client's secret."),
		password.Field(),
		service.NewStringField(fieldTokenURL).Default("").Example("https://login.example.com/oauth2/token").
			Description("For `OAUTHBEARER`, where client credentials are exchanged for tokens, which are renewed as they expire. Empty means that `password` is the token."),
		service.NewStringListField(fieldScopes).Default([]string{}).Description("The scopes to ask a token for."),
		service.NewStringMapField(fieldExtensions).Default(map[string]any{}).Description("Pairs that are sent with a token, such as `logicalCluster`.").Secret(),
		kerberos.Field("kafka/_HOST"),
	).Advanced().Description("The login.")
}

// parseSASL reads the sasl block. It returns nil for no login.
func parseSASL(r *fields.Reader, parsed *service.ParsedConfig, stalls *stall.Monitor) sasl.Mechanism {
	text := func(name string) string { return fields.Get(r, parsed.FieldString, fieldSASL, name) }
	user, configured, file := text(fieldUsername), text(fieldPassword), password.FromParsed(r, parsed.Namespace(fieldSASL))
	scramLogin := func(context.Context) (scram.Auth, error) {
		secret, err := file.Current(configured)
		return scram.Auth{User: user, Pass: secret}, err
	}
	switch fields.OneOf(r, parsed.FieldString, mechanisms, fieldSASL, fieldMechanism) {
	case "PLAIN":
		return plain.Plain(func(context.Context) (plain.Auth, error) {
			secret, err := file.Current(configured)
			return plain.Auth{User: user, Pass: secret}, err
		})
	case "SCRAM-SHA-256":
		return scram.Sha256(scramLogin)
	case "SCRAM-SHA-512":
		return scram.Sha512(scramLogin)
	case "OAUTHBEARER":
		tokens := tokenSource{
			credentials: clientcredentials.Config{ClientID: user, ClientSecret: configured, TokenURL: text(fieldTokenURL), Scopes: fields.Get(r, parsed.FieldStringList, fieldSASL, fieldScopes)},
			file:        file, client: &http.Client{Transport: stalls.Transport(http.DefaultTransport)},
		}
		return bearer(oauth2.ReuseTokenSource(nil, tokens), fields.Get(r, parsed.FieldStringMap, fieldSASL, fieldExtensions))
	case "GSSAPI":
		account, err := kerberos.FromParsed(parsed.Namespace(fieldSASL))
		if account == nil {
			r.Err = cmp.Or(r.Err, err, errors.New("GSSAPI needs sasl.kerberos.principal and sasl.kerberos.keytab"))
		}
		return gssapi{account}
	}
	return nil
}

// tokenSource gets a token with the secret as it is now. Without a token URL the secret is the token.
type tokenSource struct {
	credentials clientcredentials.Config
	file        *password.File
	client      *http.Client
}

func (s tokenSource) Token() (_ *oauth2.Token, err error) {
	if s.credentials.ClientSecret, err = s.file.Current(s.credentials.ClientSecret); err != nil {
		return nil, err
	}
	if s.credentials.TokenURL == "" {
		return &oauth2.Token{AccessToken: s.credentials.ClientSecret, Expiry: time.Now()}, nil // so that it is read again
	}
	return s.credentials.Token(context.WithValue(context.Background(), oauth2.HTTPClient, s.client))
}

func bearer(tokens oauth2.TokenSource, extensions map[string]string) sasl.Mechanism {
	return oauth.Oauth(func(context.Context) (oauth.Auth, error) {
		token, err := tokens.Token()
		refusal, _ := errors.AsType[*oauth2.RetrieveError](err)
		switch {
		case refusal != nil && refusal.Response.StatusCode < http.StatusInternalServerError && refusal.Response.StatusCode != http.StatusTooManyRequests:
			return oauth.Auth{}, halt.New("Correct token_url, the client's id and secret, and the scopes under `sasl`, and restart.",
				"no token was issued: %s %s", refusal.Response.Status, refusal.ErrorCode)
		case err != nil:
			return oauth.Auth{}, err
		}
		return oauth.Auth{Token: token.AccessToken, Extensions: extensions}, nil
	})
}

// gssapi is a sasl.Mechanism. Kafka offers no security layer, so the exchange ends with our answer.
type gssapi struct{ account *kerberos.Account }

func (gssapi) Name() string { return "GSSAPI" }

func (g gssapi) Authenticate(_ context.Context, address string) (sasl.Session, []byte, error) {
	exchange, err := g.account.StartSASL(address)
	if err != nil {
		return nil, nil, err
	}
	return gssapiSession{exchange}, exchange.Greeting, nil
}

type gssapiSession struct{ *kerberos.SASL }

func (s gssapiSession) Challenge(offer []byte) (done bool, answer []byte, err error) {
	answer, err = s.Answer(offer)
	return true, answer, err
}
