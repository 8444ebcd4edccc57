// Package groups keeps groups of people, and gives their members what follows: membership, a role and agents.
package groups

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store"
)

// Service runs the use cases of groups.
type Service struct {
	store     *store.Store
	quotas    model.Quotas
	claimOrgs []string
}

// New returns a Service. Only the organisations whose slugs are in claimOrgs may use the provider's groups claim.
func New(database *store.Store, quotas model.Quotas, claimOrgs []string) *Service {
	return &Service{store: database, quotas: quotas, claimOrgs: claimOrgs}
}

// NewGroup describes a group to create.
type NewGroup struct {
	Name    string   `json:"name"`
	Members []string `json:"members,omitzero" doc:"Emails, which need not have joined yet"`
	Agents  []string `json:"agents,omitzero" doc:"The agents that its members may connect as"`
	Role    string   `json:"role,omitzero" doc:"The least role that its members have: member, viewer, approver or admin. Only an owner gives one"`
	Claim   string   `json:"claim,omitzero" doc:"In place of members: the value of the provider's groups claim that puts a person in it"`
}

// GroupUpdate changes a group. What is left out stays.
type GroupUpdate struct {
	Name          *string  `json:"name,omitzero"`
	Members       []string `json:"members,omitzero" doc:"Replaces the emails"`
	AddMembers    []string `json:"add_members,omitzero" doc:"Adds emails, and keeps the rest"`
	RemoveMembers []string `json:"remove_members,omitzero" doc:"Takes emails out, and keeps the rest"`
	Agents        []string `json:"agents,omitzero" doc:"Replaces the agents"`
	Role          *string  `json:"role,omitzero" doc:"member, viewer, approver or admin, or empty for none. Only an owner changes it"`
	Claim         *string  `json:"claim,omitzero" doc:"A new value empties the group until people log in again. An empty one keeps it by hand from now on"`
}

// GroupDetail is a group with the standing of each of its emails.
type GroupDetail struct {
	model.Group
	Standings []model.GroupEmail `json:"standings"`
}

// List lists groups by name.
func (s *Service) List(ctx context.Context, a control.Actor, page control.PageRequest) (control.Page[model.Group], error) {
	return control.List(ctx, s.store, a, model.Viewer, page, func(g model.Group) string { return g.Name },
		func(t store.Tenant, after string, limit int) ([]model.Group, error) {
			return t.Groups().List(ctx, after, limit)
		})
}

// Get describes a group.
func (s *Service) Get(ctx context.Context, a control.Actor, name string) (GroupDetail, error) {
	return control.Read(ctx, s.store, a, model.Viewer, func(t store.Tenant) (GroupDetail, error) { return describe(ctx, t, name) })
}

func describe(ctx context.Context, t store.Tenant, name string) (detail GroupDetail, err error) {
	if detail.Group, err = t.Groups().Get(ctx, name); err != nil {
		return detail, control.Missing(err, "group")
	}
	detail.Standings, err = t.Groups().Emails(ctx, detail.ID)
	return detail, err
}

// Create makes a group.
func (s *Service) Create(ctx context.Context, a control.Actor, in NewGroup) (GroupDetail, error) {
	update := GroupUpdate{Name: &in.Name, Members: in.Members, Agents: in.Agents, Role: &in.Role, Claim: &in.Claim}
	return s.edit(ctx, a, update, func(store.Tenant) (model.Group, error) { return model.Group{Source: model.ManualGroup}, nil })
}

// Update changes a group.
func (s *Service) Update(ctx context.Context, a control.Actor, name string, update GroupUpdate) (GroupDetail, error) {
	return s.edit(ctx, a, update, func(t store.Tenant) (model.Group, error) { return t.Groups().Get(ctx, name) })
}

func (s *Service) edit(ctx context.Context, a control.Actor, update GroupUpdate, find func(store.Tenant) (model.Group, error)) (detail GroupDetail, _ error) {
	err := control.Change(ctx, s.store, a, model.Admin, func(t store.Tenant) (model.Change, error) {
		was, err := find(t)
		if err != nil {
			return model.Change{}, control.Missing(err, "group")
		}
		next, err := update.applyTo(was)
		if err != nil {
			return model.Change{}, err
		}
		if err := s.authorize(ctx, t, a, was, next); err != nil {
			return model.Change{}, err
		}
		edit := Edit{Was: was, Next: next}
		// An API token cannot invite, or a stolen one could let in a successor. So what it lists admits nobody.
		if a.RequireLogin() == nil {
			edit.Admitted = update.listed()
		}
		change, err := edit.Save(ctx, t, s.quotas)
		if err != nil {
			return change, err
		}
		detail, err = describe(ctx, t, next.Name)
		return change, err
	})
	return detail, err
}

func (u GroupUpdate) applyTo(was model.Group) (model.Group, error) {
	next := was
	next.Name = strings.TrimSpace(*cmp.Or(u.Name, &was.Name))
	next.Claim = strings.TrimSpace(*cmp.Or(u.Claim, &was.Claim))
	if u.Role != nil {
		next.Role = model.Role(*u.Role)
	}
	if u.Agents != nil {
		next.Agents = distinct(u.Agents)
	}
	switch {
	case was.Source == model.SCIMGroup && next.Name != was.Name:
		return next, control.Invalid("name", "is kept by SCIM; change it at the identity provider")
	case was.Source == model.SCIMGroup && next.Claim != "":
		return next, control.Invalid("claim", "must be left out of a group that SCIM keeps")
	case next.Claim != was.Claim && next.Claim == "":
		next.Source = model.ManualGroup
	case next.Claim != was.Claim:
		next.Source, next.Members = model.ProviderGroup, nil
	}
	emails := u.listed()
	if i := slices.IndexFunc(emails, func(email string) bool { return control.CheckEmail(email) != nil }); i >= 0 {
		return next, control.Invalid("members", "%.64q is not an email address, such as dev1@example.com", emails[i])
	}
	if u.Members == nil {
		emails = distinct(slices.Concat(emails, next.Members))
	}
	emails = without(emails, foldEmails(u.RemoveMembers))
	if next.Source != model.ManualGroup && !slices.Equal(emails, next.Members) {
		return next, control.Invalid("members", "are kept by the identity provider; change them there")
	}
	next.Members = emails
	return next, nil
}

// listed returns the emails that the update itself puts in the group.
func (u GroupUpdate) listed() []string {
	return without(foldEmails(slices.Concat(u.Members, u.AddMembers)), foldEmails(u.RemoveMembers))
}

func foldEmails(emails []string) []string {
	folded := make([]string, len(emails))
	for i, email := range emails {
		folded[i] = control.FoldEmail(email)
	}
	return distinct(folded)
}

// authorize refuses the parts of a change that need more than an admin.
func (s *Service) authorize(ctx context.Context, t store.Tenant, a control.Actor, was, next model.Group) error {
	mapped := next.Claim != was.Claim && next.Claim != ""
	if mapped && !s.MayUseClaim(a) {
		return control.RefuseField(control.CodeForbidden, "claim",
			"this organisation may not use the provider's groups claim; ask the operator to add "+a.Organization().Slug+" to TOOLGATE_OIDC_GROUPS_ORGS")
	}
	if mapped {
		if err := a.RequireLogin(); err != nil {
			return err
		}
	}
	// An admin who could join a group of admins would keep that role through any demotion.
	makesAdmins := next.Role == model.Admin && (next.Claim != was.Claim || len(without(next.Members, was.Members)) > 0)
	if next.Role != was.Role || makesAdmins {
		return a.Reconfirm(ctx, t, model.Owner)
	}
	return nil
}

// Delete deletes a group. Its members stay in the organisation, without what it gave them.
func (s *Service) Delete(ctx context.Context, a control.Actor, name string) error {
	return control.Change(ctx, s.store, a, model.Admin, func(t store.Tenant) (model.Change, error) {
		group, err := t.Groups().Get(ctx, name)
		if err != nil {
			return model.Change{}, control.Missing(err, "group")
		}
		return Remove(ctx, t, group)
	})
}
