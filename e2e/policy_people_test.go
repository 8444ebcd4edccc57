package e2e

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestRulesForPeopleAndGroups(t *testing.T) {
	t.Parallel()
	s, upstream := newStack(t, 2), newRecorder(t)
	// dev is in the group sre, and the owner is not.
	run := func(name, policy string, test func(t *testing.T, a, dev *agent, email string)) {
		t.Run(name, func(t *testing.T) {
			a := s.signUp(t).protect(upstream.URL, policy).switchPersonalKeys("true")
			member := a.admitMember("member")
			a.assign(member)
			a.rest(http.MethodPost, "O/groups", `{"name":"SRE","members":["`+member.email+`"]}`).expect(http.StatusCreated)
			test(t, a, a.usedBy(member), member.email)
		})
	}
	const forSRE = "tools: {pve_list_vms: [{groups: [sre], action: allow}, deny]}"

	run("a group's rule holds for its members, in every tool", forSRE, func(t *testing.T, a, dev *agent, email string) {
		assert.Equal(t, []string{"allowed", "denied", "denied"}, []string{dev.outcome("pve_list_vms"), a.usedBy(a.tenant).outcome("pve_list_vms"), a.outcome("pve_list_vms")})
		env := []string{"TOOLGATE_URL=" + a.api.URL, "TOOLGATE_ORG=" + a.slug, "TOOLGATE_TOKEN=" + a.token}
		explain := []string{"policy", "explain", a.server, "--agent", a.name, "--tool", "pve_list_vms"}
		assert.Contains(t, runToolgate(t, 0, env, append(explain, "--person", email)...), "allow by tools.pve_list_vms[0].\ngroups: SRE")
		assert.Contains(t, runToolgate(t, 0, env, explain...), "tried tools.pve_list_vms[0]: other_group")
		assert.Contains(t, runToolgate(t, 0, env, append(explain, "--person", "other@example.com")...), "not a member")
		assert.Contains(t, runToolgate(t, 1, env, append(explain, "--person", "other")...), "person: must be an email")

		a.awaitAudit(3, "")
		try := func(route, draft string) string {
			return a.rest(http.MethodPost, "O/policy/"+route, draft, "Content-Type", "application/yaml").expect(http.StatusOK).body
		}
		assert.Regexp(t, `"changed":1,.*"person":"`+email, try("replay", `tools: {"*": {groups: sre, action: deny}}`))
		assert.Contains(t, try("replay", `tools: {"*": {groups: sales, action: deny}}`), `"changed":0`)
		assert.Contains(t, try("check", `tools: {"*": {groups: sales, action: deny}}`), "unknown_group")
		assert.Contains(t, try("check", `tools: {"*": {groups: sre, people: `+email+`, action: deny}}`), `"warnings":[]`)
		assert.Contains(t, a.rest(http.MethodGet, "O/servers/"+a.server+"/policy/suggestion", "").text("source"), "{groups: [sre], action: allow}")

		b := a.browse()
		b.visit("/o/" + a.slug + "/servers/" + a.server + "/policy")
		b.fill("tool", "pve_list_vms")
		b.fill("person", email)
		b.press("Explain")
		b.see("The person is in SRE.")
		b.inspect("explain-person")
	})

	run("a person has one count over agents, servers and workers", "default: allow", func(t *testing.T, a, dev *agent, _ string) {
		a.setOrgPolicy("rate_limit: 1/day per person")
		here, there := a.usedBy(a.tenant), a.protect(upstream.URL, "default: allow").switchPersonalKeys("true").usedBy(a.tenant).on(1)
		assert.Equal(t, []string{"allowed", "rate_limited", "allowed", "allowed"},
			[]string{here.outcome("pve_list_vms"), there.outcome("pve_list_vms"), dev.outcome("pve_list_vms"), a.outcome("pve_list_vms")})
	})

	run("a held call faces the groups of now", "tools: {pve_delete_vm: {groups: sre, action: require_approval, approval: {hold: 5m}}}", func(t *testing.T, a, dev *agent, _ string) {
		held := dev.hold(deleteVM)
		a.awaitApproval()
		a.rest(http.MethodPatch, "O/groups/SRE", `{"members":[]}`).expect(http.StatusOK)
		assert.Equal(t, "denied", held().outcome())
	})

	run("a group is not renamed from under a rule", forSRE, func(t *testing.T, a, _ *agent, _ string) {
		a.setOrgPolicy(`tools: {"*": {groups: ["s*"], action: deny}}`)
		assert.Contains(t, a.rest(http.MethodPatch, "O/groups/SRE", `{"name":"ops"}`).expect(http.StatusConflict).body, "the organisation's policy, "+a.server)
		a.setPolicy(a.server, "tools: {pve_list_vms: {groups: [sre, staff], action: allow}}")
		a.rest(http.MethodPatch, "O/groups/SRE", `{"name":"staff"}`).expect(http.StatusOK)
		a.rest(http.MethodDelete, "O/groups/staff", "").expect(http.StatusNoContent)
		assert.Contains(t, a.rest(http.MethodGet, "O/audit/changes?limit=1", "").body, `"named_by":"the organisation's policy, `+a.server)
	})
}
