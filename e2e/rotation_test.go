package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/secret"
)

// estate is an organisation with one of each thing that the master key protects in the database.
type estate struct {
	*agent
	upstream          *recorder
	webhook           response
	deliveries        chan response
	pending, approved string
	heads             string // a file
}

const estateCredential = "Bearer upstream-credential"

func estateCall(vmid string) string { return callOf("pve_delete_vm", `{"vmid":`+vmid+`}`) }

func newEstate(t *testing.T, s *stack) *estate {
	e := &estate{upstream: newRecorder(t), deliveries: make(chan response, 100)}
	e.agent = s.signUp(t).protect(e.upstream.URL, "default: allow\n"+noHold)
	e.updateServer(`{"headers":{"Authorization":"` + estateCredential + `"}}`)

	e.pending, e.approved = e.ask(estateCall("1")), e.ask(estateCall("2"))
	e.decide(e.approved, "approve", "{}").expect(http.StatusOK)
	e.decide(e.ask(estateCall("3")), "deny", "{}").expect(http.StatusOK)

	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		e.deliveries <- response{header: req.Header, body: string(body)}
	}))
	t.Cleanup(receiver.Close)
	e.webhook = e.rest(http.MethodPost, "O/webhooks", `{"name":"ops","url":"`+receiver.URL+`"}`).expect(http.StatusCreated)

	e.awaitAudit(3, "")
	_, head, _ := strings.Cut(s.operate(0, "audit", "verify"), "\n")
	e.heads = writeFile(t, filepath.Join(t.TempDir(), "heads"), head)
	return e
}

// requireIntact uses each thing in the estate. It spends the approved call, so it can pass only once.
func (e *estate) requireIntact() {
	t := e.t
	require.Equal(t, "allowed", e.outcome("pve_list_vms"))
	assert.Equal(t, estateCredential, e.upstream.calls()[len(e.upstream.calls())-1].Header.Get("Authorization"))

	assert.JSONEq(t, `{"vmid":1}`, string(e.awaitApproval().Arguments))
	assert.Equal(t, e.pending, e.ask(estateCall("1")), "a repeat joins its approval")
	assert.Equal(t, "allowed", e.post(estateCall("2")).message().outcome(), "an approval stands")
	assert.Equal(t, "denied", e.post(estateCall("3")).message().outcome(), "and so does a denial")

	e.ask(estateCall("4"))
	verifier, err := standardwebhooks.NewWebhook(e.webhook.text("secret"))
	require.NoError(t, err)
	select {
	case got := <-e.deliveries:
		require.NoError(t, verifier.Verify([]byte(got.body), got.header))
	case <-time.After(patience):
		require.FailNow(t, "the webhook was sent no event")
	}

	e.awaitAudit(7, "tool=pve_delete_vm")
	assert.Contains(t, e.operate(0, "audit", "verify", "--heads", e.heads), e.slug+": intact")
}

func (e *estate) logInAgain() string {
	return e.rest(http.MethodPost, "/login", `{"email":"`+e.email+`","password":"`+password+`"}`).expect(http.StatusOK).text("token")
}

// operate runs one of the operator's commands with the deployment's settings, and returns its output.
func (s *stack) operate(status int, args ...string) string {
	s.t.Helper()
	p := start(s.t, slices.Concat(s.env, []string{"TOOLGATE_LISTEN=127.0.0.1:0"}), toolgate(s.t), args...)
	require.Equal(s.t, status, p.wait(), p.output())
	return p.output()
}

// renew replaces a process with one of the current settings.
func (s *stack) renew(p **process) {
	s.t.Helper()
	require.Zero(s.t, (*p).stop(syscall.SIGTERM))
	*p = serve(s.t, s.env, (*p).cmd.Args[1:]...)
}

// awaitOneKeyList waits until PostgreSQL has closed the connections of processes that have ended.
func (s *stack) awaitOneKeyList() {
	eventually(s.t, "all connections name the same keys", func() bool {
		return queryValue[int](s.t, s.database, `SELECT count(DISTINCT application_name) FROM pg_stat_activity
			WHERE datname = current_database() AND application_name LIKE 'toolgate/%'`) == 1
	})
}

func TestTheMasterKeyIsChangedWithNoLoss(t *testing.T) {
	t.Parallel()
	oldKey := secret.GenerateKey()
	keyFile := writeFile(t, filepath.Join(t.TempDir(), "secret-key"), oldKey)
	s := newStack(t, 2, "TOOLGATE_SECRET_KEY=", "TOOLGATE_SECRET_KEY_FILE="+keyFile, "TOOLGATE_PUBLIC_URL=http://localhost:8080")
	e := newEstate(t, s)

	// What clients hold: a login token, sessions of both transports, and a call that waits for input.
	asker, legacyServer := newRecorder(t), newPuppet(t)
	askForInput(asker, "")
	asking := e.protect(asker.URL, "default: allow")
	state := asking.post(statelessCall("ask", "{}", "")).message().Result.RequestState
	session, legacy := e.newSession(), e.protect(legacyServer.sseURL(), "default: allow").newSession()

	// OAuth on both sides: a server's grant, an admin who is away to get another, and a client's connection.
	locked := newLockedServer(t)
	hosted := e.protect(locked.resource, "default: allow")
	hosted.connectUpstream(`{}`)
	secondGrant := hosted.authorizeUpstream(`{}`)
	client := e.protect(newRecorder(t).URL, "default: allow").switchOAuth("true").connectedBy(e.tenant)

	allGoesOn := func() {
		t.Helper()
		for i := range s.workers {
			require.Equal(t, "allowed", session.on(i).outcome("pve_list_vms"))
			require.Equal(t, "allowed", e.on(i).newSession().on(i+1).outcome("pve_list_vms"))
			legacyServer.serve(legacy.on(i))
			require.Equal(t, "allowed", hosted.on(i).outcome("pve_list_vms"))
			require.Equal(t, "allowed", client.caller().on(i).outcome("pve_list_vms"))
		}
		e.rest(http.MethodGet, "O/servers", "").expect(http.StatusOK)
	}
	// Until the last process has restarted, the next step is refused.
	restartAllBefore := func(step string) {
		t.Helper()
		for _, p := range []**process{&s.workers[0], &s.api, &s.workers[1]} {
			assert.Contains(t, s.operate(1, "key", step), "another list of keys")
			s.renew(p)
			allGoesOn()
		}
		s.awaitOneKeyList()
	}

	assert.Contains(t, s.operate(1, "key", "promote"), "no key that waits")
	assert.Contains(t, s.operate(1, "key", "retire"), "only one key")
	s.operate(0, "key", "add")
	assert.Contains(t, s.operate(1, "key", "add"), "finish the change")
	assert.Contains(t, s.operate(1, "key", "retire"), "not been promoted")
	restartAllBefore("promote")
	s.operate(0, "key", "promote")
	restartAllBefore("reseal")
	assert.Equal(t, "allowed", asking.post(statelessCall("ask", "{}", withState(state))).message().outcome())

	assert.Contains(t, s.operate(1, "key", "retire"), "still under an old key")
	assert.Contains(t, s.operate(0, "key", "reseal"), "Resealed: 0.")
	allGoesOn()
	newSession := e.newSession()
	newLogin := e.logInAgain()

	s.operate(0, "key", "retire")
	assert.NotContains(t, readFile(t, keyFile), oldKey)
	assert.Contains(t, readFile(t, keyFile+".retired"), oldKey)
	for _, p := range []**process{&s.workers[0], &s.api, &s.workers[1]} {
		s.renew(p)
	}

	// What the old key signed must now be worthless, or the change would be no answer to a leak.
	e.rest(http.MethodGet, "O/servers", "").expect(http.StatusUnauthorized)
	session.post(listTools).expect(http.StatusNotFound)
	client.caller().post(listTools).expect(http.StatusUnauthorized)
	e.token = newLogin
	assert.Equal(t, "allowed", newSession.outcome("pve_list_vms"))
	e.requireIntact()

	client.renew().expect(http.StatusOK)
	client.requireWorks()
	assert.Equal(t, "allowed", hosted.outcome("pve_list_vms"))
	locked.change(func() { locked.access = nil })
	assert.Contains(t, hosted.outcome("pve_list_vms"), "HTTP 401")
	assert.Equal(t, "allowed", hosted.outcome("pve_list_vms"), "the refresh token and the client's secret were resealed")
	hosted.finishConnecting(secondGrant).expect(http.StatusOK)
}

func TestAProcessRefusesToStartUnderAWrongKey(t *testing.T) {
	t.Parallel()
	s := newStack(t, 1)
	e := newEstate(t, s)
	rightKey := s.env
	s.env = slices.Concat(s.env, []string{"TOOLGATE_SECRET_KEY=" + secret.GenerateKey()})
	for _, command := range [][]string{{"api"}, {"proxy"}, {"key", "reseal"}} {
		assert.Contains(t, s.operate(1, command...), "opens no audit chain", command)
	}
	assert.Contains(t, s.operate(1, "key", "add"), "change that list yourself")
	assert.Zero(t, start(t, rightKey, toolgate(t), "audit", "verify").wait(), "no harm was done")

	// If the right key is lost, what it sealed can be entered again.
	s.workers[0].stop(syscall.SIGTERM)
	s.api.stop(syscall.SIGTERM)
	s.api, s.workers[0] = serve(t, s.env, "api", "--accept-lost-key"), serve(t, s.env, "proxy", "--accept-lost-key")
	e.token = e.logInAgain()
	assert.Equal(t, "unavailable", e.outcome("pve_list_vms"))
	e.updateServer(`{"headers":{"Authorization":"` + estateCredential + `"}}`)
	assert.Equal(t, "allowed", e.outcome("pve_list_vms"))
	e.rest(http.MethodGet, "O/webhooks", "").expect(http.StatusOK)
	e.rest(http.MethodDelete, "O/webhooks/"+e.webhook.text("id"), "").expect(http.StatusNoContent)
	fresh := e.ask(estateCall("1"))
	assert.Equal(t, fresh, e.approvals("pending")[0].ID)

	s.addWorker()
	assert.Contains(t, s.operate(1, "audit", "verify"), "a new chain was started")
	s.awaitOneKeyList()
	assert.Contains(t, s.operate(1, "key", "reseal"), "No key opens audit_chains.sealed_key")
}
