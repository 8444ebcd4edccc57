package policy

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/toolgate/toolgate/internal/policy/syntax"
	"github.com/toolgate/toolgate/internal/wire"
)

var (
	methodKeys    = syntax.Keys("action", "reason")
	methodActions = syntax.Words("action", "allow", "deny")
)

// MethodRule is one entry under methods.
type MethodRule struct {
	Rule
	Pattern  string // its methodKey
	literals int    // an exact name outranks every glob
}

// DecideMethod answers a JSON-RPC method as a whole: Allow unless an entry under methods denies it. Allowing tools/call
// allows no tool: Decide still judges each call.
func (p *Policy) DecideMethod(method string) Decision {
	if r := p.methodRule(method); r != nil {
		return p.decision(&r.Rule, nil)
	}
	return p.decision(noOpinion, nil)
}

// DecideServerRequest is DecideMethod for what a server asks of a client. Only an entry that
// names it counts, as roots/* does: a wider glob such as * or */list is about what clients send.
func (p *Policy) DecideServerRequest(method string) Decision {
	if len(p.serverMethods) == 0 {
		return Decision{Action: Allow}
	}
	return (&Policy{Methods: p.serverMethods, shadow: p.shadow, ofOrg: p.ofOrg}).DecideMethod(method)
}

// namingServerRequests returns the entries that start as one of a server's requests does.
func namingServerRequests(entries []MethodRule) (named []MethodRule) {
	for _, entry := range entries {
		if slices.ContainsFunc(wire.ServerRequests[:], func(method string) bool { return strings.HasPrefix(entry.Pattern, strings.Split(method, "/")[0]) }) {
			named = append(named, entry)
		}
	}
	return named
}

// DeniesServerRequests reports whether the policy denies roots, sampling or elicitation.
func (p *Policy) DeniesServerRequests() bool {
	return slices.ContainsFunc(wire.ServerRequests[:], func(method string) bool { return p.DecideServerRequest(method).Action == Deny })
}

// methodRule returns the entry that decides a method, or nil. A lenient server might take the method for its folded
// form, so a denial of that holds too. Entries are not folded, since that would widen those that allow.
func (p *Policy) methodRule(method string) *MethodRule {
	if len(p.Methods) == 0 {
		return nil
	}
	if r := p.firstMethodRule(wire.Fold(method)); r != nil && r.Action == Deny {
		return r
	}
	return p.firstMethodRule(methodKey(method))
}

// methodKey is a method without what the format says does not count: letter case and surrounding white space.
func methodKey(method string) string {
	// JavaScript's trim also takes the byte order mark for white space.
	return wire.FoldCase(strings.TrimFunc(method, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' }))
}

func (p *Policy) firstMethodRule(method string) *MethodRule {
	for i := range p.Methods {
		if m := &p.Methods[i]; MatchGlob(m.Pattern, method) {
			return m
		}
	}
	return nil
}

// methods returns the entries in the order to ask them: the most specific first, and among equals the denials.
func (c *compiler) methods(n *syntax.Node, path string) []MethodRule {
	if n.Kind != syntax.Map && n.Kind != syntax.Null {
		c.Addf(n.At, path, `expected a map from methods to actions, such as "resources/read: deny", found %s`, n.Describe())
	}
	var rules []MethodRule
	written := map[string]string{}
	for _, e := range n.Entries {
		name, methodPath := e.Key.Text, syntax.FieldPath(path, e.Key.Text)
		m := MethodRule{Rule: c.methodRule(e.Value, methodPath), Pattern: methodKey(name), literals: math.MaxInt}
		if IsGlob(name) {
			m.literals = countLiterals(m.Pattern)
		}
		switch earlier, repeated := written[m.Pattern]; {
		case !c.Name(e.Key, methodPath):
		case m.Pattern == "":
			c.Addf(e.Key.At, methodPath, "the name is empty")
		case repeated:
			c.Addf(e.Key.At, methodPath, "this repeats %s; letter case and surrounding spaces do not count in a method", syntax.Quote(earlier))
		}
		written[m.Pattern] = name
		rules = append(rules, m)
	}
	slices.SortFunc(rules, func(a, b MethodRule) int {
		return cmp.Or(cmp.Compare(b.literals, a.literals), cmp.Compare(a.Action, b.Action), cmp.Compare(a.Pattern, b.Pattern))
	})
	return rules
}

func (c *compiler) methodRule(n *syntax.Node, path string) Rule {
	r := Rule{Name: path, Decides: true}
	set := func(key string, value *syntax.Node, path string) {
		switch {
		case key == "action":
			r.Action = actionsByName[c.Word(value, path, methodActions)]
		case value.Kind != syntax.Null:
			r.reason, _ = c.Text(value, path)
		}
	}
	switch {
	case n.Kind == syntax.Scalar:
		set("action", n, path)
	case n.IsEmpty(), c.Fields(n, path, methodKeys, set) && n.Get("action") == nil:
		c.Addf(n.At, path, "the method needs an action: allow or deny")
	}
	return r
}
