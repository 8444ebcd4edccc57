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

// Invite offers membership to an email. The actor gets a link to pass on, whether or not the person is mailed one too.
func (s *Service) Invite(ctx context.Context, a control.Actor, email string, role model.Role) (IssuedInvitation, error) {
	email = control.FoldEmail(email)
	if err := cmp.Or(a.Require(model.Admin), a.RequireLogin(), control.CheckEmail(email), checkRole(role), a.Require(control.ManagerOf(role))); err != nil {
		return IssuedInvitation{}, err
	}
	return control.InDirectory(ctx, s.store, func(d store.Directory) (IssuedInvitation, error) {
		switch skip, err := reasonToSkip(ctx, d, a, email); {
		case err != nil:
			return IssuedInvitation{}, err
		case skip == AlreadyMember:
			return IssuedInvitation{}, control.RefuseField(control.CodeAlreadyExists, "email", "is already a member")
		case skip == AlreadyInvited:
			return IssuedInvitation{}, control.RefuseField(control.CodeAlreadyExists, "email", "has an open invitation; revoke that first")
		}
		return s.invite(ctx, d, a, email, role, s.mail.On)
	})
}

// reasonToSkip returns why an email needs no invitation, if it needs none. The
// organisation stays locked until the transaction ends, so the answer holds.
func reasonToSkip(ctx context.Context, d store.Directory, a control.Actor, email string) (reason SkipReason, err error) {
	err = d.Lock(ctx, a.Organization().ID, func(t store.Tenant) error {
		member, err := t.Members().HasEmail(ctx, email)
		if err != nil || member {
			reason = AlreadyMember
			return err
		}
		invited, err := t.Invitations().Has(ctx, email)
		if invited {
			reason = AlreadyInvited
		}
		return err
	})
	return reason, control.Missing(err, "organisation")
}

// invite stores an invitation. With byMail it also queues its mail, unless that would be too much mail.
func (s *Service) invite(ctx context.Context, d store.Directory, a control.Actor, email string, role model.Role, byMail bool) (IssuedInvitation, error) {
	token := secret.Invitation.New()
	issued := IssuedInvitation{Token: token, Link: s.publicURL + "/invite/" + token}
	draft := store.NewInvitation{Email: email, Role: role, Inviter: a.UserID(), TokenHash: secret.HashToken(token), ExpiresAt: invitationExpiry()}
	if byMail {
		wait, err := s.spendMail(ctx, d, a, email)
		if err != nil {
			return issued, err
		}
		if wait == 0 {
			draft.Mail = model.MailQueued
		}
	}
	err := d.Change(ctx, a.Organization().ID, a.Author(), func(t store.Tenant) (_ model.Change, err error) {
		if err := a.Reconfirm(ctx, t, control.ManagerOf(role)); err != nil {
			return model.Change{}, err
		}
		if err := control.CheckRoom(ctx, t, s.quotas, model.InvitationsResource); err != nil {
			return model.Change{}, err
		}
		issued.Invitation, err = t.Invitations().Create(ctx, draft)
		change := invitationChange("invitation.created", issued.Invitation)
		if draft.Mail != "" {
			change.Detail["mail"] = string(draft.Mail)
		}
		return change, err
	})
	if err != nil || draft.Mail == "" {
		return issued, err
	}
	return issued, queueMail(ctx, d, issued.Invitation)
}

func invitationExpiry() time.Time {
	return time.Now().Add(invitationLifetime).UTC().Truncate(time.Second)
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
		change := invitationChange("invitation.accepted", invitation)
		if invitation.ByMail {
			change.Detail["address"] = "verified"
		}
		return change, t.Members().Add(ctx, user.ID, invitation.Role)
	})
}

func invitationChange(action string, invitation model.Invitation) model.Change {
	return model.Change{Action: action, Target: invitation.Email, Scope: model.Only(), Detail: map[string]string{"role": string(invitation.Role)}}
}
