package api

import (
	"context"
	"net/http"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/control/personalcredentials"
	"github.com/toolgate/toolgate/internal/control/upstreamoauth"
	"github.com/toolgate/toolgate/internal/model"
)

const myCredentialPath = serverPath + "/my-credential"

type setMyCredential struct {
	Server string `path:"server"`
	Body   personalcredentials.OwnHeaders
}

type listPersonalCredentials struct {
	Server string `path:"server"`
	Paging
}

type byPersonalCredential struct {
	Server string `path:"server"`
	ID     string `path:"id"`
}

type myCredentials = control.Page[personalcredentials.MyCredential]

func personalCredentialRoutes(s *server, service *personalcredentials.Service, oauth *upstreamoauth.Service) {
	const tag = "Personal credentials"

	handle(s, route{
		id: "list-my-credentials", method: http.MethodGet, path: orgPath + "/my-credentials", role: model.MemberRole,
		tag: tag, summary: "List the servers that need your own credential", about: "All of them, in one page, each with your status.",
	}, func(ctx context.Context, c caller, _ *nothing) (*body[myCredentials], error) {
		mine, err := service.Mine(ctx, c.Actor)
		return reply(myCredentials{Items: mine}, err)
	})

	handle(s, route{
		id: "get-my-credential", method: http.MethodGet, path: myCredentialPath, role: model.MemberRole,
		tag: tag, summary: "See whether you are connected to a server",
	}, func(ctx context.Context, c caller, in *byServer) (*body[personalcredentials.MyCredential], error) {
		return reply(service.Get(ctx, c.Actor, in.Server))
	})

	handle(s, route{
		id: "set-my-credential", method: http.MethodPut, path: myCredentialPath, role: model.MemberRole,
		tag: tag, summary: "Give your own key for a server", about: "It replaces the credential that you had for it.",
	}, func(ctx context.Context, c caller, in *setMyCredential) (*body[personalcredentials.MyCredential], error) {
		return reply(service.SetHeaders(ctx, c.Actor, in.Server, in.Body))
	})

	handle(s, route{
		id: "connect-my-account", method: http.MethodPost, path: myCredentialPath + "/oauth", role: model.MemberRole, timeout: connectTimeout,
		tag: tag, summary: "Connect your own account at a server by OAuth", about: "The credential that you have stays in use until you have authorized.",
	}, func(ctx context.Context, c caller, in *byServer) (*body[upstreamoauth.OwnAuthorization], error) {
		return reply(oauth.ConnectOwn(ctx, c.Actor, in.Server))
	})

	handle(s, route{
		id: "delete-my-credential", method: http.MethodDelete, path: myCredentialPath, role: model.MemberRole,
		tag: tag, summary: "Delete your own credential for a server", about: "Your calls and streams to it end at once.",
	}, func(ctx context.Context, c caller, in *byServer) (*nothing, error) {
		return done(service.Delete(ctx, c.Actor, in.Server))
	})

	handle(s, route{
		id: "list-personal-credentials", method: http.MethodGet, path: serverPath + "/credentials", role: model.Admin,
		tag: tag, summary: "List who has connected to a server",
	}, func(ctx context.Context, c caller, in *listPersonalCredentials) (*body[control.Page[personalcredentials.PersonalCredential]], error) {
		return reply(service.List(ctx, c.Actor, in.Server, control.PageRequest(in.Paging)))
	})

	handle(s, route{
		id: "revoke-personal-credential", method: http.MethodDelete, path: serverPath + "/credentials/{id}", role: model.Admin,
		tag: tag, summary: "Revoke a member's credential for a server", about: "Their calls and streams to it end at once. They can connect again.",
	}, func(ctx context.Context, c caller, in *byPersonalCredential) (*nothing, error) {
		return done(service.Revoke(ctx, c.Actor, in.Server, in.ID))
	})
}
