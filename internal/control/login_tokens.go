package control

import (
	"fmt"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/secret"
)

const (
	issuer   = "toolgate"
	audience = "toolgate-api"
)

// LoginTokens signs and checks login tokens. A token only names a login: whether
// that has ended is for the store to say.
type LoginTokens struct {
	key      []byte
	accepted jwt.VerificationKeySet // under every master key
	parser   *jwt.Parser
}

// NewLoginTokens returns a signer whose key derives from keys.
func NewLoginTokens(keys *secret.Keyring) *LoginTokens {
	derived := keys.Keys(secret.LoginTokens)
	var accepted jwt.VerificationKeySet
	for _, key := range derived {
		accepted.Keys = append(accepted.Keys, key)
	}
	return &LoginTokens{
		key:      derived[0],
		accepted: accepted,
		parser: jwt.NewParser(
			jwt.WithValidMethods([]string{jwt.SigningMethodHS256.Alg()}),
			jwt.WithIssuer(issuer), jwt.WithAudience(audience),
			jwt.WithExpirationRequired(), jwt.WithStrictDecoding(),
		),
	}
}

// Sign returns the token for a user's login.
func (l *LoginTokens) Sign(login, user uuid.UUID, expires time.Time) (string, error) {
	return jwt.NewWithClaims(jwt.SigningMethodHS256, jwt.RegisteredClaims{
		ID: login.String(), Subject: user.String(), Issuer: issuer, Audience: jwt.ClaimStrings{audience},
		IssuedAt: jwt.NewNumericDate(time.Now()), ExpiresAt: jwt.NewNumericDate(expires),
	}).SignedString(l.key)
}

// Verify returns the login that a genuine, unexpired token names.
func (l *LoginTokens) Verify(token string) (uuid.UUID, error) {
	var claims jwt.RegisteredClaims
	if _, err := l.parser.ParseWithClaims(token, &claims, func(*jwt.Token) (any, error) { return l.accepted, nil }); err != nil {
		return uuid.Nil, fmt.Errorf("login token: %w", err)
	}
	return uuid.Parse(claims.ID)
}
