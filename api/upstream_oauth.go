package api

import (
	"context"
	"net/http"
	"time"

	"github.com/toolgate/toolgate/internal/control/servers"
	"github.com/toolgate/toolgate/internal/control/upstreamoauth"
	"github.com/toolgate/toolgate/internal/model"
	oauthclient "github.com/toolgate/toolgate/internal/oauth/client"
)

// connectTimeout covers discovery, a token request and a scan.
const connectTimeout = 45 * time.Second

type connectServer struct {
	Server string `path:"server"`
	Body   upstreamoauth.Connect
}

func upstreamOAuthRoutes(s *server, service *upstreamoauth.Service) {
	const tag = "Upstream OAuth"

	handle(s, route{
		id: "connect-server", method: http.MethodPost, path: serverPath + "/upstream-oauth", role: model.Admin, timeout: connectTimeout,
		tag: tag, summary: "Connect a server that takes OAuth",
		about: "Client credentials connect it at once. Otherwise the reply has a URL at which to authorize. The state is in the server's upstream_oauth. " +
			"A setting that is left out stays as it was, and an empty one is cleared.",
	}, func(ctx context.Context, c caller, in *connectServer) (*body[upstreamoauth.Connecting], error) {
		return reply(service.Connect(ctx, c.Actor, in.Server, in.Body))
	})

	handle(s, route{
		id: "finish-connecting", method: http.MethodPost, path: "/upstream-oauth/callback", role: anyAccount,
		tag: tag, summary: "Finish connecting a server",
		about: "Takes the query with which the authorization server redirected, as the dashboard does. It works once, for the member who began. " +
			"If the account is their own, the reply has only the server's id, slug and credentials.",
	}, func(ctx context.Context, c caller, in *body[oauthclient.Response]) (*body[servers.Server], error) {
		finished, err := service.FinishConnecting(ctx, c.Principal, in.Body)
		return reply(finished.Server, err)
	})

	handle(s, route{
		id: "disconnect-server", method: http.MethodDelete, path: serverPath + "/upstream-oauth", role: model.Admin,
		tag: tag, summary: "Disconnect a server", about: "Deletes its tokens, client and OAuth settings, and asks the authorization server to revoke the tokens.",
	}, func(ctx context.Context, c caller, in *byServer) (*nothing, error) {
		return done(service.Disconnect(ctx, c.Actor, in.Server))
	})

	handle(s, route{
		id: "get-client-document", method: http.MethodGet, path: "/upstream-oauth/client.json", role: anyone,
		tag: tag, summary: "Get Toolgate's Client ID Metadata Document", about: "Authorization servers read it. Its URL is Toolgate's client id.",
	}, func(context.Context, caller, *nothing) (*body[oauthclient.ClientDocument], error) {
		return reply(service.ClientDocument(), nil)
	})
}
