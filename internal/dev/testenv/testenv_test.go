package testenv_test

import (
	"context"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/dev/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestPostgresGivesSeparateDatabases(t *testing.T) {
	t.Parallel()
	for range 2 {
		conn := connect(t, testenv.Postgres(t))
		_, err := conn.Exec(t.Context(), "CREATE TABLE taken ()")
		require.NoError(t, err)
		assert.Equal(t, "on", conn.PgConn().ParameterStatus("is_superuser"))
	}
}

func TestRedisGivesSeparateServers(t *testing.T) {
	t.Parallel()
	for range 2 {
		count, err := redisClient(t, testenv.Redis(t)).Incr(t.Context(), "calls").Result()
		require.NoError(t, err)
		assert.EqualValues(t, 1, count)
	}
}

func TestPostgresServerBreaksAndRecovers(t *testing.T) {
	t.Parallel()
	server := testenv.PostgresServer(t)
	open := connect(t, server.URL)
	_, err := open.Exec(t.Context(), "CREATE TABLE kept AS SELECT 7 AS n")
	require.NoError(t, err)

	server.Freeze()
	require.ErrorIs(t, open.Ping(briefly(t)), context.DeadlineExceeded, "an open connection is frozen too")
	server.Thaw()
	require.NoError(t, connect(t, server.URL).Ping(t.Context()))

	for _, end := range []func(){server.Stop, server.Kill} {
		end()
		_, err = pgx.Connect(t.Context(), server.URL)
		require.Error(t, err)
		server.Start()
		var n int
		require.NoError(t, connect(t, server.URL).QueryRow(t.Context(), "SELECT n FROM kept").Scan(&n))
		assert.Equal(t, 7, n)
	}
	server.Freeze() // clean-up must cope
}

func TestRedisServerBreaksAndRecovers(t *testing.T) {
	t.Parallel()
	server := testenv.RedisServer(t)
	client := redisClient(t, server.URL)
	require.NoError(t, client.Set(t.Context(), "kept", "7", 0).Err())

	server.Freeze()
	require.Error(t, client.Ping(briefly(t)).Err())
	server.Thaw()
	require.NoError(t, client.Ping(t.Context()).Err())

	server.Kill()
	server.Start()
	server.Restart()
	assert.Equal(t, "7", client.Get(t.Context(), "kept").Val())
}

func briefly(t *testing.T) context.Context {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	t.Cleanup(cancel)
	return ctx
}

func connect(t *testing.T, url string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

func redisClient(t *testing.T, url string) *redis.Client {
	t.Helper()
	options, err := redis.ParseURL(url)
	require.NoError(t, err)
	options.ContextTimeoutEnabled = true
	client := redis.NewClient(options)
	t.Cleanup(func() { _ = client.Close() })
	return client
}
