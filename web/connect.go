package web

import (
	"cmp"
	"slices"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
)

// connectHandlers serves a server's Connect tab, which sets up a client.
type connectHandlers struct {
	layout  layout
	agents  *control.Service
	servers *control.Service
}

func (h connectHandlers) routes(mux router) {
	mux.get(model.Viewer, serverPath+"/connect", h.connectPage)
	mux.post(model.Admin, serverPath+"/client-oauth/on", func(r *request) error { return h.switchClientOAuth(r, true, "Clients can now connect with OAuth.") })
	mux.post(model.Admin, serverPath+"/client-oauth/off", func(r *request) error {
		return h.switchClientOAuth(r, false, "OAuth is off, and its connections are revoked.")
	})
}

func (h connectHandlers) connectPage(r *request) error {
	details, detailsErr := h.servers.Dossier(r.ctx, r.actor, r.slug())
	agents, err := listAll(r, h.agents.Agents)
	if err := cmp.Or(detailsErr, err); err != nil {
		return err
	}
	granted := slices.DeleteFunc(agents, func(agent model.Agent) bool { return !slices.Contains(agent.Servers, r.slug()) })
	return h.layout.showServerTab(r, details.Server, "Connect", connectTab(r, details, granted))
}

func (h connectHandlers) switchClientOAuth(r *request, on bool, notice string) error {
	_, err := h.servers.UpdateServer(r.ctx, r.actor, r.slug(), control.ServerUpdate{ClientOAuth: &on})
	return r.done(err, r.atServer("connect"), notice)
}
