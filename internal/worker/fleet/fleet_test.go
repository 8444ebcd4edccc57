package fleet

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/dev/testenv"
	"github.com/toolgate/toolgate/internal/policy"
)

func TestLowestLevel(t *testing.T) {
	ctx, f := t.Context(), Fleet{Redis: testenv.RedisClient(t)}
	lowest := func() policy.Level {
		level, err := f.LowestLevel(ctx)
		require.NoError(t, err)
		return level
	}
	assert.Equal(t, policy.CurrentLevel, lowest(), "with no worker")

	const current, first = rosterKey + ":current", rosterKey + ":first"
	f.send(ctx, current, nil, Versions{})
	assert.Equal(t, policy.CurrentLevel, lowest())

	require.NoError(t, f.Redis.HSet(ctx, first, fieldPresent, "").Err())
	require.NoError(t, f.Redis.SAdd(ctx, rosterKey, first).Err())
	assert.Equal(t, policy.FirstLevel, lowest())

	require.NoError(t, f.Redis.Del(ctx, first).Err())
	assert.Equal(t, policy.CurrentLevel, lowest(), "once its report has expired")
}
