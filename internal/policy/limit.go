package policy

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/toolgate/toolgate/internal/policy/expr"
	"github.com/toolgate/toolgate/internal/policy/syntax"
)

// Scope says who shares a count.
type Scope string

// The values of a limit's per key.
const (
	PerSession Scope = "session"
	PerAgent   Scope = "agent"
	PerServer  Scope = "server"
)

// Limit allows a total cost of at most Max in any span of Window.
type Limit struct {
	// Counter identifies the count within a server; the caller adds the server, and the session or agent that Per
	// names. It outlives a change of Max, of the order of rules, and of the glob that matched. It ends in the
	// tool's name, so it may hold any character.
	Counter string
	Per     Scope
	// Max is at least 1 and below 2^53, so a float64 holds it exactly. Cost is what this call takes from it.
	// Both count calls, or millionths if Measure is set.
	Max, Cost int64
	// Measure is the expression that gives Cost, such as args.amount. It is empty if the limit counts calls.
	Measure string
	// Window is a whole number of milliseconds, from 100 ms to 366 days.
	Window time.Duration
	// Rule is the rule that holds the limit, or "rate_limit" for the one across all tools.
	Rule string

	reason string // that rule's
}

// Reason tells an agent why the limit refused its call: the limit itself, then the words of the rule's author.
func (l Limit) Reason() string {
	return strings.TrimSpace("The limit is " + l.String() + ". " + l.reason)
}

// String reads as "10 calls per minute per session", or "500 of args.amount per day per server".
func (l Limit) String() string {
	most := syntax.Plural(l.Max, "call")
	if l.Measure != "" {
		most = FormatAmount(l.Max) + " of " + l.Measure
	}
	return fmt.Sprintf("%s per %s per %s", most, syntax.FormatDuration(l.Window), l.Per)
}

// FormatAmount writes millionths as a decimal number.
func FormatAmount(millionths int64) string {
	return strings.TrimSuffix(strings.TrimRight(fmt.Sprintf("%d.%06d", millionths/expr.Unit, millionths%expr.Unit), "0"), ".")
}

// RuleAllTools is the Rule of the limits across all tools.
const RuleAllTools = "rate_limit"

// Selectors that are not digests. No selector holds a colon, and the tool's name comes last, so no two different
// counts can spell the same counter.
const (
	selectAllTools  = "all"
	selectAllAgents = "tool"
)

// counter names a count. Counters live on in Redis: a change of this format, or of agentSelector's, resets them.
func counter(selector string, l Limit, tool string) string {
	if l.Measure != "" {
		selector += "$" + digest(l.Measure)
	}
	return fmt.Sprintf("%s:%s:%d:%s", selector, l.Per, l.Window.Milliseconds(), tool)
}

// agentSelector digests the set of agents that a rule selects, whatever their order.
func agentSelector(agents []string) string {
	set := slices.Compact(slices.Sorted(slices.Values(agents)))
	var spelled []byte
	for _, agent := range set {
		spelled = fmt.Appendf(spelled, "%d:%s", len(agent), agent)
	}
	return digest(string(spelled))
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%x", sum[:12])
}

var scopeWidths = map[Scope]int{PerSession: 0, PerAgent: 1, PerServer: 2}

// KeptBy reports whether traffic that keeps to other cannot pass l.
func (l Limit) KeptBy(other Limit) bool {
	mine, theirs := l.selector(), other.selector()
	countsAsMuch := theirs == mine || theirs == selectAllTools || theirs == selectAllAgents && mine != selectAllTools
	windows := int64((l.Window + other.Window - 1) / other.Window)
	return countsAsMuch && other.Measure == l.Measure && scopeWidths[other.Per] >= scopeWidths[l.Per] && other.Max <= l.Max/windows
}

// selector is the part of the counter that says which calls it counts.
func (l Limit) selector() string {
	return l.Counter[:strings.IndexAny(l.Counter, "$:")]
}
