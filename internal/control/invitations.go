package control

import (
	"cmp"
	"context"
	"errors"
	"net/netip"
	"slices"
	"time"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/store"
)

const invitationLifetime = 7 * 24 * time.Hour

var errInvalidInvitation = refuse(CodeInvalidInvitation, "This invitation is unknown, used, revoked or expired. Ask for a new one.")

// IssuedInvitation is a new invitation with its secret, which is not shown again.
type IssuedInvitation struct {
	model.Invitation
	Token string `json:"token" doc:"Shown once"`
	Link  string `json:"link" doc:"Shown once"`
}

// Invite offers membership to an email. Toolgate sends no mail: the actor passes the link on.
func (s *Service) Invite(ctx context.Context, a Actor, email string, role model.Role) (IssuedInvitation, error) {
	email = foldEmail(email)
	if err := cmp.Or(a.Require(model.Admin), a.RequireLogin(), checkEmail(email), checkRole(role)); err != nil {
		return IssuedInvitation{}, err
	}
	token := secret.Invitation.New()
	issued := IssuedInvitation{Token: token, Link: s.publicURL + "/invite/" + token}
	err := s.change(ctx, a, manager(role), func(t store.Tenant) (model.Change, error) {
		member, err := t.Members().HasEmail(ctx, email)
		if err != nil {
			return model.Change{}, err
		}
		if member {
			return model.Change{}, refuseField(CodeAlreadyExists, "email", "is already a member")
		}
		issued.Invitation, err = t.Invitations().Create(ctx, store.NewInvitation{
			Email: email, Role: role, Inviter: a.user.ID, TokenHash: secret.HashToken(token),
			ExpiresAt: time.Now().Add(invitationLifetime).UTC().Truncate(time.Second),
		})
		return invitationChange("invitation.created", issued.Invitation), taken(err, "email", "has an open invitation; revoke that first")
	})
	return issued, err
}

// Invitations lists open invitations by email.
func (s *Service) Invitations(ctx context.Context, a Actor, page PageRequest) (Page[model.Invitation], error) {
	return list(ctx, s, a, model.Admin, page, func(i model.Invitation) string { return i.Email },
		func(t store.Tenant, after string, limit int) ([]model.Invitation, error) {
			return t.Invitations().List(ctx, after, limit)
		})
}

// RevokeInvitation withdraws an invitation.
func (s *Service) RevokeInvitation(ctx context.Context, a Actor, id string) error {
	return s.change(ctx, a, model.Admin, func(t store.Tenant) (model.Change, error) {
		invitation, err := t.Invitations().Take(ctx, parseID(id))
		if err != nil {
			return model.Change{}, missing(err, "invitation")
		}
		return invitationChange("invitation.revoked", invitation), a.reconfirm(ctx, t, manager(invitation.Role))
	})
}

// AcceptInvitation makes the invited email a member and logs in. If that email
// has an account, password must be its own; if not, the account is made with it.
func (s *Service) AcceptInvitation(ctx context.Context, token, password string, from netip.Addr) (Welcome, error) {
	if err := s.requirePasswords(); err != nil {
		return Welcome{}, err
	}
	invitation, err := lookUp(ctx, s, func(d store.Directory) (model.Invitation, error) {
		return d.InvitationByToken(ctx, secret.HashToken(token))
	})
	if err != nil {
		return Welcome{}, replace(err, model.ErrNotFound, errInvalidInvitation)
	}
	_, err = lookUp(ctx, s, func(d store.Directory) (model.User, error) { return d.UserByEmail(ctx, invitation.Email) })
	if errors.Is(err, model.ErrNotFound) {
		return s.joinAsNewUser(ctx, invitation, password)
	}
	if err != nil {
		return Welcome{}, err
	}
	user, err := s.provePassword(ctx, invitation.Email, password, from)
	if err != nil {
		return Welcome{}, replace(err, errWrongPassword,
			refuseField(CodeInvalidCredentials, "password", "must be that of the account which the invited email already has"))
	}
	return lookUp(ctx, s, func(d store.Directory) (Welcome, error) { return s.join(ctx, d, invitation, user) })
}

func (s *Service) joinAsNewUser(ctx context.Context, invitation model.Invitation, password string) (Welcome, error) {
	if err := checkPassword("password", password); err != nil {
		return Welcome{}, err
	}
	hash, err := s.passwords.Hash(ctx, password)
	if err != nil {
		return Welcome{}, err
	}
	return lookUp(ctx, s, func(d store.Directory) (Welcome, error) {
		user, err := d.CreateUser(ctx, invitation.Email, hash)
		if err != nil {
			return Welcome{}, replace(err, model.ErrExists, refuse(CodeConflict, "The invited email has just got an account. Try again."))
		}
		return s.join(ctx, d, invitation, user)
	})
}

func (s *Service) join(ctx context.Context, d store.Directory, invitation model.Invitation, user model.User) (Welcome, error) {
	// The user's row is locked before the organisation's, as in a change of password.
	login, err := s.startLogin(ctx, d, user)
	if err != nil {
		return Welcome{}, err
	}
	err = d.Change(ctx, invitation.OrgID, model.Author{Actor: user.Email}, func(t store.Tenant) (model.Change, error) {
		if _, err := t.Invitations().Take(ctx, invitation.ID); err != nil {
			return model.Change{}, err
		}
		return invitationChange("invitation.accepted", invitation), t.Members().Add(ctx, user.ID, invitation.Role)
	})
	if err != nil {
		return Welcome{}, replace(err, model.ErrNotFound, errInvalidInvitation)
	}
	orgs, err := d.Memberships(ctx, user.ID)
	if err != nil {
		return Welcome{}, err
	}
	joined := slices.IndexFunc(orgs, func(org model.Organization) bool { return org.ID == invitation.OrgID })
	return Welcome{Login: login, Organization: orgs[joined]}, nil
}

func invitationChange(action string, invitation model.Invitation) model.Change {
	return model.Change{Action: action, Target: invitation.Email, Detail: map[string]string{"role": string(invitation.Role)}}
}
