package admit

import (
	"log/slog"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/dev/testenv"
)

func TestOnlySoManyTasksAreRememberedAndThoseThatExpireFirstGo(t *testing.T) {
	client, err := Connect(testenv.Redis(t), slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	defer func() { _ = client.Close() }()
	tasks, owner := Tasks{Redis: client, Max: 2}, TaskOwner{Org: uuid.New(), Caller: []byte("bot"), Session: "session"}
	for id, lifetime := range map[string]time.Duration{"long": 3 * time.Hour, "short": time.Hour, "middle": 2 * time.Hour} {
		require.NoError(t, tasks.Save(t.Context(), owner, id, Task{}, lifetime))
	}
	found, err := tasks.Find(t.Context(), owner, "long", "short", "middle")
	require.NoError(t, err)
	assert.Equal(t, []string{"long", "middle"}, slices.Sorted(maps.Keys(found)))
	assert.Greater(t, client.TTL(t.Context(), tasks.table(owner.Org).key).Val(), 2*time.Hour)
}
