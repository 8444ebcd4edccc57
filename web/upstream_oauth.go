package web

import (
	"strings"

	"github.com/toolgate/toolgate/internal/control/servers"
	"github.com/toolgate/toolgate/internal/control/upstreamoauth"
	"github.com/toolgate/toolgate/internal/model"
	oauthclient "github.com/toolgate/toolgate/internal/oauth/client"
)

// upstreamOAuthHandlers serves connecting Toolgate to a server with OAuth.
type upstreamOAuthHandlers struct {
	upstreamOAuth *upstreamoauth.Service
}

func (h upstreamOAuthHandlers) routes(mux router) {
	mux.post(model.Admin, serverPath+"/upstream-oauth", h.connectUpstream)
	mux.post(model.Admin, serverPath+"/upstream-oauth/disconnect", h.disconnectUpstream)
	mux.get(anyAccount, servers.UpstreamCallbackPath, h.finishConnectingUpstream)
}

// upstreamStatus is empty for a server that is not known to take OAuth.
func upstreamStatus(server servers.Server) string {
	if server.UpstreamOAuth == nil {
		return ""
	}
	return server.UpstreamOAuth.Status
}

// awaitsOAuth reports whether connecting is what a server needs to work.
func awaitsOAuth(server servers.Server) bool {
	status := upstreamStatus(server)
	return status == model.ReconnectNeeded || status == model.NotConnected && scanFailed(server) && len(server.HeaderNames) == 0
}

func (h upstreamOAuthHandlers) connectUpstream(r *request) error {
	connecting, err := h.upstreamOAuth.Connect(r.ctx, r.actor, r.slug(), upstreamoauth.Connect{
		Flow: r.form.text("flow"), ClientID: r.form.text("client_id"), ClientSecret: r.form.text("client_secret"),
		Scopes: strings.Fields(r.form.raw("scopes")), Registration: r.form.text("registration"),
	})
	if connecting.AuthorizationURL != "" {
		return r.done(err, connecting.AuthorizationURL, "")
	}
	return r.done(err, r.atServer(), "Connected. "+scanNotice(connecting.Server))
}

func (h upstreamOAuthHandlers) finishConnectingUpstream(r *request) error {
	org, server, err := h.upstreamOAuth.FinishConnecting(r.ctx, r.actor.Principal, oauthclient.ParseResponse(r.http.Form))
	return r.done(err, orgURL(org, "servers", server.Slug), "Connected. "+scanNotice(server))
}

func (h upstreamOAuthHandlers) disconnectUpstream(r *request) error {
	return r.done(h.upstreamOAuth.Disconnect(r.ctx, r.actor, r.slug()), r.atServer("settings"), "Disconnected.")
}
