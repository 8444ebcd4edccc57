// Package policy reads, edits and evaluates a server's policy.
//
// It is pure: it does no I/O and reads no clock, so the same call under the same policy always gets the same
// decision. A decision names the limits to charge; counting them is the caller's job. The zero Decision denies.
package policy

import (
	"strings"
	"time"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/policy/expr"
)

// MaxSize is the size of the largest policy, in bytes.
const MaxSize = 1 << 20

// maxNameSize bounds the work of matching a name, and the size of a counter. MCP advises 128 characters.
const maxNameSize = 1024

// The values of a policy's mode.
const (
	ModeEnforce = "enforce"
	ModeShadow  = "shadow"
)

// Action is what happens to a call. Those that a rule can name come strictest first.
type Action uint8

const (
	// Deny refuses the call. The tool stays listed, so that the agent learns the reason.
	Deny Action = iota
	// RequireApproval forwards the call once a person has approved it, if all its limits then have room.
	RequireApproval
	// Allow forwards the call if all its limits have room.
	Allow
	// Hide answers as if the tool did not exist.
	Hide
)

func (a Action) String() string {
	switch a {
	case Allow:
		return "allow"
	case RequireApproval:
		return "require_approval"
	case Hide:
		return "hide"
	default:
		return "deny"
	}
}

// Tool is what a policy knows of a tool.
type Tool struct {
	Name               string
	Category, Severity string // empty if the tool has never been seen
	Changed            bool   // it is new, or its definition is not the one last accepted
}

const unknownCategory = "unknown"

// category does not trust the class of a definition that nobody has accepted.
func (t Tool) category() string {
	if t.Changed || t.Category == "" {
		return unknownCategory
	}
	return t.Category
}

func (t Tool) severity() string {
	if t.Changed || t.Severity == "" {
		return "unknown"
	}
	return t.Severity
}

// Call is one attempt by an agent to run a tool.
type Call struct {
	Agent     string
	Tool      Tool
	Arguments jsontext.Value
	Now       time.Time
	// Omitted is set only for a call that is read back from the audit log.
	Omitted expr.Omitted
}

// Decision is a policy's answer to a call.
type Decision struct {
	Action Action
	// Rule says what decided: "tools.NAME", "tools.NAME[1]" in a list, "categories.NAME",
	// "hide", "on_change", "default" or "methods.NAME".
	Rule string
	// Reason is the author's text, or a sentence of ours when no rule matched. It may be empty.
	Reason string
	// Limits must be charged all together or not at all. A denied call has none. Each has its own Counter.
	Limits []Limit
	// Approval is set under RequireApproval.
	Approval Approval
	// Shadow says to forward the call whatever Action and Limits say, and to record what they would have done.
	// It is never set under Hide.
	Shadow bool
	// Undecidable marks a denial that stands in for an answer which depends on what Call.Omitted left out.
	Undecidable bool
}

// Policy is a compiled policy. It never changes, and is safe for concurrent use.
type Policy struct {
	hide          patterns
	exact         map[string][]rule
	globs         [][]globRules // grouped by number of literal characters, most first
	categories    map[string][]rule
	blocksChanges bool
	shadow        bool
	fallback      *rule        // nil when default is left out
	limits        []Limit      // across all tools
	methods       []methodRule // the first that matches decides

	conditions, costs map[string]*expr.Expr // by their one spelling

	named  map[string]bool   // the exact names in tools and hide
	folded map[string]string // the same names, by their folded form
}

type globRules struct {
	pattern string
	rules   []rule
}

// selector says which calls a rule is about.
type selector struct {
	agents *patterns // nil selects every agent
	when   string    // a key of Policy.conditions, or empty
}

func (s selector) selectsAll() bool {
	return s.agents == nil && s.when == ""
}

type rule struct {
	name string
	selector
	decides  bool // false for a rule that only adds limits
	action   Action
	reason   string
	approval Approval
	limits   []Limit // under a glob, each Counter still lacks the tool's name

	undecidable bool // only in a denial that stands in for a rule
}

// Parse compiles a policy written in YAML or JSON. Its error is always an Errors.
func Parse(src []byte) (*Policy, error) {
	_, p, err := load(src)
	return p, err
}

// Normalize validates a policy and returns the text to store: YAML in UTF-8 with LF line ends. YAML keeps its
// comments and layout, and JSON becomes block YAML in the same key order.
func Normalize(src []byte) ([]byte, error) {
	source, err := Load(src)
	if err != nil {
		return nil, err
	}
	return source.YAML()
}

// ToJSON validates a policy and returns it as JSON, with aliases written out and without comments.
func ToJSON(src []byte) ([]byte, error) {
	doc, _, err := load(src)
	if err != nil {
		return nil, err
	}
	return withinSize(appendJSON(nil, doc.root), "JSON")
}

// withinSize refuses a converted policy that Parse would not read back.
func withinSize(out []byte, format string) ([]byte, error) {
	if len(out) > MaxSize {
		return nil, errorAt(origin, "the policy is larger than 1 MiB when written as %s", format)
	}
	return out, nil
}

func load(src []byte) (*document, *Policy, error) {
	doc, err := readDocument(src)
	if err != nil {
		return nil, nil, err
	}
	var c compiler
	c.flatten(doc.root, "")
	p := c.policy(doc.root)
	if err := c.err(); err != nil {
		return nil, nil, err
	}
	return doc, p, nil
}

// Shadow reports whether the policy only records what its rules and limits would stop.
func (p *Policy) Shadow() bool {
	return p.shadow
}

// Mode returns ModeEnforce or ModeShadow.
func (p *Policy) Mode() string {
	if p.shadow {
		return ModeShadow
	}
	return ModeEnforce
}

// Enforced returns the policy as it would be with shadow mode off.
func (p *Policy) Enforced() *Policy {
	enforced := *p
	enforced.shadow = false
	return &enforced
}

// Hides reports whether the tool is left out of lists and cannot be called.
func (p *Policy) Hides(tool Tool) bool {
	return p.hidesByName(tool) || tool.Changed && p.blocksChanges
}

func (p *Policy) hidesByName(tool Tool) bool {
	return len(tool.Name) > maxNameSize || p.hide.match(tool.Name)
}

// Lookalike returns an exact name in tools or hide that differs from name only by letter case or surrounding white
// space, unless name is itself one. A lenient server would run that tool while its rules went unasked.
func (p *Policy) Lookalike(name string) (string, bool) {
	if p.named[name] {
		return "", false
	}
	exact, ok := p.folded[fold(name)]
	return exact, ok
}

func (p *Policy) remember(name string) {
	p.named[name] = true
	if key := fold(name); p.folded[key] == "" {
		p.folded[key] = name
	}
}

// fold goes through upper case so that letters such as ſ and ı meet s and i.
func fold(name string) string {
	// JavaScript's trim also takes the byte order mark for white space.
	name = strings.TrimFunc(name, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' })
	return strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, name)
}
