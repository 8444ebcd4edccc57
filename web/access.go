package web

import (
	"cmp"
	"slices"

	"github.com/toolgate/toolgate/internal/control/connections"
	"github.com/toolgate/toolgate/internal/control/personalcredentials"
	"github.com/toolgate/toolgate/internal/model"
)

// accessHandlers serves My access, where a person sets up their own clients.
type accessHandlers struct {
	layout      layout
	connections *connections.Service
	credentials *personalcredentials.Service
}

func (h accessHandlers) routes(mux router) {
	mux.get(model.MemberRole, orgPath+"/my-access", h.accessPage)
	mux.post(model.MemberRole, orgPath+"/agents/{name}/personal-keys", h.createPersonalKey)
}

func (h accessHandlers) accessPage(r *request) error {
	access, accessErr := h.connections.Access(r.ctx, r.actor)
	accounts, accountsErr := h.credentials.Mine(r.ctx, r.actor)
	clients, err := listAll(r, h.connections.Own)
	if err := cmp.Or(accessErr, accountsErr, err); err != nil {
		return err
	}
	// An admin may connect as any agent, so most of theirs are other programs'.
	if r.admin() {
		access.Agents = slices.DeleteFunc(access.Agents, func(agent connections.AgentAccess) bool { return !connectable(agent) })
	}
	return h.layout.show(r, "My access", "My access", accessView(r, access, accounts, clients))
}

func (h accessHandlers) createPersonalKey(r *request) error {
	access, err := h.connections.Access(r.ctx, r.actor)
	if err != nil {
		return err
	}
	issued, err := h.connections.CreatePersonalKey(r.ctx, r.actor, r.param("name"), connections.NewPersonalKey{Name: r.form.text("name")})
	if err != nil {
		return err
	}
	return r.openDialog(personalKeyDialog(r, issued, shownAgent(access, issued.Agent).URLs))
}

// shownAgent is the one of that name, or else the first.
func shownAgent(access connections.Access, name string) connections.AgentAccess {
	if len(access.Agents) == 0 {
		return connections.AgentAccess{}
	}
	return access.Agents[max(0, slices.IndexFunc(access.Agents, func(agent connections.AgentAccess) bool { return agent.Name == name }))]
}

func connectable(agent connections.AgentAccess) bool {
	return agent.PersonalKeys || slices.ContainsFunc(agent.URLs, takesOAuth)
}

func takesOAuth(at connections.AccessURL) bool { return len(at.OAuthServers) > 0 }

func targetAt(at connections.AccessURL) clientTarget {
	return clientTarget{name: cmp.Or(at.Toolset, oneURLName), url: at.URL}
}
