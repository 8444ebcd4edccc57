// Package importer converts the policies of other products into Toolgate's format.
package importer

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/internal/policy/syntax"
)

var (
	interceptKeys     = syntax.Keys("version", "description", "default", "hide", "tools")
	interceptToolKeys = syntax.Keys("rules")
	interceptRuleKeys = syntax.Keys("name", "action", "conditions", "on_deny", "rate_limit", "state")
	interceptDefaults = syntax.Words("action", "allow", "deny")
	interceptActions  = syntax.Words("action", "evaluate", "deny")
)

const interceptWildcard = "*"

// The ways in which an imported policy differs from its source.
const (
	differsWindows = "Limits slide, where Intercept's reset at the start of each UTC minute, hour or day. Callers still share them."
	differsRefunds = "A call that fails at the server stays counted, where Intercept returns it. A cost comes back only if the call never left."
	differsCosts   = "A call with a negative amount is denied, and an amount's fraction counts."
	differsTypes   = `Values of different JSON types do not compare: "100" where a rule has 100 denies the call, as does an argument's name in another letter case.`
	differsHide    = "A call to a hidden tool is answered as one to an unknown tool, not as a denial."
)

// Result is a policy converted from another format.
type Result struct {
	YAML []byte
	// Differences are the ways in which it does not behave as its source did.
	Differences []string
}

// Intercept converts a policy of PolicyLayer's Intercept. It refuses what it could carry over only by loosening
// it. Its error is always a syntax.Errors.
//
// There a call must pass every rule of its tool and of "*". Here the first rule that matches decides, so each check
// becomes a denial of the calls that fail it, and an allow with the tool's limits comes last.
func Intercept(src []byte) (Result, error) {
	doc, err := syntax.Read(src)
	if err != nil {
		return Result{}, err
	}
	c := converter{fallback: policy.Allow.String()}
	c.Flatten(doc.Root, "")
	c.read(doc.Root)
	if err := c.Err(); err != nil {
		return Result{}, err
	}
	out := []byte(c.write())
	if _, err := policy.Parse(out); err != nil {
		return Result{}, syntax.ErrorAt(syntax.Start, "the converted policy would pass a bound: %v", err)
	}
	return Result{YAML: out, Differences: c.differences}, nil
}

type converter struct {
	syntax.Checker
	description, fallback string
	hide                  []*syntax.Node
	tools                 []importedTool
	wildcard              importedTool
	differences           []string
}

type importedTool struct {
	name    string
	denials []importedDenial
	limits  []*syntax.Node
}

type importedDenial struct {
	name, when, reason string
}

func (c *converter) differs(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(c.differences, text) {
		c.differences = append(c.differences, text)
	}
}

func (c *converter) read(root *syntax.Node) {
	understood := c.Fields(root, "", interceptKeys, func(key string, value *syntax.Node, path string) {
		switch {
		case key == "version":
			if syntax.WholeNumber(value.Text) != 1 {
				c.Addf(value.At, path, "unknown version %s; only version 1 can be imported", value.Describe())
			}
		case value.Kind == syntax.Null:
		case key == "description":
			c.description, _ = c.Text(value, path)
		case key == "default":
			c.fallback = c.Word(value, path, interceptDefaults)
		case key == "hide":
			syntax.OneOrMany(value, path, func(name *syntax.Node, path string) {
				c.exactName(name, path)
				c.hide = append(c.hide, syntax.StringOf(name.Text))
				c.differs(differsHide)
			})
		case value.Kind != syntax.Map:
			c.Addf(value.At, path, "expected a map from tool names to rules, found %s", value.Describe())
		default:
			for _, e := range value.Entries {
				c.tool(e, syntax.FieldPath(path, e.Key.Text))
			}
		}
	})
	if understood && root.Get("version") == nil {
		c.Addf(root.At, "version", `an Intercept policy starts with version: "1"`)
	}
}

func (c *converter) exactName(n *syntax.Node, path string) {
	if c.Name(n, path) && policy.IsGlob(n.Text) && n.Text != interceptWildcard {
		c.Addf(n.At, path, "%s is an exact name in Intercept, and would be a glob here", syntax.Quote(n.Text))
	}
}

func (c *converter) tool(e syntax.Entry, path string) {
	c.exactName(e.Key, path)
	tool := importedTool{name: e.Key.Text}
	if e.Value.Kind != syntax.Null {
		c.Fields(e.Value, path, interceptToolKeys, func(_ string, rules *syntax.Node, path string) {
			if rules.Kind != syntax.Null {
				syntax.OneOrMany(rules, path, func(rule *syntax.Node, path string) { c.interceptRule(&tool, rule, path) })
			}
		})
	}
	if tool.name == interceptWildcard {
		c.wildcard = tool
	} else {
		c.tools = append(c.tools, tool)
	}
}

func (c *converter) interceptRule(tool *importedTool, n *syntax.Node, path string) {
	var denial importedDenial
	denies := false
	if !c.Fields(n, path, interceptRuleKeys, func(key string, value *syntax.Node, path string) {
		switch key {
		case "name":
			denial.name, _ = c.Text(value, path)
		case "on_deny":
			denial.reason, _ = c.Text(value, path)
		case "action":
			denies = c.Word(value, path, interceptActions) == "deny"
		}
	}) {
		return
	}
	conditions, shorthand, state := n.Get("conditions"), n.Get("rate_limit"), n.Get("state")
	if conditions != nil && conditions.IsEmpty() {
		conditions = nil
	}
	limits := len(tool.limits)
	switch {
	case denies && (conditions != nil || shorthand != nil):
		c.Addf(n.At, path, "a rule that denies takes no conditions and no rate_limit")
	case denies:
		tool.denials = append(tool.denials, denial)
	case shorthand != nil && (conditions != nil || state != nil):
		c.Addf(n.At, path, "a rule with a rate_limit takes no conditions and no state")
	case shorthand != nil:
		tool.limits = append(tool.limits, c.shorthandLimit(shorthand, syntax.FieldPath(path, "rate_limit")))
	case conditions == nil:
		c.Addf(n.At, path, "the rule needs conditions, a rate_limit or action: deny")
	default:
		if passes := c.checks(tool, conditions, state, path); passes != nil {
			denial.when = "!(" + strings.Join(passes, " && ") + ")"
			tool.denials = append(tool.denials, denial)
			c.differs(differsTypes)
		}
	}
	if len(tool.limits) > limits {
		c.differs(differsWindows)
		c.differs(differsRefunds)
		if denial.reason != "" {
			c.differs("%s: an agent over this limit is told the limit and when to retry, not the text of on_deny.", path)
		}
	}
}

func (c *converter) write() string {
	var b strings.Builder
	if c.description != "" {
		b.WriteString("# " + oneLine(c.description) + "\n")
	}
	b.WriteString("version: 1\ndefault: " + c.fallback + "\n")
	if c.hide != nil {
		b.WriteString(syntax.BlockYAML(syntax.MapOf(syntax.EntryOf("hide", syntax.ListOf(c.hide...))), 0))
	}
	if c.wildcard.limits != nil {
		b.WriteString("rate_limit:\n")
		writeLimits(&b, "  ", c.wildcard.limits)
	}
	b.WriteString("tools:\n")
	for _, tool := range c.tools {
		tool.denials = append(tool.denials, c.wildcard.denials...)
		tool.write(&b)
	}
	// Under default: deny, Intercept never asks "*" about a tool that is not listed.
	if c.wildcard.denials != nil && c.fallback == policy.Allow.String() {
		importedTool{name: interceptWildcard, denials: c.wildcard.denials}.write(&b)
	}
	return b.String()
}

func (t importedTool) write(b *strings.Builder) {
	b.WriteString("  " + syntax.FlowYAML(syntax.StringOf(t.name)) + ":")
	if t.denials == nil && t.limits == nil {
		b.WriteString(" allow\n")
		return
	}
	b.WriteString("\n")
	for _, d := range t.denials {
		if d.name != "" {
			b.WriteString("    # " + oneLine(d.name) + "\n")
		}
		b.WriteString("    - action: deny\n")
		if d.when != "" {
			b.WriteString("      when: " + strconv.Quote(d.when) + "\n")
		}
		if d.reason != "" {
			b.WriteString("      reason: " + strconv.Quote(d.reason) + "\n")
		}
		if d.when == "" {
			return
		}
	}
	if b.WriteString("    - action: allow\n"); t.limits != nil {
		b.WriteString("      rate_limit:\n")
		writeLimits(b, "        ", t.limits)
	}
}

func writeLimits(b *strings.Builder, margin string, limits []*syntax.Node) {
	for _, l := range limits {
		b.WriteString(margin + "- " + syntax.FlowYAML(l) + "\n")
	}
}

// oneLine makes text fit for a comment, which it must not be able to end.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) }), " ")
}
