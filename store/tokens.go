package store

import (
	"context"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/store/internal/db"
)

// CreateAPIToken adds a token with the user, name, role and expiry of draft.
func (t Tenant) CreateAPIToken(ctx context.Context, draft model.APIToken, hash secret.TokenHash) (model.APIToken, error) {
	id := newID()
	err := t.q.InsertAPIToken(ctx, db.InsertAPITokenParams{
		OrgID: t.org, ID: id, UserID: draft.UserID, Name: draft.Name, Role: draft.Role,
		TokenHash: hash[:], ExpiresAt: draft.ExpiresAt,
	})
	if err != nil {
		return model.APIToken{}, err
	}
	return t.APIToken(ctx, id)
}

// APIToken finds a token, expired or not.
func (t Tenant) APIToken(ctx context.Context, id uuid.UUID) (model.APIToken, error) {
	row, err := t.q.APIToken(ctx, t.org, id)
	return model.APIToken(row), translate(err)
}

// APITokens lists one user's tokens by id, or everyone's if user is nil.
func (t Tenant) APITokens(ctx context.Context, user *uuid.UUID, after string, limit int) ([]model.APIToken, error) {
	rows, err := t.q.APITokens(ctx, db.APITokensParams{OrgID: t.org, UserID: user, After: key(after), Size: limit})
	return mapRows(rows, func(row db.APITokensRow) model.APIToken { return model.APIToken(row) }), err
}

// APITokenByHash finds a token that has not expired.
func (d Directory) APITokenByHash(ctx context.Context, hash secret.TokenHash) (model.APIToken, error) {
	row, err := d.q.APITokenByHash(ctx, hash[:])
	return model.APIToken(row), translate(err)
}

// DeleteAPIToken revokes a token.
func (t Tenant) DeleteAPIToken(ctx context.Context, id uuid.UUID) error {
	return t.q.DeleteAPIToken(ctx, t.org, id)
}
