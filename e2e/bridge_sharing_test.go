package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAFullBridgeHasRoomForScans(t *testing.T) {
	t.Parallel()
	server := newPuppet(t)
	bridge := startBridge(t, nil, []string{"--max-children", "1"}, server.command()...)
	a := newStack(t, 1).signUp(t).protect(bridge.URL, "default: allow").newSession()
	waiting, call := a.begin(callOf("slow", "{}")), server.next()

	refused := a.post(initialize, "Mcp-Session-Id", "", "User-Agent", "toolgate-scanner", "Toolgate-Scan", "1")
	assert.Contains(t, refused.message().Error.Message, "--max-children", "an agent cannot pass for a scan")
	assert.Equal(t, "ok", a.rest(http.MethodPost, "O/servers/"+a.server+"/scan", "").text("scan", "status"))
	call.answer("done")
	assert.Equal(t, "done", waiting().message().text())
}

func TestAnIdleCopyYieldsThoughItsStreamIsOpen(t *testing.T) {
	t.Parallel()
	bridge := startBridge(t, nil, []string{"--max-children", "1", "--idle-timeout", "5s"}, newPuppet(t).command()...)
	begin := func() string { return postTo(bridge, initialize).header.Get("Mcp-Session-Id") }
	idle := begin()
	stream, err := open(t, http.MethodGet, bridge.URL, "", "Mcp-Session-Id", idle)
	require.NoError(t, err)
	defer func() { _ = stream.Body.Close() }()

	eventually(t, "there is room", func() bool { return begin() != "" })
	postTo(bridge, listTools, "Mcp-Session-Id", idle).expect(http.StatusNotFound)
}

func TestAScanOfAStrictChild(t *testing.T) {
	t.Parallel()
	server := newPuppet(t)
	server.strict = true
	scan := start(t, nil, toolgate(t), append([]string{"scan", "--timeout", "20s", "--"}, server.command()...)...)
	assert.Zero(t, scan.wait())
	assert.Contains(t, scan.output(), "pve_delete_vm")
}

func TestASharedBridge(t *testing.T) {
	t.Parallel()
	org := newStack(t, 1).signUp(t)
	share := func(t *testing.T) (_ *puppet, a, b *agent) {
		t.Parallel()
		server := newPuppet(t)
		a = org.in(t).protect(startBridge(t, nil, []string{"--shared"}, server.command()...).URL, "default: allow").newSession()
		return server, a, a.newAgent(a.server).newSession()
	}

	t.Run("serves scans and forty sessions from one copy", func(t *testing.T) {
		server, a, _ := share(t)
		for range 40 {
			server.serve(a.newSession())
		}
		a.rescan()
		a.connect(nil)
		assert.Equal(t, 1, server.connections())
		handshake := server.serve(a).from.handshake
		require.Len(t, handshake, 2)
		assert.Contains(t, handshake[0], `"capabilities":{}`)
	})

	t.Run("ids, progress and cancellations do not cross", func(t *testing.T) {
		server, a, b := share(t)
		const arguments = `{},"_meta":{"progressToken":"p"}`
		ofA, callA := a.listen(http.MethodPost, callOf("a", arguments)), server.next()
		ofB, callB := b.listen(http.MethodPost, callOf("b", arguments)), server.next()
		require.Contains(t, callB.body, `"progressToken":`+string(callB.ID))
		callB.from.say(`{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":` + string(callB.ID) + `}}`)
		assert.JSONEq(t, `{"progressToken":"p"}`, string(ofB.next().Params))

		b.post(cancelOf(string(callA.ID))).expect(http.StatusAccepted)
		b.post(cancelOf("1")).expect(http.StatusAccepted)
		assert.Equal(t, cancelOf(string(callB.ID)), server.next().body)
		callA.answer("for a")
		assert.Equal(t, event(`{"jsonrpc":"2.0","id":1,"result":`+textResult("for a")+`}`), ofA.rest())
	})

	t.Run("what names no request reaches no client, except a changed list", func(t *testing.T) {
		server, a, b := share(t)
		newsA, newsB := a.listen(http.MethodGet, ""), b.listen(http.MethodGet, "")
		waiting, call := a.begin(callOf("a", "{}")), server.next()
		call.from.say(`{"jsonrpc":"2.0","method":"notifications/message","params":{"data":"private"}}`)
		call.from.say(samplingRequest)
		assert.Contains(t, server.next().body, `"id":0,"error"`)
		call.from.say(`{"jsonrpc":"2.0","method":"notifications/prompts/list_changed"}`)
		assert.Equal(t, "notifications/prompts/list_changed", newsA.next().Method)
		assert.Equal(t, "notifications/prompts/list_changed", newsB.next().Method)
		call.answer("done")
		assert.NotContains(t, waiting().body, "private")
		assert.Equal(t, -32601, b.post(`{"jsonrpc":"2.0","id":1,"method":"logging/setLevel","params":{"level":"debug"}}`).message().Error.Code)
	})

	t.Run("DELETE ends one session, and an exit none", func(t *testing.T) {
		server, a, b := share(t)
		_, call := a.listen(http.MethodPost, callOf("slow", "{}")), server.next()
		send(t, http.MethodDelete, a.url(), "", a.headers()...).expect(http.StatusNoContent)
		assert.Equal(t, cancelOf(string(call.ID)), server.next().body)
		a.post(listTools).expect(http.StatusNotFound)

		waiting := b.begin(callOf("lost", "{}"))
		require.Same(t, call.from, server.next().from)
		call.from.hangUp()
		assert.Contains(t, waiting().message().Error.Message, "its process exited")
		assert.NotSame(t, call.from, server.serve(b).from)
	})

	t.Run("a server with no handshake gets stateless requests", func(t *testing.T) {
		t.Parallel()
		server := newPuppet(t)
		server.stateless, server.noHello = true, true
		a := org.in(t).protect(startBridge(t, nil, []string{"--shared"}, server.command()...).URL, "{default: allow, on_change: block}")
		started := server.connections()
		a.rescan()
		waiting := a.begin(statelessCall("pve_list_vms", "{}", ""))
		server.next().answer("ran")
		assert.Equal(t, "ran", waiting().message().text())
		assert.Equal(t, started, server.connections())
	})

	t.Run("SDK clients of three revisions share a real server", func(t *testing.T) {
		t.Parallel()
		bridge := startBridge(t, nil, []string{"--shared"}, everythingProgram(t))
		a := org.in(t).protect(bridge.URL, "default: allow")
		for asked, spoken := range map[string]string{"2025-03-26": "2025-03-26", "2025-11-25": "2025-11-25", "2026-07-28": "2025-11-25"} {
			transport := &mcp.StreamableClientTransport{Endpoint: a.url(), HTTPClient: &http.Client{Transport: bearer(a.key)}}
			session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil).Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: asked})
			require.NoError(t, err)
			assert.Equal(t, spoken, session.InitializeResult().ProtocolVersion)
			assert.Contains(t, callText(t, session, "test_simple_text", nil), "simple text")
			require.NoError(t, session.Close())
		}
		assert.Equal(t, 1, strings.Count(bridge.output(), "server started"))
	})
}
