package policy

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/policy/syntax"
)

// largePolicy is just under MaxSize at 5,000 tools.
func largePolicy(tools int) string {
	return "hide: [\"*_secret\"]\ntools:\n" + repeat(20, "  \"group%d_*\": {action: allow, rate_limit: 5/minute}\n") +
		repeat(tools, `  tool_%d: # a comment on this tool
    - agents: [intern-*]
      action: deny
      reason: Interns may not use this tool.
    - action: allow
      rate_limit: {max: 10, window: 60, per: agent}
`)
}

func BenchmarkParse(b *testing.B) {
	for _, tools := range []int{500, 5000} {
		src := []byte(largePolicy(tools))
		b.Run(strconv.Itoa(tools)+" tools", func(b *testing.B) {
			b.SetBytes(int64(len(src)))
			for b.Loop() {
				_, err := Parse(src)
				require.NoError(b, err)
			}
		})
	}
}

// BenchmarkParseFaulty fills MaxSize with the shapes on which the YAML library is slowest.
func BenchmarkParseFaulty(b *testing.B) {
	for name, unit := range map[string]string{
		"keys": "a: b\n", "empty values": "a:\n", "items": "- a\n", "brackets": "[", "documents": "---\na\n", "tabs": "\"\t",
	} {
		src := []byte(strings.Repeat(unit, syntax.MaxSize/len(unit)))
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, err := Parse(src)
				require.Error(b, err)
			}
		})
	}
}

func BenchmarkDecide(b *testing.B) {
	p := mustParse(b, largePolicy(5000))
	for name, call := range map[string]Call{
		"denied":  {Agent: "intern-1", Tool: Tool{Name: "tool_42"}},
		"limited": {Agent: "bot", Tool: Tool{Name: "tool_42"}},
		"glob":    {Agent: "bot", Tool: Tool{Name: "group7_list"}},
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				p.Decide(call)
			}
		})
	}
}
