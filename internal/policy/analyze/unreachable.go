package analyze

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/internal/policy/syntax"
)

func (l *linter) unreachableRules() {
	met := l.rulesMet()
	globs, catchAll := map[string][]policy.Rule{}, ""
	for _, g := range slices.Concat(l.Globs...) {
		if globs[g.Pattern] = g.Rules; strings.Trim(g.Pattern, "*") == "" && slices.ContainsFunc(g.Rules, policy.Rule.DecidesAll) {
			catchAll = g.Pattern
		}
	}
	for _, e := range l.Section("tools") {
		name, field := e.Key.Text, syntax.FieldPath("tools", e.Key.Text)
		rules := append(globs[name], l.Exact[name]...) //nolint:gocritic // one of the two is empty
		// A denial that stands behind hide or behind other rules is a backstop, and does no harm.
		backstop := rules[0].DecidesAll() && rules[0].Action == policy.Deny
		outranked := met.outranks(rules, policy.IsGlob(name) && len(l.tools.All()) > 0 && (!backstop || name != catchAll))
		switch {
		case l.warned[field]:
		case !backstop && (l.Hide.Exact[name] || slices.Contains(l.Hide.Globs, name) || !policy.IsGlob(name) && l.Hide.Match(name)):
			l.warnf(Unreachable, e.Key.At, field, "this is never asked, because hide covers it")
		case len(outranked) == len(rules):
			l.warnf(Unreachable, e.Key.At, field, "no tool that the server has gets this far: more specific rules decide all that it matches")
		case l.onlyLimited(name):
			l.warnf(Unreachable, e.Key.At, field, `a limit alone allows nothing, so the default denies every call; add "action: allow"`)
		default:
			l.neverReached(rules, outranked)
		}
	}
	for _, e := range l.Section("categories") {
		category, field := e.Key.Text, syntax.FieldPath("categories", e.Key.Text)
		rules := l.Categories[category]
		switch outranked := met.outranks(rules, l.hasAllOf(category)); {
		case catchAll != "":
			l.warnf(Unreachable, e.Key.At, field, "this is never asked, because tools.%s decides every call first", catchAll)
		case len(outranked) == len(rules):
			l.warnf(Unreachable, e.Key.At, field, "no %s tool that the server has gets this far: rules under tools decide them all first", category)
		default:
			l.neverReached(rules, outranked)
		}
	}
	if l.Recommends && l.namesDecideAll() {
		l.warnf(Unreachable, l.Document.Root.Get("default").At, "default", "no tool that the server has gets its recommended rule: rules under tools decide them all first")
	}
}

// ruleSet holds rules by name.
type ruleSet map[string]bool

// outranks returns those of the rules that are not in met, if the server's tools are enough to tell.
func (met ruleSet) outranks(rules []policy.Rule, canTell bool) ruleSet {
	outranked := ruleSet{}
	for _, r := range rules {
		if canTell && !met[r.Name] {
			outranked[r.Name] = true
		}
	}
	return outranked
}

// rulesMet returns the rules for which some call to one of the server's tools is left by the more specific ones.
func (l *linter) rulesMet() ruleSet {
	met := ruleSet{}
	for _, tool := range l.tools.All() {
		tiers, _ := l.Tiers(accepted(tool.Tool))
		decided := decidedCalls{}
		for i, tier := range tiers {
			rules := slices.Concat(tier...)
			for _, r := range rules {
				met[r.Name] = met[r.Name] || !decided.cover(r)
			}
			if i < len(tiers)-1 {
				decided.add(rules...)
			}
		}
	}
	return met
}

func accepted(tool policy.Tool) policy.Tool {
	tool.Changed, tool.Clashes = false, false
	return tool
}

// hasAllOf reports whether the server has tools of a category, and no other tool falls into it before an admin has seen it.
func (l *linter) hasAllOf(category string) bool {
	return (category != policy.UnknownCategory || l.BlocksChanges) &&
		slices.ContainsFunc(l.tools.All(), func(tool policy.KnownTool) bool { return tool.Category == category })
}

func (l *linter) namesDecideAll() bool {
	return len(l.tools.All()) > 0 && !slices.ContainsFunc(l.tools.All(), func(tool policy.KnownTool) bool {
		return !slices.ContainsFunc(l.Candidates(tool.Tool), func(r policy.Rule) bool { return r.DecidesAll() && strings.HasPrefix(r.Name, "tools.") })
	})
}

// onlyLimited reports whether the default denies a tool of the server's, for all that its rules add limits.
func (l *linter) onlyLimited(name string) bool {
	return l.Default != nil && l.Default.Action == policy.Deny && l.tools.Has(name) &&
		!slices.ContainsFunc(l.Candidates(l.tools.Tool(name)), func(candidate policy.Rule) bool { return candidate.Decides })
}

// neverReached warns of each rule in a list whose every call is decided further up, or by more specific rules.
func (l *linter) neverReached(rules []policy.Rule, outranked ruleSet) {
	decided := decidedCalls{}
	for _, r := range rules {
		switch at := l.RuleNodes[r.Name].At; {
		case decided.cover(r):
			l.warnf(Unreachable, at, r.Name, "this rule is never reached: those above it decide every call that it selects")
			continue
		case outranked[r.Name]:
			l.warnf(Unreachable, at, r.Name, "this rule is never reached: more specific rules decide every call that it selects")
		}
		decided.add(r)
	}
}

// decidedCalls holds the agents for which some rules decide, by the rest of what those select.
type decidedCalls map[situation]*policy.Patterns

// situation is a rule's condition, servers, people and groups, as text. An empty part selects every call.
type situation [4]string

func situationOf(r policy.Rule) situation {
	s := situation{r.When}
	for i, names := range []*policy.Patterns{r.Servers, r.People, r.Groups} {
		if names != nil {
			s[i+1] = fmt.Sprintf("%#v", *names)
		}
	}
	return s
}

// andWider returns s, and each situation that leaves some of its parts out.
func (s situation) andWider() []situation {
	all := []situation{s}
	for part, text := range s {
		if text == "" {
			continue
		}
		for _, wider := range all {
			wider[part] = ""
			all = append(all, wider)
		}
	}
	return all
}

func (d decidedCalls) add(rules ...policy.Rule) {
	for _, r := range rules {
		if s := situationOf(r); r.Decides {
			d[s] = union(d[s], cmp.Or(r.Agents, &everyone))
		}
	}
}

// cover reports whether every call that r selects is decided.
func (d decidedCalls) cover(r policy.Rule) bool {
	return slices.ContainsFunc(situationOf(r).andWider(), func(s situation) bool {
		return within(cmp.Or(r.Agents, &everyone), d[s])
	})
}
