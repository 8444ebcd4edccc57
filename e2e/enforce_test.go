package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const proxmoxPolicy = `
hide: [pve_migrate_vm]
tools:
  pve_list_vms:
    rate_limit: {max: 10, window: 60}
  pve_delete_vm:
    action: deny
    reason: Agents may not delete VMs.
`

func TestOfficialClientUsesAServerWeDidNotWrite(t *testing.T) {
	t.Parallel()
	org := newStack(t, 1).signUp(t)
	for _, stateless := range []bool{false, true} {
		t.Run(fmt.Sprintf("stateless=%t", stateless), func(t *testing.T) {
			a := org.in(t).protect(everythingServer(t, stateless), "default: allow\nhide: [test_audio_content]\ntools: {test_image_content: deny}")
			session := a.connect(nil)

			listed, err := session.ListTools(t.Context(), nil)
			require.NoError(t, err)
			var names []string
			for _, tool := range listed.Tools {
				names = append(names, tool.Name)
			}
			assert.Contains(t, names, "test_image_content", "a denied tool stays listed")
			assert.NotContains(t, names, "test_audio_content")

			denied, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "test_image_content"})
			require.NoError(t, err)
			assert.True(t, denied.IsError)
			assert.Contains(t, denied.Meta, "toolgate/decision")

			result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "test_simple_text"})
			require.NoError(t, err)
			assert.Equal(t, []mcp.Content{&mcp.TextContent{Text: "This is a simple text response for testing."}}, result.Content)
		})
	}
}

func TestRulesAreEnforcedAndRecorded(t *testing.T) {
	t.Parallel()
	upstream := newRecorder(t)
	a := newStack(t, 1).signUp(t).protect(upstream.URL, proxmoxPolicy).newSession()

	denied := a.post(callOf("pve_delete_vm", `{"vmid":9007199254740993,"password":"hunter2"}`)).expect(http.StatusOK).message()
	assert.True(t, denied.Result.IsError)
	assert.Equal(t, "Policy violation: pve_delete_vm is denied. Agents may not delete VMs.", denied.text())
	row := a.awaitAudit(1, "outcome=denied")[0]
	assert.Equal(t, decision{Outcome: "denied", Reason: "Agents may not delete VMs.", Rule: "tools.pve_delete_vm", CallID: row.ID}, denied.Result.Meta.Decision)
	assert.Equal(t, `{"vmid":9007199254740993,"password":"[redacted]"}`, string(row.Arguments))
	assert.Equal(t, "denied", a.outcome("not_in_the_policy"))
	assert.Empty(t, upstream.calls())

	for range 10 {
		require.Equal(t, "allowed", a.outcome("pve_list_vms"))
	}
	limited := a.post(callOf("pve_list_vms", "{}")).expect(http.StatusOK).message().Result.Meta.Decision
	assert.Equal(t, "rate_limited", limited.Outcome)
	assert.InDelta(t, 45, limited.RetryAfter, 15)
	assert.Len(t, upstream.calls(), 10)
	assert.Equal(t, "allowed", a.newSession().outcome("pve_list_vms"), "another session has its own count")

	assert.Equal(t, "tools.pve_list_vms", a.awaitAudit(1, "outcome=rate_limited")[0].Rule)
	eventually(t, "every allowed call has its result", func() bool {
		return !slices.ContainsFunc(a.awaitAudit(11, "outcome=allowed"), func(r auditRow) bool { return r.Result.Status != "ok" })
	})
}

func TestLimitScopes(t *testing.T) {
	t.Parallel()
	first := newStack(t, 1).signUp(t).protect(newRecorder(t).URL, `
tools:
  per_session: {rate_limit: {max: 1, window: 1h}}
  per_agent: {rate_limit: {max: 1, window: 1h, per: agent}}
  per_server: {rate_limit: {max: 1, window: 1h, per: server}}`).newSession()
	otherSession, otherAgent := first.newSession(), first.newAgent(first.server)
	for tool, want := range map[string][]string{
		"per_session": {"allowed", "rate_limited", "allowed", "allowed"},
		"per_agent":   {"allowed", "rate_limited", "rate_limited", "allowed"},
		"per_server":  {"allowed", "rate_limited", "rate_limited", "rate_limited"},
	} {
		assert.Equal(t, want, []string{first.outcome(tool), first.outcome(tool), otherSession.outcome(tool), otherAgent.outcome(tool)}, tool)
	}

	named := func(name string) string {
		return otherAgent.post(callOf("per_session", "{}"), "Toolgate-Session", name).message().outcome()
	}
	assert.Equal(t, []string{"rate_limited", "allowed", "rate_limited", "allowed"}, []string{named(""), named("a"), named("a"), named("b")})

	first.rest(http.MethodPut, "O/servers/"+first.server+"/rules/per_agent", `{"rate_limit":{"max":2,"window":"1h","per":"agent"}}`).expect(http.StatusOK)
	first.settle()
	assert.Equal(t, []string{"allowed", "rate_limited"}, []string{first.outcome("per_agent"), first.outcome("per_agent")}, "a new max keeps the count")
}

func TestNewSessionsAreCapped(t *testing.T) {
	t.Parallel()
	a := newStack(t, 1, "TOOLGATE_SESSIONS_PER_HOUR=2").signUp(t).protect(newRecorder(t).URL, "default: allow")
	first, _ := a.newSession(), a.newSession()
	assert.NotEmpty(t, a.post(initialize).expect(http.StatusTooManyRequests).header.Get("Retry-After"))
	assert.Equal(t, "rate_limited", a.post(callOf("pve_list_vms", "{}"), "Toolgate-Session", "third").message().outcome())
	assert.Equal(t, "allowed", first.outcome("pve_list_vms"))
}

// The caller knows only that each call was admitted between sending it and
// getting its reply, so that is what is held against the window.
func TestWindowSlidesAndFreesItself(t *testing.T) {
	t.Parallel()
	const limit, window = 5, time.Second
	a := newStack(t, 1).signUp(t).protect(newRecorder(t).URL, "tools: {pve_list_vms: {rate_limit: {max: 5, window: 1}}}").newSession()

	var sent, answered []time.Time
	eventually(t, "the limit has freed itself twice", func() bool {
		before := time.Now()
		if a.outcome("pve_list_vms") == "allowed" {
			sent, answered = append(sent, before), append(answered, time.Now())
		}
		if len(sent) == 1 {
			time.Sleep(window * 7 / 10) // the burst then straddles the edge of a fixed window
		}
		return len(sent) > 2*limit
	})
	for i := limit; i < len(sent); i++ {
		assert.GreaterOrEqual(t, answered[i].Sub(sent[i-limit]), window, "calls %d to %d fit in one window", i-limit, i)
	}
}

func TestRacingCallersGetExactlyTheLimit(t *testing.T) {
	t.Parallel()
	const callers, callsEach, limit = 64, 12, 500
	upstream := newRecorder(t)
	a := newStack(t, 3).signUp(t).protect(upstream.URL, "tools: {pve_list_vms: {rate_limit: {max: 500, window: 1h}}}").newSession()

	var allowed, limited atomic.Int64
	var race sync.WaitGroup
	for caller := range callers {
		race.Go(func() {
			for call := range callsEach {
				switch outcome := a.on(caller + call).post(callOf("pve_list_vms", fmt.Sprintf(`{"n":"%d-%d"}`, caller, call))).message().outcome(); outcome {
				case "allowed":
					allowed.Add(1)
				case "rate_limited":
					limited.Add(1)
				default:
					t.Errorf("outcome %s", outcome)
				}
			}
		})
	}
	race.Wait()
	assert.EqualValues(t, limit, allowed.Load())
	assert.EqualValues(t, callers*callsEach-limit, limited.Load())

	var forwarded, recorded []string
	sessions := map[string]bool{}
	for _, call := range upstream.calls() {
		forwarded, sessions[call.Header.Get("Mcp-Session-Id")] = append(forwarded, call.body), true
	}
	for _, row := range a.awaitAudit(limit, "outcome=allowed") {
		recorded = append(recorded, callOf(row.Tool, string(row.Arguments)))
	}
	assert.Equal(t, slices.Sorted(slices.Values(forwarded)), slices.Sorted(slices.Values(recorded)), "each forwarded call has one row")
	assert.Len(t, sessions, 1, "all workers used the one upstream session")
	assert.NotContains(t, sessions, "")
}

func TestChangesReachEveryWorker(t *testing.T) {
	for notify, promised := range map[string]time.Duration{"true": time.Second, "false": 3 * time.Second} {
		t.Run("notify="+notify, func(t *testing.T) {
			a := newStack(t, 3, "TOOLGATE_NOTIFY="+notify).signUp(t).protect(newRecorder(t).URL, "default: allow").newSession()
			holdsInTime := func(holds func(*agent) bool) {
				deadline := time.Now().Add(promised)
				for worker := range a.workers {
					for late := false; !holds(a.on(worker)); time.Sleep(pollStep) {
						require.False(t, late, "worker %d still had the old configuration after %s", worker, promised)
						late = time.Now().After(deadline)
					}
				}
			}
			holdsInTime(func(a *agent) bool { return a.outcome("pve_delete_vm") == "allowed" })

			a.rest(http.MethodPut, "O/servers/"+a.server+"/rules/pve_delete_vm", `{"action":"deny"}`).expect(http.StatusOK)
			holdsInTime(func(a *agent) bool { return a.outcome("pve_delete_vm") == "denied" })

			a.rest(http.MethodDelete, "O/agents/"+a.name, "").expect(http.StatusNoContent)
			holdsInTime(func(a *agent) bool { return a.post(listTools).status == http.StatusUnauthorized })
		})
	}
}
