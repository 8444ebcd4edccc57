package policy

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/policy/syntax"
)

type engineCase struct {
	name   string
	Policy string
	Calls  []struct {
		Agent, Tool, Category, Severity, Arguments, Action, Rule string
		Person                                                   string
		Groups                                                   []string
		Changed, Shadow                                          bool
		Costs                                                    []int64
		Reason                                                   *string
		Limits                                                   []string
	}
}

func engineCases(t testing.TB) []engineCase {
	t.Helper()
	files, err := filepath.Glob("testdata/decide/*.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	cases := make([]engineCase, len(files))
	for i, file := range files {
		src, err := os.ReadFile(file)
		require.NoError(t, err)
		require.NoError(t, yaml.UnmarshalWithOptions(src, &cases[i], yaml.Strict()), file)
		require.NotEmpty(t, cases[i].Calls, file)
		cases[i].name = strings.TrimSuffix(filepath.Base(file), ".yaml")
	}
	return cases
}

func mustParse(t testing.TB, src string) *Policy {
	t.Helper()
	p, err := Parse([]byte(src))
	require.NoError(t, err, src)
	return p
}

func decide(p *Policy, agent, tool string) Decision {
	return p.Decide(Call{Agent: agent, Tool: Tool{Name: tool}})
}

func TestDecide(t *testing.T) {
	for _, c := range engineCases(t) {
		t.Run(c.name, func(t *testing.T) {
			p := mustParse(t, c.Policy)
			for _, call := range c.Calls {
				tool := Tool{Name: call.Tool, Category: call.Category, Severity: call.Severity, Changed: call.Changed}
				d := p.Decide(Call{Agent: call.Agent, Person: Person{call.Person, call.Groups}, Tool: tool, Arguments: []byte(call.Arguments)})
				var limits []string
				var costs []int64
				for _, l := range d.Limits {
					if limits = append(limits, l.String()); l.Measure != "" || l.Cost != 1 {
						costs = append(costs, l.Cost)
					}
				}
				label := call.Agent + " calls " + call.Tool + call.Arguments
				assert.Equal(t, call.Costs, costs, label)
				assert.Equal(t, call.Shadow, d.Shadow, label)
				assert.Equal(t, call.Action, d.Action.String(), label)
				assert.Equal(t, call.Rule, d.Rule, label)
				assert.Equal(t, call.Limits, limits, label)
				assert.Equal(t, d.Action == Hide, p.Hides(tool), label)
				assert.GreaterOrEqual(t, p.Reach(tool).Action, d.Action, "%s beyond the tool's reach", label)
				if call.Reason != nil {
					assert.Equal(t, *call.Reason, d.Reason, label)
				}
			}
		})
	}
}

func TestNothingWrittenDenies(t *testing.T) {
	assert.Equal(t, Deny, Decision{}.Action)
	for _, p := range []*Policy{{}, mustParse(t, "# Nothing yet.\nversion: 1\ntools: {}\n"), mustParse(t, "{}"), mustParse(t, "tools:\nhide:")} {
		assert.Equal(t, Deny, decide(p, "bot", "anything").Action)
	}
}

func TestCounter(t *testing.T) {
	counterOf := func(src, tool string) string {
		limits := decide(mustParse(t, "default: allow\n"+src), "a", tool).Limits
		require.Len(t, limits, 1, src)
		return limits[0].Counter
	}
	base := counterOf("tools: {x: {rate_limit: 1/minute}}", "x")
	assert.Equal(t, "tool:session:60000:x", base, "a new format would reset live counts")

	for _, same := range []string{
		"tools: {x: {rate_limit: 9/60s}}",
		"tools: {x: [{agents: [b], action: deny}, {action: allow, rate_limit: 1/minute}]}",
		`tools: {"*": {rate_limit: 1/minute}}`,
	} {
		assert.Equal(t, base, counterOf(same, "x"), same)
	}
	assert.Equal(t,
		counterOf("tools: {x: {agents: [a, b], rate_limit: 1/minute}}", "x"),
		counterOf("tools: {x: {agents: [b, a, b], rate_limit: 1/minute}}", "x"))
	assert.Equal(t, counterOf("rate_limit: 1/minute", "x"), counterOf("rate_limit: 1/minute", "y"))

	assert.Equal(t,
		counterOf(`tools: {x: {when: "tool.name=='x'", rate_limit: {max: 1, window: 60, per: agent, cost: 1+0}}}`, "x"),
		counterOf(`tools: {x: {when: 'tool.name == "x"', rate_limit: {max: 2, window: 60, per: agent, cost: 1 + 0}}}`, "x"))

	seen := map[string]bool{base: true}
	for _, other := range [][2]string{
		{`tools: {"*": {rate_limit: 1/minute}}`, "y"},
		{`tools: {"*": {rate_limit: 1/minute}}`, ""},
		{"rate_limit: 1/minute", ""},
		{"tools: {x: {rate_limit: 1/hour}}", "x"},
		{"tools: {x: {rate_limit: 1/minute per agent}}", "x"},
		{"tools: {x: {when: 1 < 2, rate_limit: 1/minute}}", "x"},
		{"tools: {x: {when: 1 < 3, rate_limit: 1/minute}}", "x"},
		{"tools: {x: {rate_limit: {max: 9, window: 60, per: session, cost: 1}}}", "x"},
		{"tools: {x: {rate_limit: {max: 9, window: 60, per: session, cost: 2}}}", "x"},
		{"tools: {x: {agents: [a, bc], rate_limit: 1/minute}}", "x"},
		{"tools: {x: {agents: [a, b, c], rate_limit: 1/minute}}", "x"},
	} {
		counter := counterOf(other[0], other[1])
		assert.False(t, seen[counter], other)
		seen[counter] = true
	}
}

func TestLimitNamesItsRule(t *testing.T) {
	limits := decide(mustParse(t, "rate_limit: 9/day\ntools: {x: [{rate_limit: 1/day}, allow]}"), "", "x").Limits
	require.Len(t, limits, 2)
	assert.Equal(t, "tools.x[0]", limits[0].Rule)
	assert.Equal(t, "rate_limit", limits[1].Rule)
}

func TestDecisionDoesNotShareThePolicysLimits(t *testing.T) {
	p := mustParse(t, "tools: {x: {rate_limit: 1/day}}")
	decide(p, "", "x").Limits[0].Max = 99
	assert.EqualValues(t, 1, decide(p, "", "x").Limits[0].Max)
}

func TestDecideBoundsItsWork(t *testing.T) {
	p := mustParse(t, "default: allow")
	assert.Equal(t, Allow, decide(p, "", strings.Repeat("x", syntax.MaxNameSize)).Action)
	assert.Equal(t, Hide, decide(p, "", strings.Repeat("x", syntax.MaxNameSize+1)).Action)

	src := "tools:\n  x:\n" + repeat(maxCallLimits, "  - rate_limit: 1/1%ds\n")
	assert.Len(t, decide(mustParse(t, src), "", "x").Limits, maxCallLimits)
	assert.Equal(t, Decision{Rule: "tools.x[0]", Reason: reasonTooManyLimits}, decide(mustParse(t, src+"rate_limit: 1/day"), "", "x"))
}

func TestLookalike(t *testing.T) {
	p := mustParse(t, `{hide: [secret, "old_*"], tools: {delete_vm: deny, Stop: deny, stop: allow, "get_*": allow}}`)
	for name, want := range map[string]string{
		"Delete_VM": "delete_vm", "\tdelete_vm\n": "delete_vm", "delete_vm\u00a0": "delete_vm", "ſecret": "secret", "STOP": "Stop",
		"delete_vm": "", "Stop": "", "stop": "", "secret": "", "delete_vms": "", "GET_*": "", "OLD_*": "",
		"delete\u200b_vm": "delete_vm", "sec\u00adret": "secret", "delete _vm": "delete_vm", "secret\ufe0f": "secret", "secret\u3164": "secret",
	} {
		got, ok := p.Lookalike(name)
		assert.Equal(t, want, got, name)
		assert.Equal(t, want != "", ok, name)
	}
}

func TestMatchGlobAgreesWithRegexp(t *testing.T) {
	words := func(alphabet ...string) []string {
		all := []string{""}
		for i := 0; len([]rune(all[i])) < 4; i++ {
			for _, letter := range alphabet {
				all = append(all, all[i]+letter)
			}
		}
		return all
	}
	names := words("a", "é", "è")
	for _, glob := range words("a", "é", "*", "?") {
		re := regexp.MustCompile("^" + strings.NewReplacer("*", ".*", "?", ".").Replace(glob) + "$")
		for _, name := range names {
			require.Equal(t, re.MatchString(name), MatchGlob(glob, name), "%q on %q", glob, name)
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
