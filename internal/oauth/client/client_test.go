package client

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/egress"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/upstream"
)

// site serves documents by path. In them, SITE stands for its own URL.
func site(t *testing.T, documents map[string]string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		document, found := documents[req.URL.Path]
		if !found {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = io.WriteString(w, strings.ReplaceAll(document, "SITE", "http://"+req.Host))
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func webClient(t *testing.T, allowed, serverURL string) *http.Client {
	guard, err := egress.NewGuard(allowed)
	require.NoError(t, err)
	web, err := upstream.NewPool(guard).WebClient(upstream.Target{URL: serverURL})
	require.NoError(t, err)
	return web
}

func authorityOf(meta oauthex.AuthServerMeta) Authority {
	return Authority{issuer: issuer{AuthServerMeta: meta}}
}

func TestDiscover(t *testing.T) {
	resource := func(path, issuer string) string {
		return `{"resource":"SITE` + path + `","authorization_servers":["SITE` + issuer + `"],"scopes_supported":["all"]}`
	}
	issuer := func(path string) string { return `{"issuer":"SITE` + path + `","token_endpoint":"SITE/token"}` }
	type documents = map[string]string
	everywhere := documents{
		"/named": resource("/mcp", "/a"), resourceMetadata + "/mcp": resource("/mcp", "/b"), resourceMetadata: resource("", "/c"),
		oauthMetadata + "/a": issuer("/a"), oauthMetadata + "/b": issuer("/b"), oauthMetadata + "/c": issuer("/c"),
	}
	for name, test := range map[string]struct {
		documents documents
		challenge string
		want      string // issuer, resource and scopes
		fails     string
	}{
		"the challenge first":    {everywhere, `Basic realm="x", Bearer resource_metadata="SITE/named", scope="read write"`, "SITE/a SITE/mcp read,write", ""},
		"then the server's path": {everywhere, `Bearer realm="x"`, "SITE/b SITE/mcp all", ""},
		"a dead link":            {everywhere, `Bearer resource_metadata="SITE/gone"`, "SITE/b SITE/mcp all", ""},
		"a broken challenge":     {everywhere, `Bearer realm="x`, "SITE/b SITE/mcp all", ""},
		"then the root":          {documents{resourceMetadata: resource("/", "/c"), openIDMetadata + "/c": issuer("/c")}, "", "SITE/c SITE/ all", ""},
		"OpenID, appended":       {documents{resourceMetadata: resource("", "/c/"), "/c" + openIDMetadata: issuer("/c")}, "", "SITE/c SITE all", ""},
		"revision 2025-03-26":    {documents{oauthMetadata: issuer("")}, "", "SITE SITE/mcp ", ""},

		"nothing":          {documents{resourceMetadata: "<html>"}, "", "", ErrNoMetadata.Error()},
		"only a dead link": {nil, `Bearer resource_metadata="SITE/gone"`, "", "that it names cannot be read"},
		"no issuer":        {documents{resourceMetadata: resource("", "/c")}, "", "", "publishes no metadata"},
		"a script": {
			documents{oauthMetadata: `{"issuer":"SITE","token_endpoint":"SITE/token","authorization_endpoint":"javascript:alert(1)"}`}, "", "", "not an HTTPS URL",
		},
	} {
		t.Run(name, func(t *testing.T) {
			base := site(t, test.documents)
			found, err := Discover(t.Context(), webClient(t, "127.0.0.1", base), base+"/mcp", []string{strings.ReplaceAll(test.challenge, "SITE", base)}, model.OAuthEndpoints{})
			if test.fails != "" {
				assert.ErrorContains(t, err, test.fails)
				return
			}
			require.NoError(t, err)
			assert.Equal(t, test.want, strings.ReplaceAll(found.Issuer+" "+found.Resource+" "+strings.Join(found.Scopes, ","), base, "SITE"))
		})
	}
}

func TestEveryRequestIsGuarded(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a request passed the guard") }))
	defer server.Close()
	web := webClient(t, "", server.URL)
	grant := model.GrantSecrets{Refresh: "refresh", Client: model.OAuthClient{TokenURL: server.URL, RevocationURL: server.URL}}

	_, discoverErr := Discover(t.Context(), web, server.URL, []string{`Bearer resource_metadata="` + server.URL + `/named"`}, model.OAuthEndpoints{})
	_, issuerErr := Discover(t.Context(), web, server.URL, nil, model.OAuthEndpoints{Issuer: server.URL, Token: server.URL})
	_, registerErr := authorityOf(oauthex.AuthServerMeta{RegistrationEndpoint: server.URL}).Identify(t.Context(), web, Self{}, ConnectOptions{})
	_, renewErr := Renew(t.Context(), web, grant)
	for _, err := range []error{discoverErr, issuerErr, registerErr, renewErr, Revoke(t.Context(), web, grant)} {
		assert.ErrorContains(t, err, "TOOLGATE_ALLOW_NETWORKS")
	}
}

func TestCovers(t *testing.T) {
	for serverURL, want := range map[string]bool{
		"https://a.example/team": true, "https://A.example:443/team/": true, "https://a.example/team/mcp": true,
		"https://a.example/teams": false, "https://a.example/": false, "http://a.example/team": false, "https://b.example/team": false,
		"https://a.example:8443/team": false, "https://a.example/team/../other": false, "https://a.example/team/%2E%2e/other": false,
	} {
		assert.Equal(t, want, Covers("https://a.example/team", serverURL), serverURL)
	}
	assert.False(t, Covers("", "https://a.example"))
}

func TestOnlyHTTPSAndLoopbackAreConfidential(t *testing.T) {
	for address, want := range map[string]bool{
		"https://a.example": true, "http://localhost:1": true, "http://[::1]/x": true,
		"http://a.example": false, "https://user@a.example": false, "https:": false, "ftp://localhost": false,
	} {
		assert.Equal(t, want, confidential(address), address)
	}
}

func TestResponseCheck(t *testing.T) {
	const issuer = "https://a.example"
	assert.NoError(t, Response{Code: "c", Issuer: issuer}.Check(issuer, true))
	assert.NoError(t, Response{Code: "c"}.Check(issuer, false))
	assert.Error(t, Response{Code: "c"}.Check(issuer, true))
	assert.Error(t, Response{Code: "c", Issuer: issuer + "/"}.Check(issuer, false))
	assert.Error(t, Response{}.Check(issuer, false))
	assert.ErrorContains(t, Response{Error: "access_denied"}.Check(issuer, false), "access_denied")
	assert.EqualError(t, Response{Issuer: "https://b.example", Error: "call_us"}.Check(issuer, false), "the answer did not come from "+issuer)
}

func TestRenewTellsARefusalFromAnOutage(t *testing.T) {
	for name, test := range map[string]struct {
		status int
		body   string
		final  bool
	}{
		"revoked":          {400, `{"error":"invalid_grant","error_description":"old-refresh is spent"}`, true},
		"unknown client":   {401, ``, true},
		"an error in 200":  {200, `{"error":"bad_refresh_token"}`, true},
		"a quoted token":   {400, `{"error":"old-refresh"}`, true},
		"not a bearer":     {200, `{"access_token":"new","token_type":"DPoP"}`, true},
		"a second header":  {200, `{"access_token":"new\r\nX: y"}`, true},
		"down":             {503, `{"error":"invalid_grant"}`, false},
		"busy":             {429, `{"error":"slow_down"}`, false},
		"a firewall":       {403, `<html>old-refresh`, false},
		"a redirect":       {307, ``, false},
		"no token in them": {200, `{}`, false},
	} {
		t.Run(name, func(t *testing.T) {
			requests := 0
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				requests++
				w.Header().Set("Content-Type", "application/json")
				w.Header().Set("Location", "/elsewhere")
				w.WriteHeader(test.status)
				_, _ = io.WriteString(w, test.body)
			}))
			grant := model.GrantSecrets{Refresh: "old-refresh", Client: model.OAuthClient{TokenURL: server.URL}}
			_, err := Renew(t.Context(), webClient(t, "127.0.0.1", server.URL), grant)
			server.Close()
			require.Error(t, err)
			_, final := errors.AsType[*RefusedError](err)
			assert.Equal(t, test.final, final, err)
			assert.NotContains(t, err.Error(), "old-refresh")
			assert.Equal(t, 1, requests)
		})
	}
}

func TestRenewKeepsARefreshTokenThatIsNotRotated(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"access_token":"new","token_type":"bearer","expires_in":3600}`)
	}))
	defer server.Close()
	renewed, err := Renew(t.Context(), webClient(t, "127.0.0.1", server.URL), model.GrantSecrets{Refresh: "old", Client: model.OAuthClient{TokenURL: server.URL}})
	require.NoError(t, err)
	assert.Equal(t, "old", renewed.Refresh)
	assert.Equal(t, 5*time.Minute, renewed.Token.ExpiresAt.Sub(renewed.Token.RenewAt))
}

func TestIdentifyPrefersAsTheSpecificationSays(t *testing.T) {
	base := site(t, map[string]string{"/register": `{"client_id":"registered"}`})
	identify := func(documentURL string, options ConnectOptions, change func(*oauthex.AuthServerMeta)) string {
		meta := oauthex.AuthServerMeta{
			AuthorizationEndpoint: base, RegistrationEndpoint: base + "/register", CodeChallengeMethodsSupported: []string{"S256"}, ClientIDMetadataDocumentSupported: true,
		}
		if change != nil {
			change(&meta)
		}
		options.Flow = model.AuthorizationCode
		client, err := authorityOf(meta).Identify(t.Context(), webClient(t, "127.0.0.1", base), Self{DocumentURL: documentURL}, options)
		return cmp.Or(err, errors.New(client.ID)).Error()
	}
	const document = "https://toolgate.example/client.json"
	assert.Equal(t, "own", identify(document, ConnectOptions{OAuthSettings: model.OAuthSettings{ClientID: "own"}}, nil))
	assert.Equal(t, document, identify(document, ConnectOptions{}, nil))
	assert.Equal(t, "registered", identify(document, ConnectOptions{OAuthSettings: model.OAuthSettings{Registration: model.DynamicRegistration}}, nil))
	assert.Equal(t, "registered", identify("http://localhost/client.json", ConnectOptions{}, nil))
	assert.Equal(t, ErrNeedsClient.Error(), identify("", ConnectOptions{}, func(m *oauthex.AuthServerMeta) { m.RegistrationEndpoint = "" }))
	assert.Contains(t, identify(document, ConnectOptions{}, func(m *oauthex.AuthServerMeta) { m.CodeChallengeMethodsSupported = []string{"plain"} }), "PKCE")
}
