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

// SCIMUser is someone whom an organisation's identity provider manages, or could: every member and former member is one.
type SCIMUser struct {
	ID    uuid.UUID `json:"id"`
	Email string    `json:"email" doc:"The address of their account, or of the account that is awaited"`
	// Active is true of a member, and of someone who will be one on verifying their address.
	Active     bool         `json:"-"`
	Deleted    bool         `json:"-"`
	HasJoined  bool         `json:"-"` // now or before
	UserName   string       `json:"user_name"`
	ExternalID string       `json:"-"`
	Profile    *SCIMProfile `json:"-"` // nil until SCIM writes the user
	CreatedAt  time.Time    `json:"created_at"`
	UpdatedAt  time.Time    `json:"-"`
}

// SCIMProfile is what is kept of a user only to be shown to the provider again. It has SCIM's names.
type SCIMProfile struct {
	DisplayName string      `json:"displayName,omitzero"`
	Name        SCIMName    `json:"name,omitzero"`
	Emails      []SCIMEmail `json:"emails,omitempty"`
}

// SCIMName is the parts of a user's name.
type SCIMName struct {
	Formatted  string `json:"formatted,omitzero"`
	GivenName  string `json:"givenName,omitzero"`
	FamilyName string `json:"familyName,omitzero"`
}

// SCIMEmail is one of a user's addresses.
type SCIMEmail struct {
	Value   string `json:"value"`
	Type    string `json:"type,omitzero"`
	Primary bool   `json:"primary,omitzero"`
}

// SCIMQuery selects users or groups, oldest first. A nil field selects all.
type SCIMQuery struct {
	ID          *uuid.UUID
	Name        *string // a userName or a group's displayName, in any case
	ExternalID  *string
	Email       *string    // of a user
	Member      *uuid.UUID // of a group
	Skip, Limit int
}

// SCIMGroupMember is a user as a group names them.
type SCIMGroupMember struct {
	ID    uuid.UUID
	Email string
}
