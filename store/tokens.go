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

// APITokens holds the API tokens of an organisation's members.
type APITokens orgQueries

// Create adds a token with the user, name, role, scope, quota and expiry of draft.
func (a APITokens) Create(ctx context.Context, draft model.APIToken, hash secret.TokenHash) (model.APIToken, error) {
	id := newID()
	err := a.q.InsertAPIToken(ctx, db.InsertAPITokenParams{
		OrgID: a.org, ID: id, UserID: draft.UserID, Name: draft.Name, Role: draft.Role,
		Scope: cmp.Or(draft.Scope, model.OrganizationScope), Quota: draft.Quota, TokenHash: hash[:], ExpiresAt: draft.ExpiresAt,
	})
	if err != nil {
		return model.APIToken{}, err
	}
	return a.Get(ctx, id)
}

// Get finds a token, expired or not.
func (a APITokens) Get(ctx context.Context, id uuid.UUID) (model.APIToken, error) {
	row, err := a.q.APIToken(ctx, a.org, id)
	return model.APIToken(row), translate(err)
}

// List lists one user's tokens by id, or everyone's if user is nil.
func (a APITokens) List(ctx context.Context, user *uuid.UUID, after string, limit int) ([]model.APIToken, error) {
	rows, err := a.q.APITokens(ctx, db.APITokensParams{OrgID: a.org, UserID: user, After: key(after), Size: limit})
	return mapRows(rows, func(row db.APITokensRow) model.APIToken { return model.APIToken(row) }), err
}

// APITokenByHash finds a token that has not expired.
func (d Directory) APITokenByHash(ctx context.Context, hash secret.TokenHash) (model.APIToken, error) {
	row, err := d.q.APITokenByHash(ctx, hash[:])
	return model.APIToken(row), translate(err)
}

// Delete revokes a token.
func (a APITokens) Delete(ctx context.Context, id uuid.UUID) error {
	return a.q.DeleteAPIToken(ctx, a.org, id)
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
