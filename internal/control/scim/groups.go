package scim

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/control/groups"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store"
)

// Group is what a provider can write of a group. Its agents and its role are not among that.
type Group struct {
	DisplayName, ExternalID string
	Members                 map[uuid.UUID]bool // users' ids
}

// StoredGroup is a group that SCIM keeps.
type StoredGroup struct {
	model.Group
	Users []model.SCIMGroupMember
}

// Groups lists the groups that SCIM keeps. It sees no others.
func (s *Service) Groups(ctx context.Context, a control.Actor, query model.SCIMQuery, withUsers bool) (Results[StoredGroup], error) {
	return control.Read(ctx, s.store, a, model.Owner, func(t store.Tenant) (Results[StoredGroup], error) { return listGroups(ctx, t, query, withUsers) })
}

func listGroups(ctx context.Context, t store.Tenant, query model.SCIMQuery, withUsers bool) (Results[StoredGroup], error) {
	page, total, err := t.SCIM().Groups(ctx, query)
	found := Results[StoredGroup]{Items: make([]StoredGroup, len(page)), Total: total}
	for i := 0; i < len(page) && err == nil; i++ {
		found.Items[i].Group = page[i]
		if withUsers {
			found.Items[i].Users, err = t.SCIM().GroupMembers(ctx, page[i].ID)
		}
	}
	return found, err
}

// Group finds a group that SCIM keeps.
func (s *Service) Group(ctx context.Context, a control.Actor, id string, withUsers bool) (StoredGroup, error) {
	return control.Read(ctx, s.store, a, model.Owner, func(t store.Tenant) (StoredGroup, error) {
		return findGroup(ctx, t, model.SCIMQuery{ID: new(control.ParseID(id))}, withUsers)
	})
}

func findGroup(ctx context.Context, t store.Tenant, query model.SCIMQuery, withUsers bool) (StoredGroup, error) {
	query.Limit = 1
	found, err := listGroups(ctx, t, query, withUsers)
	if err != nil {
		return StoredGroup{}, err
	}
	if found.Total == 0 {
		return StoredGroup{}, control.NotFound("group")
	}
	return found.Items[0], nil
}

// wholeGroup is findGroup with the group's emails, agents and role.
func wholeGroup(ctx context.Context, t store.Tenant, id string) (StoredGroup, error) {
	group, err := findGroup(ctx, t, model.SCIMQuery{ID: new(control.ParseID(id))}, true)
	if err == nil {
		group.Group, err = t.Groups().ByID(ctx, group.ID)
	}
	return group, err
}

// CreateGroup makes a group, which gives nothing until an admin chooses its agents or an owner its role.
func (s *Service) CreateGroup(ctx context.Context, a control.Actor, in Group) (group StoredGroup, err error) {
	err = s.change(ctx, a, func(t store.Tenant) (change model.Change, err error) {
		group, change, err = s.saveGroup(ctx, t, model.Group{Source: model.SCIMGroup}, in)
		return change, err
	})
	return group, err
}

// UpdateGroup stores what edit makes of a group.
func (s *Service) UpdateGroup(ctx context.Context, a control.Actor, id string, edit func(*Group) error) (group StoredGroup, err error) {
	err = s.change(ctx, a, func(t store.Tenant) (change model.Change, err error) {
		if group, err = wholeGroup(ctx, t, id); err != nil {
			return change, err
		}
		users := map[uuid.UUID]bool{}
		for _, user := range group.Users {
			users[user.ID] = true
		}
		next := Group{DisplayName: group.Name, ExternalID: group.ExternalID, Members: maps.Clone(users)}
		if err := edit(&next); err != nil {
			return change, err
		}
		if next.DisplayName == group.Name && next.ExternalID == group.ExternalID && maps.Equal(next.Members, users) {
			return change, errUnchanged
		}
		group, change, err = s.saveGroup(ctx, t, group.Group, next)
		return change, err
	})
	return group, err
}

func (s *Service) saveGroup(ctx context.Context, t store.Tenant, was model.Group, in Group) (group StoredGroup, change model.Change, err error) {
	if unfit(in.ExternalID) {
		return group, change, control.Invalid("externalId", "may have at most %d bytes, and no NUL", maxTextBytes)
	}
	next := was
	next.Name, next.ExternalID = strings.TrimSpace(in.DisplayName), in.ExternalID
	if next.Members, err = emailsOf(ctx, t, in.Members); err != nil {
		return group, change, err
	}
	// The listing admits nobody: whether a user is active does.
	if change, err = (groups.Edit{Was: was, Next: next}).Save(ctx, t, s.quotas); err != nil {
		return group, change, err
	}
	group, err = findGroup(ctx, t, model.SCIMQuery{Name: &next.Name}, true)
	return group, change, err
}

// emailsOf returns users' emails in order. It leaves out a deleted user, whom a provider's list may still have.
func emailsOf(ctx context.Context, t store.Tenant, ids map[uuid.UUID]bool) (emails []string, _ error) {
	users, err := t.SCIM().UsersByID(ctx, slices.Collect(maps.Keys(ids)))
	if err != nil {
		return nil, err
	}
	if len(users) < len(ids) {
		return nil, control.Invalid("members", "must each have as value the id of a user of this organisation")
	}
	for _, user := range users {
		if !user.Deleted {
			emails = append(emails, user.Email)
		}
	}
	slices.Sort(emails)
	return emails, nil
}

// DeleteGroup deletes a group. Its users stay members.
func (s *Service) DeleteGroup(ctx context.Context, a control.Actor, id string) error {
	return s.change(ctx, a, func(t store.Tenant) (model.Change, error) {
		group, err := wholeGroup(ctx, t, id)
		if err != nil {
			return model.Change{}, err
		}
		return groups.Remove(ctx, t, group.Group)
	})
}
