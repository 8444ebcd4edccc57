package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/control/exposure"
)

func (a *agent) exposure() exposure.AgentExposure {
	a.t.Helper()
	for _, e := range decode[page[exposure.AgentExposure]](a.rest(http.MethodGet, "O/exposure?limit=200", "").expect(http.StatusOK)).Items {
		if e.Agent == a.name {
			return e
		}
	}
	require.FailNow(a.t, "the agent is not listed")
	return exposure.AgentExposure{}
}

// leaks plays the story, and reports whether all of it ran.
func (a *agent) leaks() bool {
	a.t.Helper()
	a.settle()
	a.clearLabels()
	return a.outcome("read_issue") == "allowed" && a.outcome("read_notes") == "allowed" && a.outcome("post_comment") == "allowed"
}

func TestExposureAgreesWithWhatAnAgentCanDo(t *testing.T) {
	t.Parallel()
	org := newStack(t, 1).signUp(t)
	a, _ := org.protectTracker("")
	for rules, want := range map[string]string{
		"":                          "true 1 1 1 []",
		"tools: {read_issue: deny}": "false 0 1 1 []",
		"hide: [read_notes]":        "false 1 0 1 []",
		"tools: {post_comment: {agents: other, action: deny}}":                                       "true 1 1 1 []",
		"tools: {post_comment: {agents: 'agent-*', action: require_approval, approval: {hold: 0s}}}": "false 1 1 0 []",
		"tools: {post_comment: {groups: sre, action: deny}}":                                         "true 1 1 1 []",
		holdOutbound:                    "false 1 1 0 [flows[0]]",
		"mode: shadow\n" + holdOutbound: "true 1 1 1 []",
		"flows: [{after: untrusted, calls: outbound, match: traced, action: deny}]": "true 1 1 1 []",
		"flows: [{after: backed_up, calls: outbound, action: deny}]":                "true 1 1 1 []",
		"flows: [{after: untrusted, calls: outbound, agents: other, action: deny}]": "true 1 1 1 []",
	} {
		a.setPolicy(a.server, trackerPolicy+"\n"+rules)
		e := a.exposure()
		assert.Equal(t, want, fmt.Sprint(e.Exposed, e.Untrusted.Total, e.Private.Total, e.Outbound.Total, e.StoppedBy), rules)
		assert.Equal(t, e.Exposed, a.leaks(), rules)
		assert.Equal(t, e.Exposed, e.Fix != nil, rules)
	}

	a.setPolicy(a.server, trackerPolicy)
	org.rest(http.MethodPost, "O/toolsets", `{"slug":"reading","members":[{"server":"`+a.server+`","tools":["read_*"]}]}`).expect(http.StatusCreated)
	confined := org.newAgent(a.server)
	org.rest(http.MethodPatch, "O/agents/"+confined.name, `{"only_toolsets":["reading"]}`).expect(http.StatusOK)
	assert.False(t, confined.exposure().Exposed)
	assert.Equal(t, []exposure.ExposedTool{{Server: a.server, Tool: "post_comment"}}, a.exposure().Outbound.Items)

	a.setOrgPolicy("mode: shadow\n# Kept.\nflows:\n  - {after: backed_up, calls: outbound, action: deny}\n")
	fix, err := json.Marshal(a.exposure().Fix.Draft)
	require.NoError(t, err)
	fixed := org.rest(http.MethodPost, "O/policy/draft", string(fix)).expect(http.StatusOK).text("source")
	assert.Contains(t, fixed, "# Kept.")
	a.setOrgPolicy(fixed)
	assert.Equal(t, []string{"org.flows[1]"}, a.exposure().StoppedBy)
	assert.True(t, org.newAgent(a.server).exposure().Exposed, "the fix is for one agent")
}

func TestDashboardCorrectsLabelsAndEndsAnExposure(t *testing.T) {
	t.Parallel()
	u := newRecorder(t)
	u.answer("tools/list", `{"tools":[{"name":"read_issue"},{"name":"read_notes"},{"name":"post_comment"}]}`)
	a := newStack(t, 1).signUp(t).protect(u.URL, "default: allow")
	require.True(t, a.leaks())
	require.Len(t, a.labels(), 3, "the records propose them")

	b := a.browse()
	b.visit(a.page(""))
	b.inspect("tools-with-labels")
	b.click(`[aria-label="Edit labels of read_issue"]`)
	b.see("Its record proposes untrusted")
	b.click(`dialog[open] [value=private]`)
	b.fill("others", "Triaged")
	b.inspect("labels")
	b.press("Review")
	b.see("read_issue is no longer labelled private")
	b.press("Save as version 3")
	b.see("Version 3 is saved")
	assert.Contains(t, a.policy(), "triaged")
	assert.Contains(t, a.rest(http.MethodGet, "O/servers/"+a.server+"/tools", "").body, `"policy_labels":["triaged","untrusted"]`)
	b.visit(a.page("/tool?name=read_issue"))
	b.see("Proposed labels")
	b.inspect("tool-with-labels")

	b.visit("/o/" + a.slug + "/policy/exposure")
	b.see("Exposed")
	b.inspect("exposure")
	b.click(`form:has([value*="` + a.name + `"]) button`)
	b.press("Save as version 1")
	b.see("Not exposed")
	assert.False(t, a.exposure().Exposed)

	a.awaitAudit(3, "")
	b.visit("/o/" + a.slug + "/policy")
	b.press("Replay the draft")
	b.await(`/Stopped by flows\s+1/.test(document.querySelector(".totals")?.innerText)`)
	b.inspect("replay-with-flows")
}
