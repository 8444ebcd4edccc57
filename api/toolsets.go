package api

import (
	"context"
	"net/http"

	"github.com/toolgate/toolgate/internal/control/toolsets"
	"github.com/toolgate/toolgate/internal/model"
)

const toolsetTag = "Toolsets"

type byToolset struct {
	Slug string `path:"toolset"`
}

type updateToolset struct {
	Slug string `path:"toolset"`
	Body toolsets.ToolsetUpdate
}

func toolsetRoutes(s *server, service *toolsets.Service) {
	const toolsetsPath, toolsetPath = orgPath + "/toolsets", orgPath + "/toolsets/{toolset}"

	handle(s, route{
		id: "create-toolset", method: http.MethodPost, path: toolsetsPath, role: model.Admin, status: http.StatusCreated,
		tag: toolsetTag, summary: "Create a toolset", about: "It shows tools of several servers under one URL, and grants nothing.",
	}, func(ctx context.Context, c caller, in *body[toolsets.NewToolset]) (*body[toolsets.Toolset], error) {
		return reply(service.Create(ctx, c.Actor, in.Body))
	})

	handleList(s, route{id: "list-toolsets", method: http.MethodGet, path: toolsetsPath, role: model.Viewer, tag: toolsetTag, summary: "List toolsets"}, service.List)

	handle(s, route{
		id: "get-toolset", method: http.MethodGet, path: toolsetPath, role: model.Viewer, tag: toolsetTag, summary: "Get a toolset",
	}, func(ctx context.Context, c caller, in *byToolset) (*body[toolsets.Toolset], error) {
		return reply(service.Get(ctx, c.Actor, in.Slug))
	})

	handle(s, route{
		id: "update-toolset", method: http.MethodPatch, path: toolsetPath, role: model.Admin, tag: toolsetTag, summary: "Change a toolset",
	}, func(ctx context.Context, c caller, in *updateToolset) (*body[toolsets.Toolset], error) {
		return reply(service.Update(ctx, c.Actor, in.Slug, in.Body))
	})

	handle(s, route{
		id: "delete-toolset", method: http.MethodDelete, path: toolsetPath, role: model.Admin,
		tag: toolsetTag, summary: "Delete a toolset", about: "The connections to it end.",
	}, func(ctx context.Context, c caller, in *byToolset) (*nothing, error) {
		return done(service.Delete(ctx, c.Actor, in.Slug))
	})

	handle(s, route{
		id: "preview-toolset", method: http.MethodPost, path: orgPath + "/toolset-preview", role: model.Viewer,
		tag: toolsetTag, summary: "See what an agent would be listed", about: "Of a toolset, a draft of one, or the organisation's URL. Nothing is saved.",
	}, func(ctx context.Context, c caller, in *body[toolsets.PreviewRequest]) (*body[toolsets.ToolsetPreview], error) {
		return reply(service.Preview(ctx, c.Actor, in.Body))
	})
}
