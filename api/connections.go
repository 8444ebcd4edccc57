package api

import (
	"context"
	"net/http"

	"github.com/toolgate/toolgate/internal/control/connections"
	"github.com/toolgate/toolgate/internal/model"
)

type createPersonalKey struct {
	Name string `path:"name"`
	Body connections.NewPersonalKey
}

func connectionRoutes(s *server, service *connections.Service) {
	const tag = "Connections"

	handle(s, route{
		id: "get-my-access", method: http.MethodGet, path: orgPath + "/my-access", role: model.MemberRole,
		tag: tag, summary: "See what you can use", about: "Your groups, and the agents that you may connect a client as, with their URLs and servers.",
	}, func(ctx context.Context, c caller, _ *nothing) (*body[connections.Access], error) {
		return reply(service.Access(ctx, c.Actor))
	})

	handle(s, route{
		id: "create-personal-key", method: http.MethodPost, path: orgPath + "/agents/{name}/personal-keys", role: model.MemberRole,
		loginOnly: true, status: http.StatusCreated, tag: tag, summary: "Make a personal key",
		about: "It acts as the agent, with you behind it, and is listed and revoked as a connection. You must be allowed to connect as the agent, and it must have personal_keys on.",
	}, func(ctx context.Context, c caller, in *createPersonalKey) (*body[connections.IssuedPersonalKey], error) {
		return reply(service.CreatePersonalKey(ctx, c.Actor, in.Name, in.Body))
	})

	handleList(s, route{
		id: "list-connections", method: http.MethodGet, path: orgPath + "/connections", role: model.MemberRole,
		tag: tag, summary: "List OAuth connections and personal keys", about: "Newest first. An admin sees everyone's; other members see their own.",
	}, service.List)

	handle(s, route{
		id: "revoke-connection", method: http.MethodDelete, path: orgPath + "/connections/{id}", role: model.MemberRole,
		tag: tag, summary: "Revoke a connection", about: "Its tokens, open streams and held calls end. Another member's needs an admin.",
	}, func(ctx context.Context, c caller, in *byID) (*nothing, error) {
		return done(service.Revoke(ctx, c.Actor, in.ID))
	})
}
