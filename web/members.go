package web

import (
	"cmp"
	"slices"

	"github.com/toolgate/toolgate/internal/model"
)

func (s *server) memberRoutes() {
	s.get(model.Viewer, orgPath+"/members", (*visit).membersPage)
	s.post(model.Admin, orgPath+"/members/{id}/role", (*visit).setRole)
	s.post(model.Admin, orgPath+"/members/{id}/remove", (*visit).removeMember)
	s.post(model.Admin, orgPath+"/invitations", (*visit).invite)
	s.post(model.Admin, orgPath+"/invitations/{id}/revoke", (*visit).revokeInvitation)
}

var roleMeanings = map[model.Role]string{
	model.Viewer:   "Reads everything but the values of arguments.",
	model.Approver: "Also sees arguments and decides approvals.",
	model.Admin:    "Also changes servers, rules, agents and members.",
	model.Owner:    "Also manages owners and can delete the organisation.",
}

// roleOptions offers the roles up to the person's own.
func (v *visit) roleOptions() []option {
	options := optionsOf(slices.DeleteFunc(model.Roles(), func(role model.Role) bool { return !v.may(role) }), sentence)
	for i, o := range options {
		options[i].about = roleMeanings[model.Role(o.value)]
	}
	return options
}

func (v *visit) membersPage() error {
	members, membersErr := v.Control.Members(v.ctx, v.actor, v.page())
	var invitations []model.Invitation
	var err error
	if v.admin() {
		invitations, err = everything(v, v.Control.Invitations)
	}
	if err := cmp.Or(membersErr, err); err != nil {
		return err
	}
	return v.show("Members", "Members", membersView(v, members, invitations))
}

func (v *visit) setRole() error {
	member, err := v.Control.SetRole(v.ctx, v.actor, v.r.PathValue("id"), model.Role(v.text("role")))
	return v.done(err, v.at("members"), member.Email+" now has the "+string(member.Role)+" role.")
}

func (v *visit) removeMember() error {
	return v.done(v.Control.RemoveMember(v.ctx, v.actor, v.r.PathValue("id")), v.at("members"), "The member is removed.")
}

func (v *visit) invite() error {
	issued, err := v.Control.Invite(v.ctx, v.actor, v.text("email"), model.Role(v.text("role")))
	if err != nil {
		return err
	}
	return v.popUp(secretDialog("Invitation for "+issued.Email,
		"Toolgate sends no mail, so pass this link on yourself. It works once, for 7 days.", issued.Link, v.at("members")))
}

func (v *visit) revokeInvitation() error {
	return v.done(v.Control.RevokeInvitation(v.ctx, v.actor, v.r.PathValue("id")), v.at("members"), "The invitation is revoked.")
}
