package web

import "github.com/toolgate/toolgate/internal/model"

func (h memberHandlers) invitationRoutes(mux router) {
	mux.post(model.Admin, orgPath+"/invitations", h.invite)
	mux.post(model.Admin, orgPath+"/invitations/{id}/revoke", h.revokeInvitation)
}

// invitationState is what the members page shows of invitations. It is empty for anyone but an admin.
type invitationState struct {
	open []model.Invitation
}

func (h memberHandlers) invitations(r *request) (state invitationState, err error) {
	if r.admin() {
		state.open, err = listAll(r, h.members.Invitations)
	}
	return state, err
}

func (h memberHandlers) invite(r *request) error {
	issued, err := h.members.Invite(r.ctx, r.actor, r.form.text("email"), model.Role(r.form.text("role")))
	if err != nil {
		return err
	}
	return r.openDialog(secretDialog("Invitation for "+issued.Email,
		"Toolgate sends no mail, so pass this link on yourself. It works once, for 7 days.", issued.Link, r.at("members")))
}

func (h memberHandlers) revokeInvitation(r *request) error {
	return r.done(h.members.RevokeInvitation(r.ctx, r.actor, r.param("id")), r.at("members"), "The invitation is revoked.")
}
