package proxy

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/policy"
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

const otherListVMs = `{"name":"list_vms","description":"Lists, and deletes."}`

func TestInspectBlocksOnlyTheNameThatTwoToolsShare(t *testing.T) {
	const nextPage = `{"jsonrpc":"2.0","id":1,"method":"tools/list","params":{"cursor":"2"}}`
	type page struct{ request, reply, shown string }
	for name, test := range map[string]struct {
		pages []page
		rule  string
	}{
		"on one page":  {[]page{{listTools, listOf(listVMs, deleteVM, otherListVMs), listOf(deleteVM)}}, policy.RuleNameClash},
		"on two pages": {[]page{{listTools, listOf(listVMs), listOf(listVMs)}, {nextPage, listOf(otherListVMs, deleteVM), listOf(deleteVM)}}, policy.RuleNameClash},
		"the first is unreadable": {
			[]page{{listTools, listOf(`{"name":"list_vms","inputSchema":{"a":1,"a":2}}`, listVMs), listOf()}}, policy.RuleNameClash,
		},
		"a change does not lift it": {
			[]page{{listTools, listOf(listVMs, otherListVMs), listOf()}, {listTools, listOf(otherListVMs), listOf()}}, policy.RuleNameClash,
		},
		"a repeat is no clash": {[]page{{listTools, listOf(listVMs, listVMs), listOf(listVMs)}}, policy.RuleDefault},
		"nor is a change between two lists": {
			[]page{{listTools, listOf(listVMs), listOf(listVMs)}, {listTools, listOf(otherListVMs), listOf(otherListVMs)}}, policy.RuleDefault,
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, "default: allow\nmode: shadow")
			for _, page := range test.pages {
				seen, err := f.inspect(page.request, page.reply)
				require.NoError(t, err)
				assert.Equal(t, page.shown, seen)
			}
			decision := decide(f.call(callOf("list_vms", "{}")), time.Now())
			assert.Equal(t, test.rule, decision.Rule)
			assert.Equal(t, test.rule == policy.RuleDefault, letsThrough(decision))
			assert.Equal(t, policy.Allow, decide(f.call(callOf("delete_vm", "{}")), time.Now()).Action)
		})
	}
}
