package analyze

import (
	"iter"
	"maps"
	"slices"

	"github.com/toolgate/toolgate/internal/policy"
)

// scenarios yields each way for a call to go, as the answer to whether a rule selects it: by each agent and person and on each
// server that rules name and any other, with globs, groups and conditions going every way. It only explores what the loop's body asks about.
func scenarios(rules []policy.Rule) iter.Seq[func(policy.Selector) bool] {
	agents := namesIn(rules, func(r policy.Rule) *policy.Patterns { return r.Agents })
	people := namesIn(rules, func(r policy.Rule) *policy.Patterns { return r.People })
	servers := namesIn(rules, func(r policy.Rule) *policy.Patterns { return r.Servers })
	return func(yield func(func(policy.Selector) bool) bool) {
		for _, agent := range agents {
			for _, person := range people {
				for _, server := range servers {
					s := scenario{agent: agent, person: person, server: server, answers: map[string]bool{}}
					for more := true; more; more = s.next() {
						if !yield(s.selects) {
							return
						}
					}
				}
			}
		}
	}
}

// namesIn includes the empty name, which stands for any that no rule names.
func namesIn(rules []policy.Rule, patterns func(policy.Rule) *policy.Patterns) []string {
	names := map[string]bool{"": true}
	for _, r := range rules {
		if ps := patterns(r); ps != nil {
			maps.Copy(names, ps.Exact)
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// scenario is one way for a call to go: who makes it where, and the answers to the questions that rules have asked.
type scenario struct {
	agent, person, server string
	questions             []string
	answers               map[string]bool
}

func (s *scenario) selects(sel policy.Selector) bool {
	return s.matches(sel.Agents, "agent ", s.agent) && s.matches(sel.Servers, "server ", s.server) &&
		(sel.People == nil && sel.Groups == nil || s.hasPerson() && s.matches(sel.People, "person ", s.person) && s.inAny(sel.Groups)) &&
		(sel.When == "" || s.ask("when "+sel.When))
}

func (s *scenario) hasPerson() bool { return s.person != "" || s.ask("a person") }

// inAny asks about each group by itself, since a person can be in any number of them.
func (s *scenario) inAny(groups *policy.Patterns) bool {
	if groups == nil {
		return true
	}
	names := append(slices.Sorted(maps.Keys(groups.Exact)), groups.Globs...)
	return slices.ContainsFunc(names, func(name string) bool { return s.ask("group " + name) })
}

func (s *scenario) matches(ps *policy.Patterns, kind, name string) bool {
	switch {
	case ps == nil:
		return true
	case name != "":
		return ps.Match(name)
	}
	return slices.ContainsFunc(ps.Globs, func(glob string) bool { return glob == "*" || s.ask(kind+glob) })
}

func (s *scenario) ask(question string) bool {
	if _, asked := s.answers[question]; !asked {
		s.questions, s.answers[question] = append(s.questions, question), false
	}
	return s.answers[question]
}

// next turns the latest no into a yes and forgets what was asked after it. It reports false once all are yes.
func (s *scenario) next() bool {
	for i, question := range slices.Backward(s.questions) {
		if !s.answers[question] {
			s.questions, s.answers[question] = s.questions[:i+1], true
			return true
		}
		delete(s.answers, question)
	}
	return false
}
