package api

import (
	"context"
	"net/http"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
)

func (s *server) workerRoutes() {
	handle(s, route{
		id: "get-rollout", method: http.MethodGet, path: orgPath + "/workers", role: model.Viewer,
		tag: "Organisations", summary: "See where the configuration is live",
	}, func(ctx context.Context, c caller, _ *struct{}) (*body[control.Rollout], error) {
		return reply(s.control.Rollout(ctx, c.Actor))
	})
}
