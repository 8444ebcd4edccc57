package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (a *agent) setOrgPolicy(policy string) response {
	a.t.Helper()
	saved := a.rest(http.MethodPut, "O/policy", policy, "Content-Type", "application/yaml").expect(http.StatusOK)
	a.settle()
	return saved
}

func (a *agent) decision(call string) decision {
	a.t.Helper()
	return a.post(call).message().Result.Meta.Decision
}

func TestOnePolicyOverAllServers(t *testing.T) {
	t.Parallel()
	s := newStack(t, 2)
	run := func(name string, test func(t *testing.T, prod, lab *agent, upstream *recorder)) {
		t.Run(name, func(t *testing.T) {
			org, upstream := s.signUp(t), newRecorder(t)
			for _, slug := range []string{"prod-db", "lab"} {
				org.rest(http.MethodPost, "O/servers", `{"slug":"`+slug+`","url":"`+upstream.URL+`"}`).expect(http.StatusCreated)
				org.setPolicy(slug, "default: allow")
			}
			prod := org.newAgent("prod-db")
			org.rest(http.MethodPatch, "O/agents/"+prod.name, `{"servers":["prod-db","lab"]}`).expect(http.StatusOK)
			lab := prod.on(1)
			lab.server = "lab"
			lab.settle()
			test(t, prod, lab, upstream)
		})
	}
	const production = `categories:
  destructive:
    - {servers: ["prod-*"], action: deny, reason: Nothing destructive in production.}
    - {action: require_approval, approval: {hold: 0s}}
`

	run("it tightens every server, and says so everywhere", func(t *testing.T, prod, lab *agent, upstream *recorder) {
		grade := func() string {
			return prod.rest(http.MethodGet, "O/servers/prod-db/record", "").text("risk_under_policy", "grade")
		}
		before := grade()
		assert.Equal(t, `"0"`, prod.rest(http.MethodGet, "O/policy", "").expect(http.StatusOK).header.Get("ETag"))
		check := prod.rest(http.MethodPost, "O/policy/check", production, "Content-Type", "application/yaml").expect(http.StatusOK)
		assert.Contains(t, check.body, `{"server":"prod-db","tool":"pve_delete_vm","from":{"action":"allow"`)
		prod.setOrgPolicy(production)

		denied := prod.decision(deleteVM)
		assert.Equal(t, []string{"denied", "org.categories.destructive[0]", "Nothing destructive in production."}, []string{denied.Outcome, denied.Rule, denied.Reason})
		assert.Equal(t, "denied", prod.outcome("never_listed"), "a new tool may be of any category")
		lab.decide(lab.ask(deleteVM), "approve", "").expect(http.StatusOK)
		assert.Empty(t, upstream.calls())
		assert.Equal(t, "allowed", lab.post(deleteVM).message().outcome())
		assert.Equal(t, "org.categories.destructive[1]", lab.awaitAudit(1, "outcome=allowed")[0].Rule)

		for _, path := range []string{"O/policy/explain", "O/servers/prod-db/policy/explain"} {
			explained := prod.rest(http.MethodPost, path, `{"agent":"a","server":"prod-db","tool":"pve_delete_vm"}`).expect(http.StatusOK)
			assert.Equal(t, []string{"deny", "organization"}, []string{explained.text("action"), explained.text("policy")})
		}
		assert.Contains(t, prod.rest(http.MethodPost, "O/policy/explain", `{"agent":"a","tool":"pve_delete_vm"}`).expect(http.StatusUnprocessableEntity).body, "lab, prod-db")
		assert.Contains(t, prod.rest(http.MethodGet, "O/servers/prod-db/policy/tools", "").body, `"action":"deny","rule":"org.categories.destructive[0]","policy":"organization"`)
		assert.NotEqual(t, before, grade())
		assert.Contains(t, prod.rest(http.MethodGet, "O/audit/changes", "").body, "organization_policy.replaced")
	})

	run("a limit is one count over servers and workers", func(t *testing.T, prod, lab *agent, upstream *recorder) {
		prod.setOrgPolicy("rate_limit: 10/day per agent\ntools: {pve_migrate_vm: {rate_limit: 1/day per server}}")
		for _, want := range []string{"allowed", "rate_limited"} {
			assert.Equal(t, []string{want, want}, []string{prod.outcome("pve_migrate_vm"), lab.outcome("pve_migrate_vm")})
		}
		var allowed atomic.Int32
		var calling sync.WaitGroup
		for i := range 24 {
			calling.Go(func() {
				if []*agent{prod, lab}[i%2].outcome("pve_list_vms") == "allowed" {
					allowed.Add(1)
				}
			})
		}
		calling.Wait()
		assert.EqualValues(t, 8, allowed.Load())
		assert.Len(t, upstream.calls(), 10)
		assert.Equal(t, "org.rate_limit", lab.decision(deleteVM).Rule)
	})

	run("shadowing one policy never weakens the other", func(t *testing.T, prod, lab *agent, _ *recorder) {
		prod.setPolicy("prod-db", "default: allow\nrate_limit: 1/day per agent")
		prod.setOrgPolicy("mode: shadow\ndefault: deny")
		assert.Equal(t, []string{"allowed", "rate_limited"}, []string{prod.outcome("pve_list_vms"), prod.outcome("pve_list_vms")})
		row := prod.awaitAudit(1, "outcome=allowed")[0]
		assert.Equal(t, []string{"org.default", "denied"}, []string{row.Rule, row.WouldBe})

		lab.setPolicy("lab", "mode: shadow\ndefault: deny")
		lab.setOrgPolicy("rate_limit: 1/day per organization")
		assert.Equal(t, []string{"allowed", "rate_limited"}, []string{lab.outcome("pve_list_vms"), lab.outcome("pve_list_vms")})
	})

	run("it hides tools and validates arguments, also after a change that does not touch it", func(t *testing.T, prod, lab *agent, upstream *recorder) {
		script, _ := holdOpen()
		upstream.on("GET", script)
		listener := lab.listen(http.MethodGet, "")
		prod.setOrgPolicy("hide: [pve_migrate_vm]\nvalidate_arguments: true")
		assert.Equal(t, "notifications/tools/list_changed", listener.next().Method)
		lab.setPolicy("lab", "default: allow # again")
		lab.settle()
		assert.Equal(t, []string{"pve_list_vms", "pve_delete_vm"}, lab.post(listTools).message().toolNames())
		assert.Equal(t, "org.validate_arguments", lab.decision(callOf("pve_delete_vm", `{"vmid":"100/status/stop#"}`)).Rule)
	})

	run("history, rollback and replay", func(t *testing.T, prod, lab *agent, _ *recorder) {
		for _, a := range []*agent{prod, lab} {
			require.Equal(t, "allowed", a.post(deleteVM).message().outcome())
		}
		lab.awaitAudit(2, "")
		replay := func(path, draft string) string {
			return prod.rest(http.MethodPost, path+"/policy/replay", draft, "Content-Type", "application/yaml").expect(http.StatusOK).body
		}
		replayed := replay("O", production)
		assert.Contains(t, replayed, `"server":"prod-db","tool":"pve_delete_vm","from":"allowed","to":"denied"`)
		assert.Contains(t, replayed, `"server":"lab","tool":"pve_delete_vm","from":"allowed","to":"pending_approval"`)
		assert.Contains(t, replay("O", "rate_limit: 1/day per agent"), `"replayed":2,"changed":1`)

		prod.setOrgPolicy(production)
		assert.Equal(t, "denied", prod.decision(deleteVM).Outcome)
		lab.awaitAudit(3, "")
		assert.Contains(t, replay("O/servers/prod-db", "default: allow"), `"replayed":2,"changed":0`, "the organisation's doing is not the draft's")

		assert.Contains(t, prod.setOrgPolicy("{}").body, "was denied, is now allowed")
		prod.rest(http.MethodPut, "O/policy", "{}", "If-Match", `"1"`).expect(http.StatusPreconditionFailed)
		prod.rest(http.MethodPut, "O/policy", `{"default":"never"}`).expect(http.StatusUnprocessableEntity)
		assert.Equal(t, `"3"`, prod.rest(http.MethodPost, "O/policy/rollback", `{"version":1}`).expect(http.StatusOK).header.Get("ETag"))
		assert.Contains(t, prod.rest(http.MethodGet, "O/policy/diff", "").text("diff"), "+categories:")
		assert.Len(t, decode[page[struct{}]](prod.rest(http.MethodGet, "O/policy/versions", "")).Items, 3)
		prod.settle()
		assert.Equal(t, "denied", prod.decision(deleteVM).Outcome)
	})
}

func TestTheOrganisationsPolicyInTheDashboard(t *testing.T) {
	t.Parallel()
	a := newStack(t, 1).signUp(t).protect(newRecorder(t).URL, "default: allow")
	require.Equal(t, "allowed", a.post(deleteVM).message().outcome())
	a.awaitAudit(1, "")
	b := a.browse()
	b.visit("/o/" + a.slug + "/policy")
	b.see("None has been saved yet")
	b.click(`[aria-label="Use Read only"]`)
	b.fill("tool", "pve_delete_vm")
	b.press("Explain")
	b.see("in the organisation's policy")
	b.press("Replay the draft")
	b.see("1 call, by org.default")
	b.press("Close")

	b.press("Review and save")
	b.see("pve_delete_vm was allowed, and will be denied")
	b.inspect("org-policy-review")
	b.press("Save as version 1")
	b.see("Version 1, saved by")
	a.settle()
	assert.Equal(t, "org.default", a.decision(deleteVM).Rule)

	b.visit("/o/" + a.slug + "/servers/" + a.server)
	b.see("3 tools: 1 allowed, 2 denied")
	b.see("Organisation policy: denied, by org.default")
	b.inspect("tools-under-org-policy")

	a.setOrgPolicy("{}")
	b.visit("/o/" + a.slug + "/policy/history?version=1")
	b.inspect("org-history")
	b.press("Roll back to this")
	b.press("Save as version 3")
	b.see("Version 3 is saved")
}

func TestTheOrganisationsPolicyFromAFile(t *testing.T) {
	t.Parallel()
	a := newStack(t, 1).signUp(t).protect(newRecorder(t).URL, "default: allow")
	dir := t.TempDir()
	const text = "# From git.\ncategories: {destructive: {servers: [\"*\"], action: deny}}\nrate_limit: 2/day per agent\n"
	file, cases := filepath.Join(dir, "org.yaml"), filepath.Join(dir, "cases.yaml")
	require.NoError(t, os.WriteFile(file, []byte(text), 0o600))
	require.NoError(t, os.WriteFile(cases, []byte(`organization_policy: org.yaml
cases:
  - {server: a, tool: drop, category: destructive, expect: denied, rule: org.categories.destructive}
  - {server: a, tool: get, category: read, times: 2, expect: allowed}
  - {server: b, tool: list, category: read, expect: rate_limited, rule: org.rate_limit}`), 0o600))
	run := func(status int, args ...string) string {
		p := start(t, []string{"TOOLGATE_URL=" + a.api.URL, "TOOLGATE_ORG=" + a.slug, "TOOLGATE_TOKEN=" + a.token}, toolgate(t), append([]string{"policy"}, args...)...)
		require.Equal(t, status, p.wait(), p.output())
		return p.output()
	}
	assert.Contains(t, run(0, "test", cases), "3 of 3 cases passed")
	assert.Contains(t, run(1, "push", file), "--organization")
	assert.Contains(t, run(1, "push", "--organization", a.server, file), "not both")
	assert.Contains(t, run(0, "push", "--organization", file), "is now at version 1")
	assert.Contains(t, run(0, "pull", "--organization"), text)
	a.settle()
	assert.Equal(t, "denied", a.decision(deleteVM).Outcome)
}
