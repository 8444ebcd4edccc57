package api

import (
	"context"
	"net/http"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/control/labels"
	"github.com/toolgate/toolgate/internal/model"
)

type listLabels struct {
	Name string `path:"name"`
	Paging
}

func labelRoutes(s *server, service *labels.Service) {
	const (
		tag        = "Agents"
		labelsPath = orgPath + "/agents/{name}/labels"
	)

	handle(s, route{
		id: "list-labels", method: http.MethodGet, path: labelsPath, role: model.Viewer,
		tag: tag, summary: "List the labels that an agent carries", about: "Those of the last 7 days, for each person behind it, with the latest call that gave each.",
	}, func(ctx context.Context, c caller, in *listLabels) (*body[control.Page[labels.CarriedLabel]], error) {
		return reply(service.List(ctx, c.Actor, in.Name, control.PageRequest(in.Paging)))
	})

	handle(s, route{
		id: "clear-labels", method: http.MethodDelete, path: labelsPath, role: model.Admin,
		tag: tag, summary: "Clear an agent's labels", about: "For every person behind it. Do this only once its clients have forgotten what they read.",
	}, func(ctx context.Context, c caller, in *byAgent) (*nothing, error) {
		return done(service.Clear(ctx, c.Actor, in.Name))
	})
}
