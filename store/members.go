package store

import (
	"context"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store/internal/db"
)

// AddMember makes a user a member, or returns model.ErrExists.
func (t Tenant) AddMember(ctx context.Context, user uuid.UUID, role model.Role) error {
	return translate(t.q.InsertMember(ctx, t.org, user, role))
}

// Member finds a member.
func (t Tenant) Member(ctx context.Context, user uuid.UUID) (model.Member, error) {
	row, err := t.q.Member(ctx, t.org, user)
	return model.Member(row), translate(err)
}

// Members lists members by email.
func (t Tenant) Members(ctx context.Context, after string, limit int) ([]model.Member, error) {
	rows, err := t.q.Members(ctx, t.org, key(after), limit)
	return mapRows(rows, func(row db.MembersRow) model.Member { return model.Member(row) }), err
}

// HasMember reports whether a member has this email.
func (t Tenant) HasMember(ctx context.Context, email string) (bool, error) {
	return t.q.HasMember(ctx, t.org, email)
}

// HasOwner reports whether any member is an owner.
func (t Tenant) HasOwner(ctx context.Context) (bool, error) {
	return t.q.HasOwner(ctx, t.org)
}

// SetRole changes a member's role.
func (t Tenant) SetRole(ctx context.Context, user uuid.UUID, role model.Role) error {
	return t.q.SetMemberRole(ctx, role, t.org, user)
}

// RemoveMember removes a member, with their API tokens and the invitations that they made.
func (t Tenant) RemoveMember(ctx context.Context, user uuid.UUID) error {
	return t.q.DeleteMember(ctx, t.org, user)
}
