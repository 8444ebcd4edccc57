package store

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/store/internal/db"
)

// UpstreamGrants holds the OAuth tokens that Toolgate holds for an organisation's servers, and the requests for them.
type UpstreamGrants orgQueries

func upstreamGrant(s db.Server) model.UpstreamGrant {
	if s.GrantID == nil {
		return model.UpstreamGrant{}
	}
	return decodeGrant(*s.GrantID, s.GrantSummary, s.SealedGrant)
}

// decodeGrant takes a summary that it cannot read for one that needs reconnecting, which repairs it.
func decodeGrant(id uuid.UUID, summary string, sealed []byte) model.UpstreamGrant {
	grant := model.UpstreamGrant{ID: id, Sealed: sealed}
	if decode(summary, &grant.GrantSummary) != nil {
		grant.GrantSummary = model.GrantSummary{Status: model.ReconnectNeeded, Problem: "the stored connection cannot be read"}
	}
	return grant
}

// oauthSetup takes settings that it cannot read for none, which accept nothing.
func oauthSetup(s db.Server, grant model.UpstreamGrant, offer *model.OAuthOffer) model.OAuthSetup {
	if s.OauthSettings == "" {
		return impliedSetup(grant, *cmp.Or(offer, &model.OAuthOffer{}))
	}
	setup := model.OAuthSetup{Saved: true, SealedClient: s.SealedOauthClient}
	if decode(s.OauthSettings, &setup.Settings) != nil {
		return model.OAuthSetup{}
	}
	return setup
}

// impliedSetup finds an admin's choices in a grant of the first release, which stored no settings.
// Scopes that are not the server's count as chosen, so that reconnecting never widens them unasked.
func impliedSetup(grant model.UpstreamGrant, offer model.OAuthOffer) (setup model.OAuthSetup) {
	switch {
	case grant.Registration == model.PreRegistered:
		setup.Settings.ClientID, setup.SealedClient = grant.ClientID, grant.Sealed
	case grant.Registration == model.DynamicRegistration && slices.Contains(offer.Registrations, model.MetadataDocument):
		setup.Settings.Registration = model.DynamicRegistration
	}
	if !slices.Equal(grant.Scopes, offer.Scopes) && !slices.Equal(grant.Scopes, slices.Concat(offer.Scopes, []string{model.OfflineAccess})) {
		setup.Settings.Scopes = grant.Scopes
	}
	return setup
}

// SetSetup replaces a server's OAuth settings. Its grant stays as it is.
func (g UpstreamGrants) SetSetup(ctx context.Context, server uuid.UUID, setup model.OAuthSetup) error {
	settings, err := encode(&setup.Settings)
	if err != nil {
		return err
	}
	return affected(g.q.SetOAuthSetup(ctx, db.SetOAuthSetupParams{OrgID: g.org, ID: server, Settings: settings, SealedClient: setup.SealedClient}))
}

// Set replaces a server's grant, and voids the lease on the old one.
func (g UpstreamGrants) Set(ctx context.Context, server uuid.UUID, grant model.UpstreamGrant) error {
	summary, err := encode(&grant.GrantSummary)
	if err != nil {
		return err
	}
	return affected(g.q.SetUpstreamGrant(ctx, db.SetUpstreamGrantParams{
		OrgID: g.org, ID: server, GrantID: &grant.ID, Summary: summary, Sealed: grant.Sealed,
	}))
}

// Delete forgets a server's grant, the requests for one, and its OAuth settings.
func (g UpstreamGrants) Delete(ctx context.Context, server uuid.UUID) error {
	if err := affected(g.q.SetUpstreamGrant(ctx, db.SetUpstreamGrantParams{OrgID: g.org, ID: server})); err != nil {
		return err
	}
	if err := affected(g.q.SetOAuthSetup(ctx, db.SetOAuthSetupParams{OrgID: g.org, ID: server})); err != nil {
		return err
	}
	return g.q.DeleteGrantRequests(ctx, g.org, server)
}

// LockedGrant is an upstream grant that nobody else can change until the transaction ends.
type LockedGrant struct {
	model.UpstreamGrant
	Slug     string // of the server
	Person   string // whose own it is, if anyone's
	Endpoint model.Endpoint
	Leased   bool // someone is renewing it
	Paused   bool // a renewal has just failed
}

// Lock finds a server's grant, whose ID is zero if it has none.
func (g UpstreamGrants) Lock(ctx context.Context, server uuid.UUID) (LockedGrant, error) {
	row, err := g.q.LockUpstreamGrant(ctx, g.org, server)
	leased := row.Server.GrantLease != nil
	return LockedGrant{
		UpstreamGrant: upstreamGrant(row.Server), Slug: row.Server.Slug, Endpoint: endpoint(row.Server),
		Leased: row.Busy && leased, Paused: row.Busy && !leased,
	}, translate(err)
}

// Lease gives the caller, who has locked a grant, the sole right to renew it for a while.
func (g UpstreamGrants) Lease(ctx context.Context, server uuid.UUID, term time.Duration) (lease uuid.UUID, _ error) {
	lease = newID()
	return lease, g.q.LeaseUpstreamGrant(ctx, db.LeaseUpstreamGrantParams{OrgID: g.org, ID: server, Lease: &lease, Seconds: term.Seconds()})
}

// Release saves the outcome of a renewal, and holds off the next for pause.
// It returns model.ErrNotFound if the grant was replaced, or leased to another, meanwhile.
func (g UpstreamGrants) Release(ctx context.Context, server, lease uuid.UUID, grant model.UpstreamGrant, pause time.Duration) error {
	summary, err := encode(&grant.GrantSummary)
	if err != nil {
		return err
	}
	return affected(g.q.ReleaseUpstreamGrant(ctx, db.ReleaseUpstreamGrantParams{
		OrgID: g.org, ID: server, Lease: &lease, Summary: summary, Sealed: grant.Sealed, PauseSeconds: pause.Seconds(),
	}))
}

// GrantRequest is an authorization that a member has begun.
type GrantRequest struct {
	Server, User uuid.UUID
	State        secret.TokenHash
	Sealed       []byte
	ExpiresAt    time.Time
}

// PutRequest stores a request in place of that member's last for the server.
func (g UpstreamGrants) PutRequest(ctx context.Context, r GrantRequest) error {
	return g.q.PutGrantRequest(ctx, db.PutGrantRequestParams{
		OrgID: g.org, ID: newID(), ServerID: r.Server, UserID: r.User, StateHash: r.State[:], SealedRequest: r.Sealed, ExpiresAt: r.ExpiresAt,
	})
}

// TakeRequest deletes and returns the user's open request that has this state.
func (g UpstreamGrants) TakeRequest(ctx context.Context, user uuid.UUID, state secret.TokenHash) (server uuid.UUID, sealed []byte, _ error) {
	row, err := g.q.TakeGrantRequest(ctx, g.org, user, state[:])
	return row.ServerID, row.SealedRequest, translate(err)
}
