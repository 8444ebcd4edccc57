package control

import (
	"context"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store"
)

// Change runs edit as one audited change, for an actor who still has the least role once the organisation is locked.
func Change(ctx context.Context, database *store.Store, a Actor, least model.Role, edit store.Edit) error {
	if err := a.Require(least); err != nil {
		return err
	}
	return Missing(database.Change(ctx, a.org.ID, a.Author(), func(t store.Tenant) (model.Change, error) {
		if err := a.Reconfirm(ctx, t, least); err != nil {
			return model.Change{}, err
		}
		return edit(t)
	}), "organisation")
}

// Read runs query in the actor's organisation, if they have the least role.
func Read[T any](ctx context.Context, database *store.Store, a Actor, least model.Role, query func(store.Tenant) (T, error)) (result T, err error) {
	if err := a.Require(least); err != nil {
		return result, err
	}
	err = database.Read(ctx, a.org.ID, func(t store.Tenant) (err error) {
		result, err = query(t)
		return err
	})
	return result, err
}

// InDirectory runs work in a transaction over accounts and memberships. It checks no role.
func InDirectory[T any](ctx context.Context, database *store.Store, work func(store.Directory) (T, error)) (result T, err error) {
	err = database.Directory(ctx, func(d store.Directory) (err error) {
		result, err = work(d)
		return err
	})
	return result, err
}
