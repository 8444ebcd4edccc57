package e2e

import (
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"
)

const proxmoxTools = `[` +
	`{"name":"pve_list_vms","description":"List the VMs.","inputSchema":{"type":"object"}},` +
	`{"name":"pve_delete_vm","description":"Delete a VM.","inputSchema":{"type":"object","properties":{"vmid":{"type":"integer"}}}},` +
	`{"name":"pve_migrate_vm","description":"Migrate a VM.","inputSchema":{"type":"object"}}]`

// received is a request as the server saw it.
type received struct {
	*http.Request `json:"-"`
	body          string
	ID            jsontext.Value `json:"id"`
	RPCMethod     string         `json:"method"`
	Params        struct {
		Name string `json:"name"`
	} `json:"params"`
}

// result is the JSON-RPC response to the request.
func (r received) result(result string) string {
	return `{"jsonrpc":"2.0","id":` + string(r.ID) + `,"result":` + result + `}`
}

// recorder is an MCP server that notes all it gets, and answers as a test scripts it.
type recorder struct {
	*httptest.Server

	mu      sync.Mutex
	seen    []received
	scripts map[string]func(http.ResponseWriter, received)
}

func newRecorder(t testing.TB) *recorder {
	u := &recorder{scripts: map[string]func(http.ResponseWriter, received){}}
	u.Server = httptest.NewServer(u)
	t.Cleanup(func() {
		u.CloseClientConnections()
		u.Close()
	})
	return u
}

// on scripts the answer to a JSON-RPC method, or to GET or DELETE.
func (u *recorder) on(method string, script func(http.ResponseWriter, received)) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.scripts[method] = script
}

func (u *recorder) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	body, _ := io.ReadAll(req.Body)
	got := received{Request: req, body: string(body), RPCMethod: req.Method}
	// As careless as the servers that the proxy must protect.
	_ = json.Unmarshal(body, &got, json.MatchCaseInsensitiveNames(true), jsontext.AllowDuplicateNames(true))
	u.mu.Lock()
	u.seen = append(u.seen, got)
	script := u.scripts[got.RPCMethod]
	u.mu.Unlock()

	switch {
	case script != nil:
		script(w, got)
	case req.Method != http.MethodPost:
		w.WriteHeader(http.StatusMethodNotAllowed)
	case got.ID == nil || got.RPCMethod == http.MethodPost:
		w.WriteHeader(http.StatusAccepted)
	case got.RPCMethod == "initialize":
		w.Header().Set("Mcp-Session-Id", "upstream-"+rand.Text())
		writeJSON(w, got.result(`{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"recorder","version":"1"}}`))
	case got.RPCMethod == "tools/list":
		writeJSON(w, got.result(`{"tools":`+proxmoxTools+`}`))
	case got.RPCMethod == "tools/call":
		writeJSON(w, got.result(textResult("ran "+got.Params.Name)))
	default:
		writeJSON(w, `{"jsonrpc":"2.0","id":`+string(got.ID)+`,"error":{"code":-32601,"message":"no such method"}}`)
	}
}

// requests returns what arrived with a JSON-RPC method, or as GET or DELETE; with "", everything.
func (u *recorder) requests(method string) []received {
	u.mu.Lock()
	defer u.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(u.seen), func(r received) bool { return method != "" && r.RPCMethod != method })
}

func (u *recorder) calls() []received { return u.requests("tools/call") }

func (u *recorder) forget() {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.seen = nil
}

func textResult(text string) string {
	return `{"content":[{"type":"text","text":"` + text + `"}]}`
}

func writeJSON(w http.ResponseWriter, body string) {
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, body)
}

// writeStream sends raw bytes of an event stream at once.
func writeStream(w http.ResponseWriter, raw ...string) {
	w.Header().Set("Content-Type", "text/event-stream")
	_, _ = io.WriteString(w, strings.Join(raw, ""))
	_ = http.NewResponseController(w).Flush()
}

func event(data string) string { return "event: message\ndata: " + data + "\n\n" }

// freeAddress is for programs that cannot report a port that they chose.
func freeAddress(t testing.TB) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, listener.Close())
	return listener.Addr().String()
}

func awaitListening(t testing.TB, address string) {
	t.Helper()
	eventually(t, address+" listens", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
}

// everythingServer starts the Go SDK's conformance server, and returns its URL.
func everythingServer(t testing.TB, stateless bool) string {
	t.Helper()
	path, address := everythingProgram(t), freeAddress(t)
	start(t, nil, path, "-http="+address, fmt.Sprintf("-stateless=%t", stateless))
	awaitListening(t, address)
	return "http://" + address + "/mcp"
}

// serveAt starts a server at an address that has so far refused connections.
func serveAt(t testing.TB, address string, handler http.Handler) {
	listener, err := net.Listen("tcp", address)
	require.NoError(t, err)
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: handler, ReadHeaderTimeout: patience}}
	server.Start()
	t.Cleanup(server.Close)
}
