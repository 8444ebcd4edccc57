// Package exposure shows which agents can read untrusted text, read private data and send outward, with no person asked.
package exposure

import (
	"context"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/control/policies"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/internal/wire"
	"github.com/toolgate/toolgate/store"
)

// maxNamed bounds a reply, since an agent may reach thousands of tools.
const maxNamed = 50

// Service runs the use cases of exposure.
type Service struct {
	store *store.Store
}

// New returns a Service.
func New(database *store.Store) *Service { return &Service{store: database} }

// AgentExposure is what one agent can do with no person asked, whoever is behind it.
type AgentExposure struct {
	Agent     string       `json:"agent"`
	Exposed   bool         `json:"exposed" doc:"It has tools of all three kinds"`
	Untrusted ExposedTools `json:"untrusted"`
	Private   ExposedTools `json:"private"`
	Outbound  ExposedTools `json:"outbound" doc:"Those that it can still call once it has read both"`
	StoppedBy []string     `json:"stopped_by" doc:"The flows that stop its other outbound tools"`
	Fix       *Fix         `json:"fix,omitzero" doc:"The one change that ends its exposure"`
}

// ExposedTools is the tools with one label that an agent can call.
type ExposedTools struct {
	Total int           `json:"total"`
	Items []ExposedTool `json:"items" doc:"The first 50, by server and name"`
}

// ExposedTool is one of them.
type ExposedTool struct {
	Server string `json:"server"`
	Tool   string `json:"tool" doc:"Or resources/read or prompts/get"`
}

func (t *ExposedTools) add(server, tool string) {
	if t.Total++; t.Total <= maxNamed {
		t.Items = append(t.Items, ExposedTool{server, tool})
	}
}

// Fix is a change to the organisation's policy, in the form that its draft route takes.
type Fix struct {
	Summary string              `json:"summary"`
	Draft   policies.DraftEdits `json:"draft" doc:"Send it to the draft route of the organisation's policy, and save the source that comes back"`
}

// List lists the agents by name.
func (s *Service) List(ctx context.Context, a control.Actor, page control.PageRequest) (control.Page[AgentExposure], error) {
	org := survey{open: map[string][]openTool{}}
	agents, err := control.List(ctx, s.store, a, model.Viewer, page, func(agent model.Agent) string { return agent.Name },
		func(t store.Tenant, after string, limit int) (_ []model.Agent, err error) {
			if org.servers, err = policies.Governed(ctx, t); err != nil {
				return nil, err
			}
			if org.toolsets, err = t.Toolsets().All(ctx); err != nil {
				return nil, err
			}
			return t.Agents().List(ctx, after, limit)
		})
	if err != nil {
		return control.Page[AgentExposure]{}, err
	}
	exposures := control.MapPage(agents, func(agent model.Agent) AgentExposure { return org.exposureOf(ctx, agent) })
	return exposures, ctx.Err()
}

func (s survey) exposureOf(ctx context.Context, agent model.Agent) AgentExposure {
	e := AgentExposure{Agent: agent.Name}
	var org *policy.Policy
	for _, server := range s.servers {
		if ctx.Err() != nil || server.Disabled || !control.Granted(agent, server.Slug) {
			continue
		}
		org = server.Rules.Org
		inToolsets := s.selection(agent, server.Slug)
		for _, tool := range s.openTools(agent.Name, server) {
			if inToolsets(tool) {
				e.add(server.Slug, tool)
			}
		}
	}
	if e.Exposed = e.Untrusted.Total > 0 && e.Private.Total > 0 && e.Outbound.Total > 0; e.Exposed {
		e.Fix = fixFor(agent.Name, org)
	}
	return e
}

func (e *AgentExposure) add(server string, tool openTool) {
	if tool.labels.Untrusted {
		e.Untrusted.add(server, tool.name)
	}
	if tool.labels.Private {
		e.Private.add(server, tool.name)
	}
	switch {
	case !tool.labels.Outbound:
	case tool.stoppedBy == "":
		e.Outbound.add(server, tool.name)
	case !slices.Contains(e.StoppedBy, tool.stoppedBy):
		e.StoppedBy = append(e.StoppedBy, tool.stoppedBy)
	}
}

// fixFor takes no tool away, and asks a person only once the agent has read both. org may be nil.
func fixFor(agent string, org *policy.Policy) *Fix {
	flow := wire.Object{}.With("agents", wire.Array([]jsontext.Value{wire.Quote(agent)})).
		With("after", jsontext.Value(`["untrusted","private"]`)).With("calls", jsontext.Value(`["outbound"]`)).With("action", wire.Quote("require_approval"))
	fix := &Fix{
		Summary: "Add a flow to the organisation's policy, so that a person approves this agent's outbound calls once it has read both.",
		Draft:   policies.DraftEdits{AddFlow: policies.RuleJSON{Value: flow.Bytes()}},
	}
	if org != nil && org.Shadow() {
		fix.Summary, fix.Draft.Mode = fix.Summary+" That policy must also leave shadow mode.", policy.ModeEnforce
	}
	return fix
}
