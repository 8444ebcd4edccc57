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
		about: "Toolgate sends no mail, so pass the invitation on yourself. It works once, for 7 days. Only an owner can invite an owner.",
	}, func(ctx context.Context, c caller, in *body[newInvitation]) (*body[members.IssuedInvitation], error) {
		return reply(service.Invite(ctx, c.Actor, in.Body.Email, in.Body.Role))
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
