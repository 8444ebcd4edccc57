package control

import (
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/secret"
)

func TestOnlyOurLoginTokensVerify(t *testing.T) {
	keys, err := secret.ParseKey(secret.GenerateKey())
	require.NoError(t, err)
	logins, login, later := NewLoginTokens(keys), uuid.New(), time.Now().Add(time.Hour)
	token, err := logins.Sign(login, uuid.New(), later)
	require.NoError(t, err)
	named, err := logins.Verify(token)
	require.NoError(t, err)
	assert.Equal(t, login, named)

	verify := func(method jwt.SigningMethod, key any, changed jwt.MapClaims) error {
		claims := jwt.MapClaims{"jti": login.String(), "iss": issuer, "aud": audience, "exp": later.Unix()}
		for name, value := range changed {
			if claims[name] = value; value == nil {
				delete(claims, name)
			}
		}
		token, err := jwt.NewWithClaims(method, claims).SignedString(key)
		require.NoError(t, err)
		_, err = logins.Verify(token)
		return err
	}
	require.NoError(t, verify(jwt.SigningMethodHS256, logins.key, nil))
	assert.Error(t, verify(jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType, nil))
	assert.Error(t, verify(jwt.SigningMethodHS512, logins.key, nil))
	assert.Error(t, verify(jwt.SigningMethodHS256, keys.Keys(secret.AgentSessions)[0], nil))
	for _, changed := range []jwt.MapClaims{{"iss": "other"}, {"aud": "other"}, {"exp": 1}, {"exp": nil}, {"jti": nil}} {
		assert.Error(t, verify(jwt.SigningMethodHS256, logins.key, changed), changed)
	}
}
