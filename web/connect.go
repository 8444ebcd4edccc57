package web

import (
	"cmp"
	"slices"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/control/agents"
	"github.com/toolgate/toolgate/internal/control/records"
	"github.com/toolgate/toolgate/internal/control/servers"
	"github.com/toolgate/toolgate/internal/model"
)

// connectHandlers serves a server's Connect tab, which sets up a client.
type connectHandlers struct {
	layout  layout
	targets clientTargets
	agents  *agents.Service
	records *records.Service
	servers *servers.Service
}

func (h connectHandlers) routes(mux router) {
	mux.get(model.Viewer, serverPath+"/connect", h.connectPage)
	mux.post(model.Admin, serverPath+"/client-oauth/on", func(r *request) error { return h.switchClientOAuth(r, true, "Clients can now connect with OAuth.") })
	mux.post(model.Admin, serverPath+"/client-oauth/off", func(r *request) error {
		return h.switchClientOAuth(r, false, "OAuth is off, and its connections are revoked.")
	})
}

func (h connectHandlers) connectPage(r *request) error {
	details, detailsErr := h.records.Full(r.ctx, r.actor, r.slug())
	agents, err := listAll(r, h.agents.List)
	if err := cmp.Or(detailsErr, err); err != nil {
		return err
	}
	granted := slices.DeleteFunc(agents, func(agent model.Agent) bool { return !control.Granted(agent, r.slug()) })
	return h.layout.showServerTab(r, details.Server, "Connect", connectTab(r, details, h.targets.oneURLFor(r, r.slug()), granted))
}

func (h connectHandlers) switchClientOAuth(r *request, on bool, notice string) error {
	_, err := h.servers.Update(r.ctx, r.actor, r.slug(), servers.ServerUpdate{ClientOAuth: &on})
	return r.done(err, r.atServer("connect"), notice)
}
