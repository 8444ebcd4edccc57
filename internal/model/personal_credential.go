package model

import (
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/secret"
)

// CredentialMode says whose credential goes with a call to a server.
type CredentialMode string

// The credential modes. Under PerPerson the server's shared credential serves only scans.
const (
	SharedCredentials CredentialMode = "shared"
	PerPerson         CredentialMode = "per_person"
)

// PersonalCredential is a member's own credential for a server, in the form that is stored: headers, or an OAuth grant.
type PersonalCredential struct {
	ID, ServerID, UserID uuid.UUID
	Person               string    // the member's email; workers get none
	Revision             uuid.UUID // new at each connection
	SealedHeaders        []byte
	Grant                UpstreamGrant // its ID is Revision, or zero for headers
	DifferingTools       DifferingTools
	ConnectedAt          time.Time
}

// DifferingTools names the tools that a server showed one person with another definition than it showed to a scan.
// Each has the hash of the scan's definition, and counts for as long as that is the latest.
type DifferingTools map[string]string

// PersonalCredentialID is the id of a member's credential for a server. What is sealed for it opens for no other pair.
func PersonalCredentialID(server, user uuid.UUID) uuid.UUID { return uuid.NewSHA1(server, user[:]) }

// Headers decrypts the headers, if it has any.
func (c PersonalCredential) Headers(sealer *secret.Sealer) (Credentials, error) {
	return Endpoint{SealedCredentials: c.SealedHeaders}.Credentials(sealer, c.ID)
}

// ConnectPath is the dashboard's page on which a member connects their own account to a server.
func ConnectPath(org, server string) string {
	return "/o/" + org + "/servers/" + server + "/my-credential"
}
