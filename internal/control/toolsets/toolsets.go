// Package toolsets manages the named views of tools from several servers, and shows what an agent would see of one.
package toolsets

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/control/connections"
	"github.com/toolgate/toolgate/internal/model"
	oauthserver "github.com/toolgate/toolgate/internal/oauth/server"
	"github.com/toolgate/toolgate/store"
)

// maxToolsets is for each organisation. Workers hold them all in memory.
const maxToolsets = 200

// Service runs the use cases of toolsets.
type Service struct {
	store   *store.Store
	workers control.Workers
	site    oauthserver.Site
}

// New returns a Service.
func New(database *store.Store, workers control.Workers, site oauthserver.Site) *Service {
	return &Service{store: database, workers: workers, site: site}
}

// Toolset is a toolset as people see it.
type Toolset struct {
	model.Toolset
	ProxyURL string `json:"proxy_url" doc:"Where agents connect"`
}

// ToolsetUpdate says what to change of a toolset. What is left out stays.
type ToolsetUpdate struct {
	Members     []model.ToolsetMember `json:"members,omitzero" doc:"Replaces them all"`
	Listing     model.Listing         `json:"listing,omitzero" enum:"full,search" doc:"full at first"`
	ClientOAuth *bool                 `json:"client_oauth,omitzero" doc:"Clients may log in with OAuth, and then reach the members that have this on too"`
}

// NewToolset describes a toolset to create.
type NewToolset struct {
	Slug string `json:"slug" example:"oncall" doc:"No server or other toolset may have it"`
	ToolsetUpdate
}

// Create adds a toolset.
func (s *Service) Create(ctx context.Context, a control.Actor, in NewToolset) (Toolset, error) {
	if err := cmp.Or(a.Require(model.Admin), control.CheckSlug(in.Slug)); err != nil {
		return Toolset{}, err
	}
	if len(in.Members) == 0 {
		return Toolset{}, errNoMembers
	}
	return s.save(ctx, a, "toolset.created", in.ToolsetUpdate, func(t store.Tenant) (model.Toolset, error) {
		if err := cmp.Or(control.RequireCurrentWorkers(ctx, s.workers, "toolsets"), CheckSlugFree(ctx, t, in.Slug)); err != nil {
			return model.Toolset{}, err
		}
		all, err := t.Toolsets().All(ctx)
		if len(all) >= maxToolsets {
			err = control.Refuse(control.CodeConflict, "This organisation has %d toolsets, which is the most that one may. Delete one first.", len(all))
		}
		return model.Toolset{ID: uuid.New(), Slug: in.Slug, Listing: model.ListFull}, err
	})
}

// Update changes a toolset.
func (s *Service) Update(ctx context.Context, a control.Actor, slug string, update ToolsetUpdate) (Toolset, error) {
	return s.save(ctx, a, "toolset.updated", update, func(t store.Tenant) (model.Toolset, error) {
		found, err := t.Toolsets().Get(ctx, slug)
		return found, control.Missing(err, "toolset")
	})
}

func (s *Service) save(ctx context.Context, a control.Actor, action string, update ToolsetUpdate, find func(store.Tenant) (model.Toolset, error)) (Toolset, error) {
	var saved model.Toolset
	err := control.Change(ctx, s.store, a, model.Admin, func(t store.Tenant) (change model.Change, err error) {
		if saved, err = find(t); err != nil {
			return change, err
		}
		if saved, err = update.apply(ctx, t, saved); err != nil {
			return change, err
		}
		if err := t.Toolsets().Put(ctx, saved); err != nil {
			return change, err
		}
		if saved, err = t.Toolsets().Get(ctx, saved.Slug); err != nil {
			return change, err
		}
		change = toolsetChange(action, saved)
		if update.ClientOAuth != nil && !saved.ClientOAuth {
			change.Scope = model.Scope{}
			return change, connections.RevokeUnentitled(ctx, t, change)
		}
		return change, nil
	})
	return s.present(a, saved), err
}

func (u ToolsetUpdate) apply(ctx context.Context, t store.Tenant, to model.Toolset) (model.Toolset, error) {
	was := to
	to.Listing, to.ClientOAuth = cmp.Or(u.Listing, to.Listing), *cmp.Or(u.ClientOAuth, &to.ClientOAuth)
	if to.Listing != model.ListFull && to.Listing != model.ListSearch {
		return to, control.Invalid("listing", "must be full or search")
	}
	if u.Members == nil {
		return to, nil
	}
	to.Members = u.Members
	if err := check(ctx, t, to, was); err != nil {
		return to, err
	}
	to.Seniority = slices.DeleteFunc(slices.Clone(was.Seniority), func(server string) bool { return !to.Has(server) })
	for _, m := range to.Members {
		if !was.Has(m.Server) {
			to.Seniority = append(to.Seniority, m.Server)
		}
	}
	return to, nil
}

// toolsetChange leaves out the values of fixed arguments, which the log would keep for longer than the toolset.
func toolsetChange(action string, saved model.Toolset) model.Change {
	members := slices.Clone(saved.Members)
	var customized []string
	for i, m := range members {
		for tool := range m.Customize {
			customized = append(customized, m.Server+" "+tool)
		}
		members[i].Customize = nil
	}
	slices.Sort(customized)
	encoded, _ := json.Marshal(members) // it has just been stored
	return model.Change{Action: action, Target: saved.Slug, Scope: model.Only(saved.ID), Detail: map[string]string{
		"members": string(encoded), "customized": strings.Join(customized, ", "), "listing": string(saved.Listing), "client_oauth": strconv.FormatBool(saved.ClientOAuth),
	}}
}

// List lists toolsets by slug.
func (s *Service) List(ctx context.Context, a control.Actor, page control.PageRequest) (control.Page[Toolset], error) {
	found, err := control.List(ctx, s.store, a, model.Viewer, page, func(t model.Toolset) string { return t.Slug },
		func(t store.Tenant, after string, limit int) ([]model.Toolset, error) {
			return t.Toolsets().List(ctx, after, limit)
		})
	return control.MapPage(found, func(t model.Toolset) Toolset { return s.present(a, t) }), err
}

// Get finds a toolset.
func (s *Service) Get(ctx context.Context, a control.Actor, slug string) (Toolset, error) {
	found, err := control.Read(ctx, s.store, a, model.Viewer, func(t store.Tenant) (model.Toolset, error) { return t.Toolsets().Get(ctx, slug) })
	return s.present(a, found), control.Missing(err, "toolset")
}

// Delete removes a toolset, and ends the connections to it. An agent that may use only this one can then use no URL.
func (s *Service) Delete(ctx context.Context, a control.Actor, slug string) error {
	return control.Change(ctx, s.store, a, model.Admin, func(t store.Tenant) (model.Change, error) {
		return model.Change{Action: "toolset.deleted", Target: slug}, control.Missing(t.Toolsets().Delete(ctx, slug), "toolset")
	})
}

// OrganizationURL is the one URL for all of an agent's servers.
func (s *Service) OrganizationURL(a control.Actor) string {
	return oauthserver.Resource{Site: s.site, Org: a.Organization().Slug}.URL()
}

func (s *Service) present(a control.Actor, t model.Toolset) Toolset {
	return Toolset{t, oauthserver.Resource{Site: s.site, Org: a.Organization().Slug, Server: t.Slug}.URL()}
}

// CheckSlugFree refuses a slug that a server or a toolset has, since both are at the end of a proxy URL.
func CheckSlugFree(ctx context.Context, t store.Tenant, slug string) error {
	if _, err := t.Servers().Get(ctx, slug); !errors.Is(err, model.ErrNotFound) {
		return cmp.Or(err, control.RefuseField(control.CodeAlreadyExists, "slug", "is taken by another server"))
	}
	if _, err := t.Toolsets().Get(ctx, slug); !errors.Is(err, model.ErrNotFound) {
		return cmp.Or(err, control.RefuseField(control.CodeAlreadyExists, "slug", "is taken by a toolset"))
	}
	return nil
}

// RemoveServer takes a server that is being deleted out of its toolsets, and returns their slugs.
func RemoveServer(ctx context.Context, t store.Tenant, server string) (from []string, _ error) {
	all, err := t.Toolsets().All(ctx)
	for _, set := range all {
		if set.Has(server) && err == nil {
			set.Members = slices.DeleteFunc(set.Members, func(m model.ToolsetMember) bool { return m.Server == server })
			set.Seniority = slices.DeleteFunc(set.Seniority, func(slug string) bool { return slug == server })
			from, err = append(from, set.Slug), t.Toolsets().Put(ctx, set)
		}
	}
	return from, err
}
