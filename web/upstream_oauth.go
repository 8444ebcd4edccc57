package web

import (
	"strings"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
	oauthclient "github.com/toolgate/toolgate/internal/oauth/client"
)

func (s *server) upstreamOAuthRoutes() {
	s.post(model.Admin, serverPath+"/upstream-oauth", (*visit).connectUpstream)
	s.post(model.Admin, serverPath+"/upstream-oauth/disconnect", (*visit).disconnectUpstream)
	s.get(anyAccount, control.UpstreamCallbackPath, (*visit).finishConnectingUpstream)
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

func (v *visit) connectUpstream() error {
	connecting, err := v.Control.ConnectServer(v.ctx, v.actor, v.slug(), control.Connect{
		Flow: v.text("flow"), ClientID: v.text("client_id"), ClientSecret: v.text("client_secret"),
		Scopes: strings.Fields(v.raw("scopes")), Registration: v.text("registration"),
	})
	if connecting.AuthorizationURL != "" {
		return v.done(err, connecting.AuthorizationURL, "")
	}
	return v.done(err, v.atServer(), "Connected. "+scanNotice(connecting.Server))
}

func (v *visit) finishConnectingUpstream() error {
	org, server, err := v.Control.FinishConnecting(v.ctx, v.actor.Principal, oauthclient.ParseResponse(v.r.Form))
	return v.done(err, orgURL(org, "servers", server.Slug), "Connected. "+scanNotice(server))
}

func (v *visit) disconnectUpstream() error {
	return v.done(v.Control.DisconnectServer(v.ctx, v.actor, v.slug()), v.atServer("settings"), "Disconnected.")
}
