package policy

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/toolgate/toolgate/internal/policy/syntax"
)

const (
	labelsKey = "labels"
	flowsKey  = "flows"

	// These bound what one call asks of Redis, and what a caller has there.
	maxFlows  = 100
	maxLabels = 64
)

var (
	flowKeys    = syntax.Keys("after", "unless", "calls", "match", "within", "action", "reason", "agents", "people", "groups", "servers", "when", "approval")
	flowActions = syntax.Words("action of a flow", "require_approval", "deny")
	flowMatches = syntax.Words("value", "any", "traced")

	labelPattern = regexp.MustCompile(`^[\pL\pN][\pL\pM\pN_.:-]{0,62}$`)
)

func (c *compiler) labelRules(n *syntax.Node, path string) LabelRules {
	if n.Kind != syntax.Map && n.Kind != syntax.Null {
		c.Addf(n.At, path, `expected a map from tool names to labels, such as "read_issue: [untrusted]", found %s`, n.Describe())
	}
	rules := LabelRules{Exact: map[string]LabelEdit{}}
	for _, e := range n.Entries {
		entryPath := syntax.FieldPath(path, e.Key.Text)
		c.Name(e.Key, entryPath)
		if edit := c.labelEdit(e.Key.Text, e.Value, entryPath); IsGlob(edit.Pattern) {
			rules.Globs = append(rules.Globs, edit)
		} else {
			rules.Exact[edit.Pattern] = edit
		}
	}
	slices.SortStableFunc(rules.Globs, func(a, b LabelEdit) int { return cmp.Compare(countLiterals(a.Pattern), countLiterals(b.Pattern)) })
	return rules
}

func (c *compiler) labelEdit(pattern string, n *syntax.Node, path string) LabelEdit {
	edit := LabelEdit{Pattern: pattern}
	if n.Kind == syntax.Null {
		return edit
	}
	syntax.OneOrMany(n, path, func(item *syntax.Node, path string) {
		text, ok := c.Text(item, path)
		text, removes := strings.CutPrefix(text, "-")
		switch label := strings.ToLower(text); {
		case !ok || !c.checkLabel(item, path, label, false):
		case removes && slices.Contains(edit.Adds, label) || !removes && slices.Contains(edit.Removes, label):
			c.Addf(item.At, path, "%s is both added and taken away", syntax.Quote(label))
		case removes:
			edit.Removes = sortedSet(append(edit.Removes, label))
		default:
			edit.Adds = sortedSet(append(edit.Adds, label))
		}
	})
	return edit
}

// checkLabel also counts the policy's labels.
func (c *compiler) checkLabel(n *syntax.Node, path, label string, orCategory bool) bool {
	switch isCategory := slices.Contains(Categories.Words, label); {
	case isCategory && orCategory, slices.Contains(c.labels, label):
		return true
	case isCategory:
		c.Addf(n.At, path, "%s is a category, which only a flow's calls can name; a label must be another word", syntax.Quote(label))
	case !labelPattern.MatchString(label):
		c.Addf(n.At, path, "%s is not a label, which is one word of up to 63 letters, digits, _ or -; write several as [a, b]", syntax.Quote(n.Text))
	case len(c.labels) == maxLabels:
		c.Addf(n.At, path, "a policy may use at most %d different labels", maxLabels)
	default:
		c.labels = append(c.labels, label)
		return true
	}
	return false
}

func (c *compiler) flow(n *syntax.Node, path string) Flow {
	f := Flow{Rule: Rule{Name: path, Decides: true, approval: defaultApproval}, Within: defaultWithin}
	understood := c.Fields(n, path, flowKeys, func(key string, value *syntax.Node, path string) {
		switch key {
		case "after":
			f.After = c.flowLabels(value, path, false)
		case "unless":
			f.Unless = c.flowLabels(value, path, false)
		case "calls":
			f.Calls = c.flowLabels(value, path, true)
		case "match":
			f.Traced = c.Word(value, path, flowMatches) == "traced"
		case "within":
			f.Within = c.Duration(value, path, time.Second, MaxWithin, "from 1s to 7d")
		case "action":
			f.Action = actionsByName[c.Word(value, path, flowActions)]
		default:
			c.ruleField(&f.Rule, key, value, path)
		}
	})
	switch {
	case !understood:
	case n.Get("calls") == nil:
		c.Addf(n.At, path, `a flow needs the labels or categories of the calls that it is about, such as "calls: [outbound]"`)
	case n.Get("after") == nil && n.Get("unless") == nil && !f.Traced:
		c.Addf(n.At, path, `a flow needs "after" or "unless"; to judge every such call, write a rule with a condition on tool.labels`)
	case n.Get("action") == nil:
		c.Addf(n.At, path, `a flow needs "action: require_approval" or "action: deny"`)
	case n.Get("approval") != nil && f.Action != RequireApproval:
		c.Addf(n.Get("approval").At, syntax.FieldPath(path, "approval"), `these settings need "action: require_approval"`)
	}
	f.reason = cmp.Or(f.reason, f.describe())
	return f
}

func (c *compiler) flowLabels(n *syntax.Node, path string, orCategories bool) (labels []string) {
	if n.IsEmpty() {
		c.Addf(n.At, path, "no label is named; write one, as in [untrusted]")
		return nil
	}
	syntax.OneOrMany(n, path, func(item *syntax.Node, path string) {
		text, ok := c.Text(item, path)
		if label := strings.ToLower(text); ok && c.checkLabel(item, path, label, orCategories) && !slices.Contains(labels, label) {
			labels = append(labels, label)
		}
	})
	return labels
}
