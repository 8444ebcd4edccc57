package api

import (
	"context"
	"net/http"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/control/exposure"
	"github.com/toolgate/toolgate/internal/model"
)

func exposureRoutes(s *server, service *exposure.Service) {
	handle(s, route{
		id: "list-exposure", method: http.MethodGet, path: orgPath + "/exposure", role: model.Viewer,
		tag: policyTag, summary: "List each agent's exposure",
		about: "Whether its grants and rules let it read untrusted text, read private data and send outward with no person asked.",
	}, func(ctx context.Context, c caller, in *Paging) (*body[control.Page[exposure.AgentExposure]], error) {
		return reply(service.List(ctx, c.Actor, control.PageRequest(*in)))
	})
}
