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
		var lists [][]Rule
		for _, category := range p.categoriesOf(tool) {
			lists = append(lists, p.Categories[category])
		}
		add(lists...)
		settled = !slices.ContainsFunc(lists, func(rules []Rule) bool { return !slices.ContainsFunc(rules, Rule.DecidesAll) })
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
	tool := call.Tool
	reached := map[string]bool{}
	for _, r := range p.Candidates(tool) {
		reached[r.Name] = true
	}
	mayMeet := func(rules []Rule, suffix string) {
		for _, r := range rules {
			if !reached[r.Name] {
				continue
			}
			if result, err := e.selects(r.Selector); err != nil || result == Matched {
				e.charge(r.Limits, suffix)
			}
		}
	}
	mayMeet(p.Exact[tool.Name], "")
	for _, g := range slices.Concat(p.Globs...) {
		mayMeet(g.Rules, p.counted(tool, "tools", g.Pattern))
	}
	for _, category := range p.categoriesOf(tool) {
		mayMeet(p.Categories[category], p.counted(tool, "categories", category))
	}
	if _, settled := p.Tiers(tool); !settled && p.Recommends {
		e.charge(p.DefaultFor(tool).Limits, p.counted(tool, RuleDefault, tool.Severity))
	}
	limits := p.claim(e.limits)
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
