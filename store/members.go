package store

import (
	"context"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store/internal/db"
)

// Members holds an organisation's members and their roles.
type Members orgQueries

// Add makes a user a member, or returns model.ErrExists.
func (m Members) Add(ctx context.Context, user uuid.UUID, role model.Role) error {
	return translate(m.q.InsertMember(ctx, m.org, user, role))
}

// Get finds a member.
func (m Members) Get(ctx context.Context, user uuid.UUID) (model.Member, error) {
	row, err := m.q.Member(ctx, m.org, user)
	return model.Member(row), translate(err)
}

// List lists members by email.
func (m Members) List(ctx context.Context, after string, limit int) ([]model.Member, error) {
	rows, err := m.q.Members(ctx, m.org, key(after), limit)
	return mapRows(rows, func(row db.MembersRow) model.Member { return model.Member(row) }), err
}

// HasEmail reports whether a member has this email.
func (m Members) HasEmail(ctx context.Context, email string) (bool, error) {
	return m.q.HasMember(ctx, m.org, email)
}

// HasOwner reports whether any member is an owner.
func (m Members) HasOwner(ctx context.Context) (bool, error) {
	return m.q.HasOwner(ctx, m.org)
}

// SetRole changes a member's role.
func (m Members) SetRole(ctx context.Context, user uuid.UUID, role model.Role) error {
	return m.q.SetMemberRole(ctx, role, m.org, user)
}

// Remove removes a member, with their API tokens and the invitations that they made.
func (m Members) Remove(ctx context.Context, user uuid.UUID) error {
	return m.q.DeleteMember(ctx, m.org, user)
}
