package local

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/secret"
)

func TestOneProcessAtATime(t *testing.T) {
	t.Parallel()
	path := closedFolder(t, "a/b")
	first := open(t, path)
	assert.Equal(t, privateDir, permissions(t, path))

	_, err := OpenDataDir(path)
	require.ErrorIs(t, err, ErrInUse)
	assert.ErrorContains(t, err, path)

	require.NoError(t, first.Close())
	_, err = first.StartRedis(t.Context())
	assert.ErrorContains(t, err, "closed")
	open(t, path)
}

func TestUnusablePaths(t *testing.T) {
	t.Parallel()
	_, err := OpenDataDir("")
	assert.ErrorContains(t, err, "the path is empty")

	file := closedFolder(t, "file")
	require.NoError(t, os.WriteFile(file, nil, 0o600))
	_, err = OpenDataDir(file)
	assert.ErrorContains(t, err, "not a directory")
}

func TestPrivateDirRefusesALink(t *testing.T) {
	t.Parallel()
	target, link := t.TempDir(), closedFolder(t, "link")
	require.NoError(t, os.Chmod(target, 0o755))
	require.NoError(t, os.Symlink(target, link))
	assert.ErrorContains(t, makePrivateDir(link), "is not a folder")
	assert.EqualValues(t, 0o755, permissions(t, target))
}

func TestDefaultDataDir(t *testing.T) {
	t.Setenv("HOME", "/home/operator")
	t.Setenv("XDG_DATA_HOME", "/srv/data")
	path, err := DefaultDataDir()
	require.NoError(t, err)
	assert.Equal(t, "/srv/data/toolgate", path)

	t.Setenv("XDG_DATA_HOME", "relative")
	path, err = DefaultDataDir()
	require.NoError(t, err)
	assert.Regexp(t, "^/home/operator/.+/toolgate$", path)

	t.Setenv("HOME", "")
	_, err = DefaultDataDir()
	assert.ErrorContains(t, err, "--data")
}

func TestSecretKeyIsMadeOnce(t *testing.T) {
	t.Parallel()
	dir := open(t, t.TempDir())
	path := filepath.Join(dir.Path(), keyFile)
	require.NoError(t, os.WriteFile(path+".new", []byte("half a ke"), 0o644))

	key, err := dir.SecretKey()
	require.NoError(t, err)
	_, err = secret.ParseKey(key)
	require.NoError(t, err)
	assert.Equal(t, privateFile, permissions(t, path))

	require.NoError(t, dir.Close())
	again, err := open(t, dir.Path()).SecretKey()
	require.NoError(t, err)
	assert.Equal(t, key, again)
}

func TestSecretKeyIsNeverReplaced(t *testing.T) {
	t.Parallel()
	dir := open(t, t.TempDir())
	path := filepath.Join(dir.Path(), keyFile)
	require.NoError(t, os.MkdirAll(filepath.Join(dir.Path(), clusterDir), privateDir))

	_, err := dir.SecretKey()
	assert.ErrorContains(t, err, "needs its old key")
	assert.NoFileExists(t, path)

	require.NoError(t, os.WriteFile(path, nil, privateFile))
	_, err = dir.SecretKey()
	assert.ErrorContains(t, err, "is damaged")
}
