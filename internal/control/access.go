package control

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/store"
)

// Principal is a caller whose credential has been checked: a login, or an API token.
type Principal struct {
	user  model.User
	login uuid.UUID
	token *model.APIToken
}

// Actor is a principal within one organisation. The zero Actor may do nothing.
type Actor struct {
	Principal
	org model.Organization
}

var errUnauthenticated = refuse(CodeUnauthenticated,
	"Send a login token or an API token as Authorization: Bearer. It must not have expired or been revoked.")

// Authenticate checks a login token or an API token. A catalogue token is good only for [Service.EnterCatalog].
func (s *Service) Authenticate(ctx context.Context, credential string) (Principal, error) {
	p, err := s.principal(ctx, credential)
	if p.catalogOnly() {
		return Principal{}, refuse(CodeForbidden, "This token opens only the catalogue.")
	}
	return p, err
}

func (s *Service) principal(ctx context.Context, credential string) (Principal, error) {
	if secret.AgentKey.Matches(credential) {
		return Principal{}, refuse(CodeUnauthenticated, "An agent key works only at the proxy. Use a login token or an API token.")
	}
	if secret.APIToken.Matches(credential) {
		token, err := lookUp(ctx, s, func(d store.Directory) (model.APIToken, error) {
			return d.APITokenByHash(ctx, secret.HashToken(credential))
		})
		if err != nil {
			return Principal{}, replace(err, model.ErrNotFound, errUnauthenticated)
		}
		return Principal{user: model.User{ID: token.UserID, Email: token.Member}, token: &token}, nil
	}
	login, err := s.logins.Verify(credential)
	if err != nil {
		return Principal{}, errUnauthenticated
	}
	user, err := lookUp(ctx, s, func(d store.Directory) (model.User, error) { return d.UserByLogin(ctx, login) })
	if err != nil {
		return Principal{}, replace(err, model.ErrNotFound, errUnauthenticated)
	}
	if s.passwordsOff && user.PasswordHash != "" {
		return Principal{}, errUnauthenticated // it began with that password
	}
	return Principal{user: user, login: login}, nil
}

// Enter admits a principal to an organisation. One that is not theirs looks like one that does not exist.
func (s *Service) Enter(ctx context.Context, p Principal, slug string) (Actor, error) {
	org, err := lookUp(ctx, s, func(d store.Directory) (model.Organization, error) { return d.Membership(ctx, p.user.ID, slug) })
	if err == nil && !p.reaches(org) {
		err = model.ErrNotFound
	}
	if err != nil {
		return Actor{}, missing(err, "organisation")
	}
	org.Role = p.effective(org.Role)
	return Actor{Principal: p, org: org}, nil
}

// RequireLogin refuses an API token. It guards the account itself, and whatever
// would let a stolen token make itself a successor that survives its revocation.
func (p Principal) RequireLogin() error {
	if p.login == uuid.Nil {
		return refuse(CodeLoginRequired, "An API token cannot do this. Log in.")
	}
	return nil
}

func (p Principal) catalogOnly() bool {
	return p.token != nil && p.token.Scope != model.OrganizationScope
}

func (p Principal) reaches(org model.Organization) bool {
	return p.token == nil || p.token.OrgID == org.ID
}

// effective is the lesser of a member's role and that of their token.
func (p Principal) effective(role model.Role) model.Role {
	if p.token != nil && role.Includes(p.token.Role) {
		return p.token.Role
	}
	return role
}

// outlivedBy reports whether a credential that ends at expiry, nil for never, would outlast p's API token.
func (p Principal) outlivedBy(expiry *time.Time) bool {
	return p.token != nil && p.token.ExpiresAt != nil && (expiry == nil || expiry.After(*p.token.ExpiresAt))
}

func (p Principal) author() model.Author {
	author := model.Author{Actor: p.user.Email}
	if p.token != nil {
		author.TokenID = &p.token.ID
	}
	return author
}

// Organization returns the actor's organisation, with the role that they act under.
func (a Actor) Organization() model.Organization {
	return a.org
}

// Require refuses an actor whose role does not include least.
func (a Actor) Require(least model.Role) error {
	if !a.org.Role.Includes(least) {
		return refuse(CodeForbidden, "This needs the %s role, and yours is %s.", least, a.org.Role)
	}
	return nil
}

// reconfirm is Require for the role held now, which may be less than when the request began.
func (a Actor) reconfirm(ctx context.Context, t store.Tenant, least model.Role) error {
	member, err := t.Members().Get(ctx, a.user.ID)
	if err != nil {
		return missing(err, "organisation")
	}
	a.org.Role = a.effective(member.Role)
	return a.Require(least)
}

// change runs edit as one audited change, for an actor who still has the least role when their turn comes.
func (s *Service) change(ctx context.Context, a Actor, least model.Role, edit store.Edit) error {
	if err := a.Require(least); err != nil {
		return err
	}
	return missing(s.store.Change(ctx, a.org.ID, a.author(), func(t store.Tenant) (model.Change, error) {
		if err := a.reconfirm(ctx, t, least); err != nil {
			return model.Change{}, err
		}
		return edit(t)
	}), "organisation")
}

// read runs query in the actor's organisation, if they have the least role.
func read[T any](ctx context.Context, s *Service, a Actor, least model.Role, query func(store.Tenant) (T, error)) (result T, err error) {
	if err := a.Require(least); err != nil {
		return result, err
	}
	err = s.store.Read(ctx, a.org.ID, func(t store.Tenant) (err error) {
		result, err = query(t)
		return err
	})
	return result, err
}

// lookUp runs work in a directory transaction.
func lookUp[T any](ctx context.Context, s *Service, work func(store.Directory) (T, error)) (result T, err error) {
	err = s.store.Directory(ctx, func(d store.Directory) (err error) {
		result, err = work(d)
		return err
	})
	return result, err
}

func ignoreNotFound(err error) error {
	if errors.Is(err, model.ErrNotFound) {
		return nil
	}
	return err
}
