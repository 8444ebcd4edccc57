package policy

import (
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/policy/syntax"
)

const (
	// MaxWithin is the longest that a label can count, and so how long one is kept.
	MaxWithin     = 7 * syntax.Day
	defaultWithin = time.Hour
	// LateResult is how long after a call's labels were given that its reply gives them again.
	LateResult = time.Second
)

// Flow tightens the answer to a call because of what its caller has, or has not, called before.
type Flow struct {
	Rule
	After  []string // the caller carries all of these labels
	Unless []string // and lacks any of these, which only a success on the same server gives
	Calls  []string // and the tool has any of these labels or categories
	Within time.Duration
	Traced bool // and the arguments hold an address from untrusted text
}

// History is what flows need to know of a caller's earlier calls.
type History struct {
	Labels    map[string]LabelSource
	Succeeded map[string]time.Time // by label: the latest call to this server that had it, and succeeded
	// Traced is when the caller last met, in untrusted text, an address that is in this call's arguments and that it first met in such text.
	Traced time.Time
}

// LabelSource is the latest call that gave a caller a label.
type LabelSource struct {
	Label  string    `json:"label"`
	CallID uuid.UUID `json:"call_id"`
	Server string    `json:"server"`
	Tool   string    `json:"tool" doc:"Or resources/read or prompts/get"`
	Time   time.Time `json:"time"`
}

// HistoryNeeds is the parts of a History that can bear on one call.
type HistoryNeeds struct {
	Labels, Succeeded []string
	Traced            bool
}

// None reports whether the call can be decided with no history.
func (n HistoryNeeds) None() bool { return len(n.Labels)+len(n.Succeeded) == 0 && !n.Traced }

// Needs says what must be in a call's History. read is the method of a resources/read or a prompts/get, and empty for a tool call.
func (c Combined) Needs(read string, call Call) (needs HistoryNeeds) {
	call = c.complete(call)
	for _, p := range []*Policy{c.Own, c.Org} {
		if p == nil || len(p.Flows) == 0 {
			continue
		}
		e := evaluation{policy: p, call: call, read: read}
		labels := e.labels()
		for _, flow := range p.Flows {
			who := flow.Selector
			who.When = ""
			if result, _ := e.selects(who); result == Matched && flow.Covers(e.subject(), labels) {
				needs = HistoryNeeds{append(needs.Labels, flow.After...), append(needs.Succeeded, flow.Unless...), needs.Traced || flow.Traced}
			}
		}
	}
	return HistoryNeeds{sortedSet(needs.Labels), sortedSet(needs.Succeeded), needs.Traced}
}

// Awaited returns those of a tool's labels that some flow names under unless, so that its success must be noted.
func (c Combined) Awaited(labels []string) []string {
	return slices.DeleteFunc(slices.Clone(labels), func(label string) bool {
		return !c.either(func(p *Policy) bool {
			return slices.ContainsFunc(p.Flows, func(flow Flow) bool { return slices.Contains(flow.Unless, label) })
		})
	})
}

// HasFlows reports whether either policy has any.
func (c Combined) HasFlows() bool { return c.either(func(p *Policy) bool { return len(p.Flows) > 0 }) }

// TracesFor returns how long the addresses that callers meet must be remembered for the policy's sake: zero if no flow is traced.
func (p *Policy) TracesFor() (longest time.Duration) {
	for _, flow := range p.Flows {
		if flow.Traced {
			longest = max(longest, flow.Within)
		}
	}
	return longest
}

// Covers reports whether the flow is about calls to a tool that has these labels. A tool of unknown class may be of any category.
func (f Flow) Covers(tool Tool, labels []string) bool {
	return slices.ContainsFunc(f.Calls, func(word string) bool {
		if slices.Contains(Categories.Words, word) {
			return tool.category() == word || tool.category() == UnknownCategory
		}
		return slices.Contains(labels, word)
	})
}

// IsFlowRule reports whether a rule, as a decision names it, is a flow of either policy.
func IsFlowRule(rule string) bool {
	return strings.HasPrefix(strings.TrimPrefix(rule, OrgPrefix), flowsKey+"[")
}
