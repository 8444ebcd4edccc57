package upstreamoauth

import (
	"context"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/control/personalcredentials"
	"github.com/toolgate/toolgate/internal/credential"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store"
)

// OwnAuthorization is the outcome of ConnectOwn.
type OwnAuthorization struct {
	AuthorizationURL string `json:"authorization_url" doc:"Open it within 15 minutes, logged in to the dashboard as the same member"`
}

// destination is where a member agreed that their tokens should go.
type destination struct {
	URL           string `json:"url"`
	CACertificate string `json:"ca_certificate,omitempty"`
}

// ConnectOwn begins an authorization of the actor's own account, for [Service.FinishConnecting] to end.
// It uses the OAuth settings and the client that an admin has given the server, and changes none of them.
func (s *Service) ConnectOwn(ctx context.Context, a control.Actor, slug string) (OwnAuthorization, error) {
	server, err := personalcredentials.Load(ctx, s.store, a, slug)
	if err != nil {
		return OwnAuthorization{}, err
	}
	authority, client, _, err := s.identify(ctx, server, Connect{Flow: model.AuthorizationCode})
	if err != nil {
		return OwnAuthorization{}, control.Refuse(control.CodeOAuthFailed,
			"Your account cannot be connected by OAuth. An admin can find out why by connecting the server in its Settings. %v", err)
	}
	address, request, err := s.newRequest(a, server, authority, client, &destination{server.Endpoint.URL, server.Endpoint.CACertificate})
	if err != nil {
		return OwnAuthorization{}, err
	}
	return OwnAuthorization{address}, s.store.Maintain(ctx, a.Organization().ID, func(t store.Tenant) error {
		return t.UpstreamGrants().PutRequest(ctx, request)
	})
}

// saveOwnGrant stores a member's new tokens. No job renews them: they are renewed when a call needs them.
func (s *Service) saveOwnGrant(ctx context.Context, a control.Actor, server model.Server, secrets model.GrantSecrets) error {
	grant, err := s.newGrant(a, model.PersonalCredentialID(server.ID, a.UserID()), secrets)
	if err != nil {
		return err
	}
	detail := grantChange("", server, secrets.Client).Detail
	detail["kind"] = personalcredentials.KindOAuth
	return personalcredentials.Save(ctx, s.store, a, server, model.PersonalCredential{Revision: grant.ID, Grant: grant}, detail)
}

// PersonalBearer returns the holder of the token of a personal credential that has a grant.
func (tr *TokenRefresher) PersonalBearer(org uuid.UUID, own model.PersonalCredential) *credential.Bearer {
	return tr.bearer(grantRef{org: org, holder: own.ID, grant: own.Grant.ID, personal: true}, own.Grant)
}
