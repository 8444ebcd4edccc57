//go:build conformance

package e2e

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/goccy/go-yaml"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	// hiddenTool is one that the server has and no required scenario needs.
	hiddenTool        = "json_schema_2020_12_tool"
	conformancePolicy = "default: allow\nrate_limit: 1000000/hour per agent\nhide: [" + hiddenTool + "]\n"

	// suitePatience leaves room for several scenarios to time out, so that the report names them.
	suitePatience = 8 * time.Minute
)

func TestConformance(t *testing.T) {
	deployment := newStack(t, 1)
	for _, revision := range []struct {
		name      string
		stateless bool
		required  int
	}{
		{"2025-11-25", false, 30},
		{"2026-07-28", true, 37},
	} {
		t.Run(revision.name, func(t *testing.T) {
			a := deployment.signUp(t).protect(everythingServer(t, revision.stateless), conformancePolicy)
			required := requiredScenarios(t, revision.name)
			require.Len(t, required, revision.required)

			results := runSuite(t, relayWithKey(t, a), revision.name)
			passed := 0
			for _, scenario := range required {
				if assertPassed(t, scenario, readChecks(t, results, scenario)) {
					passed++
				}
			}
			t.Logf("%d of %d required scenarios passed", passed, len(required))
			assert.Equal(t, revision.required, passed)

			assertListFiltered(t, a, readChecks(t, results, "tools-list"))
			for _, tool := range []string{"test_simple_text", "test_image_content", "test_error_handling", "test_tool_with_progress"} {
				eventually(t, "the suite's call to "+tool+" is audited", func() bool {
					return len(a.audit("agent="+a.name+"&outcome=allowed&tool="+tool)) > 0
				})
			}
		})
	}
}

// relayWithKey returns a URL that leads to the agent's server. The suite sends no key, so the relay adds
// that header. It changes nothing else, not even Host, which one scenario forges.
func relayWithKey(t *testing.T, a *agent) string {
	target, err := url.Parse(a.url())
	require.NoError(t, err)
	forward := &httputil.ReverseProxy{
		Transport:     bearer(a.key),
		FlushInterval: -1,
		Rewrite:       func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = target.Scheme, target.Host },
	}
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
	return relay.URL + target.Path
}

// requiredScenarios reads the suite's own list of what a server of the revision must pass.
func requiredScenarios(t *testing.T, revision string) []string {
	data, err := os.ReadFile(toolsPath(t, "npm/node_modules/@modelcontextprotocol/conformance/requirements/"+revision+".yaml"))
	require.NoError(t, err, "the suite is not installed: run make conformance")
	var requirements struct{ Server []string }
	require.NoError(t, yaml.Unmarshal(data, &requirements))
	return requirements.Server
}

// runSuite returns the folder of results.
func runSuite(t *testing.T, target, revision string) string {
	results := t.TempDir()
	command := append(npmProgram(t, "conformance"), "server", "--url", target, "--requirements", revision, "--output-dir", results)
	suite := start(t, []string{"NO_COLOR=1"}, command[0], command[1:]...)
	select {
	case <-suite.exited:
	case <-time.After(suitePatience):
		require.FailNow(t, "the suite did not end")
	}
	assert.Zero(t, suite.wait(), "the suite's exit status")
	return results
}

// suiteCheck is one finding of a scenario.
type suiteCheck struct {
	ID      string         `json:"id"`
	Status  string         `json:"status"`
	Message string         `json:"errorMessage"`
	Details jsontext.Value `json:"details"`
}

// readChecks fails the test unless the scenario ran exactly once.
func readChecks(t *testing.T, results, scenario string) []suiteCheck {
	files, err := filepath.Glob(filepath.Join(results, "server-"+scenario+"-????-??-??T*", "checks.json"))
	require.NoError(t, err)
	require.Len(t, files, 1, "the results of %s", scenario)
	data, err := os.ReadFile(files[0])
	require.NoError(t, err)
	var checks []suiteCheck
	require.NoError(t, json.Unmarshal(data, &checks))
	return checks
}

// assertPassed is stricter than the suite, which lets warnings go: the server draws none by itself.
func assertPassed(t *testing.T, scenario string, checks []suiteCheck) bool {
	passed := assert.True(t, slices.ContainsFunc(checks, func(c suiteCheck) bool {
		return c.Status == "SUCCESS" && c.ID != "wire-schema-valid" // the suite adds that one to every scenario
	}), "%s: no check succeeded", scenario)
	for _, c := range checks {
		if !slices.Contains([]string{"SUCCESS", "INFO", "SKIPPED"}, c.Status) {
			t.Errorf("%s: %s: %s: %s\n%.1500s", scenario, c.ID, c.Status, c.Message, string(c.Details))
			passed = false
		}
	}
	return passed
}

// assertListFiltered checks that the server has the hidden tool, and that the suite did not see it.
func assertListFiltered(t *testing.T, a *agent, checks []suiteCheck) {
	i := slices.IndexFunc(checks, func(c suiteCheck) bool { return c.ID == "tools-list" })
	require.GreaterOrEqual(t, i, 0, "the suite did not list the tools")
	var listed struct {
		Tools []string `json:"tools"`
	}
	require.NoError(t, json.Unmarshal(checks[i].Details, &listed))
	assert.Contains(t, listed.Tools, "test_simple_text")
	assert.NotContains(t, listed.Tools, hiddenTool)

	a.setPolicy(a.server, "default: allow")
	a.settle()
	unfiltered, err := a.connect(nil).ListTools(t.Context(), nil)
	require.NoError(t, err)
	assert.True(t, slices.ContainsFunc(unfiltered.Tools, func(tool *mcp.Tool) bool { return tool.Name == hiddenTool }),
		"the server has no %s, so hiding it shows nothing", hiddenTool)
}
