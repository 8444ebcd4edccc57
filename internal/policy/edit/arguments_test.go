package edit

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestConstraintsAreEditedInPlace(t *testing.T) {
	added, err := Apply([]byte("default: allow # for now\ntools: {a: deny}\n"), Edits{
		ValidateArguments: new(true), Arguments: map[string][]byte{"force": []byte(`false`), "size": []byte(`{"minimum":-1}`)},
	})
	require.NoError(t, err)
	const start = "default: allow # for now\nvalidate_arguments: true\ntools: {a: deny}\narguments:\n"
	assert.Equal(t, start+"  force: false\n  size:\n    minimum: -1\n", string(added))

	removed, err := Apply(added, Edits{Arguments: map[string][]byte{"size": nil}})
	require.NoError(t, err)
	assert.Equal(t, start+"  force: false\n", string(removed))
	_, err = Apply(removed, Edits{Arguments: map[string][]byte{"force": nil}})
	assert.NoError(t, err)
	_, err = Apply(added, Edits{Arguments: map[string][]byte{"size": []byte(`{"minimun":1}`)}})
	assert.ErrorContains(t, err, `did you mean "minimum"?`)
}
