package e2e

import (
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (a *agent) outcomeOf(tool, arguments string) string {
	a.t.Helper()
	return a.post(callOf(tool, arguments)).message().outcome()
}

func TestAConditionHoldsHoweverTheValueIsWritten(t *testing.T) {
	t.Parallel()
	upstream := newRecorder(t)
	a := newStack(t, 1).signUp(t).protect(upstream.URL, `
tools:
  pve_delete_vm:
    - {when: args.vmid == 100, action: deny, reason: Not the router.}
    - allow`).newSession()

	for arguments, reason := range map[string]string{
		`{"vmid":100}`:   "Not the router.",
		`{"vmid":100.0}`: "Not the router.",
		`{"vmid":1e2}`:   "Not the router.",
		`{"vmid":"100"}`: "a string is compared with a number (args.vmid)",
		`{"vmid":[100]}`: "a list is compared with a number (args.vmid)",
		`{"VMID":100}`:   "differs only by letter case",
		`{}`:             `"vmid" is missing`,
		`null`:           `"vmid" is missing`,
	} {
		got := a.post(callOf("pve_delete_vm", arguments)).message().Result.Meta.Decision
		assert.Equal(t, "denied", got.Outcome, arguments)
		assert.Contains(t, got.Reason, reason, arguments)
	}
	assert.Empty(t, upstream.calls())
	assert.Equal(t, "allowed", a.outcomeOf("pve_delete_vm", `{"vmid":101}`))
	assert.Len(t, upstream.calls(), 1)
}

const spendingCaps = `
tools:
  refund: {rate_limit: {max: 500, window: 1d, per: server, cost: args.amount}}
  tip: {rate_limit: {max: 0.3, window: 1d, per: agent, cost: args.amount}}`

func TestASpendingCapIsNeverPassed(t *testing.T) {
	t.Parallel()
	upstream := newRecorder(t)
	a := newStack(t, 3).signUp(t).protect(upstream.URL, spendingCaps).newSession()
	refund := func(a *agent, cents int64) string {
		return a.outcomeOf("refund", fmt.Sprintf(`{"amount":%d.%02d}`, cents/100, cents%100))
	}

	var spent, forwarded atomic.Int64
	var race sync.WaitGroup
	for caller := range 30 {
		race.Go(func() {
			for call := range 8 {
				cents := int64(101 + (caller*37+call*113)%800)
				if outcome := refund(a.on(caller+call), cents); outcome == "allowed" {
					spent.Add(cents)
					forwarded.Add(1)
				} else {
					assert.Equal(t, "rate_limited", outcome)
				}
			}
		})
	}
	race.Wait()
	assert.Len(t, upstream.calls(), int(forwarded.Load()))
	left := 50_000 - spent.Load()
	require.GreaterOrEqual(t, left, int64(0))
	assert.Equal(t, []string{"rate_limited", "allowed"}, []string{refund(a, left+1), refund(a, left)}, "the count is exact to the cent")

	tip := func(amount string) string { return a.outcomeOf("tip", `{"amount":`+amount+`}`) }
	assert.Equal(t,
		[]string{"allowed", "allowed", "allowed", "denied", "denied", "denied", "rate_limited"},
		[]string{tip("0.1"), tip("0.1"), tip("0.1"), tip("-0.1"), tip(`"0.1"`), a.outcome("tip"), tip("0.0000001")})
}

func TestACostIsReturnedOnlyIfTheCallNeverLeft(t *testing.T) {
	t.Parallel()
	upstream := newRecorder(t)
	upstream.Config.SetKeepAlivesEnabled(false) // a write to a stale connection is not known to have failed
	a := newStack(t, 1).signUp(t).protect(upstream.URL, spendingCaps).newSession()
	ended := func(count int, status string) {
		eventually(t, "the call has ended as "+status, func() bool { return a.awaitAudit(count, "tool=refund&outcome=allowed")[0].Result.Status == status })
	}

	upstream.on("tools/call", func(http.ResponseWriter, received) { panic(http.ErrAbortHandler) })
	assert.Contains(t, a.outcomeOf("refund", `{"amount":300}`), "may have run")
	ended(1, "interrupted")

	upstream.Close()
	for attempt := range 2 {
		require.Contains(t, a.outcomeOf("refund", `{"amount":200}`), "refused the connection")
		ended(2+attempt, "not_sent")
	}
	assert.Equal(t, "rate_limited", a.outcomeOf("refund", `{"amount":200.01}`))
}

func TestShadowModeForwardsAndRecordsWhatWouldBe(t *testing.T) {
	t.Parallel()
	const rules = `
hide: [pve_migrate_vm]
rate_limit: 2/hour
methods: {resources/read: deny}
tools:
  pve_list_vms: {rate_limit: 1/hour}
  pve_delete_vm: deny
  pve_stop_vm: require_approval
  pve_get_vm: allow`
	upstream := newRecorder(t)
	a := newStack(t, 1).signUp(t).protect(upstream.URL, "mode: shadow"+rules).newSession()

	for _, tool := range []string{"pve_list_vms", "pve_list_vms", "pve_delete_vm", "pve_stop_vm"} {
		assert.Equal(t, "allowed", a.outcome(tool), tool)
	}
	a.post(`{"jsonrpc":"2.0","id":1,"method":"resources/read","params":{"uri":"a:b"}}`)
	assert.Contains(t, a.outcome("pve_migrate_vm"), "Unknown tool")
	assert.Len(t, upstream.calls(), 4)
	assert.Len(t, upstream.requests("resources/read"), 1)

	var rows []string
	for _, row := range a.awaitAudit(5, "outcome=allowed") {
		rows = append(rows, row.WouldBe+" "+row.Rule)
	}
	assert.Equal(t, []string{
		"denied methods.resources/read", "pending_approval tools.pve_stop_vm", "denied tools.pve_delete_vm",
		"rate_limited tools.pve_list_vms", " tools.pve_list_vms",
	}, rows)

	a.setPolicy(a.server, rules)
	a.settle()
	assert.Equal(t, []string{"allowed", "rate_limited"}, []string{a.outcome("pve_get_vm"), a.outcome("pve_get_vm")},
		"only the call that enforcement would have forwarded was charged")
}
