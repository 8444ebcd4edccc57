package policy

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/toolgate/toolgate/internal/policy/expr"
)

// WarningKind says what a Warning is about.
type WarningKind string

// The kinds of warning.
const (
	UnknownTool     WarningKind = "unknown_tool"
	UnknownArgument WarningKind = "unknown_argument"
	Unreachable     WarningKind = "unreachable"
)

// Warning is a part of a valid policy that probably does not do what its author meant.
type Warning struct {
	Kind    WarningKind `json:"kind" enum:"unknown_tool,unknown_argument,unreachable"`
	Field   string      `json:"field" example:"tools.pve_stop_vm[1]"`
	Message string      `json:"message"`
	Line    int         `json:"line"`
	Column  int         `json:"column"`
}

func (w Warning) String() string {
	return Error{Line: w.Line, Column: w.Column, Path: w.Field, Message: w.Message}.Error()
}

// Warnings returns at most 100 warnings, by position. With no tools, it gives those that need none.
func (s *Source) Warnings(tools Toolset) []Warning {
	r := review{Source: s, tools: tools, warned: map[string]bool{}}
	if len(tools.tools) > 0 {
		r.unknownTools()
	}
	r.unreachableRules()
	r.unknownArguments()
	slices.SortStableFunc(r.warnings, func(a, b Warning) int {
		return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
	return r.warnings
}

type review struct {
	*Source
	tools    Toolset
	warnings []Warning
	warned   map[string]bool // the entries in tools that one warning has already said enough about
}

func (r *review) full() bool {
	return len(r.warnings) == maxErrors
}

func (r *review) warnf(kind WarningKind, at position, field, format string, args ...any) {
	if !r.full() {
		r.warnings = append(r.warnings, Warning{kind, field, fmt.Sprintf(format, args...), at.line, at.column})
	}
}

func (r *review) unknownTools() {
	names := slices.Sorted(maps.Keys(r.tools.byName))
	check := func(name *node, field string) {
		switch {
		case r.full() || r.tools.has(name.text):
			return
		case !IsGlob(name.text):
			r.warnf(UnknownTool, name.at, field, "the server has no tool %s%s", quote(name.text), didYouMean(name.text, names))
		case !slices.ContainsFunc(names, func(tool string) bool { return matchGlob(name.text, tool) }):
			r.warnf(UnknownTool, name.at, field, "none of the server's tools matches %s", quote(name.text))
		default:
			return
		}
		r.warned[field] = true
	}
	eachName(r.doc.root.get("hide"), func(name *node) { check(name, "hide") })
	for _, e := range r.entries("tools") {
		check(e.key, fieldPath("tools", e.key.text))
	}
}

// didYouMean names the nearest choice, unless even that shares too little with word.
func didYouMean(word string, choices []string) string {
	const longest = 64
	nearest, least := "", (len(word)+1)/2
	for _, choice := range choices {
		if max(len(word), len(choice)) > longest || len(choice)-len(word) >= least || len(word)-len(choice) >= least {
			continue
		}
		if distance := levenshtein.ComputeDistance(fold(word), fold(choice)); distance < least {
			nearest, least = choice, distance
		}
	}
	if nearest == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %s?", quote(nearest))
}

func (r *review) unreachableRules() {
	met := map[string]bool{}
	for _, tool := range r.tools.tools {
		for _, candidate := range r.candidates(tool.Tool) {
			met[candidate.name] = true
		}
	}
	globs, catchAll := map[string][]rule{}, ""
	for _, g := range slices.Concat(r.globs...) {
		if globs[g.pattern] = g.rules; strings.Trim(g.pattern, "*") == "" && slices.ContainsFunc(g.rules, rule.settles) {
			catchAll = g.pattern
		}
	}
	for _, e := range r.entries("tools") {
		name, field := e.key.text, fieldPath("tools", e.key.text)
		rules := append(globs[name], r.exact[name]...) //nolint:gocritic // one of the two is empty
		// A denial that stands behind hide or behind other rules is a backstop, and does no harm.
		backstop := rules[0].settles() && rules[0].action == Deny
		switch {
		case r.warned[field]:
		case !backstop && (r.hide.exact[name] || slices.Contains(r.hide.globs, name) || !IsGlob(name) && r.hide.match(name)):
			r.warnf(Unreachable, e.key.at, field, "this is never asked, because hide covers it")
		case IsGlob(name) && len(r.tools.tools) > 0 && !met[rules[0].name] && (!backstop || name != catchAll):
			r.warnf(Unreachable, e.key.at, field, "no tool that the server has gets this far: more specific rules decide all that it matches")
		case r.onlyLimited(name):
			r.warnf(Unreachable, e.key.at, field, `a limit alone allows nothing, so the default denies every call; add "action: allow"`)
		default:
			r.overshadowed(rules)
		}
	}
	for _, e := range r.entries("categories") {
		if catchAll != "" {
			r.warnf(Unreachable, e.key.at, fieldPath("categories", e.key.text), "this is never asked, because tools.%s decides every call first", catchAll)
		} else {
			r.overshadowed(r.categories[e.key.text])
		}
	}
}

// onlyLimited reports whether the default denies a tool of the server's, for all that its rules add limits.
func (r *review) onlyLimited(name string) bool {
	return r.fallback != nil && r.fallback.action == Deny && r.tools.has(name) &&
		!slices.ContainsFunc(r.candidates(r.tools.Tool(name)), func(candidate rule) bool { return candidate.decides })
}

// overshadowed warns of each rule in a list whose every call is decided further up.
func (r *review) overshadowed(rules []rule) {
	decided := map[string]*patterns{} // by condition, the agents that a rule so far decides for
	for _, candidate := range rules {
		agents := cmp.Or(candidate.agents, &everyone)
		if agents.within(decided[""]) || agents.within(decided[candidate.when]) {
			r.warnf(Unreachable, r.rules[candidate.name].at, candidate.name, "this rule is never reached: those above it decide every call that it selects")
		} else if candidate.decides {
			decided[candidate.when] = decided[candidate.when].plus(agents)
		}
	}
}

// reading is an expression in a rule, with the tools whose calls it is evaluated on.
type reading struct {
	rule, key string
	expr      *expr.Expr
}

func (r *review) unknownArguments() {
	var readings []reading
	readers := map[reading][]KnownTool{}
	for _, tool := range r.tools.tools {
		if r.hidesByName(tool.Tool) {
			continue
		}
		for _, read := range r.readings(tool.Tool) {
			if readers[read] == nil {
				readings = append(readings, read)
			}
			readers[read] = append(readers[read], tool)
		}
	}
	declared := map[string][]string{} // no entry for a tool that may take any argument
	for _, tool := range r.tools.tools {
		if len(readings) == 0 {
			break
		}
		if properties, complete := tool.arguments(); complete {
			declared[tool.Name] = slices.Sorted(maps.Keys(properties))
		}
	}
	for _, read := range readings {
		for _, argument := range read.expr.Arguments() {
			lacking := slices.DeleteFunc(slices.Clone(readers[read]), func(tool KnownTool) bool {
				names, complete := declared[tool.Name]
				return !complete || slices.Contains(names, argument)
			})
			// An expression that asks whether the argument is there expects some tools to lack it.
			if len(lacking) == 0 || len(lacking) < len(readers[read]) && read.expr.Tests(argument) || r.full() {
				continue
			}
			at := cmp.Or(r.rules[read.rule], r.doc.root).get(read.key).at
			tool := lacking[0].Name
			r.warnf(UnknownArgument, at, read.field(), "%s has no argument %s%s", quote(tool), quote(argument), didYouMean(argument, declared[tool]))
		}
	}
}

func (read reading) field() string {
	if read.rule == ruleAllTools {
		return read.rule
	}
	return fieldPath(read.rule, read.key)
}

func (r *review) readings(tool Tool) (readings []reading) {
	limits := slices.Clone(r.limits)
	for _, candidate := range r.candidates(tool) {
		if limits = append(limits, candidate.limits...); candidate.when != "" {
			readings = append(readings, reading{candidate.name, "when", r.conditions[candidate.when]})
		}
	}
	for _, l := range limits {
		if l.Measure != "" {
			readings = append(readings, reading{l.Rule, "rate_limit", r.costs[l.Measure]})
		}
	}
	return readings
}
