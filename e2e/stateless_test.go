package e2e

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/dev/demo"
)

const statelessMeta = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}`

// statelessCall is a call under 2026-07-28; more is further members of its params.
func statelessCall(tool, arguments, more string) string {
	return callOf(tool, arguments+more+","+statelessMeta)
}

func withState(state string) string { return `,"inputResponses":{},"requestState":"` + state + `"` }

// askForInput scripts a tool that wants input once. state is its requestState member, if any.
func askForInput(upstream *recorder, state string) {
	upstream.on("tools/call", func(w http.ResponseWriter, r received) {
		if strings.Contains(r.body, "inputResponses") {
			writeJSON(w, r.result(textResult("done")))
			return
		}
		writeStream(w, event(r.result(`{"resultType":"input_required","inputRequests":{}`+state+`}`)))
	})
}

func TestACallThatAsksForInputIsOneCall(t *testing.T) {
	const arguments = `{"a":1,"b":"é"}`
	begin := func(a *agent, upstream *recorder) string {
		a.scanTools(upstream, "ask", "other")
		upstream.answer("server/discover", `{"supportedVersions":["2026-07-28"]}`)
		state := a.post(statelessCall("ask", arguments, "")).message().Result.RequestState
		require.NotEmpty(a.t, state)
		return state
	}
	atBothURLs(t, "default: allow\ntools: {ask: {rate_limit: {max: 1, window: 1h, per: agent}}}", nil, map[string]func(*testing.T, *agent, *recorder){
		"charged once, and the state works once": func(t *testing.T, a *agent, upstream *recorder) {
			askForInput(upstream, `,"requestState":"the server's"`)
			retry := statelessCall("ask", `{ "b":"\u00e9", "a":1 }`, withState(begin(a, upstream)))
			assert.Equal(t, "allowed", a.on(1).post(retry).message().outcome())
			assert.Contains(t, upstream.calls()[1].body, withState("the server's"))
			assert.Equal(t, -32602, a.post(retry).message().Error.Code)

			fresh := a.post(statelessCall("ask", arguments, `,"inputResponses":{}`)).message()
			assert.Equal(t, []string{"rate_limited", "complete"}, []string{fresh.outcome(), fresh.Result.ResultType}, "with no state it is a new call")
			assert.Len(t, upstream.calls(), 2)
			rows := a.awaitAudit(2, "outcome=allowed")
			assert.Equal(t, rows[1].ID, rows[0].Continues)
			a.awaitAudit(1, "outcome=invalid")
		},
		"a state is added where the server has none": func(t *testing.T, a *agent, upstream *recorder) {
			askForInput(upstream, "")
			assert.Equal(t, "allowed", a.post(statelessCall("ask", arguments, withState(begin(a, upstream)))).message().outcome())
			assert.NotContains(t, upstream.calls()[1].body, "requestState")
		},
		"the state is bound to its call": func(t *testing.T, a *agent, upstream *recorder) {
			askForInput(upstream, `,"requestState":"the server's"`)
			state := begin(a, upstream)
			for name, refused := range map[string]response{
				"forged":    a.post(statelessCall("ask", arguments, withState("the server's"))),
				"altered":   a.post(statelessCall("ask", arguments, withState("AAAA"+state[4:]))),
				"tool":      a.post(statelessCall("other", arguments, withState(state))),
				"arguments": a.post(statelessCall("ask", `{"a":2,"b":"é"}`, withState(state))),
				"agent":     a.newAgent(a.server).post(statelessCall("ask", arguments, withState(state))),
			} {
				assert.Equal(t, -32602, refused.message().Error.Code, name)
			}
			a.setPolicy(a.server, "tools: {ask: deny}")
			a.settle()
			assert.Equal(t, "denied", a.post(statelessCall("ask", arguments, withState(state))).message().outcome(), "the policy is asked again")
			assert.Len(t, upstream.calls(), 1)
		},
		"asking again and again ends": func(t *testing.T, a *agent, upstream *recorder) {
			askForInput(upstream, "")
			for state := begin(a, upstream); state != "" && len(upstream.calls()) < 100; {
				state = a.post(statelessCall("ask", arguments, `,"requestState":"`+state+`"`)).message().Result.RequestState
			}
			assert.Len(t, upstream.calls(), 21)
		},
	})
}

func TestAClientOfBothErasEndsUpWhereItWouldDirectly(t *testing.T) {
	t.Parallel()
	org := newStack(t, 1).signUp(t)
	plainRefusal := newRecorder(t)
	plainRefusal.on("server/discover", func(w http.ResponseWriter, _ received) { http.Error(w, "No session", http.StatusBadRequest) })

	versions := map[string]bool{}
	for _, server := range []string{everythingServer(t, true), everythingServer(t, false), newRecorder(t).URL, plainRefusal.URL} {
		direct, err := mcp.NewClient(&mcp.Implementation{Name: "direct"}, nil).Connect(context.Background(), &mcp.StreamableClientTransport{Endpoint: server}, nil)
		require.NoError(t, err)
		version := direct.InitializeResult().ProtocolVersion
		require.NoError(t, direct.Close())
		assert.Equal(t, version, org.protect(server, "default: allow").connect(nil).InitializeResult().ProtocolVersion)
		versions[version] = true
	}
	assert.Equal(t, map[string]bool{"2026-07-28": true, "2025-11-25": true}, versions)
}

func TestAServerWithNoHandshakeIsScanned(t *testing.T) {
	t.Parallel()
	proxmox := demo.NewProxmox()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.Header.Get("Mcp-Protocol-Version") != "2026-07-28" {
			http.Error(w, "2026-07-28 only", http.StatusBadRequest)
			return
		}
		proxmox.ServeHTTP(w, req)
	}))
	t.Cleanup(server.Close)
	org := newStack(t, 0).signUp(t)
	registered := org.rest(http.MethodPost, "O/servers", `{"slug":"pve","url":"`+server.URL+`"}`)
	assert.Equal(t, []string{"ok", "2026-07-28"}, []string{registered.text("scan", "status"), registered.text("profile", "protocol_version")})
	assert.Contains(t, org.rest(http.MethodGet, "O/servers/pve/tools", "").body, "pve_delete_vm")
}
