package e2e

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// releasesDir has a folder for each release, which TestRecordRelease wrote and nobody edits.
const releasesDir = "testdata/releases"

func forEachRelease(t *testing.T, test func(t *testing.T, dir string)) {
	dirs, err := filepath.Glob(releasesDir + "/*")
	require.NoError(t, err)
	require.NotEmpty(t, dirs)
	for _, dir := range dirs {
		t.Run(filepath.Base(dir), func(t *testing.T) { test(t, dir) })
	}
}

func TestNoReleasedMigrationIsEdited(t *testing.T) {
	t.Parallel()
	forEachRelease(t, func(t *testing.T, dir string) {
		assertKept(t, dir+"/migrations.sha256", migrationSums(t))
	})
}

func TestNoReleasedCommandFlagSettingPolicyKeyOrMetricIsGone(t *testing.T) {
	t.Parallel()
	names := newMonitoredStack(t).surface()
	forEachRelease(t, func(t *testing.T, dir string) {
		assertKept(t, dir+"/surface.txt", names)
	})
}

func TestNoReleasedRouteOrFieldOfTheAPIIsGone(t *testing.T) {
	t.Parallel()
	current := writeFile(t, filepath.Join(t.TempDir(), "openapi.json"), newStack(t, 0).openAPI())
	oasdiff := toolsPath(t, "oasdiff")
	require.FileExists(t, oasdiff, "run make test")
	forEachRelease(t, func(t *testing.T, dir string) {
		// By default oasdiff lets optional fields and deprecated routes go, and forbids new values in replies.
		out, err := exec.Command(oasdiff, "breaking", dir+"/openapi.json", current,
			"--fail-on", "WARN", "--severity-levels", "testdata/oasdiff-levels.txt").CombinedOutput()
		assert.NoError(t, err, "%s", out)
	})
}

// assertKept fails for each line of a release's file that is not among the current ones.
func assertKept(t *testing.T, file string, current []string) {
	t.Helper()
	released := strings.Split(strings.TrimSpace(readFile(t, file)), "\n")
	gone := slices.DeleteFunc(released, func(line string) bool { return slices.Contains(current, line) })
	assert.Empty(t, gone, "these lines of %s no longer hold", file)
}

func migrationSums(t *testing.T) (sums []string) {
	files, err := filepath.Glob("../migrations/*.sql")
	require.NoError(t, err)
	for _, file := range files {
		sums = append(sums, fmt.Sprintf("%x  %s", sha256.Sum256([]byte(readFile(t, file))), filepath.Base(file)))
	}
	return sums
}

func newMonitoredStack(t *testing.T) *stack {
	return newStack(t, 1, "TOOLGATE_METRICS_LISTEN=127.0.0.1:0")
}

func (s *stack) openAPI() string {
	return send(s.t, http.MethodGet, s.api.URL+"/api/v1/openapi.json", "").expect(http.StatusOK).body
}

// surface lists the names that people put in scripts, settings, policies and alerts.
func (s *stack) surface() []string {
	var names []string
	add := func(kind string, found []string) {
		require.NotEmpty(s.t, found, kind)
		for _, name := range found {
			names = append(names, kind+" "+name)
		}
	}

	help := func(command string) string {
		cmd := exec.Command(toolgate(s.t), append(strings.Fields(command), "--help")...)
		cmd.Env = []string{"COLUMNS=1000", "GORACE=atexit_sleep_ms=0"}
		out, err := cmd.Output()
		require.NoError(s.t, err, command)
		return string(out)
	}
	commands := submatches(`(?m)^  ([a-z][a-z-]*(?: [a-z-]+)*)  `, help(""))
	add("command", commands)
	for _, command := range commands {
		add("toolgate "+command, submatches(`(?m)^  (?:(-\w), |    )(--[][\w-]+)|\$(TOOLGATE_\w+)`, help(command)))
	}
	add("compose", submatches(`\$\{(TOOLGATE_\w+)`, readFile(s.t, "../docker-compose.yml")))

	add("policy", policyWords(decode[any](send(s.t, http.MethodGet, s.api.URL+"/api/v1/policy.schema.json", "").expect(http.StatusOK))))

	for role, p := range map[string]*process{"api": s.api, "proxy": s.workers[0]} {
		exposed := send(s.t, http.MethodGet, p.metricsURL()+"/metrics", "").expect(http.StatusOK).body
		add(role+" metric", submatches(`(?m)^# TYPE (toolgate_.+)|^(toolgate_\w+\{(?:outcome|status|name)="[^"]+"\})`, exposed))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// submatches returns every group that took part in a match.
func submatches(pattern, text string) (groups []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		groups = append(groups, match[1:]...)
	}
	return slices.DeleteFunc(groups, func(group string) bool { return group == "" })
}

// policyWords returns the keys and the fixed values that a JSON Schema names, at any depth.
func policyWords(schema any) (words []string) {
	switch node := schema.(type) {
	case []any:
		for _, item := range node {
			words = append(words, policyWords(item)...)
		}
	case map[string]any:
		keys, _ := node["properties"].(map[string]any)
		for key := range keys {
			words = append(words, "key "+key)
		}
		values, _ := node["enum"].([]any)
		for _, value := range values {
			words = append(words, fmt.Sprint("value ", value))
		}
		for _, child := range node {
			words = append(words, policyWords(child)...)
		}
	}
	return words
}
