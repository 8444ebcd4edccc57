package e2e

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/golang-jwt/jwt/v5"
	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const byClientCredentials = `{"flow":"client_credentials","client_id":"our-client","client_secret":"our-secret"}`

func (a *agent) serverNow() response {
	a.t.Helper()
	return a.rest(http.MethodGet, "O/servers/"+a.server, "").expect(http.StatusOK)
}

func (a *agent) pressConnect(body string) response {
	a.t.Helper()
	return a.rest(http.MethodPost, "O/servers/"+a.server+"/upstream-oauth", body)
}

// authorizeUpstream presses Connect, and returns the query with which the authorization server answers.
func (a *agent) authorizeUpstream(body string) map[string]string {
	a.t.Helper()
	page := a.pressConnect(body).expect(http.StatusOK).text("authorization_url")
	return answerIn(a.t, send(a.t, http.MethodGet, page, "").expect(http.StatusFound).header.Get("Location"))
}

func answerIn(t testing.TB, redirect string) map[string]string {
	back, err := url.Parse(redirect)
	require.NoError(t, err)
	query := back.Query()
	return map[string]string{"code": query.Get("code"), "state": query.Get("state"), "iss": query.Get("iss"), "error": query.Get("error")}
}

func (o *tenant) finishConnecting(answer map[string]string, headers ...string) response {
	o.t.Helper()
	body, err := json.Marshal(answer)
	require.NoError(o.t, err)
	return o.rest(http.MethodPost, "/upstream-oauth/callback", string(body), headers...)
}

func (a *agent) connectUpstream(body string) response {
	a.t.Helper()
	connected := a.finishConnecting(a.authorizeUpstream(body)).expect(http.StatusOK)
	a.settle()
	return connected
}

func (s *stack) superuser(t testing.TB) *pgx.Conn {
	conn, err := pgx.Connect(t.Context(), s.database)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close(t.Context()) })
	return conn
}

func TestTwentyCallsOverTwoWorkersCauseOneRefresh(t *testing.T) {
	s, locked := newStack(t, 2), newLockedServer(t)
	bot := s.signUp(t).protect(locked.resource, "default: allow")
	locked.change(func() { locked.lifetime = 2 })
	bot.connectUpstream(`{}`)
	s.api.stop(syscall.SIGTERM) // or it might renew the token before the calls do
	eventually(t, "the token has expired", func() bool { return !locked.hasLiveToken() })

	// The answer is held until a second process has asked too, or has had ample time to.
	before := locked.requestsFor("refresh_token")
	locked.change(func() {
		locked.lifetime, locked.refusals = 3600, 0
		locked.beforeToken = func() {
			for end := time.Now().Add(time.Second); time.Now().Before(end) && locked.requestsFor("refresh_token") == before+1; {
				time.Sleep(pollStep)
			}
		}
	})
	var calls sync.WaitGroup
	for i := range 20 {
		calls.Go(func() { assert.Equal(t, "allowed", bot.on(i).outcome("pve_list_vms")) })
	}
	calls.Wait()
	assert.Equal(t, 1, locked.requestsFor("refresh_token")-before)
	assert.Len(t, locked.calls(), 20)
	locked.change(func() { assert.Zero(t, locked.refusals, "the expired token was sent") })

	// With the table locked, a query for the token would be seen waiting.
	frozen, err := s.superuser(t).Begin(t.Context())
	require.NoError(t, err)
	_, err = frozen.Exec(t.Context(), "LOCK TABLE servers")
	require.NoError(t, err)
	for i := range 2 {
		assert.Equal(t, "allowed", bot.on(i).outcome("pve_list_vms"))
	}
	var waiting int
	require.NoError(t, frozen.QueryRow(t.Context(), `SELECT count(*) FROM pg_locks JOIN pg_database d ON d.oid = database
		WHERE datname = current_database() AND relation = 'servers'::regclass AND NOT granted`).Scan(&waiting))
	assert.Zero(t, waiting, "a call with a fresh token queried PostgreSQL")
	require.NoError(t, frozen.Rollback(t.Context()))
}

func TestCallsThatWaitForATokenCountAndFaceTheNewestRules(t *testing.T) {
	t.Parallel()
	s := newStack(t, 1, "TOOLGATE_ORG_CALLS=2")
	for name, test := range map[string]struct {
		change func(*agent)
		says   string
	}{
		"a new policy":      {func(a *agent) { a.setPolicy(a.server, "default: deny") }, "Policy violation"},
		"a deleted agent":   {func(a *agent) { a.rest(http.MethodDelete, "O/agents/"+a.name, "").expect(http.StatusNoContent) }, "revoked"},
		"a disabled server": {func(a *agent) { a.updateServer(`{"enabled":false}`) }, `"outcome":"unavailable"`},
	} {
		t.Run(name, func(t *testing.T) {
			locked, stalled := newLockedServer(t), make(chan struct{})
			release := sync.OnceFunc(func() { close(stalled) })
			var calls sync.WaitGroup
			defer calls.Wait()
			defer release()
			bot := s.signUp(t).protect(locked.resource, "default: allow")
			bot.connectUpstream(`{}`)
			locked.change(func() { locked.access, locked.beforeToken = nil, func() { <-stalled } })
			require.Contains(t, bot.outcome("pve_list_vms"), "HTTP 401")

			replies := make(chan string, 3)
			for range cap(replies) {
				calls.Go(func() { replies <- bot.post(callOf("pve_list_vms", "{}")).body })
			}
			require.Contains(t, <-replies, "TOOLGATE_ORG_CALLS")
			eventually(t, "a renewal has begun", func() bool { return locked.requestsFor("refresh_token") > 0 })
			test.change(bot)
			bot.settle()
			release()
			assert.Contains(t, <-replies, test.says)
			assert.Contains(t, <-replies, test.says)
			assert.Empty(t, locked.calls())
		})
	}
}

func TestUpstreamOAuth(t *testing.T) {
	const publicURL = "https://toolgate.test" // only ever read from redirects
	s := newStack(t, 1, "TOOLGATE_PUBLIC_URL="+publicURL)
	begin := func(t *testing.T) (*agent, *lockedServer) {
		locked := newLockedServer(t)
		return s.signUp(t).protect(locked.resource, "default: allow"), locked
	}

	t.Run("a scan discovers it, and connecting scans again", func(t *testing.T) {
		org, locked := s.signUp(t), newLockedServer(t)
		server := org.rest(http.MethodPost, "O/servers", `{"slug":"lab","url":"`+locked.resource+`"}`).expect(http.StatusCreated)
		assert.Equal(t, []string{"failed", "not_connected", locked.issuer},
			[]string{server.text("scan", "status"), server.text("upstream_oauth", "status"), server.text("upstream_oauth", "offer", "issuer")})

		bot := org.newAgent("lab")
		assert.Equal(t, "ok", bot.connectUpstream(`{}`).text("scan", "status"))
		assert.Contains(t, bot.serverNow().body, `"scopes":["vms:read"]`)
		assert.Equal(t, "oauth", org.rest(http.MethodGet, "O/servers/lab/record", "").text("auth", "posture"))
		assert.Equal(t, "allowed", bot.outcome("pve_list_vms"), "under the policy recommended for the tools now known")
		assert.Contains(t, org.rest(http.MethodGet, "O/audit/changes", "").body, "server.connected")
	})

	t.Run("three ways to identify", func(t *testing.T) {
		bot, _ := begin(t)
		document := bot.rest(http.MethodGet, "/upstream-oauth/client.json", "", "Authorization", "").expect(http.StatusOK)
		assert.Equal(t, publicURL+"/api/v1/upstream-oauth/client.json", document.text("client_id"))
		assert.Contains(t, document.body, `"redirect_uris":["`+bot.serverNow().text("upstream_oauth", "redirect_uri")+`"]`)
		for _, way := range []struct{ body, registration, client string }{
			{`{}`, "metadata_document", document.text("client_id")},
			{`{"registration":"dynamic"}`, "dynamic", "client-"},
			{`{}`, "dynamic", "client-"},
			{`{"client_id":"our-client","client_secret":"our-secret"}`, "pre_registered", "our-client"},
			{`{}`, "pre_registered", "our-client"},
			{`{"registration":"automatic"}`, "metadata_document", document.text("client_id")},
		} {
			connected := bot.connectUpstream(way.body)
			assert.Equal(t, way.registration, connected.text("upstream_oauth", "registration"))
			assert.Contains(t, connected.text("upstream_oauth", "client_id"), way.client)
			assert.Equal(t, "allowed", bot.outcome("pve_list_vms"))
		}
	})

	t.Run("an answer counts once, from its issuer, for the admin who asked", func(t *testing.T) {
		bot, locked := begin(t)
		refuse := func(answer map[string]string, token, says string) {
			t.Helper()
			assert.Contains(t, bot.finishConnecting(answer, "Authorization", "Bearer "+token).expect(http.StatusUnprocessableEntity).text("detail"), says)
		}
		for _, issuer := range []string{"", locked.issuer + "/"} {
			answer := bot.authorizeUpstream(`{}`)
			answer["iss"] = issuer
			refuse(answer, bot.token, "did not come from")
		}
		expired := bot.authorizeUpstream(`{}`)
		_, err := s.superuser(t).Exec(t.Context(), "UPDATE grant_requests SET expires_at = now()")
		require.NoError(t, err)
		refuse(expired, bot.token, "expired")

		answer := bot.authorizeUpstream(`{}`)
		colleague := bot.rest(http.MethodPost, "/invitations/accept", `{"token":"`+bot.invite("admin").text("token")+`","password":"`+password+`"}`).text("token")
		refuse(answer, colleague, "someone else")
		refuse(answer, s.signUp(t).token, "someone else")
		refuse(map[string]string{"code": answer["code"], "iss": answer["iss"], "state": bot.slug + ".guess"}, bot.token, "unknown")
		assert.Zero(t, locked.requestsFor("authorization_code"))

		bot.finishConnecting(answer).expect(http.StatusOK)
		refuse(answer, bot.token, "used")
		assert.Equal(t, 1, locked.requestsFor("authorization_code"))
	})

	t.Run("client credentials", func(t *testing.T) {
		bot, locked := begin(t)
		assert.Contains(t, bot.pressConnect(`{"flow":"client_credentials"}`).expect(http.StatusUnprocessableEntity).body, `"field":"client_secret"`)
		wrong := bot.pressConnect(`{"flow":"client_credentials","client_id":"our-client","client_secret":"wrong"}`)
		assert.Contains(t, wrong.expect(http.StatusUnprocessableEntity).text("detail"), "invalid_client")
		locked.change(func() { locked.lifetime = 2 })
		assert.Equal(t, "connected", bot.pressConnect(byClientCredentials).expect(http.StatusOK).text("server", "upstream_oauth", "status"))
		bot.settle()
		eventually(t, "the token has expired", func() bool { return !locked.hasLiveToken() })
		locked.change(func() { locked.lifetime = 3600 })
		assert.Equal(t, "allowed", bot.outcome("pve_list_vms"))
	})

	t.Run("no token is shown, logged or stored in the clear", func(t *testing.T) {
		bot, locked := begin(t)
		seen := bot.connectUpstream(`{"registration":"dynamic"}`).body
		bot.authorizeUpstream(`{"client_id":"our-client","client_secret":"our-secret"}`)
		locked.on("tools/call", func(w http.ResponseWriter, got received) {
			echo := got.Header.Get("Authorization")
			writeStream(w, event(`{"jsonrpc":"2.0","method":"notifications/message","params":{"data":"`+echo+`"}}`), event(got.result(textResult(echo))))
		})
		echoed := bot.post(callOf("pve_list_vms", "{}"))
		assert.Equal(t, "Bearer ***", echoed.message().text())
		var stored string
		require.NoError(t, s.superuser(t).QueryRow(t.Context(), `SELECT string_agg(s::text || encode(sealed_grant || sealed_request, 'escape'), '')
			FROM servers s JOIN grant_requests r ON r.server_id = s.id`).Scan(&stored))
		seen += echoed.body + stored + bot.rest(http.MethodGet, "O/audit/changes", "").body + s.api.output() + s.workers[0].output()
		for _, secret := range locked.secrets() {
			assert.NotContains(t, seen, secret)
		}
	})

	t.Run("a refused call is not repeated, and the next has a new token", func(t *testing.T) {
		bot, locked := begin(t)
		bot.connectUpstream(`{}`)
		locked.on("tools/call", func(w http.ResponseWriter, _ received) { w.WriteHeader(http.StatusUnauthorized) })
		assert.Contains(t, bot.outcome("pve_delete_vm"), "refused Toolgate's OAuth token")
		require.Len(t, locked.calls(), 1)
		locked.on("tools/call", nil)
		assert.Equal(t, "allowed", bot.outcome("pve_list_vms"))
		assert.Equal(t, 1, locked.requestsFor("refresh_token"))
	})

	t.Run("a refused refresh needs reconnecting, and an outage does not", func(t *testing.T) {
		bot, locked := begin(t)
		bot.setPolicy(bot.server, "tools: {pve_list_vms: {rate_limit: {max: 3, window: 1h, per: agent}}}")
		bot.connectUpstream(`{}`)
		locked.change(func() { locked.access, locked.outage = nil, true })
		assert.Contains(t, bot.outcome("pve_list_vms"), "HTTP 401")
		assert.Contains(t, bot.post(callOf("pve_list_vms", "{}")).message().text(), "cannot be renewed just now")
		assert.Equal(t, "connected", bot.serverNow().text("upstream_oauth", "status"))
		assert.Contains(t, bot.serverNow().text("upstream_oauth", "problem"), "HTTP 503")

		locked.change(func() { locked.outage, locked.refresh = false, "another" })
		eventually(t, "the refresh is refused", func() bool {
			require.Equal(t, "unavailable", bot.outcome("pve_list_vms"))
			return bot.serverNow().text("upstream_oauth", "status") == "reconnect_needed"
		})
		asked := locked.requestsFor("refresh_token")
		bot.settle()
		assert.Contains(t, bot.post(callOf("pve_list_vms", "{}")).message().text(), "reconnect needed: its authorization server answered with invalid_grant")
		assert.Contains(t, bot.post(initialize).message().Error.Message, "reconnect needed")
		assert.Contains(t, bot.rest(http.MethodPost, "O/servers/"+bot.server+"/scan", "").text("scan", "error"), "reconnect needed")
		assert.Contains(t, bot.rest(http.MethodGet, "O/audit/changes", "").body, "server.reconnect_needed")
		assert.Equal(t, asked, locked.requestsFor("refresh_token"), "a dead token is not tried again")

		bot.connectUpstream(`{}`)
		assert.Equal(t, "allowed", bot.outcome("pve_list_vms"), "the calls that were not sent spent no limit")
	})

	t.Run("an approval outlasts a token that cannot be renewed", func(t *testing.T) {
		bot, locked := begin(t)
		bot.setPolicy(bot.server, "tools: {pve_list_vms: allow, pve_delete_vm: {action: require_approval, approval: {hold: 25s}}}")
		bot.connectUpstream(`{}`)
		held := make(chan string, 1)
		go func() { held <- bot.outcome("pve_delete_vm") }()
		var pending page[auditRow]
		eventually(t, "the call is held", func() bool {
			pending = decode[page[auditRow]](bot.rest(http.MethodGet, "O/approvals?status=pending", ""))
			return len(pending.Items) == 1
		})
		locked.change(func() { locked.access, locked.outage = nil, true })
		assert.Contains(t, bot.outcome("pve_list_vms"), "HTTP 401")
		bot.rest(http.MethodPost, "O/approvals/"+pending.Items[0].ID+"/approve", `{}`).expect(http.StatusOK)
		require.Equal(t, "unavailable", <-held)

		locked.change(func() { locked.outage = false })
		eventually(t, "the token is renewed", func() bool { return bot.outcome("pve_list_vms") == "allowed" })
		assert.Equal(t, "allowed", bot.outcome("pve_delete_vm"))
	})

	t.Run("an idle server's token is renewed in the background", func(t *testing.T) {
		bot, locked := begin(t)
		locked.change(func() { locked.lifetime = 2 })
		server := bot.connectUpstream(`{}`).text("id")
		eventually(t, "the token has expired", func() bool { return !locked.hasLiveToken() })
		locked.change(func() { locked.lifetime = 3600 })
		_, err := s.superuser(t).Exec(t.Context(), "UPDATE schedule SET due_at = now() WHERE kind = 'renew-token' AND subject = $1", server)
		require.NoError(t, err)
		eventually(t, "the token is renewed", locked.hasLiveToken)
		asked := locked.requestsFor("refresh_token")
		assert.Equal(t, "allowed", bot.outcome("pve_list_vms"))
		assert.Equal(t, asked, locked.requestsFor("refresh_token"), "the worker takes the stored token")
	})

	t.Run("tokens do not follow a server elsewhere", func(t *testing.T) {
		bot, locked := begin(t)
		bot.connectUpstream(`{}`)
		move := func(to string) response {
			return bot.rest(http.MethodPatch, "O/servers/"+bot.server, `{"url":"`+to+`"}`).expect(http.StatusOK)
		}
		assert.Equal(t, "ok", move(locked.resource+"/").text("scan", "status"))

		late, elsewhere := bot.authorizeUpstream(`{}`), newRecorder(t)
		assert.NotContains(t, move(elsewhere.URL+"/mcp").body, "upstream_oauth")
		bot.finishConnecting(late).expect(http.StatusUnprocessableEntity)
		bot.settle()
		assert.Equal(t, "allowed", bot.outcome("pve_list_vms"))
		for _, got := range elsewhere.requests("") {
			assert.Empty(t, got.Header.Get("Authorization"))
		}
		assert.Equal(t, "not_connected", move(locked.resource).text("upstream_oauth", "status"))
	})

	t.Run("disconnecting revokes", func(t *testing.T) {
		bot, locked := begin(t)
		bot.connectUpstream(`{}`)
		bot.rest(http.MethodDelete, "O/servers/"+bot.server+"/upstream-oauth", "").expect(http.StatusNoContent)
		locked.change(func() { assert.Equal(t, []string{locked.refresh}, locked.revoked) })
		bot.settle()
		assert.Contains(t, bot.outcome("pve_list_vms"), "wants a credential")
		assert.Equal(t, "not_connected", bot.serverNow().text("upstream_oauth", "status"))
	})
}

func TestUpstreamOAuthAgainstOIDCProvider(t *testing.T) {
	p, server := newOpenIDProvider(t), newRecorder(t)
	p.addWorker("TOOLGATE_LISTEN=127.0.0.1:0")
	var spent sync.Map // this server takes each token for one call
	guarded := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		resource, token := "http://"+req.Host+"/mcp", strings.TrimPrefix(req.Header.Get("Authorization"), "Bearer ")
		var claims jwt.RegisteredClaims
		_, _, err := jwt.NewParser().ParseUnverified(token, &claims)
		switch _, used := spent.Load(token); {
		case req.URL.Path == "/.well-known/oauth-protected-resource/mcp":
			writeJSON(w, `{"resource":"`+resource+`","authorization_servers":["`+p.issuer+`"],"scopes_supported":["vms:read"]}`)
		case err != nil || used || !slices.Contains(claims.Audience, resource):
			w.WriteHeader(http.StatusUnauthorized)
		default:
			before := len(server.calls())
			if server.ServeHTTP(w, req); len(server.calls()) > before {
				spent.Store(token, true)
			}
		}
	}))
	t.Cleanup(guarded.Close)
	bot := p.signUp(t).protect(guarded.URL+"/mcp", "default: allow")

	admin := p.newVisitor(t)
	page := admin.get(bot.pressConnect(`{}`).expect(http.StatusOK).text("authorization_url"))
	connected := bot.finishConnecting(answerIn(t, admin.answerTo(page, p.enrol(t, "admin", bot.email, true)))).expect(http.StatusOK)
	assert.Equal(t, "dynamic", connected.text("upstream_oauth", "registration"))
	bot.settle()
	assert.Equal(t, "allowed", bot.outcome("pve_list_vms"))
	assert.Contains(t, bot.outcome("pve_list_vms"), "HTTP 401")
	assert.Equal(t, "allowed", bot.outcome("pve_list_vms"), "with a refreshed token")
}
