package api_test

import (
	"strconv"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/audit"
)

func TestSearchingCalls(t *testing.T) {
	d := deploy(t)
	owner := d.signUp("acme")
	const arguments = `{"z":9007199254740993,"a":1.10,"nested":{"k":1e400},"text":"<b>\u0000"}`
	noon := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	calls := []audit.Call{
		{Server: "lab", Tool: "list", Agent: "bot", Session: "s1", Outcome: audit.Allowed, Time: noon},
		{Server: "lab", Tool: "drop", Agent: "bot", Session: "s1", Outcome: audit.Denied, Time: noon.Add(time.Minute)},
		{Server: "git", Tool: "list", Agent: "ci", Session: "s2", Outcome: audit.Allowed, Time: noon.Add(time.Minute)},
		{Server: "git", Tool: "list", Agent: "bot", Outcome: audit.RateLimited, Time: noon.Add(time.Hour)},
	}
	for i := range calls {
		calls[i].ID, calls[i].OrgID = uuid.Must(uuid.NewV7()), owner.orgID()
		calls[i].Reason, calls[i].Arguments = strconv.Itoa(i), jsontext.Value(arguments)
	}
	result := audit.Result{CallID: calls[0].ID, OrgID: owner.orgID(), Status: audit.Succeeded, HTTPStatus: 200, Micros: 1500}
	require.NoError(t, d.config.Store.AppendAudit(t.Context(), audit.Batch{Calls: calls, Results: []audit.Result{result}}))

	for query, want := range map[string][]string{
		"":                           {"3", "2", "1", "0"},
		"server=lab":                 {"1", "0"},
		"tool=list&agent=bot":        {"3", "0"},
		"session=s2":                 {"2"},
		"outcome=denied":             {"1"},
		"since=2026-03-01T12:01:00Z": {"3", "2", "1"},
		"until=2026-03-01T12:01:00Z": {"0"},
		"tool=%00%ff":                nil,
	} {
		assert.Equal(t, want, owner.column("O/audit?"+query, "1", "reason"), query)
	}
	for query, field := range map[string]string{
		"outcome=lost": "outcome", "since=noon": "since", "limit=201": "limit", "cursor=abcd": "cursor", "cursor=!": "cursor", "tools=list": "tools",
	} {
		owner.get("O/audit?"+query).refused(422, "invalid", field)
	}

	path := "O/audit/" + calls[0].ID.String()
	call := owner.add("approver", "approver").get(path).expect(200)
	assert.Equal(t, arguments, call.raw("arguments"))
	assert.JSONEq(t, `{"status":"ok","http_status":200,"latency_ms":1.5}`, call.raw("result"))

	viewer := owner.add("viewer", "viewer")
	for _, seen := range append(viewer.get("O/audit").items("items"), viewer.get(path)) {
		assert.JSONEq(t, `{"a":null,"nested":null,"text":null,"z":null}`, seen.raw("arguments"))
	}
	owner.get("O/audit/"+owner.column("O/audit/changes", "9", "id")[0]).refused(404, "not_found")
}

func TestEveryChangeIsRecordedAndRaisesTheVersion(t *testing.T) {
	owner := deploy(t).signUp("acme")
	member := owner.add("member", "viewer")
	owner.patch(member.memberPath(), object("role", "admin"))
	owner.delete(member.memberPath())
	owner.delete("O/invitations/" + owner.invite("new@example.com", "viewer").text("id"))
	owner.delete("O/tokens/" + owner.post("O/tokens", object("name", "ci")).text("id"))
	owner.register("lab")
	owner.patch("O/servers/lab", `{"headers":{}}`)
	owner.post("O/servers/lab/scan", "")
	owner.do("PUT", policyPath, "{}")
	owner.do("PUT", rulesPath+"a", `"allow"`)
	owner.delete(rulesPath + "a")
	owner.post("O/agents", `{"name":"bot","servers":["lab"]}`)
	owner.patch("O/agents/bot", `{"servers":[]}`)
	owner.post("O/agents/bot/rotate", "")
	owner.delete("O/agents/bot")
	owner.delete("O/servers/lab")

	want := []string{
		"server.deleted", "agent.revoked", "agent.key_rotated", "agent.updated", "agent.created",
		"policy.rule_deleted", "policy.rule_set", "policy.replaced", "server.scanned", "server.updated", "server.created",
		"token.revoked", "token.created", "invitation.revoked", "invitation.created",
		"member.removed", "member.role_changed", "invitation.accepted", "invitation.created", "organization.created",
	}
	assert.Equal(t, want, owner.column("O/audit/changes", "7", "action"))
	assert.Equal(t, strconv.Itoa(len(want)), owner.query("SELECT count(*) FROM config_changes"), "each made one version")

	ruleSet := owner.get("O/audit/changes").items("items")[6]
	assert.Equal(t, []string{owner.email, "lab"}, []string{ruleSet.text("actor"), ruleSet.text("target")})
	assert.JSONEq(t, `{"loosenings":"1","mode":"enforce","tool":"a","version":"3"}`, ruleSet.raw("detail"))
}

func TestAChangeThatCannotBeRecordedIsNotMade(t *testing.T) {
	d := deploy(t)
	owner := d.signUp("acme")
	d.exec("ALTER TABLE audit_log ADD CONSTRAINT internal_name CHECK (false) NOT VALID")
	before := d.dump()
	fault := owner.post("O/agents", `{"name":"bot","servers":[]}`).refused(500, "internal")
	assert.Equal(t, before, d.dump())
	assert.NotContains(t, fault.body, "internal_name")
	assert.Contains(t, d.log.String(), "internal_name")
}
