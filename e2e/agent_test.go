package e2e

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	initialize = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`
	listTools  = `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`
)

func callOf(tool, arguments string) string {
	return `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"` + tool + `","arguments":` + arguments + `}}`
}

// eventually polls on the test's own goroutine, so condition may use require.
func eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !condition(); time.Sleep(pollStep) {
		require.True(t, time.Now().Before(deadline), "timed out waiting until %s", what)
	}
}

// agent speaks to one server through one worker, byte for byte as a test tells it to.
type agent struct {
	*tenant
	name, key, server string
	session           string
	worker            int
}

// on returns the same agent and session, going through another worker.
func (a *agent) on(worker int) *agent {
	moved := *a
	moved.worker = worker % len(a.workers)
	return &moved
}

func (a *agent) url() string {
	return a.workers[a.worker].URL + "/mcp/" + a.slug + "/" + a.endpointOf(a.server)
}

func (a *agent) headers(extra ...string) []string {
	return append([]string{
		"Authorization", "Bearer " + a.key,
		"Content-Type", "application/json",
		"Accept", "application/json, text/event-stream",
		"Mcp-Session-Id", a.session,
	}, extra...)
}

func (a *agent) post(body string, headers ...string) response {
	a.t.Helper()
	return send(a.t, http.MethodPost, a.url(), body, a.headers(headers...)...)
}

// newSession returns the agent in a session of its own.
func (a *agent) newSession() *agent {
	a.t.Helper()
	opened := *a
	opened.session = a.post(initialize, "Mcp-Session-Id", "").expect(http.StatusOK).header.Get("Mcp-Session-Id")
	require.NotEmpty(a.t, opened.session)
	opened.post(`{"jsonrpc":"2.0","method":"notifications/initialized"}`).expect(http.StatusAccepted)
	if a.viaToolset {
		opened.post(a.complete()).expect(http.StatusOK) // the server has its handshake only with the first request for it
	}
	return &opened
}

// outcome calls a tool, and returns the decision's outcome, or allowed for the server's own result.
func (a *agent) outcome(tool string) string {
	a.t.Helper()
	return a.post(callOf(tool, "{}")).message().outcome()
}

// rpcMessage is as much of any JSON-RPC message as the tests look at.
type rpcMessage struct {
	ID     jsontext.Value `json:"id"`
	Method string         `json:"method"`
	Params jsontext.Value `json:"params"`
	Error  struct {
		Code    int    `json:"code"`
		Message string `json:"message"`
	} `json:"error"`
	Result struct {
		ResultType   string `json:"resultType"`
		RequestState string `json:"requestState"`
		IsError      bool   `json:"isError"`
		Content      []struct {
			Text string `json:"text"`
		} `json:"content"`
		Tools []struct {
			Name string `json:"name"`
		} `json:"tools"`
		NextCursor string `json:"nextCursor"`
		CacheScope string `json:"cacheScope"`
		Meta       struct {
			Decision decision `json:"toolgate/decision"`
		} `json:"_meta"`
	} `json:"result"`
}

type decision struct {
	Outcome    string `json:"outcome"`
	Reason     string `json:"reason"`
	Rule       string `json:"rule"`
	CallID     string `json:"call_id"`
	RetryAfter int    `json:"retry_after"`
	ApprovalID string `json:"approval_id"`
}

func (m rpcMessage) outcome() string {
	switch {
	case m.Result.Meta.Decision.Outcome != "":
		return m.Result.Meta.Decision.Outcome
	case len(m.Result.Content) > 0 && !m.Result.IsError:
		return "allowed"
	}
	return "error: " + m.Error.Message + m.text()
}

func (m rpcMessage) text() string {
	if len(m.Result.Content) == 0 {
		return ""
	}
	return m.Result.Content[0].Text
}

func (m rpcMessage) toolNames() []string {
	names := []string{}
	for _, tool := range m.Result.Tools {
		names = append(names, tool.Name)
	}
	return names
}

// message returns the reply's JSON body, or the last message of its stream.
func (r response) message() rpcMessage {
	r.t.Helper()
	data := r.body
	if r.header.Get("Content-Type") == "text/event-stream" {
		for _, block := range slices.Backward(strings.Split(r.body, "\n\n")) {
			if data = eventData(block); data != "" {
				break
			}
		}
	}
	var msg rpcMessage
	assert.NoError(r.t, json.Unmarshal([]byte(data), &msg), "HTTP %d: %.2000s", r.status, r.body)
	return msg
}

func eventData(block string) (data string) {
	for line := range strings.Lines(block) {
		if rest, ok := strings.CutPrefix(line, "data: "); ok {
			data += rest
		}
	}
	return strings.TrimSpace(data)
}

// connect returns a session of the official SDK's client.
func (a *agent) connect(options *mcp.ClientOptions) *mcp.ClientSession {
	a.t.Helper()
	client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, options)
	session, err := client.Connect(a.t.Context(), &mcp.StreamableClientTransport{
		Endpoint:   a.url(),
		HTTPClient: &http.Client{Transport: bearer(a.key)},
	}, nil)
	require.NoError(a.t, err)
	a.t.Cleanup(func() { _ = session.Close() })
	return session
}

type bearer string

func (key bearer) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Header.Set("Authorization", "Bearer "+string(key))
	return web.Transport.RoundTrip(req)
}
