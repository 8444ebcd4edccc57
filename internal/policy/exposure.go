package policy

import (
	"slices"
)

// NamesAgents reports whether either policy may treat one agent unlike another, conditions aside.
func (c Combined) NamesAgents() bool { return c.either(func(p *Policy) bool { return p.namesAgents }) }

// MayReadUnasked reports whether an agent can make some resources/read or prompts/get with no person asked.
func (c Combined) MayReadUnasked(agent, method string) bool {
	return !c.either(func(p *Policy) bool {
		return !p.shadow && (p.DecideMethod(method).Action != Allow || p.ReadRules(method).stopEveryRead(known{c.Server, agent}))
	})
}

// stopEveryRead needs a rule under * that decides every read, and none before it that allows one.
func (r ReadRules) stopEveryRead(calls known) bool {
	for _, entry := range r.Entries {
		for _, rule := range calls.narrow(entry.Rules) {
			if rule.Decides && rule.Action == Allow {
				return false
			}
			if rule.DecidesAll() && entry.Pattern == "*" {
				return true
			}
		}
	}
	return false
}

// FlowThatStops names a flow that surely stops an agent's call to a tool once it carries untrusted and private, or gives "".
func (c Combined) FlowThatStops(agent string, tool Tool) string {
	labels := c.Labels(tool)
	for _, p := range []*Policy{c.Own, c.Org} {
		if p == nil || p.shadow {
			continue
		}
		for _, flow := range p.Flows {
			needsMore := flow.Traced || len(flow.Unless) > 0 ||
				slices.ContainsFunc(flow.After, func(label string) bool { return label != Untrusted && label != Private })
			if !needsMore && flow.Covers(tool, labels) && slices.ContainsFunc(known{c.Server, agent}.narrow([]Rule{flow.Rule}), Rule.DecidesAll) {
				return p.qualify(flow.Name)
			}
		}
	}
	return ""
}
