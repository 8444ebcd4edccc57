package store

import (
	"cmp"
	"context"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/store/internal/db"
)

// CreateAPIToken adds a token with the user, name, role, scope, quota and expiry of draft.
func (t Tenant) CreateAPIToken(ctx context.Context, draft model.APIToken, hash secret.TokenHash) (model.APIToken, error) {
	id := newID()
	err := t.q.InsertAPIToken(ctx, db.InsertAPITokenParams{
		OrgID: t.org, ID: id, UserID: draft.UserID, Name: draft.Name, Role: draft.Role,
		Scope: cmp.Or(draft.Scope, model.OrganizationScope), Quota: draft.Quota, TokenHash: hash[:], ExpiresAt: draft.ExpiresAt,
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

// SpendQuota counts a request of a token, and returns today's count with it and what is left of the UTC day.
func (s *Store) SpendQuota(ctx context.Context, token model.APIToken) (used int64, resetsIn time.Duration, err error) {
	err = s.transact(ctx, readWrite, token.OrgID.String(), func(tx pgx.Tx) error {
		row, err := db.New(tx).SpendQuota(ctx, token.OrgID, token.ID)
		used, resetsIn = row.QuotaUsed, time.Duration(row.SecondsLeft)*time.Second
		return translate(err)
	})
	return used, resetsIn, err
}
