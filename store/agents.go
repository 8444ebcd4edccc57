package store

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/store/internal/db"
)

// CreateAgent adds an agent with no servers, or returns model.ErrExists.
func (t Tenant) CreateAgent(ctx context.Context, name string, hash secret.TokenHash, expires *time.Time) (uuid.UUID, error) {
	id := newID()
	return id, translate(t.q.InsertAgent(ctx, db.InsertAgentParams{
		OrgID: t.org, ID: id, Name: name, KeyHash: hash[:], ExpiresAt: expires,
	}))
}

// Agent finds an agent.
func (t Tenant) Agent(ctx context.Context, name string) (model.Agent, error) {
	row, err := t.q.Agent(ctx, t.org, key(name))
	return model.Agent(row), translate(err)
}

// Agents lists agents by name.
func (t Tenant) Agents(ctx context.Context, after string, limit int) ([]model.Agent, error) {
	rows, err := t.q.Agents(ctx, t.org, key(after), limit)
	return mapRows(rows, func(row db.AgentsRow) model.Agent { return model.Agent(row) }), err
}

// SetGrants replaces the servers that an agent may call. Unknown slugs grant nothing.
func (t Tenant) SetGrants(ctx context.Context, agent uuid.UUID, servers []string) error {
	if err := t.q.DeleteGrants(ctx, t.org, agent); err != nil {
		return err
	}
	return t.q.InsertGrants(ctx, agent, t.org, mapRows(servers, key))
}

// SetAgentKey replaces an agent's key.
func (t Tenant) SetAgentKey(ctx context.Context, agent uuid.UUID, hash secret.TokenHash) error {
	return t.q.SetAgentKey(ctx, hash[:], t.org, agent)
}

// SetAgentExpiry sets when an agent's key stops working; nil is never.
func (t Tenant) SetAgentExpiry(ctx context.Context, agent uuid.UUID, expires *time.Time) error {
	return t.q.SetAgentExpiry(ctx, expires, t.org, agent)
}

// DeleteAgent revokes an agent and frees its name.
func (t Tenant) DeleteAgent(ctx context.Context, name string) error {
	return affected(t.q.DeleteAgent(ctx, t.org, key(name)))
}
