package api

import (
	"context"
	"net/http"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/control/issuers"
	"github.com/toolgate/toolgate/internal/model"
)

type listIssuers struct {
	Paging
	Agent string `query:"agent" doc:"Only this agent's"`
}

func issuerRoutes(s *server, service *issuers.Service) {
	const tag = "Workloads"

	handle(s, route{
		id: "list-issuers", method: http.MethodGet, path: orgPath + "/issuers", role: model.Viewer,
		tag: tag, summary: "List the workloads that may act as agents",
	}, func(ctx context.Context, c caller, in *listIssuers) (*body[control.Page[issuers.IssuerEntry]], error) {
		return reply(service.List(ctx, c.Actor, in.Agent, control.PageRequest(in.Paging)))
	})

	handle(s, route{
		id: "create-issuer", method: http.MethodPost, path: orgPath + "/issuers", role: model.Admin, status: http.StatusCreated,
		tag: tag, summary: "Let workloads act as an agent", about: "A workload sends its own JWT to the proxy as Authorization: Bearer.",
	}, func(ctx context.Context, c caller, in *body[issuers.NewIssuer]) (*body[issuers.IssuerEntry], error) {
		return reply(service.Create(ctx, c.Actor, in.Body))
	})

	handle(s, route{
		id: "delete-issuer", method: http.MethodDelete, path: orgPath + "/issuers/{id}", role: model.Admin,
		tag: tag, summary: "Stop taking those workloads' tokens", about: "Their open calls and streams end.",
	}, func(ctx context.Context, c caller, in *byID) (*nothing, error) {
		return done(service.Delete(ctx, c.Actor, in.ID))
	})
}
