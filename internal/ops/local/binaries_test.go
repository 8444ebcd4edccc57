package local

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// binDir holds scripts under the given names that print output.
func binDir(t *testing.T, output string, names ...string) string {
	t.Helper()
	dir := t.TempDir()
	for _, name := range names {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\necho '"+output+"'\n"), 0o755))
	}
	return dir
}

func TestFindPostgresMatchesTheData(t *testing.T) {
	clientOnly := binDir(t, "initdb (PostgreSQL) 18.0", "initdb")
	newer := binDir(t, "postgres (PostgreSQL) 17beta1", "postgres", "initdb")
	older := binDir(t, "postgres (PostgreSQL) 15.4 (Debian 15.4-1)", "postgres", "initdb")
	dirs := []string{clientOnly, newer, older}

	for major, want := range map[int]string{anyMajor: newer, 17: newer, 15: older} {
		found, err := findPostgres(t.Context(), nil, dirs, major)
		require.NoError(t, err)
		assert.Equal(t, want, found)
	}

	t.Setenv("PATH", binDir(t, "", "apt-get"))
	_, err := findPostgres(t.Context(), nil, dirs, 16)
	assert.ErrorContains(t, err, "written by version 16")
	assert.ErrorContains(t, err, newer+"/postgres is version 17")
	assert.ErrorContains(t, err, "apt-get install postgresql-16")
}

func TestValkeyServes(t *testing.T) {
	dir := binDir(t, "", "valkey-server")
	found, err := findRedis([]string{t.TempDir(), dir})
	require.NoError(t, err)
	assert.Equal(t, filepath.Join(dir, "valkey-server"), found)
}

func TestMissingBinaryNamesTheInstallCommand(t *testing.T) {
	for _, system := range []struct{ manager, postgres, redis string }{
		{"apt-get", "apt-get install postgresql", "apt-get install redis-server"},
		{"dnf", "dnf install postgresql-server", "dnf install redis"},
		{"brew", "brew install postgresql@17", "brew install redis"},
	} {
		t.Setenv("PATH", binDir(t, "", system.manager))
		_, err := findPostgres(t.Context(), nil, nil, anyMajor)
		assert.Regexp(t, "install it with: (sudo )?"+system.postgres+"$", err)
		_, err = findRedis(nil)
		assert.Regexp(t, "install it with: (sudo )?"+system.redis+"$", err)
	}
}
