package e2e

import (
	"encoding/base64"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const guardedPolicy = "default: allow\nhide: [pve_migrate_vm]\ntools: {pve_delete_vm: deny}\nmethods: {resources/read: deny}"

func TestAForbiddenCallNeverGetsThrough(t *testing.T) {
	deleteVM := callOf("pve_delete_vm", `{"vmid":100}`)
	atBothURLs(t, guardedPolicy, nil, map[string]func(*testing.T, *agent, *recorder){
		"bodies with two readings": func(t *testing.T, a *agent, upstream *recorder) {
			bodies := []string{
				`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"pve_list_vms","Name":"pve_delete_vm"}}`,
				`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"pve_list_vms","name":"pve_delete_vm"}}`,
				`{"jsonrpc":"2.0","id":1,"method":"ping","METHOD":"tools/call","params":{"name":"pve_delete_vm"}}`,
				`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":["pve_delete_vm"]}`,
				`{"jsonrpc":"2.0","method":"tools/call","params":{"name":"pve_delete_vm"}}`,
				callOf("pve_list_vms", `{"a":[{"vmid":1,"vmid":2}]}`),
				callOf("pve_list_vms", `{"n":1e999}`),
				callOf("pve_list_vms", strings.Repeat(`{"a":`, 127)+"1"+strings.Repeat("}", 127)),
				strings.Replace(deleteVM, "tools/call", "Tools/Call", 1),
				strings.Replace(deleteVM, "tools/call", "tools/call ", 1),
				callOf("pve_list_vms", "{}") + deleteVM,
			}
			for _, body := range bodies {
				assert.Equal(t, http.StatusBadRequest, a.post(body).status, body)
			}
			a.awaitAudit(len(bodies), "outcome=invalid")
			assert.Empty(t, upstream.requests(""))
		},
		"a batch": func(t *testing.T, a *agent, upstream *recorder) {
			refused := a.post(" [" + deleteVM + "]").expect(http.StatusBadRequest).message().Error
			assert.Equal(t, -32600, refused.Code)
			assert.Contains(t, refused.Message, "one message a request")
			assert.Empty(t, upstream.requests(""))
		},
		"an oversized body": func(t *testing.T, a *agent, upstream *recorder) {
			refused := a.post(callOf("pve_list_vms", `{"a":"`+strings.Repeat("x", 16<<20)+`"}`))
			assert.Contains(t, refused.expect(http.StatusRequestEntityTooLarge).body, "TOOLGATE_MAX_REQUEST_BYTES")
			assert.Empty(t, upstream.requests(""))
		},
		"other content types": func(t *testing.T, a *agent, upstream *recorder) {
			a.post(deleteVM, "Content-Type", "text/plain").expect(http.StatusUnsupportedMediaType)
			a.post(deleteVM, "Content-Type", "").expect(http.StatusUnsupportedMediaType)
			a.post(deleteVM, "Content-Encoding", "gzip").expect(http.StatusUnsupportedMediaType)
			assert.Equal(t, "denied", a.post(deleteVM, "Content-Type", "Application/JSON; charset=utf-8").message().outcome())
			assert.Empty(t, upstream.requests(""))

			a.post(callOf("pve_list_vms", "{}"), "Content-Type", "application/json; charset=utf-7")
			assert.Equal(t, "application/json", upstream.calls()[0].Header.Get("Content-Type"), "the server decodes it as we did")
		},
		"a body on GET or DELETE": func(t *testing.T, a *agent, upstream *recorder) {
			for _, method := range []string{http.MethodGet, http.MethodDelete} {
				resp, err := open(t, method, a.url()+"?method=tools/call", deleteVM, a.headers()...)
				require.NoError(t, err)
				eventually(t, "it reaches the server", func() bool { return len(upstream.requests(method)) > 0 })
				require.NoError(t, resp.Body.Close())
				seen := upstream.requests(method)[0]
				assert.Equal(t, []string{"", "/mcp"}, []string{seen.body, seen.RequestURI})
			}
		},
		"headers that differ from the body": func(t *testing.T, a *agent, upstream *recorder) {
			encoded := func(name string) string { return "=?base64?" + base64.StdEncoding.EncodeToString([]byte(name)) + "?=" }
			listVMs := callOf("pve_list_vms", "{}")
			for _, header := range [][]string{{"Mcp-Method", "tools/list"}, {"Mcp-Name", "pve_delete_vm"}, {"Mcp-Name", encoded("pve_delete_vm")}, {"Mcp-Name", "=?base64?!?="}} {
				assert.Equal(t, -32020, a.post(listVMs, header...).expect(http.StatusBadRequest).message().Error.Code, header)
			}
			a.post(deleteVM, "Mcp-Name", "pve_list_vms").expect(http.StatusBadRequest)
			assert.Empty(t, upstream.requests(""))
			assert.Equal(t, "allowed", a.post(listVMs, "Mcp-Method", "tools/call", "Mcp-Name", encoded("pve_list_vms")).message().outcome())
		},
		"a hidden tool, or another spelling of a known one": func(t *testing.T, a *agent, upstream *recorder) {
			for _, tool := range []string{"pve_migrate_vm", "PVE_Delete_VM", "pve_delete_vm ", `pve_delete\u200b_vm`} {
				refused := a.post(callOf(tool, "{}")).expect(http.StatusOK).message().Error
				assert.Equal(t, -32602, refused.Code, tool)
				assert.Contains(t, refused.Message, "Unknown tool")
			}
			assert.Empty(t, upstream.requests(""))
		},
		"a hidden tool is refused as one that does not exist is": func(t *testing.T, a *agent, _ *recorder) {
			compare := func(more string) {
				hidden, absent := a.post(callOf("pve_migrate_vm", "{}"+more)).message(), a.post(callOf("pve_imagine_vm", "{}"+more)).message()
				assert.Equal(t, strings.ReplaceAll(absent.outcome(), "imagine", "migrate"), hidden.outcome(), more)
			}
			compare(withState("forged") + "," + statelessMeta)
			compare(`,"_meta":{"io.modelcontextprotocol/related-task":{"taskId":"none"}}`)
			a.updateServer(`{"enabled":false}`)
			compare("")
		},
		"another agent's session": func(t *testing.T, a *agent, upstream *recorder) {
			thief := a.newAgent(a.server)
			thief.session = a.session
			for _, method := range []string{http.MethodPost, http.MethodGet, http.MethodDelete} {
				send(t, method, a.url(), listTools, thief.headers()...).expect(http.StatusNotFound)
			}
			assert.Empty(t, upstream.requests(""))
		},
		"a key revoked while its stream is open": func(t *testing.T, a *agent, upstream *recorder) {
			script, closed := holdOpen()
			upstream.on(http.MethodGet, script)
			listening := a.listenTo(upstream)
			a.settle() // an unrelated change leaves it open
			a.rest(http.MethodDelete, "O/agents/"+a.name, "").expect(http.StatusNoContent)
			assert.Empty(t, listening.rest())
			awaitSignal(t, "the upstream stream closes", closed)
		},
		"a foreign origin": func(t *testing.T, a *agent, upstream *recorder) {
			for _, origin := range []string{"https://evil.example", "null", "http://localhost.evil.example"} {
				a.post(listTools, "Origin", origin).expect(http.StatusForbidden)
			}
			rebound, err := http.NewRequestWithContext(t.Context(), http.MethodGet, a.url(), nil)
			assert.NoError(t, err)
			rebound.Host, rebound.Header = "evil.example", http.Header{"Origin": {"http://evil.example"}, "Authorization": {"Bearer " + a.key}}
			if resp, err := web.Do(rebound); assert.NoError(t, err) {
				assert.Equal(t, http.StatusForbidden, resp.StatusCode)
				assert.NoError(t, resp.Body.Close())
			}
			assert.Empty(t, upstream.requests(""))
			a.post(listTools, "Origin", "http://localhost:6274").expect(http.StatusOK)
		},
		"a method that we do not know is forwarded": func(t *testing.T, a *agent, upstream *recorder) {
			const body = `{"jsonrpc":"2.0","id":1,"method":"vendor/thing","params":{"x":1}}`
			if a.viaToolset {
				assert.Contains(t, a.post(body).message().Error.Message, "Use that server's own URL", "it names no member")
				assert.Empty(t, upstream.requests(""))
				return
			}
			assert.Equal(t, "no such method", a.post(body).message().Error.Message)
			assert.Equal(t, body, upstream.requests("vendor/thing")[0].body)
		},
		"a denied method": func(t *testing.T, a *agent, upstream *recorder) {
			for i, method := range []string{"resources/read", "Resources/Read "} {
				want := either(a, "Policy violation", []string{"Policy violation", "Method not found"}[i])
				refused := a.post(`{"jsonrpc":"2.0","id":1,"method":"` + method + `","params":{"uri":"` + a.seenURI("file:///a") + `"}}`).expect(http.StatusOK)
				assert.Contains(t, refused.message().Error.Message, want)
			}
			assert.Equal(t, "methods.resources/read", a.awaitAudit(either(a, 2, 1), "outcome=denied")[0].Rule)

			a.setPolicy(a.server, "default: allow\nmethods: {tools/call: deny}")
			a.settle()
			assert.Equal(t, "denied", a.outcome("pve_list_vms"))
			assert.Empty(t, upstream.requests(""))
		},
	})
}
