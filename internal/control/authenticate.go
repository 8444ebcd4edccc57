package control

import (
	"context"
	"errors"
	"strings"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/ops/keyless"
	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/store"
)

var errUnauthenticated = Refuse(CodeUnauthenticated,
	"Send a login token or an API token as Authorization: Bearer. It must not have expired or been revoked.")

// Authenticator checks the credentials that front ends are given.
type Authenticator struct {
	store        *store.Store
	logins       *LoginTokens
	quotas       model.Quotas
	passwordsOff bool
	visitors     visitorCounts
}

// NewAuthenticator returns an Authenticator. With passwordsOff, it refuses the logins that began with a password.
func NewAuthenticator(database *store.Store, keys *secret.Keyring, quotas model.Quotas, passwordsOff bool) *Authenticator {
	return &Authenticator{store: database, logins: NewLoginTokens(keys), quotas: quotas, passwordsOff: passwordsOff}
}

// BearerToken returns the credential in an Authorization header, or "" if it has another scheme.
func BearerToken(authorization string) string {
	scheme, token, _ := strings.Cut(authorization, " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

// Authenticate checks a login token or an API token. A catalogue token is good only for [Authenticator.EnterCatalog].
func (a *Authenticator) Authenticate(ctx context.Context, credential string) (Principal, error) {
	p, err := a.principal(ctx, credential)
	if p.catalogOnly() {
		return Principal{}, Refuse(CodeForbidden, "This token opens only the catalogue.")
	}
	return p, err
}

// EnterSCIM admits a SCIM token to its own organisation, and no other credential. The actor is for SCIM's use cases alone.
func (a *Authenticator) EnterSCIM(ctx context.Context, credential, slug string) (Actor, error) {
	p, err := a.identify(ctx, credential)
	if _, refused := errors.AsType[*Error](err); refused {
		return Actor{}, Refuse(CodeUnauthenticated, "Send a token whose scope is scim as Authorization: Bearer. It must not have expired or been revoked.")
	}
	if err != nil {
		return Actor{}, err
	}
	if !p.scimOnly() {
		return Actor{}, Refuse(CodeForbidden, "SCIM needs a token whose scope is scim. An owner can make one.")
	}
	return a.Enter(ctx, p, slug)
}

// principal is identify for all that is not SCIM.
func (a *Authenticator) principal(ctx context.Context, credential string) (Principal, error) {
	p, err := a.identify(ctx, credential)
	if p.scimOnly() {
		return Principal{}, Refuse(CodeForbidden, "This token opens only SCIM.")
	}
	return p, err
}

func (a *Authenticator) identify(ctx context.Context, credential string) (Principal, error) {
	p, err := a.lookUp(ctx, credential)
	if err == nil {
		keyless.Identified(ctx)
	}
	return p, err
}

func (a *Authenticator) lookUp(ctx context.Context, credential string) (Principal, error) {
	if secret.PersonalKey.Matches(credential) {
		return Principal{}, Refuse(CodeUnauthenticated, "A personal key works only at the proxy. Use a login token or an API token.")
	}
	if secret.AgentKey.Matches(credential) {
		return Principal{}, Refuse(CodeUnauthenticated, "An agent key works only at the proxy. Use a login token or an API token.")
	}
	if secret.APIToken.Matches(credential) {
		token, err := InDirectory(ctx, a.store, func(d store.Directory) (model.APIToken, error) {
			return d.APITokenByHash(ctx, secret.HashToken(credential))
		})
		if err != nil {
			return Principal{}, Replace(err, model.ErrNotFound, errUnauthenticated)
		}
		return Principal{user: model.User{ID: token.UserID, Email: token.Member}, token: &token}, nil
	}
	login, err := a.logins.Verify(credential)
	if err != nil {
		return Principal{}, errUnauthenticated
	}
	user, err := InDirectory(ctx, a.store, func(d store.Directory) (model.User, error) { return d.UserByLogin(ctx, login) })
	if err != nil {
		return Principal{}, Replace(err, model.ErrNotFound, errUnauthenticated)
	}
	if a.passwordsOff && user.PasswordHash != "" {
		return Principal{}, errUnauthenticated // it began with that password
	}
	return Principal{user: user, login: login}, nil
}

// Enter admits a principal to an organisation. One that is not theirs looks like one that does not exist.
func (a *Authenticator) Enter(ctx context.Context, p Principal, slug string) (Actor, error) {
	org, err := InDirectory(ctx, a.store, func(d store.Directory) (model.Organization, error) { return d.Membership(ctx, p.user.ID, slug) })
	if err == nil && !p.reaches(org) {
		err = model.ErrNotFound
	}
	if err != nil {
		return Actor{}, Missing(err, "organisation")
	}
	return p.in(org), nil
}
