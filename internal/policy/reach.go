package policy

import "slices"

// Reach is the most that a policy lets any agent do with a tool, whatever the arguments.
type Reach struct {
	Action       Action
	Rule, Reason string
	// Conditional says that some agents or arguments get less.
	Conditional bool
	// Limits are those that such a call is sure to be charged.
	Limits []Limit
}

// Reach takes the rules in Decide's order, but as if each selector could go either way.
func (p *Policy) Reach(tool Tool) Reach {
	if p.Hides(tool) {
		hidden := p.Decide(Call{Tool: tool})
		return Reach{Action: Hide, Rule: hidden.Rule, Reason: hidden.Reason}
	}
	if p.shadow {
		return Reach{Action: Allow, Rule: "mode"}
	}
	if method := p.DecideMethod(methodToolsCall); method.Action == Deny {
		return Reach{Action: Deny, Rule: method.Rule, Reason: method.Reason}
	}
	s := survey{limits: slices.Clone(p.limits), ceiling: Allow}
	s.add(p.exact[tool.Name])
	limiter := s.limiter
	for _, tied := range p.globs {
		s.addTied(tied, tool.Name)
	}
	s.add(p.categories[tool.category()])
	switch {
	case p.fallback != nil:
		s.add([]rule{*p.fallback})
	case limiter != nil:
		s.add([]rule{{name: limiter.name, selector: limiter.selector, decides: true, action: Allow}, *defaultLeftOut})
	default:
		s.add([]rule{*defaultLeftOut})
	}

	widest := s.possible[0]
	for _, other := range s.possible[1:] {
		if other.Action > widest.Action || other.Action == widest.Action && len(other.Limits) < len(widest.Limits) {
			widest = other
		}
	}
	widest.Conditional = slices.ContainsFunc(s.possible, func(r Reach) bool { return r.Action < widest.Action }) ||
		s.mayFail && widest.Action != Deny
	if widest.Action == Deny {
		widest.Limits = nil
	}
	return widest
}

// survey gathers every decision that a tool could get.
type survey struct {
	possible []Reach
	limits   []Limit // of the rules so far that select every call
	limiter  *rule   // the widest rule so far that only adds limits
	ceiling  Action  // among tied globs, the widest action that is not sure to be overruled
	mayFail  bool    // a rule so far has a condition, which denies a call that it cannot read
	settled  bool    // a rule so far decides every call
}

func (s *survey) add(rules []rule) {
	for i := 0; i < len(rules) && !s.settled; i++ {
		s.mayFail = s.mayFail || rules[i].when != ""
		switch r := &rules[i]; {
		case r.decides:
			if r.action <= s.ceiling {
				s.possible = append(s.possible, Reach{Action: r.action, Rule: r.name, Reason: r.reason, Limits: slices.Concat(r.limits, s.limits)})
			}
			s.settled = r.selectsAll()
		case r.selectsAll():
			s.limits, s.limiter = slices.Concat(r.limits, s.limits), r
		case s.limiter == nil:
			s.limiter = r
		}
	}
}

func (s *survey) addTied(globs []globRules, tool string) {
	if s.settled {
		return
	}
	matching := slices.DeleteFunc(slices.Clone(globs), func(g globRules) bool { return !matchGlob(g.pattern, tool) })
	for _, g := range matching {
		if i := slices.IndexFunc(g.rules, func(r rule) bool { return r.decides }); i >= 0 && g.rules[i].selectsAll() {
			s.ceiling = min(s.ceiling, g.rules[i].action)
		}
	}
	settled := false
	for _, g := range matching {
		s.add(g.rules)
		settled, s.settled = settled || s.settled, false
	}
	s.settled = settled
}

// tier is the lists of rules that a call meets at one step: one list, or those of tied globs.
type tier [][]rule

// tiers returns the rules that some call to a tool could meet, in Decide's order. It ends with the first tier that
// decides every call, and reports whether there was one.
func (p *Policy) tiers(tool Tool) (tiers []tier, settled bool) {
	add := func(lists ...[]rule) {
		var t tier
		for _, rules := range lists {
			if last := slices.IndexFunc(rules, rule.settles); last >= 0 {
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
	add(p.exact[tool.Name])
	for i := 0; !settled && i < len(p.globs); i++ {
		var tied [][]rule
		for _, g := range p.globs[i] {
			if matchGlob(g.pattern, tool.Name) {
				tied = append(tied, g.rules)
			}
		}
		add(tied...)
	}
	if !settled {
		add(p.categories[tool.category()])
	}
	return tiers, settled
}

// candidates is tiers as one list.
func (p *Policy) candidates(tool Tool) (rules []rule) {
	tiers, _ := p.tiers(tool)
	for _, t := range tiers {
		rules = append(rules, slices.Concat(t...)...)
	}
	return rules
}

// settles reports whether the rule decides every call that meets it.
func (r rule) settles() bool {
	return r.decides && r.selectsAll()
}
