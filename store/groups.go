package store

import (
	"cmp"
	"context"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store/internal/db"
)

// Groups holds an organisation's groups, with their emails and agents.
type Groups orgQueries

// Groups returns the organisation's groups.
func (t Tenant) Groups() Groups { return Groups(t.orgQueries) }

// Create adds a group with no emails and no agents, or returns model.ErrExists.
func (g Groups) Create(ctx context.Context, draft model.Group) (uuid.UUID, error) {
	id := newID()
	return id, translate(g.q.InsertGroup(ctx, db.InsertGroupParams{
		OrgID: g.org, ID: id, Name: draft.Name, Source: string(draft.Source), ExternalID: cmp.Or(draft.Claim, draft.ExternalID), Role: string(draft.Role),
	}))
}

// Update stores all of a group but its emails and agents, or returns model.ErrExists.
func (g Groups) Update(ctx context.Context, group model.Group) error {
	return translate(g.q.UpdateGroup(ctx, db.UpdateGroupParams{
		OrgID: g.org, ID: group.ID, Name: group.Name, Source: string(group.Source), ExternalID: cmp.Or(group.Claim, group.ExternalID), Role: string(group.Role),
	}))
}

// Delete deletes a group.
func (g Groups) Delete(ctx context.Context, id uuid.UUID) error {
	return g.q.DeleteGroup(ctx, g.org, id)
}

// Get finds a group by its name, in which the case of ASCII letters does not matter.
func (g Groups) Get(ctx context.Context, name string) (model.Group, error) {
	return g.find(ctx, db.GroupsParams{OrgID: g.org, Name: optionalKey(&name), Size: 1})
}

// ByID finds a group.
func (g Groups) ByID(ctx context.Context, id uuid.UUID) (model.Group, error) {
	return g.find(ctx, db.GroupsParams{OrgID: g.org, ID: &id, Size: 1})
}

func (g Groups) find(ctx context.Context, by db.GroupsParams) (model.Group, error) {
	rows, err := g.q.Groups(ctx, by)
	if len(rows) == 0 {
		return model.Group{}, cmp.Or(err, model.ErrNotFound)
	}
	return group(rows[0]), nil
}

// List lists groups by name.
func (g Groups) List(ctx context.Context, after string, limit int) ([]model.Group, error) {
	rows, err := g.q.Groups(ctx, db.GroupsParams{OrgID: g.org, After: key(after), Size: limit})
	return mapRows(rows, group), err
}

func group(row db.GroupsRow) model.Group {
	g := model.Group{
		ID: row.ID, Name: row.Name, Members: row.Members, Agents: row.Agents, Role: model.Role(row.Role),
		Source: model.GroupSource(row.Source), CreatedAt: row.CreatedAt,
	}
	if g.Source == model.ProviderGroup {
		g.Claim = row.ExternalID
	} else {
		g.ExternalID = row.ExternalID
	}
	return g
}

// Names returns the names of all groups, in order.
func (g Groups) Names(ctx context.Context) ([]string, error) {
	return g.q.GroupNames(ctx, g.org)
}

// Of returns the names of a member's groups, in order. An email that is no member's has none.
func (g Groups) Of(ctx context.Context, email string) ([]string, error) {
	return g.q.GroupsOf(ctx, g.org, key(email))
}

// Memberships is [Groups.Of] for every member who is in a group, by email.
func (g Groups) Memberships(ctx context.Context) (map[string][]string, error) {
	rows, err := g.q.GroupMemberships(ctx, g.org)
	memberships := make(map[string][]string, len(rows))
	for _, row := range rows {
		memberships[row.Email] = row.Names
	}
	return memberships, err
}

// Emails returns a group's emails in order, each with its standing.
func (g Groups) Emails(ctx context.Context, id uuid.UUID) ([]model.GroupEmail, error) {
	rows, err := g.q.GroupListings(ctx, g.org, id)
	return mapRows(rows, func(row db.GroupListingsRow) model.GroupEmail {
		return model.GroupEmail{Email: row.Email, Standing: model.Standing(row.Standing)}
	}), err
}

// AddEmails lists distinct emails in a group. With admits, that also lets their accounts into the organisation.
func (g Groups) AddEmails(ctx context.Context, id uuid.UUID, emails []string, admits bool) error {
	return g.q.InsertGroupMembers(ctx, db.InsertGroupMembersParams{OrgID: g.org, GroupID: id, Emails: emails, Admits: admits})
}

// RemoveEmails takes emails out of a group.
func (g Groups) RemoveEmails(ctx context.Context, id uuid.UUID, emails []string) error {
	return g.q.DeleteGroupMembers(ctx, g.org, id, emails)
}

// SetAgents replaces a group's agents with those of names that exist.
func (g Groups) SetAgents(ctx context.Context, id uuid.UUID, names []string) error {
	if err := g.q.DeleteGroupAgents(ctx, g.org, id); err != nil {
		return err
	}
	return g.q.InsertGroupAgents(ctx, id, g.org, mapRows(names, key))
}

// MappedGroup is a group that the provider's claim keeps, as it concerns one email.
type MappedGroup struct {
	ID          uuid.UUID
	Name, Claim string
	Listed      bool
}

// Mapped returns the groups that the provider's claim keeps.
func (g Groups) Mapped(ctx context.Context, email string) ([]MappedGroup, error) {
	rows, err := g.q.ProviderGroups(ctx, key(email), g.org)
	return mapRows(rows, func(row db.ProviderGroupsRow) MappedGroup { return MappedGroup(row) }), err
}

// ConnectionsOf returns the ids of the connections that the members among emails have.
func (g Groups) ConnectionsOf(ctx context.Context, emails []string) ([]uuid.UUID, error) {
	return g.q.ConnectionsOfEmails(ctx, g.org, emails)
}

// AwaitedAccounts returns the accounts among emails that a group or SCIM lets in, and that are not members yet. Each has
// verified its address, or has been a member before. It looks into the directory, since a tenant sees only its members.
func (g Groups) AwaitedAccounts(ctx context.Context, emails []string) ([]model.User, error) {
	if err := g.q.SetScope(ctx, directoryScope); err != nil {
		return nil, err
	}
	rows, err := g.q.AwaitedAccounts(ctx, emails, g.org)
	users := mapRows(rows, func(row db.AwaitedAccountsRow) model.User { return model.User{ID: row.ID, Email: row.Email} })
	return users, cmp.Or(err, g.q.SetScope(ctx, g.org.String()))
}

// AwaitingOrganizations returns, by id, the organisations that a group or SCIM lets an email into, and that it is not in yet.
func (d Directory) AwaitingOrganizations(ctx context.Context, email string) ([]uuid.UUID, error) {
	return d.q.AwaitingOrganizations(ctx, key(email))
}
