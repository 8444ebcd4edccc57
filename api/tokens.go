package api

import (
	"context"
	"net/http"

	"github.com/toolgate/toolgate/internal/control/members"
	"github.com/toolgate/toolgate/internal/model"
)

func tokenRoutes(s *server, service *members.Service) {
	const tag = "API tokens"

	handleList(s, route{
		id: "list-tokens", method: http.MethodGet, path: orgPath + "/tokens", role: model.Viewer,
		tag: tag, summary: "List API tokens", about: "An admin sees everyone's; other members see their own.",
	}, service.APITokens)

	handle(s, route{
		id: "create-token", method: http.MethodPost, path: orgPath + "/tokens", role: model.Viewer, loginOnly: true, status: http.StatusCreated,
		tag: tag, summary: "Create an API token", about: "It acts for you in this organisation only, and can never do more than you can. " +
			"With the scope catalog, it opens only the public catalogue. With the scope scim, which needs an owner, it opens only /scim/v2/{org}.",
	}, func(ctx context.Context, c caller, in *body[members.NewAPIToken]) (*body[members.IssuedAPIToken], error) {
		return reply(service.CreateAPIToken(ctx, c.Actor, in.Body))
	})

	handle(s, route{
		id: "revoke-token", method: http.MethodDelete, path: orgPath + "/tokens/{id}", role: model.Viewer,
		tag: tag, summary: "Revoke an API token",
		about: "Members revoke their own, and a token can revoke itself. Another's needs an admin; an owner's needs an owner.",
	}, func(ctx context.Context, c caller, in *byID) (*nothing, error) {
		return done(service.RevokeAPIToken(ctx, c.Actor, in.ID))
	})
}
