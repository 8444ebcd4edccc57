package connections

import (
	"context"
	"maps"
	"slices"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store"
)

// Access is what one member can use.
type Access struct {
	Groups []string      `json:"groups"`
	Agents []AgentAccess `json:"agents" doc:"Those that the member may connect a client as"`
}

// AgentAccess is an agent as someone who may connect as it sees it.
type AgentAccess struct {
	Name         string      `json:"name"`
	PersonalKeys bool        `json:"personal_keys" doc:"The member may make a personal key for it"`
	Servers      []string    `json:"servers" doc:"Slugs of the servers that it reaches"`
	URLs         []AccessURL `json:"urls" doc:"The organisation's, or those of the toolsets that it is held to"`
}

// AccessURL is a proxy URL to point a client at.
type AccessURL struct {
	URL          string   `json:"url"`
	Toolset      string   `json:"toolset,omitempty"`
	OAuthServers []string `json:"oauth_servers" doc:"The servers that a client reaches there with OAuth; none if it cannot use OAuth"`
}

// Access tells the actor what they can use, and how.
func (s *Service) Access(ctx context.Context, a control.Actor) (Access, error) {
	return control.Read(ctx, s.store, a, model.MemberRole, func(t store.Tenant) (access Access, err error) {
		if access.Groups, err = t.Groups().Of(ctx, a.Email()); err != nil {
			return access, err
		}
		agents, err := t.Agents().Connectable(ctx, a.UserID())
		if err != nil {
			return access, err
		}
		servers, err := t.Servers().ClientOAuthBySlug(ctx)
		if err != nil {
			return access, err
		}
		sets, err := t.Toolsets().All(ctx)
		if err != nil {
			return access, err
		}
		for _, agent := range agents {
			access.Agents = append(access.Agents, s.accessAs(a, agent, servers, sets))
		}
		return access, err
	})
}

func (s *Service) accessAs(a control.Actor, agent model.Agent, takesOAuth map[string]bool, sets []model.Toolset) AgentAccess {
	access := AgentAccess{Name: agent.Name, PersonalKeys: agent.PersonalKeys}
	offer := func(toolset string, urlTakesOAuth bool, has func(server string) bool) {
		at := AccessURL{URL: s.resource(a.Organization().Slug, toolset).URL(), Toolset: toolset}
		for _, server := range slices.Sorted(maps.Keys(takesOAuth)) {
			if !has(server) || !control.Granted(agent, server) {
				continue
			}
			access.Servers = append(access.Servers, server)
			if urlTakesOAuth && takesOAuth[server] {
				at.OAuthServers = append(at.OAuthServers, server)
			}
		}
		access.URLs = append(access.URLs, at)
	}
	if len(agent.OnlyToolsets) == 0 {
		offer("", true, func(string) bool { return true })
	}
	for _, set := range sets {
		if slices.Contains(agent.OnlyToolsets, set.Slug) {
			offer(set.Slug, set.ClientOAuth, set.Has)
		}
	}
	access.Servers = slices.Compact(slices.Sorted(slices.Values(access.Servers)))
	return access
}
