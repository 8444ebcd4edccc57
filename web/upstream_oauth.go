package web

import (
	"strings"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
	oauthclient "github.com/toolgate/toolgate/internal/oauth/client"
)

// upstreamOAuthHandlers serves connecting Toolgate to a server with OAuth.
type upstreamOAuthHandlers struct {
	servers *control.Service
}

func (h upstreamOAuthHandlers) routes(mux router) {
	mux.post(model.Admin, serverPath+"/upstream-oauth", h.connectUpstream)
	mux.post(model.Admin, serverPath+"/upstream-oauth/disconnect", h.disconnectUpstream)
	mux.get(anyAccount, control.UpstreamCallbackPath, h.finishConnectingUpstream)
}

// upstreamStatus is empty for a server that is not known to take OAuth.
func upstreamStatus(server control.Server) string {
	if server.UpstreamOAuth == nil {
		return ""
	}
	return server.UpstreamOAuth.Status
}

// awaitsOAuth reports whether connecting is what a server needs to work.
func awaitsOAuth(server control.Server) bool {
	status := upstreamStatus(server)
	return status == model.ReconnectNeeded || status == model.NotConnected && scanFailed(server) && len(server.HeaderNames) == 0
}

func (h upstreamOAuthHandlers) connectUpstream(r *request) error {
	connecting, err := h.servers.ConnectServer(r.ctx, r.actor, r.slug(), control.Connect{
		Flow: r.form.text("flow"), ClientID: r.form.text("client_id"), ClientSecret: r.form.text("client_secret"),
		Scopes: strings.Fields(r.form.raw("scopes")), Registration: r.form.text("registration"),
	})
	if connecting.AuthorizationURL != "" {
		return r.done(err, connecting.AuthorizationURL, "")
	}
	return r.done(err, r.atServer(), "Connected. "+scanNotice(connecting.Server))
}

func (h upstreamOAuthHandlers) finishConnectingUpstream(r *request) error {
	org, server, err := h.servers.FinishConnecting(r.ctx, r.actor.Principal, oauthclient.ParseResponse(r.http.Form))
	return r.done(err, orgURL(org, "servers", server.Slug), "Connected. "+scanNotice(server))
}

func (h upstreamOAuthHandlers) disconnectUpstream(r *request) error {
	return r.done(h.servers.DisconnectServer(r.ctx, r.actor, r.slug()), r.atServer("settings"), "Disconnected.")
}
