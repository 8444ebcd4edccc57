package simulate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/internal/policy/syntax"
)

// headroom is how many times its busiest span a suggested limit allows.
const headroom = 2

// keptKeys are the top-level keys that a suggestion copies from the current policy.
var keptKeys = []string{"mode", "validate_arguments", "arguments", "hide", "rate_limit", "methods", "resources", "prompts", "labels", "flows", "inspect", "max_result_bytes"}

// Traffic gathers what a suggestion needs from calls that were forwarded. They must be added in order of time.
type Traffic struct {
	tools policy.ServerTools
	uses  map[string]*toolUse
	first time.Time
}

type toolUse struct {
	calls   int64
	byAgent map[string]*[len(suggestedWindows)]slidingCount
	peaks   [len(suggestedWindows)]int64
}

var suggestedWindows = [...]time.Duration{time.Minute, syntax.Day}

// NewTraffic starts with no calls.
func NewTraffic(tools policy.ServerTools) *Traffic {
	return &Traffic{tools: tools, uses: map[string]*toolUse{}}
}

// Add counts one call. An agent chooses the name that it calls, so one that is not the server's, or that a policy
// would read as a glob, counts for nothing.
func (t *Traffic) Add(agent, tool string, at time.Time) {
	if !t.tools.Has(tool) || policy.IsGlob(tool) {
		return
	}
	if len(t.uses) == 0 {
		t.first = at
	}
	use := t.uses[tool]
	if use == nil {
		use = &toolUse{byAgent: map[string]*[len(suggestedWindows)]slidingCount{}}
		t.uses[tool] = use
	}
	if use.calls++; use.byAgent[agent] == nil {
		use.byAgent[agent] = new([len(suggestedWindows)]slidingCount)
	}
	for i, window := range suggestedWindows {
		c := &use.byAgent[agent][i]
		c.window = window
		c.expire(at)
		c.add(at, amount{least: 1, most: 1})
		use.peaks[i] = max(use.peaks[i], c.total.least)
	}
}

// Suggest returns a policy that allows only the tools in traffic, which was watched until a time, and limits each
// agent to more than any was seen to need. It keeps all else that stands between those tools and a call: hide,
// methods, conditions, approvals and limits.
func Suggest(s *policy.Source, traffic *Traffic, until time.Time) []byte {
	var b strings.Builder
	b.WriteString("# Only the tools that were used, limited to at least twice the most that one agent needed.\n")
	b.WriteString("version: 1\ndefault: deny\non_change: block\n")
	for _, key := range keptKeys {
		if value := s.Document.Root.Get(key); value != nil {
			b.WriteString(syntax.BlockYAML(syntax.MapOf(syntax.EntryOf(key, value)), 0))
		}
	}
	b.WriteString("tools:\n")
	for _, name := range slices.Sorted(maps.Keys(traffic.uses)) {
		tool, use := traffic.tools.Tool(name), traffic.uses[name]
		tool.Changed, tool.Clashes = false, false
		rules := rulesToKeep(s, tool)
		if rules == nil {
			fmt.Fprintf(&b, "  # %s was used, but the current policy stops it.\n", syntax.FlowYAML(syntax.StringOf(name)))
			continue
		}
		limits, seen := syntax.ListOf(), syntax.Plural(use.calls, "call")
		for i, window := range suggestedWindows {
			// An hour's traffic says nothing of a day's.
			if i == 0 || until.Sub(traffic.first) >= window {
				limit := fmt.Sprintf("%d/%s per agent", roundUp(headroom*use.peaks[i]), syntax.FormatDuration(window))
				limits.Items = append(limits.Items, syntax.StringOf(limit))
				seen += fmt.Sprintf(", at most %d a %s", use.peaks[i], syntax.FormatDuration(window))
			}
		}
		fmt.Fprintf(&b, "  %s: # %s\n    - rate_limit: %s\n", syntax.FlowYAML(syntax.StringOf(name)), seen, syntax.FlowYAML(limits))
		for _, r := range rules {
			b.WriteString("    - " + syntax.FlowYAML(r) + "\n")
		}
	}
	return []byte(b.String())
}

// rulesToKeep returns the rules that a tool meets now, as one list. It is nil if someone chose to stop the tool.
func rulesToKeep(s *policy.Source, tool policy.Tool) (rules []*syntax.Node) {
	tiers, settled := s.Tiers(tool)
	decided := false
	for _, t := range tiers {
		merged := slices.Concat(t...)
		if len(t) > 1 {
			// One list cannot ask tied globs side by side. With the strictest first, it allows no more than they do.
			slices.SortStableFunc(merged, func(a, b policy.Rule) int { return cmp.Compare(strictness(a), strictness(b)) })
		}
		for _, r := range merged {
			if rules, decided = append(rules, s.RuleNodes[r.Name]), decided || r.Decides; r.DecidesAll() {
				break
			}
		}
	}
	switch reach := s.Enforced().Reach(tool); {
	case reach.Action == policy.Hide, reach.Action == policy.Deny && (settled || reach.Rule != policy.RuleDefault && !decided):
		return nil
	case settled:
		return rules
	case s.Recommends:
		return append(rules, recommendedRule(tool))
	case s.Default != nil && s.Default.Action != policy.Deny:
		return append(rules, syntax.StringOf(s.Default.Action.String()))
	case reach.Action == policy.Deny || !decided:
		// No rule speaks for it: its limit allowed it, or shadow mode let it by.
		return append(rules, syntax.StringOf(policy.Allow.String()))
	default:
		return rules
	}
}

func recommendedRule(tool policy.Tool) *syntax.Node {
	recommended := policy.Recommend(tool.Severity)
	action := syntax.StringOf(recommended.Action.String())
	if limit := recommended.RateLimit(); limit != "" {
		return syntax.MapOf(syntax.EntryOf("action", action), syntax.EntryOf("rate_limit", syntax.StringOf(limit)))
	}
	return action
}

func strictness(r policy.Rule) int {
	if !r.Decides {
		return -1
	}
	return int(r.Action)
}

// roundUp returns the first of 5, 10, 20, 50, 100 and so on that is at least n.
func roundUp(n int64) int64 {
	for scale := int64(1); ; scale *= 10 {
		for _, step := range []int64{5, 10, 20} {
			if step*scale >= n {
				return step * scale
			}
		}
	}
}
