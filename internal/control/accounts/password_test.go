package accounts

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/semaphore"
)

func TestPasswords(t *testing.T) {
	passwords := newHasher()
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
	passwords := &hasher{slots: semaphore.NewWeighted(1)}
	right, err := passwords.Verify(t.Context(), "", "")
	require.NoError(t, err)
	assert.False(t, right)

	require.True(t, passwords.slots.TryAcquire(1))
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	_, err = passwords.Verify(ctx, "a guess", "")
	assert.ErrorIs(t, err, context.DeadlineExceeded)
}
