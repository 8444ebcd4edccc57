package policy

import "slices"

// Tier is the lists of rules that a call meets at one step: one list, or those of tied globs.
type Tier [][]Rule

// Tiers returns the rules that some call to a tool could meet, in Decide's order. It ends with the first tier that
// decides every call, and reports whether there was one.
func (p *Policy) Tiers(tool Tool) (tiers []Tier, settled bool) {
	add := func(lists ...[]Rule) {
		var t Tier
		for _, rules := range lists {
			if last := slices.IndexFunc(rules, Rule.DecidesAll); last >= 0 {
				rules, settled = rules[:last+1], true
			}
			if len(rules) > 0 {
				t = append(t, rules)
			}
		}
		if t != nil {
			tiers = append(tiers, t)
		}
	}
	add(p.Exact[tool.Name])
	for i := 0; !settled && i < len(p.Globs); i++ {
		var tied [][]Rule
		for _, g := range p.Globs[i] {
			if MatchGlob(g.Pattern, tool.Name) {
				tied = append(tied, g.Rules)
			}
		}
		add(tied...)
	}
	if !settled {
		add(p.Categories[tool.category()])
	}
	return tiers, settled
}

// Candidates is Tiers as one list.
func (p *Policy) Candidates(tool Tool) (rules []Rule) {
	tiers, _ := p.Tiers(tool)
	for _, t := range tiers {
		rules = append(rules, slices.Concat(t...)...)
	}
	return rules
}

// PossibleLimits returns each limit that a call might be charged, with the most that it might cost.
func (p *Policy) PossibleLimits(call Call) []Limit {
	e := evaluation{policy: p, call: call}
	e.charge(p.Limits, "")
	for i, r := range p.Candidates(call.Tool) {
		suffix := call.Tool.Name
		if i < len(p.Exact[call.Tool.Name]) {
			suffix = ""
		}
		if result, err := e.selects(r.Selector); err != nil || result == Matched {
			e.charge(r.Limits, suffix)
		}
	}
	if _, settled := p.Tiers(call.Tool); !settled && p.Recommends {
		e.charge(p.DefaultFor(call.Tool).Limits, call.Tool.Name)
	}
	limits := e.limits
	for i := range limits {
		if l := &limits[i]; l.Measure != "" {
			l.Cost = MaxLimit
			if cost, err := e.expressions().Amount(p.Costs[l.Measure]); err == nil {
				l.Cost = min(cost, MaxLimit)
			}
		}
	}
	return limits
}
