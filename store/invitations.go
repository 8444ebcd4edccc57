package store

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/store/internal/db"
)

// NewInvitation is what CreateInvitation stores.
type NewInvitation struct {
	Email     string
	Role      model.Role
	Inviter   uuid.UUID
	TokenHash secret.TokenHash
	ExpiresAt time.Time
}

// CreateInvitation adds an invitation, or returns model.ErrExists if the email has an open one.
func (t Tenant) CreateInvitation(ctx context.Context, in NewInvitation) (model.Invitation, error) {
	if err := t.q.DeleteExpiredInvitations(ctx, t.org); err != nil {
		return model.Invitation{}, err
	}
	invitation := model.Invitation{ID: newID(), OrgID: t.org, Email: in.Email, Role: in.Role, ExpiresAt: in.ExpiresAt}
	return invitation, translate(t.q.InsertInvitation(ctx, db.InsertInvitationParams{
		OrgID: t.org, ID: invitation.ID, Email: in.Email, Role: in.Role,
		TokenHash: in.TokenHash[:], InviterID: in.Inviter, ExpiresAt: in.ExpiresAt,
	}))
}

// Invitations lists open invitations by email.
func (t Tenant) Invitations(ctx context.Context, after string, limit int) ([]model.Invitation, error) {
	rows, err := t.q.Invitations(ctx, t.org, key(after), limit)
	return mapRows(rows, func(row db.InvitationsRow) model.Invitation { return model.Invitation(row) }), err
}

// InvitationByToken finds an open invitation.
func (d Directory) InvitationByToken(ctx context.Context, hash secret.TokenHash) (model.Invitation, error) {
	row, err := d.q.InvitationByToken(ctx, hash[:])
	return model.Invitation(row), translate(err)
}

// TakeInvitation deletes an invitation and returns it.
func (t Tenant) TakeInvitation(ctx context.Context, id uuid.UUID) (model.Invitation, error) {
	row, err := t.q.DeleteInvitation(ctx, t.org, id)
	return model.Invitation(row), translate(err)
}

// VoidInvitations deletes the invitations that a member made, except those to the kept roles.
func (t Tenant) VoidInvitations(ctx context.Context, inviter uuid.UUID, kept []model.Role) error {
	return t.q.DeleteInvitationsBy(ctx, t.org, inviter, mapRows(kept, func(role model.Role) string { return string(role) }))
}
