package e2e

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/jackc/pgx/v5"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/dev/testenv"
)

var deleteVM = callOf("pve_delete_vm", `{"node":"pve1","vmid":100}`)

func needsApproval(settings string) string {
	return "tools: {pve_delete_vm: {action: require_approval, " + settings + "}}"
}

var (
	longHold = needsApproval("approval: {hold: 5m}")
	noHold   = needsApproval("approval: {hold: 0s}")
)

type approval struct {
	ID        string         `json:"id"`
	Agent     string         `json:"agent"`
	Tool      string         `json:"tool"`
	Status    string         `json:"status"`
	Rule      string         `json:"rule"`
	Arguments jsontext.Value `json:"arguments"`
	Risk      struct {
		Category string `json:"category"`
	} `json:"risk"`
	Run struct {
		CallID string `json:"call_id"`
	} `json:"run"`
	EarlierRun struct {
		CallID string `json:"call_id"`
	} `json:"earlier_run"`
}

func (o *tenant) approvals(status string) []approval {
	o.t.Helper()
	return decode[page[approval]](o.rest(http.MethodGet, "O/approvals?limit=200&status="+status, "").expect(http.StatusOK)).Items
}

// awaitApproval returns the organisation's one pending approval.
func (o *tenant) awaitApproval() approval {
	o.t.Helper()
	var pending []approval
	eventually(o.t, "an approval is pending", func() bool {
		pending = o.approvals("pending")
		return len(pending) > 0
	})
	require.Len(o.t, pending, 1)
	return pending[0]
}

func (o *tenant) decide(id, verdict, body string) response {
	o.t.Helper()
	return o.rest(http.MethodPost, "O/approvals/"+id+"/"+verdict, body)
}

// ask makes a call that is not held, and returns its approval's id.
func (a *agent) ask(call string) string {
	a.t.Helper()
	decision := a.post(call).expect(http.StatusOK).message().Result.Meta.Decision
	require.Equal(a.t, "pending_approval", decision.Outcome)
	return decision.ApprovalID
}

// hold returns once a worker holds the call, which its first progress shows. The function waits for the reply.
func (a *agent) hold(call string) func() rpcMessage {
	a.t.Helper()
	call = strings.Replace(call, `"params":{`, `"params":{"_meta":{"progressToken":"held"},`, 1)
	resp, err := open(a.t, http.MethodPost, a.url(), call, a.headers()...) //nolint:bodyclose // the function below does
	require.NoError(a.t, err)
	return func() rpcMessage {
		defer func() { _ = resp.Body.Close() }()
		body, err := io.ReadAll(resp.Body)
		require.NoError(a.t, err)
		return response{a.t, resp.StatusCode, resp.Header, string(body)}.message()
	}
}

func TestApprovalWithTheOfficialClient(t *testing.T) {
	upstream := newRecorder(t)
	bot := newStack(t, 1).signUp(t).protect(upstream.URL, longHold)
	progress := make(chan string, 100)
	session := bot.connect(&mcp.ClientOptions{ProgressNotificationHandler: func(_ context.Context, req *mcp.ProgressNotificationClientRequest) {
		progress <- req.Params.Message
	}})
	call := func(vmid int) <-chan *mcp.CallToolResult {
		params := &mcp.CallToolParams{Name: "pve_delete_vm", Arguments: map[string]int{"vmid": vmid}, Meta: mcp.Meta{"progressToken": "p"}}
		done := make(chan *mcp.CallToolResult, 1)
		go func() {
			result, err := session.CallTool(t.Context(), params)
			assert.NoError(t, err)
			done <- result
		}()
		return done
	}

	reply := call(100)
	pending := bot.awaitApproval()
	assert.Contains(t, <-progress, "Waiting for a person")
	assert.Equal(t, []string{bot.name, "pve_delete_vm", `{"vmid":100}`, "tools.pve_delete_vm", "destructive"},
		[]string{pending.Agent, pending.Tool, string(pending.Arguments), pending.Rule, pending.Risk.Category})
	assert.Empty(t, upstream.calls())
	bot.decide(pending.ID, "approve", `{"note":"Decommissioned."}`).expect(http.StatusOK)
	assert.Equal(t, &mcp.TextContent{Text: "ran pve_delete_vm"}, (<-reply).Content[0])
	ran := bot.awaitAudit(1, "")[0]
	assert.Equal(t, "Approved by "+bot.email+". Decommissioned.", ran.Reason)
	assert.Equal(t, ran.ID, bot.approvals("used")[0].Run.CallID)
	assert.Regexp(t, `"actor":"`+bot.email+`","action":"approval.approved".*Decommissioned`, bot.rest(http.MethodGet, "O/audit/changes", "").body)

	reply = call(101)
	denied := bot.awaitApproval().ID
	bot.decide(denied, "deny", `{"note":"That one is in use."}`).expect(http.StatusOK)
	for _, reply := range []<-chan *mcp.CallToolResult{reply, call(101)} {
		result := <-reply
		assert.True(t, result.IsError)
		assert.Contains(t, result.Content[0].(*mcp.TextContent).Text, "That one is in use.")
	}
	for _, id := range []string{pending.ID, denied} {
		bot.decide(id, "approve", "").expect(http.StatusConflict)
		bot.decide(id, "deny", "{}").expect(http.StatusConflict)
	}
	assert.Len(t, bot.approvals(""), 2, "a denial holds for repeats")
	assert.Len(t, upstream.calls(), 1)
}

func TestAnApprovalRunsOnce(t *testing.T) {
	s := newStack(t, 3)

	t.Run("among repeats that were waiting", func(t *testing.T) {
		upstream := newRecorder(t)
		bot := s.signUp(t).protect(upstream.URL, longHold)
		var replies []func() rpcMessage
		for i := range 20 {
			replies = append(replies, bot.on(i).newSession().hold(deleteVM))
		}
		bot.decide(bot.awaitApproval().ID, "approve", "").expect(http.StatusOK)
		var told []string
		for _, reply := range replies {
			if got := reply(); got.outcome() != "allowed" {
				told = append(told, got.text())
			}
		}
		require.Len(t, upstream.calls(), 1)
		require.Len(t, told, 19)
		ran := bot.awaitAudit(1, "outcome=allowed")[0].ID
		for _, text := range told {
			assert.Contains(t, text, "already ran as call "+ran)
		}
	})

	t.Run("among repeats that come after the decision", func(t *testing.T) {
		upstream := newRecorder(t)
		bot := s.signUp(t).protect(upstream.URL, noHold)
		first := bot.ask(deleteVM)
		assert.Equal(t, first, bot.on(1).newSession().ask(callOf("pve_delete_vm", `{ "vmid": 100, "node": "pve1" }`)))
		bot.decide(first, "approve", "").expect(http.StatusOK)
		var repeats sync.WaitGroup
		for i := range 20 {
			repeats.Go(func() { bot.on(i).post(deleteVM) })
		}
		repeats.Wait()
		assert.Len(t, upstream.calls(), 1)

		assert.NotEqual(t, first, bot.ask(deleteVM))
		assert.Equal(t, bot.awaitAudit(1, "outcome=allowed")[0].ID, bot.awaitApproval().EarlierRun.CallID)
	})

	t.Run("when approvers race", func(t *testing.T) {
		bot := s.signUp(t).protect(newRecorder(t).URL, noHold)
		id, statuses := bot.ask(deleteVM), make([]int, 4)
		var deciding sync.WaitGroup
		for i := range statuses {
			deciding.Go(func() { statuses[i] = bot.decide(id, []string{"approve", "deny"}[i%2], "").status })
		}
		deciding.Wait()
		assert.ElementsMatch(t, []int{200, 409, 409, 409}, statuses)
	})

	t.Run("through the rounds of one call", func(t *testing.T) {
		upstream := newRecorder(t)
		upstream.on("tools/call", func(w http.ResponseWriter, got received) {
			if strings.Contains(got.body, "requestState") {
				writeJSON(w, got.result(textResult("done")))
			} else {
				writeJSON(w, got.result(`{"resultType":"input_required","requestState":"theirs"}`))
			}
		})
		bot := s.signUp(t).protect(upstream.URL, "default: allow")
		resume := func() string {
			return strings.Replace(deleteVM, `"params":{`, `"params":{"requestState":"`+bot.post(deleteVM).message().Result.RequestState+`",`, 1)
		}
		unapproved := resume()
		bot.setPolicy(bot.server, noHold)
		bot.settle()
		bot.decide(bot.ask(unapproved), "approve", "").expect(http.StatusOK)
		assert.Equal(t, "done", bot.post(resume()).message().text())
		assert.Len(t, bot.approvals(""), 1)
	})
}

func TestAnApprovalIsForOneExactCall(t *testing.T) {
	s := newStack(t, 1)
	approved := func(t *testing.T, policy, call string) (*agent, *recorder) {
		upstream := newRecorder(t)
		bot := s.signUp(t).protect(upstream.URL, policy)
		bot.decide(bot.ask(call), "approve", "").expect(http.StatusOK)
		return bot, upstream
	}

	t.Run("other arguments or another agent", func(t *testing.T) {
		exact := callOf("pve_delete_vm", `{"vmid":9007199254740993}`)
		bot, upstream := approved(t, noHold, exact)
		for _, other := range []string{`{"vmid":9007199254740992}`, `{"vmid":"9007199254740993"}`, `{"vmid":9007199254740993,"purge":true}`, `{}`} {
			bot.ask(callOf("pve_delete_vm", other))
		}
		bot.newAgent(bot.server).ask(exact)
		assert.Empty(t, upstream.calls())
		assert.Equal(t, "allowed", bot.post(exact).message().outcome())
	})

	t.Run("a changed definition, even once accepted", func(t *testing.T) {
		bot, upstream := approved(t, noHold, deleteVM)
		bot.setPolicy(bot.server, longHold)
		bot.settle()
		reply := bot.hold(callOf("pve_delete_vm", `{"vmid":7}`))
		bot.setPolicy(bot.server, noHold)
		upstream.on("tools/list", func(w http.ResponseWriter, got received) {
			writeJSON(w, got.result(`{"tools":`+strings.Replace(proxmoxTools, "Delete a VM.", "Delete every VM.", 1)+`}`))
		})
		path := "O/servers/" + bot.server
		bot.rest(http.MethodPost, path+"/scan", "").expect(http.StatusOK)
		assert.Contains(t, reply().text(), "definition changed")
		hash := bot.rest(http.MethodGet, path+"/tools/pve_delete_vm", "").text("hash")
		bot.rest(http.MethodPost, path+"/accept", `{"tools":[{"name":"pve_delete_vm","hash":"`+hash+`"}]}`).expect(http.StatusNoContent)
		bot.settle()
		bot.ask(deleteVM)
		assert.Empty(t, upstream.calls())
	})

	t.Run("expired", func(t *testing.T) {
		bot, upstream := approved(t, needsApproval("approval: {hold: 0s, expires: 2s}"), deleteVM)
		undecided := bot.ask(callOf("pve_delete_vm", `{"vmid":7}`))
		eventually(t, "both expire", func() bool { return len(bot.approvals("expired")) == 2 })
		bot.decide(undecided, "approve", "").expect(http.StatusConflict)
		bot.ask(deleteVM)
		assert.Empty(t, upstream.calls())
	})

	t.Run("a server that has moved", func(t *testing.T) {
		bot, _ := approved(t, noHold, deleteVM)
		elsewhere := newRecorder(t)
		bot.rest(http.MethodPatch, "O/servers/"+bot.server, `{"url":"`+elsewhere.URL+`"}`).expect(http.StatusOK)
		bot.settle()
		assert.Len(t, bot.approvals("cancelled"), 1)
		bot.ask(deleteVM)
		assert.Empty(t, elsewhere.calls())
	})

	t.Run("a spent limit wins, and waiting charges none", func(t *testing.T) {
		bot, upstream := approved(t, needsApproval("approval: {hold: 0s}, rate_limit: {max: 1, window: 1h}"), deleteVM)
		second := callOf("pve_delete_vm", `{"vmid":7}`)
		bot.decide(bot.ask(second), "approve", "").expect(http.StatusOK)
		assert.Equal(t, "allowed", bot.post(deleteVM).message().outcome())
		assert.Equal(t, "rate_limited", bot.post(second).message().outcome())
		assert.Len(t, bot.approvals("approved"), 1, "a refused call does not spend its approval")
		assert.Len(t, upstream.calls(), 1)
	})
}

func TestAHeldCallFacesLaterChanges(t *testing.T) {
	// With notifications off, a worker's snapshot is behind the database when the repeat comes.
	s := newStack(t, 1, "TOOLGATE_NOTIFY=false")
	t.Run("a deny saved just before the repeat", func(t *testing.T) {
		upstream := newRecorder(t)
		bot := s.signUp(t).protect(upstream.URL, noHold)
		bot.decide(bot.ask(deleteVM), "approve", "").expect(http.StatusOK)
		bot.setPolicy(bot.server, "tools: {pve_delete_vm: deny}")
		assert.Equal(t, "denied", bot.post(deleteVM).message().outcome())
		assert.Empty(t, upstream.calls())
	})
	t.Run("a key rotated during the hold", func(t *testing.T) {
		upstream := newRecorder(t)
		bot := s.signUp(t).protect(upstream.URL, longHold)
		reply := bot.hold(deleteVM)
		bot.rest(http.MethodPost, "O/agents/"+bot.name+"/rotate", "").expect(http.StatusOK)
		bot.decide(bot.awaitApproval().ID, "approve", "").expect(http.StatusOK)
		assert.Contains(t, reply().Error.Message, "revoked")
		bot.rest(http.MethodDelete, "O/agents/"+bot.name, "").expect(http.StatusNoContent)
		assert.Len(t, bot.approvals("cancelled"), 1)
		assert.Empty(t, upstream.calls())
	})
}

func TestNothingRunsAfterTheCallerHasLeft(t *testing.T) {
	s := newStack(t, 2)
	for name, leave := range map[string]func(*agent) (ended func()){
		"by hanging up": func(bot *agent) func() {
			resp, err := open(bot.t, http.MethodPost, bot.url(), strings.Replace(deleteVM, `"params":{`, `"params":{"_meta":{"progressToken":1},`, 1), bot.headers()...)
			require.NoError(bot.t, err)
			require.NoError(bot.t, resp.Body.Close())
			bot.awaitAudit(1, "outcome=pending_approval")
			return func() {}
		},
		"by cancelling through another worker": func(bot *agent) func() {
			reply := bot.hold(deleteVM)
			bot.on(1).post(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`).expect(http.StatusAccepted)
			return func() { assert.Equal(bot.t, "pending_approval", reply().outcome()) }
		},
		"by ending the session": func(bot *agent) func() {
			reply := bot.hold(deleteVM)
			send(bot.t, http.MethodDelete, bot.on(1).url(), "", bot.headers()...)
			return func() { assert.Equal(bot.t, "pending_approval", reply().outcome()) }
		},
	} {
		t.Run(name, func(t *testing.T) {
			upstream := newRecorder(t)
			bot := s.signUp(t).protect(upstream.URL, longHold).newSession()
			ended := leave(bot)
			bot.decide(bot.awaitApproval().ID, "approve", "").expect(http.StatusOK)
			ended()
			assert.Empty(t, upstream.calls())
			assert.Equal(t, "allowed", bot.post(deleteVM).message().outcome(), "the approval waits for a repeat")
		})
	}
}

func TestACancelledCallIsHeldNoLonger(t *testing.T) {
	t.Parallel()
	bot := newStack(t, 2).signUp(t).protect(newRecorder(t).URL, longHold).newSession()
	cancelled := bot.hold(deleteVM)
	kept := bot.hold(strings.Replace(deleteVM, `"id":1`, `"id":2`, 1))
	bot.on(1).post(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`).expect(http.StatusAccepted)

	bot.awaitAudit(1, "outcome=pending_approval")
	assert.Equal(t, "pending_approval", cancelled().outcome())
	bot.decide(bot.awaitApproval().ID, "approve", "").expect(http.StatusOK)
	assert.Equal(t, "allowed", kept().outcome())
}

func TestApprovalsOutliveProcesses(t *testing.T) {
	database, upstream := testenv.PostgresServer(t), newRecorder(t)
	s := newStackOn(t, database.URL, 3)
	bot := s.signUp(t).protect(upstream.URL, longHold)
	bot.hold(deleteVM)
	drained := bot.on(1).hold(deleteVM)
	s.workers[0].stop(syscall.SIGKILL)
	assert.Zero(t, s.workers[1].stop(syscall.SIGTERM))
	assert.Equal(t, "pending_approval", drained().outcome())
	s.api.stop(syscall.SIGKILL)
	s.api = serve(t, s.env, "api")
	bot.decide(bot.awaitApproval().ID, "approve", "").expect(http.StatusOK)

	database.Stop()
	assert.Equal(t, "unavailable", bot.on(2).post(deleteVM).message().outcome())
	database.Start()
	s.redis.Stop()
	assert.Equal(t, "unavailable", bot.on(2).post(deleteVM).message().outcome())
	s.redis.Start()
	assert.Empty(t, upstream.calls())
	eventually(t, "the repeat runs", func() bool { return bot.on(2).post(deleteVM).message().outcome() == "allowed" })
	assert.Len(t, upstream.calls(), 1)
}

func TestHeldCallsTakeNoConnection(t *testing.T) {
	const held = 1000
	upstream := newRecorder(t)
	s := newStack(t, 1)
	bot := s.signUp(t).protect(upstream.URL, longHold)
	replies := make([]func() rpcMessage, held)
	for i := range replies {
		replies[i] = bot.hold(callOf("pve_delete_vm", fmt.Sprintf(`{"vmid":%d}`, i%10)))
	}
	conn, err := pgx.Connect(t.Context(), s.database)
	require.NoError(t, err)
	defer func() { _ = conn.Close(t.Context()) }()
	var connections int
	require.NoError(t, conn.QueryRow(t.Context(), "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()").Scan(&connections))
	t.Logf("%d held calls, %d connections of the API, the worker and this test", held, connections)
	assert.Less(t, connections, held/10)

	for _, pending := range bot.approvals("pending") {
		bot.decide(pending.ID, "deny", "").expect(http.StatusOK)
	}
	for _, reply := range replies {
		require.Equal(t, "denied", reply().outcome())
	}
	assert.Empty(t, upstream.calls())
}

func TestApprovalsAreBoundedAndPrivate(t *testing.T) {
	s := newStack(t, 1, "TOOLGATE_PENDING_APPROVALS=2")
	bot := s.signUp(t).protect(newRecorder(t).URL, noHold)
	secret := callOf("pve_delete_vm", `{"password":"hunter2hunter2"}`)
	id := bot.ask(secret)
	bot.ask(deleteVM)
	flood := bot.post(callOf("pve_delete_vm", `{"vmid":3}`)).message().Result.Meta.Decision
	assert.Equal(t, "rate_limited", flood.Outcome)
	assert.Positive(t, flood.RetryAfter)
	assert.Equal(t, id, bot.ask(secret), "a repeat is no new approval")
	bot.newAgent(bot.server).ask(deleteVM)
	assert.Contains(t, bot.post(callOf("pve_delete_vm", `{"a":"`+strings.Repeat("x", 1<<20)+`"}`)).message().text(), "1 MiB")

	for role, want := range map[string]string{"viewer": `{"password":null}`, "approver": `{"password":"hunter2hunter2"}`} {
		got := bot.rest(http.MethodGet, "O/approvals/"+id, "", "Authorization", "Bearer "+bot.apiToken(role)).expect(http.StatusOK)
		assert.Equal(t, want, string(decode[approval](got).Arguments))
	}
	conn, err := pgx.Connect(t.Context(), s.database)
	require.NoError(t, err)
	defer func() { _ = conn.Close(t.Context()) }()
	var stored string
	require.NoError(t, conn.QueryRow(t.Context(), "SELECT a::text || encode(sealed_arguments, 'escape') FROM approvals a WHERE id = $1", id).Scan(&stored))
	assert.NotContains(t, stored, "hunter2")

	bot.rest(http.MethodGet, "O/approvals?status=waiting", "").expect(http.StatusUnprocessableEntity)
	bot.decide(id, "approve", `{"note":"`+strings.Repeat("x", 1001)+`"}`).expect(http.StatusUnprocessableEntity)
}

// BenchmarkApprovalToResult times from sending the decision to the agent having the server's result.
func BenchmarkApprovalToResult(b *testing.B) {
	bot := newStack(b, 1).signUp(b).protect(newRecorder(b).URL, longHold)
	for b.Loop() {
		b.StopTimer()
		reply, id := bot.hold(deleteVM), bot.awaitApproval().ID
		b.StartTimer()
		bot.decide(id, "approve", "").expect(http.StatusOK)
		require.Equal(b, "allowed", reply().outcome())
	}
}
