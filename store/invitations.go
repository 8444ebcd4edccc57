package store

import (
	"bytes"
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/store/internal/db"
)

// Invitations holds an organisation's open invitations.
type Invitations orgQueries

// NewInvitation is what [Invitations.Create] stores.
type NewInvitation struct {
	Email     string
	Role      model.Role
	Inviter   uuid.UUID
	TokenHash secret.TokenHash
	ExpiresAt time.Time
	Mail      model.MailState
}

// Create adds an invitation, or returns model.ErrExists if the email has an open one.
func (i Invitations) Create(ctx context.Context, in NewInvitation) (model.Invitation, error) {
	if err := i.q.DeleteExpiredInvitations(ctx, i.org); err != nil {
		return model.Invitation{}, err
	}
	invitation := model.Invitation{ID: newID(), OrgID: i.org, Email: in.Email, Role: in.Role, ExpiresAt: in.ExpiresAt, Mail: in.Mail}
	return invitation, translate(i.q.InsertInvitation(ctx, db.InsertInvitationParams{
		OrgID: i.org, ID: invitation.ID, Email: in.Email, Role: in.Role,
		TokenHash: in.TokenHash[:], InviterID: in.Inviter, ExpiresAt: in.ExpiresAt, Mail: string(in.Mail),
	}))
}

// List lists open invitations by email.
func (i Invitations) List(ctx context.Context, after string, limit int) ([]model.Invitation, error) {
	rows, err := i.q.Invitations(ctx, i.org, key(after), limit)
	return mapRows(rows, invitation), err
}

// InvitationByToken finds an open invitation by the token that its inviter was given, or that of its mail.
func (d Directory) InvitationByToken(ctx context.Context, hash secret.TokenHash) (model.Invitation, error) {
	row, err := d.q.InvitationByToken(ctx, hash[:])
	found := invitation(row)
	found.ByMail = bytes.Equal(row.MailTokenHash, hash[:])
	return found, translate(err)
}

// Has reports whether an email has an open invitation.
func (i Invitations) Has(ctx context.Context, email string) (bool, error) {
	return i.q.HasInvitation(ctx, i.org, key(email))
}

// Renew gives an open invitation a new expiry, and notes that its mail is queued.
func (i Invitations) Renew(ctx context.Context, id uuid.UUID, expires time.Time) (model.Invitation, error) {
	row, err := i.q.RenewInvitation(ctx, expires, i.org, id)
	return invitation(row), translate(err)
}

// SetMailToken replaces the token of an open invitation's mail.
func (i Invitations) SetMailToken(ctx context.Context, id uuid.UUID, hash secret.TokenHash) (model.Invitation, error) {
	row, err := i.q.SetInvitationMailToken(ctx, hash[:], i.org, id)
	return invitation(row), translate(err)
}

// SetMail notes how an invitation's mail has fared.
func (i Invitations) SetMail(ctx context.Context, id uuid.UUID, state model.MailState) error {
	return i.q.SetInvitationMail(ctx, string(state), i.org, id)
}

// VerifiedInviter returns the address of the member who made an invitation, or model.ErrNotFound if they have not verified it.
func (i Invitations) VerifiedInviter(ctx context.Context, id uuid.UUID) (string, error) {
	email, err := i.q.VerifiedInviter(ctx, i.org, id)
	return email, translate(err)
}

// Take deletes an invitation and returns it.
func (i Invitations) Take(ctx context.Context, id uuid.UUID) (model.Invitation, error) {
	row, err := i.q.DeleteInvitation(ctx, i.org, id)
	return invitation(row), translate(err)
}

// Void deletes the invitations that a member made, except those to the kept roles.
func (i Invitations) Void(ctx context.Context, inviter uuid.UUID, kept []model.Role) error {
	return i.q.DeleteInvitationsBy(ctx, i.org, inviter, mapRows(kept, func(role model.Role) string { return string(role) }))
}

func invitation(row db.Invitation) model.Invitation {
	return model.Invitation{ID: row.ID, OrgID: row.OrgID, Email: row.Email, Role: row.Role, ExpiresAt: row.ExpiresAt, Mail: model.MailState(row.Mail)}
}
