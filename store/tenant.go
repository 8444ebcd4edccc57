package store

import (
	"cmp"
	"context"
	"fmt"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/store/internal/db"
)

// Tenant is a transaction that sees one organisation.
type Tenant struct {
	q   *db.Queries
	org uuid.UUID
	was int64 // in a change, the organisation's version before it

	chainKeys *secret.Sealer
}

func (s *Store) tenant(tx pgx.Tx, org uuid.UUID) Tenant {
	return Tenant{q: db.New(tx), org: org, chainKeys: s.chainKeys}
}

// Edit changes an organisation and says what it did.
type Edit func(Tenant) (model.Change, error)

// Read runs work in a read-only transaction.
func (s *Store) Read(ctx context.Context, org uuid.UUID, work func(Tenant) error) error {
	return s.transact(ctx, readOnly, org.String(), func(tx pgx.Tx) error {
		return work(s.tenant(tx, org))
	})
}

// Maintain runs work that writes, but changes nothing that workers enforce or that a person decided.
func (s *Store) Maintain(ctx context.Context, org uuid.UUID, work func(Tenant) error) error {
	return s.transact(ctx, readWrite, org.String(), func(tx pgx.Tx) error {
		return work(s.tenant(tx, org))
	})
}

// VersionBefore returns the organisation's version as it was before this change.
func (t Tenant) VersionBefore() int64 {
	return t.was
}

// Change runs edit, and in the same transaction writes its audit row, raises
// the organisation's version and notifies workers. An organisation's changes
// run one at a time, so what edit reads still holds when it commits.
func (s *Store) Change(ctx context.Context, org uuid.UUID, author model.Author, edit Edit) error {
	return s.transact(ctx, readWrite, org.String(), func(tx pgx.Tx) error {
		return s.tenant(tx, org).change(ctx, author, edit)
	})
}

// Change is [Store.Change] as part of a directory transaction.
func (d Directory) Change(ctx context.Context, org uuid.UUID, author model.Author, edit Edit) error {
	return d.within(ctx, org, func(t Tenant) error { return t.change(ctx, author, edit) })
}

// within narrows the transaction to one organisation while work runs.
func (d Directory) within(ctx context.Context, org uuid.UUID, work func(Tenant) error) error {
	return Tenant{q: d.q, org: org, chainKeys: d.chainKeys}.visitFrom(ctx, directoryScope, work)
}

// visitFrom runs work in the tenant's scope, on a transaction that has another before and after.
func (t Tenant) visitFrom(ctx context.Context, scope string, work func(Tenant) error) error {
	if err := t.q.SetScope(ctx, t.org.String()); err != nil {
		return err
	}
	workErr := work(t)
	// Restored after a failure too, since the caller may carry on from one.
	return cmp.Or(workErr, t.q.SetScope(ctx, scope))
}

func (t Tenant) change(ctx context.Context, author model.Author, edit Edit) error {
	// First, because the lock on this row is what serialises changes.
	version, err := t.q.RaiseVersion(ctx, t.org)
	if err != nil {
		return translate(err)
	}
	t.was = version.Version - 1
	change, err := edit(t)
	if err != nil {
		return err
	}
	if err := t.record(ctx, author, change); err != nil {
		return fmt.Errorf("record %s: %w", change.Action, err)
	}
	return t.notify(ctx, model.OrgVersion(version))
}
