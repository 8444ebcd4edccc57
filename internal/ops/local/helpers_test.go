package local

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	goredis "github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const patience = time.Minute

// closedFolder returns a path below a folder that no other user may enter.
func closedFolder(t *testing.T, name string) string {
	t.Helper()
	parent := t.TempDir()
	require.NoError(t, os.Chmod(parent, 0o700))
	return filepath.Join(parent, name)
}

func open(t *testing.T, path string) *DataDir {
	t.Helper()
	dir, err := OpenDataDir(path)
	require.NoError(t, err)
	dir.Scratch = true
	t.Cleanup(func() { assert.NoError(t, dir.Close()) })
	return dir
}

func startBoth(t *testing.T, dir *DataDir) (database, cache *Service) {
	t.Helper()
	database, err := dir.StartPostgres(t.Context())
	require.NoError(t, err)
	cache, err = dir.StartRedis(t.Context())
	require.NoError(t, err)
	return database, cache
}

func connect(t *testing.T, url string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

func queryText(t *testing.T, url, query string) string {
	t.Helper()
	var text string
	require.NoError(t, connect(t, url).QueryRow(t.Context(), query).Scan(&text))
	return text
}

func redisClient(t *testing.T, url string) *goredis.Client {
	t.Helper()
	options, err := goredis.ParseURL(url)
	require.NoError(t, err)
	client := goredis.NewClient(options)
	t.Cleanup(func() { _ = client.Close() })
	return client
}

func writeData(t *testing.T, databaseURL, redisURL string) {
	t.Helper()
	_, err := connect(t, databaseURL).Exec(t.Context(), "CREATE TABLE kept AS SELECT 'whole' AS word")
	require.NoError(t, err)
	require.NoError(t, redisClient(t, redisURL).Set(t.Context(), "kept", "whole", 0).Err())
}

func assertData(t *testing.T, databaseURL, redisURL string) {
	t.Helper()
	assert.Equal(t, "whole", queryText(t, databaseURL, "SELECT word FROM kept"))
	assert.Equal(t, "whole", redisClient(t, redisURL).Get(t.Context(), "kept").Val())
}

func permissions(t *testing.T, path string) os.FileMode {
	t.Helper()
	info, err := os.Stat(path)
	require.NoError(t, err)
	return info.Mode().Perm()
}
