package policy

import (
	"cmp"
	"slices"
)

// Combined is what governs one server: its own policy and the organisation's. Both are asked, the stricter
// action wins, and the limits of both hold, so the organisation's can only tighten.
type Combined struct {
	Server string // its slug
	Own    *Policy
	Org    *Policy // from ForOrganization; nil if there is none
}

// Decide answers a tool call.
func (c Combined) Decide(call Call) Decision {
	call = c.complete(call)
	return c.ask(func(p *Policy) Decision { return p.Decide(call) })
}

// Explain is Decide, with each rule that either policy tried.
func (c Combined) Explain(call Call) (e Explanation) {
	call = c.complete(call)
	e.Decision = c.ask(func(p *Policy) Decision {
		own := p.Explain(call)
		e.Steps = append(e.Steps, own.Steps...)
		return own.Decision
	})
	return e
}

// DecideRead answers a resources/read or a prompts/get, by the rules for its method and for what it names.
func (c Combined) DecideRead(method string, call Call) Decision {
	call = c.complete(call)
	return c.ask(func(p *Policy) Decision {
		if whole := p.DecideMethod(method); whole.Action != Allow {
			return whole
		}
		return p.DecideRead(method, call)
	})
}

// DecideMethod answers a JSON-RPC method as a whole.
func (c Combined) DecideMethod(method string) Decision {
	return c.ask(func(p *Policy) Decision { return p.DecideMethod(method) })
}

// DecideServerRequest answers what a server asks of a client.
func (c Combined) DecideServerRequest(method string) Decision {
	return c.ask(func(p *Policy) Decision { return p.DecideServerRequest(method) })
}

// DeniesServerRequests reports whether either policy denies roots, sampling or elicitation, if only in shadow mode.
func (c Combined) DeniesServerRequests() bool { return c.either((*Policy).DeniesServerRequests) }

// Hides reports whether the tool is left out of lists and cannot be called.
func (c Combined) Hides(tool Tool) bool {
	return c.either(func(p *Policy) bool { return p.Hides(tool) })
}

// HasReadRules reports whether who may make a read of this method depends on a policy.
func (c Combined) HasReadRules(method string) bool {
	return c.either(func(p *Policy) bool { return len(p.ReadRules(method).Entries) > 0 })
}

// ValidatesArguments reports whether either policy needs the tools' input schemas.
func (c Combined) ValidatesArguments() bool {
	return c.either(func(p *Policy) bool { return p.ValidatesArguments })
}

// Constrains reports whether either policy has a schema for the argument of this name.
func (c Combined) Constrains(argument string) bool {
	return c.either(func(p *Policy) bool { return p.Constraints[argument].Schema != nil })
}

// Lookalike is Policy.Lookalike in either policy.
func (c Combined) Lookalike(name string) (string, bool) {
	exact, found := c.Own.Lookalike(name)
	if !found && c.Org != nil {
		return c.Org.Lookalike(name)
	}
	return exact, found
}

// Reach is the most that the two policies together let any agent do with a tool.
func (c Combined) Reach(tool Tool) Reach { return c.ReachOf("", tool) }

// ReachOf is Reach for one agent, with any person behind it.
func (c Combined) ReachOf(agent string, tool Tool) Reach {
	calls := known{c.Server, agent}
	own := c.Own.reach(tool, calls)
	if c.Org == nil {
		return own
	}
	return stricterReach(own, c.Org.reach(tool, calls))
}

// PossibleLimits is Policy.PossibleLimits of both.
func (c Combined) PossibleLimits(call Call) []Limit {
	call = c.complete(call)
	limits := c.Own.PossibleLimits(call)
	if c.Org != nil {
		limits = append(limits, c.Org.PossibleLimits(call)...)
	}
	return limits
}

// complete adds what a call's server decides.
func (c Combined) complete(call Call) Call {
	call.Server, call.labelledBy = c.Server, c.Own
	return call
}

func (c Combined) either(holds func(*Policy) bool) bool {
	return holds(c.Own) || c.Org != nil && holds(c.Org)
}

func (c Combined) ask(decide func(*Policy) Decision) Decision {
	if c.Org == nil {
		return decide(c.Own)
	}
	return combine(decide(c.Own), decide(c.Org))
}

// combine applies each policy's mode first, so that shadowing one never weakens the other.
func combine(own, org Decision) Decision {
	d := own
	if cmp.Or(cmp.Compare(org.enforced().Strictness(), own.enforced().Strictness()), org.compare(own)) > 0 {
		d = org
	}
	if action := d.enforced(); action == Deny || action == Hide {
		return d
	}
	d.Limits = slices.Concat(own.Limits, org.Limits)
	switch {
	case d.enforced() != RequireApproval:
	case own.enforced() == org.enforced():
		d.Approval.Expires = min(own.Approval.Expires, org.Approval.Expires)
		d.Because = distinctSources(slices.Concat(own.Because, org.Because))
	case own.Action == Deny || org.Action == Deny:
		// What the policy in shadow mode would have denied is still to be recorded.
		d.afterApproval = new(combine(own.Approved(), org.Approved()))
	}
	return d
}

// compare orders two decisions that have the same effect: by what they would do if enforced, and then by whether that is certain.
func (d Decision) compare(other Decision) int {
	switch {
	case d.enforced() == Allow && d.Action != other.Action:
		return cmp.Compare(d.Action.Strictness(), other.Action.Strictness())
	case d.Action == Deny && other.Undecidable && !d.Undecidable:
		return 1
	}
	return 0
}
