package proxy

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestInspectTakesNullInAListForNothing(t *testing.T) {
	f := newFixture(t, "default: allow\nhide: [delete_vm]")
	const refused = `{"id":1,"result":null,"error":{"code":1}}`
	for reply, want := range map[string]string{
		`{"id":1,"result":{"tools":null}}`: `{"id":1,"result":{"tools":[]}}`,
		`{"id":1,"error":null,"result":{"nextCursor":null,"tools":[` + listVMs + `,` + deleteVM + `]}}`: `{"id":1,"result":{"tools":[` + listVMs + `]}}`,
		refused: refused,
	} {
		seen, err := f.inspect(listTools, reply)
		require.NoError(t, err, reply)
		assert.Equal(t, want, seen)
	}
	_, err := f.inspect(listTools, `{"id":1,"result":{"tools":null,"Tools":[`+deleteVM+`]}}`)
	assert.ErrorIs(t, err, errUnreadable)
}
