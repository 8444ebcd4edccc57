package api

import (
	"context"
	"net/http"

	"github.com/toolgate/toolgate/internal/control/connections"
	"github.com/toolgate/toolgate/internal/model"
)

func connectionRoutes(s *server, service *connections.Service) {
	const tag = "Connections"

	handleList(s, route{
		id: "list-connections", method: http.MethodGet, path: orgPath + "/connections", role: model.Viewer,
		tag: tag, summary: "List clients connected with OAuth", about: "Newest first. An admin sees everyone's; other members see their own.",
	}, service.List)

	handle(s, route{
		id: "revoke-connection", method: http.MethodDelete, path: orgPath + "/connections/{id}", role: model.Viewer,
		tag: tag, summary: "Revoke a connection", about: "Its tokens, open streams and held calls end. Another member's needs an admin.",
	}, func(ctx context.Context, c caller, in *byID) (*nothing, error) {
		return done(service.Revoke(ctx, c.Actor, in.ID))
	})
}
