package local

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDataOutlivesARestartAtAnyPath(t *testing.T) {
	for name, folder := range map[string]string{
		"punctuation": `d é'"$%+&#?`,
		"comma":       "a,b",
		"long":        strings.Repeat("long name ", 20),
	} {
		t.Run(name, func(t *testing.T) {
			// Short, so that only the folder's own name can call for a link.
			parent, err := os.MkdirTemp("/tmp", "tg")
			require.NoError(t, err)
			t.Cleanup(func() { assert.NoError(t, os.RemoveAll(parent)) })
			t.Chdir(parent)

			dir := open(t, folder)
			key, err := dir.SecretKey()
			require.NoError(t, err)
			database, cache := startBoth(t, dir)
			writeData(t, database.URL, cache.URL)

			running, err := FindRunning(t.Context(), folder)
			require.NoError(t, err)
			assert.Equal(t, Running{DatabaseURL: database.URL, RedisURL: cache.URL, SecretKey: key}, running)

			require.NoError(t, dir.Close())
			assert.False(t, database.running() || cache.running())
			assert.NoError(t, database.Stop(), "a second stop")
			_, err = FindRunning(t.Context(), folder)
			assert.ErrorIs(t, err, ErrNotRunning)

			startBoth(t, open(t, folder))
			assertData(t, running.DatabaseURL, running.RedisURL)
			assert.Equal(t, privateDir, permissions(t, parent))
		})
	}
}

func TestServersArePrivateAndDurable(t *testing.T) {
	t.Parallel()
	path := t.TempDir()
	require.NoError(t, os.Chmod(path, 0o755))
	require.NoError(t, os.Mkdir(filepath.Join(path, redis.dir), 0o755))
	dir := open(t, path)
	dir.Scratch = false
	database, cache := startBoth(t, dir)

	assert.EqualValues(t, 0o755, permissions(t, path), "the operator's folder is left as it was")
	for _, service := range []*Service{database, cache} {
		private := filepath.Join(path, service.kind.dir)
		assert.Equal(t, privateDir, permissions(t, private))
		info, err := os.Stat(private)
		require.NoError(t, err)
		assert.NoError(t, requireOwn(info))

		group, err := syscall.Getpgid(service.PID())
		require.NoError(t, err)
		assert.Equal(t, service.PID(), group, "Ctrl-C must not reach %s", service.kind.name)
	}

	assert.Empty(t, queryText(t, database.URL, "SHOW listen_addresses"))
	assert.Equal(t, "on", queryText(t, database.URL, "SHOW fsync"))
	assert.Subset(t, redisClient(t, cache.URL).ConfigGet(t.Context(), "*").Val(),
		map[string]string{"port": "0", "appendonly": "yes", "appendfsync": "everysec", "maxmemory-policy": "noeviction"})

	_, err := dir.StartRedis(t.Context())
	assert.ErrorContains(t, err, "already running")
	assert.True(t, cache.running())
}

func TestChildrenDoNotInheritSecrets(t *testing.T) {
	t.Setenv("TOOLGATE_SECRET_KEY", "hush")
	environment, err := command(t.Context(), nil, "env").Output()
	require.NoError(t, err)
	assert.Contains(t, string(environment), "PATH=")
	assert.NotContains(t, string(environment), "hush")
}

func TestADeathIsReported(t *testing.T) {
	t.Parallel()
	cache, err := open(t, t.TempDir()).StartRedis(t.Context())
	require.NoError(t, err)
	require.NoError(t, cache.process.Kill())
	<-cache.Exited()
	assert.ErrorContains(t, cache.Stop(), "Redis ended: signal: killed")
}

func TestAFailedStartQuotesTheLog(t *testing.T) {
	t.Parallel()
	dir := open(t, t.TempDir())
	cluster := filepath.Join(dir.Path(), clusterDir)
	startAndStop := func() {
		service, err := dir.StartPostgres(t.Context())
		require.NoError(t, err)
		require.NoError(t, service.Stop())
	}
	startAndStop()

	// As after a restore from backup, which leaves every file ours.
	require.NoError(t, filepath.WalkDir(cluster, func(path string, _ fs.DirEntry, _ error) error {
		return os.Chown(path, os.Geteuid(), os.Getegid())
	}))
	startAndStop()

	require.NoError(t, os.WriteFile(filepath.Join(cluster, "postgresql.auto.conf"), []byte("no_such_setting = 1\n"), 0o600))
	_, err := dir.StartPostgres(t.Context())
	assert.ErrorContains(t, err, "no_such_setting")

	version := filepath.Join(cluster, "PG_VERSION")
	require.NoError(t, os.WriteFile(version, []byte("99\n"), 0o600))
	_, err = dir.StartPostgres(t.Context())
	assert.ErrorContains(t, err, "written by version 99")

	require.NoError(t, os.Remove(version))
	_, err = dir.StartPostgres(t.Context())
	assert.ErrorContains(t, err, "is not a whole database")
	assert.DirExists(t, filepath.Join(cluster, "base"), "a damaged database is never replaced")
}
