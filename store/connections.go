package store

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/store/internal/db"
)

// OrganizationID finds an organisation for a caller who is not a member.
func (d Directory) OrganizationID(ctx context.Context, slug string) (uuid.UUID, error) {
	id, err := d.q.OrganizationID(ctx, key(slug))
	return id, translate(err)
}

// SetClientOAuth sets whether clients may connect to a server with OAuth.
func (t Tenant) SetClientOAuth(ctx context.Context, server uuid.UUID, on bool) error {
	return affected(t.q.SetClientOAuth(ctx, on, t.org, server))
}

// RequiresOtherApprover reports whether nobody may decide a call of their own.
func (t Tenant) RequiresOtherApprover(ctx context.Context) (bool, error) {
	required, err := t.q.RequiresOtherApprover(ctx, t.org)
	return required, translate(err)
}

// SetRequireOtherApprover changes that.
func (t Tenant) SetRequireOtherApprover(ctx context.Context, required bool) error {
	return t.q.SetRequireOtherApprover(ctx, required, t.org)
}

// SetAssignments replaces the members that an agent is assigned to. An email of no member assigns nothing.
func (t Tenant) SetAssignments(ctx context.Context, agent uuid.UUID, emails []string) error {
	if err := t.q.DeleteAssignments(ctx, t.org, agent); err != nil {
		return err
	}
	return t.q.InsertAssignments(ctx, agent, t.org, mapRows(emails, key))
}

// ConnectableAgents returns by name the ids of the agents that a member may connect a client to a server as.
func (t Tenant) ConnectableAgents(ctx context.Context, user, server uuid.UUID) (map[string]uuid.UUID, error) {
	rows, err := t.q.ConnectableAgents(ctx, server, t.org, user)
	agents := make(map[string]uuid.UUID, len(rows))
	for _, row := range rows {
		agents[row.Name] = row.ID
	}
	return agents, err
}

// DeleteUnentitledConnections deletes those whose server has OAuth off, or whose member may no longer use their agent.
func (t Tenant) DeleteUnentitledConnections(ctx context.Context) (int64, error) {
	return t.q.DeleteUnentitledConnections(ctx, t.org)
}

// NewConnection is what CreateConnection stores.
type NewConnection struct {
	UserID, AgentID, ServerID                    uuid.UUID
	ClientID, ClientName, RedirectURI, Challenge string
	Code                                         secret.TokenHash
	CodeLifetime                                 time.Duration
}

// CreateConnection adds a connection whose code is yet to be used.
func (t Tenant) CreateConnection(ctx context.Context, in NewConnection) (model.ClientConnection, error) {
	id := newID()
	err := t.q.InsertConnection(ctx, db.InsertConnectionParams{
		OrgID: t.org, ID: id, UserID: in.UserID, AgentID: in.AgentID, ServerID: in.ServerID, ClientID: in.ClientID, ClientName: in.ClientName,
		RedirectUri: in.RedirectURI, Challenge: in.Challenge, CodeHash: in.Code[:], Seconds: in.CodeLifetime.Seconds(),
	})
	if err != nil {
		return model.ClientConnection{}, err
	}
	return t.Connection(ctx, id)
}

// CountConnections counts a member's.
func (t Tenant) CountConnections(ctx context.Context, user uuid.UUID) (int, error) {
	return t.q.CountConnections(ctx, t.org, user)
}

// Connection finds a connection.
func (t Tenant) Connection(ctx context.Context, id uuid.UUID) (model.ClientConnection, error) {
	row, err := t.q.Connection(ctx, t.org, id)
	return connection(db.ConnectionsRow(row)), translate(err)
}

// Connections lists those before an id, newest first. A nil user selects everyone's.
func (t Tenant) Connections(ctx context.Context, user *uuid.UUID, before uuid.UUID, limit int) ([]model.ClientConnection, error) {
	rows, err := t.q.Connections(ctx, db.ConnectionsParams{OrgID: t.org, UserID: user, Before: before, Size: limit})
	return mapRows(rows, connection), err
}

func connection(row db.ConnectionsRow) model.ClientConnection {
	c := row.ClientConnection
	return model.ClientConnection{
		ID: c.ID, UserID: c.UserID, Person: row.Email, Agent: row.Agent, Server: row.Server, ClientID: c.ClientID, ClientName: c.ClientName,
		RedirectURI: c.RedirectUri, CreatedAt: c.CreatedAt, RefreshedAt: c.RefreshedAt, ExpiresAt: c.ExpiresAt,
	}
}

// Grant is a connection as the token endpoint sees it.
type Grant struct {
	ID                               uuid.UUID
	ClientID, RedirectURI, Challenge string
	RefreshHash                      []byte // nil until the code is used
	Expired, AgentExpired            bool
}

// GrantByCode finds a server's connection by its code, used or not, and locks it until the transaction ends.
func (t Tenant) GrantByCode(ctx context.Context, server uuid.UUID, code secret.TokenHash) (Grant, error) {
	return t.lockGrant(ctx, db.LockGrantParams{OrgID: t.org, ServerID: server, CodeHash: code[:]})
}

// GrantByFamily is GrantByCode for the family of a refresh token.
func (t Tenant) GrantByFamily(ctx context.Context, server uuid.UUID, family secret.TokenHash) (Grant, error) {
	return t.lockGrant(ctx, db.LockGrantParams{OrgID: t.org, ServerID: server, FamilyHash: family[:]})
}

func (t Tenant) lockGrant(ctx context.Context, by db.LockGrantParams) (Grant, error) {
	row, err := t.q.LockGrant(ctx, by)
	return Grant{
		ID: row.ID, ClientID: row.ClientID, RedirectURI: row.RedirectUri, Challenge: row.Challenge,
		RefreshHash: row.RefreshHash, Expired: row.Expired, AgentExpired: row.AgentExpired,
	}, translate(err)
}

// SetRefreshToken makes a token the connection's current one, and lets both last for lifetime.
func (t Tenant) SetRefreshToken(ctx context.Context, id uuid.UUID, family, token secret.TokenHash, lifetime time.Duration) error {
	return t.q.SetRefreshToken(ctx, db.SetRefreshTokenParams{OrgID: t.org, ID: id, FamilyHash: family[:], RefreshHash: token[:], Seconds: lifetime.Seconds()})
}

// ConnectionTimeLeft is negative for one that has expired. It waits for a refresh in progress.
func (t Tenant) ConnectionTimeLeft(ctx context.Context, id uuid.UUID) (time.Duration, error) {
	seconds, err := t.q.ConnectionSecondsLeft(ctx, t.org, id)
	return fromSeconds(seconds), translate(err)
}

// DeleteConnection ends a connection and all its tokens.
func (t Tenant) DeleteConnection(ctx context.Context, id uuid.UUID) error {
	return t.q.DeleteConnection(ctx, t.org, id)
}

func (t Tenant) connectionConfigs(ctx context.Context) ([]model.ConnectionConfig, error) {
	rows, err := t.q.ConnectionConfigs(ctx, t.org)
	return mapRows(rows, func(row db.ConnectionConfigsRow) model.ConnectionConfig {
		return model.ConnectionConfig{
			ID: row.ID, AgentID: row.AgentID, ServerID: row.ServerID, UserID: row.UserID, Person: row.Person, RedirectURI: row.RedirectUri,
		}
	}), err
}
