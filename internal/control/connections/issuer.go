package connections

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
	oauthserver "github.com/toolgate/toolgate/internal/oauth/server"
	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/store"
)

const (
	refreshLifetime = 30 * 24 * time.Hour
	// refreshGrace is how long a replaced refresh token still works, since clients refresh once for each call in flight.
	refreshGrace  = 30 * time.Second
	revokeTimeout = 10 * time.Second
)

var (
	errNoGrant = oauthserver.Refuse(oauthserver.InvalidGrant, "the code or refresh token is unknown, expired or revoked, or is not this client's")
	errReused  = oauthserver.Refuse(oauthserver.InvalidGrant, "the code or refresh token has been used before, so its connection is now revoked")
)

// Issuer is the authorization server of one proxy URL that has OAuth switched on.
// Its refusals of a client's request are of type [*oauthserver.Error].
type Issuer struct {
	oauthserver.Resource
	service           *Service
	orgID, endpointID uuid.UUID
}

// Issuer needs no credential. It answers alike for an unknown organisation, an unknown server and one with OAuth off.
func (s *Service) Issuer(ctx context.Context, org, slug string) (Issuer, error) {
	orgID, err := control.InDirectory(ctx, s.store, func(d store.Directory) (uuid.UUID, error) { return d.OrganizationID(ctx, org) })
	if err != nil {
		return Issuer{}, control.Replace(err, model.ErrNotFound, errOAuthOff)
	}
	issuer := Issuer{Resource: s.resource(org, slug), service: s, orgID: orgID}
	err = s.store.Read(ctx, orgID, func(t store.Tenant) error {
		found, err := findEndpoint(ctx, t, orgID, slug)
		issuer.endpointID = found.id
		return err
	})
	return issuer, err
}

// Describe returns the issuer's metadata.
func (i Issuer) Describe() oauthserver.IssuerMetadata { return i.IssuerMetadata(i.service.clients) }

// Exchange trades a code or a refresh token for new tokens. A second use, but for one within
// [refreshGrace], means that two parties hold it, and nobody can tell which is the thief.
func (i Issuer) Exchange(ctx context.Context, request oauthserver.TokenRequest) (oauthserver.TokenReply, error) {
	reply := oauthserver.TokenReply{TokenType: "Bearer", ExpiresIn: int(oauthserver.AccessLifetime.Seconds())}
	redeem := i.redeemCode
	if request.GrantType == oauthserver.RefreshGrant {
		redeem = i.redeemRefreshToken
	}
	var grant store.Grant
	err := i.service.store.Maintain(ctx, i.orgID, func(t store.Tenant) (err error) {
		switch grant, err = redeem(ctx, t, request); {
		case err != nil:
			return control.Replace(err, model.ErrNotFound, errNoGrant)
		case grant.Expired:
			return errNoGrant
		case grant.AgentExpired:
			return oauthserver.Refuse(oauthserver.InvalidGrant, "the connection's agent has expired")
		}
		access := oauthserver.Access{Connection: grant.ID}
		if access.OrgVersion, err = t.Version(ctx); err != nil {
			return err
		}
		if reply.AccessToken, err = i.service.accessTokens.Sign(i.Resource, access, time.Now()); err != nil {
			return err
		}
		reply.RefreshToken, err = issueRefreshToken(ctx, t, grant, request)
		return err
	})
	if errors.Is(err, errReused) {
		if err := i.revoke(ctx, grant.ID, request.ClientID, request.GrantType+" reused"); err != nil {
			return oauthserver.TokenReply{}, err
		}
	}
	if err != nil {
		return oauthserver.TokenReply{}, err
	}
	return reply, nil
}

// redeemCode looks for reuse last: a code alone, as a browser's history has it, must not be enough to cut someone off.
func (i Issuer) redeemCode(ctx context.Context, t store.Tenant, request oauthserver.TokenRequest) (store.Grant, error) {
	grant, err := t.Connections().GrantByCode(ctx, i.endpointID, secret.HashToken(request.Code))
	switch {
	case err != nil:
	case grant.ClientID != request.ClientID:
		err = errNoGrant
	case !oauthserver.Proves(request.Verifier, grant.Challenge):
		err = oauthserver.Refuse(oauthserver.InvalidGrant, "code_verifier does not match code_challenge")
	case request.RedirectURI != "" && request.RedirectURI != grant.RedirectURI:
		err = oauthserver.Refuse(oauthserver.InvalidGrant, "redirect_uri is not the one that the code was sent to")
	case grant.RefreshHash != nil:
		err = errReused
	}
	return grant, err
}

func (i Issuer) redeemRefreshToken(ctx context.Context, t store.Tenant, request oauthserver.TokenRequest) (store.Grant, error) {
	grant, err := t.Connections().GrantByFamily(ctx, i.endpointID, request.RefreshToken.Family())
	switch token := request.RefreshToken; {
	case err != nil:
	case grant.ClientID != request.ClientID:
		err = errNoGrant
	case token.Matches(grant.RefreshHash):
	case inGrace(grant) && token.Next(grant.RefreshSalt).Matches(grant.RefreshHash):
	default:
		err = errReused
	}
	return grant, err
}

func inGrace(grant store.Grant) bool {
	return grant.RefreshSalt != nil && grant.RefreshAge < refreshGrace
}

// issueRefreshToken replaces no token during a grace. So all the replies to parallel
// refreshes hold the same one, and it does not matter which of them the client keeps.
func issueRefreshToken(ctx context.Context, t store.Tenant, grant store.Grant, request oauthserver.TokenRequest) (next oauthserver.RefreshToken, _ error) {
	var salt []byte
	switch given := request.RefreshToken; {
	case request.GrantType == oauthserver.CodeGrant:
		next = oauthserver.NewRefreshToken()
	case !inGrace(grant):
		salt = []byte(rand.Text())
		next = given.Next(salt)
	case given.Matches(grant.RefreshHash):
		return given, nil
	default:
		return given.Next(grant.RefreshSalt), nil
	}
	return next, t.Connections().SetRefreshToken(ctx, grant.ID, next.Family(), next.Hash(), salt, refreshLifetime)
}

// Revoke ends the connection that a client's access or refresh token belongs to. An unknown token is no error.
func (i Issuer) Revoke(ctx context.Context, client, token string) error {
	access, err := i.service.accessTokens.Verify(i.Resource, token)
	if err != nil {
		err = i.service.store.Maintain(ctx, i.orgID, func(t store.Tenant) error {
			grant, err := t.Connections().GrantByFamily(ctx, i.endpointID, oauthserver.RefreshToken(token).Family())
			access.Connection = grant.ID
			return err
		})
	}
	if err != nil {
		return control.IgnoreNotFound(err)
	}
	return i.revoke(ctx, access.Connection, client, "the client asked")
}

// revoke goes on if the caller hangs up, or a thief could escape it that way.
func (i Issuer) revoke(ctx context.Context, id uuid.UUID, client, reason string) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), revokeTimeout)
	defer cancel()
	return control.IgnoreNotFound(i.service.store.Change(ctx, i.orgID, model.Toolgate, func(t store.Tenant) (model.Change, error) {
		connection, err := t.Connections().Get(ctx, id)
		if err != nil {
			return model.Change{}, err
		}
		if connection.ClientID != client {
			return model.Change{}, errNoGrant
		}
		change := connectionChange("connection.revoked", connection)
		change.Detail["reason"] = reason
		return change, t.Connections().Delete(ctx, id)
	}))
}
