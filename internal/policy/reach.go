package policy

import (
	"slices"

	"github.com/toolgate/toolgate/internal/wire"
)

// Reach is the most that a policy lets any agent do with a tool, whatever the arguments.
type Reach struct {
	Action       Action
	Rule, Reason string
	// Conditional says that some callers or arguments get less.
	Conditional bool
	// Recommended says that it comes from default: recommended.
	Recommended bool
	// Limits are those that such a call is sure to be charged.
	Limits []Limit
}

// Reach takes the rules in Decide's order, but as if each selector could go either way.
func (p *Policy) Reach(tool Tool) Reach { return p.reach(tool, known{}) }

func (p *Policy) reach(tool Tool, calls known) Reach {
	if p.Hides(tool) {
		hidden := p.Decide(Call{Tool: tool})
		return Reach{Action: Hide, Rule: hidden.Rule, Reason: hidden.Reason}
	}
	if p.shadow {
		return Reach{Action: Allow, Rule: p.qualify("mode")}
	}
	if method := p.DecideMethod(wire.MethodToolsCall); method.Action == Deny {
		return Reach{Action: Deny, Rule: method.Rule, Reason: method.Reason}
	}
	categories := p.categoriesOf(tool)
	reach := p.reachAs(tool, calls, categories[0])
	for _, category := range categories[1:] {
		reach = stricterReach(reach, p.reachAs(tool, calls, category))
	}
	reach.Rule, reach.Limits = p.qualify(reach.Rule), p.claim(reach.Limits)
	return reach
}

// stricterReach is what is left of a where b must agree too.
func stricterReach(a, b Reach) Reach {
	limits := slices.Concat(a.Limits, slices.DeleteFunc(slices.Clone(b.Limits), func(l Limit) bool { return slices.Contains(a.Limits, l) }))
	if b.Action.Strictness() > a.Action.Strictness() {
		a, b = b, a
	}
	if a.Action == Allow || a.Action == RequireApproval {
		a.Limits, a.Conditional = limits, a.Conditional || b.Conditional
	}
	return a
}

func (p *Policy) reachAs(tool Tool, calls known, category string) Reach {
	s := reachSearch{calls: calls, limits: slices.Clone(p.Limits), ceiling: Allow}
	s.add(p.Exact[tool.Name])
	limiter := s.limiter
	for _, tied := range p.Globs {
		s.addTied(tied, tool.Name)
	}
	s.add(p.Categories[category])
	switch fallback := p.DefaultFor(tool); {
	case fallback != nil:
		s.add([]Rule{*fallback})
	case p.ofOrg:
		s.add([]Rule{*noOpinion})
	case limiter != nil:
		s.add([]Rule{{Name: limiter.Name, Selector: limiter.Selector, Decides: true, Action: Allow}, *defaultLeftOut})
	default:
		s.add([]Rule{*defaultLeftOut})
	}

	widest := s.possible[0]
	for _, other := range s.possible[1:] {
		if other.Action > widest.Action || other.Action == widest.Action && len(other.Limits) < len(widest.Limits) {
			widest = other
		}
	}
	widest.Conditional = slices.ContainsFunc(s.possible, func(r Reach) bool { return r.Action < widest.Action }) ||
		s.mayFail && widest.Action != Deny
	widest.Recommended = p.Recommends && widest.Rule == RuleDefault
	if widest.Action == Deny {
		widest.Limits = nil
	}
	return widest
}

// reachSearch gathers every decision that a tool could get.
type reachSearch struct {
	calls    known
	possible []Reach
	limits   []Limit // of the rules so far that select every call
	limiter  *Rule   // the widest rule so far that only adds limits
	ceiling  Action  // among tied globs, the widest action that is not sure to be overruled
	mayFail  bool    // a rule so far has a condition, which denies a call that it cannot read
	settled  bool    // a rule so far decides every call
}

func (s *reachSearch) add(rules []Rule) {
	rules = s.calls.narrow(rules)
	for i := 0; i < len(rules) && !s.settled; i++ {
		s.mayFail = s.mayFail || rules[i].When != ""
		switch r := &rules[i]; {
		case r.Decides:
			if r.Action <= s.ceiling {
				s.possible = append(s.possible, Reach{Action: r.Action, Rule: r.Name, Reason: r.reason, Limits: slices.Concat(r.Limits, s.limits)})
			}
			s.settled = r.selectsAll()
		case r.selectsAll():
			s.limits, s.limiter = slices.Concat(r.Limits, s.limits), r
		case s.limiter == nil:
			s.limiter = r
		}
	}
}

func (s *reachSearch) addTied(globs []GlobRules, tool string) {
	if s.settled {
		return
	}
	matching := slices.DeleteFunc(slices.Clone(globs), func(g GlobRules) bool { return !MatchGlob(g.Pattern, tool) })
	for _, g := range matching {
		rules := s.calls.narrow(g.Rules)
		if i := slices.IndexFunc(rules, func(r Rule) bool { return r.Decides }); i >= 0 && rules[i].selectsAll() {
			s.ceiling = min(s.ceiling, rules[i].Action)
		}
	}
	settled := false
	for _, g := range matching {
		s.add(g.Rules)
		settled, s.settled = settled || s.settled, false
	}
	s.settled = settled
}
