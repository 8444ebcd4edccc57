// Package control holds what all use cases of the control plane share: who is
// calling, what their role allows, refusals, validation and paging. The use cases
// are in its subpackages, which do every check themselves, so that every front end behaves alike.
//
// A front end turns a credential into a [Principal] with [Authenticator.Authenticate],
// and that into an [Actor] in one organisation with [Authenticator.Enter]. No other
// package can make either. A refusal is an [*Error], fit to show; any other error
// is a fault, fit only for the log.
package control

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store"
)

// Principal is a caller whose credential has been checked: a login, or an API token.
type Principal struct {
	user  model.User
	login uuid.UUID
	token *model.APIToken
}

// UserID identifies the principal among an organisation's members.
func (p Principal) UserID() uuid.UUID { return p.user.ID }

// Email is that of the principal's account.
func (p Principal) Email() string { return p.user.Email }

// HasPassword reports whether the account of a login has a password, and so is not linked to a provider.
func (p Principal) HasPassword() bool { return p.user.PasswordHash != "" }

// LoginID is zero for an API token.
func (p Principal) LoginID() uuid.UUID { return p.login }

// TokenExpiry is when the principal's API token ends: nil for a login, and for a token that never does.
func (p Principal) TokenExpiry() *time.Time {
	if p.token == nil {
		return nil
	}
	return p.token.ExpiresAt
}

// OutlivesToken reports whether a credential that ends at expiry, nil for never, would outlast the principal's API token.
func (p Principal) OutlivesToken(expiry *time.Time) bool {
	end := p.TokenExpiry()
	return end != nil && (expiry == nil || expiry.After(*end))
}

// Author is the principal as the audit log names them.
func (p Principal) Author() model.Author {
	author := model.Author{Actor: p.user.Email}
	if p.token != nil {
		author.TokenID = new(p.token.ID)
	}
	return author
}

// RequireLogin refuses an API token. It guards the account itself, and whatever
// would let a stolen token make itself a successor that survives its revocation.
func (p Principal) RequireLogin() error {
	if p.login == uuid.Nil {
		return Refuse(CodeLoginRequired, "An API token cannot do this. Log in.")
	}
	return nil
}

// Actors returns the principal in each organisation that their credential opens, by slug.
func (p Principal) Actors(ctx context.Context, database *store.Store) (actors []Actor, _ error) {
	orgs, err := InDirectory(ctx, database, func(d store.Directory) ([]model.Organization, error) { return d.Memberships(ctx, p.user.ID) })
	for _, org := range orgs {
		if p.reaches(org) {
			actors = append(actors, p.in(org))
		}
	}
	return actors, err
}

func (p Principal) catalogOnly() bool {
	return p.token != nil && p.token.Scope != model.OrganizationScope
}

func (p Principal) scimOnly() bool {
	return p.token != nil && p.token.Scope == model.SCIMScope
}

func (p Principal) reaches(org model.Organization) bool {
	return p.token == nil || p.token.OrgID == org.ID
}

// in gives the principal the lesser of their role as a member and that of their token.
func (p Principal) in(org model.Organization) Actor {
	if p.token != nil && org.Role.Includes(p.token.Role) {
		org.Role = p.token.Role
	}
	return Actor{Principal: p, org: org}
}

// Actor is a principal within one organisation. The zero Actor may do nothing.
type Actor struct {
	Principal
	org model.Organization
}

// Organization returns the actor's organisation, with the role that they act under.
func (a Actor) Organization() model.Organization { return a.org }

// Has reports whether the actor's role includes least.
func (a Actor) Has(least model.Role) bool { return a.org.Role.Includes(least) }

// Manages reports whether the actor may give or take a role.
func (a Actor) Manages(role model.Role) bool { return a.Has(ManagerOf(role)) }

// Require refuses an actor whose role does not include least.
func (a Actor) Require(least model.Role) error {
	if !a.Has(least) {
		return Refuse(CodeForbidden, "This needs the %s role, and yours is %s.", least, a.org.Role)
	}
	return nil
}

// Reconfirm is Require for the role held now, which may be less than when the request began.
func (a Actor) Reconfirm(ctx context.Context, t store.Tenant, least model.Role) error {
	member, err := t.Members().Get(ctx, a.user.ID)
	if err != nil {
		return Missing(err, "organisation")
	}
	a.org.Role = member.Role
	return a.in(a.org).Require(least)
}

// ManagerOf is the least role that may give or take role: only owners manage owners.
func ManagerOf(role model.Role) model.Role {
	if role == model.Owner {
		return model.Owner
	}
	return model.Admin
}

// Grantable returns the roles that someone with role may give.
func Grantable(role model.Role) []model.Role {
	return slices.DeleteFunc(model.Roles(), func(r model.Role) bool { return !role.Includes(ManagerOf(r)) })
}
