package analyze

import (
	"fmt"
	"maps"
	"slices"

	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/internal/policy/argschema"
	"github.com/toolgate/toolgate/internal/policy/syntax"
	"github.com/toolgate/toolgate/internal/wire"
)

// compareArguments reports a changed constraint unless it is sure to be no wider.
func (c *comparison) compareArguments() {
	if c.before.ValidatesArguments && !c.after.ValidatesArguments {
		c.report(LooserArguments, "", "Arguments are no longer checked against each tool's input schema.")
	}
	for _, name := range slices.Sorted(maps.Keys(c.before.Constraints)) {
		was := c.before.Constraints[name]
		switch is, kept := c.after.Constraints[name]; {
		case !kept:
			c.report(LooserArguments, "", fmt.Sprintf("The argument %s is no longer constrained.", name))
		case is.Text != was.Text && !is.Schema.Within(was.Schema):
			c.report(LooserArguments, "", fmt.Sprintf("The constraint on the argument %s has changed, and may let other values through.", name))
		}
	}
}

// toolArgument is an argument as one tool declares it.
type toolArgument struct {
	argschema.Argument
	tool string
}

// misfitConstraints warns of a constraint that applies to no tool, or that denies what a tool's own schema asks for.
func (l *linter) misfitConstraints() {
	if len(l.Constraints) == 0 || len(l.tools.All()) == 0 {
		return
	}
	byFolded, names := map[string][]toolArgument{}, map[string]bool{}
	for _, tool := range l.tools.All() {
		definition, _ := wire.ParseObject(tool.Definition)
		for _, argument := range argschema.Declared(definition.Get("inputSchema")) {
			folded := wire.FoldCase(argument.Name)
			byFolded[folded], names[argument.Name] = append(byFolded[folded], toolArgument{argument, tool.Name}), true
		}
	}
	choices := slices.Sorted(maps.Keys(names))
	for _, e := range l.Section(policy.RuleArguments) {
		name, field := e.Key.Text, syntax.FieldPath(policy.RuleArguments, e.Key.Text)
		if !names[name] {
			l.warnf(UnknownArgument, e.Key.At, field, "none of the server's tools lists an argument %s%s", syntax.Quote(name), didYouMean(name, choices))
			continue
		}
		allowed := argschema.Describe(name, []byte(l.Constraints[name].Text)).Types
		for _, use := range byFolded[wire.FoldCase(name)] {
			if _, constrained := l.Constraints[use.Name]; !constrained {
				l.warnf(ArgumentConflict, e.Key.At, field, "%s spells it %s, which this denies; constrain that spelling too", syntax.Quote(use.tool), syntax.Quote(use.Name))
				break
			}
			if use.Name == name && !overlap(use.Types, allowed) {
				l.warnf(ArgumentConflict, e.Key.At, field, "%s gives it the type %s, which this denies", syntax.Quote(use.tool), syntax.Quote(use.Types[0]))
				break
			}
		}
	}
}

// overlap reports whether some value has a type in both lists. An empty list is any type.
func overlap(a, b []string) bool {
	numeric := func(t string) bool { return t == "number" || t == "integer" }
	return len(a) == 0 || len(b) == 0 || slices.ContainsFunc(a, func(t string) bool {
		return slices.Contains(b, t) || numeric(t) && slices.ContainsFunc(b, numeric)
	})
}
