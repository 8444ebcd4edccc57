package api

import (
	"context"
	"net/http"

	"github.com/toolgate/toolgate/internal/control/groups"
	"github.com/toolgate/toolgate/internal/control/scim"
	"github.com/toolgate/toolgate/internal/model"
)

type byGroup struct {
	Name string `path:"group"`
}

type updateGroup struct {
	Name string `path:"group"`
	Body groups.GroupUpdate
}

func groupRoutes(s *server, service *groups.Service, provisioning *scim.Service) {
	const tag, groupsPath, groupPath = "Groups", orgPath + "/groups", orgPath + "/groups/{group}"

	handle(s, route{
		id: "create-group", method: http.MethodPost, path: groupsPath, role: model.Admin, status: http.StatusCreated, tag: tag, summary: "Create a group",
		about: "An account that it lists joins the organisation once it has verified its address, unless an API token listed it.",
	}, func(ctx context.Context, c caller, in *body[groups.NewGroup]) (*body[groups.GroupDetail], error) {
		return reply(service.Create(ctx, c.Actor, in.Body))
	})

	handleList(s, route{id: "list-groups", method: http.MethodGet, path: groupsPath, role: model.Viewer, tag: tag, summary: "List groups"}, service.List)

	handle(s, route{
		id: "get-group", method: http.MethodGet, path: groupPath, role: model.Viewer, tag: tag, summary: "Get a group",
	}, func(ctx context.Context, c caller, in *byGroup) (*body[groups.GroupDetail], error) {
		return reply(service.Get(ctx, c.Actor, in.Name))
	})

	handle(s, route{
		id: "update-group", method: http.MethodPatch, path: groupPath, role: model.Admin, tag: tag, summary: "Change a group",
		about: "Connections that it no longer allows end. Only an owner changes its role, or adds to a group whose role is admin.",
	}, func(ctx context.Context, c caller, in *updateGroup) (*body[groups.GroupDetail], error) {
		return reply(service.Update(ctx, c.Actor, in.Name, in.Body))
	})

	handle(s, route{
		id: "delete-group", method: http.MethodDelete, path: groupPath, role: model.Admin,
		tag: tag, summary: "Delete a group", about: "Its members stay in the organisation, without its agents and its role.",
	}, func(ctx context.Context, c caller, in *byGroup) (*nothing, error) {
		return done(service.Delete(ctx, c.Actor, in.Name))
	})

	handleList(s, route{
		id: "list-provisioned", method: http.MethodGet, path: orgPath + "/provisioned", role: model.Viewer,
		tag: tag, summary: "List those whom SCIM has provisioned and who have not joined yet",
	}, provisioning.Awaited)

	handle(s, route{
		id: "withdraw-provisioned", method: http.MethodDelete, path: orgPath + "/provisioned/{id}", role: model.Admin,
		tag: tag, summary: "Keep a provisioned person from joining", about: "SCIM then shows them as inactive.",
	}, func(ctx context.Context, c caller, in *byID) (*nothing, error) {
		return done(provisioning.Withdraw(ctx, c.Actor, in.ID))
	})
}
