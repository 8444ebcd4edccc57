package policy

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/toolgate/toolgate/internal/policy/expr"
)

// vocabulary is the words that may stand in one place.
type vocabulary struct {
	noun  string
	known []string
}

var (
	policyKeys = vocabulary{
		"key",
		[]string{"version", "default", "mode", "hide", "rate_limit", "tools", "methods", "categories", "on_change"},
	}
	ruleKeys = vocabulary{"key", []string{"action", "reason", "agents", "when", "rate_limit", "approval"}}
	modes    = vocabulary{"mode", []string{ModeEnforce, ModeShadow}}
	defaults = vocabulary{"action", []string{"allow", "deny", "require_approval"}}
	actions  = vocabulary{"action", []string{"allow", "deny", "require_approval", "rate_limit"}}
	onChange = vocabulary{"value", []string{"block", "warn"}}

	categories = vocabulary{"category", []string{"read", "write", "execute", "financial", "destructive", unknownCategory}}

	actionsByName  = map[string]Action{"allow": Allow, "rate_limit": Allow, "deny": Deny, "require_approval": RequireApproval}
	defaultReasons = map[Action]string{Allow: reasonDefaultAllow, Deny: reasonDefaultDeny, RequireApproval: reasonDefaultApproval}
)

// compiler turns flattened nodes into a Policy. It goes on after a fault, to find the others; what it builds then
// is thrown away.
type compiler struct {
	faults
	conditions, costs expressions
	expressionBytes   int
}

func (c *compiler) policy(root *node) *Policy {
	p := &Policy{exact: map[string][]rule{}, named: map[string]bool{}, folded: map[string]string{}}
	if root.kind == kindNull {
		c.addf(root.at, "", `the policy is empty; to deny every tool, write "tools: {}"`)
		return p
	}
	c.fields(root, "", policyKeys, func(key string, value *node, path string) {
		switch key {
		case "version":
			if text, ok := c.text(value, path); ok && wholeNumber(text) != 1 {
				c.addf(value.at, path, "unknown version %s; the only version is 1", quote(text))
			}
		case "default":
			action := actionsByName[c.word(value, path, defaults)]
			p.fallback = &rule{name: path, decides: true, action: action, reason: defaultReasons[action], approval: defaultApproval}
		case "on_change":
			p.blocksChanges = c.word(value, path, onChange) == "block"
		case "categories":
			p.categories = c.categories(value, path)
		case "mode":
			p.shadow = c.word(value, path, modes) == ModeShadow
		case "hide":
			c.hide(p, value, path)
		case "rate_limit":
			p.limits = c.limits(value, path)
			bind(p.limits, ruleAllTools, selectAllTools, "")
		case "tools":
			c.tools(p, value, path)
		case "methods":
			p.methods = c.methods(value, path)
		}
	})
	p.conditions, p.costs = c.conditions.bySpelling, c.costs.bySpelling
	return p
}

func (c *compiler) hide(p *Policy, n *node, path string) {
	if n.kind == kindNull {
		return
	}
	names := c.names(n, path)
	p.hide = newPatterns(names)
	for _, name := range names {
		if !IsGlob(name) {
			p.remember(name)
		}
	}
}

func (c *compiler) tools(p *Policy, n *node, path string) {
	if n.kind != kindMap && n.kind != kindNull {
		c.addf(n.at, path, `expected a map from tool names to rules, such as "my_tool: allow", found %s`, n.describe())
	}
	byLiterals := map[int][]globRules{}
	for _, e := range n.entries {
		name, toolPath := e.key.text, fieldPath(path, e.key.text)
		c.name(e.key, toolPath)
		if IsGlob(name) {
			literals := countLiterals(name)
			byLiterals[literals] = append(byLiterals[literals], globRules{name, c.rules(e.value, toolPath, "")})
		} else {
			p.exact[name] = c.rules(e.value, toolPath, name)
			p.remember(name)
		}
	}
	for _, tied := range byLiterals {
		slices.SortFunc(tied, func(a, b globRules) int { return cmp.Compare(a.pattern, b.pattern) })
		p.globs = append(p.globs, tied)
	}
	slices.SortFunc(p.globs, func(a, b []globRules) int {
		return cmp.Compare(countLiterals(b[0].pattern), countLiterals(a[0].pattern))
	})
}

func (c *compiler) categories(n *node, path string) map[string][]rule {
	byCategory := map[string][]rule{}
	if n.kind != kindNull {
		c.fields(n, path, categories, func(category string, value *node, path string) {
			byCategory[category] = c.rules(value, path, "")
		})
	}
	return byCategory
}

// rules compiles one rule or a list. The tool is empty unless the rules stand under an exact name.
func (c *compiler) rules(n *node, path, tool string) []rule {
	if n.kind == kindList && n.isEmpty() {
		c.addf(n.at, path, "the list of rules is empty; add a rule, or remove the entry")
	}
	var rules []rule
	oneOrMany(n, path, func(item *node, path string) {
		rules = append(rules, c.rule(item, path, tool))
	})
	return rules
}

func (c *compiler) rule(n *node, path, tool string) rule {
	r := rule{name: path, approval: defaultApproval}
	if n.isEmpty() {
		c.addf(n.at, path, "the rule is empty; give it an action or a rate_limit")
		return r
	}
	action, selector := "", selectAllAgents
	understood := true
	if n.kind == kindScalar {
		r.decides, action = true, c.word(n, path, actions)
	} else {
		understood = c.fields(n, path, ruleKeys, func(key string, value *node, path string) {
			switch key {
			case "action":
				r.decides, action = true, c.word(value, path, actions)
			case "reason":
				if value.kind != kindNull {
					r.reason, _ = c.text(value, path)
				}
			case "agents":
				r.agents, selector = c.agents(value, path)
			case "when":
				r.when = c.expression(value, path, &c.conditions, expr.Condition)
			case "rate_limit":
				r.limits = c.limits(value, path)
			case "approval":
				r.approval = c.approval(value, path)
			}
		})
	}
	r.action = actionsByName[action]
	if r.when != "" {
		selector += "?" + digest(r.when)
	}
	bind(r.limits, path, selector, tool)
	if understood {
		c.checkEffect(n, path, action)
	}
	return r
}

// checkEffect refuses a rule that would not do what it seems to say.
func (c *compiler) checkEffect(n *node, path, action string) {
	limit, reason := n.get("rate_limit"), n.get("reason")
	decides := n.kind == kindScalar || n.get("action") != nil
	switch {
	case action == "rate_limit" && limit == nil:
		c.addf(n.at, path, `this action needs a limit, such as "rate_limit: 10/minute"`)
	case action == "deny" && limit != nil:
		c.addf(limit.at, fieldPath(path, "rate_limit"), "a denied call is never counted; remove the limit, or allow the call")
	case action != "require_approval" && n.get("approval") != nil:
		c.addf(n.get("approval").at, fieldPath(path, "approval"), `these settings need "action: require_approval"`)
	case !decides && reason != nil && !reason.isEmpty():
		c.addf(reason.at, fieldPath(path, "reason"), `a reason needs an action, such as "action: deny"`)
	case !decides && limit == nil:
		c.addf(n.at, path, "the rule does nothing; give it an action or a rate_limit")
	}
}

func (c *compiler) agents(n *node, path string) (agents *patterns, selector string) {
	if n.isEmpty() {
		c.addf(n.at, path, "no agent is named; leave agents out to select them all")
		return nil, ""
	}
	names := c.names(n, path)
	return new(newPatterns(names)), agentSelector(names)
}

// fields visits the known keys of a map. It reports whether there were no others: if there were, a key that seems
// to be missing is probably among them, and needs no second error.
func (c *compiler) fields(n *node, path string, keys vocabulary, visit func(key string, value *node, path string)) bool {
	if n.kind != kindMap {
		c.addf(n.at, path, "expected a map with keys such as %s, found %s", strings.Join(keys.known, ", "), n.describe())
		return false
	}
	understood := true
	for _, e := range n.entries {
		key, keyPath := e.key.text, fieldPath(path, e.key.text)
		if c.accept(e.key, key, keyPath, keys) {
			visit(key, e.value, keyPath)
		} else {
			understood = false
		}
	}
	return understood
}

// word reads one of a vocabulary's words, however it is spelled. It returns "" after a fault.
func (c *compiler) word(n *node, path string, words vocabulary) string {
	if text, ok := c.text(n, path); ok && c.accept(n, keyword(text), path, words) {
		return keyword(text)
	}
	return ""
}

func (c *compiler) accept(n *node, word, path string, words vocabulary) bool {
	switch {
	case slices.Contains(words.known, word):
		return true
	case len(c.errs) == maxErrors:
		c.dropped++ // not worth a suggestion that nobody will see
	default:
		c.addf(n.at, path, "unknown %s %s; %s", words.noun, quote(n.text), suggest(n.text, words.known))
	}
	return false
}

func (c *compiler) text(n *node, path string) (string, bool) {
	switch {
	case n.kind != kindScalar:
		c.addf(n.at, path, "expected a single value, found %s", n.describe())
	case strings.ContainsRune(n.text, 0):
		c.addf(n.at, path, "text may not hold a NUL character")
	default:
		return strings.TrimSpace(n.text), true
	}
	return "", false
}

// names reads one name or glob, or a list of them.
func (c *compiler) names(n *node, path string) []string {
	var names []string
	oneOrMany(n, path, func(item *node, path string) {
		if !c.name(item, path) {
			return
		}
		if !item.quoted && strings.ContainsAny(item.text, " ,;") {
			c.addf(item.at, path, "%s reads as one name; write a list as [a, b], or put the name in quotes", quote(item.text))
		}
		names = append(names, item.text)
	})
	return names
}

// name checks a name or glob. One that was pasted with curly quotes or an invisible character would match nothing,
// and its rule would not hold.
func (c *compiler) name(n *node, path string) bool {
	if _, ok := c.text(n, path); !ok {
		return false
	}
	isStray := func(r rune) bool { return !unicode.IsPrint(r) || strings.ContainsRune("“”„‘’«»`", r) }
	switch stray := strings.IndexFunc(n.text, isStray); {
	case n.text == "":
		c.addf(n.at, path, "the name is empty")
	case len(n.text) > maxNameSize:
		c.addf(n.at, path, msgLongName)
	case stray >= 0 && !n.quoted:
		c.addf(n.at, path, "the name holds %#U; remove it, or put the name in straight quotes", []rune(n.text[stray:])[0])
	default:
		return true
	}
	return false
}
