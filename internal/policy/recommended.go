package policy

import (
	"cmp"
	"fmt"
	"time"
)

// Starting is the policy of a new server.
const Starting = `default: recommended      # each accepted tool gets the rule that its record recommends
on_change: block          # a tool that is new or changed is hidden until an admin accepts it
validate_arguments: true  # a call's arguments must fit the tool's accepted inputSchema
`

const defaultRecommended = "recommended"

// Severities are those that a tool can have, least first.
var Severities = []string{"low", "medium", "high", "critical"}

// UsualSeverity is the severity of a tool of which only the category is known.
func UsualSeverity(category string) string {
	switch category {
	case "read":
		return "low"
	case "write":
		return "medium"
	case "execute":
		return "high"
	default:
		return "critical"
	}
}

// Recommendation is the rule for the tools of one severity.
type Recommendation struct {
	Action    Action
	PerMinute int64 // calls for each agent; zero for no limit
}

// Recommend returns the rule for a severity. Stored policies follow it, so a release may only tighten it.
func Recommend(severity string) Recommendation {
	switch severity {
	case "low":
		return Recommendation{Action: Allow}
	case "medium":
		return Recommendation{Action: Allow, PerMinute: 30}
	case "high":
		return Recommendation{Action: Allow, PerMinute: 10}
	default:
		return Recommendation{Action: RequireApproval}
	}
}

// RateLimit is the limit as a policy writes it, or empty.
func (r Recommendation) RateLimit() string {
	if r.PerMinute == 0 {
		return ""
	}
	return fmt.Sprintf("%d/minute per agent", r.PerMinute)
}

var notAccepted = denial(RuleDefault, ReasonNotAccepted)

// recommendedRules count as the same limits under a tool's name do, so a count outlives a move between the two.
var recommendedRules = func() map[string]*Rule {
	rules := map[string]*Rule{}
	for _, severity := range Severities {
		recommended := Recommend(severity)
		r := &Rule{
			Name: RuleDefault, Decides: true, Action: recommended.Action, approval: defaultApproval,
			reason: "This is the recommended rule for a tool of " + severity + " severity.",
		}
		if recommended.PerMinute > 0 {
			r.Limits = []Limit{{Per: PerAgent, Max: recommended.PerMinute, Cost: 1, Window: time.Minute}}
			bind(r.Limits, RuleDefault, selectAllAgents, "")
		}
		rules[severity] = r
	}
	return rules
}()

// DefaultFor returns the rule that default gives a tool, or nil if default is left out. Its counters lack the tool's name.
func (p *Policy) DefaultFor(tool Tool) *Rule {
	switch {
	case !p.Recommends:
		return p.Default
	case tool.Changed:
		return notAccepted
	default:
		return cmp.Or(recommendedRules[cmp.Or(tool.Severity, UsualSeverity(tool.Category))], recommendedRules["critical"])
	}
}
