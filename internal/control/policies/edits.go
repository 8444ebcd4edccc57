package policies

import (
	"fmt"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/internal/policy/edit"
)

// EditOp is a kind of ToolEdit.
type EditOp string

// The kinds of edit.
const (
	OpSetRule    EditOp = "set_rule"
	OpRemoveRule EditOp = "remove_rule"
	OpHide       EditOp = "hide"
	OpUnhide     EditOp = "unhide"
	OpSetLabels  EditOp = "set_labels"
)

// ToolEdit is one change to what a policy says of a tool.
type ToolEdit struct {
	Op     EditOp   `json:"op" enum:"set_rule,remove_rule,hide,unhide,set_labels"`
	Tool   string   `json:"tool" doc:"A name or a glob"`
	Rule   RuleJSON `json:"rule,omitzero" doc:"For set_rule: an action, a rule or a list"`
	Labels []string `json:"labels,omitzero" doc:"For set_labels: all that the tool is to have"`
}

// RuleJSON is an entry of a policy's tools or arguments, in JSON.
type RuleJSON struct {
	jsontext.Value
}

// DraftEdits makes a draft out of a policy and some changes. Of two edits that disagree, the later holds.
type DraftEdits struct {
	Source string     `json:"source,omitzero" doc:"The draft to go on from; the policy in force if left out"`
	Edits  []ToolEdit `json:"edits,omitzero"`
	Mode   string     `json:"mode,omitzero" enum:"enforce,shadow"`

	Arguments         []ArgumentEdit `json:"arguments,omitzero"`
	ValidateArguments *bool          `json:"validate_arguments,omitzero"`
	AddFlow           RuleJSON       `json:"add_flow,omitzero" doc:"A flow to add after the others"`
}

// ArgumentEdit is one change to a policy's arguments.
type ArgumentEdit struct {
	Name   string   `json:"name"`
	Schema RuleJSON `json:"schema,omitzero" doc:"A JSON Schema; if left out, the argument's constraint is removed"`
}

func (in DraftEdits) gather(known policy.ServerTools) (edit.Edits, error) {
	edits := edit.Edits{
		Rules: map[string][]byte{}, Hide: map[string]bool{}, Labels: map[string][]byte{}, Arguments: map[string][]byte{},
		Mode: in.Mode, ValidateArguments: in.ValidateArguments, AddFlow: in.AddFlow.Value,
	}
	edited := sync.OnceValue(func() *policy.Source { return loadStored(in.Source) })
	if len(in.Arguments) > policy.MaxConstraints {
		return edits, control.Invalid("arguments", "must have at most %d edits", policy.MaxConstraints)
	}
	for i, e := range in.Arguments {
		if e.Name == "" || !control.Printable(e.Name) {
			return edits, control.Invalid(fmt.Sprintf("arguments[%d].name", i), "must be an argument's name, in printable characters")
		}
		edits.Arguments[e.Name] = e.Schema.Value
	}
	for i, e := range in.Edits {
		switch field := fmt.Sprintf("edits[%d].", i); {
		case e.Tool == "" || !control.Printable(e.Tool):
			return edits, control.Invalid(field+"tool", "must be a tool's name or a glob, in printable characters")
		case (e.Op == OpSetRule) != (len(e.Rule.Value) > 0):
			return edits, control.Invalid(field+"rule", "must be given with set_rule, and only with it")
		case e.Op == OpSetRule:
			edits.Rules[e.Tool] = e.Rule.Value
		case e.Op == OpRemoveRule:
			edits.Rules[e.Tool] = nil
		case e.Op == OpHide, e.Op == OpUnhide:
			edits.Hide[e.Tool] = e.Op == OpHide
		case e.Op == OpSetLabels && (!known.Has(e.Tool) || policy.IsGlob(e.Tool)):
			return edits, control.Invalid(field+"tool", "must be the name of one of the server's tools, and no glob")
		case e.Op == OpSetLabels:
			edits.Labels[e.Tool] = labelEntryJSON(edited().LabelEntry(known.Tool(e.Tool), e.Labels))
		default:
			return edits, control.Invalid(field+"op", "must be set_rule, remove_rule, hide, unhide or set_labels")
		}
	}
	return edits, nil
}
