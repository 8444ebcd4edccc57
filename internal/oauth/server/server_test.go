package server

import (
	"encoding/base64"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/egress"
	"github.com/toolgate/toolgate/internal/secret"
)

// The example of RFC 7636, appendix B.
const (
	verifier  = "dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk"
	challenge = "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM"
)

var lab = Resource{Site: Site{PublicURL: "https://gate.example", ProxyURL: "https://mcp.example"}, Org: "acme", Server: "lab"}

func assertRefused(t *testing.T, code Code, err error, input string) {
	t.Helper()
	var refusal *Error
	if assert.ErrorAs(t, err, &refusal, input) {
		assert.Equal(t, code, refusal.Code, input)
	}
}

func register(t *testing.T, request string) Registration {
	t.Helper()
	registration, err := Register([]byte(request))
	require.NoError(t, err)
	return registration
}

func TestRedirectsMatchExactlyButForALoopbackPort(t *testing.T) {
	client := Client{RedirectURIs: []string{"https://app.example/cb?a=1", "http://127.0.0.1:3000/cb", "http://localhost/cb", "http://[::1]/cb"}}
	for _, uri := range []string{"https://app.example/cb?a=1", "http://127.0.0.1:49152/cb", "http://127.0.0.1/cb", "http://localhost:1/cb", "http://[::1]:8/cb"} {
		assert.True(t, client.redirectsTo(uri), uri)
	}
	for _, uri := range []string{
		"", "https://app.example/cb", "https://app.example/cb?a=1&b=2", "https://app.example:8443/cb?a=1", "https://APP.example/cb?a=1",
		"http://app.example/cb?a=1", "https://app.example/cb?a=1#x", "http://127.0.0.1:3000/cb/", "http://127.0.0.1:3000/cb/../cb",
		"http://127.0.0.1:3000/cb?x", "http://127.0.0.2:3000/cb", "https://127.0.0.1:3000/cb", "http://localhost.other.example/cb",
		"http://localhost:1@other.example/cb", "http://user@localhost/cb", `http://localhost\@other.example/cb`, "http://localhost:x/cb",
	} {
		assert.False(t, client.redirectsTo(uri), uri)
	}
}

func TestRegistration(t *testing.T) {
	got := register(t, `{"client_name":" My\u202e \n app","redirect_uris":["app://cb","https://app.example/cb"],"unknown":1}`)
	found, err := new(Clients).Find(t.Context(), got.ID)
	require.NoError(t, err)
	assert.Equal(t, Client{ID: got.ID, Name: "My app", RedirectURIs: []string{"https://app.example/cb"}}, found)
	assert.Empty(t, got.Secret)
	assert.NoError(t, authenticate(got.ID, ""))

	confidential := register(t, `{"redirect_uris":["https://app.example/cb"],"token_endpoint_auth_method":"client_secret_post"}`)
	assert.NoError(t, authenticate(confidential.ID, confidential.Secret))
	assertRefused(t, InvalidClient, authenticate(confidential.ID, ""), "no secret")
	assertRefused(t, InvalidClient, authenticate(confidential.ID, secret.ClientSecret.New()), "another secret")

	long := `"https://app.example/` + strings.Repeat("x", 900) + `"`
	for request, code := range map[string]Code{
		`[]`: InvalidClientMetadata,
		`{}`: InvalidRedirectURI,
		`{"redirect_uris":["http://app.example/cb","javascript:alert(1)","https://a.example/#x","https://%D0%B0.example/","https:///cb"]}`: InvalidRedirectURI,
		`{"redirect_uris":["https://app.example/cb"],"token_endpoint_auth_method":"private_key_jwt"}`:                                      InvalidClientMetadata,
		`{"redirect_uris":[` + long + `,` + long + `]}`:                                                                                    InvalidClientMetadata,
	} {
		_, err := Register([]byte(request))
		assertRefused(t, code, err, request)
	}

	_, err = new(Clients).Find(t.Context(), registeredPrefix+base64.RawURLEncoding.EncodeToString([]byte(`{"to":["javascript:alert(1)"]}`)))
	assertRefused(t, InvalidRedirectURI, err, "a home-made id is held to the rules of registration")
}

func TestAuthorizationRequests(t *testing.T) {
	client := register(t, `{"redirect_uris":["https://app.example/cb?a=1"]}`).ID
	authorize := func(name string, values ...string) (Authorization, error) {
		params := url.Values{
			"response_type": {"code"}, "client_id": {client}, "redirect_uri": {"https://app.example/cb?a=1"}, "state": {"a&b"},
			"code_challenge": {challenge}, "code_challenge_method": {"S256"}, "resource": {lab.URL()},
		}
		params[name] = values
		return new(Clients).Authorize(t.Context(), lab, params)
	}
	for _, change := range [][]string{{"scope", "anything"}, {"resource"}, {"resource", "HTTPS://MCP.example/mcp/acme/lab/"}, {"redirect_uri"}} {
		got, err := authorize(change[0], change[1:]...)
		require.NoError(t, err, change)
		assert.Equal(t, "https://app.example/cb?a=1&code=c&iss=https%3A%2F%2Fgate.example%2Fmcp%2Facme%2Flab&state=a%26b", got.Granted("c"))
	}
	for code, changes := range map[Code][][]string{
		InvalidRequest:          {{"code_challenge"}, {"code_challenge", "short"}, {"code_challenge_method"}, {"code_challenge_method", "plain"}, {"state", "1", "2"}},
		InvalidTarget:           {{"resource", "https://mcp.example/mcp/acme/other"}, {"resource", lab.URL(), "https://other.example/mcp/acme/lab"}},
		InvalidClient:           {{"client_id"}, {"client_id", "http://app.example/client.json"}, {"client_id", "https://app.example/"}, {"client_id", "https://app.example/a/../b"}},
		InvalidRedirectURI:      {{"redirect_uri", "https://other.example/cb"}},
		UnsupportedResponseType: {{"response_type", "token"}},
	} {
		for _, change := range changes {
			_, err := authorize(change[0], change[1:]...)
			assertRefused(t, code, err, strings.Join(change, " "))
		}
	}

	assert.True(t, Proves(verifier, challenge))
	assert.False(t, Proves(challenge, challenge))
	assert.False(t, Proves("", "47DEQpj8HBSa-_TImW-5JCeuQeRkm5NMpJWZG3hSuFU"), "too short, although it is the hash")
}

func TestClientDocuments(t *testing.T) {
	const rest = `"client_name":"App","redirect_uris":["https://app.example/cb"]`
	documents := map[string]string{
		"/good":      `{"client_id":"ID",` + rest + `}`,
		"/either":    `{"client_id":"ID",` + rest + `,"token_endpoint_auth_method":"private_key_jwt","token_endpoint_auth_methods_supported":["none"]}`,
		"/signs":     `{"client_id":"ID",` + rest + `,"token_endpoint_auth_method":"private_key_jwt"}`,
		"/other":     `{"client_id":"https://app.example/client.json",` + rest + `}`,
		"/nameless":  `{"client_id":"ID","redirect_uris":["https://app.example/cb"]}`,
		"/large":     `{"client_id":"ID",` + rest + `}` + strings.Repeat(" ", MaxMetadataBytes),
		"/not-json":  `<html>`,
		"/elsewhere": "",
	}
	var fetches atomic.Int32
	site := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if fetches.Add(1); req.URL.Path == "/elsewhere" {
			http.Redirect(w, req, "/good", http.StatusFound)
		}
		_, _ = io.WriteString(w, strings.Replace(documents[req.URL.Path], "ID", "https://"+req.Host+req.URL.Path, 1))
	}))
	defer site.Close()
	find := func(networks, path string) (Client, error) {
		guard, err := egress.NewGuard(networks)
		require.NoError(t, err)
		clients := NewClients(guard, true, slog.New(slog.DiscardHandler))
		clients.http.Transport.(*http.Transport).TLSClientConfig = site.Client().Transport.(*http.Transport).TLSClientConfig
		return clients.Find(t.Context(), site.URL+path)
	}

	_, err := find("", "/good")
	assert.ErrorContains(t, err, "TOOLGATE_ALLOW_NETWORKS")
	assert.Zero(t, fetches.Load())

	for _, path := range []string{"/good", "/either"} {
		got, err := find("127.0.0.1", path)
		require.NoError(t, err)
		assert.Equal(t, Client{ID: site.URL + path, Name: "App", RedirectURIs: []string{"https://app.example/cb"}}, got)
	}
	for path, why := range map[string]string{
		"/signs": "auth_method none", "/other": "its own URL", "/nameless": "client_name", "/large": "larger", "/not-json": "JSON", "/elsewhere": "HTTP 302",
	} {
		_, err := find("127.0.0.1", path)
		assert.ErrorContains(t, err, why, path)
	}
}

func TestAccessTokens(t *testing.T) {
	oldKey, newKey := secret.GenerateKey(), secret.GenerateKey()
	under := func(keys string) *AccessTokens {
		ring, err := secret.ParseKey(keys)
		require.NoError(t, err)
		return NewAccessTokens(ring)
	}
	must := func(token string, err error) string {
		require.NoError(t, err)
		return token
	}
	tokens, access := under(oldKey), Access{Connection: uuid.New(), OrgVersion: 7}
	token := must(tokens.Sign(lab, access, time.Now()))

	got, err := under(newKey+","+oldKey).Verify(lab, token)
	require.NoError(t, err, "a token survives a change of key")
	assert.Equal(t, access, got)

	otherProxy := lab
	otherProxy.ProxyURL = "https://other.example"
	unsigned := jwt.NewWithClaims(jwt.SigningMethodNone, jwt.MapClaims{
		"sub": access.Connection, "iss": lab.Issuer(), "aud": lab.URL(), "exp": time.Now().Add(time.Hour).Unix(),
	})
	for name, bad := range map[string]string{
		"expired":              must(tokens.Sign(lab, access, time.Now().Add(-AccessLifetime))),
		"another key":          must(under(newKey).Sign(lab, access, time.Now())),
		"another server":       must(tokens.Sign(Resource{lab.Site, "acme", "other"}, access, time.Now())),
		"another organisation": must(tokens.Sign(Resource{lab.Site, "other", "lab"}, access, time.Now())),
		"another proxy":        must(tokens.Sign(otherProxy, access, time.Now())),
		"unsigned":             must(unsigned.SignedString(jwt.UnsafeAllowNoneSignatureType)),
	} {
		got, err := tokens.Verify(lab, bad)
		assert.Error(t, err, name)
		assert.Zero(t, got, name)
	}
}
