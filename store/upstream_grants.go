package store

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/store/internal/db"
)

// upstreamGrant takes a summary that it cannot read for one that needs reconnecting, which repairs it.
func upstreamGrant(s db.Server) model.UpstreamGrant {
	if s.GrantID == nil {
		return model.UpstreamGrant{}
	}
	grant := model.UpstreamGrant{ID: *s.GrantID, Sealed: s.SealedGrant}
	if decode(s.GrantSummary, &grant.GrantSummary) != nil {
		grant.GrantSummary = model.GrantSummary{Status: model.ReconnectNeeded, Problem: "the stored connection cannot be read"}
	}
	return grant
}

// SetUpstreamGrant replaces a server's grant, and voids the lease on the old one.
func (t Tenant) SetUpstreamGrant(ctx context.Context, server uuid.UUID, grant model.UpstreamGrant) error {
	summary, err := encode(&grant.GrantSummary)
	if err != nil {
		return err
	}
	return affected(t.q.SetUpstreamGrant(ctx, db.SetUpstreamGrantParams{
		OrgID: t.org, ID: server, GrantID: &grant.ID, Summary: summary, Sealed: grant.Sealed,
	}))
}

// DeleteUpstreamGrant forgets a server's grant, and the requests for one.
func (t Tenant) DeleteUpstreamGrant(ctx context.Context, server uuid.UUID) error {
	if err := affected(t.q.SetUpstreamGrant(ctx, db.SetUpstreamGrantParams{OrgID: t.org, ID: server})); err != nil {
		return err
	}
	return t.q.DeleteGrantRequests(ctx, t.org, server)
}

// LockedGrant is an upstream grant that nobody else can change until the transaction ends.
type LockedGrant struct {
	model.UpstreamGrant
	Slug     string // of the server
	Endpoint model.Endpoint
	Leased   bool // someone is renewing it
	Paused   bool // a renewal has just failed
}

// LockUpstreamGrant finds a server's grant, whose ID is zero if it has none.
func (t Tenant) LockUpstreamGrant(ctx context.Context, server uuid.UUID) (LockedGrant, error) {
	row, err := t.q.LockUpstreamGrant(ctx, t.org, server)
	leased := row.Server.GrantLease != nil
	return LockedGrant{
		UpstreamGrant: upstreamGrant(row.Server), Slug: row.Server.Slug, Endpoint: endpoint(row.Server),
		Leased: row.Busy && leased, Paused: row.Busy && !leased,
	}, translate(err)
}

// LeaseUpstreamGrant gives the caller, who has locked a grant, the sole right to renew it for a while.
func (t Tenant) LeaseUpstreamGrant(ctx context.Context, server uuid.UUID, term time.Duration) (lease uuid.UUID, _ error) {
	lease = newID()
	return lease, t.q.LeaseUpstreamGrant(ctx, db.LeaseUpstreamGrantParams{OrgID: t.org, ID: server, Lease: &lease, Seconds: term.Seconds()})
}

// ReleaseUpstreamGrant saves the outcome of a renewal, and holds off the next for pause.
// It returns model.ErrNotFound if the grant was replaced, or leased to another, meanwhile.
func (t Tenant) ReleaseUpstreamGrant(ctx context.Context, server, lease uuid.UUID, grant model.UpstreamGrant, pause time.Duration) error {
	summary, err := encode(&grant.GrantSummary)
	if err != nil {
		return err
	}
	return affected(t.q.ReleaseUpstreamGrant(ctx, db.ReleaseUpstreamGrantParams{
		OrgID: t.org, ID: server, Lease: &lease, Summary: summary, Sealed: grant.Sealed, PauseSeconds: pause.Seconds(),
	}))
}

// GrantRequest is an authorization that an admin has begun.
type GrantRequest struct {
	Server, User uuid.UUID
	State        secret.TokenHash
	Sealed       []byte
	ExpiresAt    time.Time
}

// PutGrantRequest stores a request in place of that admin's last for the server.
func (t Tenant) PutGrantRequest(ctx context.Context, r GrantRequest) error {
	return t.q.PutGrantRequest(ctx, db.PutGrantRequestParams{
		OrgID: t.org, ID: newID(), ServerID: r.Server, UserID: r.User, StateHash: r.State[:], SealedRequest: r.Sealed, ExpiresAt: r.ExpiresAt,
	})
}

// TakeGrantRequest deletes and returns the user's open request that has this state.
func (t Tenant) TakeGrantRequest(ctx context.Context, user uuid.UUID, state secret.TokenHash) (server uuid.UUID, sealed []byte, _ error) {
	row, err := t.q.TakeGrantRequest(ctx, t.org, user, state[:])
	return row.ServerID, row.SealedRequest, translate(err)
}
