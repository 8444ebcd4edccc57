package discover

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/egress"
	"github.com/toolgate/toolgate/internal/upstream"
	"github.com/toolgate/toolgate/internal/wire"
)

func scan(t *testing.T, handler http.Handler) Result {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	guard, err := egress.NewGuard("127.0.0.0/8")
	require.NoError(t, err)
	return NewScanner(guard).Scan(t.Context(), upstream.Target{URL: server.URL})
}

func sdkServer(t *testing.T, tools int) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "paged", Version: "2"}, &mcp.ServerOptions{PageSize: 10})
	for i := range tools {
		mcp.AddTool(server, &mcp.Tool{Name: fmt.Sprintf("tool_%02d", i), Description: "Does a thing."},
			func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, struct{}, error) {
				t.Error("a scan called a tool")
				return nil, struct{}{}, nil
			})
	}
	return server
}

func TestScanReadsEveryPage(t *testing.T) {
	for _, jsonReplies := range []bool{false, true} {
		server := sdkServer(t, 25)
		result := scan(t, mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{JSONResponse: jsonReplies}))
		require.Equal(t, OK, result.Status, result.Error)
		require.Len(t, result.Tools, 25)
		assert.Equal(t, []string{"paged", "2", "tool_24", "Does a thing."}, []string{result.ServerName, result.ServerVersion, result.Tools[24].Name, result.Tools[24].Description})
		assert.Empty(t, slices.Collect(server.Sessions()), "the scan ends its session")
	}
}

// listing serves the handshake, and whatever list returns as the result of tools/list.
func listing(list func() string) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		switch msg, _ := wire.Parse(body); msg.Method {
		case wire.MethodInitialize:
			_, _ = w.Write(wire.Result(msg.ID, []byte(`{"protocolVersion":"2025-03-26","capabilities":{"tools":{}}}`)))
		case wire.MethodToolsList:
			_, _ = w.Write(wire.Result(msg.ID, []byte(list())))
		default:
			w.WriteHeader(http.StatusAccepted)
		}
	}
}

func always(result string) http.HandlerFunc { return listing(func() string { return result }) }

func TestScanStopsAndSaysWhy(t *testing.T) {
	var many strings.Builder
	for i := range 100_000 {
		fmt.Fprintf(&many, `{"name":"t%d"},`, i)
	}
	for name, test := range map[string]struct {
		server http.HandlerFunc
		status Status
		tools  int
		says   string
	}{
		"stuck cursor":  {always(`{"tools":[{"name":"a"}],"nextCursor":"same"}`), Incomplete, 1, "does not advance"},
		"100,000 tools": {always(`{"tools":[` + many.String() + `{"name":"last"}]}`), Incomplete, MaxTools, "more than 5000 tools"},
		"nameless tool": {always(`{"tools":[{"name":"a","Name":"b"},{"name":"c"}]}`), Incomplete, 1, "no usable name"},
		"no list":       {always(`{}`), Failed, 0, `no "tools" array`},
		"not found":     {http.NotFound, Failed, 0, "HTTP 404"},
		"a web page":    {func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html>") }, Failed, 0, "not MCP"},
		"locked":        {func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }, Failed, 0, "wants a credential"},
	} {
		t.Run(name, func(t *testing.T) {
			result := scan(t, test.server)
			assert.Equal(t, test.status, result.Status)
			assert.Len(t, result.Tools, test.tools)
			assert.Contains(t, result.Error, test.says)
		})
	}
}
