package store

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/store/internal/db"
)

// Connections holds the MCP clients that an organisation's members have connected, with OAuth or a personal key.
type Connections orgQueries

// DeleteUnentitled deletes those whose endpoint has OAuth off or whose agent has personal keys off, or whose member may no longer use their agent.
func (c Connections) DeleteUnentitled(ctx context.Context) (int64, error) {
	return c.q.DeleteUnentitledConnections(ctx, c.org)
}

// NewConnection is what [Connections.Create] stores.
type NewConnection struct {
	UserID, AgentID                              uuid.UUID
	ServerID, ToolsetID                          *uuid.UUID // neither, for the organisation's URL
	ClientID, ClientName, RedirectURI, Challenge string
	Code                                         secret.TokenHash
	CodeLifetime                                 time.Duration
}

// Create adds a connection whose code is yet to be used.
func (c Connections) Create(ctx context.Context, in NewConnection) (model.ClientConnection, error) {
	id := newID()
	err := c.q.InsertConnection(ctx, db.InsertConnectionParams{
		OrgID: c.org, ID: id, UserID: in.UserID, AgentID: in.AgentID, ServerID: in.ServerID, ToolsetID: in.ToolsetID,
		ClientID: in.ClientID, ClientName: in.ClientName,
		RedirectUri: in.RedirectURI, Challenge: in.Challenge, CodeHash: in.Code[:], Seconds: in.CodeLifetime.Seconds(),
	})
	if err != nil {
		return model.ClientConnection{}, err
	}
	return c.Get(ctx, id)
}

// NewPersonalKey is what [Connections.CreatePersonalKey] stores.
type NewPersonalKey struct {
	UserID, AgentID uuid.UUID
	Name            string
	Hash            secret.TokenHash
	ExpiresAt       time.Time
}

// CreatePersonalKey adds a connection that a key opens.
func (c Connections) CreatePersonalKey(ctx context.Context, in NewPersonalKey) (model.ClientConnection, error) {
	id := newID()
	err := c.q.InsertPersonalKey(ctx, db.InsertPersonalKeyParams{
		OrgID: c.org, ID: id, UserID: in.UserID, AgentID: in.AgentID, Name: in.Name, KeyHash: in.Hash[:], ExpiresAt: in.ExpiresAt,
	})
	if err != nil {
		return model.ClientConnection{}, err
	}
	return c.Get(ctx, id)
}

// Count counts a member's.
func (c Connections) Count(ctx context.Context, user uuid.UUID) (int, error) {
	return c.q.CountConnections(ctx, c.org, user)
}

// Get finds a connection.
func (c Connections) Get(ctx context.Context, id uuid.UUID) (model.ClientConnection, error) {
	row, err := c.q.Connection(ctx, c.org, id)
	return connection(db.ConnectionsRow(row)), translate(err)
}

// List lists those before an id, newest first. A nil user selects everyone's.
func (c Connections) List(ctx context.Context, user *uuid.UUID, before uuid.UUID, limit int) ([]model.ClientConnection, error) {
	rows, err := c.q.Connections(ctx, db.ConnectionsParams{OrgID: c.org, UserID: user, Before: before, Size: limit})
	return mapRows(rows, connection), err
}

func connection(row db.ConnectionsRow) model.ClientConnection {
	c := row.ClientConnection
	kind := model.OAuthConnection
	if c.KeyHash != nil {
		kind = model.PersonalKeyConnection
	}
	return model.ClientConnection{
		ID: c.ID, Kind: kind, UserID: c.UserID, Person: row.Email, Agent: row.Agent, Server: row.Server, Toolset: row.Toolset,
		ClientID: c.ClientID, ClientName: c.ClientName,
		RedirectURI: c.RedirectUri, CreatedAt: c.CreatedAt, RefreshedAt: c.RefreshedAt, ExpiresAt: c.ExpiresAt,
	}
}

// Grant is a connection as the token endpoint sees it.
type Grant struct {
	ID                               uuid.UUID
	ClientID, RedirectURI, Challenge string
	RefreshHash                      []byte // nil until the code is used
	RefreshSalt                      []byte // nil unless the refresh token replaced another
	RefreshAge                       time.Duration
	Expired, AgentExpired            bool
}

// GrantByCode finds a connection to a server, a toolset or the organisation by its code, used or not, and locks it until the transaction ends.
func (c Connections) GrantByCode(ctx context.Context, endpoint uuid.UUID, code secret.TokenHash) (Grant, error) {
	return c.lockGrant(ctx, db.LockGrantParams{OrgID: c.org, EndpointID: endpoint, CodeHash: code[:]})
}

// GrantByFamily is GrantByCode for the family of a refresh token.
func (c Connections) GrantByFamily(ctx context.Context, endpoint uuid.UUID, family secret.TokenHash) (Grant, error) {
	return c.lockGrant(ctx, db.LockGrantParams{OrgID: c.org, EndpointID: endpoint, FamilyHash: family[:]})
}

func (c Connections) lockGrant(ctx context.Context, by db.LockGrantParams) (Grant, error) {
	row, err := c.q.LockGrant(ctx, by)
	return Grant{
		ID: row.ID, ClientID: row.ClientID, RedirectURI: row.RedirectUri, Challenge: row.Challenge,
		RefreshHash: row.RefreshHash, RefreshSalt: row.RefreshSalt, RefreshAge: fromSeconds(row.RefreshAge),
		Expired: row.Expired, AgentExpired: row.AgentExpired,
	}, translate(err)
}

// SetRefreshToken makes a token the connection's current one, and lets both last for lifetime.
func (c Connections) SetRefreshToken(ctx context.Context, id uuid.UUID, family, token secret.TokenHash, salt []byte, lifetime time.Duration) error {
	return c.q.SetRefreshToken(ctx, db.SetRefreshTokenParams{
		OrgID: c.org, ID: id, FamilyHash: family[:], RefreshHash: token[:], RefreshSalt: salt, Seconds: lifetime.Seconds(),
	})
}

// TimeLeft is negative for one that has expired. It waits for a refresh in progress.
func (c Connections) TimeLeft(ctx context.Context, id uuid.UUID) (time.Duration, error) {
	seconds, err := c.q.ConnectionSecondsLeft(ctx, c.org, id)
	return fromSeconds(seconds), translate(err)
}

// Delete ends a connection and all its tokens.
func (c Connections) Delete(ctx context.Context, id uuid.UUID) error {
	return c.q.DeleteConnection(ctx, c.org, id)
}

func (c Connections) configs(ctx context.Context, scope model.Scope) ([]model.ConnectionConfig, error) {
	rows, err := c.q.ConnectionConfigs(ctx, c.org, scope.IDs)
	return mapRows(rows, func(row db.ConnectionConfigsRow) model.ConnectionConfig {
		config := model.ConnectionConfig{
			ID: row.ID, AgentID: row.AgentID, EndpointID: row.EndpointID, UserID: row.UserID, Person: row.Person, Groups: row.Groups, RedirectURI: row.RedirectUri,
		}
		if row.KeyHash != nil {
			config.Key = &model.PersonalKey{Hash: secret.TokenHash(row.KeyHash), ExpiresAt: row.ExpiresAt}
		}
		return config
	}), err
}
