package api

import (
	"context"
	"net/http"

	"github.com/toolgate/toolgate/internal/control/members"
	"github.com/toolgate/toolgate/internal/model"
)

type memberUpdate struct {
	Role model.Role `json:"role"`
}

type updateMember struct {
	ID   string `path:"id"`
	Body memberUpdate
}

func memberRoutes(s *server, service *members.Service) {
	const tag = "Members"

	handleList(s, route{
		id: "list-members", method: http.MethodGet, path: orgPath + "/members", role: model.Viewer,
		tag: tag, summary: "List members",
	}, service.List)

	handle(s, route{
		id: "update-member", method: http.MethodPatch, path: orgPath + "/members/{id}", role: model.Admin,
		tag: tag, summary: "Change a member's role",
		about: "Only an owner can make or unmake an owner, and one must remain. The member's API tokens are cut to the new role.",
	}, func(ctx context.Context, c caller, in *updateMember) (*body[model.Member], error) {
		return reply(service.SetRole(ctx, c.Actor, in.ID, in.Body.Role))
	})

	handle(s, route{
		id: "get-departure", method: http.MethodGet, path: orgPath + "/members/{id}/departure", role: model.Admin,
		tag: tag, summary: "See what a member's removal leaves behind", about: "The agent keys that they have seen go on working until they are rotated.",
	}, func(ctx context.Context, c caller, in *byID) (*body[members.Departure], error) {
		return reply(service.Departure(ctx, c.Actor, in.ID))
	})

	handle(s, route{
		id: "remove-member", method: http.MethodDelete, path: orgPath + "/members/{id}", role: model.Admin,
		tag: tag, summary: "Remove a member",
		about: "Their API tokens, personal keys, connections, credentials, open approvals and the invitations that they made end too. Only an owner can remove an owner.",
	}, func(ctx context.Context, c caller, in *byID) (*nothing, error) {
		return done(service.Remove(ctx, c.Actor, in.ID))
	})

	handle(s, route{
		id: "leave-organization", method: http.MethodPost, path: orgPath + "/leave", role: model.MemberRole, loginOnly: true,
		tag: tag, summary: "Leave an organisation", about: "The last owner cannot.",
	}, func(ctx context.Context, c caller, _ *nothing) (*nothing, error) {
		return done(service.Leave(ctx, c.Actor))
	})
}
