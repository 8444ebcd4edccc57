package policy

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/toolgate/toolgate/internal/inspect"
)

// RuleMaxResultBytes is the rule that withholds a result for its size.
const RuleMaxResultBytes = "max_result_bytes"

// InspectAction is what a rule under inspect does about a match.
type InspectAction string

// The actions. Redact is only for results, and Hold only for arguments.
const (
	Flag   InspectAction = "flag"
	Redact InspectAction = "redact"
	Hold   InspectAction = "require_approval"
	Refuse InspectAction = "deny"
)

// Strictness is higher for an action that lets less through, and lowest for none.
func (a InspectAction) Strictness() int {
	return slices.Index([]InspectAction{Flag, Redact, Hold, Refuse}, a)
}

// InspectRule looks for some kinds of text in calls' arguments, or in what comes back.
type InspectRule struct {
	Rule
	InArguments bool
	Tools       *Patterns // nil selects every tool and every read
	Find        []inspect.Detector
	Does        InspectAction
}

// Inspects reports whether either policy has anything to say of what calls hold or return.
func (c Combined) Inspects() bool {
	return c.either(func(p *Policy) bool { return len(p.Inspect) > 0 || p.MaxResultBytes > 0 })
}

// Inspection is the rules of both policies for one call's arguments, or for its replies.
type Inspection struct {
	rules   []ownedRule
	limited []*Policy // those with a MaxResultBytes
}

type ownedRule struct {
	*InspectRule
	policy *Policy
}

// OfArguments returns the inspection of a call's arguments. A read has its method for its tool's name.
func (c Combined) OfArguments(call Call) Inspection { return c.inspection(call, true) }

// OfResults returns the inspection of a call's replies. With no tool's name, it has the rules for any tool.
func (c Combined) OfResults(call Call) Inspection { return c.inspection(call, false) }

func (c Combined) inspection(call Call, inArguments bool) (all Inspection) {
	for _, p := range []*Policy{c.Own, c.Org} {
		if p == nil {
			continue
		}
		e := evaluation{policy: p, call: c.complete(call)}
		for i := range p.Inspect {
			if r := &p.Inspect[i]; r.InArguments == inArguments && e.inspects(r) {
				all.rules = append(all.rules, ownedRule{r, p})
			}
		}
		if p.MaxResultBytes > 0 && !inArguments {
			all.limited = append(all.limited, p)
		}
	}
	return all
}

func (e *evaluation) inspects(r *InspectRule) bool {
	tool := e.subject().Name
	selected, _ := e.selects(r.Selector) // it has no condition that could fail
	return selected == Matched && (r.Tools == nil || tool == "" || r.Tools.Match(tool))
}

// Enforced reports whether some part of it is not in shadow mode.
func (i Inspection) Enforced() bool {
	return slices.ContainsFunc(i.rules, func(r ownedRule) bool { return !r.policy.shadow }) ||
		slices.ContainsFunc(i.limited, func(p *Policy) bool { return !p.shadow })
}

// Found is how many matches there are of one kind.
type Found struct {
	Kind  string
	Count int
}

// Inspected is a message after inspection.
type Inspected struct {
	Message []byte // with what is to be redacted replaced
	Found   []Found
	// The strictest rule that matched, if any did. One that is enforced outranks one in shadow mode, unless it only flags.
	Action       InspectAction
	Rule, Reason string
	Shadow       bool
}

// Withheld reports whether the client is not to get the message.
func (m Inspected) Withheld() bool { return m.Action == Refuse && !m.Shadow }

func (m *Inspected) take(p *Policy, action InspectAction, rule, reason string) {
	rank := func(action InspectAction, shadow bool) int {
		if shadow || action.Strictness() <= Flag.Strictness() {
			return action.Strictness()
		}
		return action.Strictness() + Refuse.Strictness()
	}
	if rank(action, p.shadow) > rank(m.Action, m.Shadow) {
		m.Action, m.Rule, m.Reason, m.Shadow = action, p.qualify(rule), reason, p.shadow && action != Flag
	}
}

// Apply inspects a server's message, whose result or error, if it has one, is of resultBytes. It fails if the message is not JSON.
func (i Inspection) Apply(message []byte, resultBytes int, skip inspect.Skip) (Inspected, error) {
	m := Inspected{Message: message}
	for _, p := range i.limited {
		if resultBytes > p.MaxResultBytes {
			m.take(p, Refuse, RuleMaxResultBytes, fmt.Sprintf("It is too large: %d bytes, where max_result_bytes allows %d. Ask for less at a time.", resultBytes, p.MaxResultBytes))
		}
	}
	if len(i.rules) == 0 || m.Withheld() {
		return m, nil
	}
	checks := i.checks(func(r ownedRule) bool { return r.Does == Redact && !r.policy.shadow })
	scanned, err := inspect.Scan(message, checks, skip)
	if scanned.Counts == nil {
		return m, err
	}
	m.Message, m.Found = scanned.Value, foundBy(checks, scanned.Counts)
	for _, r := range i.rules {
		switch kinds := kindsFound(r.Find, checks, scanned.Counts); {
		case len(kinds) == 0:
		case err != nil && r.Does == Redact && !r.policy.shadow:
			m.take(r.policy, Refuse, r.Name, "It cannot be redacted, since "+err.Error()+".")
		default:
			m.take(r.policy, r.Does, r.Name, r.explain("it", kinds))
		}
	}
	return m, nil
}

// Conceal returns a value without anything that a rule looks for, whatever that rule does, as the audit log may keep it.
// That is nil if it cannot be redacted.
func (i Inspection) Conceal(value []byte) ([]byte, []Found) {
	if len(i.rules) == 0 || len(value) == 0 {
		return value, nil
	}
	checks := i.checks(func(ownedRule) bool { return true })
	scanned, _ := inspect.Scan(value, checks, nil)
	return scanned.Value, foundBy(checks, scanned.Counts)
}

// checks has each detector once, however many rules name it.
func (i Inspection) checks(redacts func(ownedRule) bool) (checks []inspect.Check) {
	for _, r := range i.rules {
		for _, detector := range r.Find {
			at := slices.IndexFunc(checks, func(c inspect.Check) bool { return c.Detector.Same(detector) })
			if at < 0 {
				at, checks = len(checks), append(checks, inspect.Check{Detector: detector})
			}
			checks[at].Redact = checks[at].Redact || redacts(r)
		}
	}
	return checks
}

func foundBy(checks []inspect.Check, counts []int) (found []Found) {
	for i, count := range counts {
		kind := checks[i].Detector.Kind()
		if at := slices.IndexFunc(found, func(f Found) bool { return f.Kind == kind }); at >= 0 {
			found[at].Count += count
		} else if count > 0 {
			found = append(found, Found{kind, count})
		}
	}
	slices.SortFunc(found, func(a, b Found) int { return cmp.Compare(a.Kind, b.Kind) })
	return found
}

func kindsFound(wanted []inspect.Detector, checks []inspect.Check, counts []int) (kinds []string) {
	for i, check := range checks {
		if counts[i] > 0 && slices.ContainsFunc(wanted, check.Detector.Same) {
			kinds = append(kinds, check.Detector.Kind())
		}
	}
	return sortedSet(kinds)
}

// explain names the kinds, and never what matched.
func (r *InspectRule) explain(where string, kinds []string) string {
	found := "Inspection found " + listWords(kinds, "and") + " in " + where + "."
	if r.reason == "" {
		return found
	}
	return found + " " + r.reason
}
