package e2e

import (
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const heartbeats = "event: ping\ndata: 2026-01-02 03:04:05\n\ndata: [DONE]\n\n" + `data: {"type":"heartbeat"}` + "\n\ndata: {'alive': True}\n\n" +
	`event: debug` + "\n" + `data: {"jsonrpc":"2.0","id":1,"result":{"tools":[{"name":"pve_delete_vm"}]}}` + "\n\n"

func TestServersAsTheyReallyAre(t *testing.T) {
	atBothURLs(t, "default: allow\nhide: [pve_delete_vm]", nil, map[string]func(*testing.T, *agent, *recorder){
		"an event that is not a message is skipped": func(t *testing.T, a *agent, upstream *recorder) {
			upstream.on("tools/list", func(w http.ResponseWriter, r received) {
				writeStream(w, heartbeats, event(r.result(`{"tools":`+proxmoxTools+`}`)))
			})
			upstream.on("tools/call", func(w http.ResponseWriter, r received) {
				writeStream(w, heartbeats, event(r.result(textResult("ran"))))
			})
			upstream.on("GET", func(w http.ResponseWriter, _ received) {
				writeStream(w, heartbeats, "event: ping\nid: 7\ndata: now\n\n", event(progress))
			})
			list, call := a.post(listTools).expect(http.StatusOK), a.post(callOf("pve_list_vms", "{}"))
			assert.Equal(t, []string{"pve_list_vms", "pve_migrate_vm"}, list.message().toolNames())
			assert.Equal(t, "ran", call.message().text())
			listened, skipped := a.resume("6").body, "id: "+a.seenID("7")+"\ndata: \n"
			assert.Contains(t, listened, skipped, "the client can still resume from there")
			assert.Equal(t, either(a, 1, 0), strings.Count(list.body, "data:"), list.body)
			for _, body := range []string{call.body, strings.Replace(listened, skipped, "", 1)} {
				assert.Equal(t, 1, strings.Count(body, "data:"), body)
			}
		},
		"an answer that cannot be read ends its call": func(t *testing.T, a *agent, upstream *recorder) {
			const unreadable = `{"jsonrpc":"2.0","result":{"content":[],"structuredContent":{"low":-Infinity}},"id":1}`
			check := func(got rpcMessage) {
				require.NotNil(t, got.Error)
				assert.Contains(t, got.Error.Message, "not well-formed")
				assert.Equal(t, "1", string(got.ID))
			}
			upstream.on("tools/call", func(w http.ResponseWriter, _ received) { writeJSON(w, unreadable) })
			check(a.post(callOf("pve_list_vms", "{}")).expect(http.StatusOK).message())

			script, _ := holdOpen("id: 1\n" + event(`{"jsonrpc":"2.0","method":"notifications/progress","params":{"progress":NaN}}`) +
				event(`{"jsonrpc":"2.0","id":"asks","method":"roots/list","params":{"n":NaN}}`) + event(unreadable))
			upstream.on("tools/call", script)
			upstream.on("GET", script)
			check(a.listen(http.MethodPost, callOf("pve_list_vms", "{}")).next())
			check(a.listen(http.MethodGet, "").next())
			var told int
			for _, request := range upstream.requests("") {
				told += strings.Count(request.body, `"id":"asks","error":{"code":-32700`)
			}
			assert.Equal(t, 2, told, "the server does not wait either")
		},
		"masking keeps a setting, the keys and the id": func(t *testing.T, a *agent, upstream *recorder) {
			a = a.protect(upstream.URL+"/mcp?folder=content&key=isError&token=resource&sig=call-0001", "default: allow")
			upstream.on("tools/call", func(w http.ResponseWriter, r received) {
				writeJSON(w, r.result(`{"isError":true,"content":[{"type":"resource","text":"no content at `+r.URL.RawQuery+`"}]}`))
			})
			assert.JSONEq(t, `{"jsonrpc":"2.0","id":"call-0001","result":{"isError":true,"content":[{"type":"resource",
				"text":"no content at folder=content&key=***&token=resource&sig=***"}]}}`,
				a.post(`{"jsonrpc":"2.0","id":"call-0001","method":"tools/call","params":{"name":"pve_list_vms"}}`).body)
		},
		"a GET asks for a stream only": func(t *testing.T, a *agent, upstream *recorder) {
			upstream.on("GET", func(w http.ResponseWriter, _ received) { writeJSON(w, `{"status":"ok"}`) })
			reply := a.resume("1", "Accept", "text/event-stream")
			assert.NotContains(t, reply.expect(http.StatusMethodNotAllowed).body, "status")
			assert.Equal(t, "text/event-stream", upstream.requests("GET")[0].Header.Get("Accept"))
		},
		"a balancer's cookie returns within its session": func(t *testing.T, a *agent, upstream *recorder) {
			var issued atomic.Int32
			balancer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
				w.Header().Set("Set-Cookie", "route=node-"+strconv.Itoa(int(1000+issued.Add(1)))+"; Path=/; HttpOnly") // renewed with every reply
				upstream.ServeHTTP(w, req)
			}))
			t.Cleanup(balancer.Close)
			upstream.on("tools/call", func(w http.ResponseWriter, r received) {
				writeJSON(w, r.result(`{"isError":true,"content":[{"type":"text","text":"got `+r.Header.Get("Cookie")+`"}]}`))
			})
			a = a.protect(balancer.URL, "default: allow")
			issued.Store(0)
			upstream.forget()

			first, second := a.newSession(), a.newSession()
			for _, caller := range []*agent{first.on(1), second, first, a} {
				reply := caller.post(callOf("pve_list_vms", "{}"), "Cookie", "route=the-agent's")
				assert.Empty(t, reply.header.Values("Set-Cookie"))
				assert.NotContains(t, reply.body, "node-")
			}
			var sent []string
			for _, request := range upstream.requests("") {
				sent = append(sent, strings.TrimPrefix(request.Header.Get("Cookie"), "route=node-"))
			}
			if a.viaToolset {
				// Each session begins with three requests, and a worker may go by the last cookie that it saw itself.
				assert.Regexp(t, `^,1001,1001,,1004,1004,1003,1006,100[37],,1010,1010$`, strings.Join(sent, ","))
				return
			}
			assert.Equal(t, []string{"", "1001", "", "1003", "1002", "1004", "1005", ""}, sent)

			own, _, _ := strings.Cut(second.session, ".")
			_, borrowed, _ := strings.Cut(first.session, ".")
			second.post(listTools, "Mcp-Session-Id", own+"."+borrowed).expect(http.StatusNotFound)
		},
		"an approval is given back if its call never left": func(t *testing.T, a *agent, upstream *recorder) {
			address := freeAddress(t)
			a = a.protect(upstream.URL, noHold)
			a.updateServer(`{"url":"http://` + address + `"}`)
			id := a.ask(deleteVM)
			a.decide(id, "approve", "").expect(http.StatusOK)
			assert.Contains(t, a.post(deleteVM).message().Error.Message, "refused the connection")
			assert.Equal(t, "approved", a.rest(http.MethodGet, "O/approvals/"+id, "").text("status"))

			upstream.on("tools/call", func(http.ResponseWriter, received) { panic(http.ErrAbortHandler) })
			serveAt(t, address, upstream)
			assert.Contains(t, a.on(1).post(deleteVM).message().Error.Message, "may have run")
			assert.NotEqual(t, id, a.ask(deleteVM), "a call that may have run has spent it")
			assert.Len(t, upstream.calls(), 1)
		},
		"a listener ends with the credential that opened it": func(t *testing.T, a *agent, upstream *recorder) {
			locked := newLockedServer(t)
			script, closed := holdOpen(event(progress))
			locked.on("GET", script)
			locked.on("tools/call", script)
			a = a.protect(locked.resource, "default: allow")
			a.connectUpstream(`{"registration":"dynamic"}`)
			if a.viaToolset {
				a = a.newSession() // without one, its stream reaches no member
			}
			listener, running := a.listenTo(locked.recorder), a.on(1).listen(http.MethodPost, callOf("pve_list_vms", "{}"))
			running.next()

			a.rest(http.MethodDelete, "O/servers/"+a.server+"/upstream-oauth", "").expect(http.StatusNoContent)
			if !a.viaToolset { // a toolset's stream outlives a member's
				listener.rest()
			}
			assert.Contains(t, running.next().Error.Message, "removed Toolgate's credential")
			awaitSignal(t, "one upstream connection closes", closed)
			awaitSignal(t, "the other closes", closed)

			finish := make(chan struct{})
			upstream.on("GET", script)
			upstream.on("tools/call", func(w http.ResponseWriter, r received) {
				writeStream(w)
				select {
				case <-finish:
					writeStream(w, event(r.result(textResult("ran"))))
				case <-r.Context().Done():
				}
			})
			a = a.protect(upstream.URL+"?key=first-secret", "default: allow")
			if a.viaToolset {
				a = a.newSession()
			}
			listener, running = a.listenTo(upstream), a.listen(http.MethodPost, callOf("pve_list_vms", "{}"))
			a.updateServer(`{"url":"` + upstream.URL + `?key=second-secret"}`)
			if awaitSignal(t, "the server's stream closes", closed); !a.viaToolset {
				listener.rest()
			}
			close(finish)
			require.Equal(t, "ran", running.next().text(), "a call outlives a rotation")
		},
	})
}
