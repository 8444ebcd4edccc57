package model

import (
	"time"

	"github.com/google/uuid"
)

// ClientConnection is a member's consent that an MCP client act as an agent at one proxy URL.
type ClientConnection struct {
	ID          uuid.UUID  `json:"id"`
	UserID      uuid.UUID  `json:"-"`
	Person      string     `json:"person" doc:"The email of the member who consented"`
	Agent       string     `json:"agent"`
	Server      string     `json:"server" doc:"Empty if it is to a toolset"`
	Toolset     string     `json:"toolset,omitempty" doc:"Its slug, or * for the organisation's URL"`
	ClientID    string     `json:"client_id" doc:"The URL of the client's metadata document, or the id that it registered under"`
	ClientName  string     `json:"client_name" doc:"As the client calls itself"`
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
	Groups              []string // the person's, by name
}
