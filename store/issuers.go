package store

import (
	"cmp"
	"context"
	"math"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store/internal/db"
)

// Issuers holds the entries by which workloads act as an organisation's agents.
type Issuers orgQueries

// Issuers returns the organisation's issuers.
func (t Tenant) Issuers() Issuers { return Issuers(t.orgQueries) }

// Create adds an entry, and returns it with its id and time.
func (i Issuers) Create(ctx context.Context, entry model.Issuer) (model.Issuer, error) {
	claims, err := encode(&entry.Claims)
	if err != nil {
		return entry, err
	}
	entry.ID = newID()
	entry.CreatedAt, err = i.q.InsertIssuer(ctx, db.InsertIssuerParams{
		OrgID: i.org, ID: entry.ID, AgentID: entry.AgentID, URL: entry.URL, Claims: claims, CACertificate: storable(entry.CACertificate), CreatedBy: entry.CreatedBy,
	})
	return entry, err
}

// Get finds an entry.
func (i Issuers) Get(ctx context.Context, id uuid.UUID) (model.Issuer, error) {
	found, err := i.find(ctx, db.IssuersParams{ID: &id, Before: uuid.Max, Size: 1})
	if len(found) == 0 {
		return model.Issuer{}, cmp.Or(err, model.ErrNotFound)
	}
	return found[0], nil
}

// List lists the entries of some agents, or of all if that is nil, newest first.
func (i Issuers) List(ctx context.Context, agents []uuid.UUID, before uuid.UUID, limit int) ([]model.Issuer, error) {
	return i.find(ctx, db.IssuersParams{Agents: agents, Before: before, Size: limit})
}

// All is List without pages.
func (i Issuers) All(ctx context.Context, agents []uuid.UUID) ([]model.Issuer, error) {
	return i.List(ctx, agents, uuid.Max, math.MaxInt32)
}

func (i Issuers) find(ctx context.Context, by db.IssuersParams) ([]model.Issuer, error) {
	by.OrgID = i.org
	rows, err := i.q.Issuers(ctx, by)
	return decodeRows(rows, err, func(row db.IssuersRow) (model.Issuer, error) {
		stored := row.Issuer
		entry := model.Issuer{
			ID: stored.ID, URL: stored.URL, AgentID: stored.AgentID, Agent: row.Agent,
			CACertificate: stored.CACertificate, CreatedBy: stored.CreatedBy, CreatedAt: stored.CreatedAt,
		}
		err := decode(stored.Claims, &entry.Claims)
		return entry, err
	})
}

// Delete deletes an entry.
func (i Issuers) Delete(ctx context.Context, id uuid.UUID) error {
	return i.q.DeleteIssuer(ctx, i.org, id)
}
