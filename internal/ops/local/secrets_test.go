package local

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/secret"
)

func TestSecretsAreGeneratedOnceAndKept(t *testing.T) {
	ensure := func(s Secrets) (contents []string) {
		require.NoError(t, s.Ensure())
		for _, name := range []string{"toolgate/secret-key", "toolgate/database-url", "toolgate/redis-url"} {
			content, err := os.ReadFile(s.path(name))
			require.NoError(t, err)
			contents = append(contents, string(content))
		}
		return contents
	}
	s := Secrets{Dir: t.TempDir(), Postgres: "postgres:5432", Redis: "redis:6379"}
	first := ensure(s)
	assert.Equal(t, first, ensure(s))
	for i, other := range ensure(Secrets{Dir: t.TempDir(), Postgres: s.Postgres, Redis: s.Redis}) {
		assert.NotEqual(t, first[i], other)
	}

	s.Key = secret.GenerateKey()
	assert.ErrorContains(t, s.Ensure(), "holds another key")

	require.NoError(t, os.Remove(s.path("toolgate/secret-key")))
	s.Key = ""
	assert.ErrorContains(t, s.Ensure(), "the database needs its old key")
	s.Key = "short"
	assert.ErrorContains(t, s.Ensure(), "32 bytes")
	s.Key = first[0]
	assert.Equal(t, first, ensure(s))
}
