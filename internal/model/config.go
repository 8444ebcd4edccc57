package model

import (
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/secret"
)

// OrgVersion says how far an organisation's configuration has advanced. Every
// change that a worker must learn of raises Version.
type OrgVersion struct {
	ID      uuid.UUID `json:"id"`
	Slug    string    `json:"slug"`
	Version int64     `json:"version"`
}

// OrgConfig is all that a worker needs to serve one organisation, as of one instant.
type OrgConfig struct {
	OrgVersion
	Servers     []ServerConfig
	Agents      []AgentConfig
	Connections []ConnectionConfig
}

// ServerConfig is a server as workers see it.
type ServerConfig struct {
	ID             uuid.UUID
	Slug           string
	Endpoint       Endpoint
	Grant          UpstreamGrant
	Disabled       bool
	ClientOAuth    bool
	AuditArguments ArgumentMode
	Policy         string
	PolicyVersion  int
	Tools          []ToolConfig
}

// ToolConfig is a scanned tool as workers see it.
type ToolConfig struct {
	Name               string
	Category, Severity string
	Hash, Accepted     string // of its definition as last seen, and as last accepted
	Gone               bool
}

// AgentConfig is an agent that has not been revoked.
type AgentConfig struct {
	ID        uuid.UUID
	Name      string
	KeyHash   secret.TokenHash
	ExpiresAt time.Time // zero: never
	Servers   []uuid.UUID
}
