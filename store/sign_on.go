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

// EmailHolder is the account that has an email, as a first single sign-on sees it.
type EmailHolder struct {
	ID       uuid.UUID
	Issuer   string // to which it is linked, if any
	Verified bool
}

// HolderOf finds the account that has an email, and keeps it from changing until the transaction ends.
func (d Directory) HolderOf(ctx context.Context, email string) (EmailHolder, error) {
	row, err := d.q.LockUserByEmail(ctx, key(email))
	return EmailHolder(row), translate(err)
}

// LinkUser ties an account to an OpenID provider's subject, and ends its password and its logins.
func (d Directory) LinkUser(ctx context.Context, user uuid.UUID, issuer, subject string) error {
	if err := d.q.LinkUser(ctx, issuer, subject, user); err != nil {
		return err
	}
	return d.q.DeleteLogins(ctx, user)
}

// VacateEmail takes its email and its password from an account, which the caller goes on to delete.
func (d Directory) VacateEmail(ctx context.Context, user uuid.UUID) error {
	return d.q.VacateEmail(ctx, user)
}

// Holdings counts what hangs on an account's membership of an organisation.
func (d Directory) Holdings(ctx context.Context, org, user uuid.UUID) (holdings model.Holdings, _ error) {
	err := d.within(ctx, org, func(t Tenant) error {
		row, err := t.q.Holdings(ctx, org, user)
		holdings = model.Holdings(row)
		return translate(err)
	})
	return holdings, err
}

// DeleteUser deletes an account that is in no organisation, with its logins.
func (d Directory) DeleteUser(ctx context.Context, user uuid.UUID) error {
	return d.q.DeleteUser(ctx, user)
}

// UnlinkUser parts an account from its OpenID provider.
func (d Directory) UnlinkUser(ctx context.Context, user uuid.UUID) error {
	return d.q.UnlinkUser(ctx, user)
}
