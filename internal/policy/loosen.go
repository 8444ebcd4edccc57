package policy

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// LooseningKind says how a Loosening lets more through.
type LooseningKind string

// The kinds of loosening.
const (
	LooserMode     LooseningKind = "mode"
	LooserOnChange LooseningKind = "on_change"
	LooserMethod   LooseningKind = "method"
	LooserAction   LooseningKind = "action"
	LooserLimit    LooseningKind = "limit"
	NotCompared    LooseningKind = "not_compared"
)

// Loosening is one way in which a policy may let through what another stops.
type Loosening struct {
	Kind    LooseningKind `json:"kind" enum:"mode,on_change,method,action,limit,not_compared"`
	Tool    string        `json:"tool,omitzero" doc:"Absent unless it is about one tool by name"`
	Message string        `json:"message"`
}

// These bound a comparison, in rules tried. What they cut short is reported as not compared.
const (
	maxToolComparison = 1 << 18
	maxComparison     = 1 << 24
)

// Loosenings lists what after may let through that before stops. It takes differently written conditions and agent
// globs to be unrelated, so it errs towards reporting. It passes over calls on which a condition cannot be evaluated.
func Loosenings(before, after *Policy, tools Toolset) []Loosening {
	c := comparison{before: before.Enforced(), after: after.Enforced(), said: map[string]bool{}}
	if after.shadow && !before.shadow {
		c.report(LooserMode, "", "Shadow mode is turned on: rules and limits will stop nothing.")
	}
	if before.blocksChanges && !after.blocksChanges {
		c.report(LooserOnChange, "", "Tools that are new or changed are no longer blocked.")
	}
	for _, m := range slices.Concat(before.methods, after.methods) {
		if before.DecideMethod(m.pattern).Action == Deny && after.DecideMethod(m.pattern).Action == Allow {
			c.report(LooserMethod, "", fmt.Sprintf("The method %s goes from denied to allowed.", m.pattern))
		}
	}
	c.globs = len(slices.Concat(before.globs...)) + len(slices.Concat(after.globs...)) + len(before.hide.globs) + len(after.hide.globs)
	for _, s := range subjects(before, after, tools) {
		if c.work > maxComparison {
			c.report(NotCompared, "", "The policies are too large to compare in full.")
			break
		}
		c.compare(s)
	}
	return c.found
}

// subject is a tool to compare two policies on, or a stand-in for tools that neither names and the server may gain.
type subject struct {
	Tool
	standsFor string
}

func subjects(before, after *Policy, tools Toolset) (all []subject) {
	for _, tool := range tools.tools {
		// What a changed tool gets once it is accepted is the most that it can get by name.
		accepted := tool.Tool
		accepted.Changed = false
		all = append(all, subject{Tool: accepted})
	}
	names, globs := map[string]bool{}, map[string]bool{}
	for _, p := range []*Policy{before, after} {
		maps.Copy(names, p.named)
		for _, g := range slices.Concat(p.globs...) {
			globs[g.pattern] = true
		}
		for _, glob := range p.hide.globs {
			globs[glob] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		if !tools.has(name) {
			all = append(all, subject{Tool: Tool{Name: name}})
		}
	}
	const unnamed = "\x00" // no rule can spell it
	for _, category := range slices.Backward(categories.known) {
		label := "Any other " + category + " tool"
		if category == unknownCategory {
			label = "Any other tool"
		}
		all = append(all, subject{Tool{Name: unnamed, Category: category}, label})
	}
	for _, glob := range slices.Sorted(maps.Keys(globs)) {
		name := strings.NewReplacer("*", unnamed, "?", unnamed).Replace(glob)
		all = append(all, subject{Tool{Name: name}, "Any other tool that matches " + glob})
	}
	return all
}

type comparison struct {
	before, after *Policy
	globs, work   int
	found         []Loosening
	said          map[string]bool
}

func (c *comparison) report(kind LooseningKind, tool, message string) {
	if c.first(message) {
		c.found = append(c.found, Loosening{Kind: kind, Tool: tool, Message: message})
	}
}

func (c *comparison) first(key string) bool {
	seen := c.said[key]
	c.said[key] = true
	return !seen
}

// compare tries a tool for each agent that a rule names and for any other, with conditions going every way.
func (c *comparison) compare(s subject) {
	was, is := c.before.candidates(s.Tool), c.after.candidates(s.Tool)
	step := 1 + c.globs + len(was) + len(is)
	if c.work += step; reflect.DeepEqual(c.before.bearingOn(s.Tool), c.after.bearingOn(s.Tool)) {
		return
	}
	agents := map[string]bool{"": true}
	for _, r := range slices.Concat(was, is) {
		if r.agents != nil {
			maps.Copy(agents, r.agents.exact)
		}
	}
	name, label := s.Name, cmp.Or(s.standsFor, s.Name)
	if s.standsFor != "" {
		name = ""
	}
	var findings []finding
	tried, budget := 0, c.work+maxToolComparison
	for _, agent := range slices.Sorted(maps.Keys(agents)) {
		for guess := (supposition{agent: agent}); ; {
			if c.work += step; c.work > budget {
				c.report(NotCompared, name, label+" has too many rules to compare in full.")
				return
			}
			findings = append(findings, looser(guess.decide(c.before, s.Tool), guess.decide(c.after, s.Tool))...)
			if tried++; !guess.next() {
				break
			}
		}
	}
	times := map[string]int{}
	for _, f := range findings {
		times[f.text]++
	}
	for _, f := range findings {
		switch {
		case f.allTools:
			c.report(f.kind, "", "Across all tools: "+f.text+".")
		case s.standsFor != "" && !c.first(f.rules+f.text):
		case times[f.text] < tried:
			c.report(f.kind, name, label+", for some agents or arguments: "+f.text+".")
		default:
			c.report(f.kind, name, label+": "+f.text+".")
		}
	}
}

// bearing is all that a policy's answers about one tool depend on.
type bearing struct {
	hidden           bool
	method, fallback *rule
	exact            int
	tiers            []tier
	limits           []Limit
}

func (p *Policy) bearingOn(tool Tool) bearing {
	tiers, _ := p.tiers(tool)
	return bearing{p.Hides(tool), p.methodRule(methodToolsCall), p.fallback, len(p.exact[tool.Name]), tiers, p.limits}
}

// supposition is one way for a call to go: who makes it, and the answers to the questions that rules have asked.
type supposition struct {
	agent     string // empty for one that no rule names
	questions []string
	answers   map[string]bool
}

func (s *supposition) decide(p *Policy, tool Tool) Decision {
	w := walk{policy: p, call: Call{Tool: tool}, suppose: s.selects}
	return w.decide()
}

func (s *supposition) selects(sel selector) bool {
	switch {
	case sel.agents == nil:
	case s.agent != "" && !sel.agents.match(s.agent):
		return false
	case s.agent == "" && !slices.ContainsFunc(sel.agents.globs, func(glob string) bool { return glob == "*" || s.ask("agent "+glob) }):
		return false
	}
	return sel.when == "" || s.ask("when "+sel.when)
}

func (s *supposition) ask(question string) bool {
	if _, asked := s.answers[question]; !asked {
		if s.answers == nil {
			s.answers = map[string]bool{}
		}
		s.questions, s.answers[question] = append(s.questions, question), false
	}
	return s.answers[question]
}

// next turns the latest no into a yes and forgets what was asked after it. It reports false once all are yes.
func (s *supposition) next() bool {
	for i, question := range slices.Backward(s.questions) {
		if !s.answers[question] {
			s.questions, s.answers[question] = s.questions[:i+1], true
			return true
		}
		delete(s.answers, question)
	}
	return false
}

type finding struct {
	kind        LooseningKind
	rules, text string
	allTools    bool
}

var (
	laxity       = map[Action]int{Hide: 0, Deny: 1, RequireApproval: 2, Allow: 3}
	actionStates = map[Action]string{Hide: "hidden", Deny: "denied", RequireApproval: "held for approval", Allow: "allowed"}
)

func looser(was, is Decision) (findings []finding) {
	if laxity[is.Action] > laxity[was.Action] {
		text := "was " + actionStates[was.Action] + ", is now " + actionStates[is.Action]
		findings = append(findings, finding{kind: LooserAction, rules: was.Rule + " " + is.Rule, text: text})
	}
	if laxity[is.Action] < laxity[RequireApproval] {
		return findings
	}
	for _, l := range was.Limits {
		if !slices.ContainsFunc(is.Limits, l.keptBy) {
			findings = append(findings, finding{LooserLimit, l.Rule, "the limit of " + l.String() + " is raised or gone", l.Rule == ruleAllTools})
		}
	}
	return findings
}

var scopeWidths = map[Scope]int{PerSession: 0, PerAgent: 1, PerServer: 2}

// keptBy reports whether traffic that keeps to other cannot pass l.
func (l Limit) keptBy(other Limit) bool {
	mine, theirs := l.selector(), other.selector()
	countsAsMuch := theirs == mine || theirs == selectAllTools || theirs == selectAllAgents && mine != selectAllTools
	windows := int64((l.Window + other.Window - 1) / other.Window)
	return countsAsMuch && other.Measure == l.Measure && scopeWidths[other.Per] >= scopeWidths[l.Per] && other.Max <= l.Max/windows
}

// selector is the part of the counter that says which calls it counts.
func (l Limit) selector() string {
	return l.Counter[:strings.IndexAny(l.Counter, "$:")]
}
