package e2e

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyAGrantedKeyReachesAServer(t *testing.T) {
	t.Parallel()
	s, upstream := newStack(t, 1), newRecorder(t)
	a := s.signUp(t).protect(upstream.URL, "default: allow")
	neighbour, stranger := a.protect(upstream.URL, "default: allow"), s.signUp(t).protect(upstream.URL, "default: allow")
	upstream.forget()

	call := callOf("pve_list_vms", "{}")
	for name, key := range map[string]string{"none": "", "made up": "Bearer tga_0", "a login": "Bearer " + a.token, "another organisation's": "Bearer " + stranger.key} {
		assert.Equal(t, http.StatusUnauthorized, a.post(call, "Authorization", key).status, name)
	}
	a.post(call, "Authorization", "Bearer "+neighbour.key).expect(http.StatusForbidden)
	assert.Equal(t, a.server, neighbour.awaitAudit(1, "outcome=denied")[0].Server)
	send(t, http.MethodPost, s.workers[0].URL+"/mcp/no-such-org/"+a.server, call, a.headers()...).expect(http.StatusUnauthorized)
	assert.Empty(t, upstream.requests(""))

	rotated := *a
	rotated.key = a.rest(http.MethodPost, "O/agents/"+a.name+"/rotate", "").expect(http.StatusOK).text("key")
	a.settle()
	a.post(call).expect(http.StatusUnauthorized)
	assert.Equal(t, "allowed", rotated.outcome("pve_list_vms"))

	a.rest(http.MethodPatch, "O/agents/"+a.name, `{"expires_at":"`+time.Now().Add(2*time.Second).Format(time.RFC3339Nano)+`"}`).expect(http.StatusOK)
	eventually(t, "the key expires", func() bool { return strings.Contains(rotated.post(call).body, "expired") })

	stranger.rest(http.MethodDelete, "O", "").expect(http.StatusNoContent)
	eventually(t, "a deleted organisation's key stops", func() bool { return stranger.post(call).status == http.StatusUnauthorized })
}

func TestUpstreamCredentialsGoOnlyUpstream(t *testing.T) {
	t.Parallel()
	s, upstream := newStack(t, 1), newRecorder(t)
	org := s.signUp(t)
	org.rest(http.MethodPost, "O/servers", `{"slug":"pve","url":"`+upstream.URL+`/mcp?key=query-s3cret","headers":{"Authorization":"Bearer header-s3cret"}}`).expect(http.StatusCreated)
	org.setPolicy("pve", "default: allow")
	a := org.newAgent("pve")

	require.Equal(t, "allowed", a.outcome("pve_list_vms"))
	assert.Equal(t, "Bearer header-s3cret", upstream.calls()[0].Header.Get("Authorization"))
	assert.Equal(t, "/mcp?key=query-s3cret", upstream.calls()[0].RequestURI)

	upstream.Close()
	down := a.post(callOf("pve_list_vms", "{}"))
	assert.Contains(t, down.message().Error.Message, `The server "pve" failed`)
	for _, seen := range []string{
		down.body,
		org.rest(http.MethodPost, "O/servers/pve/scan", "").body,
		org.rest(http.MethodGet, "O/servers", "").body,
		org.rest(http.MethodGet, "O/audit/changes", "").body,
		s.api.output(), s.workers[0].output(),
	} {
		assert.NotContains(t, seen, "s3cret")
	}
}

func TestNonPublicAddressesAreRefusedByDefault(t *testing.T) {
	t.Parallel()
	upstream := newRecorder(t)
	closed := newStack(t, 0, "TOOLGATE_ALLOW_NETWORKS=").signUp(t)
	for _, address := range []string{upstream.URL, strings.Replace(upstream.URL, "127.0.0.1", "localhost", 1)} {
		refused := closed.rest(http.MethodPost, "O/servers", `{"slug":"pve","url":"`+address+`"}`).expect(http.StatusUnprocessableEntity)
		assert.Contains(t, refused.body, "TOOLGATE_ALLOW_NETWORKS")
	}
	closed.rest(http.MethodGet, "O/servers/pve", "").expect(http.StatusNotFound)
	assert.Empty(t, upstream.requests(""))

	// A worker checks for itself, whatever was true when the URL was saved.
	s := newStack(t, 0)
	s.addWorker("TOOLGATE_ALLOW_NETWORKS=")
	a := s.signUp(t).protect(upstream.URL, "default: allow")
	assert.Contains(t, a.outcome("pve_list_vms"), "TOOLGATE_ALLOW_NETWORKS")
	assert.Empty(t, upstream.calls())
}
