package store

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/store/internal/db"
)

// Mailbox is what is known of an account's address.
type Mailbox struct {
	Verified, ApprovalMail bool
}

// Mailbox returns an account's.
func (d Directory) Mailbox(ctx context.Context, user uuid.UUID) (Mailbox, error) {
	row, err := d.q.Mailbox(ctx, user)
	return Mailbox(row), translate(err)
}

// SetApprovalMail says whether an account wants mail about calls that wait.
func (d Directory) SetApprovalMail(ctx context.Context, user uuid.UUID, wanted bool) error {
	return d.q.SetApprovalMail(ctx, wanted, user)
}

// VerifyAddress notes that an account's address is its own, and ends the links that
// were to show it. It returns model.ErrNotFound if that was known already.
func (d Directory) VerifyAddress(ctx context.Context, user model.User) error {
	if err := affected(d.q.VerifyAddress(ctx, user.ID, user.Email)); err != nil {
		return err
	}
	return d.DeleteLinks(ctx, user.ID, VerificationMail)
}

// CreateLink stores the link of a mail to an account.
func (d Directory) CreateLink(ctx context.Context, user model.User, kind MailKind, hash secret.TokenHash, lifetime time.Duration) error {
	if err := d.q.DeleteExpiredAccountLinks(ctx); err != nil {
		return err
	}
	return d.q.InsertAccountLink(ctx, db.InsertAccountLinkParams{
		TokenHash: hash[:], Kind: string(kind), UserID: user.ID, Email: user.Email, Seconds: lifetime.Seconds(),
	})
}

// UserByLink finds the account of a link that still works.
func (d Directory) UserByLink(ctx context.Context, kind MailKind, hash secret.TokenHash) (model.User, error) {
	row, err := d.q.UserByLink(ctx, hash[:], string(kind))
	return model.User(row), translate(err)
}

// DeleteLinks ends an account's links of one kind.
func (d Directory) DeleteLinks(ctx context.Context, user uuid.UUID, kind MailKind) error {
	return d.q.DeleteAccountLinks(ctx, user, string(kind))
}

// RevokeCredentials deletes a member's API tokens, personal keys, connections and own credentials for servers.
func (m Members) RevokeCredentials(ctx context.Context, user uuid.UUID) error {
	return m.q.DeleteCredentialsOfMember(ctx, m.org, user)
}
