package e2e

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (o *tenant) used(resource string) int64 {
	o.t.Helper()
	for _, item := range decode[page[struct {
		Resource string `json:"resource"`
		Used     int64  `json:"used"`
	}]](o.rest(http.MethodGet, "O/usage", "").expect(http.StatusOK)).Items {
		if item.Resource == resource {
			return item.Used
		}
	}
	require.FailNow(o.t, "the usage lacks "+resource)
	return 0
}

func TestAnOrganisationThatAWorkerCannotHoldFailsAlone(t *testing.T) {
	t.Parallel()
	s, upstream := newStack(t, 1, fmt.Sprint("TOOLGATE_POLICY_BYTES=", 8*mib)), newRecorder(t)
	large := "default: allow\ntools:\n  other:\n"
	for n := range 2000 {
		large += fmt.Sprintf("  - {action: deny, when: args.a==%d}\n", n)
	}
	org := s.signUp(t)
	refused, sibling, bystander := org.protect(upstream.URL, large), org.protect(upstream.URL, "default: allow"), s.signUp(t).protect(upstream.URL, "default: allow")
	check := func() {
		reply := refused.post(callOf("pve_list_vms", "{}")).message()
		assert.Equal(t, "unavailable", reply.outcome())
		assert.Contains(t, reply.text(), "policies need more than the 4 MiB that a worker gives it (half of TOOLGATE_POLICY_BYTES)")
		assert.Equal(t, "allowed", sibling.outcome("pve_list_vms"))
		assert.Equal(t, "allowed", bystander.outcome("pve_list_vms"))
	}
	check()
	s.workers[0].stop(syscall.SIGTERM)
	s.workers = nil
	s.addWorker()
	eventually(t, "the new worker has loaded the organisation", func() bool { return sibling.outcome("pve_list_vms") == "allowed" })
	check()

	org.setPolicy(refused.server, "default: allow")
	refused.settle()
	assert.Equal(t, "allowed", refused.outcome("pve_list_vms"))
}

func TestAFullAuditLogRefusesCallsAndStillRecordsChanges(t *testing.T) {
	t.Parallel()
	const quota = 30 << 10
	s, upstream := newStack(t, 1, fmt.Sprint("TOOLGATE_QUOTA_AUDIT_BYTES=", quota)), newRecorder(t)
	bot, bystander := s.signUp(t).protect(upstream.URL, "default: allow"), s.signUp(t).protect(newRecorder(t).URL, "default: allow")
	before := bot.used("audit_bytes")
	call := callOf("pve_list_vms", `{"note":"`+strings.Repeat("a word ", 140)+`"}`)
	for range 15 {
		bot.post(call)
	}
	eventually(t, "calls are refused", func() bool {
		return strings.Contains(bot.rest(http.MethodGet, "O/audit/changes", "").body, "audit.quota_reached")
	})
	bot.settle()
	refusal := bot.post(call).message()
	assert.Equal(t, "unavailable", refusal.outcome())
	assert.Contains(t, refusal.text(), "TOOLGATE_QUOTA_AUDIT_BYTES")
	assert.Equal(t, "allowed", bystander.outcome("pve_list_vms"))
	assert.Greater(t, bot.used("audit_bytes")-before, int64(len(upstream.calls())*2000))

	bot.setPolicy(bot.server, "tools: {pve_list_vms: allow}")
	s.api.stop(syscall.SIGTERM)
	s.api = serve(t, append(s.env, "TOOLGATE_QUOTA_AUDIT_BYTES=1000000"), "api")
	eventually(t, "calls run again", func() bool { return bot.outcome("pve_list_vms") == "allowed" })
	bot.awaitAudit(len(upstream.calls()), "") // every call that ran, and no refusal
}

func TestApprovalsStopAtTheirQuota(t *testing.T) {
	t.Parallel()
	s := newStack(t, 1, "TOOLGATE_QUOTA_APPROVAL_BYTES=30000")
	bot := s.signUp(t).protect(newRecorder(t).URL, noHold)
	call := func(n int) string {
		return callOf("pve_delete_vm", fmt.Sprintf(`{"n":%d,"pad":%s}`, n, padded(10_000)))
	}
	decided, undecided := bot.ask(call(1)), bot.ask(call(2))
	refusal := bot.post(call(3)).message()
	assert.Equal(t, "unavailable", refusal.outcome())
	assert.Contains(t, refusal.text(), "TOOLGATE_QUOTA_APPROVAL_BYTES")
	assert.InDelta(t, 22_200, bot.used("approval_bytes"), 200)

	bot.decide(decided, "deny", "").expect(http.StatusOK)
	next := bot.newAgent(bot.server)
	bot.rest(http.MethodDelete, "O/agents/"+bot.name, "").expect(http.StatusNoContent)
	next.ask(call(3))
	bot.rest(http.MethodGet, "O/approvals/"+decided, "").expect(http.StatusOK)
	bot.rest(http.MethodGet, "O/approvals/"+undecided, "").expect(http.StatusNotFound)
}

func TestAFloodWithoutKeysIsBoundedAndLocksNoAgentOut(t *testing.T) {
	t.Parallel()
	const most = 10
	s := newStack(t, 1, fmt.Sprint("TOOLGATE_KEYLESS_CONNECTIONS=", most), "TOOLGATE_READ_TIMEOUT=10m")
	bot, call := s.signUp(t).protect(newRecorder(t).URL, "default: allow"), callOf("pve_list_vms", "{}")
	keyed := bot.beginRaw(len(call), call)
	require.Equal(t, "allowed", keyed.reply().message().outcome())

	flood := make([]rawRequest, 3*most)
	for i := range flood {
		flood[i] = bot.dial()
	}
	assert.Equal(t, "allowed", bot.beginRaw(len(call), call).reply().message().outcome())
	for _, conn := range flood[:len(flood)-most] {
		_, err := conn.Read(make([]byte, 1))
		require.ErrorIs(t, err, io.EOF, "the oldest are closed")
	}
	_, err := fmt.Fprint(keyed, "GET /healthz HTTP/1.1\r\nHost: test\r\n\r\n")
	require.NoError(t, err)
	keyed.reply().expect(http.StatusOK)
}
