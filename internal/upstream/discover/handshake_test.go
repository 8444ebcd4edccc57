package discover

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/egress"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/upstream"
	"github.com/toolgate/toolgate/internal/wire"
)

// intercept gives each request's body to first, and passes the request on to next unless first has answered it.
func intercept(next http.Handler, first func(w http.ResponseWriter, req *http.Request, body string) (answered bool)) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		if req.Body = io.NopCloser(bytes.NewReader(body)); !first(w, req, string(body)) {
			next.ServeHTTP(w, req)
		}
	}
}

func stream(w http.ResponseWriter, events string) {
	w.Header().Set("Content-Type", wire.TypeStream)
	_, _ = io.WriteString(w, events)
	_ = http.NewResponseController(w).Flush()
}

func sseServer(t *testing.T) http.Handler {
	server := sdkServer(t, 1)
	return mcp.NewSSEHandler(func(*http.Request) *mcp.Server { return server }, nil)
}

func TestScanTriesPlainerHandshakes(t *testing.T) {
	rpcError := func(body string) string { return `{"jsonrpc":"2.0","id":1,"error":` + body + `}` }
	unknownField := rpcError(`{"code":-32603,"message":"Unknown field"}`)
	for name, test := range map[string]struct {
		refuses  string // what it does not take in initialize
		status   int
		reply    string
		attempts int
		accepts  string
	}{
		"modes, by a JSON-RPC error": {`"form"`, 200, unknownField, 2, `"2025-11-25","capabilities":{"sampling":{},"elicitation":{},`},
		"modes, by HTTP 400":         {`"form"`, 400, `{"stackTrace":[]}`, 2, `"elicitation":{}`},
		"modes, by HTTP 500":         {`"form"`, 500, ``, 2, `"elicitation":{}`},
		"elicitation":                {`"elicitation"`, 200, unknownField, 3, `{"sampling":{},"roots":{}}`},
		"any capability":             {`"roots"`, 422, ``, 4, `"capabilities":{}`},
		"a version, naming others": {
			`"2025-11`, 400, rpcError(`{"code":-32602,"data":{"supported":["2024-11-05","2025-03-26"]}}`), 2, `"2025-03-26","capabilities":` + clientCapabilities,
		},
		"a version, naming none": {`"2025-`, 200, rpcError(`{"code":-32602}`), 7, `"2024-11-05"`},
		"everything":             {`"`, 200, unknownField, 7, ""},
		"the method":             {`"`, 200, rpcError(`{"code":-32601}`), 1, ""},
		"all but stateless":      {`"`, 400, rpcError(`{"code":-32022,"data":{"supported":["2026-07-28"]}}`), 1, ""},
		"for now":                {`"`, 429, ``, 1, ""},
	} {
		t.Run(name, func(t *testing.T) {
			var offered []string
			result := scan(t, intercept(always(`{"tools":[{"name":"a"}]}`), func(w http.ResponseWriter, _ *http.Request, body string) bool {
				if !strings.Contains(body, `"initialize"`) {
					return false
				}
				if offered = append(offered, body); !strings.Contains(body, test.refuses) {
					return false
				}
				w.WriteHeader(test.status)
				_, _ = io.WriteString(w, test.reply)
				return true
			}))
			require.Len(t, offered, test.attempts)
			assert.Contains(t, offered[len(offered)-1], test.accepts)
			assert.Equal(t, test.accepts != "", result.Status == OK, result.Error)
		})
	}

	t.Run("over HTTP+SSE", func(t *testing.T) {
		result := scan(t, intercept(sseServer(t), func(w http.ResponseWriter, _ *http.Request, body string) bool {
			refused := strings.Contains(body, `"form"`)
			if refused {
				w.WriteHeader(http.StatusBadRequest)
			}
			return refused
		}))
		assert.Equal(t, OK, result.Status, result.Error)
	})
}

func TestScanAnswersAPingAndSkipsWhatIsNoMessage(t *testing.T) {
	answers := make(chan string, 2)
	result := scan(t, intercept(always(""), func(w http.ResponseWriter, _ *http.Request, body string) bool {
		switch {
		case strings.Contains(body, `"tools/list"`):
			stream(w, "event: ping\ndata: 12:00:00\n\nevent: status\ndata: {\"error\":\"none\"}\n\n"+
				`data: {"jsonrpc":"2.0","id":null,"method":"notifications/message"}`+"\n\n"+`data: {"jsonrpc":"2.0","id":"p","method":"ping"}`+"\n\n")
			select {
			case answer := <-answers:
				assert.JSONEq(t, `{"jsonrpc":"2.0","id":"p","result":{}}`, answer)
			case <-time.After(5 * time.Second):
				t.Error("the ping got no answer")
			}
			stream(w, `data: {"jsonrpc":"2.0","id":2,"result":{"tools":[{"name":"a"}]}}`+"\n\n")
		case !strings.Contains(body, `"method"`):
			answers <- body
		default:
			return false
		}
		return true
	}))
	assert.Len(t, result.Tools, 1, result.Error)
}

// scanWithin fails a scan that waits for its deadline.
func scanWithin(t *testing.T, handler http.Handler) Result {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	guard, err := egress.NewGuard("127.0.0.0/8")
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
	defer cancel()
	result := NewScanner(guard).Scan(ctx, upstream.Target{URL: server.URL})
	require.NoError(t, ctx.Err())
	return result
}

func TestAnEndpointEventAfterAPostMeansHTTPWithSSE(t *testing.T) {
	result := scanWithin(t, intercept(sseServer(t), func(w http.ResponseWriter, req *http.Request, _ string) bool {
		if req.Method != http.MethodPost || req.URL.RawQuery != "" {
			return false
		}
		stream(w, "event: endpoint\ndata: /?sessionid=unused\n\n")
		<-req.Context().Done()
		return true
	}))
	assert.Equal(t, OK, result.Status, result.Error)
	assert.Equal(t, model.HTTPWithSSE, result.Transport)
}

func TestScanDoesNotWaitPastAnUnreadableAnswer(t *testing.T) {
	result := scanWithin(t, intercept(always(""), func(w http.ResponseWriter, req *http.Request, body string) bool {
		if !strings.Contains(body, `"tools/list"`) {
			return false
		}
		stream(w, `data: {"jsonrpc":"2.0","id":2,"result":{"tools":[{"name":"a","inputSchema":{"minimum":-Infinity}}]}}`+"\n\n")
		<-req.Context().Done()
		return true
	}))
	assert.Contains(t, result.Error, "not well-formed")
}

func TestScanTakesNullForNothing(t *testing.T) {
	for list, tools := range map[string]int{
		`{"tools":null}`: 0,
		`{"tools":[{"name":"a","description":null}],"nextCursor":null}`: 1,
		`{"tools":[{"name":"a"}]},"error":null`:                         1,
	} {
		result := scan(t, always(list))
		assert.Equal(t, OK, result.Status, list)
		assert.Len(t, result.Tools, tools, list)
	}
}

func TestScanFollowsACursorThatIsANumber(t *testing.T) {
	var pages atomic.Int64
	result := scan(t, listing(func() string {
		page := pages.Add(1)
		return fmt.Sprintf(`{"tools":[{"name":"t%d"}],"nextCursor":%s}`, page, map[int64]string{1: "2", 2: "null"}[page])
	}))
	assert.Len(t, result.Tools, 2)
}

func TestScanReturnsABalancersCookieWithinItsSession(t *testing.T) {
	server := sdkServer(t, 1)
	for transport, handler := range map[string]http.Handler{
		model.StreamableHTTP: mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil),
		model.HTTPWithSSE:    sseServer(t),
	} {
		balancer := httptest.NewServer(intercept(handler, func(w http.ResponseWriter, req *http.Request, _ string) bool {
			inSession := req.Header.Get(wire.HeaderSession) != "" || req.URL.RawQuery != ""
			if !inSession {
				assert.Empty(t, req.Cookies(), "a new session has no cookie")
				w.Header().Set("Set-Cookie", "route=b; Path=/")
			}
			lost := inSession && req.Header.Get("Cookie") != "route=b"
			if lost {
				w.WriteHeader(http.StatusNotFound)
			}
			return lost
		}))
		t.Cleanup(balancer.Close)
		guard, err := egress.NewGuard("127.0.0.0/8")
		require.NoError(t, err)
		scanner, target := NewScanner(guard), upstream.Target{URL: balancer.URL, Connection: model.Connection{Transport: transport}}
		for range 2 {
			result := scanner.Scan(t.Context(), target)
			assert.Equal(t, OK, result.Status, result.Error)
			assert.Equal(t, transport, result.Transport)
		}
	}
}
