package syntax

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWideMapsAreParsedInPieces(t *testing.T) {
	doc := Document{Text: "version: 1\ntools:\n" + strings.Repeat("  t:\n    action: allow\n    reason: x\n", 1000)}
	tokens, err := doc.scan()
	require.NoError(t, err)
	pieces, err := cutIntoPieces(tokens)
	require.NoError(t, err)
	assert.Len(t, pieces, 1001)
}
