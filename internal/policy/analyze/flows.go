package analyze

import (
	"fmt"
	"slices"
	"strings"

	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/internal/policy/expr"
	"github.com/toolgate/toolgate/internal/policy/syntax"
)

// unknownLabels warns of a flow's label that no tool has. elsewhere is the labels that other servers' policies add.
// If that is not known, it warns only of what this policy alone settles.
func (l *linter) unknownLabels(elsewhere *Names) {
	own := slices.Concat(policy.AllProposed.List(), l.Labels.Added())
	anywhere := own
	if elsewhere != nil {
		anywhere = slices.Concat(own, elsewhere.Labels)
	}
	for _, flow := range l.Flows {
		check := func(key string, known []string, format string) {
			syntax.EachName(l.RuleNodes[flow.Name].Get(key), func(name *syntax.Node) {
				if label := strings.ToLower(strings.TrimSpace(name.Text)); !slices.Contains(known, label) {
					l.warnf(UnknownLabel, name.At, syntax.FieldPath(flow.Name, key), format, syntax.Quote(label), didYouMean(label, known))
				}
			})
		}
		here := own
		if l.OfOrganization() {
			if here = anywhere; elsewhere == nil {
				continue
			}
		}
		check("unless", here, "no tool here has the label %s, so this flow stops every call that it is about%s")
		check("calls", slices.Concat(here, policy.Categories.Words), "no tool here has the label %s, so this flow is about no call to one%s")
		if elsewhere != nil {
			check("after", anywhere, "no tool has the label %s, so this flow never matches%s")
		} else {
			check("after", own, "this policy gives no tool the label %s, so this flow matches only if another server's does%s")
		}
	}
}

// compareFlows reports each flow that no single later one surely stands in for.
func (c *comparison) compareFlows() {
	for _, was := range c.before.Flows {
		if !slices.ContainsFunc(c.after.Flows, func(now policy.Flow) bool { return atLeastAsStrict(now, was) }) {
			c.report(LooserFlow, "", fmt.Sprintf("The flow that was %s, about %s calls, is gone or may stop less.", was.Name, strings.Join(was.Calls, " or ")))
		}
	}
}

func atLeastAsStrict(now, was policy.Flow) bool {
	longEnough := now.Within >= was.Within || len(now.After) == 0 && !now.Traced
	unexcused := len(now.Unless) == 0 || len(was.Unless) > 0 && isSubset(was.Unless, now.Unless) && now.Within <= was.Within
	return now.Action.Strictness() >= was.Action.Strictness() && isSubset(was.Calls, now.Calls) &&
		isSubset(now.After, was.After) && (was.Traced || !now.Traced) && longEnough && unexcused && selectsAllOf(now.Selector, was.Selector)
}

func selectsAllOf(now, was policy.Selector) bool {
	return selectsAsMany(now.Agents, was.Agents) && selectsAsMany(now.People, was.People) && selectsAsMany(now.Groups, was.Groups) &&
		selectsAsMany(now.Servers, was.Servers) && (now.When == "" || now.When == was.When)
}

func selectsAsMany(now, was *policy.Patterns) bool {
	return now == nil || was != nil && within(was, now)
}

func isSubset(words, of []string) bool { return len(without(words, of)) == 0 }

func without(words, others []string) []string {
	return slices.DeleteFunc(slices.Clone(words), func(word string) bool { return slices.Contains(others, word) })
}

// compareLabels reports a label that a tool loses, since any policy's flow may go by it, and one that it gains if that can excuse a call.
func (c *comparison) compareLabels(tools policy.ServerTools) {
	subjects := policy.ReadsAsTools()
	for _, tool := range tools.All() {
		subjects = append(subjects, accepted(tool.Tool))
	}
	for _, tool := range subjects {
		was, now := c.before.LabelsOf(tool), c.after.LabelsOf(tool)
		for _, label := range without(was, now) {
			c.report(LooserLabel, tool.Name, fmt.Sprintf("%s is no longer labelled %s.", tool.Name, label))
		}
		for _, label := range without(now, was) {
			if c.mayExcuse(label) {
				c.report(LooserLabel, tool.Name, fmt.Sprintf("%s is now labelled %s, which may let a call past a flow or a condition.", tool.Name, label))
			}
		}
	}
}

// mayExcuse takes any word of the author's own for one that the organisation's policy may name under unless.
func (c *comparison) mayExcuse(label string) bool {
	for _, condition := range c.after.Conditions {
		if condition.Reads(expr.VarLabels) {
			return true
		}
	}
	return !slices.Contains(policy.AllProposed.List(), label) ||
		slices.ContainsFunc(c.after.Flows, func(flow policy.Flow) bool { return slices.Contains(flow.Unless, label) })
}
