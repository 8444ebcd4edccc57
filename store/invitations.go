package store

import (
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
}

// Create adds an invitation, or returns model.ErrExists if the email has an open one.
func (i Invitations) Create(ctx context.Context, in NewInvitation) (model.Invitation, error) {
	if err := i.q.DeleteExpiredInvitations(ctx, i.org); err != nil {
		return model.Invitation{}, err
	}
	invitation := model.Invitation{ID: newID(), OrgID: i.org, Email: in.Email, Role: in.Role, ExpiresAt: in.ExpiresAt}
	return invitation, translate(i.q.InsertInvitation(ctx, db.InsertInvitationParams{
		OrgID: i.org, ID: invitation.ID, Email: in.Email, Role: in.Role,
		TokenHash: in.TokenHash[:], InviterID: in.Inviter, ExpiresAt: in.ExpiresAt,
	}))
}

// List lists open invitations by email.
func (i Invitations) List(ctx context.Context, after string, limit int) ([]model.Invitation, error) {
	rows, err := i.q.Invitations(ctx, i.org, key(after), limit)
	return mapRows(rows, func(row db.InvitationsRow) model.Invitation { return model.Invitation(row) }), err
}

// InvitationByToken finds an open invitation.
func (d Directory) InvitationByToken(ctx context.Context, hash secret.TokenHash) (model.Invitation, error) {
	row, err := d.q.InvitationByToken(ctx, hash[:])
	return model.Invitation(row), translate(err)
}

// Take deletes an invitation and returns it.
func (i Invitations) Take(ctx context.Context, id uuid.UUID) (model.Invitation, error) {
	row, err := i.q.DeleteInvitation(ctx, i.org, id)
	return model.Invitation(row), translate(err)
}

// Void deletes the invitations that a member made, except those to the kept roles.
func (i Invitations) Void(ctx context.Context, inviter uuid.UUID, kept []model.Role) error {
	return i.q.DeleteInvitationsBy(ctx, i.org, inviter, mapRows(kept, func(role model.Role) string { return string(role) }))
}
