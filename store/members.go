package store

import (
	"context"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store/internal/db"
)

// Members holds an organisation's members and their roles.
type Members orgQueries

// Add makes a user a member with at least a role. A group may have let them in before they accepted an invitation.
func (m Members) Add(ctx context.Context, user uuid.UUID, role model.Role) error {
	if err := m.q.InsertMember(ctx, m.org, user, role); err != nil {
		return err
	}
	return m.applyRole(ctx, user)
}

// Get finds a member.
func (m Members) Get(ctx context.Context, user uuid.UUID) (model.Member, error) {
	row, err := m.q.Member(ctx, m.org, user)
	return model.Member(row), translate(err)
}

// ByEmail finds a member.
func (m Members) ByEmail(ctx context.Context, email string) (model.Member, error) {
	user, err := m.q.MemberID(ctx, m.org, key(email))
	if err != nil {
		return model.Member{}, translate(err)
	}
	return m.Get(ctx, user)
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

// SetRole changes a member's own role. A group of theirs may keep them above it.
func (m Members) SetRole(ctx context.Context, user uuid.UUID, role model.Role) error {
	if err := m.q.SetOwnRole(ctx, role, m.org, user); err != nil {
		return err
	}
	return m.applyRole(ctx, user)
}

func (m Members) applyRole(ctx context.Context, user uuid.UUID) error {
	_, err := m.q.ApplyRoles(ctx, m.org, nil, user)
	return err
}

// RoleChange is a member whose role has risen or fallen.
type RoleChange struct {
	UserID   uuid.UUID
	Email    string
	From, To model.Role
}

// ApplyGroupRoles brings the roles of the members among emails up to date with their groups.
func (m Members) ApplyGroupRoles(ctx context.Context, emails []string) (changes []RoleChange, _ error) {
	rows, err := m.q.ApplyRoles(ctx, m.org, emails, uuid.Nil)
	for _, row := range rows {
		if was := model.Role(row.Was); was != row.Role {
			changes = append(changes, RoleChange{UserID: row.UserID, Email: row.Email, From: was, To: row.Role})
		}
	}
	return changes, err
}

// Remove removes a member, with their API tokens and the invitations that they made. No group lets them in again.
func (m Members) Remove(ctx context.Context, user uuid.UUID) error {
	return m.q.DeleteMember(ctx, m.org, user)
}
