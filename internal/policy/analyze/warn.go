// Package analyze reviews a valid policy before it is saved. Warnings finds what its author probably did not mean, and
// Loosenings finds what it lets through that the policy before it stops.
package analyze

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/agnivade/levenshtein"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/internal/policy/expr"
	"github.com/toolgate/toolgate/internal/policy/syntax"
	"github.com/toolgate/toolgate/internal/wire"
)

// WarningKind says what a Warning is about.
type WarningKind string

// The kinds of warning.
const (
	UnknownTool      WarningKind = "unknown_tool"
	UnknownServer    WarningKind = "unknown_server"
	UnknownPerson    WarningKind = "unknown_person"
	UnknownGroup     WarningKind = "unknown_group"
	UnknownLabel     WarningKind = "unknown_label"
	UnknownArgument  WarningKind = "unknown_argument"
	ArgumentConflict WarningKind = "argument_conflict"
	Unreachable      WarningKind = "unreachable"
)

// Warning is a part of a valid policy that probably does not do what its author meant.
type Warning struct {
	Kind    WarningKind `json:"kind" enum:"unknown_tool,unknown_server,unknown_person,unknown_group,unknown_label,unknown_argument,argument_conflict,unreachable"`
	Field   string      `json:"field" example:"tools.pve_stop_vm[1]"`
	Message string      `json:"message"`
	Line    int         `json:"line"`
	Column  int         `json:"column"`
}

func (w Warning) String() string {
	return syntax.Error{Line: w.Line, Column: w.Column, Path: w.Field, Message: w.Message}.Error()
}

const maxWarnings = 100

// Warnings returns at most 100 warnings, by position. The tools are those of the servers that the policy
// governs. Without them, or with nil names, it gives the warnings that need none.
func Warnings(s *policy.Source, tools policy.ServerTools, names *Names) []Warning {
	l := linter{Source: s, tools: tools, warned: map[string]bool{}}
	if len(tools.All()) > 0 {
		l.unknownTools()
	}
	if names != nil {
		l.unknownNames(*names)
	}
	l.unknownLabels(names)
	if s.OfOrganization() {
		// Its rules also wait for servers to come, so that today's tools do not get to one says little.
		l.tools = policy.ServerTools{}
	}
	l.unreachableRules()
	for _, entry := range slices.Concat(s.Resources.Entries, s.Prompts.Entries) {
		l.neverReached(entry.Rules, nil)
	}
	l.unknownArguments()
	l.misfitConstraints()
	slices.SortStableFunc(l.warnings, func(a, b Warning) int {
		return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
	return l.warnings
}

// linter gathers the warnings about one policy.
type linter struct {
	*policy.Source
	tools    policy.ServerTools
	warnings []Warning
	warned   map[string]bool // the entries in tools that one warning has already said enough about
}

func (l *linter) full() bool {
	return len(l.warnings) == maxWarnings
}

func (l *linter) warnf(kind WarningKind, at syntax.Position, field, format string, args ...any) {
	if !l.full() {
		l.warnings = append(l.warnings, Warning{kind, field, fmt.Sprintf(format, args...), at.Line, at.Column})
	}
}

func (l *linter) unknownTools() {
	names := toolNames(l.tools)
	lacks, noneMatches := "the server has no tool %s%s", "none of the server's tools matches %s"
	if l.OfOrganization() {
		lacks, noneMatches = "no server has a tool %s%s", "no server has a tool that matches %s"
	}
	check := func(name *syntax.Node, field string) {
		switch {
		case l.full() || l.tools.Has(name.Text):
			return
		case !policy.IsGlob(name.Text):
			l.warnf(UnknownTool, name.At, field, lacks, syntax.Quote(name.Text), didYouMean(name.Text, names))
		case !slices.ContainsFunc(names, func(tool string) bool { return policy.MatchGlob(name.Text, tool) }):
			l.warnf(UnknownTool, name.At, field, noneMatches, syntax.Quote(name.Text))
		default:
			return
		}
		l.warned[field] = true
	}
	syntax.EachName(l.Document.Root.Get("hide"), func(name *syntax.Node) { check(name, "hide") })
	for _, e := range l.Section("tools") {
		check(e.Key, syntax.FieldPath("tools", e.Key.Text))
	}
	checkUnlessRead := func(name *syntax.Node, field string) {
		if !slices.ContainsFunc(policy.ReadsAsTools(), func(read policy.Tool) bool { return policy.MatchGlob(name.Text, read.Name) }) {
			check(name, field)
		}
	}
	for _, e := range l.Section("labels") {
		checkUnlessRead(e.Key, syntax.FieldPath("labels", e.Key.Text))
	}
	for _, rule := range l.Inspect {
		syntax.EachName(l.RuleNodes[rule.Name].Get("tools"), func(name *syntax.Node) { checkUnlessRead(name, syntax.FieldPath(rule.Name, "tools")) })
	}
}

func toolNames(tools policy.ServerTools) (names []string) {
	for _, tool := range tools.All() {
		names = append(names, tool.Name)
	}
	slices.Sort(names)
	return names
}

// didYouMean names the nearest choice, unless even that shares too little with word.
func didYouMean(word string, choices []string) string {
	const longest = 64
	nearest, least := "", (len(word)+1)/2
	for _, choice := range choices {
		if max(len(word), len(choice)) > longest || len(choice)-len(word) >= least || len(word)-len(choice) >= least {
			continue
		}
		if distance := levenshtein.ComputeDistance(wire.Fold(word), wire.Fold(choice)); distance < least {
			nearest, least = choice, distance
		}
	}
	if nearest == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %s?", syntax.Quote(nearest))
}

// exprUse is an expression in a rule, with the tools whose calls it is evaluated on.
type exprUse struct {
	rule, key string
	expr      *expr.Expr
}

func (l *linter) unknownArguments() {
	var uses []exprUse
	toolsOf := map[exprUse][]policy.KnownTool{}
	for _, tool := range l.tools.All() {
		if l.HidesByName(tool.Tool) {
			continue
		}
		for _, use := range l.exprUses(tool.Tool) {
			if toolsOf[use] == nil {
				uses = append(uses, use)
			}
			toolsOf[use] = append(toolsOf[use], tool)
		}
	}
	declared := map[string][]string{} // no entry for a tool that may take any argument
	for _, tool := range l.tools.All() {
		if len(uses) == 0 {
			break
		}
		if properties, complete := declaredArguments(tool); complete {
			declared[tool.Name] = slices.Sorted(maps.Keys(properties))
		}
	}
	for _, use := range uses {
		for _, argument := range use.expr.Arguments() {
			lacking := slices.DeleteFunc(slices.Clone(toolsOf[use]), func(tool policy.KnownTool) bool {
				names, complete := declared[tool.Name]
				return !complete || slices.Contains(names, argument)
			})
			// An expression that asks whether the argument is there expects some tools to lack it.
			if len(lacking) == 0 || len(lacking) < len(toolsOf[use]) && use.expr.Tests(argument) || l.full() {
				continue
			}
			at := cmp.Or(l.RuleNodes[use.rule], l.Document.Root).Get(use.key).At
			tool := lacking[0].Name
			l.warnf(UnknownArgument, at, use.field(), "%s has no argument %s%s", syntax.Quote(tool), syntax.Quote(argument), didYouMean(argument, declared[tool]))
		}
	}
}

func (use exprUse) field() string {
	if use.rule == policy.RuleAllTools {
		return use.rule
	}
	return syntax.FieldPath(use.rule, use.key)
}

func (l *linter) exprUses(tool policy.Tool) (uses []exprUse) {
	limits := slices.Clone(l.Limits)
	for _, candidate := range l.Candidates(tool) {
		if limits = append(limits, candidate.Limits...); candidate.When != "" {
			uses = append(uses, exprUse{candidate.Name, "when", l.Conditions[candidate.When]})
		}
	}
	for _, limit := range limits {
		if limit.Measure != "" {
			uses = append(uses, exprUse{limit.Rule, "rate_limit", l.Costs[limit.Measure]})
		}
	}
	return uses
}

// declaredArguments returns the properties of the tool's input schema, unless the schema allows for others than those.
func declaredArguments(t policy.KnownTool) (properties map[string]jsontext.Value, complete bool) {
	var definition struct {
		Schema map[string]jsontext.Value `json:"inputSchema"`
	}
	if json.Unmarshal(t.Definition, &definition) != nil || json.Unmarshal(definition.Schema["properties"], &properties) != nil {
		return nil, false
	}
	for _, opening := range []string{"$ref", "allOf", "anyOf", "oneOf", "then", "patternProperties", "additionalProperties"} {
		if value, given := definition.Schema[opening]; given && value.Kind() != 'f' {
			return nil, false
		}
	}
	return properties, true
}
