package client

import (
	"errors"
	"net/url"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/model"
)

func TestDiscoverNamesDeviations(t *testing.T) {
	type documents = map[string]string
	// OTHER is an issuer on another origin, whose own token endpoint is on a third, TOKENS.
	tokens := site(t, nil)
	other := site(t, documents{oauthMetadata: `{"issuer":"SITE","token_endpoint":"` + tokens + `/token"}`})
	fill := strings.NewReplacer("OTHER", other, "TOKENS", tokens).Replace
	resource := func(resource, issuers string) string {
		return `{"resource":` + resource + `,"authorization_servers":[` + issuers + `]}`
	}
	issuer := func(name, token string) string {
		return fill(`{"issuer":"` + name + `","token_endpoint":"` + token + `/token"}`)
	}
	claims := func(metadata string) documents { return documents{oauthMetadata: metadata} }
	about := func(name string) documents {
		return documents{resourceMetadata: resource(name, `"SITE"`), oauthMetadata: issuer("SITE", "SITE")}
	}
	for name, test := range map[string]struct {
		documents documents
		want      Deviations
		fails     string
	}{
		"another issuer, with its origin's endpoint": {claims(issuer("OTHER", "OTHER")), Deviations{model.IssuerMismatch: "OTHER"}, ""},
		"another issuer, with its own endpoint":      {claims(issuer("OTHER", "TOKENS")), Deviations{model.IssuerMismatch: "OTHER"}, ""},
		"a borrowed name":                            {claims(issuer("OTHER", "SITE")), nil, "does not belong to that issuer"},
		"a borrowed name that has no metadata":       {claims(issuer("TOKENS", "SITE")), nil, "does not belong to that issuer"},
		"a borrowed name, for revocation": {
			claims(fill(`{"issuer":"OTHER","token_endpoint":"OTHER/token","revocation_endpoint":"SITE/revoke"}`)), nil, "does not belong to that issuer",
		},
		"an issuer that is no URL": {claims(issuer("acme", "SITE")), nil, "not an HTTPS URL"},
		"a later document that is right": {
			documents{oauthMetadata: issuer("OTHER", "OTHER"), openIDMetadata: issuer("SITE", "SITE")}, Deviations{}, "",
		},
		"a later issuer that is right": {
			documents{resourceMetadata: resource(`"SITE"`, fill(`"SITE","OTHER"`)), oauthMetadata: issuer("OTHER", "OTHER")}, Deviations{}, "",
		},
		"another resource":     {about(`"SITE/mc"`), Deviations{model.ResourceMismatch: "SITE/mc"}, ""},
		"a list":               {about(`["SITE/orbit","SITE","SITE/mcp"]`), Deviations{model.ResourceList: "SITE/mcp"}, ""},
		"a list of others":     {about(`["SITE/orbit"]`), Deviations{model.ResourceList: "SITE/orbit", model.ResourceMismatch: "SITE/orbit"}, ""},
		"an empty list":        {about(`[]`), nil, "does not name a resource"},
		"no resource":          {about(`null`), nil, "does not name a resource"},
		"a page, with no PKCE": {claims(`{"issuer":"SITE","token_endpoint":"SITE","authorization_endpoint":"SITE"}`), Deviations{model.PKCEUndeclared: "SITE"}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			base := site(t, test.documents)
			found, err := Discover(t.Context(), webClient(t, "127.0.0.1", base), base+"/mcp", nil, model.OAuthEndpoints{})
			if test.fails != "" {
				assert.ErrorContains(t, err, test.fails)
				return
			}
			require.NoError(t, err)
			for name, value := range test.want {
				test.want[name] = strings.ReplaceAll(fill(value), "SITE", base)
			}
			assert.Equal(t, test.want, found.Deviations)
			assert.True(t, Covers(found.Resource, base+"/mcp"))
		})
	}
}

func TestEnteredEndpointsLeaveAnIssuersPromises(t *testing.T) {
	base := site(t, map[string]string{oauthMetadata + "/a": `{"issuer":"SITE/a","token_endpoint":"ftp:token","authorization_endpoint":"SITE/authorize",
		"authorization_response_iss_parameter_supported":true,"code_challenge_methods_supported":["plain"]}`})
	web := webClient(t, "127.0.0.1", base)
	found, err := Discover(t.Context(), web, base+"/mcp", nil, model.OAuthEndpoints{Issuer: base + "/a", Token: base + "/token"})
	require.NoError(t, err)
	assert.Equal(t, base+"/token", found.TokenEndpoint)
	_, request := found.Begin(model.OAuthClient{}, Self{}, "state", nil)
	assert.True(t, request.NamesItself)

	settings := model.OAuthSettings{ClientID: "own", Accept: Deviations{model.PKCEUndeclared: base + "/a"}}
	_, err = found.Identify(t.Context(), web, Self{}, ConnectOptions{Flow: model.AuthorizationCode, OAuthSettings: settings})
	assert.ErrorContains(t, err, "not with S256", "which no one can accept")
}

func TestLeavingOutTheResourceIsAcceptedForOneIssuer(t *testing.T) {
	authority := authorityOf(oauthex.AuthServerMeta{Issuer: "https://new.example"})
	_, err := authority.accepted(model.ClientCredentials, Deviations{model.ResourceUnsupported: "https://old.example"})
	assert.ErrorContains(t, err, `"https://new.example" does not take the resource parameter (resource_unsupported)`)
}

func TestOnlyTheIssuersOwnAnswerSuggestsADeviation(t *testing.T) {
	request := Request{Client: model.OAuthClient{Issuer: "https://a.example", Resource: "https://mcp.example"}}
	for response, want := range map[Response]bool{
		{Error: "invalid_target"}: true,
		{Error: "invalid_request", ErrorDescription: "The 'resource' request parameter is not supported."}: true,
		{Error: "access_denied", ErrorDescription: "The resource owner said no."}:                          false,
		{Error: "invalid_target", Issuer: "https://b.example"}:                                             false,
	} {
		_, err := request.Finish(t.Context(), nil, response)
		require.Error(t, err)
		_, suggested := errors.AsType[*DeviationError](err)
		assert.Equal(t, want, suggested, response)
	}
}

func TestBeginAsksForARefreshToken(t *testing.T) {
	asks := func(client model.OAuthClient, extra map[string]string) string {
		address, _ := Authority{}.Begin(client, Self{}, "state", extra)
		query, err := url.ParseQuery(strings.TrimPrefix(address, "?"))
		require.NoError(t, err)
		return query.Get("access_type") + " " + query.Get("prompt")
	}
	google := model.OAuthClient{Issuer: "https://accounts.google.com"}
	assert.Equal(t, "offline consent", asks(google, nil))
	assert.Equal(t, "offline select_account", asks(google, map[string]string{"prompt": "select_account"}))
	assert.Equal(t, " consent", asks(model.OAuthClient{Scopes: []string{"offline_access"}}, nil))
	assert.Equal(t, " ", asks(model.OAuthClient{Issuer: "https://accounts.google.com.example"}, nil))
}

func TestWhatAnAdminEntersIsChecked(t *testing.T) {
	assert.NoError(t, CheckParameters(map[string]string{"audience": "api.example.com", "login_hint": "zoë@example.com", "prompt": ""}))
	for _, name := range []string{
		"state", "State", "code_challenge", "code_challenge_method", "code_verifier", "redirect_uri", "redirect.uri", "redirect_uri[]", " client_id",
		"client_id", "client_secret", "response_type", "response_mode", "request", "request_uri", "resource", "scope", "grant_type", "code", "refresh_token", "",
	} {
		assert.Error(t, CheckParameters(map[string]string{name: "x"}), name)
		assert.Error(t, CheckEndpoint("https://a.example/authorize?"+url.Values{name: {"x"}}.Encode()), name)
	}
	assert.Error(t, CheckParameters(map[string]string{"hint": "a\nb"}))

	assert.NoError(t, CheckEndpoint("https://a.example/authorize?p=staff"))
	for _, address := range []string{"http://a.example/token", "https://user@a.example", "https://a.example/#x", "https://a.example/?a=b;state=c", "/token", "javascript:x"} {
		assert.Error(t, CheckEndpoint(address), address)
	}
	assert.ErrorContains(t, Deviations{"everything": ""}.Check(), "none of issuer_mismatch, ")
}
