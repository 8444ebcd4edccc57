package auth

import (
	"context"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/semaphore"

	"github.com/toolgate/toolgate/internal/secret"
)

func TestPasswords(t *testing.T) {
	passwords := NewPasswords()
	hash, err := passwords.Hash(t.Context(), "caf\u00e9 au lait")
	require.NoError(t, err)
	again, err := passwords.Hash(t.Context(), "caf\u00e9 au lait")
	require.NoError(t, err)
	assert.NotEqual(t, hash, again, "each hash has its own salt")

	for password, want := range map[string]bool{"caf\u00e9 au lait": true, "cafe\u0301 au lait": true, "cafe au lait": false} {
		right, err := passwords.Verify(t.Context(), password, hash)
		require.NoError(t, err)
		assert.Equal(t, want, right, password)
	}
	for _, damaged := range []string{"plain", "$argon2id$v=19$m=8,t=0,p=1$c2FsdA$", "$argon2i$v=19$m=8,t=1,p=1$c2FsdA$c2FsdA"} {
		_, err := passwords.Verify(t.Context(), "", damaged)
		assert.ErrorIs(t, err, errBadHash)
	}
}

func TestAnUnknownAccountQueuesForTheSameWork(t *testing.T) {
	passwords := &Passwords{slots: semaphore.NewWeighted(1)}
	right, err := passwords.Verify(t.Context(), "", "")
	require.NoError(t, err)
	assert.False(t, right)

	require.True(t, passwords.slots.TryAcquire(1))
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	_, err = passwords.Verify(ctx, "a guess", "")
	assert.ErrorIs(t, err, context.DeadlineExceeded)
}

func TestOnlyOurLoginTokensVerify(t *testing.T) {
	keys, err := secret.ParseKey(secret.GenerateKey())
	require.NoError(t, err)
	logins, login, later := NewLogins(keys), uuid.New(), time.Now().Add(time.Hour)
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
