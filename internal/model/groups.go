package model

import (
	"time"

	"github.com/google/uuid"
)

// GroupSource is what keeps a group's list of members.
type GroupSource string

// The sources of groups.
const (
	ManualGroup   GroupSource = "manual"
	ProviderGroup GroupSource = "provider" // the OpenID provider's groups claim
	SCIMGroup     GroupSource = "scim"
)

// Group is a named list of emails. It counts for an email while that account is a member of the organisation.
type Group struct {
	ID         uuid.UUID   `json:"id"`
	Name       string      `json:"name"`
	Members    []string    `json:"members" doc:"Emails, which need not have joined yet"`
	Agents     []string    `json:"agents" doc:"The agents that its members may connect as"`
	Role       Role        `json:"role,omitzero" doc:"The least role that its members have"`
	Source     GroupSource `json:"source" enum:"manual,provider,scim" doc:"What keeps its members"`
	Claim      string      `json:"claim,omitzero" doc:"The value of the provider's groups claim that puts a person in it"`
	ExternalID string      `json:"-"` // SCIM's
	CreatedAt  time.Time   `json:"created_at"`
}

// Standing says whether an email that a group lists is a member of the organisation, and if not, why.
type Standing string

// The standings.
const (
	Joined          Standing = "joined"
	Awaited         Standing = "awaited" // joins on verifying the address
	Removed         Standing = "removed" // left, or was removed or deactivated
	NeedsInvitation Standing = "needs_invitation"
)

// GroupEmail is an email in a group.
type GroupEmail struct {
	Email    string   `json:"email"`
	Standing Standing `json:"standing" enum:"joined,awaited,removed,needs_invitation"`
}
