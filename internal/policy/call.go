package policy

import (
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/policy/argschema"
	"github.com/toolgate/toolgate/internal/policy/expr"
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

// Strictness is higher for an action that lets less through.
func (a Action) Strictness() int {
	if a == Hide {
		return int(Hide)
	}
	return int(Allow - a)
}

// Tool is what a policy knows of a tool.
type Tool struct {
	Name               string
	Category, Severity string          // empty if the tool has never been seen
	Proposed           ProposedLabels  // by its record
	Changed            bool            // it is new, or its definition is not the one last accepted
	Clashes            bool            // its server lists two different tools under this name
	Input              argschema.Input // the input schema that was last accepted, if any
}

// UnknownCategory is the category of a tool that is not classed, or not accepted.
const UnknownCategory = "unknown"

// category does not trust the class of a definition that nobody has accepted.
func (t Tool) category() string {
	if t.Changed || t.Category == "" {
		return UnknownCategory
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
	Person    Person
	Server    string // its slug
	Tool      Tool
	Arguments jsontext.Value
	Now       time.Time
	// Omitted is set only for a call that is read back from the audit log.
	Omitted expr.Omitted
	// History has at least what Combined.Needs asks for.
	History History

	labelledBy *Policy // the server's, while the organisation's is asked
}

// Decision is a policy's answer to a call.
type Decision struct {
	Action Action
	// Rule says what decided: "tools.NAME", "tools.NAME[1]" in a list, "categories.NAME",
	// "hide", "name_clash", "on_change", "arguments", "validate_arguments", "default", "methods.NAME", "flows[0]" or "inspect[0]".
	// A rule of the organisation's has OrgPrefix before that.
	Rule string
	// Reason is the author's text, or a sentence of ours when no rule matched. It may be empty.
	Reason string
	// Advice is set if a flow decided. It tells a model what it called before, and what it may still do.
	Advice string
	// Because is the earlier calls that made flows match, oldest first.
	Because []LabelSource
	// Limits must be charged all together or not at all. A denied call has none. Each has its own Counter.
	Limits []Limit
	// Approval is set under RequireApproval.
	Approval Approval
	// Shadow says to forward the call whatever Action says, and to record what it would have done.
	// It is never set under Hide.
	Shadow bool
	// Undecidable marks a denial that stands in for an answer which depends on what Call.Omitted left out.
	Undecidable bool

	afterApproval *Decision // if that is more than Action turning to Allow
}

// enforced is the action that takes effect.
func (d Decision) enforced() Action {
	if d.Shadow {
		return Allow
	}
	return d.Action
}

// Approved returns what the decision comes to once a person has agreed to the call.
func (d Decision) Approved() Decision {
	if d.afterApproval != nil {
		return *d.afterApproval
	}
	if d.Action == RequireApproval {
		d.Action = Allow
	}
	return d
}

// Charged returns the limits that the call is charged if it is forwarded now. A policy in shadow
// mode counts nothing that either policy would have stopped, so that its counts are as if enforced.
func (d Decision) Charged() []Limit {
	if d.Action == Allow {
		return d.Limits
	}
	return slices.DeleteFunc(slices.Clone(d.Limits), func(l Limit) bool { return l.Shadow })
}
