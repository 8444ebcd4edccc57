package e2e

import (
	"bytes"
	"context"
	stdjson "encoding/json"
	"io"
	"iter"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const longOperation = "everything_trigger-long-running-operation"

// tour is what a client got from the three servers. node/one-url.cjs and tourInGo ask for the same.
type tour struct {
	Tools, Prompts, Resources, Templates []string
	File, Graph, FromTemplate, Prompt    string
	Completions                          []string
	Sampled, Elicited                    string
	Progress                             []float64
	Cancelled, Echo                      string
}

func TestTheOfficialClientsUseThreeServersThroughOneURL(t *testing.T) {
	t.Parallel()
	org, dir := newStack(t, 2).signUp(t), t.TempDir()
	notes, toEverything := writeFile(t, filepath.Join(dir, "notes.txt"), "some notes"), writeFile(t, filepath.Join(dir, "stdin.log"), "")
	for slug, command := range map[string][]string{
		"files":      append(npmProgram(t, "mcp-server-filesystem"), dir),
		"memory":     append([]string{"env", "MEMORY_FILE_PATH=" + filepath.Join(dir, "memory.jsonl")}, npmProgram(t, "mcp-server-memory")...),
		"everything": append([]string{"sh", "-c", `tee -a "$0" | "$@"`, toEverything}, npmProgram(t, "mcp-server-everything")...),
	} {
		scanned := org.rest(http.MethodPost, "O/servers", `{"slug":"`+slug+`","url":"`+startBridge(t, nil, nil, command...).URL+`"}`).expect(http.StatusCreated)
		eventually(t, slug+" is scanned", func() bool { // a busy machine may start Node too slowly for the first
			return strings.Contains(scanned.body, `"status":"ok"`) || strings.Contains(org.rest(http.MethodPost, "O/servers/"+slug+"/scan", "").body, `"status":"ok"`)
		})
		org.setPolicy(slug, "default: allow\nhide: [get-env]")
	}
	oneURL := alternate(t, org.workers) + "/mcp/" + org.slug

	check := func(t *testing.T, a *agent, got tour) {
		assert.Subset(t, got.Tools, []string{"files_read_text_file", "memory_create_entities", "everything_echo", "everything_trigger-sampling-request"})
		assert.NotContains(t, got.Tools, "everything_get-env")
		assert.Contains(t, got.Prompts, "everything_completable-prompt")
		assert.Subset(t, got.Resources, []string{"memory://knowledge-graph", "demo://resource/static/document/architecture.md"})
		assert.Contains(t, got.Templates, "demo://resource/dynamic/text/{resourceId}")
		assert.Equal(t, "some notes", got.File)
		assert.Contains(t, got.Graph, a.name)
		assert.Contains(t, got.FromTemplate, "Resource 7")
		assert.Equal(t, "Please promote nobody to the head of the Sales team.", got.Prompt)
		assert.Equal(t, []string{"Engineering", "7"}, got.Completions)
		assert.Equal(t, []float64{1, 2, 3}, got.Progress)
		assert.Contains(t, got.Cancelled, "canceled")
		assert.Equal(t, "Echo: still here", got.Echo)
		eventually(t, "the server is told of the cancellation", func() bool { return strings.Contains(readFile(t, toEverything), "notifications/cancelled") })
		require.NoError(t, os.Truncate(toEverything, 0))
		assert.Equal(t, "files", a.awaitAudit(1, "outcome=allowed&tool=read_text_file")[0].Server)
	}
	checkAsked := func(t *testing.T, got tour) {
		assert.Regexp(t, "sampled .*a question", got.Sampled)
		assert.Contains(t, got.Elicited, "Name: elicited")
	}

	t.Run("TypeScript", func(t *testing.T) {
		a := org.in(t).newAgent("*")
		cmd := exec.Command(nodePath(t), "node/one-url.cjs", oneURL, notes)
		stdin, err := cmd.StdinPipe()
		require.NoError(t, err)
		client := startCommand(t, []string{"NODE_PATH=" + toolsPath(t, "npm/node_modules"), "AGENT_KEY=" + a.key, "AGENT_NAME=" + a.name}, cmd)
		var got tour
		require.NoError(t, json.Unmarshal([]byte(client.await(`got (.*)\n`)), &got, json.MatchCaseInsensitiveNames(true)))
		check(t, a, got)
		checkAsked(t, got)
		require.NoError(t, stdin.Close())
		assert.Zero(t, client.wait())
	})
	t.Run("Go with a session", func(t *testing.T) {
		a := org.in(t).newAgent("*")
		got := tourInGo(t, a, oneURL, notes, "2025-11-25")
		check(t, a, got)
		checkAsked(t, got)
	})
	t.Run("Go with no session", func(t *testing.T) {
		a := org.in(t).newAgent("*")
		got := tourInGo(t, a, oneURL, notes, "2026-07-28")
		check(t, a, got)
		checkAsked(t, got)
	})
}

// alternate returns the URL of a balancer that sends each request to the next worker.
func alternate(t *testing.T, workers []*process) string {
	var turn atomic.Int64
	forward := &httputil.ReverseProxy{
		FlushInterval: -1,
		Rewrite: func(r *httputil.ProxyRequest) {
			worker, _ := url.Parse(workers[int(turn.Add(1))%len(workers)].URL)
			r.SetURL(worker)
		},
	}
	return serveRelay(t, forward)
}

// serveRelay returns the URL at which forward listens.
func serveRelay(t *testing.T, forward *httputil.ReverseProxy) string {
	relay := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		// net/http closes a request's body when the reply begins. If the transport is still looking for
		// the body's end then, it drops the connection in mid-reply.
		body, err := io.ReadAll(req.Body)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		req.Body = io.NopCloser(bytes.NewReader(body))
		forward.ServeHTTP(w, req)
	}))
	t.Cleanup(func() {
		relay.CloseClientConnections()
		relay.Close()
	})
	return relay.URL
}

//nolint:staticcheck // sampling is deprecated, and yet servers ask for it
func tourInGo(t *testing.T, a *agent, endpoint, file, version string) (got tour) {
	ctx := t.Context()
	abandoned, abandon := context.WithCancel(ctx)
	defer abandon()
	var mu sync.Mutex
	var steps []float64
	client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, &mcp.ClientOptions{
		CreateMessageHandler: func(_ context.Context, req *mcp.CreateMessageRequest) (*mcp.CreateMessageResult, error) {
			return &mcp.CreateMessageResult{Role: "assistant", Model: "test", Content: &mcp.TextContent{Text: "sampled " + textIn(req.Params.Messages[0].Content)}}, nil
		},
		ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"name": "elicited"}}, nil
		},
		ProgressNotificationHandler: func(_ context.Context, req *mcp.ProgressNotificationClientRequest) {
			mu.Lock()
			defer mu.Unlock()
			if req.Params.ProgressToken == "abandoned" {
				abandon()
			} else {
				steps = append(steps, req.Params.Progress)
			}
		},
	})
	transport := &mcp.StreamableClientTransport{Endpoint: endpoint, HTTPClient: &http.Client{Transport: bearer(a.key)}}
	session, err := client.Connect(ctx, transport, &mcp.ClientSessionOptions{ProtocolVersion: version})
	require.NoError(t, err)
	t.Cleanup(func() { _ = session.Close() })
	require.Equal(t, version, session.InitializeResult().ProtocolVersion)

	got.Tools = namesOf(t, session.Tools(ctx, nil), func(tool *mcp.Tool) string { return tool.Name })
	got.Prompts = namesOf(t, session.Prompts(ctx, nil), func(prompt *mcp.Prompt) string { return prompt.Name })
	got.Resources = namesOf(t, session.Resources(ctx, nil), func(resource *mcp.Resource) string { return resource.URI })
	got.Templates = namesOf(t, session.ResourceTemplates(ctx, nil), func(template *mcp.ResourceTemplate) string { return template.URITemplate })

	call := func(ctx context.Context, tool, arguments, progressToken string) string {
		params := &mcp.CallToolParams{Name: tool, Arguments: stdjson.RawMessage(arguments)}
		params.SetProgressToken(progressToken)
		result, err := session.CallTool(ctx, params)
		if err != nil {
			return err.Error()
		}
		return textIn(result.Content...)
	}
	read := func(uri string) string {
		result, err := session.ReadResource(ctx, &mcp.ReadResourceParams{URI: uri})
		require.NoError(t, err)
		return result.Contents[0].Text
	}
	complete := func(ref mcp.CompleteReference, name, value string) []string {
		result, err := session.Complete(ctx, &mcp.CompleteParams{Ref: &ref, Argument: mcp.CompleteParamsArgument{Name: name, Value: value}})
		require.NoError(t, err)
		return result.Completion.Values
	}

	got.File = call(ctx, "files_read_text_file", `{"path":"`+file+`"}`, "file")
	call(ctx, "memory_create_entities", `{"entities":[{"name":"`+a.name+`","entityType":"agent","observations":[]}]}`, "memory")
	got.Graph, got.FromTemplate = read("memory://knowledge-graph"), read("demo://resource/dynamic/text/7")
	prompt, err := session.GetPrompt(ctx, &mcp.GetPromptParams{Name: "everything_completable-prompt", Arguments: map[string]string{"department": "Sales", "name": "nobody"}})
	require.NoError(t, err)
	got.Prompt = textIn(prompt.Messages[0].Content)
	got.Completions = append(
		complete(mcp.CompleteReference{Type: "ref/prompt", Name: "everything_completable-prompt"}, "department", "Eng"),
		complete(mcp.CompleteReference{Type: "ref/resource", URI: "demo://resource/dynamic/text/{resourceId}"}, "resourceId", "7")...)
	got.Sampled = call(ctx, "everything_trigger-sampling-request", `{"prompt":"a question"}`, "sampling")
	got.Elicited = call(ctx, "everything_trigger-elicitation-request", "{}", "elicitation")

	call(ctx, longOperation, `{"duration":0.3,"steps":3}`, "awaited")
	got.Cancelled = call(abandoned, longOperation, `{"duration":600,"steps":6000}`, "abandoned")
	got.Echo = call(ctx, "everything_echo", `{"message":"still here"}`, "echo")
	mu.Lock()
	defer mu.Unlock()
	got.Progress = steps
	return got
}

func namesOf[T any](t *testing.T, listed iter.Seq2[T, error], name func(T) string) (names []string) {
	for entry, err := range listed {
		require.NoError(t, err)
		names = append(names, name(entry))
	}
	return names
}

func textIn(blocks ...mcp.Content) (text string) {
	for _, block := range blocks {
		if block, ok := block.(*mcp.TextContent); ok {
			text += block.Text
		}
	}
	return text
}
