package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	vmSchema = `{"type":"object","properties":{"node":{"type":"string"},"vmid":{"type":"number"}},"required":["node","vmid"]}`
	vmTools  = `[{"name":"pve_start_vm","description":"Start a VM.","inputSchema":` + vmSchema + `},` +
		`{"name":"pve_stop_vm","description":"Stop a VM.","inputSchema":` + vmSchema + `},` +
		`{"name":"pve_get_config","description":"Get the configuration.","inputSchema":{"$ref":"config.json"}}]`
	validatingPolicy = "default: allow\nvalidate_arguments: true\ntools: {pve_stop_vm: require_approval}\n"
)

func newVMServer(t testing.TB) *recorder {
	upstream := newRecorder(t)
	upstream.list(vmTools, vmTools)
	return upstream
}

func TestAnArgumentCannotSteerACallToAnotherTool(t *testing.T) {
	t.Parallel()
	upstream := newVMServer(t)
	a := newStack(t, 1).signUp(t).protect(upstream.URL, validatingPolicy+"arguments: {node: {enum: [pve1, pve2]}}").newSession()

	refused := [][4]string{
		{"pve_start_vm", `{"node":"pve1","vmid":"100/status/stop#"}`, "validate_arguments", `The argument "vmid" must be a number.`},
		{"pve_start_vm", `{"node":"pve1/qemu/100/status/stop#","vmid":100}`, "arguments", `The argument "node" must be "pve1" or "pve2".`},
		{"pve_get_config", `{"NODE":"pve1/qemu"}`, "arguments", `The argument "node" must be spelt in exactly this letter case.`},
		{"pve_stop_vm", `{"node":"pve1"}`, "validate_arguments", `The argument "vmid" is required.`},
	}
	for _, c := range refused {
		got := a.post(callOf(c[0], c[1])).message().Result.Meta.Decision
		assert.Equal(t, []string{"denied", c[2], c[3]}, []string{got.Outcome, got.Rule, got.Reason})
	}
	assert.Empty(t, upstream.calls())
	assert.Len(t, a.awaitAudit(len(refused), "outcome=denied"), len(refused))
	assert.NotContains(t, a.rest(http.MethodGet, "O/approvals", "").expect(http.StatusOK).body, "pve_stop_vm", "nobody is asked to approve it")

	assert.Equal(t, "allowed", a.outcomeOf("pve_start_vm", `{"node":"pve1","vmid":100}`))
	assert.Equal(t, "allowed", a.outcomeOf("pve_get_config", `{"any":1}`), "a schema that cannot be compiled blocks nothing")
}

func TestArgumentsAreHeldToTheSchemaThatWasAccepted(t *testing.T) {
	t.Parallel()
	upstream := newVMServer(t)
	a := newStack(t, 1).signUp(t).protect(upstream.URL, validatingPolicy)
	const textID = `{"node":"pve1","vmid":"100"}`
	explained := func() string {
		return a.rest(http.MethodPost, "O/servers/"+a.server+"/policy/explain", `{"agent":"a","tool":"pve_start_vm","arguments":`+textID+`}`).text("rule")
	}

	widened := strings.ReplaceAll(vmTools, `"number"`, `"string"`)
	upstream.list(widened, widened)
	a.rescan()
	require.Equal(t, "changed", a.tool("pve_start_vm").Status)
	assert.Equal(t, "denied", a.outcomeOf("pve_start_vm", textID))
	assert.Equal(t, "validate_arguments", explained())

	a.accept("pve_start_vm", a.tool("pve_start_vm").Hash).expect(http.StatusNoContent)
	a.settle()
	assert.Equal(t, "allowed", a.outcomeOf("pve_start_vm", textID))
	assert.Equal(t, "default", explained())
}

func TestTheDashboardConstrainsAnArgumentThatLooksLikeAPathPart(t *testing.T) {
	t.Parallel()
	upstream := newVMServer(t)
	a := newStack(t, 1).signUp(t).protect(upstream.URL, "default: allow")
	const steering = `{"node":"pve1/qemu/100/status/stop#","vmid":100}`
	require.Equal(t, "allowed", a.outcomeOf("pve_start_vm", steering))
	api, pages := "O/servers/"+a.server, "/o/"+a.slug+"/servers/"+a.server
	before := a.rest(http.MethodGet, api+"/record", "")
	assert.Contains(t, before.body, `"path_arguments":[{"name":"node","tools":["pve_start_vm","pve_stop_vm"]`)
	assert.Contains(t, before.body, `"warnings":0`)
	assert.Contains(t, a.rest(http.MethodGet, api+"/tools/pve_get_config", "").text("schema_problem"), `it refers to "config.json"`)

	b := a.browse()
	b.visit(pages + "/tool?name=pve_get_config")
	b.see("Toolgate fetches no schema")
	b.inspect("tool-schema-problem")
	b.inspectAll(pages, "record-path-arguments", "/record", "tools-path-arguments", "")
	b.see("Schema problem")
	b.press("Review a constraint")
	b.see("Constrain arguments on every tool")
	b.inspect("constraint-review")
	b.click("[data-saves] .primary")
	b.see("is saved")
	assert.NotContains(t, b.text("main"), "part of a path")

	a.settle()
	assert.Equal(t, "denied", a.outcomeOf("pve_start_vm", steering))
	assert.Equal(t, "denied", a.outcomeOf("pve_start_vm", `{"node":"pve1","vmid":"100/status/stop#"}`))
	assert.Equal(t, "allowed", a.outcomeOf("pve_start_vm", `{"node":"pve1","vmid":100}`))
}

func TestAReplayOfAConstraintDoesNotGuessAtMaskedArguments(t *testing.T) {
	t.Parallel()
	a := newStack(t, 1).signUp(t).protect(newVMServer(t).URL, "default: allow")
	calls := []string{`{"node":"pve1","vmid":1}`, `{"node":"pve1","vmid":"1"}`, `{"node":"pve1","vmid":1,"password":"x"}`}
	for _, arguments := range calls {
		require.Equal(t, "allowed", a.outcomeOf("pve_start_vm", arguments))
	}
	a.awaitAudit(len(calls), "tool=pve_start_vm")
	replay := a.rest(http.MethodPost, "O/servers/"+a.server+"/policy/replay",
		`{"default":"allow","validate_arguments":true,"arguments":{"password":{"minLength":8}}}`).expect(http.StatusOK)
	assert.Contains(t, replay.body, `"replayed":3,"changed":1,"undecidable":1`)
}
