package store

import (
	"context"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store/internal/db"
)

// UserBySubject finds the account that is linked to an OpenID provider's subject.
func (d Directory) UserBySubject(ctx context.Context, issuer, subject string) (model.User, error) {
	row, err := d.q.UserBySubject(ctx, issuer, subject)
	return model.User(row), translate(err)
}

// CreateLinkedUser adds an account that has no password, or returns model.ErrExists.
func (d Directory) CreateLinkedUser(ctx context.Context, email, issuer, subject string) (model.User, error) {
	user := model.User{ID: newID(), Email: email}
	return user, translate(d.q.InsertLinkedUser(ctx, db.InsertLinkedUserParams{ID: user.ID, Email: email, Issuer: issuer, Subject: subject}))
}

// VacateEmail takes an email and its password from the account that has them, which the
// caller goes on to delete. It returns that account, and the issuer that it is linked to, if any.
func (d Directory) VacateEmail(ctx context.Context, email string) (user uuid.UUID, issuer string, _ error) {
	row, err := d.q.VacateEmail(ctx, key(email))
	return row.ID, row.Issuer, translate(err)
}

// DeleteUser deletes an account that is in no organisation, with its logins.
func (d Directory) DeleteUser(ctx context.Context, user uuid.UUID) error {
	return d.q.DeleteUser(ctx, user)
}

// UnlinkUser parts an account from its OpenID provider.
func (d Directory) UnlinkUser(ctx context.Context, user uuid.UUID) error {
	return d.q.UnlinkUser(ctx, user)
}
