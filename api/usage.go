package api

import (
	"context"
	"net/http"

	"github.com/toolgate/toolgate/internal/control/usage"
	"github.com/toolgate/toolgate/internal/model"
)

func usageRoutes(s *server, service *usage.Service) {
	handle(s, route{
		id: "get-usage", method: http.MethodGet, path: orgPath + "/usage", role: model.Viewer,
		tag: "Organisations", summary: "See how much of its quotas an organisation uses",
	}, func(ctx context.Context, c caller, _ *nothing) (*body[usage.Usage], error) {
		return reply(service.Get(ctx, c.Actor))
	})
}
