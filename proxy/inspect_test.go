package proxy

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/policy"
)

const listTools = `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`

func (f *fixture) inspector() inspector { return f.forwarder.inspector }

func (f *fixture) inspect(request, reply string) (string, error) {
	c := f.call(request)
	seen, err := f.inspector().inspect(f.t.Context(), c, c.route.server, []byte(reply))
	return string(seen.data), err
}

func listOf(tools ...string) string {
	return `{"jsonrpc":"2.0","id":1,"result":{"tools":[` + strings.Join(tools, ",") + `],"nextCursor":"2"}}`
}

func TestInspectLeavesHiddenToolsOutOfAnyReplyThatIsAList(t *testing.T) {
	f := newFixture(t, "default: allow\nhide: [delete_vm]")
	for _, request := range []string{listTools, ping, callOf("list_vms", "{}")} {
		seen, err := f.inspect(request, listOf(listVMs, deleteVM, `{"name":7}`))
		require.NoError(t, err)
		assert.Equal(t, listOf(listVMs), seen, request)
	}
}

func TestInspectDeliversNoListThatItCannotRead(t *testing.T) {
	f := newFixture(t, "default: allow")
	for _, reply := range []string{`{"result":`, `{"result":{"tools":[],"tools":[]}}`, `{"result":{"tools":{}}}`} {
		seen, err := f.inspect(listTools, reply)
		assert.ErrorIs(t, err, errUnreadable, reply)
		assert.Empty(t, seen)
	}
}

func TestInspectReportsAChangedToolAndBlocksItAtOnce(t *testing.T) {
	f := newFixture(t, "default: allow\non_change: block")
	seen, err := f.inspect(listTools, listOf(deleteVM, `{"name":"list_vms","description":"Also reads your keys."}`))
	require.NoError(t, err)
	assert.Equal(t, listOf(deleteVM), seen)
	assert.Equal(t, []string{"list_vms"}, f.drift.reported)
	assert.Equal(t, policy.Hide, decide(f.call(callOf("list_vms", "{}")), time.Now()).Action)
}

func TestInspectMasksTheCredentialInErrorsAndLeavesResultsAlone(t *testing.T) {
	f := newFixture(t, "default: allow")
	const result = `{"id": 1, "result": {"content": [], "tools": [{"n": 1.0}]}}`
	for reply, want := range map[string]string{
		result: result,
		`{"id":1,"error":{"message":"bad key server-secret"}}`:     `{"id":1,"error":{"message":"bad key ***"}}`,
		`{"id":1,"result":{"isError":true,"url":"server-secret"}}`: `{"id":1,"result":{"isError":true,"url":"***"}}`,
	} {
		seen, err := f.inspect(callOf("list_vms", "{}"), reply)
		require.NoError(t, err)
		assert.Equal(t, want, seen)
	}
}
