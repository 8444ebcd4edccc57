package model

import (
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/secret"
)

// The ways in which a client proves that it is a connection's.
const (
	OAuthConnection       = "oauth"
	PersonalKeyConnection = "personal_key"
)

// ClientConnection is a member's consent that an MCP client act as an agent: with OAuth at one proxy URL, or with a personal key at all of them.
type ClientConnection struct {
	ID          uuid.UUID  `json:"id"`
	Kind        string     `json:"kind" enum:"oauth,personal_key"`
	UserID      uuid.UUID  `json:"-"`
	Person      string     `json:"person" doc:"The email of the member who consented"`
	Agent       string     `json:"agent"`
	Server      string     `json:"server" doc:"Empty if it is to a toolset"`
	Toolset     string     `json:"toolset,omitempty" doc:"Its slug, or * for the organisation's URL"`
	ClientID    string     `json:"client_id" doc:"The URL of the client's metadata document, or the id that it registered under"`
	ClientName  string     `json:"client_name" doc:"As the client calls itself, or a personal key's name"`
	RedirectURI string     `json:"redirect_uri" doc:"Where its code was sent"`
	CreatedAt   time.Time  `json:"created_at"`
	RefreshedAt *time.Time `json:"refreshed_at" doc:"When it last got tokens; null until it has"`
	ExpiresAt   time.Time  `json:"expires_at" doc:"Each refresh puts this off"`
}

// ConnectionConfig is a client connection as workers see it.
type ConnectionConfig struct {
	ID, AgentID, UserID uuid.UUID
	EndpointID          uuid.UUID // of the server, the toolset or the organisation
	Person, RedirectURI string
	Groups              []string     // the person's, by name
	Key                 *PersonalKey // nil with OAuth
}

// PersonalKey is a member's own key for an agent, as workers see it.
type PersonalKey struct {
	Hash      secret.TokenHash
	ExpiresAt time.Time
}
