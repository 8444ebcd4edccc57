package connections

import (
	"context"
	"errors"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store"
)

// endpoint is a proxy URL that takes OAuth.
type endpoint struct {
	id                  uuid.UUID // of the server, the toolset or the organisation
	slug                string    // empty for the organisation
	serverID, toolsetID *uuid.UUID
	toolset             model.Toolset
}

// findEndpoint answers alike for what does not exist and what has OAuth off. The organisation's URL takes it if any server does.
func findEndpoint(ctx context.Context, t store.Tenant, org uuid.UUID, slug string) (endpoint, error) {
	found, takesOAuth, err := lookUp(ctx, t, org, slug)
	if errors.Is(err, model.ErrNotFound) || err == nil && !takesOAuth {
		err = errOAuthOff
	}
	return found, err
}

func lookUp(ctx context.Context, t store.Tenant, org uuid.UUID, slug string) (_ endpoint, takesOAuth bool, err error) {
	if slug == "" {
		takesOAuth, err = t.Servers().AnyTakesOAuth(ctx)
		return endpoint{id: org, toolset: model.Toolset{Slug: model.AllServers}}, takesOAuth, err
	}
	if server, err := t.Servers().Get(ctx, slug); !errors.Is(err, model.ErrNotFound) {
		return endpoint{id: server.ID, slug: slug, serverID: &server.ID}, server.ClientOAuth, err
	}
	set, err := t.Toolsets().Get(ctx, slug)
	return endpoint{id: set.ID, slug: slug, toolsetID: &set.ID, toolset: set}, set.ClientOAuth, err
}

// connectable returns by name the ids of the agents that a member may connect as, and that could use the endpoint.
func (e endpoint) connectable(ctx context.Context, t store.Tenant, user uuid.UUID) (map[string]uuid.UUID, error) {
	agents, err := t.Agents().Connectable(ctx, user)
	ids := map[string]uuid.UUID{}
	for _, agent := range agents {
		if e.serves(agent) {
			ids[agent.Name] = agent.ID
		}
	}
	return ids, err
}

func (e endpoint) serves(agent model.Agent) bool {
	switch {
	case e.serverID != nil:
		return len(agent.OnlyToolsets) == 0 && control.Granted(agent, e.slug)
	case e.toolsetID == nil:
		return len(agent.OnlyToolsets) == 0 && len(agent.Servers) > 0
	}
	for _, m := range e.toolset.Members {
		if control.Granted(agent, m.Server) {
			return agent.MayUseURL(e.slug)
		}
	}
	return false
}
