package store

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store/internal/db"
)

// PersonalCredentials holds members' own credentials for an organisation's servers.
type PersonalCredentials orgQueries

// PersonalCredentials returns those of the organisation's members.
func (t Tenant) PersonalCredentials() PersonalCredentials { return PersonalCredentials(t.orgQueries) }

func personalCredential(row db.PersonalCredential) model.PersonalCredential {
	found := model.PersonalCredential{
		ID: model.PersonalCredentialID(row.ServerID, row.UserID), ServerID: row.ServerID, UserID: row.UserID, Revision: row.Revision,
		SealedHeaders: row.SealedHeaders, ConnectedAt: row.ConnectedAt,
	}
	if row.GrantSummary != "" {
		found.Grant = decodeGrant(row.Revision, row.GrantSummary, row.SealedGrant)
	}
	_ = decode(row.DifferingTools, &found.DifferingTools) // the person's next list finds them again
	return found
}

func namedCredential(row db.PersonalCredentialsOfServerRow) model.PersonalCredential {
	found := personalCredential(row.PersonalCredential)
	found.Person = row.Email
	return found
}

// Put stores a credential in place of that member's last for the server, and voids the lease on the old one.
func (p PersonalCredentials) Put(ctx context.Context, c model.PersonalCredential) (err error) {
	var summary string
	if c.Grant.ID != uuid.Nil {
		if summary, err = encode(&c.Grant.GrantSummary); err != nil {
			return err
		}
	}
	return p.q.PutPersonalCredential(ctx, db.PutPersonalCredentialParams{
		OrgID: p.org, ID: c.ID, ServerID: c.ServerID, UserID: c.UserID, Revision: c.Revision,
		SealedHeaders: c.SealedHeaders, SealedGrant: c.Grant.Sealed, GrantSummary: summary,
	})
}

// Get finds a credential.
func (p PersonalCredentials) Get(ctx context.Context, id uuid.UUID) (model.PersonalCredential, error) {
	row, err := p.q.PersonalCredential(ctx, p.org, id)
	if err != nil {
		return model.PersonalCredential{}, translate(err)
	}
	return namedCredential(db.PersonalCredentialsOfServerRow(row)), nil
}

// OfServer lists a server's by their members' emails.
func (p PersonalCredentials) OfServer(ctx context.Context, server uuid.UUID, after string, limit int) ([]model.PersonalCredential, error) {
	rows, err := p.q.PersonalCredentialsOfServer(ctx, db.PersonalCredentialsOfServerParams{OrgID: p.org, ServerID: server, After: key(after), Size: limit})
	return mapRows(rows, namedCredential), err
}

// OfMember returns all of a member's.
func (p PersonalCredentials) OfMember(ctx context.Context, user uuid.UUID) ([]model.PersonalCredential, error) {
	rows, err := p.q.PersonalCredentialsOfMember(ctx, p.org, user)
	return mapRows(rows, personalCredential), err
}

// Servers returns by slug those that take personal credentials, and those for which the member still has one.
func (p PersonalCredentials) Servers(ctx context.Context, user uuid.UUID) ([]model.Server, error) {
	rows, err := p.q.ServersWithPersonalCredentials(ctx, p.org, user)
	return decodeRows(rows, err, func(row db.Server) (model.Server, error) { return server(db.ServerRow{Server: row}) })
}

// SetDifferingTools replaces a credential's.
func (p PersonalCredentials) SetDifferingTools(ctx context.Context, id uuid.UUID, tools model.DifferingTools) error {
	encoded, err := encode(&tools)
	if err != nil {
		return err
	}
	return p.q.SetDifferingTools(ctx, encoded, p.org, id)
}

// Delete deletes a credential.
func (p PersonalCredentials) Delete(ctx context.Context, id uuid.UUID) error {
	return p.q.DeletePersonalCredential(ctx, p.org, id)
}

// DeleteOfServer deletes all of a server's, and counts them.
func (p PersonalCredentials) DeleteOfServer(ctx context.Context, server uuid.UUID) (int64, error) {
	return p.q.DeletePersonalCredentialsOfServer(ctx, p.org, server)
}

// Lock is [UpstreamGrants.Lock] for the grant of a personal credential.
func (p PersonalCredentials) Lock(ctx context.Context, id uuid.UUID) (LockedGrant, error) {
	row, err := p.q.LockPersonalGrant(ctx, p.org, id)
	leased := row.PersonalCredential.GrantLease != nil
	return LockedGrant{
		UpstreamGrant: personalCredential(row.PersonalCredential).Grant, Slug: row.Server.Slug, Person: row.Email, Endpoint: endpoint(row.Server),
		Leased: row.Busy && leased, Paused: row.Busy && !leased,
	}, translate(err)
}

// Lease is [UpstreamGrants.Lease] for the grant of a personal credential.
func (p PersonalCredentials) Lease(ctx context.Context, id uuid.UUID, term time.Duration) (lease uuid.UUID, _ error) {
	lease = newID()
	return lease, p.q.LeasePersonalGrant(ctx, db.LeasePersonalGrantParams{OrgID: p.org, ID: id, Lease: &lease, Seconds: term.Seconds()})
}

// Release is [UpstreamGrants.Release] for the grant of a personal credential.
func (p PersonalCredentials) Release(ctx context.Context, id, lease uuid.UUID, grant model.UpstreamGrant, pause time.Duration) error {
	summary, err := encode(&grant.GrantSummary)
	if err != nil {
		return err
	}
	return affected(p.q.ReleasePersonalGrant(ctx, db.ReleasePersonalGrantParams{
		OrgID: p.org, ID: id, Lease: &lease, Summary: summary, Sealed: grant.Sealed, PauseSeconds: pause.Seconds(),
	}))
}

// configs has a query for each case, so that a cached plan never reads all to find one.
func (p PersonalCredentials) configs(ctx context.Context, scope model.Scope) ([]model.PersonalCredential, error) {
	if scope.All() {
		rows, err := p.q.AllPersonalCredentials(ctx, p.org)
		return mapRows(rows, personalCredential), err
	}
	rows, err := p.q.PersonalCredentialsByID(ctx, p.org, scope.IDs)
	return mapRows(rows, personalCredential), err
}
