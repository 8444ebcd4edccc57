package e2e

import (
	"crypto/rand"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path"
	"strings"
	"sync"
	"testing"

	"golang.org/x/oauth2"
)

const (
	resourceDocument = "/.well-known/oauth-protected-resource"
	oauthDocument    = "/.well-known/oauth-authorization-server"
	openIDDocument   = "/.well-known/openid-configuration"
)

// providerShape is how a provider's hosted server and its authorization server differ from others.
// In its texts, <mcp>, <login> and <api> stand for three origins.
type providerShape struct {
	url            string
	documents      map[string]string // by URL
	iss            string            // in its answers
	listsToAnyone  bool
	refusesRequest func(url.Values) string // the error for an authorization or token request, if any
	withholds      func(url.Values) bool   // whether an authorization gets no refresh token
}

func googleShape() providerShape {
	return providerShape{
		url: "<mcp>/mcp/v1", iss: "<login>", listsToAnyone: true,
		documents: map[string]string{
			"<mcp>" + resourceDocument + "/mcp/v1": `{"resource":"<mcp>/mcp/v1","authorization_servers":["<login>/"],"scopes_supported":["<api>/auth/calendar"]}`,
			"<login>" + oauthDocument: `{"issuer":"<login>","authorization_endpoint":"<login>/o/oauth2/v2/auth","token_endpoint":"<api>/token",
				"code_challenge_methods_supported":["plain","S256"],"token_endpoint_auth_methods_supported":["client_secret_post","client_secret_basic"]}`,
		},
		// For an account that has agreed before, it takes both.
		withholds: func(asked url.Values) bool {
			return asked.Get("access_type") != "offline" || asked.Get("prompt") != "consent"
		},
	}
}

// atlassianShape is of its first URL, which has no resource metadata.
func atlassianShape() providerShape {
	return providerShape{url: "<mcp>/v1/mcp", documents: map[string]string{
		"<mcp>" + oauthDocument: `{"issuer":"<api>","authorization_endpoint":"<mcp>/v1/authorize","token_endpoint":"<api>/v1/token",
			"registration_endpoint":"<api>/v1/register","code_challenge_methods_supported":["plain","S256"],
			"token_endpoint_auth_methods_supported":["client_secret_basic","client_secret_post","none"]}`,
	}}
}

func atlassianTenantShape() providerShape {
	return providerShape{url: "<mcp>/v1/mcp/authv2", iss: "<login>", documents: map[string]string{
		"<mcp>" + resourceDocument + "/v1/mcp/authv2": `{"resource":"<mcp>/v1/mcp/authv2","authorization_servers":["<login>/tenant"]}`,
		"<login>" + oauthDocument + "/tenant": `{"issuer":"<login>","authorization_endpoint":"<login>/authorize","token_endpoint":"<login>/oauth/token",
			"registration_endpoint":"<login>/tenant/register","code_challenge_methods_supported":["S256"]}`,
	}}
}

func pagerDutyShape() providerShape {
	const metadata = `{"issuer":"<login>/global/oauth/anonymous","authorization_endpoint":"<api>/oauth/authorize","token_endpoint":"<api>/oauth/token",
		"code_challenge_methods_supported":["S256"],"token_endpoint_auth_methods_supported":["client_secret_post","client_secret_basic"]}`
	return providerShape{url: "<mcp>/mcp", documents: map[string]string{
		"<mcp>" + resourceDocument + "/mcp":               `{"resource":"<mcp>/mcp","authorization_servers":["<mcp>/"]}`,
		"<mcp>" + oauthDocument:                           metadata,
		"<login>/global/oauth/anonymous" + openIDDocument: metadata,
	}}
}

// entraShape refuses a resource that is not the application's own identifier, api://app.
func entraShape(tenant, issuerTenant, resource string) providerShape {
	return providerShape{
		url: "<mcp>/mcp",
		documents: map[string]string{
			"<mcp>" + resourceDocument + "/mcp": `{"resource":"` + resource + `","authorization_servers":["<login>/` + tenant + `/v2.0"],"scopes_supported":["api://app/tools"]}`,
			"<login>/" + tenant + "/v2.0" + openIDDocument: fmt.Sprintf(`{"issuer":"<login>/%s/v2.0","authorization_endpoint":"<login>/%s/oauth2/v2.0/authorize",
				"token_endpoint":"<login>/%[2]s/oauth2/v2.0/token","scopes_supported":["openid","profile","email","offline_access"],
				"token_endpoint_auth_methods_supported":["client_secret_post","private_key_jwt","client_secret_basic"]}`, issuerTenant, tenant),
		},
		refusesRequest: func(asked url.Values) string {
			if asked.Has("resource") && asked.Get("resource") != "api://app" {
				return "invalid_target"
			}
			return ""
		},
		withholds: func(asked url.Values) bool { return !strings.Contains(asked.Get("scope"), "offline_access") },
	}
}

func cognitoShape() providerShape {
	return providerShape{url: "<mcp>/mcp", documents: map[string]string{
		"<mcp>" + resourceDocument + "/mcp": `{"resource":"<mcp>/mcp","authorization_servers":["<login>/pool"]}`,
		"<login>/pool" + openIDDocument: `{"issuer":"<login>/pool","authorization_endpoint":"<api>/oauth2/authorize","token_endpoint":"<api>/oauth2/token",
			"response_types_supported":["code","token"],"scopes_supported":["openid","email","phone","profile"],
			"token_endpoint_auth_methods_supported":["client_secret_basic","client_secret_post"]}`,
	}}
}

func gitLabShape() providerShape {
	return providerShape{
		url: "<mcp>/api/v4/mcp",
		documents: map[string]string{
			"<mcp>" + resourceDocument + "/api/v4/mcp": `{"resource":["<mcp>/api/v4/mcp"],"authorization_servers":["<mcp>"],"scopes_supported":["mcp"]}`,
			"<mcp>" + oauthDocument: `{"issuer":"<mcp>","authorization_endpoint":"<mcp>/oauth/authorize","token_endpoint":"<mcp>/oauth/token",
				"registration_endpoint":"<mcp>/oauth/register","code_challenge_methods_supported":["plain","S256"]}`,
		},
		refusesRequest: func(asked url.Values) string {
			if asked.Has("response_type") && asked.Get("scope") != "mcp" {
				return "invalid_scope"
			}
			return ""
		},
	}
}

// hostedServer is a recorder behind an authorization server of some shape, which always checks PKCE.
type hostedServer struct {
	*recorder
	origins *strings.Replacer

	mu                   sync.Mutex
	shape                providerShape
	authorization, token url.Values // the latest requests
	code, access, renew  string     // those that work
}

func newHostedServer(t testing.TB, shape providerShape) *hostedServer {
	h := &hostedServer{recorder: newRecorder(t), shape: shape}
	var origins []string
	for _, name := range []string{"<mcp>", "<login>", "<api>"} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) { h.serve(w, req, name+req.URL.Path) }))
		t.Cleanup(server.Close)
		origins = append(origins, name, server.URL)
	}
	h.origins = strings.NewReplacer(origins...)
	return h
}

// fill puts the origins into text.
func (h *hostedServer) fill(text string) string { return h.origins.Replace(text) }

// edit replaces a text in every document.
func (h *hostedServer) edit(old, replacement string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for address, document := range h.shape.documents {
		h.shape.documents[address] = strings.ReplaceAll(document, old, replacement)
	}
}

func (h *hostedServer) latest() (authorization, token url.Values) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return maps.Clone(h.authorization), maps.Clone(h.token)
}

func (h *hostedServer) endAccessToken() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.access = ""
}

func (h *hostedServer) serve(w http.ResponseWriter, req *http.Request, address string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch last := path.Base(address); {
	case h.shape.documents[address] != "":
		writeJSON(w, h.fill(h.shape.documents[address]))
	case address == h.shape.url:
		h.guard(w, req)
	case last == "register":
		writeJSON(w, `{"client_id":"registered"}`)
	case last == "authorize" || last == "auth":
		h.authorize(w, req)
	case last == "token":
		h.issue(w, req)
	default:
		w.WriteHeader(http.StatusNotFound)
	}
}

func (h *hostedServer) guard(w http.ResponseWriter, req *http.Request) {
	admitted := h.access != "" && req.Header.Get("Authorization") == "Bearer "+h.access
	if !admitted && !h.shape.listsToAnyone {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	h.on("tools/call", nil)
	if !admitted {
		h.on("tools/call", func(w http.ResponseWriter, _ received) { w.WriteHeader(http.StatusUnauthorized) })
	}
	h.ServeHTTP(w, req)
}

func (h *hostedServer) refusal(request url.Values) string {
	if h.shape.refusesRequest == nil {
		return ""
	}
	return h.shape.refusesRequest(request)
}

func (h *hostedServer) authorize(w http.ResponseWriter, req *http.Request) {
	h.authorization, h.code = req.URL.Query(), rand.Text()
	answer := url.Values{"state": {h.authorization.Get("state")}, "code": {h.code}}
	if refusal := h.refusal(h.authorization); refusal != "" {
		answer = url.Values{"state": answer["state"], "error": {refusal}}
	}
	if h.shape.iss != "" {
		answer.Set("iss", h.fill(h.shape.iss))
	}
	http.Redirect(w, req, h.authorization.Get("redirect_uri")+"?"+answer.Encode(), http.StatusFound)
}

func (h *hostedServer) issue(w http.ResponseWriter, req *http.Request) {
	grantType := req.PostFormValue("grant_type")
	h.token = req.PostForm
	refusal := h.refusal(h.token)
	wrongCode := h.token.Get("code") != h.code || h.authorization.Get("code_challenge") != oauth2.S256ChallengeFromVerifier(h.token.Get("code_verifier"))
	if grantType == "authorization_code" && wrongCode || grantType == "refresh_token" && h.token.Get("refresh_token") != h.renew {
		refusal = "invalid_grant"
	}
	w.Header().Set("Content-Type", "application/json")
	if refusal != "" {
		w.WriteHeader(http.StatusBadRequest)
		writeJSON(w, `{"error":"`+refusal+`"}`)
		return
	}
	h.access, h.renew = rand.Text(), rand.Text()
	if grantType == "client_credentials" || h.shape.withholds != nil && h.shape.withholds(h.authorization) {
		h.renew = ""
	}
	writeJSON(w, fmt.Sprintf(`{"access_token":%q,"token_type":"Bearer","expires_in":3599,"refresh_token":%q}`, h.access, h.renew))
}
