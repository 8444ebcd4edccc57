package toolsets

import (
	"context"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/control/policies"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/toolset"
	"github.com/toolgate/toolgate/store"
)

// PreviewRequest is a toolset to preview, which need not have been saved.
type PreviewRequest struct {
	Slug string `json:"slug,omitzero" doc:"A toolset to start from. With neither this nor members, the organisation's URL is previewed"`
	ToolsetUpdate
	Agent string `json:"agent,omitzero" doc:"If left out, one that is granted every server"`
}

// ToolsetPreview is what an agent would see under one URL.
type ToolsetPreview struct {
	Tools      []PreviewedTool `json:"tools"`
	Tokens     int             `json:"tokens" doc:"An estimate of what its tool list takes of a model's context, at four bytes a token"`
	FullTokens int             `json:"full_tokens" doc:"The same under listing: full"`
	Prompts    int             `json:"prompts"`
	Resources  int             `json:"resources" doc:"With resource templates"`
	Absent     []AbsentMember  `json:"absent"`
	Obstacle   string          `json:"obstacle,omitzero" doc:"Why the agent could not use this URL at all"`
}

// PreviewedTool is a tool under its listed name.
type PreviewedTool struct {
	Name       string            `json:"name"`
	Server     string            `json:"server"`
	Tool       string            `json:"tool" doc:"The server's own name for it"`
	Tokens     int               `json:"tokens"`
	Rule       policies.ToolRule `json:"rule" doc:"The most that the policies let any agent do with it"`
	Definition jsontext.Value    `json:"definition"`
}

// AbsentMember is a member of which the agent would see nothing.
type AbsentMember struct {
	Server string `json:"server"`
	Reason string `json:"reason"`
}

// Preview shows a toolset as a worker would list it. It contacts no server, and saves nothing.
func (s *Service) Preview(ctx context.Context, a control.Actor, in PreviewRequest) (ToolsetPreview, error) {
	return control.Read(ctx, s.store, a, model.Viewer, func(t store.Tenant) (preview ToolsetPreview, _ error) {
		servers, err := policies.Governed(ctx, t)
		if err != nil {
			return preview, err
		}
		set, err := in.toolset(ctx, t, servers)
		if err != nil {
			return preview, err
		}
		agent := model.Agent{Servers: []string{"*"}}
		if in.Agent != "" {
			if agent, err = t.Agents().Get(ctx, in.Agent); err != nil {
				return preview, control.Replace(err, model.ErrNotFound, control.Invalid("agent", "there is no agent %.64q", in.Agent))
			}
		}
		if !agent.MayUseURL(set.Slug) {
			preview.Obstacle = "The agent may use only other toolsets."
		}
		return preview, preview.fill(ctx, t, set, servers, agent)
	})
}

func (in PreviewRequest) toolset(ctx context.Context, t store.Tenant, servers []policies.GovernedServer) (set model.Toolset, err error) {
	set.Listing = model.ListFull
	if in.Slug != "" {
		if set, err = t.Toolsets().Get(ctx, in.Slug); err != nil {
			return set, control.Replace(err, model.ErrNotFound, control.Invalid("slug", "there is no toolset %.64q", in.Slug))
		}
	} else if in.Members == nil {
		for _, server := range slices.SortedStableFunc(slices.Values(servers), func(a, b policies.GovernedServer) int { return a.CreatedAt.Compare(b.CreatedAt) }) {
			set.Members = append(set.Members, model.ToolsetMember{Server: server.Slug})
		}
	}
	return in.apply(ctx, t, set)
}

func (p *ToolsetPreview) fill(ctx context.Context, t store.Tenant, set model.Toolset, servers []policies.GovernedServer, agent model.Agent) error {
	bySlug := map[string]policies.GovernedServer{}
	for _, server := range servers {
		bySlug[server.Slug] = server
	}
	var members []toolset.Member
	var visible []toolset.Visible
	var ids []uuid.UUID
	for _, m := range toolset.Members(set) {
		server := bySlug[m.Server]
		switch members = append(members, toolset.Member{ToolsetMember: m, Has: server.Tools}); {
		case !control.Granted(agent, m.Server):
			p.Absent = append(p.Absent, AbsentMember{m.Server, "The agent is not granted it."})
		case server.Disabled:
			p.Absent = append(p.Absent, AbsentMember{m.Server, "It is switched off."})
		default:
			ids, visible = append(ids, server.ID), append(visible, toolset.Visible{ToolsetMember: m, Policy: server.Rules, Tool: server.Known.Tool})
		}
	}
	listed, err := t.Servers().Listed(ctx, ids)
	if err != nil {
		return control.Replace(err, model.ErrListedTooLarge, control.Refuse(control.CodeConflict, "It cannot be listed: %v.", err))
	}
	for i, id := range ids {
		visible[i].Listed = listed[id]
	}
	view := toolset.NewView(set.Listing, toolset.Tools(members), visible)
	for _, tool := range view.Tools {
		server, tokens := bySlug[tool.Server], toolset.Tokens(tool.Definition)
		p.FullTokens += tokens
		p.Tools = append(p.Tools, PreviewedTool{
			Name: tool.Name, Server: tool.Server, Tool: tool.Own, Tokens: tokens, Definition: tool.Definition,
			Rule: policies.DescribeReach(server.Rules.Reach(server.Known.Tool(tool.Own))),
		})
	}
	p.Tokens, p.Prompts, p.Resources = toolset.Tokens(view.ListedTools()...), len(view.Prompts), len(view.Resources)+len(view.Templates)
	return nil
}
