package api_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// lab returns the owner of a server with three tools, whose arguments are a and z, under a policy at version 2.
func (d *deployment) lab(source string) client {
	owner := d.signUp("acme")
	owner.post("O/servers", object("slug", "lab", "url", newMCPServer(d.t, "list", "pay", "wipe").URL)).expect(201)
	owner.sendPolicy("PUT", "", source).expect(200)
	return owner
}

func (c client) sendPolicy(method, suffix, source string) response {
	return c.do(method, policyPath+suffix, source, "Content-Type", "application/yaml")
}

// rows gives some fields of each item in a list, as JSON without quotes.
func (r response) rows(list string, fields ...string) (rows []string) {
	for _, item := range r.items(list) {
		var cells []string
		for _, field := range fields {
			cells = append(cells, strings.ReplaceAll(item.raw(field), `"`, ""))
		}
		rows = append(rows, strings.Join(cells, " "))
	}
	return rows
}

func TestCheckingADraftSavesNothing(t *testing.T) {
	d := deploy(t)
	owner := d.lab(commented)
	viewer := owner.add("viewer", "viewer")
	before := d.dump()

	const draft = "mode: shadow\n" + commented + "  lsit: deny\n  pay: [{when: args.y > 1, action: allow}]\n"
	got := viewer.sendPolicy("POST", "/check", draft).expect(200)
	assert.Equal(t, []string{"unknown_tool 5", "unknown_argument 6"}, got.rows("warnings", "kind", "line"))
	assert.Equal(t, []string{"mode", "action"}, got.rows("loosenings", "kind"))
	assert.Contains(t, got.text("diff"), "+mode: shadow\n # Reviewed.")
	assert.Equal(t, []string{"list allow false", "pay allow true", "wipe deny false"}, got.rows("tools", "name", "action", "conditional"))

	wrong := viewer.sendPolicy("POST", "/check", "tools:\n  a: dney").expect(200)
	assert.Equal(t, []string{"tools.a 2 6"}, wrong.rows("errors", "field", "line", "column"))

	edited := viewer.post(policyPath+"/draft", `{"mode":"shadow","edits":[{"op":"set_rule","tool":"pay","rule":"deny"},
		{"op":"set_rule","tool":"wipe","rule":{"action":"allow"}},{"op":"remove_rule","tool":"wipe"},{"op":"hide","tool":"wipe"}]}`).expect(200)
	assert.Equal(t, commented+"  pay: deny\nhide:\n  - wipe\nmode: shadow\n", edited.text("source"))
	viewer.post(policyPath+"/draft", `{"edits":[{"op":"set_rule","tool":"pay"}]}`).refused(422, "invalid", "edits[0].rule")
	assert.Equal(t, []string{"tools.pay"}, viewer.post(policyPath+"/draft", `{"edits":[{"op":"set_rule","tool":"pay","rule":"dney"}]}`).rows("errors", "field"))
	assert.Equal(t, before, d.dump())

	saved := owner.sendPolicy("PUT", "", draft).expect(200)
	assert.Equal(t, got.raw("warnings")+got.raw("loosenings"), saved.raw("warnings")+saved.raw("loosenings"))
	assert.Equal(t, `"allow"`, owner.get(policyPath + "/tools").items("tools")[0].raw("own"))
}

func TestShadowModeShowsOnTheServerAndProtectsNothing(t *testing.T) {
	owner := deploy(t).lab("tools: {}")
	state := func() (string, bool) {
		record := owner.get("O/servers/lab/record").expect(200)
		assert.Equal(t, owner.get("O/servers/lab").text("mode"), owner.get("O/servers").items("items")[0].text("mode"))
		return owner.get("O/servers/lab").text("mode"), record.raw("risk", "score") != record.raw("risk_under_policy", "score")
	}
	for source, want := range map[string]string{
		"tools: {}": "enforce true", "mode: shadow": "shadow false", "{mode: shadow, hide: [pay, wipe]}": "shadow true",
	} {
		owner.sendPolicy("PUT", "", source).expect(200)
		mode, protected := state()
		assert.Equal(t, want, fmt.Sprint(mode, " ", protected), source)
	}
}

func TestPolicyHistory(t *testing.T) {
	owner := deploy(t).lab(commented)
	owner.add("admin", "admin").do("PUT", rulesPath+"list", `"deny"`).expect(200)

	assert.Equal(t, []string{"admin@example.com", "acme@example.com"}, owner.column(policyPath+"/versions", "2", "author")[:2])
	assert.Equal(t, commented, owner.get(policyPath+"/versions/2").expect(200).text("source"))
	assert.Contains(t, owner.get(policyPath+"/diff").text("diff"), "-  list: allow # harmless\n+  list: deny # harmless\n")
	assert.Contains(t, owner.get(policyPath+"/diff?from=3&to=2").text("diff"), "+  list: allow")
	assert.Contains(t, owner.get(policyPath+"/diff?to=1").text("diff"), "+on_change: block")
	for _, absent := range []string{"/versions/0", "/versions/99999999999", "/diff?from=9", "/diff?to=9"} {
		owner.get(policyPath+absent).refused(404, "not_found")
	}

	owner.post(policyPath+"/rollback", `{"version":9}`).refused(404, "not_found")
	owner.do("POST", policyPath+"/rollback", `{"version":2}`, "If-Match", `"2"`).refused(412, "stale_version")
	back := owner.do("POST", policyPath+"/rollback", `{"version":2}`, "If-Match", `"3"`).expect(200)
	assert.Equal(t, "4", back.raw("version"))
	assert.Equal(t, []string{"list"}, back.rows("loosenings", "tool"))
	assert.Equal(t, commented, owner.get(policyPath, "Accept", "application/yaml").body)
}

func TestExplain(t *testing.T) {
	d := deploy(t)
	owner := d.lab(`tools:
  pay:
    - {agents: boss, action: allow}
    - {when: args.z == 9007199254740992, action: deny}
    - rate_limit: {max: 5, window: 1h, per: agent, cost: args.a}
    - require_approval`)
	before := d.dump()
	explain := func(call string) response { return owner.post(policyPath+"/explain", call) }

	got := explain(`{"agent":"bot","tool":"pay","arguments":{"z":9007199254740993,"a":0.25}}`).expect(200)
	assert.Equal(t, "require_approval", got.text("action"))
	assert.Equal(t, []string{"other_agent", "not_met", "limited", "matched"}, got.rows("steps", "result"))
	assert.Equal(t, []string{"tools.pay[2] 0.25"}, got.rows("limits", "rule", "cost"))
	assert.Equal(t, "There is no agent of this name.", got.text("obstacle"))
	assert.Equal(t, "lookalike", explain(`{"agent":"bot","tool":"LIST","source":"default: allow"}`).text("rule"))
	assert.Equal(t, "allow", explain(`{"agent":"bot","tool":"list","source":"default: allow"}`).text("action"))
	explain(`{"agent":"bot","tool":"list","source":"default: maybe"}`).refused(422, "invalid_policy", "default")
	explain(`{"agent":"bot","tool":"pay","arguments":{"z":1,"Z":2}}`).refused(422, "invalid", "arguments")
	require.Equal(t, before, d.dump())
}
