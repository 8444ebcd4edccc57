package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const progress = `{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":1,"progress":1}}`

func TestAGoodCallArrivesIntact(t *testing.T) {
	listVMs := callOf("pve_list_vms", "{}")
	atBothURLs(t, guardedPolicy, nil, map[string]func(*testing.T, *agent, *recorder){
		"numbers, ids and unknown fields": func(t *testing.T, a *agent, upstream *recorder) {
			const result = `{"content":[], "structuredContent":{"n":9007199254740993,"f":1.10}, "tools":[{"name":"pve_migrate_vm"}], "_meta":{"x":"\u00e9"}}`
			upstream.on("tools/call", func(w http.ResponseWriter, r received) { writeJSON(w, r.result(result)) })
			// A toolset writes the outer objects anew, so it keeps every value but not the space between them.
			spaced := func(text string) string { return either(a, text, strings.ReplaceAll(text, " ", "")) }
			for i, id := range []string{`0`, `"1"`, `9007199254740993`} {
				body := `{ "vendor":1, "jsonrpc":"2.0","id":` + id + `,"method":"tools/call","params":{"_meta":{"k":[]},"name":"pve_list_vms","arguments":{"n":9007199254740993}}}`
				assert.Equal(t, spaced(`{"jsonrpc":"2.0","id":`+id+`,"result":`+result+`}`), a.post(body).body)
				assert.Equal(t, spaced(body), upstream.calls()[i].body)
				for _, tool := range []string{"pve_delete_vm", "pve_migrate_vm"} {
					assert.Equal(t, id, string(a.post(strings.Replace(body, "pve_list_vms", tool, 1)).message().ID))
				}
			}
			const tools = `"tools":[{"name":"a","outputSchema":{"maximum":9007199254740993},"x":1}]`
			upstream.answer("tools/list", `{`+tools+`,"_meta":{"y":2}}`)
			a.rescan()
			assert.Equal(t, `{"jsonrpc":"2.0","id":1,"result":{`+tools+either(a, `,"_meta":{"y":2}`, "")+`}}`, a.post(listTools).body)
		},
		"which headers cross": func(t *testing.T, a *agent, upstream *recorder) {
			upstream.on("tools/call", func(w http.ResponseWriter, r received) {
				w.Header().Set("Set-Cookie", "upstream=1")
				w.Header().Set("Mcp-Session-Id", "raw-upstream-id")
				writeJSON(w, r.result(textResult("ok")))
			})
			reply := a.post(listVMs, "Mcp-Param-Region", "eu", "traceparent", "00-ab-cd-01", "Cookie", "client=1", "X-Forwarded-For", "10.0.0.1")
			seen := upstream.calls()[0]
			assert.Equal(t, []string{"eu", "00-ab-cd-01"}, []string{seen.Header.Get("Mcp-Param-Region"), seen.Header.Get("Traceparent")})
			assert.Equal(t, upstream.Listener.Addr().String(), seen.Host)
			for _, name := range []string{"Authorization", "Cookie", "X-Forwarded-For"} {
				assert.NotContains(t, seen.Header, name)
			}
			assert.NotContains(t, reply.header, "Set-Cookie")
			assert.NotContains(t, reply.header, "Mcp-Session-Id")
		},
		"two calls at once with one id": func(t *testing.T, a *agent, upstream *recorder) {
			a.scanTools(upstream, "first", "second")
			var bothArrived, callers sync.WaitGroup
			bothArrived.Add(2)
			upstream.on("tools/call", func(w http.ResponseWriter, r received) {
				bothArrived.Done()
				bothArrived.Wait()
				writeStream(w, event(r.result(textResult(r.Params.Name))))
			})
			for _, tool := range []string{"first", "second"} {
				callers.Go(func() { assert.Equal(t, tool, a.post(callOf(tool, "{}")).message().text()) })
			}
			callers.Wait()
			a.awaitAudit(1, "tool=first")
			a.awaitAudit(1, "tool=second")
		},
		"each event arrives before the next is sent": func(t *testing.T, a *agent, upstream *recorder) {
			const answer = `{"jsonrpc":"2.0","id":"s1","result":{"role":"assistant"}}`
			sawProgress, answered := make(chan struct{}), make(chan struct{})
			upstream.on(http.MethodPost, func(w http.ResponseWriter, _ received) {
				w.WriteHeader(http.StatusAccepted)
				close(answered)
			})
			upstream.on("tools/call", func(w http.ResponseWriter, r received) {
				writeStream(w, event(progress))
				<-sawProgress
				writeStream(w, event(`{"jsonrpc":"2.0","id":"s1","method":"sampling/createMessage","params":{}}`))
				<-answered
				writeStream(w, event(r.result(textResult("done"))))
			})
			call := a.listen(http.MethodPost, listVMs)
			assert.Equal(t, "notifications/progress", call.next().Method)
			close(sawProgress)
			asked := call.next()
			assert.Equal(t, "sampling/createMessage", asked.Method)
			a.on(1).post(strings.Replace(answer, `"s1"`, string(asked.ID), 1)).expect(http.StatusAccepted)
			assert.Equal(t, "done", call.next().text())
			assert.Equal(t, answer, upstream.requests(http.MethodPost)[0].body)
		},
		"8 MiB each way": func(t *testing.T, a *agent, upstream *recorder) {
			large := strings.Repeat("x", 8<<20)
			upstream.on("tools/call", func(w http.ResponseWriter, r received) { writeStream(w, event(r.result(textResult(large)))) })
			body := callOf("pve_list_vms", `{"a":"`+large+`"}`)
			assert.Len(t, a.post(body).message().text(), len(large))
			assert.Len(t, upstream.calls()[0].body, len(body))
		},
		"any Accept, and a trailing slash": func(t *testing.T, a *agent, upstream *recorder) {
			for _, streams := range []bool{false, true} {
				if streams {
					upstream.on("tools/call", func(w http.ResponseWriter, r received) {
						writeStream(w, event(progress), event(r.result(textResult("ok"))))
					})
				}
				for _, accept := range []string{"", "*/*", "application/json", "text/event-stream"} {
					for tool, want := range map[string]string{"pve_list_vms": "allowed", "pve_delete_vm": "denied"} {
						reply := send(t, http.MethodPost, a.url()+"/", callOf(tool, "{}"), a.headers("Accept", accept)...).expect(http.StatusOK)
						assert.Equal(t, want, reply.message().outcome())
						assert.Contains(t, reply.header.Get("Content-Type"), strings.Trim(accept, "*"))
					}
				}
			}
			for _, call := range upstream.calls() {
				assert.Equal(t, "application/json, text/event-stream", call.Header.Get("Accept"))
			}
		},
		"redirects": func(t *testing.T, a *agent, upstream *recorder) {
			redirect := func(to string, status int) {
				upstream.on("tools/call", func(w http.ResponseWriter, r received) {
					if r.URL.Path == "/mcp" {
						http.Redirect(w, r.Request, to, status)
						return
					}
					writeJSON(w, r.result(textResult("ok")))
				})
			}
			redirect("/mcp/", http.StatusTemporaryRedirect)
			assert.Equal(t, "allowed", a.outcome("pve_list_vms"))
			assert.Equal(t, []string{"/mcp/", listVMs}, []string{upstream.calls()[1].URL.Path, upstream.calls()[1].body})

			elsewhere := newRecorder(t)
			redirect(elsewhere.URL, http.StatusTemporaryRedirect)
			assert.Contains(t, a.outcome("pve_list_vms"), "it redirects")
			assert.Empty(t, elsewhere.requests(""))

			redirect("/mcp/", http.StatusSeeOther)
			assert.Contains(t, a.outcome("pve_list_vms"), "it redirects")
			assert.Len(t, upstream.requests(""), 4)
		},
		"the upstream lost its session": func(t *testing.T, a *agent, upstream *recorder) {
			a.post(a.complete())
			lost := upstream.requests("")[0].Header.Get("Mcp-Session-Id")
			for _, method := range []string{"tools/call", "ping"} {
				upstream.on(method, func(w http.ResponseWriter, r received) {
					if r.Header.Get("Mcp-Session-Id") == lost {
						http.NotFound(w, r.Request)
						return
					}
					writeJSON(w, r.result(textResult("ran")))
				})
			}
			if !a.viaToolset { // a toolset starts again by itself
				a.post(listVMs).expect(http.StatusNotFound)
				a = a.newSession()
			}
			assert.Equal(t, "allowed", a.outcome("pve_list_vms"))
			assert.Len(t, upstream.calls(), 2)
		},
		"a call that ran and ended in 404 is not repeated": func(t *testing.T, a *agent, upstream *recorder) {
			upstream.on("tools/call", func(w http.ResponseWriter, _ received) { http.Error(w, "no such VM", http.StatusNotFound) })
			a.post(listVMs).expect(either(a, http.StatusNotFound, http.StatusOK))
			assert.Len(t, upstream.calls(), 1)

			upstream.on("ping", func(w http.ResponseWriter, r received) {
				w.WriteHeader(http.StatusNotFound)
				writeJSON(w, `{"jsonrpc":"2.0","id":`+string(r.ID)+`,"error":{"code":-32601,"message":"no such method"}}`)
			})
			a.post(listVMs)
			assert.Len(t, upstream.calls(), 2, "nor by a server that knows no ping")
		},
		"a server with no route for GET keeps its session": func(t *testing.T, a *agent, upstream *recorder) {
			upstream.on(http.MethodGet, func(w http.ResponseWriter, r received) { http.NotFound(w, r.Request) })
			a.resume("1").expect(either(a, http.StatusNotFound, http.StatusMethodNotAllowed))
			assert.Equal(t, "allowed", a.outcome("pve_list_vms"))
			assert.Empty(t, upstream.requests("initialize"))
		},
		"the upstream refuses our credential": func(t *testing.T, a *agent, upstream *recorder) {
			for _, status := range []int{http.StatusUnauthorized, http.StatusForbidden} {
				script := func(w http.ResponseWriter, _ received) {
					w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="https://example.com"`)
					w.WriteHeader(status)
				}
				upstream.on("tools/call", script)
				upstream.on(http.MethodGet, script)
				reply := a.post(listVMs).expect(http.StatusOK)
				assert.Regexp(t, a.server+".*credential", reply.message().Error.Message)
				assert.Equal(t, "1", string(reply.message().ID))
				assert.NotContains(t, reply.header, "Www-Authenticate")
				a.resume("1").expect(http.StatusBadGateway)
			}
			assert.Len(t, upstream.calls(), 2)
		},
		"the upstream dies in mid-call": func(t *testing.T, a *agent, upstream *recorder) {
			require.Equal(t, "allowed", a.outcome("pve_list_vms")) // leaves a connection that Go would like to retry on
			for i, before := range []string{"", event(progress)} {
				upstream.on("tools/call", func(w http.ResponseWriter, _ received) {
					if before != "" {
						writeStream(w, before)
					}
					panic(http.ErrAbortHandler)
				})
				assert.Contains(t, a.outcome("pve_list_vms"), "may have run")
				assert.Len(t, upstream.calls(), 2+i, "it is not repeated")
			}
		},
		"the client hangs up": func(t *testing.T, a *agent, upstream *recorder) {
			script, closed := holdOpen(event(progress))
			upstream.on("tools/call", script)
			call := a.listen(http.MethodPost, listVMs)
			call.next()
			call.hangUp()
			awaitSignal(t, "the upstream connection closes", closed)
			eventually(t, "the call is marked", func() bool { return a.awaitAudit(1, "")[0].Result.Status == "interrupted" })
			assert.Len(t, upstream.requests(""), 1, "no cancellation is made up")
		},
		"initialize asks the server nothing else": func(t *testing.T, a *agent, upstream *recorder) {
			upstream.answer("initialize", either(a, `{}`, `{"protocolVersion":"2025-11-25"}`))
			session := a.post(initialize).expect(http.StatusOK).header.Get("Mcp-Session-Id")
			assert.Len(t, upstream.requests(""), either(a, 1, 0))
			require.NotEmpty(t, session, "a session is issued although the server has none")
			a.post(listVMs, "Mcp-Session-Id", session).expect(http.StatusOK)
			assert.NotContains(t, upstream.calls()[0].Header, "Mcp-Session-Id")
		},
	})
}

// Three keep-alives outlast every fixed timeout that the worker's server has on a request.
func TestALongCallAndAQuietStreamStayOpen(t *testing.T) {
	t.Parallel()
	upstream, finish := newRecorder(t), make(chan struct{})
	a := newStack(t, 1).signUp(t).protect(upstream.URL, "default: allow").newSession()
	quiet, _ := holdOpen()
	upstream.on(http.MethodGet, quiet)
	upstream.on("tools/call", func(w http.ResponseWriter, r received) {
		select {
		case <-finish:
			writeJSON(w, r.result(textResult("at last")))
		case <-r.Context().Done():
		}
	})

	listening, call := a.listen(http.MethodGet, ""), a.listen(http.MethodPost, callOf("pve_list_vms", "{}"))
	for i := range 3 {
		assert.Equal(t, []string{": keep-alive\n\n", ": keep-alive\n\n"}, []string{listening.block(), call.block()}, fmt.Sprint(i))
	}
	close(finish)
	assert.Equal(t, "at last", call.next().text())
}
