package api

import (
	"context"
	"net/http"

	"github.com/toolgate/toolgate/internal/control/accounts"
	"github.com/toolgate/toolgate/internal/control/members"
	"github.com/toolgate/toolgate/internal/model"
)

type newInvitation struct {
	Email string     `json:"email" example:"oncall@example.com"`
	Role  model.Role `json:"role"`
}

type acceptance struct {
	Token    string `json:"token" doc:"The invitation's token, which also ends its link"`
	Password string `json:"password" doc:"Of the invited email's account; if it has none, the one to create it with"`
}

func invitationRoutes(s *server, service *members.Service, accountService *accounts.Service) {
	const tag = "Invitations"

	handleList(s, route{
		id: "list-invitations", method: http.MethodGet, path: orgPath + "/invitations", role: model.Admin,
		tag: tag, summary: "List open invitations",
	}, service.Invitations)

	handle(s, route{
		id: "create-invitation", method: http.MethodPost, path: orgPath + "/invitations",
		role: model.Admin, loginOnly: true, status: http.StatusCreated,
		tag: tag, summary: "Invite someone",
		about: "The reply has a link to pass on. If Toolgate sends mail, the person is mailed another. The invitation works once, for 7 days. Only an owner can invite an owner.",
	}, func(ctx context.Context, c caller, in *body[newInvitation]) (*body[members.IssuedInvitation], error) {
		return reply(service.Invite(ctx, c.Actor, in.Body.Email, in.Body.Role))
	})

	handle(s, route{
		id: "create-invitations", method: http.MethodPost, path: orgPath + "/invitations/batch",
		role: model.Admin, loginOnly: true, status: http.StatusCreated,
		tag: tag, summary: "Invite several people, or a group",
		about: "Members, and people with an open invitation, are skipped. An invitation that is mailed has no link in the reply; any other has one to pass on.",
	}, func(ctx context.Context, c caller, in *body[members.NewInvitations]) (*body[members.Invited], error) {
		return reply(service.InviteMany(ctx, c.Actor, in.Body))
	})

	handle(s, route{
		id: "resend-invitation", method: http.MethodPost, path: orgPath + "/invitations/{id}/resend", role: model.Admin, loginOnly: true,
		tag: tag, summary: "Mail an invitation again", about: "Its 7 days start again, and the link in the earlier mail stops working.",
	}, func(ctx context.Context, c caller, in *byID) (*body[model.Invitation], error) {
		return reply(service.ResendInvitation(ctx, c.Actor, in.ID))
	})

	handle(s, route{
		id: "revoke-invitation", method: http.MethodDelete, path: orgPath + "/invitations/{id}", role: model.Admin,
		tag: tag, summary: "Revoke an invitation",
	}, func(ctx context.Context, c caller, in *byID) (*nothing, error) {
		return done(service.RevokeInvitation(ctx, c.Actor, in.ID))
	})

	handle(s, route{
		id: "accept-invitation", method: http.MethodPost, path: "/invitations/accept", role: anyone, status: http.StatusCreated,
		tag: tag, summary: "Accept an invitation", about: "Joins the organisation as the invited email, and logs in.",
	}, func(ctx context.Context, c caller, in *body[acceptance]) (*body[accounts.Welcome], error) {
		return reply(accountService.AcceptInvitation(ctx, in.Body.Token, in.Body.Password, c.address))
	})
}
