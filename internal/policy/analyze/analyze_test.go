package analyze

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/internal/policy/edit"
)

var labTools = policy.NewServerTools([]policy.KnownTool{
	{Tool: policy.Tool{Name: "delete_vm", Category: "destructive"}, Definition: []byte(`{"inputSchema":{"properties":{"vmid":{},"node":{}}}}`)},
	{Tool: policy.Tool{Name: "list_vms", Category: "read"}, Definition: []byte(`{"inputSchema":{"properties":{}}}`)},
	{Tool: policy.Tool{Name: "run", Category: "execute"}, Definition: []byte(`{"inputSchema":{"properties":{},"additionalProperties":true}}`)},
})

func mustLoad(t testing.TB, src string) *policy.Source {
	t.Helper()
	s, err := policy.Load([]byte(src))
	require.NoError(t, err, src)
	return s
}

func TestWarnings(t *testing.T) {
	const never = ": this rule is never reached: those above it decide every call that it selects"
	for src, want := range map[string]string{
		"tools: {delte_vm: deny}": `tools.delte_vm: the server has no tool "delte_vm"; did you mean "delete_vm"?`,
		"hide: [Delete_VM]":       `hide: the server has no tool "Delete_VM"; did you mean "delete_vm"?`,
		"tools: {refund: deny}":   `tools.refund: the server has no tool "refund"`,
		"tools: {'get_*': allow}": `tools.get_*: none of the server's tools matches "get_*"`,

		"tools: {delete_vm: {when: args.vmId > 1, action: deny}}":            `tools.delete_vm.when: "delete_vm" has no argument "vmId"; did you mean "vmid"?`,
		"tools: {'*': {when: args.vmid > 1, action: deny}}":                  `tools.*.when: "list_vms" has no argument "vmid"`,
		"tools: {'*': {when: has(args.vmid), action: deny}}":                 "",
		"tools: {run: {when: args.x > 1, action: deny}}":                     "",
		"rate_limit: {max: 1, window: 1, per: agent, cost: size(args.node)}": `rate_limit: "list_vms" has no argument "node"`,

		"tools: {run: [allow, {agents: a, action: deny}]}":                                              "tools.run[1]" + never,
		"tools: {run: [allow, {rate_limit: 1/s}]}":                                                      "tools.run[1]" + never,
		"tools: {run: [{agents: [a*, b], action: allow}, {agents: [ab*, b], when: 1<2, action: deny}]}": "tools.run[1]" + never,
		"tools: {run: [{when: 1<2, action: allow}, {when: 1 < 2, action: deny}]}":                       "tools.run[1]" + never,
		"tools: {run: [{agents: 'a?', action: allow}, {agents: a*, action: deny}, {rate_limit: 1/s}]}":  "",
		"{hide: r*, tools: {run: allow}}":                                                               "tools.run: this is never asked, because hide covers it",
		"{tools: {'*': deny}, categories: {read: allow}}":                                               "categories.read: this is never asked, because tools.* decides every call first",
		"tools: {delete_vm: allow, delete_*: deny}":                                                     "tools.delete_*: no tool that the server has gets this far: more specific rules decide all that it matches",
		"tools: {delete_vm: deny, list_vms: allow, run: deny, '*': deny}":                               "",

		"{default: deny, tools: {run: {rate_limit: 1/s}}}":                                 `tools.run: a limit alone allows nothing, so the default denies every call; add "action: allow"`,
		"{default: deny, tools: {run: {rate_limit: 1/s}, r*: {agents: a, action: allow}}}": "",
		"{default: deny, tools: {list_vms: {rate_limit: 1/s}}, categories: {read: allow}}": "",
		"{default: allow, tools: {run: {rate_limit: 1/s}}}":                                "",
		"tools: {run: {rate_limit: 1/s}}":                                                  "",
	} {
		var got []string
		for _, w := range Warnings(mustLoad(t, src), labTools, nil) {
			got = append(got, w.Field+": "+w.Message)
		}
		assert.Equal(t, want, strings.Join(got, "\n"), src)
	}
	offline := Warnings(mustLoad(t, "tools:\n  any:\n    - allow\n    - deny"), policy.ServerTools{}, nil)
	require.Len(t, offline, 1)
	assert.Equal(t, "line 4, column 7: tools.any[1]"+never, offline[0].String())
}

func TestLoosenings(t *testing.T) {
	limited := func(limit string) string { return "tools: {run: {rate_limit: " + limit + "}}" }
	const raised = "run: the limit of 10 calls per hour per agent is raised or gone."
	for _, c := range [][3]string{
		{"{}", "mode: shadow", "Shadow mode is turned on: rules and limits will stop nothing."},
		{"mode: shadow", "{}", ""},
		{"on_change: block", "{}", "Tools that are new or changed are no longer blocked."},
		{"methods: {'prompts/*': deny}", "methods: {'prompts/*': deny, prompts/get: allow}", "The method prompts/get goes from denied to allowed."},
		{"methods: {'*': deny, 'roots/*': deny}", "methods: {'*': deny}", "The server may now send roots/list to clients."},
		{"resources: {'memory://*': deny}", "{}", "The resource memory://*: was denied, is now allowed."},
		{"resources: {'memory://*': deny}", "resources: {'memory://*': deny, 'memory://a': allow}", "The resource memory://a: was denied, is now allowed."},
		{"resources: {'memory://*': deny}", "resources: {'*': deny}", ""},
		{"prompts: {a: deny}", "prompts: {a: {agents: bot, action: deny}}", "The prompt a: was denied, is now allowed."},
		{"prompts: {a: {rate_limit: 1/s}}", "prompts: {a: {rate_limit: 2/s}}", "The prompt a: the limit of 1 call per second per session is raised or gone."},
		{"hide: run", "{}", "run: was hidden, is now denied."},
		{"{}", "tools: {run: require_approval}", "run: was denied, is now held for approval."},
		{"{}", "categories: {financial: allow}", "Any other financial tool: was denied, is now allowed."},
		{"{}", "tools: {'get_*': allow}", "Any other tool that matches get_*: was denied, is now allowed."},
		{"tools: {'*': allow}", "tools: {run: allow}", ""},
		{"tools: {run: {agents: [a, b], action: allow}}", "tools: {run: {agents: a, action: allow}}", ""},
		{"tools: {run: {agents: a, action: allow}}", "tools: {run: {agents: a*, action: allow}}", "run, for some agents or arguments: was denied, is now allowed."},
		{"tools: {run: [{when: args.n > 1, action: deny}, allow]}", "tools: {run: allow}", "run, for some agents or arguments: was denied, is now allowed."},
		{"tools: {run: allow}", "tools: {run: [{when: args.n > 1, action: deny}, allow]}", ""},
		{limited("10/h per agent"), limited("11/h per agent"), raised},
		{limited("10/h per agent"), limited("10/h"), raised},
		{limited("10/h per agent"), limited("6/30m per agent"), raised},
		{limited("10/h per agent"), limited("5/30m per server"), ""},
		{"{default: allow, rate_limit: 1/s}", "default: allow", "Across all tools: the limit of 1 call per second per session is raised or gone."},
	} {
		var got []string
		for _, l := range Loosenings(mustLoad(t, c[0]).Policy, mustLoad(t, c[1]).Policy, labTools) {
			got = append(got, l.Message)
		}
		assert.Equal(t, c[2], strings.Join(got, "\n"), c)
	}
}

func TestAComparisonThatIsCutShortSaysSo(t *testing.T) {
	rules := "tools:\n  run:\n" + repeat(40, "    - {when: args.n == %d, rate_limit: 1/s}\n")
	found := Loosenings(mustLoad(t, rules+"    - allow").Policy, mustLoad(t, rules+"    - deny").Policy, labTools)
	require.Len(t, found, 1)
	assert.Equal(t, NotCompared, found[0].Kind)
}

// BenchmarkDraft is a preview's work when each of 1,000 tools gets another rule.
func BenchmarkDraft(b *testing.B) {
	src := "tools:\n" + repeat(1000, "  tool_%d: deny # Why.\n")
	edits := edit.Edits{Rules: map[string][]byte{}}
	var known []policy.KnownTool
	for name := range mustLoad(b, src).Exact {
		edits.Rules[name], known = []byte(`{"action":"allow","rate_limit":"10/minute"}`), append(known, policy.KnownTool{Tool: policy.Tool{Name: name}})
	}
	for tools := policy.NewServerTools(known); b.Loop(); {
		edited, err := edit.Apply([]byte(src), edits)
		if err != nil {
			b.Fatal(err)
		}
		draft := mustLoad(b, string(edited))
		if len(Warnings(draft, tools, nil)) != 0 || len(Loosenings(mustLoad(b, src).Policy, draft.Policy, tools)) != len(known) {
			b.Fatal("the review is wrong")
		}
	}
}

// repeat writes format n times, each with its number in place of %d.
func repeat(n int, format string) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, format, i)
	}
	return b.String()
}
