package proxy

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/secret"
)

func TestAuthenticateFindsTheCallerAndTheEndpoint(t *testing.T) {
	f := newFixture(t, "default: allow")
	req := f.request(ping, "Origin", "https://toolgate.test")
	req.URL.Path += "/"
	who, target, refusal := f.authenticator.authenticateRequest(req, http.Header{})
	require.Nil(t, refusal)
	assert.Equal(t, []string{"bot", "pve"}, []string{who.agent.Name, target.server.Slug})
}

func TestAuthenticateRefusesWithoutARecord(t *testing.T) {
	f := newFixture(t, "default: allow")
	for name, c := range map[string]struct {
		spoil  func(*http.Request)
		status int
		says   string
	}{
		"no key":                  {func(r *http.Request) { r.Header.Del("Authorization") }, 401, "missing, unknown or revoked"},
		"another key":             {func(r *http.Request) { r.Header.Set("Authorization", "Bearer "+secret.AgentKey.New()) }, 401, "missing, unknown or revoked"},
		"a junk token":            {func(r *http.Request) { r.Header.Set("Authorization", "Bearer a.b.c") }, 401, "missing, unknown or revoked"},
		"an unknown organisation": {func(r *http.Request) { r.URL.Path = "/mcp/other/pve" }, 401, "missing, unknown or revoked"},
		"an unknown server":       {func(r *http.Request) { r.URL.Path = "/mcp/acme/other" }, 404, `no server "other"`},
		"a longer path":           {func(r *http.Request) { r.URL.Path += "/sse" }, 404, "A proxy URL ends in"},
		"PUT":                     {func(r *http.Request) { r.Method = http.MethodPut }, 405, "POST, GET and DELETE"},
		"a foreign origin":        {func(r *http.Request) { r.Header.Set("Origin", "https://other.test"); r.Host = "other.test" }, 403, "origin"},
	} {
		t.Run(name, func(t *testing.T) {
			req := f.request(ping)
			c.spoil(req)
			_, _, refusal := f.authenticator.authenticateRequest(req, http.Header{})
			assertRefusal(t, refusal, c.status, "", c.says)
		})
	}
}

func TestAStaleSnapshotCallsNoKeyUnknown(t *testing.T) {
	f := newFixture(t, "default: allow")
	f.config.stale, f.key = true, secret.AgentKey.New()
	_, _, refusal := f.authenticator.authenticateRequest(f.request(ping), http.Header{})
	assertRefusal(t, refusal, 503, "", "confirm that its rules are current")
}

func TestReauthenticateEndsWhatMayNoLongerGoOn(t *testing.T) {
	for says, c := range map[string]struct {
		edit    func(*model.ServerConfig, *model.AgentConfig)
		status  int
		outcome audit.Outcome
	}{
		"has expired":          {func(_ *model.ServerConfig, a *model.AgentConfig) { a.ExpiresAt = time.Now() }, 401, ""},
		"has not been granted": {revokeGrant, 403, audit.Denied},
		"switched the server":  {switchOff, 503, ""},
		"Session not found":    {func(s *model.ServerConfig, _ *model.AgentConfig) { s.Endpoint.URL += "/moved" }, 404, ""},
	} {
		f := newFixture(t, "default: allow")
		was := f.call(ping)
		f.config.change(c.edit)
		now, refusal := f.authenticator.reauthenticate(t.Context(), was)
		assertRefusal(t, refusal, c.status, c.outcome, says)
		assert.Same(t, was.agent, now.agent, "the record can still name the agent")
	}
}
