package policies

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/internal/policy/analyze"
	"github.com/toolgate/toolgate/internal/policy/edit"
	"github.com/toolgate/toolgate/internal/policy/syntax"
	"github.com/toolgate/toolgate/internal/textdiff"
	"github.com/toolgate/toolgate/store"
)

// PolicyReview is what to know before a valid policy replaces the one in force.
type PolicyReview struct {
	Mode       string              `json:"mode,omitzero" enum:"enforce,shadow"`
	Warnings   []analyze.Warning   `json:"warnings" doc:"Parts that probably do not do what was meant"`
	Loosenings []analyze.Loosening `json:"loosenings" doc:"What it may let through that the version before it stops"`
}

// PolicyPreview is a draft held against the policy in force. Nothing was saved.
type PolicyPreview struct {
	Source      string               `json:"source" doc:"The draft as it would be stored; empty if it has errors"`
	BaseVersion int                  `json:"base_version" doc:"The version in force; send it as If-Match when saving"`
	Errors      []control.FieldError `json:"errors" doc:"If there are any, the rest is empty"`
	PolicyReview
	Diff    string       `json:"diff" doc:"From the version in force, in unified format; empty if the text is the same"`
	Tools   []ToolPolicy `json:"tools" doc:"Empty for the organisation's policy"`
	Effects *Effects     `json:"effects,omitzero" doc:"Only for the organisation's policy"`
}

// ToolPolicy is the most that a server's policy and the organisation's let an agent do with a tool. The server's shadow mode is not taken into account.
type ToolPolicy struct {
	Name     string           `json:"name"`
	Category string           `json:"category"`
	Severity string           `json:"severity"`
	Status   model.ToolStatus `json:"status" enum:"accepted,new,changed"`
	ToolRule
	Reason string   `json:"reason"`
	Own    RuleJSON `json:"own,omitzero" doc:"The entry under its exact name, if any: an action, a rule or a list"`
	// ServerRule is set even where it is the same, so that an editor need not choose.
	ServerRule ToolRule `json:"server_rule" doc:"What the server's policy alone comes to"`
	// Charges is the limits of ServerRule before they are put into words.
	Charges []policy.Limit `json:"-"`
}

// PolicyTable is what the policy in force does to each tool.
type PolicyTable struct {
	Version int          `json:"version"`
	Mode    string       `json:"mode" enum:"enforce,shadow"`
	Tools   []ToolPolicy `json:"tools"`

	Convertible bool `json:"convertible" doc:"It is a starting policy that names each tool and that nobody has edited, so it can be converted"`
}

// EditOp is a kind of ToolEdit.
type EditOp string

// The kinds of edit.
const (
	OpSetRule    EditOp = "set_rule"
	OpRemoveRule EditOp = "remove_rule"
	OpHide       EditOp = "hide"
	OpUnhide     EditOp = "unhide"
)

// ToolEdit is one change to what a policy says of a tool.
type ToolEdit struct {
	Op   EditOp   `json:"op" enum:"set_rule,remove_rule,hide,unhide"`
	Tool string   `json:"tool" doc:"A name or a glob"`
	Rule RuleJSON `json:"rule,omitzero" doc:"For set_rule: an action, a rule or a list"`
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
}

// ArgumentEdit is one change to a policy's arguments.
type ArgumentEdit struct {
	Name   string   `json:"name"`
	Schema RuleJSON `json:"schema,omitzero" doc:"A JSON Schema; if left out, the argument's constraint is removed"`
}

// Table says what the policies in force do to each of a server's tools. For the organisation it has no tools.
func (s *Service) Table(ctx context.Context, a control.Actor, slug string) (PolicyTable, error) {
	var convertible bool
	now, err := control.Read(ctx, s.store, a, model.Viewer, func(t store.Tenant) (now baseline, err error) {
		if now, err = loadBaseline(ctx, t, slug); err == nil && slug != Organization {
			convertible, err = now.convertible(ctx, t)
		}
		return now, err
	})
	if err != nil {
		return PolicyTable{}, err
	}
	return PolicyTable{Version: now.Version, Mode: now.rules.Mode(), Tools: now.table(now.rules), Convertible: convertible}, nil
}

// Check previews a draft in YAML or JSON. Mistakes in it are part of the preview, not an error.
func (s *Service) Check(ctx context.Context, a control.Actor, slug string, source []byte) (PolicyPreview, error) {
	now, err := s.baseline(ctx, a, slug)
	if err != nil {
		return PolicyPreview{}, err
	}
	return now.preview(source)
}

// Draft is CheckPolicy for the result of some edits, which keeps comments and order.
func (s *Service) Draft(ctx context.Context, a control.Actor, slug string, in DraftEdits) (PolicyPreview, error) {
	now, err := s.baseline(ctx, a, slug)
	if err != nil {
		return PolicyPreview{}, err
	}
	edits, err := in.gather()
	if err != nil {
		return PolicyPreview{}, err
	}
	source, err := edit.Apply([]byte(cmp.Or(in.Source, now.Source)), edits)
	if err != nil {
		return now.faulty(err)
	}
	return now.preview(source)
}

func (in DraftEdits) gather() (edit.Edits, error) {
	edits := edit.Edits{Rules: map[string][]byte{}, Hide: map[string]bool{}, Mode: in.Mode, Arguments: map[string][]byte{}, ValidateArguments: in.ValidateArguments}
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
		default:
			return edits, control.Invalid(field+"op", "must be set_rule, remove_rule, hide or unhide")
		}
	}
	return edits, nil
}

// draft is a valid policy that is not in force.
type draft struct {
	*policy.Source
	text string // as it would be stored
}

func (now baseline) readDraft(source []byte) (draft, error) {
	loaded, err := policy.Load(source)
	if err != nil {
		return draft{}, err
	}
	if now.slug == Organization {
		loaded = loaded.ForOrganization()
	}
	text, err := loaded.YAML()
	return draft{loaded, string(text)}, err
}

func (now baseline) review(d draft) PolicyReview {
	compared := now.known
	if now.slug == Organization {
		compared = policy.ServerTools{} // a line for each rule, and not for each of every server's tools
	}
	return PolicyReview{
		Mode: d.Mode(), Warnings: analyze.Warnings(d.Source, now.known, &now.names), Loosenings: analyze.Loosenings(now.rules.Policy, d.Policy, compared),
	}
}

func (now baseline) preview(source []byte) (PolicyPreview, error) {
	d, err := now.readDraft(source)
	if err != nil {
		return now.faulty(err)
	}
	preview := PolicyPreview{
		Source: d.text, BaseVersion: now.Version, PolicyReview: now.review(d), Tools: now.table(d.Source),
		Diff: textdiff.Unified(versionLabel(now.Version), "draft", now.Source, d.text),
	}
	if now.slug == Organization {
		preview.Effects = now.effects(d.Policy)
	}
	return preview, nil
}

func (now baseline) faulty(err error) (PolicyPreview, error) {
	mistakes, ok := errors.AsType[syntax.Errors](err)
	if !ok {
		return PolicyPreview{}, err
	}
	return PolicyPreview{BaseVersion: now.Version, Errors: placeMistakes(mistakes)}, nil
}

func (now baseline) table(source *policy.Source) []ToolPolicy {
	rules, entries := source.Enforced(), source.Entries()
	rows := make([]ToolPolicy, len(now.tools))
	for i, stored := range now.tools {
		tool := now.known.Tool(stored.Name)
		reach, alone := now.with(rules).Reach(tool), policy.Combined{Server: now.slug, Own: rules}.Reach(tool)
		rows[i] = ToolPolicy{
			Name: tool.Name, Category: tool.Category, Severity: tool.Severity, Status: stored.Status(),
			ToolRule: DescribeReach(reach), ServerRule: DescribeReach(alone),
			Reason: reach.Reason, Own: RuleJSON{entries[tool.Name]}, Charges: alone.Limits,
		}
	}
	return rows
}
