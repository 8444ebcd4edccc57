package policy

import (
	"cmp"
	"math"
	"slices"
)

const methodToolsCall = "tools/call"

var (
	methodKeys    = vocabulary{"key", []string{"action", "reason"}}
	methodActions = vocabulary{"action", []string{"allow", "deny"}}
)

// methodRule is one entry under methods.
type methodRule struct {
	rule
	pattern  string // folded
	literals int    // an exact name outranks every glob
}

// DecideMethod answers a JSON-RPC method as a whole: Allow unless an entry under methods denies it. Letter case and
// surrounding white space do not count, since a lenient server would ignore them too. Allowing tools/call allows no
// tool: Decide still judges each call.
func (p *Policy) DecideMethod(method string) Decision {
	d := Decision{Action: Allow}
	if r := p.methodRule(method); r != nil {
		d = r.decision()
	}
	d.Shadow = p.shadow
	return d
}

// methodRule returns the entry that decides a method, or nil.
func (p *Policy) methodRule(method string) *rule {
	if len(p.methods) > 0 {
		method = fold(method)
	}
	for i := range p.methods {
		if m := &p.methods[i]; matchGlob(m.pattern, method) {
			return &m.rule
		}
	}
	return nil
}

// methods returns the entries in the order to ask them: the most specific first, and among equals the denials.
func (c *compiler) methods(n *node, path string) []methodRule {
	if n.kind != kindMap && n.kind != kindNull {
		c.addf(n.at, path, `expected a map from methods to actions, such as "resources/read: deny", found %s`, n.describe())
	}
	var rules []methodRule
	written := map[string]string{}
	for _, e := range n.entries {
		name, methodPath := e.key.text, fieldPath(path, e.key.text)
		m := methodRule{rule: c.methodRule(e.value, methodPath), pattern: fold(name), literals: math.MaxInt}
		if IsGlob(name) {
			m.literals = countLiterals(m.pattern)
		}
		switch earlier, repeated := written[m.pattern]; {
		case !c.name(e.key, methodPath):
		case m.pattern == "":
			c.addf(e.key.at, methodPath, "the name is empty")
		case repeated:
			c.addf(e.key.at, methodPath, "this repeats %s; letter case and surrounding spaces do not count in a method", quote(earlier))
		}
		written[m.pattern] = name
		rules = append(rules, m)
	}
	slices.SortFunc(rules, func(a, b methodRule) int {
		return cmp.Or(cmp.Compare(b.literals, a.literals), cmp.Compare(a.action, b.action), cmp.Compare(a.pattern, b.pattern))
	})
	return rules
}

func (c *compiler) methodRule(n *node, path string) rule {
	r := rule{name: path, decides: true}
	set := func(key string, value *node, path string) {
		switch {
		case key == "action":
			r.action = actionsByName[c.word(value, path, methodActions)]
		case value.kind != kindNull:
			r.reason, _ = c.text(value, path)
		}
	}
	switch {
	case n.kind == kindScalar:
		set("action", n, path)
	case n.isEmpty(), c.fields(n, path, methodKeys, set) && n.get("action") == nil:
		c.addf(n.at, path, "the method needs an action: allow or deny")
	}
	return r
}
