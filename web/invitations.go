package web

import (
	"cmp"
	"strings"

	"github.com/toolgate/toolgate/internal/control/members"
	"github.com/toolgate/toolgate/internal/model"
)

// invitationHandlers serves the part of the members page that invites.
type invitationHandlers struct {
	members *members.Service
}

func (h invitationHandlers) routes(mux router) {
	mux.post(model.Admin, orgPath+"/invitations", h.invite)
	mux.post(model.Admin, orgPath+"/invitations/{id}/resend", h.resendInvitation)
	mux.post(model.Admin, orgPath+"/invitations/{id}/revoke", h.revokeInvitation)
}

// invitationState is what the members page shows of invitations. It is empty for anyone but an admin.
type invitationState struct {
	members.InvitationOptions
	open []model.Invitation
}

func (h invitationHandlers) state(r *request) (invitationState, error) {
	if !r.admin() {
		return invitationState{}, nil
	}
	options, optionsErr := h.members.InvitationOptions(r.ctx, r.actor)
	open, err := listAll(r, h.members.Invitations)
	return invitationState{options, open}, cmp.Or(optionsErr, err)
}

var mailNotes = map[model.MailState]string{model.MailQueued: " · by mail", model.MailSent: " · mailed"}

var skipReasons = map[members.SkipReason]string{
	members.AlreadyMember:  "is a member already",
	members.AlreadyInvited: "has an open invitation",
	members.WasRemoved:     "was removed; type the address to invite them back",
	members.OverBatch:      "is past the most for one time; invite the group again",
}

func (h invitationHandlers) invite(r *request) error {
	invited, err := h.members.InviteMany(r.ctx, r.actor, members.NewInvitations{
		Emails: r.form.list("emails"), Group: r.form.text("group"), Role: model.Role(r.form.text("role")), NoMail: r.form.text("delivery") == "links",
	})
	if err != nil {
		return err
	}
	outcome := invitationOutcome{skipped: invited.Skipped, mailWanted: r.form.text("delivery") == "mail"}
	for _, invitation := range invited.Invitations {
		if invitation.Link == "" {
			outcome.mailed++
		} else {
			outcome.unmailed = append(outcome.unmailed, invitation)
		}
	}
	return r.openDialog(invitedDialog(outcome, r.at("members")))
}

// invitationOutcome is what came of inviting people.
type invitationOutcome struct {
	mailWanted bool
	mailed     int
	unmailed   []members.BatchInvitation
	skipped    []members.Skipped
}

// links is one link alone, or a line for each with its address, which a spreadsheet takes as two columns.
func (o invitationOutcome) links() string {
	if len(o.unmailed) == 1 {
		return o.unmailed[0].Link
	}
	lines := make([]string, len(o.unmailed))
	for i, invitation := range o.unmailed {
		lines[i] = invitation.Email + "\t" + invitation.Link
	}
	return strings.Join(lines, "\n")
}

func (h invitationHandlers) resendInvitation(r *request) error {
	invitation, err := h.members.ResendInvitation(r.ctx, r.actor, r.param("id"))
	return r.done(err, r.at("members"), "A mail to "+invitation.Email+" is on its way.")
}

func (h invitationHandlers) revokeInvitation(r *request) error {
	return r.done(h.members.RevokeInvitation(r.ctx, r.actor, r.param("id")), r.at("members"), "The invitation is revoked.")
}
