// Package demo holds simulated servers to try Toolgate on: real MCP servers
// whose state exists only in memory.
package demo

import (
	"context"
	"net/http"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// simulatedPrefix starts the name that each simulated server gives itself. Its slug follows.
const simulatedPrefix = "simulated-"

// Servers returns fresh simulated servers, by slug.
func Servers() map[string]http.Handler {
	return map[string]http.Handler{ServerSlug: NewProxmox(), ticketsSlug: newTickets(), wikiSlug: newWiki()}
}

type simulator[State any] struct {
	server *mcp.Server

	mu    sync.Mutex
	state *State
}

func newSimulator[State any](slug, title, instructions string, state *State) *simulator[State] {
	return &simulator[State]{state: state, server: mcp.NewServer(
		&mcp.Implementation{Name: simulatedPrefix + slug, Title: title + " (simulated)", Version: "1.0.0"},
		&mcp.ServerOptions{Instructions: instructions, Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}}},
	)}
}

// handler keeps no sessions, which lets it serve clients that begin with a
// handshake and clients of the revisions that have none.
func (sim *simulator[State]) handler() http.Handler {
	return mcp.NewStreamableHTTPHandler(
		func(*http.Request) *mcp.Server { return sim.server },
		&mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true},
	)
}

// addTool serves an operation, with schemas drawn from its types. The result is
// encoded after the lock is released, so it must share no memory with the state.
func addTool[State, In, Out any](sim *simulator[State], name, description string, operation func(*State, In) (Out, error)) {
	mcp.AddTool(sim.server, &mcp.Tool{Name: name, Description: description},
		func(_ context.Context, _ *mcp.CallToolRequest, in In) (*mcp.CallToolResult, Out, error) {
			sim.mu.Lock()
			defer sim.mu.Unlock()
			out, err := operation(sim.state, in)
			return nil, out, err
		})
}
