package store

import (
	"context"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store/internal/db"
)

// Policy returns the policy in force on a server.
func (t Tenant) Policy(ctx context.Context, server string) (model.PolicyVersion, error) {
	row, err := t.q.CurrentPolicy(ctx, t.org, key(server))
	return model.PolicyVersion(row), translate(err)
}

// SavePolicy puts a new version in force and returns its number. Earlier versions are kept.
// mode repeats what source says, so that a list of servers can show it.
func (t Tenant) SavePolicy(ctx context.Context, server uuid.UUID, source, mode, author string) (int, error) {
	version, err := t.q.InsertPolicyVersion(ctx, db.InsertPolicyVersionParams{
		OrgID: t.org, ServerID: server, Source: source, Mode: mode, Author: author,
	})
	return version, translate(err)
}

// PolicyAt finds one version of a server's policy.
func (t Tenant) PolicyAt(ctx context.Context, server uuid.UUID, version int) (model.PolicyVersion, error) {
	row, err := t.q.PolicyAt(ctx, t.org, server, int64(version))
	return model.PolicyVersion(row), translate(err)
}

// PolicyVersions lists the versions before one, newest first and without their source.
func (t Tenant) PolicyVersions(ctx context.Context, server uuid.UUID, before, limit int) ([]model.PolicyVersion, error) {
	rows, err := t.q.PolicyVersions(ctx, db.PolicyVersionsParams{OrgID: t.org, ServerID: server, Before: int64(before), Size: limit})
	return mapRows(rows, func(row db.PolicyVersionsRow) model.PolicyVersion {
		return model.PolicyVersion{ServerID: server, Version: row.Version, Author: row.Author, CreatedAt: row.CreatedAt}
	}), err
}
