//go:build conformance

package e2e

import (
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

// revision is one run of the suite.
type revision struct {
	name      string
	stateless bool
	required  int
	// toolsetWarnings gives, by the id of a check, the reason why a toolset draws a warning from it.
	toolsetWarnings map[string]string
}

const listsFromScans = "a toolset's lists are those of the last scan, so they do not change until the next"

var revisions = []revision{
	{name: "2025-11-25", required: 30},
	{name: "2026-07-28", stateless: true, required: 37, toolsetWarnings: map[string]string{
		// Both are of the scenario server-stateless.
		"sep-2575-server-sends-tools-list-changed-on-subscription":   listsFromScans,
		"sep-2575-server-sends-prompts-list-changed-on-subscription": listsFromScans,
	}},
}

func TestConformance(t *testing.T) {
	deployment := newStack(t, 1)
	for _, r := range revisions {
		t.Run(r.name+"/server", func(t *testing.T) { r.check(t, deployment.signUp(t), nil) })
		t.Run(r.name+"/toolset", func(t *testing.T) {
			org := deployment.signUp(t)
			org.viaToolset = true
			r.check(t, org, r.toolsetWarnings)
		})
	}
}

func (r revision) check(t *testing.T, org *tenant, warnings map[string]string) {
	a := org.protect(everythingServer(t, r.stateless), conformancePolicy)
	required := requiredScenarios(t, r.name)
	require.Len(t, required, r.required)

	results := runSuite(t, relayWithKey(t, a), r.name)
	passed, warned := 0, 0
	for _, scenario := range required {
		checks := slices.DeleteFunc(readChecks(t, results, scenario), func(c suiteCheck) bool {
			expected := c.Status == "WARNING" && warnings[c.ID] != ""
			if expected {
				warned++
				t.Logf("%s: %s warns: %s", scenario, c.ID, warnings[c.ID])
			}
			return expected
		})
		if assertPassed(t, scenario, checks) {
			passed++
		}
	}
	t.Logf("%d of %d required scenarios passed", passed, len(required))
	assert.Equal(t, r.required, passed)
	assert.Len(t, warnings, warned, "each warning that is excused is drawn")

	assertListFiltered(t, a, readChecks(t, results, "tools-list"))
	for _, tool := range []string{"test_simple_text", "test_image_content", "test_error_handling", "test_tool_with_progress"} {
		eventually(t, "the suite's call to "+tool+" is audited", func() bool {
			return len(a.audit("agent="+a.name+"&outcome=allowed&tool="+tool)) > 0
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
	return serveRelay(t, forward) + target.Path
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
