package api

import (
	"context"
	"net/http"

	"github.com/toolgate/toolgate/internal/control/health"
	"github.com/toolgate/toolgate/internal/model"
)

func healthRoutes(s *server, service *health.Service) {
	handle(s, route{
		id: "get-store-health", method: http.MethodGet, path: orgPath + "/stores", role: model.Viewer,
		tag: "Organisations", summary: "See warnings about Redis and PostgreSQL", about: "They are checked every five seconds.",
	}, func(_ context.Context, c caller, _ *nothing) (*body[health.StoreHealth], error) {
		return reply(service.Stores(c.Actor))
	})
}
