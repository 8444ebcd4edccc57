package policies

import (
	"context"
	"slices"
	"strings"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/store"
)

// maxEffects bounds a preview, since an organisation may have a million tools.
const maxEffects = 500

// Effects is how a draft of the organisation's policy would change what agents can do. Its own shadow mode is not taken into account.
type Effects struct {
	Total int          `json:"total" doc:"Tools whose action would change"`
	Items []ToolEffect `json:"items" doc:"The first 500, by server and name"`
}

// ToolEffect is one tool whose action would change, with both policies taken together.
type ToolEffect struct {
	Server string   `json:"server"`
	Tool   string   `json:"tool"`
	From   ToolRule `json:"from"`
	To     ToolRule `json:"to"`
}

// Templates lists starting points for an organisation's policy.
func (*Service) Templates() []policy.Template { return policy.Templates }

// GovernedServer is a server with its policies compiled, and its tools as those see them.
type GovernedServer struct {
	model.ServerConfig
	Rules policy.Combined
	Known policy.ServerTools
}

// Governed returns all of an organisation's servers, by slug.
func Governed(ctx context.Context, t store.Tenant) ([]GovernedServer, error) {
	servers, err := t.OrgPolicy().Governed(ctx)
	if err != nil {
		return nil, err
	}
	org, err := orgInForce(ctx, t)
	return govern(servers, org), err
}

func govern(servers []model.ServerConfig, org *policy.Policy) []GovernedServer {
	governed := make([]GovernedServer, len(servers))
	compiled := map[string]*policy.Policy{} // most servers have the same text
	for i, server := range servers {
		if compiled[server.Policy] == nil {
			compiled[server.Policy] = loadStored(server.Policy).Policy
		}
		governed[i] = GovernedServer{server, policy.Combined{Server: server.Slug, Own: compiled[server.Policy], Org: org}, toolsOf(servers[i : i+1])}
	}
	return governed
}

func (now baseline) effects(org *policy.Policy) *Effects {
	var effects Effects
	for _, server := range govern(now.servers, now.rules.Enforced()) {
		drafted := server.Rules
		drafted.Org = org.Enforced()
		for _, tool := range server.Known.All() {
			from, to := server.Rules.Reach(tool.Tool), drafted.Reach(tool.Tool)
			if from.Action == to.Action && from.Conditional == to.Conditional {
				continue
			}
			if effects.Total++; effects.Total <= maxEffects {
				effects.Items = append(effects.Items, ToolEffect{server.Slug, tool.Name, DescribeReach(from), DescribeReach(to)})
			}
		}
	}
	return &effects
}

func toolsOf(servers []model.ServerConfig) policy.ServerTools {
	var known []policy.KnownTool
	for _, server := range servers {
		for _, tool := range server.Tools {
			if !tool.Gone {
				known = append(known, policy.KnownTool{Tool: policy.Tool{
					Name: tool.Name, Category: tool.Category, Severity: tool.Severity, Proposed: tool.Proposed,
					Changed: tool.Hash != tool.Accepted, Clashes: tool.Clashes,
				}})
			}
		}
	}
	return policy.NewServerTools(known)
}

// serverWith finds the server that a call is meant for, if only one has its tool.
func serverWith(servers []model.ServerConfig, tool string) (string, error) {
	var slugs []string
	for _, server := range servers {
		if slices.ContainsFunc(server.Tools, func(t model.ToolConfig) bool { return t.Name == tool && !t.Gone }) {
			slugs = append(slugs, server.Slug)
		}
	}
	switch len(slugs) {
	case 1:
		return slugs[0], nil
	case 0:
		return "", control.Invalid("server", "must be given, since no server has a tool of this name")
	}
	return "", control.Invalid("server", "must be given, since several have a tool of this name: %.200s", strings.Join(slugs, ", "))
}
