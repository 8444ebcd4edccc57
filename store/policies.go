package store

import (
	"context"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store/internal/db"
)

// Policies holds every version of the policies of an organisation's servers.
type Policies orgQueries

// Current returns the policy in force on a server.
func (p Policies) Current(ctx context.Context, server string) (model.PolicyVersion, error) {
	row, err := p.q.CurrentPolicy(ctx, p.org, key(server))
	return model.PolicyVersion(row), translate(err)
}

// Save puts a new version in force and returns its number. Earlier versions are kept.
// mode repeats what source says, so that a list of servers can show it.
func (p Policies) Save(ctx context.Context, server uuid.UUID, source, mode, author string) (int, error) {
	version, err := p.q.InsertPolicyVersion(ctx, db.InsertPolicyVersionParams{
		OrgID: p.org, ServerID: server, Source: source, Mode: mode, Author: author,
	})
	return version, translate(err)
}

// At finds one version of a server's policy.
func (p Policies) At(ctx context.Context, server uuid.UUID, version int) (model.PolicyVersion, error) {
	row, err := p.q.PolicyAt(ctx, p.org, server, int64(version))
	return model.PolicyVersion(row), translate(err)
}

// Versions lists the versions before one, newest first and without their source.
func (p Policies) Versions(ctx context.Context, server uuid.UUID, before, limit int) ([]model.PolicyVersion, error) {
	rows, err := p.q.PolicyVersions(ctx, db.PolicyVersionsParams{OrgID: p.org, ServerID: server, Before: int64(before), Size: limit})
	return mapRows(rows, func(row db.PolicyVersionsRow) model.PolicyVersion {
		return model.PolicyVersion{ServerID: server, Version: row.Version, Author: row.Author, CreatedAt: row.CreatedAt}
	}), err
}
