package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func saveIn(t testing.TB, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// runToolgate returns all that a command printed, once it has ended with status.
func runToolgate(t testing.TB, status int, env []string, args ...string) string {
	t.Helper()
	command := start(t, env, toolgate(t), args...)
	assert.Equal(t, status, command.wait(), command.output())
	return command.output()
}

func TestPolicyCommandsOffline(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	tools, slip := saveIn(t, dir, "tools.json", proxmoxTools), saveIn(t, dir, "slip.yaml", "tools:\n  pve_delete_vms: deny\n")
	wrong := saveIn(t, dir, "wrong.yaml", "tools:\n  a: dney\n")

	assert.Contains(t, runToolgate(t, 0, nil, "policy", "check", slip), "slip.yaml: ok")
	assert.Regexp(t, `slip.yaml:2:3: warning: .* did you mean "pve_delete_vm"`, runToolgate(t, 1, nil, "policy", "check", "--strict", "--tools", tools, slip))
	assert.Regexp(t, `(?s)wrong.yaml:2:6: error: tools.a: unknown action.*1 of 2 files failed`, runToolgate(t, 1, nil, "policy", "check", wrong, slip))

	cases := saveIn(t, dir, "cases.yaml", "policy: slip.yaml\ncases:\n  - {tool: a, expect: denied}\n  - {tool: b, expect: allowed}\n")
	assert.Regexp(t, `(?s)cases.yaml:4: b: expected allowed, got denied by default.*1 of 2 cases failed`, runToolgate(t, 1, nil, "policy", "test", cases))

	theirs := saveIn(t, dir, "theirs.yaml", "version: '1'\ntools: {a: {rules: [{name: few, rate_limit: 5/hour}]}}")
	imported := runToolgate(t, 0, nil, "policy", "import", theirs)
	assert.Contains(t, imported, "difference: Limits slide")
	assert.Contains(t, imported, "{max: 5, window: hour, per: server}")
	assert.NotContains(t, runToolgate(t, 1, nil, "policy", "import", slip), "default:")
}

func TestPullAndPush(t *testing.T) {
	t.Parallel()
	const first = "# Reviewed.\ntools:\n  pve_list_vms: allow\n"
	a := newStack(t, 1).signUp(t).protect(newRecorder(t).URL, first)
	env := []string{"TOOLGATE_URL=" + a.api.URL + "/", "TOOLGATE_ORG=" + a.slug, "TOOLGATE_TOKEN=" + a.apiToken("admin")}
	dir := t.TempDir()
	file := filepath.Join(dir, "policy.yaml")
	push := func(status int, flags ...string) string {
		return runToolgate(t, status, env, append([]string{"policy", "push", a.server, file}, flags...)...)
	}

	assert.Contains(t, runToolgate(t, 0, env, "policy", "pull", a.server, "-o", file), "at version 2")
	assert.Contains(t, runToolgate(t, 1, env, "policy", "pull", "absent", "-o", file), "There is no such server.")
	assert.Contains(t, push(0), "unchanged, at version 2")

	saveIn(t, dir, "policy.yaml", first+"  pve_delete_vm: allow\n  pve_lost: deny\n")
	assert.Contains(t, push(0, "--dry-run"), "+  pve_delete_vm: allow")
	assert.Contains(t, push(1, "--no-loosening"), "loosens: pve_delete_vm: was denied, is now allowed.")
	assert.Contains(t, push(1, "--strict"), "policy.yaml:5:3: warning")
	assert.Contains(t, push(1, "--if-version", "1"), "at version 2, not 1")
	assert.Equal(t, first, a.rest(http.MethodGet, "O/servers/"+a.server+"/policy", "", "Accept", "text/yaml").body)
	assert.Contains(t, push(0, "--if-version", "2"), "now at version 3")
	a.settle()
	assert.Equal(t, "allowed", a.outcome("pve_delete_vm"))

	assert.Contains(t, runToolgate(t, 1, env[:1], "policy", "pull", a.server), "set TOOLGATE_ORG, TOOLGATE_TOKEN")
	assert.Contains(t, send(t, http.MethodGet, a.api.URL+"/api/v1/policy.schema.json", "").expect(http.StatusOK).text("title"), "policy")
}
