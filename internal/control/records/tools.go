package records

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/control/policies"
	"github.com/toolgate/toolgate/internal/drift"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/internal/risk"
	"github.com/toolgate/toolgate/internal/textdiff"
	"github.com/toolgate/toolgate/internal/upstream/discover"
	"github.com/toolgate/toolgate/internal/wire"
	"github.com/toolgate/toolgate/store"
)

// Tool is a tool's record, with what its server's policy does about it.
type Tool struct {
	risk.Tool
	Status       model.ToolStatus   `json:"status" enum:"accepted,new,changed"`
	Hash         string             `json:"hash" doc:"Of the definition; accept a change with it"`
	Diff         string             `json:"diff,omitzero" doc:"From the accepted definition to this one, in unified format"`
	Rule         *policies.ToolRule `json:"rule,omitzero" doc:"The most that the policy lets an agent do with it"`
	PolicyLabels []string           `json:"policy_labels,omitzero" doc:"Its labels, as its server's policy corrects them"`
	IfAccepted   *policies.ToolRule `json:"rule_if_accepted,omitzero" doc:"What rule would be, for a tool that is new or changed"`
	Definition   jsontext.Value     `json:"definition" doc:"Exactly as the server gave it"`
	InputSchema  jsontext.Value     `json:"input_schema,omitzero"`

	SchemaProblem string   `json:"schema_problem,omitzero" doc:"What validate_arguments cannot check in its accepted input schema, and why. It does not block the tool"`
	PathArguments []string `json:"path_arguments,omitzero" doc:"Warns of string arguments that look like parts of a path, and that the policy does not constrain"`
}

// Tools lists a server's tools by name.
func (s *Service) Tools(ctx context.Context, a control.Actor, slug string, page control.PageRequest) (control.Page[Tool], error) {
	var rules policy.Combined
	tools, err := control.List(ctx, s.store, a, model.Viewer, page, func(tool model.Tool) string { return tool.Name },
		func(t store.Tenant, after string, limit int) (_ []model.Tool, err error) {
			var current model.PolicyVersion
			if current, rules, err = policies.InForce(ctx, t, slug); err != nil {
				return nil, err
			}
			return t.Tools().List(ctx, current.ServerID, after, limit)
		})
	return control.Page[Tool]{Items: presentTools(tools.Items, rules), NextCursor: tools.NextCursor}, err
}

// Tool finds one of a server's tools.
func (s *Service) Tool(ctx context.Context, a control.Actor, slug, name string) (Tool, error) {
	return control.Read(ctx, s.store, a, model.Viewer, func(t store.Tenant) (Tool, error) {
		current, rules, err := policies.InForce(ctx, t, slug)
		if err != nil {
			return Tool{}, err
		}
		tool, err := t.Tools().Get(ctx, current.ServerID, name)
		return presentTools([]model.Tool{tool}, rules)[0], control.Missing(err, "tool")
	})
}

// ToolOverride is an admin's ruling on a tool's class.
type ToolOverride struct {
	Category risk.Category `json:"category" enum:"read,write,execute,financial,destructive,unknown"`
	Severity risk.Severity `json:"severity,omitzero" enum:"low,medium,high,critical" doc:"That of the category, if left out"`
	Note     string        `json:"note" doc:"Why"`
}

// OverrideTool sets a tool's class, or with nil gives it back to the classifier.
func (s *Service) OverrideTool(ctx context.Context, a control.Actor, slug, name string, ruling *ToolOverride) error {
	return control.Change(ctx, s.store, a, model.Admin, func(t store.Tenant) (model.Change, error) {
		change := model.Change{Action: "tool.override_removed", Target: slug, Detail: map[string]string{"tool": name}}
		server, err := t.Servers().Get(ctx, slug)
		if err != nil {
			return change, control.Missing(err, "server")
		}
		tool, err := t.Tools().Get(ctx, server.ID, name)
		if err != nil {
			return change, control.Missing(err, "tool")
		}
		var override *risk.Override
		if ruling != nil {
			override = &risk.Override{
				Category: ruling.Category, Severity: cmp.Or(ruling.Severity, ruling.Category.UsualSeverity()), Note: strings.TrimSpace(ruling.Note), By: a.Email(),
			}
			if err := checkOverride(*override); err != nil {
				return change, err
			}
			change.Action, change.Detail["note"] = "tool.overridden", override.Note
		}
		tool.SetOverride(override)
		record := tool.Record()
		if reason := record.SetAside(); reason != "" {
			change.Detail["set_aside"] = reason
		}
		change.Scope = model.Only(server.ID)
		change.Detail["category"], change.Detail["severity"] = string(record.Category), string(record.Severity)
		return change, t.Tools().Put(ctx, server.ID, tool)
	})
}

func checkOverride(o risk.Override) error {
	switch {
	case !o.Category.Valid():
		return control.Invalid("category", "must be read, write, execute, financial, destructive or unknown")
	case !o.Severity.Valid():
		return control.Invalid("severity", "must be low, medium, high or critical")
	case o.Note == "":
		return control.Invalid("note", "must say why")
	}
	return control.CheckNote(o.Note)
}

// Classified is the records of tools that belong to no server.
type Classified struct {
	control.Page[Tool]
	Incomplete string `json:"incomplete,omitzero" doc:"Why these are not all of a server's tools, if the list shows that"`
}

// Classify assesses the tools in a tools/list result.
func Classify(list jsontext.Value) (Classified, error) {
	const maxValues = 1_000_000
	if wire.HasMoreValues(list, maxValues) {
		return Classified{}, control.Invalid("tools", "holds more than 1,000,000 JSON values; classify it in parts")
	}
	parsed, err := discover.ParseTools(list)
	if err != nil {
		return Classified{}, control.Invalid("tools", "%v", err)
	}
	return Classified{control.Page[Tool]{Items: Assess(parsed.Tools)}, parsed.Error}, nil
}

// Assess gives records to definitions that are not stored.
func Assess(definitions []model.Definition) []Tool {
	raw := make([]jsontext.Value, len(definitions))
	for i, definition := range definitions {
		raw[i] = definition.JSON
	}
	tools := make([]model.Tool, len(definitions))
	for i, record := range risk.ClassifyAll(raw) {
		tools[i] = model.Tool{Definition: definitions[i], Assessment: record.Assessment}
	}
	return presentTools(tools, policy.Combined{})
}

// presentTool takes no policy for a tool that is on no server.
func presentTool(tool model.Tool, rules policy.Combined) Tool {
	definition, _ := wire.ParseObject(tool.JSON)
	shown := Tool{Tool: tool.Record(), Status: tool.Status(), Hash: tool.Hash, Definition: tool.JSON, InputSchema: definition.Get("inputSchema")}
	if rules.Own == nil {
		return shown
	}
	if shown.Status != model.Accepted {
		shown.Diff = textdiff.Unified("accepted", "now", spreadOut(tool.AcceptedJSON), spreadOut(tool.JSON))
		accepted := tool
		accepted.Accept()
		shown.IfAccepted = new(policies.DescribeReach(rules.Reach(policies.Tool(accepted))))
	}
	shown.PolicyLabels = append([]string{}, rules.Labels(policies.Tool(tool))...)
	shown.Rule = new(policies.DescribeReach(rules.Reach(policies.Tool(tool))))
	return shown
}

// spreadOut puts each value of a definition on a line of its own.
func spreadOut(definition jsontext.Value) string {
	if len(definition) == 0 {
		return ""
	}
	pinned := model.Pinned(definition)
	_ = pinned.Indent(jsontext.WithIndent("  ")) // what does not indent is shown on one line
	return string(pinned) + "\n"
}

func serverTools(ctx context.Context, t store.Tenant, slug string) (model.Server, []model.Tool, error) {
	server, err := t.Servers().Get(ctx, slug)
	if err != nil {
		return server, nil, control.Missing(err, "server")
	}
	tools, err := t.Tools().All(ctx, server.ID)
	return server, tools, err
}

// ShownTool names a definition that an admin has read.
type ShownTool struct {
	Name string `json:"name"`
	Hash string `json:"hash" doc:"As listed with the diff. If the tool has changed again since, nothing is accepted"`
}

// AcceptTools pins the definitions that the actor was shown: all of them, or none.
func (s *Service) AcceptTools(ctx context.Context, a control.Actor, slug string, shown []ShownTool) error {
	return control.Change(ctx, s.store, a, model.Admin, func(t store.Tenant) (model.Change, error) {
		server, tools, err := serverTools(ctx, t, slug)
		if err != nil {
			return model.Change{}, err
		}
		if len(shown) == 0 {
			return model.Change{}, control.Invalid("tools", "must name at least one tool")
		}
		var names, setAside []string
		for _, read := range shown {
			i, found := slices.BinarySearchFunc(tools, read.Name, func(tool model.Tool, name string) int { return strings.Compare(tool.Name, name) })
			if !found {
				return model.Change{}, control.Invalid("tools", "the server has no tool %.64q", read.Name)
			}
			if tools[i].Hash != read.Hash {
				return model.Change{}, control.Refuse(control.CodeConflict, "The tool %q has changed again since you read it. Read the new diff.", read.Name)
			}
			tools[i].Accept()
			if names = append(names, read.Name); tools[i].Record().SetAside() != "" {
				setAside = append(setAside, read.Name)
			}
		}
		change := model.Change{Action: "server.tools_accepted", Target: slug, Scope: model.Only(server.ID), Detail: map[string]string{"tools": drift.ListNames(names)}}
		if len(setAside) > 0 {
			change.Detail["overrides_set_aside"] = drift.ListNames(setAside)
		}
		return change, t.Tools().Put(ctx, server.ID, tools...)
	})
}
