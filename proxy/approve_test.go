package proxy

import (
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/worker/admit"
)

const asksFirst = "tools: {delete_vm: {action: require_approval, rate_limit: 1/hour}}"

func newApprovalFixture(t *testing.T, status model.ApprovalStatus) *fixture {
	f := newFixture(t, asksFirst)
	f.approvals.state = model.ApprovalState{ID: uuid.New(), Status: status, TimeLeft: time.Hour, OrgVersion: 1, DecidedBy: "approver@example.com"}
	return f
}

func (f *fixture) approve() (admit.Ticket, *Refusal) {
	out, _ := newOut("")
	c := f.call(callOf("delete_vm", "{}"))
	_, ticket, refusal := f.approver.approve(f.t.Context(), c, decide(c, time.Now()), out)
	assert.False(f.t, f.waiters.waiting, "no waiter is left behind")
	assert.Equal(f.t, refusal == nil, ticket.Covers(c.route.server.ID, &c.msg.Message))
	return ticket, refusal
}

func TestAHeldCallRunsOnceItIsApprovedAndOnlyOnce(t *testing.T) {
	f := newApprovalFixture(t, model.ApprovalPending)
	f.approvals.later = model.ApprovalApproved
	f.approvals.onRequest = func() { f.config.change(func(*model.ServerConfig, *model.AgentConfig) {}) }
	ticket, refusal := f.approve()
	require.Nil(t, refusal)
	assert.Equal(t, f.approvals.state.ID, ticket.Record().Approval)
	assert.Equal(t, "Approved by approver@example.com.", ticket.Record().Reason)

	_, refusal = f.approve()
	assertRefusal(t, refusal, 200, audit.Denied, "already ran as call "+ticket.Record().ID.String())
}

func TestADenialNamesTheApproverOnlyInTheLog(t *testing.T) {
	f := newApprovalFixture(t, model.ApprovalDenied)
	reply := f.post(callOf("delete_vm", "{}")).Body.String()
	assert.Contains(t, reply, "Approval denied")
	assert.NotContains(t, reply, "approver@")
	require.Len(t, f.gate.records, 1)
	assert.Equal(t, "Denied by approver@example.com.", f.gate.records[0].Reason)
}

func TestAnApprovedCallFacesWhatChangedWhileItWaited(t *testing.T) {
	for says, edit := range map[string]func(*model.ServerConfig, *model.AgentConfig){
		"has not been granted": revokeGrant,
		"switched the server":  switchOff,
		"Not any more": func(s *model.ServerConfig, _ *model.AgentConfig) {
			s.Policy = "tools: {delete_vm: {action: deny, reason: Not any more.}}"
		},
		"definition changed": func(s *model.ServerConfig, _ *model.AgentConfig) {
			s.Tools = []model.ToolConfig{{Name: "delete_vm", Hash: "new", Accepted: "new"}}
		},
	} {
		f := newApprovalFixture(t, model.ApprovalApproved)
		f.approvals.onRequest = func() { f.config.change(edit) }
		_, refusal := f.approve()
		require.NotNil(t, refusal, says)
		assert.Contains(t, refusal.Error(), says)
		assert.Equal(t, model.ApprovalApproved, f.approvals.state.Status, "the approval is not spent")
	}
}

func TestACancelledCallDoesNotSpendItsApproval(t *testing.T) {
	f := newApprovalFixture(t, model.ApprovalApproved)
	f.approvals.onRequest = func() { f.post(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`) }
	_, refusal := f.approve()
	assertRefusal(t, refusal, 200, audit.PendingApproval, "will run when it is repeated")
}

func TestAShutdownEndsAHold(t *testing.T) {
	f := newApprovalFixture(t, model.ApprovalPending)
	f.EndStreams()
	_, refusal := f.approve()
	assertRefusal(t, refusal, 200, audit.PendingApproval, "Repeat the same call later")
}

func TestNoCallRunsOnAnApprovalThatCannotBeStored(t *testing.T) {
	f := newApprovalFixture(t, model.ApprovalApproved)
	f.approvals.requestErr = errDown
	_, refusal := f.approve()
	assertRefusal(t, refusal, 200, audit.Unavailable, noDatabase)

	f.approvals.requestErr, f.approvals.useErr = nil, errDown
	_, refusal = f.approve()
	assertRefusal(t, refusal, 200, audit.Unavailable, noDatabase)
	require.Len(t, f.gate.results, 1)
	assert.Equal(t, audit.NotSent, f.gate.results[0].Status, "its record says allowed")
}
