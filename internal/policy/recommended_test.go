package policy

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

// Stored policies follow these rules, so a later release may only make an entry here stricter.
func TestDefaultRecommended(t *testing.T) {
	p := mustParse(t, "default: Recommended")
	assert.Equal(t, []string{"default: recommended"}, p.NewFields)
	for tool, want := range map[Tool]string{
		{Category: "read", Severity: "low"}:                "allow []",
		{Category: "write", Severity: "medium"}:            "allow [30 calls per minute per agent]",
		{Category: "read", Severity: "high"}:               "allow [10 calls per minute per agent]",
		{Category: "destructive", Severity: "critical"}:    "require_approval []",
		{Category: "read", Severity: "low", Changed: true}: "deny []",
		{Category: "read", Severity: "unheard of"}:         "require_approval []",
		{Category: "execute"}:                              "allow [10 calls per minute per agent]",
		{}:                                                 "require_approval []",
	} {
		tool.Name = "a"
		d, reach := p.Decide(Call{Tool: tool}), p.Reach(tool)
		assert.Equal(t, want, fmt.Sprint(d.Action, " ", d.Limits), tool)
		assert.Equal(t, want, fmt.Sprint(reach.Action, " ", reach.Limits), tool)
		assert.Equal(t, d.Limits, p.PossibleLimits(Call{Tool: tool}), tool)
		assert.Equal(t, "default", d.Rule)
		assert.True(t, reach.Recommended)
	}
}

func TestOtherRulesComeBeforeTheRecommendedOne(t *testing.T) {
	write := Call{Tool: Tool{Name: "a", Category: "write", Severity: "medium"}}
	for rules, want := range map[string]string{
		"categories: {write: deny}":                       "deny by categories.write []",
		"tools: {a: allow}":                               "allow by tools.a []",
		"tools: {a: {agents: b, action: deny}}":           "allow by default [30 calls per minute per agent]",
		"tools: {a: {rate_limit: 5/minute per agent}}":    "allow by default [5 calls per minute per agent]",
		"tools: {'*': {rate_limit: 99/minute per agent}}": "allow by default [30 calls per minute per agent]",
	} {
		d := mustParse(t, "default: recommended\n"+rules).Decide(write)
		assert.Equal(t, want, fmt.Sprintf("%s by %s %s", d.Action, d.Rule, d.Limits), rules)
	}
}

func TestARecommendedLimitKeepsTheCountOfOneByName(t *testing.T) {
	counter := func(src, tool string) string {
		return mustParse(t, src).Decide(Call{Tool: Tool{Name: tool, Severity: "medium"}}).Limits[0].Counter
	}
	assert.Equal(t, counter("tools: {a: {action: allow, rate_limit: 30/minute per agent}}", "a"), counter(Starting, "a"))
	assert.NotEqual(t, counter(Starting, "a"), counter(Starting, "b"))
}

func TestALimitGivesItsOwnRulesReason(t *testing.T) {
	p := mustParse(t, `
rate_limit: 9/hour
tools:
  a: {action: allow, rate_limit: 1/minute, reason: It is slow.}
  b: {action: allow, rate_limit: {max: 5, window: 1d, per: agent, cost: args.n}, reason: Ask finance.}`)
	limits := p.Decide(Call{Tool: Tool{Name: "a"}}).Limits
	assert.Equal(t, "The limit is 1 call per minute per session. It is slow.", limits[0].Reason())
	assert.Equal(t, "The limit is 9 calls per hour per session.", limits[1].Reason())
	assert.Equal(t, "This call alone is over the limit of 5 of args.n per day per agent. Ask finance.",
		p.Decide(Call{Tool: Tool{Name: "b"}, Arguments: []byte(`{"n":6}`)}).Reason)
}
