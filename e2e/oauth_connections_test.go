package e2e

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const listsAndAsks = "tools: {pve_list_vms: allow, pve_delete_vm: {action: require_approval, approval: {hold: 5m}}}"

// Not parallel, since it keeps time.
func TestARevokedConnectionEndsWithinASecond(t *testing.T) {
	upstream := newRecorder(t)
	a := newOAuthStack(t, 2).signUp(t).protect(upstream.URL, listsAndAsks).switchOAuth("true")
	upstream.on(http.MethodGet, func(w http.ResponseWriter, req received) {
		writeStream(w)
		<-req.Context().Done()
	})
	spared, client := a.connectedBy(a.tenant), a.connectedBy(a.tenant)
	caller := client.caller().newSession()
	listening, held := caller.listen(http.MethodGet, ""), caller.on(1).hold(deleteVM)
	approval := a.awaitApproval().ID

	a.rest(http.MethodDelete, "O/connections/"+a.connections()[0].ID, "").expect(http.StatusNoContent)
	revoked := time.Now()
	for listening.block() != "" {
		continue
	}
	assert.Contains(t, held().Error.Message, "revoked")
	for worker := range 2 {
		caller.on(worker).post(listTools).expect(http.StatusUnauthorized)
	}
	took := time.Since(revoked)
	t.Log("the stream, the held call and the token ended within", took)
	assert.Less(t, took, time.Second)

	a.decide(approval, "approve", "").expect(http.StatusOK)
	assert.Empty(t, upstream.calls())
	client.requireRevoked()
	spared.requireWorks()
}

func TestConnectionsFollowWhatTheirPersonMayDo(t *testing.T) {
	t.Parallel()
	s, upstream := newOAuthStack(t, 1), newRecorder(t)
	protect := func(t *testing.T) *agent {
		return s.signUp(t).protect(upstream.URL, "default: allow").switchOAuth("true")
	}

	t.Run("an assignment", func(t *testing.T) {
		a := protect(t)
		viewer, other := a.admitMember("viewer"), a.admitMember("approver")
		a.oauthClient(viewer).consent().expect(http.StatusForbidden)
		a.rest(http.MethodPut, "O/agents/"+a.name+"/members", `{"members":["stranger@example.com"]}`).expect(http.StatusUnprocessableEntity)
		a.assign(viewer, other)
		a.newAgent(a.server).oauthClient(viewer).consent().expect(http.StatusForbidden)
		cut, kept := a.connectedBy(viewer), a.connectedBy(other)

		require.Len(t, a.connections(), 2)
		require.Len(t, viewer.connections(), 1)
		assert.Equal(t, viewer.email, viewer.connections()[0].Person)
		viewer.rest(http.MethodDelete, "O/connections/"+other.connections()[0].ID, "").expect(http.StatusForbidden)

		a.assign(other)
		cut.requireRevoked()
		kept.requireWorks()
		other.rest(http.MethodDelete, "O/connections/"+other.connections()[0].ID, "").expect(http.StatusNoContent)
		kept.requireRevoked()
	})

	t.Run("a role, and membership", func(t *testing.T) {
		a := protect(t)
		admin, assigned := a.admitMember("admin"), a.newAgent(a.server)
		assigned.assign(admin)
		cut, unused, kept := a.connectedBy(admin), a.oauthClient(admin).getCode(), assigned.connectedBy(admin)
		a.rest(http.MethodPatch, admin.asMemberPath(), `{"role":"approver"}`).expect(http.StatusOK)
		cut.requireRevoked()
		assert.Equal(t, "invalid_grant", oauthError(unused.redeem()))
		kept.requireWorks()
		a.rest(http.MethodDelete, admin.asMemberPath(), "").expect(http.StatusNoContent)
		kept.requireRevoked()
	})

	t.Run("the agent", func(t *testing.T) {
		a := protect(t)
		expiring := a.newAgent(a.server)
		client, lapsed := a.connectedBy(a.tenant), expiring.connectedBy(a.tenant)
		a.rest(http.MethodPatch, "O/agents/"+expiring.name, `{"expires_at":"2020-01-01T00:00:00Z"}`).expect(http.StatusOK)
		lapsed.requireRevoked()
		a.rest(http.MethodPatch, "O/agents/"+a.name, `{"servers":[]}`).expect(http.StatusOK)
		a.settle()
		client.caller().post(listTools).expect(http.StatusForbidden)
		client.consent().expect(http.StatusForbidden)
		a.rest(http.MethodDelete, "O/agents/"+a.name, "").expect(http.StatusNoContent)
		client.requireRevoked()
	})

	t.Run("the client's own wish", func(t *testing.T) {
		a := protect(t)
		first, second := a.connectedBy(a.tenant), a.connectedBy(a.tenant)
		revoke := func(client *oauthClient, token string) response {
			return client.postForm(a.oauthEndpoint("revoke"), encodePairs("client_id", client.id, "token", token))
		}
		revoke(first, "unknown").expect(http.StatusOK)
		revoke(first, second.refresh).expect(http.StatusBadRequest)
		revoke(first, first.refresh).expect(http.StatusOK)
		first.requireRevoked()
		second.requireWorks()
		revoke(second, second.access).expect(http.StatusOK)
		second.requireRevoked()
	})
}

func TestCallsAndApprovalsBelongToAPerson(t *testing.T) {
	t.Parallel()
	upstream := newRecorder(t)
	a := newOAuthStack(t, 1).signUp(t).protect(upstream.URL, noHold).switchOAuth("true")
	admin := a.admitMember("admin")
	owners, admins := a.connectedBy(a.tenant).caller(), a.connectedBy(admin).caller()

	admins.post(listTools, "Mcp-Session-Id", owners.newSession().session).expect(http.StatusNotFound)

	id := admins.ask(deleteVM)
	assert.Equal(t, admin.email, a.rest(http.MethodGet, "O/approvals/"+id, "").text("person"))
	a.rest(http.MethodPut, "O/approvals/settings", `{"require_other_approver":true}`).expect(http.StatusOK)
	admin.decide(id, "deny", "").expect(http.StatusForbidden)
	admin.rest(http.MethodPost, "O/approvals/"+id+"/approve", "", "Authorization", "Bearer "+admin.apiToken("admin")).expect(http.StatusForbidden)
	a.decide(id, "approve", "").expect(http.StatusOK)

	ownersID := owners.ask(deleteVM)
	assert.NotContains(t, []string{ownersID, a.ask(deleteVM)}, id, "neither another person nor the key gets the approval")
	assert.Empty(t, upstream.calls())
	assert.Equal(t, "allowed", admins.post(deleteVM).message().outcome())

	a.rest(http.MethodPut, "O/approvals/settings", `{"require_other_approver":false}`).expect(http.StatusOK)
	a.decide(ownersID, "approve", "").expect(http.StatusOK)

	ran := a.awaitAudit(1, "outcome=allowed")[0]
	assert.Equal(t, admin.email, a.rest(http.MethodGet, "O/audit/"+ran.ID, "").text("person"))
	assert.Contains(t, a.rest(http.MethodGet, "O/audit/export?format=csv&outcome=allowed", "").body, ","+a.name+","+admin.email+",")
	verify := func() int { return start(t, a.env, toolgate(t), "audit", "verify").wait() }
	require.Zero(t, verify())
	queryValue[bool](t, a.database, "UPDATE audit_log SET person = 'other@example.com' WHERE id = '"+ran.ID+"' RETURNING true")
	assert.NotZero(t, verify(), "the chain covers the person")
}

func TestOnePersonCannotCancelAnothersHeldCall(t *testing.T) {
	t.Parallel()
	a := newOAuthStack(t, 1).signUp(t).protect(newRecorder(t).URL, longHold).switchOAuth("true")
	other := a.connectedBy(a.admitMember("admin")).caller()
	reply := a.connectedBy(a.tenant).caller().hold(deleteVM)
	other.post(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`).expect(http.StatusAccepted)
	a.decide(a.awaitApproval().ID, "approve", "").expect(http.StatusOK)
	assert.Equal(t, "allowed", reply().outcome())
}
