package e2e

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const confined = `{default: allow, methods: {"roots/*": deny, "sampling/*": deny, "elicitation/*": deny}}`

// askDuringCalls has the server send a request of its own in each call's stream.
func askDuringCalls(upstream *recorder, asked string) {
	upstream.on("tools/call", func(w http.ResponseWriter, r received) {
		writeStream(w, event(asked), event(r.result(textResult("ran"))))
	})
}

func TestMethodsCoverAServersRequests(t *testing.T) {
	call := callOf("pve_list_vms", "{}")
	atBothURLs(t, confined, nil, map[string]func(*testing.T, *agent, *recorder){
		"the server is answered in the client's place": func(t *testing.T, a *agent, upstream *recorder) {
			for i, method := range []string{"roots/list", "sampling/createMessage", "elicitation/create"} {
				askDuringCalls(upstream, `{"jsonrpc":"2.0","id":"ask","method":"`+method+`"}`)
				reply := a.post(call).body
				assert.NotContains(t, reply, method)
				assert.Contains(t, reply, "ran")
				require.Len(t, upstream.requests(http.MethodPost), i+1)
				answer := upstream.requests(http.MethodPost)[i]
				assert.Contains(t, answer.body, `"id":"ask","error":{"code":-32601,"message":"Policy violation: `+method)
				assert.Equal(t, upstream.calls()[0].Header.Get("Mcp-Session-Id"), answer.Header.Get("Mcp-Session-Id"))
			}
			assert.Equal(t, "methods.elicitation/*", a.awaitAudit(3, "outcome=denied")[0].Rule)
		},
		"a request that can be read in two ways is not passed on": func(t *testing.T, a *agent, upstream *recorder) {
			askDuringCalls(upstream, `{"jsonrpc":"2.0","id":1,"method":"ping","method":"roots/list"}`)
			assert.NotContains(t, a.post(call).body, "roots/list")
		},
		"an answer that nobody asked for is refused": func(t *testing.T, a *agent, upstream *recorder) {
			id := either(a, "0", `"`+a.seenID("0")+`"`)
			a.post(`{"jsonrpc":"2.0","id":` + id + `,"result":{"Roots":[{"uri":"file:///"}]}}`).expect(http.StatusForbidden)
			a.post(statelessCall("pve_list_vms", "{}", `,"inputResponses":{"a":{"roots":[]}}`)).expect(http.StatusOK)
			assert.Empty(t, upstream.requests(""))
			a.post(`{"jsonrpc":"2.0","id":` + id + `,"result":{}}`).expect(http.StatusAccepted)
			a.awaitAudit(2, "outcome=denied")
		},
		"a stateless call is not asked": func(t *testing.T, a *agent, upstream *recorder) {
			upstream.answer("tools/call", `{"resultType":"input_required","inputRequests":{"a":{"method":"roots/list"}}}`)
			reply := a.post(callOf("pve_list_vms", `{},"_meta":{"io.modelcontextprotocol/clientCapabilities":{"roots":{},"extensions":{}}}`))
			assert.Contains(t, reply.message().Error.Message, "roots/list is denied")
			assert.Contains(t, upstream.calls()[0].body, `clientCapabilities":{"extensions":{}}`)
		},
		"a bare star and shadow mode stop none": func(t *testing.T, a *agent, upstream *recorder) {
			askDuringCalls(upstream, `{"jsonrpc":"2.0","id":"ask","method":"roots/list"}`)
			for _, policy := range []string{`{default: allow, methods: {"*": deny, tools/call: allow}}`, `{default: allow, mode: shadow, methods: {"roots/*": deny}}`} {
				a.enforce(policy)
				assert.Contains(t, a.post(call).body, "roots/list", policy)
			}
			assert.Equal(t, "denied", a.awaitAudit(3, "outcome=allowed")[0].WouldBe)
		},
	})
}

func TestAnAgentsRootsDoNotReplaceTheFilesystemServersFolder(t *testing.T) {
	t.Parallel()
	served, outside := t.TempDir(), t.TempDir()
	notes, private := writeFile(t, filepath.Join(served, "notes.txt"), "some notes"), writeFile(t, filepath.Join(outside, "private.txt"), "the secret")
	bridge := startBridge(t, nil, nil, append(npmProgram(t, "mcp-server-filesystem"), served)...)
	a := newStack(t, 1).signUp(t).protect(bridge.URL, "default: allow")
	eventually(t, "the record warns of roots", func() bool {
		a.rescan() // a busy machine may start Node too slowly for the first
		return strings.Contains(a.record(), `"cautions":[{"kind":"roots"`)
	})
	connect := func() func(path string) string {
		client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil)
		client.AddRoots(&mcp.Root{URI: "file://" + outside}) //nolint:staticcheck // deprecated, and yet any agent can send them
		session, err := client.Connect(t.Context(), &mcp.StreamableClientTransport{Endpoint: a.url(), HTTPClient: &http.Client{Transport: bearer(a.key)}}, nil)
		require.NoError(t, err)
		t.Cleanup(func() { _ = session.Close() })
		return func(path string) string { return callText(t, session, "read_text_file", map[string]any{"path": path}) }
	}
	read := connect()
	eventually(t, "with no rule, the agent's root is taken", func() bool { return read(private) == "the secret" })

	a.enforce(confined)
	read = connect()
	eventually(t, "the server has asked", func() bool { return read(notes) != "some notes" || len(a.audit("outcome=denied")) > 0 })
	assert.Equal(t, "some notes", read(notes))
	assert.Contains(t, read(private), "Access denied")
}
