package e2e

import (
	"compress/gzip"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAHiddenToolNeverShows(t *testing.T) {
	const list = `{"jsonrpc":"2.0","id":1,"result":{"tools":` + proxmoxTools + `}}`
	visible := []string{"pve_list_vms", "pve_delete_vm"}
	answer := func(upstream *recorder, status int, contentType, body string) {
		upstream.on("tools/list", func(w http.ResponseWriter, _ received) {
			w.Header().Set("Content-Type", contentType)
			w.WriteHeader(status)
			_, _ = io.WriteString(w, body)
		})
	}

	const ownList = "a toolset lists what the last scan found, in one page, and asks no server"
	exempt := serverOnly{"gzip": ownList, "an emptied page keeps its cursor, and the scope turns private": ownList, "replies that cannot be trusted": ownList}
	atBothURLs(t, guardedPolicy, exempt, map[string]func(*testing.T, *agent, *recorder){
		"gzip": func(t *testing.T, a *agent, upstream *recorder) {
			upstream.on("tools/list", func(w http.ResponseWriter, _ received) {
				w.Header().Set("Content-Type", "application/json")
				w.Header().Set("Content-Encoding", "gzip")
				compressed := gzip.NewWriter(w)
				_, _ = io.WriteString(compressed, list)
				_ = compressed.Close()
			})
			reply := a.post(listTools, "Accept-Encoding", "gzip, br")
			assert.Equal(t, visible, reply.message().toolNames())
			assert.Empty(t, reply.header.Get("Content-Encoding"))
			assert.Equal(t, strconv.Itoa(len(reply.body)), reply.header.Get("Content-Length"))
			assert.Empty(t, upstream.requests("tools/list")[0].Header.Get("Accept-Encoding"))
		},
		"every framing, also resumed": func(t *testing.T, a *agent, upstream *recorder) {
			split := strings.Replace(list, `"result":`, "\ndata:\"result\":\ndata: ", 1)
			for _, framed := range []string{
				event(`{"jsonrpc":"2.0","method":"notifications/message","params":{}}`) + event(list),
				"id: 1\ndata:\n\n: comment\nid: 2\ndata:" + split + "\n\n",
				"\uFEFFdata:" + list + "\r\n\r\n",
				"data: " + strings.ReplaceAll(split, "\n", "\r") + "\r\r",
				"data: " + strings.Replace(list, `"tools"`, `"\u0074ools"`, 1) + "\n\n",
			} {
				script := func(w http.ResponseWriter, _ received) { writeStream(w, framed) }
				upstream.on("tools/list", script)
				upstream.on(http.MethodGet, script)
				assert.ElementsMatch(t, visible, a.post(listTools).message().toolNames(), framed)
				assert.Equal(t, visible, a.resume("1").message().toolNames(), framed)
			}
			for _, disguised := range []string{strings.Replace(list, `"tools":`, `"Tools":`, 1), strings.Replace(list, `"tools":`, `"content":[],"tools":`, 1)} {
				upstream.on(http.MethodGet, func(w http.ResponseWriter, _ received) { writeStream(w, event(disguised)) })
				assert.NotContains(t, a.resume("1").body, "pve_migrate_vm")
			}
			assert.Equal(t, "1", upstream.requests(http.MethodGet)[0].Header.Get("Last-Event-ID"))
		},
		"a list that Toolgate asked for is not replayed to the agent": func(t *testing.T, a *agent, upstream *recorder) {
			askDuringCalls(upstream, `{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}`)
			if a.post(callOf("pve_list_vms", "{}")); !a.viaToolset {
				assert.Empty(t, upstream.requests("tools/list"), "here it is for the agent to ask")
				return
			}
			eventually(t, "the change is looked at", func() bool { return len(upstream.requests("tools/list")) > 0 })
			upstream.on(http.MethodGet, func(w http.ResponseWriter, _ received) {
				writeStream(w, event(upstream.requests("tools/list")[0].result(`{"tools":`+proxmoxTools+`}`)))
			})
			assert.NotContains(t, a.resume("1").expect(http.StatusOK).body, "pve_", "it has tools that the toolset may leave out")
		},
		"a list sent down the wrong stream": func(t *testing.T, a *agent, upstream *recorder) {
			upstream.on("completion/complete", func(w http.ResponseWriter, _ received) { writeStream(w, event(list)) })
			assert.Equal(t, visible, a.post(a.complete()).message().toolNames())
		},
		"an emptied page keeps its cursor, and the scope turns private": func(t *testing.T, a *agent, upstream *recorder) {
			answer(upstream, http.StatusOK, "application/json",
				`{"jsonrpc":"2.0","id":1,"result":{"tools":[{"name":"pve_migrate_vm"}],"nextCursor":"p3","cacheScope":"public","ttlMs":5}}`)
			const second = `{"jsonrpc":"2.0","id":1,"method":"tools/list","params":{"cursor":"p2"}}`
			assert.Equal(t, `{"jsonrpc":"2.0","id":1,"result":{"tools":[],"nextCursor":"p3","cacheScope":"private","ttlMs":5}}`, a.post(second).body)
			assert.Equal(t, second, upstream.requests("tools/list")[0].body)
		},
		"replies that cannot be trusted": func(t *testing.T, a *agent, upstream *recorder) {
			for _, reply := range []struct {
				status            int
				contentType, body string
			}{
				{500, "application/json", list},
				{500, "text/plain", list},
				{400, "text/plain", list[:len(list)-1]},
				{200, "application/json", list[:len(list)-1]},
				{200, "application/json", "[" + list + "]"},
				{200, "application/json", strings.Replace(list, `"tools":`, `"tools":[],"Tools":`, 1)},
				{200, "application/json", strings.Replace(list, `"tools":`, `"TOOLS":`, 1)},
				{200, "application/json", strings.Replace(list, `"result":`, `"result":{"tools":[]},"result":`, 1)},
				{200, "text/html", list},
				{200, "text/event-stream", event(list + ",")},
			} {
				answer(upstream, reply.status, reply.contentType, reply.body)
				got := a.post(listTools)
				assert.NotEqual(t, http.StatusOK, got.status, reply)
				assert.NotContains(t, got.body, "pve_migrate_vm", reply)
			}
			answer(upstream, 200, "application/json", strings.Replace(list, `"name":"pve_migrate_vm"`, `"name":"ok","Name":"pve_migrate_vm"`, 1))
			assert.Equal(t, visible, a.post(listTools).message().toolNames())
			assert.Len(t, upstream.requests("tools/list"), 11)
		},
		"a policy that changes the list is announced": func(t *testing.T, a *agent, upstream *recorder) {
			const acknowledged = `{"jsonrpc":"2.0","method":"notifications/subscriptions/acknowledged","params":{"_meta":{"io.modelcontextprotocol/subscriptionId":"sub"},"notifications":{}}}`
			quiet, _ := holdOpen()
			acknowledging, _ := holdOpen(event(acknowledged))
			upstream.on(http.MethodGet, quiet)
			upstream.on("subscriptions/listen", acknowledging)
			subscribe := func(filter string) *stream {
				return a.on(1).listen(http.MethodPost, `{"jsonrpc":"2.0","id":"sub","method":"subscriptions/listen","params":{`+either(a, "", statelessMeta+",")+`"notifications":{"`+filter+`":true}}}`)
			}
			older, subscribed, other := a.listen(http.MethodGet, ""), subscribe("toolsListChanged"), subscribe("promptsListChanged")
			assert.Contains(t, string(subscribed.next().Params), `"notifications":{"toolsListChanged":true}`)
			assert.Contains(t, string(other.next().Params), either(a, `"notifications":{}`, `"notifications":{"promptsListChanged":true}`))

			a.setPolicy(a.server, "default: deny\nhide: [pve_migrate_vm]") // the same list
			a.settle()
			a.setPolicy(a.server, "default: deny\nhide: [pve_delete_vm]")
			assert.Equal(t, rpcMessage{Method: "notifications/tools/list_changed"}, older.next())
			assert.Equal(t, rpcMessage{
				Method: "notifications/tools/list_changed",
				Params: []byte(`{"_meta":{"io.modelcontextprotocol/subscriptionId":"sub"}}`),
			}, subscribed.next())
			assert.Equal(t, []string{"pve_list_vms", "pve_migrate_vm"}, a.post(listTools).message().toolNames())

			a.rest(http.MethodDelete, "O/agents/"+a.name, "").expect(http.StatusNoContent)
			assert.NotContains(t, older.rest()+subscribed.rest()+other.rest(), either(a, "list_changed", "tools/list_changed"))
		},
	})
}
