package policy

import (
	"cmp"
	"slices"
	"strings"

	"github.com/toolgate/toolgate/internal/policy/expr"
	"github.com/toolgate/toolgate/internal/policy/syntax"
)

var (
	policyKeys = syntax.Keys("version", "default", "mode", "hide", "rate_limit", "tools", "methods", "categories", "on_change", "resources", "prompts", "validate_arguments", "arguments",
		labelsKey, flowsKey, inspectKey, RuleMaxResultBytes)
	ruleKeys = syntax.Keys("action", "reason", "agents", "people", "groups", "servers", "when", "rate_limit", "approval")
	modes    = syntax.Words("mode", ModeEnforce, ModeShadow)
	defaults = syntax.Words("action", "allow", "deny", "require_approval", defaultRecommended)
	actions  = syntax.Words("action", "allow", "deny", "require_approval", "rate_limit")
	onChange = syntax.Words("value", "block", "warn")

	actionsByName  = map[string]Action{"allow": Allow, "rate_limit": Allow, "deny": Deny, "require_approval": RequireApproval}
	defaultReasons = map[Action]string{Allow: reasonDefaultAllow, Deny: reasonDefaultDeny, RequireApproval: reasonDefaultApproval}
)

// Categories are the classes of tool that a rule can be about.
var Categories = syntax.Words("category", "read", "write", "execute", "financial", "destructive", UnknownCategory)

// Compile checks a document's values and builds the policy that they state. Its error is always a syntax.Errors.
func Compile(root *syntax.Node) (*Policy, error) {
	return new(compiler).compile(root)
}

func (c *compiler) compile(root *syntax.Node) (*Policy, error) {
	c.Flatten(root, "")
	if !c.grow(root, "", policyOverhead+valueSize(root, 0)) {
		return nil, c.Err()
	}
	p := c.policy(root)
	if err := c.Err(); err != nil {
		return nil, err
	}
	c.findNew(root, "", firstFormat)
	p.NewFields = slices.Compact(slices.Sorted(slices.Values(c.newFields)))
	return p, nil
}

// compiler turns flattened nodes into a Policy. It goes on after a fault, to find the others; what it builds then
// is thrown away.
type compiler struct {
	syntax.Checker
	conditions, costs expressions
	expressionBytes   int
	newFields         []string
	namesAgents       bool
	patterns          int      // under inspect
	labels            []string // each that the policy uses
	size              int64    // so far, as in Source.Size
}

func (c *compiler) policy(root *syntax.Node) *Policy {
	p := &Policy{Exact: map[string][]Rule{}, named: map[string]bool{}, folded: map[string]string{}}
	if root.Kind == syntax.Null {
		c.Addf(root.At, "", `the policy is empty; to deny every tool, write "tools: {}"`)
		return p
	}
	c.Fields(root, "", policyKeys, func(key string, value *syntax.Node, path string) {
		switch key {
		case "version":
			if text, ok := c.Text(value, path); ok && syntax.WholeNumber(text) != 1 {
				c.Addf(value.At, path, "unknown version %s; the only version is 1", syntax.Quote(text))
			}
		case "default":
			word := c.Word(value, path, defaults)
			if p.Recommends = word == defaultRecommended; !p.Recommends {
				action := actionsByName[word]
				p.Default = &Rule{Name: path, Decides: true, Action: action, reason: defaultReasons[action], approval: defaultApproval}
			}
		case "on_change":
			p.BlocksChanges = c.Word(value, path, onChange) == "block"
		case "validate_arguments":
			p.ValidatesArguments = c.Bool(value, path)
		case "arguments":
			c.constraints(p, value, path)
		case "categories":
			p.Categories = c.categories(value, path)
		case "mode":
			p.shadow = c.Word(value, path, modes) == ModeShadow
		case "hide":
			c.hide(p, value, path)
		case "rate_limit":
			p.Limits = c.limits(value, path)
			bind(p.Limits, RuleAllTools, selectAllTools, "")
		case "tools":
			c.tools(p, value, path)
		case "methods":
			p.Methods = c.methods(value, path)
			if p.serverMethods = namingServerRequests(p.Methods); p.DeniesServerRequests() {
				c.markNew(path + ": a request from the server")
			}
		case "resources":
			p.Resources = c.readRules(value, path, uriSpellings)
		case labelsKey:
			p.Labels = c.labelRules(value, path)
		case flowsKey:
			p.Flows = listOf(c, value, path, "flows", maxFlows, c.flow)
		case inspectKey:
			p.Inspect = listOf(c, value, path, "rules", maxInspectRules, c.inspectRule)
		case RuleMaxResultBytes:
			p.MaxResultBytes = c.maxResultBytes(value, path)
		case "prompts":
			p.Prompts = c.readRules(value, path, nameSpellings)
		}
	})
	p.Conditions, p.Costs, p.namesAgents = c.conditions.bySpelling, c.costs.bySpelling, c.namesAgents
	return p
}

// listOf reads a list that cannot be written as its one item.
func listOf[Item any](c *compiler, n *syntax.Node, path, nouns string, most int, read func(*syntax.Node, string) Item) (items []Item) {
	switch {
	case n.Kind == syntax.Null:
	case n.Kind != syntax.List:
		c.Addf(n.At, path, `expected a list of %s, each starting with "- ", found %s`, nouns, n.Describe())
	case len(n.Items) > most:
		c.Addf(n.At, path, "a policy may have at most %d %s here", most, nouns)
	default:
		for i, item := range n.Items {
			items = append(items, read(item, syntax.ItemPath(path, i)))
		}
	}
	return items
}

func (c *compiler) hide(p *Policy, n *syntax.Node, path string) {
	if n.Kind == syntax.Null {
		return
	}
	names := c.names(n, path)
	p.Hide = NewPatterns(names)
	for _, name := range names {
		if !IsGlob(name) {
			p.remember(name)
		}
	}
}

func (c *compiler) tools(p *Policy, n *syntax.Node, path string) {
	if n.Kind != syntax.Map && n.Kind != syntax.Null {
		c.Addf(n.At, path, `expected a map from tool names to rules, such as "my_tool: allow", found %s`, n.Describe())
	}
	byLiterals := map[int][]GlobRules{}
	for _, e := range n.Entries {
		name, toolPath := e.Key.Text, syntax.FieldPath(path, e.Key.Text)
		c.Name(e.Key, toolPath)
		if IsGlob(name) {
			literals := countLiterals(name)
			byLiterals[literals] = append(byLiterals[literals], GlobRules{name, c.rules(e.Value, toolPath, "")})
		} else {
			p.Exact[name] = c.rules(e.Value, toolPath, name)
			p.remember(name)
		}
	}
	for _, tied := range byLiterals {
		slices.SortFunc(tied, func(a, b GlobRules) int { return cmp.Compare(a.Pattern, b.Pattern) })
		p.Globs = append(p.Globs, tied)
	}
	slices.SortFunc(p.Globs, func(a, b []GlobRules) int {
		return cmp.Compare(countLiterals(b[0].Pattern), countLiterals(a[0].Pattern))
	})
}

func (c *compiler) categories(n *syntax.Node, path string) map[string][]Rule {
	byCategory := map[string][]Rule{}
	if n.Kind != syntax.Null {
		c.Fields(n, path, Categories, func(category string, value *syntax.Node, path string) {
			byCategory[category] = c.rules(value, path, "")
		})
	}
	return byCategory
}

// rules compiles one rule or a list. The tool is empty unless the rules stand under an exact name.
func (c *compiler) rules(n *syntax.Node, path, tool string) []Rule {
	if n.Kind == syntax.List && n.IsEmpty() {
		c.Addf(n.At, path, "the list of rules is empty; add a rule, or remove the entry")
	}
	var rules []Rule
	syntax.OneOrMany(n, path, func(item *syntax.Node, path string) {
		rules = append(rules, c.rule(item, path, tool))
	})
	return rules
}

func (c *compiler) rule(n *syntax.Node, path, tool string) Rule {
	r := Rule{Name: path, approval: defaultApproval}
	if n.IsEmpty() {
		c.Addf(n.At, path, "the rule is empty; give it an action or a rate_limit")
		return r
	}
	action, understood := "", true
	spelt := map[string]string{"agents": selectAllAgents}
	if n.Kind == syntax.Scalar {
		r.Decides, action = true, c.Word(n, path, actions)
	} else {
		understood = c.Fields(n, path, ruleKeys, func(key string, value *syntax.Node, path string) {
			switch key {
			case "action":
				r.Decides, action = true, c.Word(value, path, actions)
			case "rate_limit":
				r.Limits = c.limits(value, path)
			default:
				spelt[key] = c.ruleField(&r, key, value, path)
			}
		})
	}
	r.Action = actionsByName[action]
	selector := spelt["agents"] + marked("~", spelt["people"]) + marked("#", spelt["groups"]) + marked("@", spelt["servers"])
	if r.When != "" {
		selector += "?" + digest(r.When)
	}
	bind(r.Limits, path, selector, tool)
	for i := range r.Limits {
		r.Limits[i].reason = r.reason
	}
	if understood {
		c.checkEffect(n, path, action)
	}
	return r
}

// ruleField reads a key that rules and flows share. For one that selects by name, it returns how a counter spells the selection.
func (c *compiler) ruleField(r *Rule, key string, value *syntax.Node, path string) (spelt string) {
	switch key {
	case "reason":
		if value.Kind != syntax.Null {
			r.reason, _ = c.Text(value, path)
		}
	case "agents":
		r.Agents, spelt = c.selection(value, path, "agent")
		c.namesAgents = true
	case "people":
		r.People, spelt = c.people(value, path)
	case "groups":
		r.Groups, spelt = c.groups(value, path)
	case "servers":
		r.Servers, spelt = c.selection(value, path, "server")
	case "when":
		r.When = c.expression(value, path, &c.conditions, expr.Condition)
	case "approval":
		r.approval = c.approval(value, path)
	}
	return spelt
}

// marked is one part of a counter's selector, or empty if the rule lacks that part.
func marked(mark, part string) string {
	if part == "" {
		return ""
	}
	return mark + part
}

// checkEffect refuses a rule that would not do what it seems to say.
func (c *compiler) checkEffect(n *syntax.Node, path, action string) {
	limit, reason := n.Get("rate_limit"), n.Get("reason")
	decides := n.Kind == syntax.Scalar || n.Get("action") != nil
	switch {
	case action == "rate_limit" && limit == nil:
		c.Addf(n.At, path, `this action needs a limit, such as "rate_limit: 10/minute"`)
	case action == "deny" && limit != nil:
		c.Addf(limit.At, syntax.FieldPath(path, "rate_limit"), "a denied call is never counted; remove the limit, or allow the call")
	case action != "require_approval" && n.Get("approval") != nil:
		c.Addf(n.Get("approval").At, syntax.FieldPath(path, "approval"), `these settings need "action: require_approval"`)
	case !decides && reason != nil && !reason.IsEmpty():
		c.Addf(reason.At, syntax.FieldPath(path, "reason"), `a reason needs an action, such as "action: deny"`)
	case !decides && limit == nil:
		c.Addf(n.At, path, "the rule does nothing; give it an action or a rate_limit")
	}
}

// selection reads the agents or the servers that a rule is about.
func (c *compiler) selection(n *syntax.Node, path, noun string) (_ *Patterns, selector string) {
	if n.IsEmpty() {
		c.Addf(n.At, path, "no %s is named; leave %[1]ss out to select them all", noun)
		return nil, ""
	}
	names := c.names(n, path)
	return new(NewPatterns(names)), nameSelector(names)
}

// names reads one name or glob, or a list of them.
func (c *compiler) names(n *syntax.Node, path string) []string {
	var names []string
	syntax.OneOrMany(n, path, func(item *syntax.Node, path string) {
		if !c.Name(item, path) {
			return
		}
		if !item.Quoted && strings.ContainsAny(item.Text, " ,;") {
			c.Addf(item.At, path, "%s reads as one name; write a list as [a, b], or put the name in quotes", syntax.Quote(item.Text))
		}
		names = append(names, item.Text)
	})
	return names
}
