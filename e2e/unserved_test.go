package e2e

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAClientOnAPathThatIsNotServedGetsJSON(t *testing.T) {
	t.Parallel()
	s := newStack(t, 1)
	up := serve(t, s.env, "up", "--data", t.TempDir())
	const browser = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"

	for name, p := range map[string]*process{"api": s.api, "proxy": s.workers[0], "up": up} {
		t.Run(name, func(t *testing.T) {
			expectJSON := func(method, path string, status int, headers ...string) response {
				reply := send(t, method, p.URL+path, "", headers...)
				assert.Equal(t, status, reply.status, "%s %s", method, path)
				if assert.Contains(t, reply.header.Get("Content-Type"), "json", "%s %s", method, path) {
					assert.NotEmpty(t, decode[map[string]any](reply))
				}
				return reply
			}
			for _, path := range []string{
				"/.well-known/oauth-authorization-server", "/.well-known/openid-configuration", "/.well-known/oauth-protected-resource",
				"/.well-known/oauth-protected-resource/mcp/acme/lab", "/.well-known/oauth-authorization-server/mcp/acme/lab",
				"/.well-known/openid-configuration/mcp/acme/lab", "/mcp/acme/lab/.well-known/openid-configuration",
				"/mcp", "/mcp/", "/mcp/acme/lab/sse", "/sse", "/api", "/api/v2",
			} {
				for _, accept := range []string{"", "*/*", "application/json", "text/event-stream"} {
					expectJSON(http.MethodGet, path, http.StatusNotFound, "Accept", accept)
				}
			}
			for _, path := range []string{"/register", "/token", "/mcp", "/messages"} {
				expectJSON(http.MethodPost, path, http.StatusNotFound)
			}
			refusal := expectJSON(http.MethodPost, "/register", http.StatusNotFound, "Origin", "https://app.example")
			assert.Equal(t, "not_found", refusal.text("error"))
			assert.Contains(t, refusal.text("error_description"), "/mcp/{organisation}/{server}")

			allowed := func(method, path string) string {
				return expectJSON(method, path, http.StatusMethodNotAllowed).header.Get("Allow")
			}
			assert.Equal(t, "GET, HEAD", allowed(http.MethodPost, "/healthz"))
			if name != "api" {
				assert.Equal(t, "GET, HEAD, OPTIONS", allowed(http.MethodPost, "/.well-known/oauth-protected-resource/mcp/acme/lab"))
			}
			if name == "proxy" {
				expectJSON(http.MethodGet, "/login", http.StatusNotFound, "Accept", browser)
				return
			}
			assert.Equal(t, "POST, OPTIONS", allowed(http.MethodGet, "/oauth/acme/lab/token"))
			assert.Equal(t, "GET", allowed(http.MethodPost, "/"))
			assert.Equal(t, "GET, POST", allowed(http.MethodDelete, "/login"))

			for _, path := range []string{"/nowhere", "/register", "/oauth/acme/lab/token"} {
				assert.Contains(t, send(t, http.MethodGet, p.URL+path, "", "Accept", browser).expect(http.StatusNotFound).body, "There is no page at this address.")
			}
			assert.Equal(t, "true", send(t, http.MethodPost, p.URL+"/nowhere", "", "HX-Request", "true").header.Get("Toolgate-Refusal"))
			assert.Contains(t, send(t, http.MethodGet, p.URL+"/login", "").expect(http.StatusOK).header.Get("Content-Type"), "text/html")
		})
	}
}
