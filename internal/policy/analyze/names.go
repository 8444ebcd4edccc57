package analyze

import (
	"maps"
	"slices"
	"strings"

	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/internal/policy/syntax"
)

// Names are what an organisation has for rules to select.
type Names struct {
	Servers []string // the slugs of those that the policy governs
	People  []string // the members' emails
	Groups  []string
	Labels  []string // that other policies add to tools
}

func (l *linter) unknownNames(known Names) {
	const noGroup = "%s matches no group, so nobody is in it%s"
	folded := make([]string, len(known.Groups))
	for i, group := range known.Groups {
		folded[i] = policy.FoldGroup(group)
	}
	for _, rule := range slices.Sorted(maps.Keys(l.RuleNodes)) {
		node := l.RuleNodes[rule]
		check := func(kind WarningKind, key, name string, at syntax.Position, names []string, format string) {
			if !l.full() && !slices.ContainsFunc(names, func(existing string) bool { return policy.MatchGlob(name, existing) }) {
				l.warnf(kind, at, syntax.FieldPath(rule, key), format, syntax.Quote(name), didYouMean(name, names))
			}
		}
		syntax.EachName(node.Get("servers"), func(name *syntax.Node) {
			if len(known.Servers) > 0 {
				check(UnknownServer, "servers", name.Text, name.At, known.Servers, "%s matches no server that this policy governs%s")
			}
		})
		syntax.EachName(node.Get("people"), func(name *syntax.Node) {
			check(UnknownPerson, "people", strings.ToLower(name.Text), name.At, known.People, "%s matches no member of the organisation%s")
		})
		syntax.EachName(node.Get("groups"), func(name *syntax.Node) {
			check(UnknownGroup, "groups", policy.FoldGroup(name.Text), name.At, folded, noGroup)
		})
		for _, name := range l.GroupsInCondition(rule) {
			check(UnknownGroup, "when", name, node.Get("when").At, known.Groups, noGroup)
		}
	}
}
