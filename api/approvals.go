package api

import (
	"context"
	"net/http"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/control/approvals"
	"github.com/toolgate/toolgate/internal/model"
)

type listApprovals struct {
	Status string `query:"status" doc:"pending, approved, denied, used, expired or cancelled"`
	Person string `query:"person" doc:"The email of the member behind the agent"`
	Paging
}

type approvalDecision struct {
	Note string `json:"note,omitzero" doc:"For the audit log and, with a denial, for the agent"`
}

type decideApproval struct {
	ID   string `path:"id"`
	Body *approvalDecision
}

func (d *decideApproval) note() string {
	if d.Body == nil {
		return ""
	}
	return d.Body.Note
}

func approvalRoutes(s *server, service *approvals.Service) {
	const (
		tag          = "Approvals"
		approvalPath = orgPath + "/approvals/{id}"
	)

	handle(s, route{
		id: "list-approvals", method: http.MethodGet, path: orgPath + "/approvals", role: model.MemberRole,
		tag: tag, summary: "List approvals", about: "Newest first. The role member gets only its own.",
	}, func(ctx context.Context, c caller, in *listApprovals) (*body[control.Page[model.Approval]], error) {
		return reply(service.List(ctx, c.Actor, model.ApprovalFilter{Status: model.ApprovalStatus(in.Status), Person: in.Person}, control.PageRequest(in.Paging)))
	})

	handle(s, route{
		id: "get-approval", method: http.MethodGet, path: approvalPath, role: model.MemberRole,
		tag: tag, summary: "Get an approval",
	}, func(ctx context.Context, c caller, in *byID) (*body[model.Approval], error) {
		return reply(service.Get(ctx, c.Actor, in.ID))
	})

	handle(s, route{
		id: "approve", method: http.MethodPost, path: approvalPath + "/approve", role: model.Approver,
		tag: tag, summary: "Approve a call", about: "It runs once, while its agent waits or repeats it. 409 unless it is pending.",
	}, func(ctx context.Context, c caller, in *decideApproval) (*body[model.Approval], error) {
		return reply(service.Approve(ctx, c.Actor, in.ID, in.note()))
	})

	handle(s, route{
		id: "deny", method: http.MethodPost, path: approvalPath + "/deny", role: model.Approver,
		tag: tag, summary: "Deny a call", about: "The denial holds for repeats until it expires. 409 unless it is pending.",
	}, func(ctx context.Context, c caller, in *decideApproval) (*body[model.Approval], error) {
		return reply(service.Deny(ctx, c.Actor, in.ID, in.note()))
	})

	handle(s, route{
		id: "get-approval-settings", method: http.MethodGet, path: orgPath + "/approvals/settings", role: model.Viewer,
		tag: tag, summary: "Get who may decide approvals",
	}, func(ctx context.Context, c caller, _ *nothing) (*body[approvals.ApprovalSettings], error) {
		return reply(service.Settings(ctx, c.Actor))
	})

	handle(s, route{
		id: "put-approval-settings", method: http.MethodPut, path: orgPath + "/approvals/settings", role: model.Owner,
		tag: tag, summary: "Set who may decide approvals",
	}, func(ctx context.Context, c caller, in *body[approvals.ApprovalSettings]) (*body[approvals.ApprovalSettings], error) {
		return reply(service.SetSettings(ctx, c.Actor, in.Body))
	})
}
