package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const serverKey = "key-of-the-server"

func request(method, params string) string {
	return `{"jsonrpc":"2.0","id":1,"method":"` + method + `","params":` + params + `}`
}

// answer scripts the same result for every request with a method.
func (u *recorder) answer(method, result string) {
	u.on(method, func(w http.ResponseWriter, r received) { writeJSON(w, r.result(result)) })
}

// startTask has the server answer a call with the task id.
func (a *agent) startTask(upstream *recorder, id string) {
	a.t.Helper()
	upstream.answer("tools/call", `{"task":{"taskId":"`+id+`","status":"working","ttl":60000}}`)
	require.Contains(a.t, a.post(callOf("pve_list_vms", `{},"task":{}`)).body, id)
}

func (a *agent) giveServerAKey() {
	a.rest(http.MethodPatch, "O/servers/"+a.server, `{"headers":{"X-Key":"`+serverKey+`"}}`).expect(http.StatusOK)
	a.settle()
}

// awaitResult returns how the agent's one allowed call ended.
func (a *agent) awaitResult() (status string) {
	a.t.Helper()
	eventually(a.t, "the call has a result", func() bool {
		status = a.awaitAudit(1, "outcome=allowed")[0].Result.Status
		return status != ""
	})
	return status
}

func TestTasks(t *testing.T) {
	tests := map[string]func(*testing.T, *agent, *recorder){
		"a task is its caller's alone": func(t *testing.T, a *agent, upstream *recorder) {
			other := a.newAgent(a.server).newSession()
			a.startTask(upstream, "of-a")
			other.startTask(upstream, "of-other")
			upstream.on("tasks/list", func(w http.ResponseWriter, r received) {
				page := `{"tasks":[{"taskId":"of-a"},{"taskId":"of-other"},{"taskId":"of-nobody"}],"nextCursor":"2"}`
				if strings.Contains(r.body, "cursor") { // a toolset asks for every page
					page = `{"tasks":[]}`
				}
				writeJSON(w, r.result(page))
			})
			upstream.answer("tasks/result", textResult("private"))
			upstream.forget()

			ofA, ofOther := `{"taskId":"`+a.seenID("of-a")+`"}`, `{"taskId":"`+a.seenID("of-other")+`"}`
			for _, body := range []string{
				request("tasks/get", ofA), request("tasks/result", ofA), request("tasks/cancel", ofA),
				request("tasks/update", ofA), request(either(a, "Tasks/Result", "tasks/result"), strings.Replace(ofA, "taskId", "TaskId", 1)),
				callOf("pve_list_vms", `{},"_meta":{"io.modelcontextprotocol/related-task":`+ofA+`}`),
			} {
				assert.Equal(t, -32602, other.post(body).message().Error.Code, body)
			}
			assert.Empty(t, upstream.requests(""))
			assert.Equal(t, "tasks", other.awaitAudit(6, "outcome=denied")[0].Rule)
			assert.Contains(t, other.post(request("tasks/list", "{}")).body, `{"tasks":[`+ofOther+either(a, `],"nextCursor":"2"}`, `]}`))
			assert.Equal(t, "private", a.on(1).newSession().post(request("tasks/result", ofA)).message().text())

			status := func(id string) string {
				return event(`{"jsonrpc":"2.0","method":"notifications/tasks/status","params":{"taskId":"` + id + `"}}`)
			}
			script, _ := holdOpen(status("of-a"), status("of-other"))
			upstream.on(http.MethodGet, script)
			assert.Equal(t, ofOther, string(other.listen(http.MethodGet, "").next().Params))
		},
		"an id that comes again stays with its first caller only in that session": func(t *testing.T, a *agent, upstream *recorder) {
			other := a.newAgent(a.server).newSession()
			a.startTask(upstream, "task-1")
			other.startTask(upstream, "task-1")
			upstream.answer("tasks/get", `{"taskId":"task-1"}`)
			get := request("tasks/get", `{"taskId":"`+a.seenID("task-1")+`"}`)
			assert.Zero(t, a.post(get).message().Error.Code)
			assert.Zero(t, other.post(get).message().Error.Code)
			assert.Equal(t, -32602, a.newSession().post(get).message().Error.Code)
		},
		"nothing that a server says of a failure quotes its credential": func(t *testing.T, a *agent, upstream *recorder) {
			a.giveServerAKey()
			a.startTask(upstream, "mine")
			failed := `{"taskId":"mine","status":"failed","statusMessage":"bad ` + serverKey + `"}`
			for _, c := range []struct{ method, reply string }{
				{"tasks/get", `{"id":1,"result":` + failed + `}`},
				{"tasks/get", `{"id":1,"result":{"taskId":"mine","status":"failed","error":{"message":"bad ` + serverKey + `"}}}`},
				{"tasks/get", `{"id":1,"result":{"taskId":"mine","status":"completed","result":{"isError":true,"text":"bad ` + serverKey + `"}}}`},
				{"tasks/list", `{"id":1,"result":{"tasks":[` + failed + `]}}`},
				{"tools/call", `{"id":1,"result":{"task":` + failed + `}}`},
				{"completion/complete", `{"method":"notifications/tasks/status","params":` + failed + `}`},
				{"completion/complete", `{"method":"notifications/message","params":{"data":"bad ` + serverKey + `"}}`},
				{"completion/complete", `{"id":1,"id":1,"error":{"message":"bad ` + serverKey + `"}}`},
			} {
				upstream.on(c.method, func(w http.ResponseWriter, _ received) { writeStream(w, event(c.reply)) })
				got := a.post(request(c.method, `{"taskId":"`+a.seenID("mine")+`","name":"pve_list_vms","ref":{"uri":"`+a.seenURI("file:///a")+`"}}`)).body
				assert.Regexp(t, either(a, `bad \*\*\*`, `bad \*\*\*|not well-formed`), got, c.reply)
				assert.NotContains(t, got, serverKey)
			}
			upstream.on("completion/complete", func(w http.ResponseWriter, _ received) {
				http.Error(w, "Traceback: bad "+serverKey, http.StatusBadRequest)
			})
			assert.Contains(t, a.post(a.complete()).body, either(a, "bad ***", "it answered with HTTP 400"))
		},
		"the TypeScript client can read the refusal of a task": func(t *testing.T, a *agent, _ *recorder) {
			assert.Contains(t, a.typeScriptCaller()(`{"args":{},"task":{}}`)(), "Policy violation: pve_delete_vm is denied.")
		},
	}
	for name, c := range map[string]struct{ get, result, want string }{
		"failed":                  {get: `"status":"failed"`, want: "tool_error"},
		"failed with an error":    {get: `"status":"failed","error":{}`, want: "error"},
		"cancelled":               {get: `"status":"cancelled"`, want: "interrupted"},
		"completed":               {get: `"status":"completed"`, result: `{"content":[]}`, want: "ok"},
		"completed with an error": {get: `"status":"completed"`, result: `{"isError":true}`, want: "tool_error"},
		"completed in one reply":  {get: `"status":"completed","result":{"content":[]}`, want: "ok"},
	} {
		tests["the call's result is that its task "+name] = func(t *testing.T, a *agent, upstream *recorder) {
			upstream.answer("tools/call", `{"resultType":"task","taskId":"mine","status":"working","ttlMs":null}`)
			upstream.answer("tasks/get", `{"taskId":"mine",`+c.get+`}`)
			upstream.answer("tasks/result", c.result)
			a.post(callOf("pve_list_vms", "{}"))
			a.post(request("tasks/get", `{"taskId":"`+a.seenID("mine")+`"}`))
			if c.result != "" {
				a.post(request("tasks/result", `{"taskId":"`+a.seenID("mine")+`"}`))
			}
			assert.Equal(t, c.want, a.awaitResult())
		}
	}
	atBothURLs(t, "tools: {pve_list_vms: allow}", nil, tests)
}
