package model

import (
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/secret"
)

// The OAuth flows by which Toolgate gets tokens for a server.
const (
	AuthorizationCode = "authorization_code"
	ClientCredentials = "client_credentials"
)

// The ways in which Toolgate identifies itself to an authorization server.
const (
	PreRegistered       = "pre_registered"
	MetadataDocument    = "metadata_document"
	DynamicRegistration = "dynamic"
)

// The states of a server that takes OAuth.
const (
	NotConnected    = "not_connected"
	Connected       = "connected"
	ReconnectNeeded = "reconnect_needed"
)

// OAuthOffer is what a scan found out about a server's authorization server.
type OAuthOffer struct {
	Issuer        string           `json:"issuer,omitempty"`
	Scopes        []string         `json:"scopes,omitempty" doc:"Those that the server asks for"`
	Registrations []string         `json:"registrations,omitempty" doc:"The ways to connect without a client id: metadata_document, dynamic"`
	Deviations    []OAuthDeviation `json:"deviations,omitempty" doc:"What an admin must accept to connect"`
	Unchallenged  bool             `json:"unchallenged,omitzero" doc:"It lists its tools to anyone, and may want a token only for calls"`
	Problem       string           `json:"problem,omitempty" doc:"Why its metadata cannot be used"`
}

// UpstreamGrant is what a server's authorization server has granted to Toolgate, in the form that is stored.
type UpstreamGrant struct {
	ID uuid.UUID // new at each connection; zero if there is none
	GrantSummary
	Sealed []byte // GrantSecrets
}

// GrantSummary is the part of an upstream grant that is no secret.
type GrantSummary struct {
	Status       string            `json:"status" enum:"not_connected,connected,reconnect_needed"`
	Problem      string            `json:"problem,omitempty" doc:"Why the latest renewal failed"`
	Flow         string            `json:"flow,omitempty" enum:"authorization_code,client_credentials"`
	Registration string            `json:"registration,omitempty" enum:"pre_registered,metadata_document,dynamic"`
	Issuer       string            `json:"issuer,omitempty"`
	Resource     string            `json:"resource,omitempty" doc:"What the tokens are for"`
	ClientID     string            `json:"client_id,omitempty"`
	Scopes       []string          `json:"scopes,omitempty" doc:"Those that were asked for"`
	Deviations   map[string]string `json:"deviations,omitempty" doc:"Those that were accepted to get the tokens"`
	ConnectedBy  string            `json:"connected_by,omitempty"`
	ConnectedAt  time.Time         `json:"connected_at,omitzero"`
	ExpiresAt    time.Time         `json:"expires_at,omitzero" doc:"Of the access token"`
}

// GrantSecrets is the sealed part of an upstream grant.
type GrantSecrets struct {
	Client  OAuthClient `json:"client"`
	Token   AccessToken `json:"token"`
	Refresh string      `json:"refresh,omitempty"`
}

// OAuthClient is Toolgate as one authorization server knows it, and what it asks for there.
type OAuthClient struct {
	Flow          string   `json:"flow"`
	Registration  string   `json:"registration"`
	Issuer        string   `json:"issuer"`
	TokenURL      string   `json:"token_url"`
	RevocationURL string   `json:"revocation_url,omitempty"`
	ID            string   `json:"id"`
	Secret        string   `json:"secret,omitempty"`
	BasicAuth     bool     `json:"basic_auth,omitzero"` // otherwise the id and any secret go in the form
	Resource      string   `json:"resource"`
	Scopes        []string `json:"scopes,omitempty"`

	TokenParameters map[string]string `json:"token_parameters,omitempty"`
	Deviations      map[string]string `json:"deviations,omitempty"` // found, and accepted
}

// AccessToken is a bearer token for a server. Its times are zero if it has no known end.
type AccessToken struct {
	Value     string    `json:"value"`
	RenewAt   time.Time `json:"renew_at,omitzero"`
	ExpiresAt time.Time `json:"expires_at,omitzero"`
}

// Valid reports whether the token may be sent.
func (t AccessToken) Valid(now time.Time) bool {
	return t.Value != "" && (t.ExpiresAt.IsZero() || now.Before(t.ExpiresAt))
}

// Fresh reports whether the token is valid and not yet due for renewal.
func (t AccessToken) Fresh(now time.Time) bool {
	return t.Valid(now) && (t.RenewAt.IsZero() || now.Before(t.RenewAt))
}

// Seal encrypts the secrets for one server.
func (g GrantSecrets) Seal(sealer *secret.Sealer, server uuid.UUID) ([]byte, error) {
	plain, err := json.Marshal(g)
	if err != nil {
		return nil, fmt.Errorf("encode OAuth tokens: %w", err)
	}
	return sealer.Seal(plain, server[:]), nil
}

// OpenGrantSecrets decrypts what Seal stored for the server.
func OpenGrantSecrets(sealer *secret.Sealer, server uuid.UUID, sealed []byte) (secrets GrantSecrets, _ error) {
	plain, err := sealer.Open(sealed, server[:])
	if err == nil {
		err = json.Unmarshal(plain, &secrets)
	}
	if err != nil {
		return GrantSecrets{}, fmt.Errorf("open stored OAuth tokens: %w", err)
	}
	return secrets, nil
}
