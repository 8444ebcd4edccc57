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
func (t Tenant) SavePolicy(ctx context.Context, server uuid.UUID, source, author string) (int, error) {
	version, err := t.q.InsertPolicyVersion(ctx, db.InsertPolicyVersionParams{
		OrgID: t.org, ServerID: server, Source: source, Author: author,
	})
	return version, translate(err)
}
