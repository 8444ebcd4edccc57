// Package workload checks the JWTs that a CI job or a pod gets from its own platform.
//
// Only a token that matches an organisation's entry makes Toolgate ask an issuer for its keys. When the issuer is
// down, the keys that it last gave stay good for an hour, and after that its tokens are refused.
package workload

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/policy"
)

const (
	maxTokenBytes = 16 << 10
	// clockSkew is for an issuer whose clock is ahead, whose new tokens would otherwise not be valid yet.
	clockSkew = 30 * time.Second
)

// algorithms has none with a shared secret, for which a published key could be made to stand.
var algorithms = []jose.SignatureAlgorithm{
	jose.RS256, jose.RS384, jose.RS512, jose.PS256, jose.PS384, jose.PS512, jose.ES256, jose.ES384, jose.ES512, jose.EdDSA,
}

// Token is what a JWT says. None of it is to be believed until [Keys.Verify] has passed it.
type Token struct {
	signed     *jose.JSONWebSignature
	registered registeredClaims
	claims     map[string]any
}

type registeredClaims struct {
	Issuer    string           `json:"iss"`
	Audience  jwt.Audience     `json:"aud"`
	Expiry    *jwt.NumericDate `json:"exp"`
	NotBefore *jwt.NumericDate `json:"nbf"`
}

// wholeNumbers keeps a number as it was written, so that a long id is not rounded to another.
var wholeNumbers = json.WithUnmarshalers(json.UnmarshalFromFunc(func(decoder *jsontext.Decoder, value *any) error {
	if decoder.PeekKind() != '0' {
		return errors.ErrUnsupported
	}
	number, err := decoder.ReadValue()
	*value = string(number)
	return err
}))

// Parse returns nil for anything but a JWT with an asymmetric signature.
func Parse(text string) *Token {
	if len(text) > maxTokenBytes {
		return nil
	}
	signed, err := jose.ParseSignedCompact(text, algorithms)
	if err != nil {
		return nil
	}
	token, payload := Token{signed: signed}, signed.UnsafePayloadWithoutVerification()
	if json.Unmarshal(payload, &token.registered) != nil || json.Unmarshal(payload, &token.claims, wholeNumbers) != nil {
		return nil
	}
	return &token
}

// Check says why the token is no good for an audience at a time, in a clause that tells its holder nothing new.
func (t *Token) Check(audience string, now time.Time) error {
	switch claims := t.registered; {
	case claims.Expiry == nil:
		return errors.New("it has no exp")
	case t.Expired(now):
		return errors.New("it has expired")
	case claims.NotBefore.Time().After(now.Add(clockSkew)):
		return errors.New("it is not valid yet")
	case !claims.Audience.Contains(audience):
		return fmt.Errorf("its audience must be %s", audience)
	}
	return nil
}

// Expired reports whether the token has run out.
func (t *Token) Expired(now time.Time) bool { return !now.Before(t.registered.Expiry.Time()) }

// Matches reports whether the token names the entry's issuer, and fits all of its claims.
func (t *Token) Matches(entry *model.Issuer) bool {
	if entry.URL != t.registered.Issuer {
		return false
	}
	for name, glob := range entry.Claims {
		if !fits(find(t.claims, name), glob) {
			return false
		}
	}
	return len(entry.Claims) > 0
}

// find follows a path such as kubernetes.io/namespace. A claim's own name may hold dots and slashes, so the longest name goes first.
func find(object map[string]any, path string) any {
	if value, found := object[path]; found {
		return value
	}
	for end := strings.LastIndexAny(path, "/."); end > 0; end = strings.LastIndexAny(path[:end], "/.") {
		if inner, isObject := object[path[:end]].(map[string]any); isObject {
			return find(inner, path[end+1:])
		}
	}
	return nil
}

func fits(value any, glob string) bool {
	switch value := value.(type) {
	case string:
		return policy.MatchGlob(glob, value)
	case bool:
		return policy.MatchGlob(glob, strconv.FormatBool(value))
	case []any:
		return slices.ContainsFunc(value, func(item any) bool { return fits(item, glob) })
	}
	return false
}
