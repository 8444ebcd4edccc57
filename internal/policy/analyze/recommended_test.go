package analyze

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/toolgate/toolgate/internal/policy"
)

var notesTools = policy.NewServerTools([]policy.KnownTool{
	{Tool: policy.Tool{Name: "add_note", Category: "write", Severity: "medium"}},
	{Tool: policy.Tool{Name: "add_tag", Category: "write", Severity: "medium"}},
	{Tool: policy.Tool{Name: "frob", Category: "unknown", Severity: "critical"}},
	{Tool: policy.Tool{Name: "get_note", Category: "read", Severity: "low"}},
})

func TestRulesThatNamesMakeUnreachable(t *testing.T) {
	for src, want := range map[string]string{
		"{tools: {add_note: allow, add_tag: allow}, categories: {write: deny}}":   "categories.write",
		"{tools: {add_*: allow}, categories: {write: {rate_limit: 1/s}}}":         "categories.write",
		"{tools: {add_note: allow}, categories: {write: deny}}":                   "",
		"{tools: {add_*: {agents: a, action: allow}}, categories: {write: deny}}": "",
		"{tools: {add_*: allow}, categories: {financial: deny}}":                  "",
		"{tools: {frob: allow}, categories: {unknown: deny}}":                     "",
		"{tools: {frob: allow}, categories: {unknown: deny}, on_change: block}":   "categories.unknown",

		"{tools: {get_note: {agents: a*, action: allow}}, categories: {read: [{agents: ab, action: deny}, allow]}}": "categories.read[0]",
		"tools: {get_note: {when: 1<2, action: allow}, get_*: [{when: 1<2, action: deny}, allow]}":                  "tools.get_*[0]",

		"{default: recommended, tools: {add_*: allow, frob: deny, get_note: allow}}": "default",
		"{default: recommended, tools: {add_*: allow, frob: deny}}":                  "",
		"{default: deny, tools: {add_*: allow, frob: deny, get_note: allow}}":        "",
		policy.Starting + "categories: {write: deny}":                                "",
	} {
		var got []string
		for _, w := range Warnings(mustLoad(t, src), notesTools, nil) {
			assert.Equal(t, Unreachable, w.Kind, src)
			got = append(got, w.Field)
		}
		assert.Equal(t, want, strings.Join(got, " "), src)
	}
}

func TestLooseningsUnderRecommended(t *testing.T) {
	const recommended = "default: recommended\n"
	loosenings := func(before, after string) (got []string) {
		for _, l := range Loosenings(mustLoad(t, before).Policy, mustLoad(t, after).Policy, notesTools) {
			got = append(got, l.Message)
		}
		return got
	}
	for _, c := range [][3]string{
		{"default: deny", recommended, "get_note: was denied, is now allowed."},
		{"default: deny", recommended, "Any other read tool, if of low severity: was denied, is now allowed."},
		{"default: require_approval", recommended, "Any other execute tool, if of high severity: was held for approval, is now allowed."},
		{recommended, "default: allow", "frob: was held for approval, is now allowed."},
		{recommended, recommended + "tools: {add_tag: allow}", "add_tag: the limit of 30 calls per minute per agent is raised or gone."},
		{recommended, recommended + "tools: {get_note: allow}", "get_note, while it is not accepted: was denied, is now allowed."},
		{recommended, "default: require_approval", "Any tool that is not accepted: was denied, is now held for approval."},
		{recommended + "tools: {later: require_approval}", recommended, "later: was held for approval, is now allowed."},
		{policy.Starting, policy.Starting + "categories: {read: allow}", "Any other read tool, if of critical severity: was held for approval, is now allowed."},
	} {
		assert.Contains(t, loosenings(c[0], c[1]), c[2])
	}
	assert.Empty(t, loosenings("default: allow", recommended))
	assert.Empty(t, loosenings(policy.Starting, policy.Starting+"categories: {write: deny}\ntools: {get_note: allow}"))
}
