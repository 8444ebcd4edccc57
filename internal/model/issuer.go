package model

import (
	"time"

	"github.com/google/uuid"
)

// Issuer makes the JWTs that one issuer gives to some workloads a credential of one agent.
type Issuer struct {
	ID            uuid.UUID         `json:"id"`
	URL           string            `json:"issuer"`
	AgentID       uuid.UUID         `json:"-"`
	Agent         string            `json:"agent"`
	Claims        map[string]string `json:"claims" doc:"Globs by claim, all of which a token must match"`
	CACertificate string            `json:"ca_certificate,omitzero"`
	CreatedBy     string            `json:"created_by" doc:"An email"`
	CreatedAt     time.Time         `json:"created_at"`
}
