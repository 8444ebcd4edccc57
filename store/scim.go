package store

import (
	"cmp"
	"context"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store/internal/db"
)

const (
	activeState   = "active"
	inactiveState = "inactive"
	deletedState  = "deleted"
)

// SCIM holds an organisation's SCIM users, and finds the groups that SCIM keeps. Triggers keep a user for each member.
type SCIM orgQueries

// SCIM returns the organisation's SCIM users and groups.
func (t Tenant) SCIM() SCIM { return SCIM(t.orgQueries) }

// Users returns a page of the users that are not deleted, and how many match in all.
func (s SCIM) Users(ctx context.Context, query model.SCIMQuery) (_ []model.SCIMUser, total int, _ error) {
	ids, err := s.q.SCIMUserIDs(ctx, db.SCIMUserIDsParams{
		OrgID: s.org, ID: query.ID, Name: optionalKey(query.Name), ExternalID: optionalKey(query.ExternalID), Email: optionalKey(query.Email),
	})
	if err != nil {
		return nil, 0, err
	}
	users, err := s.UsersByID(ctx, pageOf(ids, query))
	return users, len(ids), err
}

// UsersByID returns those of the users that exist, deleted or not.
func (s SCIM) UsersByID(ctx context.Context, ids []uuid.UUID) ([]model.SCIMUser, error) {
	rows, err := s.q.SCIMUsersByID(ctx, s.org, ids)
	return decodeRows(rows, err, scimUser)
}

// UserByEmail finds a user, deleted or not.
func (s SCIM) UserByEmail(ctx context.Context, email string) (model.SCIMUser, error) {
	row, err := s.q.SCIMUserByEmail(ctx, s.org, key(email))
	if err != nil {
		return model.SCIMUser{}, translate(err)
	}
	return scimUser(row)
}

// Awaited lists by email the active users who have never joined.
func (s SCIM) Awaited(ctx context.Context, after string, limit int) ([]model.SCIMUser, error) {
	rows, err := s.q.AwaitedSCIMUsers(ctx, s.org, key(after), limit)
	return decodeRows(rows, err, scimUser)
}

func scimUser(row db.Person) (model.SCIMUser, error) {
	user := model.SCIMUser{
		ID: row.ID, Email: row.Email, Active: row.State == activeState, Deleted: row.State == deletedState, HasJoined: row.UserID != nil,
		UserName: row.UserName, ExternalID: row.ExternalID, CreatedAt: row.CreatedAt, UpdatedAt: row.UpdatedAt,
	}
	err := decode(row.Profile, &user.Profile)
	return user, err
}

// UserNameTaken reports whether another user has this one's userName, in any case.
func (s SCIM) UserNameTaken(ctx context.Context, user model.SCIMUser) (bool, error) {
	return s.q.SCIMUserNameTaken(ctx, s.org, user.UserName, user.ID)
}

// CreateUser adds an inactive user for an email that has none, or only a deleted one.
func (s SCIM) CreateUser(ctx context.Context, email string) (model.SCIMUser, error) {
	if err := s.q.InsertSCIMUser(ctx, s.org, newID(), email); err != nil {
		return model.SCIMUser{}, err
	}
	return s.UserByEmail(ctx, email)
}

// UpdateUser stores a user who was at an email, and has SCIM's groups follow them to a new one.
// It returns model.ErrExists if that is another user's.
func (s SCIM) UpdateUser(ctx context.Context, wasAt string, user model.SCIMUser) error {
	profile, err := encode(user.Profile)
	if err != nil {
		return err
	}
	state := inactiveState
	if user.Active {
		state = activeState
	}
	if err := s.q.ForgetDeletedSCIMUser(ctx, s.org, user.Email); err != nil {
		return err
	}
	err = s.q.UpdateSCIMUser(ctx, db.UpdateSCIMUserParams{
		OrgID: s.org, ID: user.ID, Email: user.Email, State: state, UserName: user.UserName, ExternalID: user.ExternalID, Profile: profile,
	})
	if err != nil || wasAt == user.Email {
		return translate(err)
	}
	return s.q.MoveInSCIMGroups(ctx, user.Email, s.org, wasAt)
}

// DeleteUser takes a user who is no member out of every group, and keeps only their email,
// so that no group lets them in. The latest kept of such emails stay.
func (s SCIM) DeleteUser(ctx context.Context, user model.SCIMUser, kept int64) error {
	return cmp.Or(
		s.q.UpdateSCIMUser(ctx, db.UpdateSCIMUserParams{OrgID: s.org, ID: user.ID, Email: user.Email, State: deletedState, UserName: user.Email}),
		s.q.DeleteFromAllGroups(ctx, s.org, user.Email),
		s.q.TrimDeletedSCIMUsers(ctx, s.org, kept),
	)
}

// RevokeInvitation deletes the invitation to an email, if there is one.
func (s SCIM) RevokeInvitation(ctx context.Context, email string) error {
	return s.q.DeleteInvitationTo(ctx, s.org, email)
}

// Groups returns a page of the groups that SCIM keeps, without their emails, agents and roles, and how many match in all.
func (s SCIM) Groups(ctx context.Context, query model.SCIMQuery) (_ []model.Group, total int, _ error) {
	rows, err := s.q.SCIMGroups(ctx, db.SCIMGroupsParams{
		OrgID: s.org, ID: query.ID, Name: optionalKey(query.Name), ExternalID: optionalKey(query.ExternalID), Member: query.Member,
	})
	return mapRows(pageOf(rows, query), func(row db.SCIMGroupsRow) model.Group {
		return model.Group{ID: row.ID, Name: row.Name, Source: model.SCIMGroup, ExternalID: row.ExternalID, CreatedAt: row.CreatedAt}
	}), len(rows), err
}

// GroupMembers returns the users in a group, by email.
func (s SCIM) GroupMembers(ctx context.Context, group uuid.UUID) ([]model.SCIMGroupMember, error) {
	rows, err := s.q.SCIMGroupMembers(ctx, s.org, group)
	return mapRows(rows, func(row db.SCIMGroupMembersRow) model.SCIMGroupMember { return model.SCIMGroupMember(row) }), err
}

func pageOf[T any](all []T, query model.SCIMQuery) []T {
	rest := all[min(query.Skip, len(all)):]
	return rest[:min(query.Limit, len(rest))]
}

func optionalKey(text *string) pgtype.Text {
	if text == nil {
		return pgtype.Text{}
	}
	return pgtype.Text{String: key(*text), Valid: true}
}
