package members

import (
	"cmp"
	"context"
	"time"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/store"
)

const invitationLifetime = 7 * 24 * time.Hour

// IssuedInvitation is a new invitation with its secret, which is not shown again.
type IssuedInvitation struct {
	model.Invitation
	Token string `json:"token" doc:"Shown once"`
	Link  string `json:"link" doc:"Shown once"`
}

// Invite offers membership to an email. Toolgate sends no mail: the actor passes the link on.
func (s *Service) Invite(ctx context.Context, a control.Actor, email string, role model.Role) (IssuedInvitation, error) {
	email = control.FoldEmail(email)
	if err := cmp.Or(a.Require(model.Admin), a.RequireLogin(), control.CheckEmail(email), checkRole(role)); err != nil {
		return IssuedInvitation{}, err
	}
	token := secret.Invitation.New()
	issued := IssuedInvitation{Token: token, Link: s.publicURL + "/invite/" + token}
	err := control.Change(ctx, s.store, a, control.ManagerOf(role), func(t store.Tenant) (model.Change, error) {
		member, err := t.Members().HasEmail(ctx, email)
		if err != nil {
			return model.Change{}, err
		}
		if member {
			return model.Change{}, control.RefuseField(control.CodeAlreadyExists, "email", "is already a member")
		}
		if err := control.CheckRoom(ctx, t, s.quotas, model.InvitationsResource); err != nil {
			return model.Change{}, err
		}
		issued.Invitation, err = t.Invitations().Create(ctx, store.NewInvitation{
			Email: email, Role: role, Inviter: a.UserID(), TokenHash: secret.HashToken(token),
			ExpiresAt: time.Now().Add(invitationLifetime).UTC().Truncate(time.Second),
		})
		return invitationChange("invitation.created", issued.Invitation), control.Taken(err, "email", "has an open invitation; revoke that first")
	})
	return issued, err
}

// Invitations lists open invitations by email.
func (s *Service) Invitations(ctx context.Context, a control.Actor, page control.PageRequest) (control.Page[model.Invitation], error) {
	return control.List(ctx, s.store, a, model.Admin, page, func(i model.Invitation) string { return i.Email },
		func(t store.Tenant, after string, limit int) ([]model.Invitation, error) {
			return t.Invitations().List(ctx, after, limit)
		})
}

// RevokeInvitation withdraws an invitation.
func (s *Service) RevokeInvitation(ctx context.Context, a control.Actor, id string) error {
	return control.Change(ctx, s.store, a, model.Admin, func(t store.Tenant) (model.Change, error) {
		invitation, err := t.Invitations().Take(ctx, control.ParseID(id))
		if err != nil {
			return model.Change{}, control.Missing(err, "invitation")
		}
		return invitationChange("invitation.revoked", invitation), a.Reconfirm(ctx, t, control.ManagerOf(invitation.Role))
	})
}

// Join spends an invitation on a user, or returns model.ErrNotFound if it is gone. The caller has checked that it is theirs.
func Join(ctx context.Context, d store.Directory, invitation model.Invitation, user model.User) error {
	return d.Change(ctx, invitation.OrgID, model.Author{Actor: user.Email}, func(t store.Tenant) (model.Change, error) {
		if _, err := t.Invitations().Take(ctx, invitation.ID); err != nil {
			return model.Change{}, err
		}
		return invitationChange("invitation.accepted", invitation), t.Members().Add(ctx, user.ID, invitation.Role)
	})
}

func invitationChange(action string, invitation model.Invitation) model.Change {
	return model.Change{Action: action, Target: invitation.Email, Scope: model.Only(), Detail: map[string]string{"role": string(invitation.Role)}}
}
