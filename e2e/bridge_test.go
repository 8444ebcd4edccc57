package e2e

import (
	"context"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func startBridge(t testing.TB, env, flags []string, command ...string) *process {
	t.Helper()
	args := append(append([]string{"bridge", "--listen", "127.0.0.1:0"}, flags...), "--")
	p := serve(t, env, append(args, command...)...)
	p.URL += "/mcp"
	return p
}

// postTo speaks to a bridge with no proxy between.
func postTo(bridge *process, body string, headers ...string) response {
	bridge.t.Helper()
	return send(bridge.t, http.MethodPost, bridge.URL, body, append([]string{"Content-Type", "application/json"}, headers...)...)
}

// running is false of a zombie, which only waits for init to collect it.
func running(pid string) bool {
	state, _ := exec.Command("ps", "-o", "stat=", "-p", pid).Output() // it fails if there is no such process
	return len(state) > 0 && state[0] != 'Z'
}

func TestBridgeSessions(t *testing.T) {
	t.Parallel()
	org := newStack(t, 2).signUp(t)
	for name, test := range duplexScenarios {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := newPuppet(t)
			bridge := startBridge(t, nil, nil, server.command()...)
			test(t, org.in(t).protect(bridge.URL, "default: allow").newSession(), server)
		})
	}

	t.Run("a banner goes to the log, and an exit fails the waiting call", func(t *testing.T) {
		t.Parallel()
		server := newPuppet(t)
		bridge := startBridge(t, nil, nil, server.command()...)
		a := org.in(t).protect(bridge.URL, "default: allow").newSession()
		waiting := a.begin(strings.Replace(callOf("slow", "{}"), `"id":1`, `"id":"mine"`, 1))
		first := server.next()
		first.from.say("Proxmox MCP server v1 is ready")
		bridge.await(`stdout="(Proxmox MCP server v1 is ready)"`)
		first.from.hangUp()

		reply := waiting()
		assert.NotContains(t, reply.body, "Proxmox")
		assert.Equal(t, `"mine"`, string(reply.message().ID))
		assert.Contains(t, reply.message().Error.Message, "its process exited")
		a.post(listTools).expect(http.StatusNotFound)
		assert.NotSame(t, first.from, server.serve(a.newSession()).from)
	})

	t.Run("line ends in a message cannot smuggle another", func(t *testing.T) {
		t.Parallel()
		server := newPuppet(t)
		a := org.in(t).protect(startBridge(t, nil, nil, server.command()...).URL, "default: allow").newSession()
		waiting := a.begin(callOf("outer", "{\"x\":\r\n"+callOf("smuggled", "{}")+"\n,\"y\":\"\u0085\u2028\u2029\"}"))
		got := server.next()
		require.Equal(t, "outer", got.Params.Name)
		require.Contains(t, got.body, "smuggled", "it is all one line")
		assert.Contains(t, got.body, `"y":"\u0085\u2028\u2029"`, "to Node's readline too")
		got.answer("done")
		assert.Equal(t, "done", waiting().message().text())
	})

	t.Run("stateless requests share a child, and nothing else", func(t *testing.T) {
		t.Parallel()
		server := newPuppet(t)
		server.stateless = true
		a := org.in(t).protect(startBridge(t, nil, nil, server.command()...).URL, "default: allow")
		b := a.newAgent(a.server)
		const listen = `{"jsonrpc":"2.0","id":"sub","method":"subscriptions/listen","params":{"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28"}}}`
		subscribed, subscription := a.listen(http.MethodPost, listen), server.next()
		ofA, callA := a.listen(http.MethodPost, statelessCall("a", "{}", "")), server.next()
		ofB, callB := b.listen(http.MethodPost, statelessCall("b", "{}", "")), server.next()
		require.Same(t, callA.from, callB.from)

		subscription.from.say(`{"jsonrpc":"2.0","method":"notifications/resources/updated","params":{"_meta":{"io.modelcontextprotocol/subscriptionId":` + string(subscription.ID) + `}}}`)
		assert.Contains(t, string(subscribed.next().Params), `subscriptionId":"sub"`)

		b.post(cancelOf(string(callA.ID)), "Mcp-Protocol-Version", "2026-07-28").expect(http.StatusAccepted)
		b.post(`{"jsonrpc":"2.0","id":1,"method":"notifications/cancelled","params":{"requestId":` + string(callA.ID) +
			`,"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28"}}}`).expect(http.StatusBadRequest)
		assert.Equal(t, -32020, b.post(statelessCall("b", "{}", ""), "Mcp-Protocol-Version", "2025-11-25").expect(http.StatusBadRequest).message().Error.Code)
		callA.from.say(`{"jsonrpc":"2.0","method":"notifications/message","params":{"level":"info","data":"whose?"}}`)
		ofB.hangUp()
		assert.Equal(t, cancelOf(string(callB.ID)), server.next().body, "a hang-up cancels, and only its own call")
		callA.answer("for a")
		assert.Equal(t, "for a", ofA.next().text())
		assert.Empty(t, ofA.rest())
	})
}

func TestBridgeEndsWholeProcessGroups(t *testing.T) {
	t.Parallel()
	for _, ending := range []string{"DELETE", "expiry", "shutdown"} {
		t.Run(ending, func(t *testing.T) {
			t.Parallel()
			// The shell leaves a process behind that reads no input and ignores SIGTERM.
			command := append([]string{"sh", "-c", `trap '' TERM; sleep 90 & echo "left $!" >&2; "$@"; wait`, "sh"}, newPuppet(t).command()...)
			flags := map[string][]string{"expiry": {"--idle-timeout", "300ms"}}[ending]
			bridge := startBridge(t, nil, flags, command...)
			session := postTo(bridge, initialize).expect(http.StatusOK).header.Get("Mcp-Session-Id")
			left := bridge.await(`stderr="left (\d+)"`)
			require.True(t, running(strconv.Itoa(os.Getpid())), "ps works")

			switch ending {
			case "DELETE":
				require.True(t, running(left))
				send(t, http.MethodDelete, bridge.URL, "", "Mcp-Session-Id", session).expect(http.StatusNoContent)
			case "shutdown":
				require.True(t, running(left))
				require.Zero(t, bridge.stop(syscall.SIGTERM))
				assert.False(t, running(left))
				return
			}
			eventually(t, "the group is gone", func() bool { return !running(left) })
			postTo(bridge, listTools, "Mcp-Session-Id", session).expect(http.StatusNotFound)
		})
	}
}

func TestBridgeGuardsItsServer(t *testing.T) {
	t.Parallel()
	const token = "a-token-for-the-bridge"
	server, file := newPuppet(t), filepath.Join(t.TempDir(), "token")
	require.NoError(t, os.WriteFile(file, []byte(token+"\n"), 0o600))
	bridge := startBridge(t, []string{"TOOLGATE_BRIDGE_TOKEN_FILE=" + file, "COPY=" + token, "PVE_HOST=kept"}, []string{"--max-children", "1"},
		append([]string{"sh", "-c", `env | grep -E '^(TOOLGATE_|COPY|PVE_)' >&2; echo listed >&2; exec "$@"`, "sh"}, server.command()...)...)
	auth := []string{"Authorization", "Bearer " + token}

	postTo(bridge, initialize).expect(http.StatusUnauthorized)
	postTo(bridge, initialize, "Authorization", "Bearer "+token+"x").expect(http.StatusUnauthorized)
	postTo(bridge, initialize, append(auth, "Origin", "https://example.com")...).expect(http.StatusForbidden)
	postTo(bridge, initialize, append(auth, "Content-Type", "text/plain")...).expect(http.StatusUnsupportedMediaType)
	postTo(bridge, listTools, auth...).expect(http.StatusBadRequest)
	assert.Zero(t, server.connections())

	session := postTo(bridge, initialize, auth...).expect(http.StatusOK).header.Get("Mcp-Session-Id")
	call, err := open(t, http.MethodPost, bridge.URL, callOf("slow", "{}"), append(auth, "Content-Type", "application/json", "Mcp-Session-Id", session)...)
	require.NoError(t, err)
	require.NoError(t, call.Body.Close()) // the call runs on, so the child is not idle
	assert.Contains(t, postTo(bridge, initialize, auth...).message().Error.Message, "--max-children")
	assert.Equal(t, 1, server.connections())
	send(t, http.MethodDelete, bridge.URL, "", append(auth, "Mcp-Session-Id", session)...).expect(http.StatusNoContent)

	bridge.await(`stderr=(listed)`)
	assert.Contains(t, bridge.output(), "PVE_HOST=kept")
	assert.NotContains(t, bridge.output(), `stderr="TOOLGATE_`)
	assert.NotContains(t, bridge.output(), token)

	org := newStack(t, 0).signUp(t)
	line, env := bridge.await(`(curl .*)\n`), []string{"TOOLGATE_URL=" + org.api.URL, "TOOLGATE_ORG=" + org.slug, "TOOLGATE_TOKEN=" + org.token}
	incomplete := start(t, env, "sh", "-c", line)
	require.NotZero(t, incomplete.wait())
	assert.Contains(t, incomplete.output(), "TOOLGATE_BRIDGE_TOKEN")
	require.Zero(t, start(t, append(env, "TOOLGATE_BRIDGE_TOKEN="+token), "sh", "-c", line).wait())
	assert.Contains(t, org.rest(http.MethodGet, "O/servers/bridged/tools", "").expect(http.StatusOK).body, "pve_delete_vm")
}

func TestAFullBridgeEndsAnAbandonedSession(t *testing.T) {
	t.Parallel()
	server := newPuppet(t)
	bridge := startBridge(t, nil, []string{"--max-children", "2", "--idle-timeout", "40s"}, server.command()...)
	begin := func() string { return postTo(bridge, initialize).header.Get("Mcp-Session-Id") }

	busy := begin()
	call, err := open(t, http.MethodPost, bridge.URL, callOf("slow", "{}"), "Content-Type", "application/json", "Mcp-Session-Id", busy)
	require.NoError(t, err)
	require.NoError(t, call.Body.Close()) // the call runs on
	abandoned := begin()

	eventually(t, "there is room", func() bool { return begin() != "" })
	postTo(bridge, listTools, "Mcp-Session-Id", abandoned).expect(http.StatusNotFound)
	postTo(bridge, listTools, "Mcp-Session-Id", busy).expect(http.StatusOK)
}

func TestBridgeRefusesToStart(t *testing.T) {
	t.Parallel()
	for says, args := range map[string][]string{
		`cannot run the server's command "no-such-server"`: {"--listen", "127.0.0.1:0", "--", "no-such-server"},
		"is not on loopback": {"--listen", ":0", "--", "no-such-server"},
		"must be above zero": {"--max-children", "0", "--", "no-such-server"},
	} {
		p := start(t, nil, toolgate(t), append([]string{"bridge"}, args...)...)
		assert.Equal(t, 1, p.wait())
		assert.Contains(t, p.output(), says)
	}
}

func TestBridgeProbesASilentServerOnce(t *testing.T) {
	t.Parallel()
	server := newPuppet(t)
	server.silent = true
	bridge := startBridge(t, nil, []string{"--probe-timeout", "200ms"}, server.command()...)
	for range 3 {
		refused := postTo(bridge, statelessCall("a", "{}", "")).expect(http.StatusBadRequest)
		assert.NotContains(t, refused.body, "jsonrpc", "a client of both eras falls back on a plain refusal")
	}
	assert.Equal(t, 1, strings.Count(bridge.output(), "server started"))
	assert.Empty(t, server.heard)
	assert.NotEmpty(t, postTo(bridge, initialize).header.Get("Mcp-Session-Id"))
}

// sampler answers every sampling request with text.
func sampler(text string) *mcp.ClientOptions {
	return &mcp.ClientOptions{CreateMessageHandler: func(context.Context, *mcp.CreateMessageRequest) (*mcp.CreateMessageResult, error) { //nolint:staticcheck // deprecated, and still in use
		return &mcp.CreateMessageResult{Role: "assistant", Model: "test", Content: &mcp.TextContent{Text: text}}, nil //nolint:staticcheck // as above
	}}
}

func callText(t *testing.T, session *mcp.ClientSession, tool string, arguments map[string]any) string {
	t.Helper()
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
	require.NoError(t, err)
	require.NotEmpty(t, result.Content)
	require.IsType(t, &mcp.TextContent{}, result.Content[0])
	return result.Content[0].(*mcp.TextContent).Text
}

func TestBridgeWithRealServers(t *testing.T) {
	t.Parallel()
	org := newStack(t, 1).signUp(t)

	for version, tool := range map[string]string{"2025-11-25": "test_sampling", "2026-07-28": "test_input_required_result_sampling"} {
		t.Run("the Go SDK under "+version, func(t *testing.T) {
			a := org.in(t).protect(startBridge(t, nil, nil, everythingProgram(t)).URL, "default: allow\ntools: {test_simple_text: deny}")
			client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, sampler("forty-two"))
			transport := &mcp.StreamableClientTransport{Endpoint: a.url(), HTTPClient: &http.Client{Transport: bearer(a.key)}}
			session, err := client.Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: version})
			require.NoError(t, err)
			defer func() { _ = session.Close() }()

			assert.Equal(t, version, session.InitializeResult().ProtocolVersion)
			arguments := map[string]map[string]any{"test_sampling": {"prompt": "What is it?"}}[tool]
			assert.Contains(t, callText(t, session, tool, arguments), "forty-two")
			callText(t, session, "test_simple_text", nil)
			a.awaitAudit(1, "outcome=denied")
		})
	}

	t.Run("npm's filesystem server", func(t *testing.T) {
		dir := t.TempDir()
		notes, written := filepath.Join(dir, "notes.txt"), filepath.Join(dir, "written.txt")
		require.NoError(t, os.WriteFile(notes, []byte("some notes"), 0o600))
		bridge := startBridge(t, nil, nil, append(npmProgram(t, "mcp-server-filesystem"), dir)...)
		a := org.in(t).protect(bridge.URL, "default: allow\ntools: {write_file: deny}")
		session := a.connect(nil)
		write := map[string]any{"path": written, "content": "x"}

		assert.Equal(t, "some notes", callText(t, session, "read_text_file", map[string]any{"path": notes}))
		callText(t, session, "write_file", write)
		assert.NoFileExists(t, written)
		assert.Equal(t, "write_file", a.awaitAudit(1, "outcome=denied")[0].Tool)

		a.setPolicy(a.server, "default: allow")
		a.settle()
		assert.Contains(t, callText(t, session, "write_file", write), "written.txt")
		assert.FileExists(t, written, "only the policy stood in the way")
	})
}
