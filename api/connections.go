package api

import (
	"context"
	"net/http"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
)

type assignment struct {
	Members []string `json:"members" doc:"Their emails"`
}

type assignAgent struct {
	Name string `path:"name"`
	Body assignment
}

func (s *server) connectionRoutes() {
	const tag = "Connections"

	handleList(s, route{
		id: "list-connections", method: http.MethodGet, path: orgPath + "/connections", role: model.Viewer,
		tag: tag, summary: "List clients connected with OAuth", about: "Newest first. An admin sees everyone's; other members see their own.",
	}, s.control.Connections)

	handle(s, route{
		id: "revoke-connection", method: http.MethodDelete, path: orgPath + "/connections/{id}", role: model.Viewer,
		tag: tag, summary: "Revoke a connection", about: "Its tokens, open streams and held calls end. Another member's needs an admin.",
	}, func(ctx context.Context, c caller, in *byID) (*nothing, error) {
		return done(s.control.RevokeConnection(ctx, c.Actor, in.ID))
	})

	handle(s, route{
		id: "assign-agent", method: http.MethodPut, path: orgPath + "/agents/{name}/members", role: model.Admin,
		tag: "Agents", summary: "Assign an agent to members",
		about: "They may then connect a client as this agent, as admins always may. Whoever loses it loses those connections.",
	}, func(ctx context.Context, c caller, in *assignAgent) (*body[model.Agent], error) {
		return reply(s.control.AssignAgent(ctx, c.Actor, in.Name, in.Body.Members))
	})

	handle(s, route{
		id: "get-approval-settings", method: http.MethodGet, path: orgPath + "/approvals/settings", role: model.Viewer,
		tag: "Approvals", summary: "Get who may decide approvals",
	}, func(ctx context.Context, c caller, _ *nothing) (*body[control.ApprovalSettings], error) {
		return reply(s.control.ApprovalSettings(ctx, c.Actor))
	})

	handle(s, route{
		id: "put-approval-settings", method: http.MethodPut, path: orgPath + "/approvals/settings", role: model.Owner,
		tag: "Approvals", summary: "Set who may decide approvals",
	}, func(ctx context.Context, c caller, in *body[control.ApprovalSettings]) (*body[control.ApprovalSettings], error) {
		return reply(s.control.SetApprovalSettings(ctx, c.Actor, in.Body))
	})
}
