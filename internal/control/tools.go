package control

import (
	"cmp"
	"context"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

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
	Status      model.ToolStatus `json:"status" enum:"accepted,new,changed"`
	Hash        string           `json:"hash" doc:"Of the definition; accept a change with it"`
	Diff        string           `json:"diff,omitzero" doc:"From the accepted definition to this one, in unified format"`
	Rule        *ToolRule        `json:"rule,omitzero" doc:"The most that the policy lets an agent do with it"`
	Definition  jsontext.Value   `json:"definition" doc:"Exactly as the server gave it"`
	InputSchema jsontext.Value   `json:"input_schema,omitzero"`
}

// ToolRule is a policy.Reach as people see it.
type ToolRule struct {
	Action      string   `json:"action" enum:"allow,require_approval,deny,hide"`
	Rule        string   `json:"rule" example:"tools.pve_delete_vm"`
	Conditional bool     `json:"conditional" doc:"Some agents or arguments get less"`
	Limits      []string `json:"limits"`
}

// Tools lists a server's tools by name.
func (s *Service) Tools(ctx context.Context, a Actor, slug string, page PageRequest) (Page[Tool], error) {
	var rules *policy.Policy
	tools, err := list(ctx, s, a, model.Viewer, page, func(tool model.Tool) string { return tool.Name },
		func(t store.Tenant, after string, limit int) (_ []model.Tool, err error) {
			var current model.PolicyVersion
			if current, rules, err = compiledPolicy(ctx, t, slug); err != nil {
				return nil, err
			}
			return t.Tools().List(ctx, current.ServerID, after, limit)
		})
	return mapPage(tools, func(tool model.Tool) Tool { return presentTool(tool, rules) }), err
}

// Tool finds one of a server's tools.
func (s *Service) Tool(ctx context.Context, a Actor, slug, name string) (Tool, error) {
	return read(ctx, s, a, model.Viewer, func(t store.Tenant) (Tool, error) {
		current, rules, err := compiledPolicy(ctx, t, slug)
		if err != nil {
			return Tool{}, err
		}
		tool, err := t.Tools().Get(ctx, current.ServerID, name)
		return presentTool(tool, rules), missing(err, "tool")
	})
}

// ToolOverride is an admin's ruling on a tool's class.
type ToolOverride struct {
	Category risk.Category `json:"category" enum:"read,write,execute,financial,destructive,unknown"`
	Severity risk.Severity `json:"severity,omitzero" enum:"low,medium,high,critical" doc:"That of the category, if left out"`
	Note     string        `json:"note" doc:"Why"`
}

// OverrideTool sets a tool's class, or with nil gives it back to the classifier. It changes no rule.
func (s *Service) OverrideTool(ctx context.Context, a Actor, slug, name string, ruling *ToolOverride) error {
	return s.change(ctx, a, model.Admin, func(t store.Tenant) (model.Change, error) {
		change := model.Change{Action: "tool.override_removed", Target: slug, Detail: map[string]string{"tool": name}}
		server, err := t.Servers().Get(ctx, slug)
		if err != nil {
			return change, missing(err, "server")
		}
		tool, err := t.Tools().Get(ctx, server.ID, name)
		if err != nil {
			return change, missing(err, "tool")
		}
		if tool.Override = nil; ruling != nil {
			tool.Override = &risk.Override{Category: ruling.Category, Severity: ruling.Severity, Note: strings.TrimSpace(ruling.Note), By: a.user.Email}
			if err := checkOverride(*tool.Override); err != nil {
				return change, err
			}
			change.Action, change.Detail["note"] = "tool.overridden", tool.Override.Note
		}
		record := tool.Record()
		change.Detail["category"], change.Detail["severity"] = string(record.Category), string(record.Severity)
		return change, t.Tools().Put(ctx, server.ID, tool)
	})
}

func checkOverride(o risk.Override) error {
	switch {
	case !o.Category.Valid():
		return invalid("category", "must be read, write, execute, financial, destructive or unknown")
	case !cmp.Or(o.Severity, risk.Low).Valid():
		return invalid("severity", "must be low, medium, high or critical")
	case o.Note == "":
		return invalid("note", "must say why")
	}
	return checkNote(o.Note)
}

// Classify assesses tools that belong to no server. definitions is the array of a tools/list result.
func Classify(definitions jsontext.Value) (Page[Tool], error) {
	parsed, err := discover.ParseTools(definitions)
	if err != nil {
		return Page[Tool]{}, invalid("tools", "%v", err)
	}
	return Page[Tool]{Items: Assess(parsed)}, nil
}

// Assess gives records to definitions that are not stored.
func Assess(definitions []model.Definition) []Tool {
	raw := make([]jsontext.Value, len(definitions))
	for i, definition := range definitions {
		raw[i] = definition.JSON
	}
	tools := make([]Tool, len(definitions))
	for i, record := range risk.ClassifyAll(raw) {
		tools[i] = presentTool(model.Tool{Definition: definitions[i], Assessment: record.Assessment}, nil)
	}
	return tools
}

// presentTool takes a nil policy for a tool that is on no server.
func presentTool(tool model.Tool, rules *policy.Policy) Tool {
	definition, _ := wire.ParseObject(tool.JSON)
	shown := Tool{Tool: tool.Record(), Status: tool.Status(), Hash: tool.Hash, Definition: tool.JSON, InputSchema: definition.Get("inputSchema")}
	if rules == nil {
		return shown
	}
	if shown.Status != model.Accepted {
		shown.Diff = textdiff.Unified("accepted", "now", spreadOut(tool.AcceptedJSON), spreadOut(tool.JSON))
	}
	reach := rules.Reach(policyTool(tool))
	shown.Rule = &ToolRule{Action: reach.Action.String(), Rule: reach.Rule, Conditional: reach.Conditional}
	for _, limit := range reach.Limits {
		shown.Rule.Limits = append(shown.Rule.Limits, limit.String())
	}
	return shown
}

// spreadOut puts each value of a definition on a line of its own.
func spreadOut(definition jsontext.Value) string {
	if len(definition) == 0 {
		return ""
	}
	pinned := discover.Pinned(definition)
	_ = pinned.Indent(jsontext.WithIndent("  ")) // what does not indent is shown on one line
	return string(pinned) + "\n"
}

func policyTool(tool model.Tool) policy.Tool {
	record := tool.Record()
	return policy.Tool{Name: tool.Name, Category: string(record.Category), Severity: string(record.Severity), Changed: tool.Status() != model.Accepted}
}

func toolRecords(tools []model.Tool) []risk.Tool {
	return mapPage(Page[model.Tool]{Items: tools}, model.Tool.Record).Items
}

func serverTools(ctx context.Context, t store.Tenant, slug string) (model.Server, []model.Tool, error) {
	server, err := t.Servers().Get(ctx, slug)
	if err != nil {
		return server, nil, missing(err, "server")
	}
	tools, err := t.Tools().All(ctx, server.ID)
	return server, tools, err
}
