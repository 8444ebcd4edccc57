package proxy

import (
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/worker/admit"
	"github.com/toolgate/toolgate/internal/worker/snapshot"
)

func TestAdmitRecordsEveryDecisionAndGivesATicketOnlyToWhatMayRun(t *testing.T) {
	f := newFixture(t, "hide: [secret]\ntools: {list_vms: {action: allow, rate_limit: 1/hour}}")
	c := f.call(callOf("list_vms", `{"node":"pve1"}`))
	ticket, refusal := f.decideAndAdmit(c)
	require.Nil(t, refusal)
	assert.True(t, ticket.Covers(c.route.server.ID, &c.msg.Message))
	assert.Equal(t, `{"node":"pve1"}`, string(f.gate.records[0].Arguments))

	for tool, want := range map[string]struct {
		outcome audit.Outcome
		says    string
	}{
		"list_vms":  {audit.RateLimited, "1 call per hour"},
		"delete_vm": {audit.Denied, ""},
		"secret":    {audit.Denied, "Unknown tool: secret"},
	} {
		ticket, refusal := f.decideAndAdmit(f.call(callOf(tool, "{}")))
		assertRefusal(t, refusal, 200, want.outcome, want.says)
		assert.True(t, refusal.recordDone)
		assert.Zero(t, ticket)
	}
	assert.Len(t, f.gate.records, 4)
}

func TestAdmitRefusesWhatItCannotRecord(t *testing.T) {
	f := newFixture(t, "default: allow")
	for err, says := range map[error]string{errDown: "cannot reach Redis", admit.ErrBacklog: "too far behind", admit.ErrOrgBacklog: "TOOLGATE_ORG_AUDIT_BACKLOG"} {
		f.gate.err = err
		ticket, refusal := f.decideAndAdmit(f.call(callOf("list_vms", "{}")))
		assertRefusal(t, refusal, 200, audit.Unavailable, says)
		assert.Zero(t, ticket)
	}
	require.Len(t, f.gate.results, 1, "only a lost reply can have left a record behind")
	assert.Equal(t, audit.NotSent, f.gate.results[0].Status)
}

func TestALimitCountsInItsOwnScope(t *testing.T) {
	for per, want := range map[string][]bool{"session": {true, true, true}, "agent": {true, false, true}, "server": {true, false, false}} {
		f := newFixture(t, "default: allow\nrate_limit: {max: 1, window: 1h, per: "+per+"}")
		first, otherSession := f.call(callOf("list_vms", "{}")), f.call(callOf("list_vms", "{}"), headerSessionName, "other")
		otherAgent := first
		otherAgent.agent = &snapshot.Agent{ID: uuid.New()}
		for i, c := range []call{first, otherSession, otherAgent} {
			_, refusal := f.decideAndAdmit(c)
			assert.Equal(t, want[i], refusal == nil, "call %d per %s", i, per)
		}
	}
}

func TestShadowModeRecordsWhatItSpares(t *testing.T) {
	f := newFixture(t, "mode: shadow\nrate_limit: 1/hour\ntools: {delete_vm: require_approval}\nmethods: {resources/read: deny}")
	for body, want := range map[string]audit.Outcome{
		callOf("list_vms", "{}"):                             audit.Denied,
		callOf("delete_vm", "{}"):                            audit.PendingApproval,
		`{"jsonrpc":"2.0","id":1,"method":"resources/read"}`: audit.Denied,
	} {
		f.gate.records = nil
		assert.Equal(t, ran, f.post(body).Body.String())
		require.Len(t, f.gate.records, 1)
		assert.Equal(t, []audit.Outcome{audit.Allowed, want}, []audit.Outcome{f.gate.records[0].Outcome, f.gate.records[0].WouldBe})
		assert.Empty(t, f.gate.limits)
	}
}

func TestALimitPerPersonIsOneCountOverTheirAgents(t *testing.T) {
	f := newFixture(t, "default: allow\nrate_limit: 1/hour per person")
	one, two, dev1, dev2 := uuid.New(), uuid.New(), uuid.New(), uuid.New()
	for i, step := range []struct {
		agent, person uuid.UUID
		admitted      bool
	}{{one, dev1, true}, {two, dev1, false}, {one, dev2, true}, {one, uuid.Nil, true}, {two, uuid.Nil, true}, {two, uuid.Nil, false}} {
		c := f.call(callOf("list_vms", "{}"))
		c.agent, c.connection.UserID = &snapshot.Agent{ID: step.agent}, step.person
		_, refusal := f.decideAndAdmit(c)
		assert.Equal(t, step.admitted, refusal == nil, "call %d", i)
	}
}
