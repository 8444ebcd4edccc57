package scim

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/control/groups"
	"github.com/toolgate/toolgate/internal/control/members"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store"
)

const (
	maxTextBytes = 1000
	maxEmails    = 20
)

// User is what a provider can write of a user.
type User struct {
	UserName, ExternalID string
	Active               bool
	model.SCIMProfile
}

// Written returns what a provider can write of a stored user. One that it has never written has the account's address.
func Written(stored model.SCIMUser) User {
	user := User{UserName: stored.UserName, ExternalID: stored.ExternalID, Active: stored.Active}
	if stored.Profile == nil {
		user.Emails = []model.SCIMEmail{{Value: stored.Email, Type: "work", Primary: true}}
		return user
	}
	user.SCIMProfile = *stored.Profile
	user.Emails = slices.Clone(user.Emails)
	return user
}

// address is the primary email, or else the one for work, the first, or the userName.
func (u User) address() string {
	for _, fits := range []func(model.SCIMEmail) bool{
		func(e model.SCIMEmail) bool { return e.Primary },
		func(e model.SCIMEmail) bool { return strings.EqualFold(e.Type, "work") },
		func(model.SCIMEmail) bool { return true },
	} {
		if i := slices.IndexFunc(u.Emails, fits); i >= 0 {
			return control.FoldEmail(u.Emails[i].Value)
		}
	}
	return control.FoldEmail(u.UserName)
}

func (u User) check() error {
	texts := []string{u.UserName, u.ExternalID, u.DisplayName, u.Name.Formatted, u.Name.GivenName, u.Name.FamilyName}
	for _, email := range u.Emails {
		texts = append(texts, email.Value, email.Type)
	}
	switch {
	case strings.TrimSpace(u.UserName) == "":
		return control.Invalid("userName", "is required")
	case slices.ContainsFunc(texts, unfit):
		return control.Refuse(control.CodeInvalid, "An attribute may have at most %d bytes, and no NUL.", maxTextBytes)
	}
	return u.CheckSize()
}

// CheckSize refuses too many emails. An edit of many steps asks after each, which bounds its work.
func (u User) CheckSize() error {
	if len(u.Emails) > maxEmails {
		return control.Invalid("emails", "may have at most %d entries", maxEmails)
	}
	return nil
}

func unfit(text string) bool { return len(text) > maxTextBytes || strings.ContainsRune(text, 0) }

func checkAddress(address string) error {
	if control.CheckEmail(address) != nil {
		return control.Invalid("emails", "must hold an email address, unless userName is one")
	}
	return nil
}

// Users lists users: every member, however they joined, every former member, and all who are provisioned.
func (s *Service) Users(ctx context.Context, a control.Actor, query model.SCIMQuery) (Results[model.SCIMUser], error) {
	return control.Read(ctx, s.store, a, model.Owner, func(t store.Tenant) (found Results[model.SCIMUser], err error) {
		found.Items, found.Total, err = t.SCIM().Users(ctx, query)
		return found, err
	})
}

// User finds a user.
func (s *Service) User(ctx context.Context, a control.Actor, id string) (model.SCIMUser, error) {
	return control.Read(ctx, s.store, a, model.Owner, func(t store.Tenant) (model.SCIMUser, error) { return findUser(ctx, t, id) })
}

func findUser(ctx context.Context, t store.Tenant, id string) (model.SCIMUser, error) {
	users, _, err := t.SCIM().Users(ctx, model.SCIMQuery{ID: new(control.ParseID(id)), Limit: 1})
	if err != nil {
		return model.SCIMUser{}, err
	}
	if len(users) == 0 {
		return model.SCIMUser{}, control.NotFound("user")
	}
	return users[0], nil
}

// CreateUser provisions a user. They join at once if their account has verified its address, and otherwise when it does.
func (s *Service) CreateUser(ctx context.Context, a control.Actor, in User) (user model.SCIMUser, err error) {
	if err := in.check(); err != nil {
		return user, err
	}
	if err := checkAddress(in.address()); err != nil {
		return user, err
	}
	err = s.change(ctx, a, func(t store.Tenant) (change model.Change, _ error) {
		was, err := s.userToProvision(ctx, t, in)
		if err != nil {
			return change, err
		}
		user, change, err = saveUser(ctx, t, was, in)
		change.Action = "scim_user.created"
		return change, err
	})
	return user, err
}

func (s *Service) userToProvision(ctx context.Context, t store.Tenant, in User) (model.SCIMUser, error) {
	known, err := t.SCIM().UserByEmail(ctx, in.address())
	switch {
	case errors.Is(err, model.ErrNotFound) || known.Deleted:
		if err := control.CheckRoom(ctx, t, s.quotas, model.SCIMUsersResource); err != nil {
			return known, err
		}
		return t.SCIM().CreateUser(ctx, in.address())
	case err != nil:
		return known, err
	// A provider looks for a userName before it creates. It cannot find a member whom it knows by another than their email.
	case known.Profile == nil && !strings.EqualFold(known.UserName, in.UserName):
		return known, nil
	default:
		return known, control.Refuse(control.CodeAlreadyExists, "The user %s has this email address.", known.ID)
	}
}

// UpdateUser stores what edit makes of a user. Deactivating them ends their membership.
func (s *Service) UpdateUser(ctx context.Context, a control.Actor, id string, edit func(*User) error) (user model.SCIMUser, err error) {
	err = s.change(ctx, a, func(t store.Tenant) (change model.Change, err error) {
		if user, err = findUser(ctx, t, id); err != nil {
			return change, err
		}
		next := Written(user)
		if err := edit(&next); err != nil {
			return change, err
		}
		if reflect.DeepEqual(next, Written(user)) {
			return change, errUnchanged
		}
		if err := next.check(); err != nil {
			return change, err
		}
		user, change, err = saveUser(ctx, t, user, next)
		return change, err
	})
	return user, err
}

func saveUser(ctx context.Context, t store.Tenant, was model.SCIMUser, in User) (user model.SCIMUser, change model.Change, err error) {
	user = was
	user.UserName, user.ExternalID, user.Active, user.Profile = in.UserName, in.ExternalID, in.Active, &in.SCIMProfile
	// Once someone has joined, the user stands for that account, whatever address the provider gives them later.
	if !was.HasJoined && checkAddress(in.address()) == nil {
		user.Email = in.address()
	}
	taken, err := t.SCIM().UserNameTaken(ctx, user)
	if err != nil {
		return user, change, err
	}
	// A later member's email can equal a userName, which must not stop a deactivation.
	if taken && (user.UserName != was.UserName || !was.HasJoined && was.Profile == nil) {
		return user, change, control.RefuseField(control.CodeAlreadyExists, "userName", "is that of another user")
	}
	if err := t.SCIM().UpdateUser(ctx, was.Email, user); err != nil {
		return user, change, control.Taken(err, "emails", "holds the address of another user")
	}
	if change, err = applyState(ctx, t, was, user); err != nil {
		return user, change, err
	}
	user, err = findUser(ctx, t, user.ID.String())
	return user, change, err
}

// applyState makes a user's membership follow whether they are active.
func applyState(ctx context.Context, t store.Tenant, was, user model.SCIMUser) (model.Change, error) {
	change := userChange(user, "scim_user.updated")
	switch {
	case !user.Active && was.Active:
		return shutOut(ctx, t, user, "scim_user.deactivated")
	case !user.Active:
		return change, t.SCIM().RevokeInvitation(ctx, user.Email)
	case !was.Active:
		change.Action = "scim_user.activated"
	}
	joined, err := groups.AdmitAwaited(ctx, t, []string{user.Email})
	if len(joined) > 0 {
		change.Detail["joined"] = user.Email
	}
	return change, err
}

// shutOut ends a user's membership, or else the invitation that they may have.
func shutOut(ctx context.Context, t store.Tenant, user model.SCIMUser, action string) (model.Change, error) {
	member, err := t.Members().ByEmail(ctx, user.Email)
	if errors.Is(err, model.ErrNotFound) {
		return userChange(user, action), t.SCIM().RevokeInvitation(ctx, user.Email)
	}
	if err != nil {
		return model.Change{}, err
	}
	change, err := members.RemoveMember(ctx, t, member, "member.removed")
	change.Detail["cause"] = action
	return change, err
}

func userChange(user model.SCIMUser, action string) model.Change {
	return model.Change{Action: action, Target: user.Email, Scope: model.Only(), Detail: map[string]string{"id": user.ID.String(), "user_name": user.UserName}}
}

// DeleteUser deactivates a user, and takes them out of every group and of SCIM's lists.
func (s *Service) DeleteUser(ctx context.Context, a control.Actor, id string) error {
	return s.change(ctx, a, func(t store.Tenant) (model.Change, error) {
		user, err := findUser(ctx, t, id)
		if err != nil {
			return model.Change{}, err
		}
		change, err := shutOut(ctx, t, user, "scim_user.deleted")
		if err != nil {
			return change, err
		}
		return change, t.SCIM().DeleteUser(ctx, user, s.quotas[model.SCIMUsersResource])
	})
}
