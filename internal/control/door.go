package control

import (
	"context"
	"errors"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/store"
)

// The use cases in this file tell a front end what to offer. They change nothing.

// Door says how a stranger can get in.
type Door struct {
	SignUp    bool
	Unclaimed bool // there is no account yet
}

// Door describes the ways in.
func (s *Service) Door(ctx context.Context) (Door, error) {
	claimed, err := lookUp(ctx, s, func(d store.Directory) (bool, error) { return d.AnyUser(ctx) })
	if err != nil {
		return Door{}, err
	}
	return Door{SignUp: s.openSignup || !claimed, Unclaimed: !claimed}, nil
}

// Offer is an invitation as the holder of its token sees it.
type Offer struct {
	model.Invitation
	Organization string // its name
	HasAccount   bool
}

// Offer describes an open invitation.
func (s *Service) Offer(ctx context.Context, token string) (Offer, error) {
	return lookUp(ctx, s, func(d store.Directory) (offer Offer, err error) {
		if offer.Invitation, err = d.InvitationByToken(ctx, secret.HashToken(token)); err != nil {
			return offer, replace(err, model.ErrNotFound, errInvalidInvitation)
		}
		if offer.Organization, err = d.OrganizationName(ctx, offer.OrgID); err != nil {
			return offer, err
		}
		_, err = d.UserByEmail(ctx, offer.Email)
		offer.HasAccount = err == nil
		return offer, ignoreNotFound(err)
	})
}

// MayCreateOrganization reports whether CreateOrganization would let p.
func (s *Service) MayCreateOrganization(ctx context.Context, p Principal) (bool, error) {
	err := s.store.Directory(ctx, func(d store.Directory) error { return s.checkMayFound(ctx, d, p) })
	if _, refused := errors.AsType[*Error](err); refused {
		return false, nil
	}
	return err == nil, err
}

// UserID identifies the principal among an organisation's members.
func (p Principal) UserID() uuid.UUID { return p.user.ID }

// Manages reports whether the actor may give or take a role.
func (a Actor) Manages(role model.Role) bool { return a.org.Role.Includes(manager(role)) }
