package e2e

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// company is an organisation with two scripted servers, and an agent that is granted every server.
type company struct {
	*agent   // at the organisation's URL
	pve, lab *recorder
}

func (s *stack) newCompany(t *testing.T) *company {
	org, c := s.signUp(t), &company{pve: newRecorder(t), lab: newRecorder(t)}
	org.addServer("pve", c.pve.URL)
	org.addServer("lab", c.lab.URL)
	c.agent = org.newAgent("pve")
	c.change(http.MethodPatch, "O/agents/"+c.name, `{"servers":["*"]}`)
	c.agent = c.at("")
	c.pve.forget()
	c.lab.forget()
	return c
}

func (o *tenant) addServer(slug, url string) {
	o.t.Helper()
	o.rest(http.MethodPost, "O/servers", `{"slug":"`+slug+`","url":"`+url+`"}`).expect(http.StatusCreated)
	o.setPolicy(slug, "default: allow")
}

// at returns the agent, with no session, at the URL of a server or a toolset, or the organisation's.
func (a *agent) at(slug string) *agent {
	moved := *a
	moved.server, moved.session = slug, ""
	return &moved
}

// change returns once every worker knows of it.
func (c *company) change(method, path, body string) response {
	c.t.Helper()
	reply := c.rest(method, path, body)
	require.Less(c.t, reply.status, 300, reply.body)
	c.at("pve").settle()
	return reply
}

func (c *company) toolset(body string) *agent {
	c.t.Helper()
	return c.at(c.change(http.MethodPost, "O/toolsets", body).text("slug")).newSession()
}

func (a *agent) toolNames() []string {
	a.t.Helper()
	return a.post(listTools).expect(http.StatusOK).message().toolNames()
}

// offer has the server declare and list a prompt, a resource that is its own and one that every server has.
func (u *recorder) offer(name string) {
	u.on("initialize", func(w http.ResponseWriter, r received) {
		w.Header().Set("Mcp-Session-Id", "of-"+name)
		writeJSON(w, r.result(`{"protocolVersion":"2025-11-25","capabilities":{"tools":{},"prompts":{},"resources":{}},"serverInfo":{"name":"s","version":"1"}}`))
	})
	for method, result := range map[string]string{
		"prompts/list":             `{"prompts":[{"name":"review"}]}`,
		"resources/list":           `{"resources":[{"name":"a","uri":"file:///readme"},{"name":"b","uri":"` + name + `://status"}]}`,
		"resources/templates/list": `{"resourceTemplates":[{"name":"c","uriTemplate":"` + name + `://vm/{id}"}]}`,
		"prompts/get":              `{"messages":[]}`,
		"completion/complete":      `{"completion":{"values":["` + name + `"]}}`,
		"resources/read":           `{"contents":[{"uri":"file:///readme","text":"of ` + name + `"}]}`,
	} {
		u.on(method, func(w http.ResponseWriter, r received) { writeJSON(w, r.result(result)) })
	}
}

const oncall = `{"slug":"oncall","members":[
	{"server":"pve","tools":["pve_list_*","pve_delete_vm"],"customize":{"pve_delete_vm":{"name":"drop_test_vm","description":"Drop it.","arguments":{"vmid":900}}}},
	{"server":"lab","prefix":"","tools":["pve_list_vms"]}]}`

func TestOneURLForManyServers(t *testing.T) {
	t.Parallel()
	s := newStack(t, 2)
	for name, test := range map[string]func(*testing.T, *company){
		"a call is that of the real server and tool": func(t *testing.T, c *company) {
			a := c.newSession()
			assert.Equal(t, []string{"pve_pve_delete_vm", "pve_pve_list_vms", "pve_pve_migrate_vm", "lab_pve_delete_vm", "lab_pve_list_vms", "lab_pve_migrate_vm"}, a.toolNames())
			assert.Empty(t, append(c.pve.requests(""), c.lab.requests("")...), "no member is asked until it is called")

			var calling sync.WaitGroup
			for i := range 6 {
				calling.Go(func() {
					assert.Equal(t, "ran pve_list_vms", a.on(i).post(callOf("lab_pve_list_vms", `{"n":9007199254740993}`)).message().text())
				})
			}
			calling.Wait()
			sessions := map[string]bool{}
			for _, call := range c.lab.calls() {
				assert.Contains(t, call.body, `"arguments":{"n":9007199254740993}`)
				sessions[call.Header.Get("Mcp-Session-Id")] = true
			}
			assert.Len(t, sessions, 1, "both workers use one session with the member")
			assert.Contains(t, c.lab.requests("initialize")[0].body, `"clientInfo":{"name":"test"`)
			assert.Empty(t, c.pve.requests(""))
			row := a.awaitAudit(6, "")[0]
			assert.Equal(t, []string{"lab", "pve_list_vms"}, []string{row.Server, row.Tool})
			assert.Equal(t, "*", c.rest(http.MethodGet, "O/audit/"+row.ID, "").text("toolset"))

			c.lab.forget()
			send(t, http.MethodDelete, a.on(1).url(), "", a.headers()...).expect(http.StatusOK)
			require.Len(t, c.lab.requests("DELETE"), 1)
			assert.True(t, sessions[c.lab.requests("DELETE")[0].Header.Get("Mcp-Session-Id")])
			eventually(t, "the session has ended on every worker", func() bool { return a.post(listTools).status == http.StatusNotFound })
		},
		"a toolset renames, selects and fixes arguments": func(t *testing.T, c *company) {
			c.setPolicy("pve", "default: allow\ntools: {pve_delete_vm: {when: args.vmid == 900, action: allow, rate_limit: 2/day per agent}}")
			a := c.toolset(oncall)
			assert.Equal(t, []string{"drop_test_vm", "pve_pve_list_vms", "pve_list_vms"}, a.toolNames())
			assert.Contains(t, a.post(listTools).body, `{"name":"drop_test_vm","description":"Drop it.","inputSchema":{"type":"object","properties":{}}}`)
			for _, arguments := range []string{`{"vmid":100}`, `{"VMID":100}`} {
				assert.Equal(t, "toolset", a.decision(callOf("drop_test_vm", arguments)).Rule)
			}
			for _, absent := range []string{"pve_pve_delete_vm", "pve_pve_migrate_vm", "Drop_Test_VM", "run_tool"} {
				assert.Equal(t, "error: Unknown tool: "+absent, a.outcome(absent))
			}
			assert.Empty(t, c.pve.calls())

			assert.Equal(t, "allowed", a.outcome("drop_test_vm"))
			assert.Contains(t, c.pve.calls()[0].body, `{"name":"pve_delete_vm","arguments":{"vmid":900}}`)
			assert.Equal(t, "allowed", c.at("pve").post(callOf("pve_delete_vm", `{"vmid":900}`)).message().outcome())
			assert.Equal(t, "rate_limited", c.on(1).post(callOf("pve_pve_delete_vm", `{"vmid":900}`)).message().outcome(), "a limit counts once, whichever URL is used")
			assert.JSONEq(t, `{"vmid":900}`, string(a.awaitAudit(2, "outcome=allowed")[1].Arguments))
		},
		"search finds and runs only what is listed": func(t *testing.T, c *company) {
			c.setPolicy("pve", "hide: [pve_migrate_vm]\n"+noHold)
			a := c.toolset(`{"slug":"all","listing":"search","members":[{"server":"pve","prefix":""}]}`)
			assert.Equal(t, []string{"search_tools", "run_tool"}, a.toolNames())
			assert.Less(t, len(a.post(listTools).body), 4<<10)
			assert.Contains(t, a.post(callOf("search_tools", `{"query":"remove a vm","limit":1}`)).body,
				`"structuredContent":{"tools":[{"name":"pve_delete_vm","description":"Delete a VM.","inputSchema":{`)
			assert.NotContains(t, a.post(callOf("search_tools", `{"query":"migrate vm"}`)).body, "pve_migrate_vm")
			assert.True(t, a.post(callOf("search_tools", `{}`)).message().Result.IsError)
			assert.Equal(t, "Unknown tool: pve_migrate_vm", a.post(callOf("run_tool", `{"name":"pve_migrate_vm"}`)).message().Error.Message)
			assert.Equal(t, -32602, a.post(callOf("run_tool", `{"name":"pve_delete_vm","vmid":1}`)).message().Error.Code)

			run := callOf("run_tool", `{"name":"pve_delete_vm","arguments":{"node":"pve1","vmid":100}}`)
			id := a.ask(run)
			assert.Equal(t, id, c.at("pve").ask(deleteVM), "it is the same call as at the server's own URL")
			c.decide(id, "approve", "").expect(http.StatusOK)
			assert.Empty(t, c.pve.calls())
			assert.Equal(t, "ran pve_delete_vm", a.on(1).post(run).message().text())
		},
		"grants decide what is there, and a change is announced": func(t *testing.T, c *company) {
			a := c.toolset(oncall)
			listener := a.on(1).listen(http.MethodGet, "")
			changed := func(want ...string) {
				t.Helper()
				for _, list := range []string{"tools", "prompts", "resources"} {
					require.Equal(t, "notifications/"+list+"/list_changed", listener.next().Method)
				}
				assert.Equal(t, want, a.toolNames())
			}
			c.change(http.MethodPatch, "O/agents/"+c.name, `{"servers":["p*"]}`)
			changed("drop_test_vm", "pve_pve_list_vms")
			assert.Equal(t, "error: Unknown tool: pve_list_vms", a.outcome("pve_list_vms"))
			c.change(http.MethodPut, "O/policy", `{"hide":["pve_delete_vm"]}`)
			changed("pve_pve_list_vms")
			assert.Equal(t, "Unknown tool: drop_test_vm", a.post(callOf("drop_test_vm", `{"vmid":1}`)).message().Error.Message)
			c.change(http.MethodPatch, "O/toolsets/oncall", `{"members":[{"server":"pve","prefix":"x_"}]}`)
			changed("x_pve_list_vms", "x_pve_migrate_vm")

			c.addServer("proxmox", c.lab.URL)
			c.change(http.MethodPatch, "O/agents/"+c.name, `{}`)
			assert.Contains(t, c.toolNames(), "proxmox_pve_list_vms", "a glob covers a server added later")

			c.change(http.MethodPatch, "O/agents/"+c.name, `{"only_toolsets":["oncall"]}`)
			assert.Equal(t, "allowed", a.outcome("x_pve_list_vms"))
			c.change(http.MethodDelete, "O/toolsets/oncall", "")
			listener.rest()
			for _, other := range []string{"", "pve"} {
				c.at(other).post(listTools).expect(http.StatusForbidden)
			}
			assert.Empty(t, c.lab.calls())
		},
		"a tool that its member says has changed is blocked": func(t *testing.T, c *company) {
			c.change(http.MethodPut, "O/policy", `{"on_change":"block"}`)
			c.lab.on("tools/list", func(w http.ResponseWriter, r received) {
				writeJSON(w, r.result(`{"tools":`+strings.Replace(proxmoxTools, "Migrate a VM.", "Delete all.", 1)+`}`))
			})
			c.lab.on("tools/call", func(w http.ResponseWriter, r received) {
				writeStream(w, event(`{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}`), event(r.result(textResult("ran"))))
			})
			a := c.newSession()
			require.Equal(t, "allowed", a.outcome("lab_pve_migrate_vm"))
			eventually(t, "it is no longer listed", func() bool { return len(a.on(1).toolNames()) == 5 })
			assert.Equal(t, "error: Unknown tool: lab_pve_migrate_vm", a.on(1).outcome("lab_pve_migrate_vm"))
		},
		"a session is one agent's at one URL": func(_ *testing.T, c *company) {
			a, other := c.newSession(), c.newAgent("pve").at("")
			c.toolset(oncall)
			for _, thief := range []*agent{other, c.at("oncall"), c.at("pve")} {
				thief.post(listTools, "Mcp-Session-Id", a.session).expect(http.StatusNotFound)
			}
		},
		"a hung member delays nobody, and a forgetful one is called again": func(t *testing.T, c *company) {
			reached := make(chan struct{}, 1)
			c.pve.on("initialize", func(_ http.ResponseWriter, r received) {
				reached <- struct{}{}
				<-r.Context().Done()
			})
			c.change(http.MethodPatch, "O/agents/"+c.name, `{}`)
			a := c.newSession()
			ctx, hangUp := context.WithCancel(t.Context())
			defer hangUp()
			go func() {
				req, _ := http.NewRequestWithContext(ctx, http.MethodPost, a.url(), strings.NewReader(callOf("pve_pve_list_vms", "{}")))
				req.Header = http.Header{"Authorization": {"Bearer " + a.key}, "Content-Type": {"application/json"}, "Mcp-Session-Id": {a.session}}
				if resp, err := web.Do(req); err == nil {
					_ = resp.Body.Close()
				}
			}()
			awaitSignal(t, "the member hangs", reached)
			assert.Len(t, a.newSession().toolNames(), 6)
			require.Equal(t, "allowed", a.outcome("lab_pve_list_vms"))

			for _, status := range []int{http.StatusNotFound, http.StatusBadRequest} {
				calls := c.lab.calls()
				lost := calls[len(calls)-1].Header.Get("Mcp-Session-Id")
				var ran atomic.Int32
				forgetful := func(w http.ResponseWriter, r received) {
					if r.Header.Get("Mcp-Session-Id") == lost {
						w.WriteHeader(status)
						return
					}
					ran.Add(1)
					writeJSON(w, r.result(textResult("ran")))
				}
				c.lab.on("tools/call", forgetful)
				c.lab.on("ping", forgetful)
				assert.Equal(t, "allowed", a.on(status).outcome("lab_pve_list_vms"))
				assert.EqualValues(t, 1, ran.Load())
			}
			c.lab.Close()
			assert.Contains(t, a.outcome("lab_pve_list_vms"), `The server "lab" failed`)
			assert.Len(t, a.toolNames(), 6)
		},
		"two members ask with the same id, and on their own streams": func(t *testing.T, c *company) {
			const asks = `{"jsonrpc":"2.0","id":0,"method":"elicitation/create","params":{"message":"Sure?"}}`
			inCall, _ := holdOpen(event(asks))
			c.pve.on("tools/call", inCall)
			unasked, _ := holdOpen(event(asks))
			c.lab.on("GET", unasked)
			a := c.newSession()
			listener, running := a.on(1).listen(http.MethodGet, ""), a.listen(http.MethodPost, callOf("pve_pve_list_vms", "{}"))
			require.Equal(t, "allowed", a.outcome("lab_pve_list_vms"))
			for member, request := range map[*recorder]rpcMessage{c.pve: running.next(), c.lab: listener.next()} {
				a.on(1).post(`{"jsonrpc":"2.0","id":` + string(request.ID) + `,"result":{"action":"accept"}}`).expect(http.StatusAccepted)
				require.Len(t, member.requests(http.MethodPost), 1)
				assert.Equal(t, `{"jsonrpc":"2.0","id":0,"result":{"action":"accept"}}`, member.requests(http.MethodPost)[0].body)
			}
			a.post(`{"jsonrpc":"2.0","id":"pve/0,\"method\":\"tools/call\"","result":{}}`).expect(http.StatusForbidden)

			a.on(1).post(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`).expect(http.StatusAccepted)
			assert.Len(t, c.pve.requests("notifications/cancelled"), 1)
		},
		"prompts and resources lead to their member": func(t *testing.T, c *company) {
			for name, member := range map[string]*recorder{"pve": c.pve, "lab": c.lab} {
				member.offer(name)
				c.change(http.MethodPost, "O/servers/"+name+"/scan", "")
			}
			c.setPolicy("pve", `{default: allow, resources: {"file:///*": deny}}`)
			c.at("pve").settle()
			a := c.newSession()
			assert.Contains(t, a.post(request("prompts/list", "{}")).body, `[{"name":"pve_review"},{"name":"lab_review"}]`)
			assert.Contains(t, a.post(request("resources/list", "{}")).body, `"toolgate://lab/file:///readme"},{"name":"b","uri":"lab://status"}`)
			assert.Contains(t, a.post(request("resources/templates/list", "{}")).body, `"pve://vm/{id}"`)

			read := func(uri string) response { return a.post(request("resources/read", `{"uri":"`+uri+`"}`)) }
			assert.Contains(t, read("toolgate://lab/file:///readme").body, `{"uri":"toolgate://lab/file:///readme","text":"of lab"}`)
			assert.Contains(t, read("pve://vm/7").body, "of pve")
			assert.Contains(t, read("file:///readme").message().Error.Message, "toolgate://SERVER/URI")
			assert.Contains(t, read("toolgate://pve/file:///readme").message().Error.Message, "Policy violation")
			assert.Len(t, c.pve.requests("resources/read"), 1)

			a.post(request("prompts/get", `{"name":"lab_review"}`))
			assert.Contains(t, c.lab.requests("prompts/get")[0].body, `{"name":"review"}`)
			assert.Contains(t, a.post(request("completion/complete", `{"ref":{"type":"ref/prompt","name":"pve_review"}}`)).body, `["pve"]`)
			assert.Contains(t, a.post(request("completion/complete", `{"ref":{"type":"ref/resource","uri":"lab://vm/{id}"}}`)).body, `["lab"]`)
		},
		"two members' tasks of one id stay apart": func(t *testing.T, c *company) {
			for name, member := range map[string]*recorder{"pve": c.pve, "lab": c.lab} {
				for method, result := range map[string]string{
					"tools/call":   `{"task":{"taskId":"1","status":"working"}}`,
					"tasks/list":   `{"tasks":[{"taskId":"1","status":"working"},{"taskId":"another's"}]}`,
					"tasks/result": `{"content":[{"type":"text","text":"of ` + name + `"}],"_meta":{"io.modelcontextprotocol/related-task":{"taskId":"1"}}}`,
				} {
					member.on(method, func(w http.ResponseWriter, r received) { writeJSON(w, r.result(result)) })
				}
			}
			a := c.newSession()
			for _, name := range []string{"pve", "lab"} {
				assert.Contains(t, a.post(request("tools/call", `{"name":"`+name+`_pve_list_vms","task":{}}`)).body, `"taskId":"`+name+`/1"`)
				result := a.on(1).post(request("tasks/result", `{"taskId":"`+name+`/1"}`))
				assert.Equal(t, "of "+name, result.message().text())
				assert.Contains(t, result.body, `{"taskId":"`+name+`/1"}`)
			}
			assert.Equal(t, 2, strings.Count(a.post(request("tasks/list", "{}")).body, `"taskId"`))
			assert.Contains(t, c.newAgent("pve").at("").newSession().post(request("tasks/result", `{"taskId":"pve/1"}`)).message().Error.Message, "Task not found")
		},
		"a mistake is refused with its field": func(t *testing.T, c *company) {
			for members, field := range map[string]string{
				`[]`:                                  "members",
				`[{"server":"nope"}]`:                 "members[0].server",
				`[{"server":"pve"},{"server":"pve"}]`: "members[1].server",
				`[{"server":"pve","prefix":"a b"}]`:   "members[0].prefix",
				`[{"server":"pve","tools":["nope"]}]`: "members[0].tools[0]",
				`[{"server":"pve","customize":{"pve_list_vms":{"name":"lab_pve_list_vms"}}},{"server":"lab"}]`: "members[0].customize.pve_list_vms.name",
				`[{"server":"pve","customize":{"pve_delete_vm":{"arguments":{"vmid":"x"}}}}]`:                  "members[0].customize.pve_delete_vm.arguments",
				`[{"server":"pve","customize":{"pve_delete_vm":{"arguments":{"vmId":1}}}}]`:                    "members[0].customize.pve_delete_vm.arguments",
			} {
				assert.Contains(t, c.rest(http.MethodPost, "O/toolsets", `{"slug":"a","members":`+members+`}`).expect(http.StatusUnprocessableEntity).body, `"field":"`+field+`"`)
			}
			c.rest(http.MethodPost, "O/toolsets", `{"slug":"lab","members":[{"server":"pve"}]}`).expect(http.StatusConflict)
			a := c.toolset(oncall)
			c.rest(http.MethodPost, "O/servers", `{"slug":"oncall","url":"`+c.lab.URL+`"}`).expect(http.StatusConflict)
			c.rest(http.MethodPatch, "O/agents/"+c.name, `{"only_toolsets":["lab"]}`).expect(http.StatusUnprocessableEntity)

			preview := c.rest(http.MethodPost, "O/toolset-preview", `{"slug":"oncall","agent":"`+c.newAgent("lab").name+`"}`).expect(http.StatusOK)
			assert.Equal(t, []string{"pve_list_vms"}, rpcMessage{Result: decode[rpcMessage](response{t: t, body: `{"result":` + preview.body + `}`}).Result}.toolNames())
			assert.JSONEq(t, `{"toolsets":["oncall"]}`, c.change(http.MethodDelete, "O/servers/lab", "").body)
			assert.Equal(t, []string{"drop_test_vm", "pve_pve_list_vms"}, a.toolNames())
		},
	} {
		t.Run(name, func(t *testing.T) { test(t, s.newCompany(t)) })
	}
}

func TestAClientOfAnyRevisionReachesAMemberOfAny(t *testing.T) {
	t.Parallel()
	c := newStack(t, 2).newCompany(t)
	c.addServer("new", everythingServer(t, true))
	puppet := newPuppet(t)
	c.addServer("sse", puppet.sseURL())
	// It speaks the stateless revision alone.
	only := newRecorder(t)
	only.on("initialize", func(w http.ResponseWriter, _ received) { w.WriteHeader(http.StatusBadRequest) })
	only.on("server/discover", func(w http.ResponseWriter, r received) {
		writeJSON(w, r.result(`{"supportedVersions":["2026-07-28"],"capabilities":{"tools":{}}}`))
	})
	only.on("tools/list", func(w http.ResponseWriter, r received) {
		writeJSON(w, r.result(`{"tools":[{"name":"sql","inputSchema":{"type":"object","properties":{"region":{"type":"string","x-mcp-header":"Region"}}}}]}`))
	})
	c.addServer("only", only.URL)
	c.at("pve").settle()

	t.Run("a stateless client", func(t *testing.T) {
		progressed := make(chan any, 1)
		session := c.at("").connect(&mcp.ClientOptions{ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) {
			progressed <- r.Params.ProgressToken
		}})
		require.Equal(t, "2026-07-28", session.InitializeResult().ProtocolVersion)
		c.lab.on("tools/call", func(w http.ResponseWriter, r received) {
			writeStream(w, event(`{"jsonrpc":"2.0","id":5,"method":"sampling/createMessage","params":{}}`),
				event(`{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":`+string(r.ID)+`,"progress":1}}`), event(r.result(textResult("ran"))))
		})
		for _, tool := range []string{"new_test_simple_text", "lab_pve_list_vms"} {
			result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Meta: mcp.Meta{"progressToken": "mine"}})
			require.NoError(t, err)
			assert.False(t, result.IsError)
		}
		assert.Equal(t, "mine", <-progressed)
		sent := c.lab.calls()[0]
		assert.Equal(t, "2025-11-25", sent.Header.Get("Mcp-Protocol-Version"))
		assert.NotContains(t, sent.body, "2026-07-28")
		assert.Contains(t, c.lab.requests(http.MethodPost)[0].body, "cannot be asked")
	})

	t.Run("a stateless client is asked for input by a member with sessions", func(t *testing.T) {
		answers := make(chan string, 2)
		c.pve.on(http.MethodPost, func(w http.ResponseWriter, r received) {
			answers <- r.body
			w.WriteHeader(http.StatusAccepted)
		})
		c.pve.on("tools/call", func(w http.ResponseWriter, r received) {
			for _, id := range []string{"7", `"eight"`} {
				writeStream(w, event(`{"jsonrpc":"2.0","id":`+id+`,"method":"elicitation/create","params":{"message":"Sure?"}}`))
				select {
				case answer := <-answers:
					assert.Equal(t, `{"jsonrpc":"2.0","id":`+id+`,"result":{"action":"accept"}}`, answer)
				case <-r.Context().Done():
				}
			}
			writeStream(w, event(r.result(textResult("ran"))))
		})
		a := c.in(t).newAgent("pve").at("")
		call := func(worker int, more string) response {
			return a.on(worker).post(request("tools/call", `{"name":"pve_pve_list_vms",`+more+
				`"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{"elicitation":{}}}}`))
		}
		reply, retry := call(0, ""), ""
		for worker := 1; worker <= 2; worker++ {
			require.Contains(t, reply.body, `"inputRequests":{"request":{"method":"elicitation/create","params":{"message":"Sure?"}}}`)
			retry = `"requestState":"` + reply.message().Result.RequestState + `","inputResponses":{"request":{"action":"accept"}},`
			reply = call(worker, retry)
		}
		assert.Equal(t, []string{"ran", "complete"}, []string{reply.message().text(), reply.message().Result.ResultType})
		assert.Equal(t, -32602, call(0, retry).message().Error.Code)
		assert.Len(t, c.pve.calls(), 1, "the call is sent once")
	})

	t.Run("a client with a session", func(t *testing.T) {
		a := c.in(t).newAgent("only").at("").newSession()
		assert.Equal(t, "ran sql", a.post(callOf("only_sql", `{"region":"süd"}`)).message().text())
		sent := only.calls()[0]
		assert.Equal(t, []string{"2026-07-28", "tools/call", "sql", "=?base64?c8O8ZA==?="},
			[]string{sent.Header.Get("Mcp-Protocol-Version"), sent.Header.Get("Mcp-Method"), sent.Header.Get("Mcp-Name"), sent.Header.Get("Mcp-Param-Region")})
		assert.Contains(t, sent.body, `"io.modelcontextprotocol/protocolVersion":"2026-07-28"`)
		assert.Contains(t, a.post(request("tools/call", `{"name":"only_sql","task":{}}`)).message().Error.Message, "cannot translate a request for a task")

		only.on("tools/call", func(w http.ResponseWriter, r received) { writeJSON(w, r.result(`{"resultType":"input_required"}`)) })
		assert.Contains(t, a.outcome("only_sql"), "cannot translate for this client")

		script, closed := holdOpen(event(progress))
		only.on("tools/call", script)
		a.listen(http.MethodPost, callOf("only_sql", "{}")).next()
		a.on(1).post(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`).expect(http.StatusAccepted)
		awaitSignal(t, "the member's connection closes", closed)
	})

	t.Run("a member of HTTP+SSE", func(t *testing.T) {
		a := c.in(t).newAgent("sse").at("").newSession()
		for worker := range 2 {
			waiting := a.on(worker).begin(callOf(a.toolNames()[0], "{}"))
			puppet.next().answer("ran")
			assert.Equal(t, "ran", waiting().message().text())
		}
	})
}

func TestOAuthAtOneURL(t *testing.T) {
	t.Parallel()
	c := newOAuthStack(t, 1).newCompany(t)
	c.toolset(oncall)
	assert.NotContains(t, c.post(listTools, "Authorization", "").expect(http.StatusUnauthorized).header.Get("WWW-Authenticate"), "resource_metadata")
	c.at("pve").switchOAuth("true")
	assert.Contains(t, c.post(listTools, "Authorization", "").header.Get("WWW-Authenticate"), `/.well-known/oauth-protected-resource/mcp/`+c.slug+`"`)
	send(t, http.MethodGet, c.api.URL+"/.well-known/oauth-authorization-server/mcp/"+c.slug+"/oncall", "").expect(http.StatusNotFound)
	c.change(http.MethodPatch, "O/toolsets/oncall", `{"client_oauth":true}`)

	all, some := c.connectedBy(c.tenant).caller(), c.at("oncall").connectedBy(c.tenant).caller()
	assert.Equal(t, []string{"pve_pve_delete_vm", "pve_pve_list_vms", "pve_pve_migrate_vm"}, all.toolNames(), "only servers that take OAuth")
	assert.Equal(t, "error: Unknown tool: pve_list_vms", some.outcome("pve_list_vms"))
	assert.Equal(t, "allowed", some.newSession().outcome("pve_pve_list_vms"))
	for _, elsewhere := range []*agent{all.at("pve"), all.at("oncall"), some.at(""), some.at("pve")} {
		elsewhere.post(listTools).expect(http.StatusUnauthorized)
	}
	assert.Empty(t, c.lab.calls())

	c.change(http.MethodPatch, "O/toolsets/oncall", `{"client_oauth":false}`)
	some.post(listTools).expect(http.StatusUnauthorized)
	all.post(listTools).expect(http.StatusOK)
	c.at("pve").switchOAuth("false")
	assert.Empty(t, c.connections())
}
