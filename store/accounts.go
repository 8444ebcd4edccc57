package store

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store/internal/db"
)

// AnyUser reports whether an account exists. Callers take turns until their
// transactions end, so only one can be told no and then create the first.
func (d Directory) AnyUser(ctx context.Context) (bool, error) {
	if err := d.q.LockSignups(ctx); err != nil {
		return false, err
	}
	return d.q.AnyUser(ctx)
}

// CreateUser adds an account, or returns model.ErrExists.
func (d Directory) CreateUser(ctx context.Context, email, passwordHash string) (model.User, error) {
	user := model.User{ID: newID(), Email: email, PasswordHash: passwordHash}
	return user, translate(d.q.InsertUser(ctx, user.ID, email, passwordHash))
}

// UserByEmail finds an account.
func (d Directory) UserByEmail(ctx context.Context, email string) (model.User, error) {
	row, err := d.q.UserByEmail(ctx, key(email))
	return model.User(row), translate(err)
}

// ReplacePassword sets a new password and ends all of the user's logins and links to reset it.
// It returns model.ErrNotFound if the password has changed since user was read.
func (d Directory) ReplacePassword(ctx context.Context, user model.User, passwordHash string) error {
	if err := affected(d.q.ReplacePassword(ctx, passwordHash, user.ID, user.PasswordHash)); err != nil {
		return err
	}
	if err := d.DeleteLinks(ctx, user.ID, ResetMail); err != nil {
		return err
	}
	return d.q.DeleteLogins(ctx, user.ID)
}

// CreateLogin starts a login. It returns model.ErrNotFound if the password has
// changed since user was read, so no login slips past a change of password.
func (d Directory) CreateLogin(ctx context.Context, user model.User, expires time.Time) (uuid.UUID, error) {
	id := newID()
	err := affected(d.q.InsertLogin(ctx, db.InsertLoginParams{
		ID: id, UserID: user.ID, PasswordHash: user.PasswordHash, ExpiresAt: expires,
	}))
	if err != nil {
		return uuid.Nil, err
	}
	return id, d.q.DeleteExpiredLogins(ctx, user.ID)
}

// UserByLogin finds the account of a login that has not ended.
func (d Directory) UserByLogin(ctx context.Context, login uuid.UUID) (model.User, error) {
	row, err := d.q.UserByLogin(ctx, login)
	return model.User(row), translate(err)
}

// DeleteLogin ends a login.
func (d Directory) DeleteLogin(ctx context.Context, login uuid.UUID) error {
	return d.q.DeleteLogin(ctx, login)
}
