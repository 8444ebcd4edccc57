package policy

import (
	"maps"
	"slices"
	"strings"

	"github.com/toolgate/toolgate/internal/policy/syntax"
)

// Person is the member behind an agent. The zero value is none, as with an agent's own key.
type Person struct {
	Email  string   // in lower case
	Groups []string // by name
}

// among is false for no person, even under "*".
func (p Person) among(people *Patterns) bool {
	return p.Email != "" && people.Match(p.Email)
}

func (p Person) inAny(groups *Patterns) bool {
	return slices.ContainsFunc(p.Groups, func(group string) bool { return groups.Match(FoldGroup(group)) })
}

// FoldGroup lowers ASCII letters alone, which is what tells an organisation's groups apart.
func FoldGroup(name string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r - 'A' + 'a'
		}
		return r
	}, name)
}

// groups reads the names and globs of the groups that a rule is about.
func (c *compiler) groups(n *syntax.Node, path string) (_ *Patterns, selector string) {
	if n.IsEmpty() {
		c.Addf(n.At, path, "no group is named; leave groups out to select every caller")
		return nil, ""
	}
	names := c.names(n, path)
	for i, name := range names {
		names[i] = FoldGroup(name)
	}
	return new(NewPatterns(names)), nameSelector(names)
}

// people reads the emails and globs that a rule is about, in any letter case.
func (c *compiler) people(n *syntax.Node, path string) (_ *Patterns, selector string) {
	if n.IsEmpty() {
		c.Addf(n.At, path, "no person is named; leave people out to select every caller")
		return nil, ""
	}
	emails := c.names(n, path)
	for i, email := range emails {
		emails[i] = strings.ToLower(email)
		if !CanMatchEmail(email) {
			c.Addf(n.At, path, `%s can match no email; write a whole address, or a glob such as "*@example.com"`, syntax.Quote(email))
		}
	}
	return new(NewPatterns(emails)), nameSelector(emails)
}

// CanMatchEmail reports whether text has the form of an address, or of a glob over addresses.
func CanMatchEmail(text string) bool {
	return (IsGlob(text) || strings.Contains(text, "@")) && strings.Trim(text, "@") == text && !strings.ContainsAny(text, " <>,")
}

// GroupsInCondition returns the groups that a rule's condition asks for by name.
func (s *Source) GroupsInCondition(rule string) []string {
	when := s.RuleNodes[rule].Get("when")
	if when == nil {
		return nil
	}
	return s.conditions[when.Text].Groups()
}

// LosesGroup reports whether a rule or an expression names a group, and would not if it were renamed.
func (s *Source) LosesGroup(oldName, newName string) (loses bool) {
	for _, rule := range s.RuleNodes {
		var names []string
		syntax.EachName(rule.Get("groups"), func(name *syntax.Node) { names = append(names, FoldGroup(name.Text)) })
		groups := NewPatterns(names)
		loses = loses || groups.Match(FoldGroup(oldName)) && !groups.Match(FoldGroup(newName))
	}
	for _, e := range slices.AppendSeq(slices.Collect(maps.Values(s.Conditions)), maps.Values(s.Costs)) {
		loses = loses || slices.Contains(e.Groups(), oldName) && !slices.Contains(e.Groups(), newName)
	}
	return loses
}
