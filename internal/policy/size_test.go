package policy_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/policy"
)

// repeated is head, and then line for each number below count.
func repeated(head string, count int, line string) []byte {
	var text strings.Builder
	text.WriteString(head)
	for i := range count {
		text.WriteString(strings.ReplaceAll(line, "#", fmt.Sprint(i)) + "\n")
	}
	return []byte(text.String())
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the second empties the pools
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestSizeIsNearTheHeapThatAPolicyTakes(t *testing.T) {
	const tools, oneTool = "tools:\n", "tools:\n  t:\n"
	when := func(count int, condition string) []byte {
		return repeated(oneTool, count, `  - {action: deny, when: "`+condition+`"}`)
	}
	_, err := policy.Parse(append(when(1, "args.a.matches('a')"), "arguments: {a: {type: string}}"...)) // builds what all policies share
	require.NoError(t, err)
	for name, text := range map[string][]byte{
		"named rules":        repeated(tools, 2000, "  tool_#: allow"),
		"globs":              repeated(tools, 2000, "  tool_#*: deny"),
		"limits":             repeated(tools, 2000, "  tool_#: {action: allow, rate_limit: [10/minute, 100/hour]}"),
		"agents":             repeated(tools, 2000, "  tool_#: {action: allow, agents: a#}"),
		"hidden names":       repeated("hide:\n", 5000, "- Tool_#"),
		"long names":         repeated("tools:\n  "+strings.Repeat("n", 1000)+":\n", 2000, "  - {rate_limit: 1#/day, agents: a#}"),
		"aliases":            repeated("tools:\n  t: &a ["+strings.Repeat("deny,", 200)+"deny]\n", 50, "  t#: *a"),
		"resources":          repeated("resources:\n", 500, "  file:///"+strings.Repeat("N", 900)+"/#?a: deny"),
		"schemas":            repeated("arguments:\n", 200, "  a#: {type: array, items: {enum: [a, b#]}}"),
		"schema patterns":    repeated("arguments:\n", 20, "  a#: {pattern: '^#[a-z]{900}$'}"),
		"short conditions":   when(500, "args.a==#"),
		"long conditions":    when(30, strings.Repeat("args.a>1||", 50)+"args.a==#"),
		"lists":              when(30, "args.a in ["+strings.Repeat("1.5,", 200)+"#]"),
		"macros":             when(200, "args.a.all(x,x.exists(y,y==#))"),
		"patterns":           when(200, "args.a.matches('^/home/[a-z]+/#$')"),
		"repeating patterns": when(20, "args.a.matches('#[a-z]{999}x{999}')"),
		"anchored patterns":  when(20, "args.a.matches('^#[a-z]{900}$')"),
		"branching patterns": when(10, `args.a.matches(r'^#-0?1?2?3?4?5?6?7?8?9?_?=?%?@?\\pL$')`),
		"unicode patterns":   when(3, `args.a.matches(r'^#\\pL{200}$')`),
	} {
		before := liveHeap()
		source, err := policy.Load(text)
		require.NoError(t, err, name)
		compiled, size := source.Policy, source.Size
		taken := liveHeap() - before
		runtime.KeepAlive(compiled)
		t.Logf("%s: takes %d, estimated %d (%.2f)", name, taken, size, float64(size)/float64(taken))
		assert.GreaterOrEqual(t, size, taken, name)
		assert.Less(t, size, 5*taken, name)
	}
}

func TestAShortPolicyCannotCompileToGigabytes(t *testing.T) {
	for name, text := range map[string][]byte{
		"patterns": repeated("tools:\n  t:\n", 1500, `  - {action: deny, when: "args.a.matches('#x{999}y{999}z{999}w{999}')"}`),
		"aliases":  repeated("tools:\n  t: &a ["+strings.Repeat("deny,", 1000)+"deny]\n", 200, "  "+strings.Repeat("n", 1000)+"#: *a"),
	} {
		_, err := policy.Parse(text)
		assert.ErrorContains(t, err, "more than 128 MiB of memory", name)
	}
}
