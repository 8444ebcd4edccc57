package server

import (
	"crypto/rand"
	"fmt"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/secret"
)

// AccessLifetime is how long an access token can start requests.
const AccessLifetime = 10 * time.Minute

// Access is what an access token says. It only names a connection: whether that still stands is for the snapshot to say.
type Access struct {
	Connection uuid.UUID
	// OrgVersion is one in which the connection stood, so a worker can tell revoked from not yet heard of.
	OrgVersion int64
}

type accessClaims struct {
	jwt.RegisteredClaims
	OrgVersion int64 `json:"ver"`
}

// AccessTokens signs and checks access tokens.
type AccessTokens struct {
	keys jwt.VerificationKeySet // the first signs
}

// NewAccessTokens returns a signer whose keys derive from ring.
func NewAccessTokens(ring *secret.Keyring) *AccessTokens {
	var tokens AccessTokens
	for _, key := range ring.Keys(secret.AccessTokens) {
		tokens.keys.Keys = append(tokens.keys.Keys, key)
	}
	return &tokens
}

// Sign returns a token, issued at now, that is good for resource alone.
func (t *AccessTokens) Sign(resource Resource, access Access, now time.Time) (string, error) {
	return jwt.NewWithClaims(jwt.SigningMethodHS256, accessClaims{OrgVersion: access.OrgVersion, RegisteredClaims: jwt.RegisteredClaims{
		ID: rand.Text(), Subject: access.Connection.String(), Issuer: resource.Issuer(), Audience: jwt.ClaimStrings{resource.URL()},
		IssuedAt: jwt.NewNumericDate(now), ExpiresAt: jwt.NewNumericDate(now.Add(AccessLifetime)),
	}}).SignedString(t.keys.Keys[0])
}

// Verify returns what a genuine, unexpired token for resource says.
func (t *AccessTokens) Verify(resource Resource, token string) (Access, error) {
	var claims accessClaims
	_, err := jwt.ParseWithClaims(token, &claims, func(*jwt.Token) (any, error) { return t.keys, nil },
		jwt.WithValidMethods([]string{jwt.SigningMethodHS256.Alg()}), jwt.WithStrictDecoding(), jwt.WithExpirationRequired(),
		jwt.WithIssuer(resource.Issuer()), jwt.WithAudience(resource.URL()),
	)
	if err != nil {
		return Access{}, fmt.Errorf("access token: %w", err)
	}
	connection, err := uuid.Parse(claims.Subject)
	return Access{Connection: connection, OrgVersion: claims.OrgVersion}, err
}
