package secret

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestASealedValueOpensOnlyForItsKeyPurposeAndOwner(t *testing.T) {
	keys, err := ParseKey(GenerateKey())
	require.NoError(t, err)
	otherKeys, err := ParseKey(GenerateKey())
	require.NoError(t, err)
	sealer, owner := keys.Sealer(AgentSessions), []byte("owner")

	sealed := sealer.Seal([]byte("plain"), owner)
	assert.NotContains(t, string(sealed), "plain")
	opened, err := sealer.Open(sealed, owner)
	require.NoError(t, err)
	assert.Equal(t, "plain", string(opened))

	for name, open := range map[string]func() ([]byte, error){
		"owner":   func() ([]byte, error) { return sealer.Open(sealed, []byte("other")) },
		"purpose": func() ([]byte, error) { return keys.Sealer(UpstreamCredentials).Open(sealed, owner) },
		"key":     func() ([]byte, error) { return otherKeys.Sealer(AgentSessions).Open(sealed, owner) },
		"cut":     func() ([]byte, error) { return sealer.Open(sealed[:len(sealed)-1], owner) },
		"empty":   func() ([]byte, error) { return sealer.Open(nil, owner) },
	} {
		_, err := open()
		assert.ErrorIs(t, err, ErrUnsealable, name)
	}
}

func TestParseKey(t *testing.T) {
	standard, err := ParseKey("+/+/+/+/+/+/+/+/+/+/+/+/+/+/+/+/+/+/+/+/+/8=\n")
	require.NoError(t, err)
	urlSafe, err := ParseKey("-_-_-_-_-_-_-_-_-_-_-_-_-_-_-_-_-_-_-_-_-_8")
	require.NoError(t, err)
	assert.Equal(t, standard.Keys(LoginTokens), urlSafe.Keys(LoginTokens))

	for _, bad := range []string{"", "c2hvcnQ=", "not base64!", GenerateKey() + GenerateKey(), GenerateKey() + ",c2hvcnQ=", "# only a comment"} {
		_, err := ParseKey(bad)
		assert.ErrorContains(t, err, "32 bytes", bad)
	}
}
