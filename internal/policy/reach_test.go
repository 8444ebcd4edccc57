package policy

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestReach(t *testing.T) {
	for src, want := range map[string]string{
		"{}":                               "deny by default, conditional false, []",
		"{hide: [tool], default: allow}":   "hide by hide, conditional false, []",
		"tools: {tool: {rate_limit: 1/s}}": "allow by tools.tool, conditional false, [1 call per second per session]",
		"{default: allow, methods: {tools/call: deny}}":                         "deny by methods.tools/call, conditional false, []",
		"tools: {tool: [{agents: a, action: allow}, require_approval]}":         "allow by tools.tool[0], conditional true, []",
		"{default: allow, tools: {tool: {agents: a, rate_limit: 1/s}}}":         "allow by default, conditional false, []",
		"{default: allow, tools: {'to*': allow, '*ol': require_approval}}":      "require_approval by tools.*ol, conditional false, []",
		"{categories: {read: allow}, rate_limit: 2/s per agent, default: deny}": "allow by categories.read, conditional false, [2 calls per second per agent]",
	} {
		reach := mustParse(t, src).Reach(Tool{Name: "tool", Category: "read"})
		assert.Equal(t, want, fmt.Sprintf("%s by %s, conditional %t, %s", reach.Action, reach.Rule, reach.Conditional, reach.Limits), src)
	}
}
