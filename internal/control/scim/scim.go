// Package scim lets an organisation's identity provider say who its members are, and keep groups of them.
// It changes memberships and never an account, which other organisations may share.
package scim

import (
	"context"
	"errors"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store"
)

// BasePath is followed by an organisation's slug.
const BasePath = "/scim/v2/"

// errUnchanged undoes a request that changes nothing. Providers send many, which would fill the audit log.
var errUnchanged = errors.New("nothing changed")

// Service runs the use cases of SCIM.
type Service struct {
	store     *store.Store
	quotas    model.Quotas
	publicURL string
}

// New returns a Service.
func New(database *store.Store, quotas model.Quotas, publicURL string) *Service {
	return &Service{store: database, quotas: quotas, publicURL: publicURL}
}

// URL is the base URL that the actor's organisation gives its provider.
func (s *Service) URL(a control.Actor) string {
	return s.publicURL + BasePath + a.Organization().Slug
}

// Results is part of what matches a query.
type Results[T any] struct {
	Items []T
	Total int
}

func (s *Service) change(ctx context.Context, a control.Actor, edit store.Edit) error {
	return control.Replace(control.Change(ctx, s.store, a, model.Owner, edit), errUnchanged, nil)
}

// Awaited lists by email those who are provisioned and have never joined.
func (s *Service) Awaited(ctx context.Context, a control.Actor, page control.PageRequest) (control.Page[model.SCIMUser], error) {
	return control.List(ctx, s.store, a, model.Viewer, page, func(u model.SCIMUser) string { return u.Email },
		func(t store.Tenant, after string, limit int) ([]model.SCIMUser, error) {
			return t.SCIM().Awaited(ctx, after, limit)
		})
}

// Withdraw deactivates someone who is provisioned and has never joined, as an admin would revoke an invitation.
func (s *Service) Withdraw(ctx context.Context, a control.Actor, id string) error {
	return control.Change(ctx, s.store, a, model.Admin, func(t store.Tenant) (model.Change, error) {
		user, err := findUser(ctx, t, id)
		if err == nil && (user.HasJoined || !user.Active) {
			err = control.NotFound("awaited user")
		}
		if err != nil {
			return model.Change{}, err
		}
		user.Active = false
		if err := t.SCIM().UpdateUser(ctx, user.Email, user); err != nil {
			return model.Change{}, err
		}
		return shutOut(ctx, t, user, "scim_user.deactivated")
	})
}
