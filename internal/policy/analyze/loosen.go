package analyze

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/internal/wire"
)

// LooseningKind says how a Loosening lets more through.
type LooseningKind string

// The kinds of loosening.
const (
	LooserMode       LooseningKind = "mode"
	LooserOnChange   LooseningKind = "on_change"
	LooserMethod     LooseningKind = "method"
	LooserAction     LooseningKind = "action"
	LooserLimit      LooseningKind = "limit"
	LooserArguments  LooseningKind = "arguments"
	LooserFlow       LooseningKind = "flow"
	LooserLabel      LooseningKind = "label"
	LooserInspection LooseningKind = "inspection"
	NotCompared      LooseningKind = "not_compared"
)

// Loosening is one way in which a policy may let through what another stops.
type Loosening struct {
	Kind    LooseningKind `json:"kind" enum:"mode,on_change,method,action,limit,arguments,flow,label,inspection,not_compared"`
	Tool    string        `json:"tool,omitzero" doc:"Absent unless it is about one tool by name"`
	Message string        `json:"message"`
}

// These bound a comparison, in rules tried. What they cut short is reported as not compared.
const (
	maxToolComparison = 1 << 18
	maxComparison     = 1 << 24
)

// Loosenings lists what after may let through that before stops. It takes differently written conditions and
// globs to be unrelated, so it errs towards reporting. It passes over calls on which a condition cannot be evaluated.
func Loosenings(before, after *policy.Policy, tools policy.ServerTools) []Loosening {
	c := comparison{before: before.Enforced(), after: after.Enforced(), said: map[string]bool{}}
	if after.Shadow() && !before.Shadow() {
		c.report(LooserMode, "", "Shadow mode is turned on: rules and limits will stop nothing.")
	}
	if before.BlocksChanges && !after.BlocksChanges {
		c.report(LooserOnChange, "", "Tools that are new or changed are no longer blocked.")
	}
	c.compareArguments()
	c.compareFlows()
	c.compareInspection()
	c.compareLabels(tools)
	for _, m := range slices.Concat(before.Methods, after.Methods) {
		if before.DecideMethod(m.Pattern).Action == policy.Deny && after.DecideMethod(m.Pattern).Action == policy.Allow {
			c.report(LooserMethod, "", fmt.Sprintf("The method %s goes from denied to allowed.", m.Pattern))
		}
	}
	for _, method := range wire.ServerRequests {
		if before.DecideServerRequest(method).Action == policy.Deny && after.DecideServerRequest(method).Action == policy.Allow {
			c.report(LooserMethod, "", fmt.Sprintf("The server may now send %s to clients.", method))
		}
	}
	c.compareReads(wire.MethodResourcesRead, "resource")
	c.compareReads(wire.MethodPromptsGet, "prompt")
	c.globs = len(slices.Concat(before.Globs...)) + len(slices.Concat(after.Globs...)) + len(before.Hide.Globs) + len(after.Hide.Globs)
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
	policy.Tool
	standsFor string
}

func subjects(before, after *policy.Policy, tools policy.ServerTools) (all []subject) {
	for _, tool := range tools.All() {
		// What a changed tool gets once it is accepted is the most that it can get by name.
		all = append(all, subject{Tool: accepted(tool.Tool)})
	}
	known := len(all)
	names, globs := map[string]bool{}, map[string]bool{}
	for _, p := range []*policy.Policy{before, after} {
		maps.Copy(names, p.Hide.Exact)
		for name := range p.Exact {
			names[name] = true
		}
		for _, g := range slices.Concat(p.Globs...) {
			globs[g.Pattern] = true
		}
		for _, glob := range p.Hide.Globs {
			globs[glob] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		if !tools.Has(name) {
			all = append(all, subject{Tool: policy.Tool{Name: name}})
		}
	}
	const unnamed = "\x00" // no rule can spell it
	for _, category := range slices.Backward(policy.Categories.Words) {
		label := "Any other " + category + " tool"
		if category == policy.UnknownCategory {
			label = "Any other tool"
		}
		if category == policy.UnknownCategory && before.OfOrganization() {
			label = "Any tool that is new or has no class"
		}
		all = append(all, subject{policy.Tool{Name: unnamed, Category: category}, label})
	}
	for _, glob := range slices.Sorted(maps.Keys(globs)) {
		name := strings.NewReplacer("*", unnamed, "?", unnamed).Replace(glob)
		all = append(all, subject{policy.Tool{Name: name}, "Any other tool that matches " + glob})
	}
	if before.OfOrganization() {
		all = append(all[:known:known], byCategory(all[known:])...)
	}
	if before.Recommends || after.Recommends {
		all = append(all[:known:known], bySeverity(all[known:])...)
	}
	if before.Recommends && !before.BlocksChanges {
		// Only here does a tool get less, until it is accepted, than a tool of unknown class does.
		all = append(all, subject{policy.Tool{Name: unnamed, Changed: true}, "Any tool that is not accepted"})
		for _, s := range all[:known] {
			all = append(all, subject{policy.Tool{Name: s.Name, Changed: true}, s.Name + ", while it is not accepted"})
		}
	}
	return all
}

// byCategory tries a stand-in that has no class as each. To an organisation's policy, having none is the strictest case.
func byCategory(standIns []subject) (all []subject) {
	for _, s := range standIns {
		if s.Category != "" {
			all = append(all, s)
			continue
		}
		for _, s.Category = range policy.Categories.Words {
			all = append(all, s)
		}
	}
	return all
}

// bySeverity gives tools that the server may gain each severity in turn, beginning with their usual one.
func bySeverity(standIns []subject) []subject {
	var usual, others []subject
	for _, s := range standIns {
		for _, severity := range slices.Backward(policy.Severities) {
			variant := s
			variant.Severity = severity
			switch {
			case severity == policy.UsualSeverity(s.Category):
				usual = append(usual, variant.labelled())
			case s.Category != policy.UnknownCategory:
				others = append(others, variant.labelled())
			}
		}
	}
	return append(usual, others...)
}

func (s subject) labelled() subject {
	if s.standsFor != "" {
		s.standsFor += ", if of " + s.Severity + " severity"
	}
	return s
}

// comparison holds two policies against each other, tool by tool.
type comparison struct {
	before, after *policy.Policy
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

// compare tries a tool in every scenario that its rules can tell apart.
func (c *comparison) compare(s subject) {
	was, is := c.before.Candidates(s.Tool), c.after.Candidates(s.Tool)
	step := 1 + c.globs + len(was) + len(is)
	if c.work += step; reflect.DeepEqual(inputsOf(c.before, s.Tool), inputsOf(c.after, s.Tool)) {
		return
	}
	some := ", for some " + distinctions(slices.Concat(was, is)) + ": "
	name, label := s.Name, cmp.Or(s.standsFor, s.Name)
	if s.standsFor != "" {
		name = ""
	}
	var findings []finding
	tried, budget := 0, c.work+maxToolComparison
	for selects := range scenarios(slices.Concat(was, is)) {
		if c.work += step; c.work > budget {
			c.report(NotCompared, name, label+" has too many rules to compare in full.")
			return
		}
		findings = append(findings, looser(c.before.DecideAssuming(s.Tool, selects), c.after.DecideAssuming(s.Tool, selects))...)
		tried++
	}
	times := map[string]int{}
	for _, f := range findings {
		times[f.text]++
	}
	for _, f := range findings {
		switch {
		case f.allTools:
			c.report(f.kind, "", "Across all tools: "+f.text+".")
		case s.standsFor != "" && !c.first(f.rules+f.text+s.Severity+c.class(s)):
		case times[f.text] < tried:
			c.report(f.kind, name, label+some+f.text+".")
		default:
			c.report(f.kind, name, label+": "+f.text+".")
		}
	}
}

// distinctions words what the rules can tell calls apart by.
func distinctions(rules []policy.Rule) string {
	words := "agents"
	if slices.ContainsFunc(rules, func(r policy.Rule) bool { return r.Servers != nil }) {
		words = "servers, " + words
	}
	if slices.ContainsFunc(rules, func(r policy.Rule) bool { return r.People != nil || r.Groups != nil }) {
		words += ", people"
	}
	return words + " or arguments"
}

// class keeps the stand-ins of an organisation's policy apart, since a tool with no class meets the rules of every category.
func (c *comparison) class(s subject) string {
	if c.before.OfOrganization() {
		return s.Category
	}
	return ""
}

// toolInputs is all that a policy's answers about one tool depend on.
type toolInputs struct {
	hidden   bool
	method   policy.Decision
	fallback *policy.Rule
	exact    int
	tiers    []policy.Tier
	limits   []policy.Limit
}

func inputsOf(p *policy.Policy, tool policy.Tool) toolInputs {
	tiers, _ := p.Tiers(tool)
	return toolInputs{p.Hides(tool), p.DecideMethod(wire.MethodToolsCall), p.DefaultFor(tool), len(p.Exact[tool.Name]), tiers, p.Limits}
}

type finding struct {
	kind        LooseningKind
	rules, text string
	allTools    bool
}

var actionStates = map[policy.Action]string{policy.Hide: "hidden", policy.Deny: "denied", policy.RequireApproval: "held for approval", policy.Allow: "allowed"}

func looser(was, is policy.Decision) (findings []finding) {
	if is.Action.Strictness() < was.Action.Strictness() {
		text := "was " + actionStates[was.Action] + ", is now " + actionStates[is.Action]
		findings = append(findings, finding{kind: LooserAction, rules: was.Rule + " " + is.Rule, text: text})
	}
	if is.Action.Strictness() > policy.RequireApproval.Strictness() {
		return findings
	}
	for _, l := range was.Limits {
		if !slices.ContainsFunc(is.Limits, l.KeptBy) {
			findings = append(findings, finding{LooserLimit, l.Rule, "the limit of " + l.String() + " is raised or gone", strings.TrimPrefix(l.Rule, policy.OrgPrefix) == policy.RuleAllTools})
		}
	}
	return findings
}
