package e2e

import (
	"context"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/ops/local"
	"github.com/toolgate/toolgate/internal/secret"
)

// pasteDemoCall runs the call that the demo prints, as a user would.
func pasteDemoCall(t *testing.T, up *process) string {
	out, err := exec.Command("sh", "-c", up.await(`(?s)(curl .*?)\n\n`)).Output()
	require.NoError(t, err)
	return string(out)
}

// requireWholeDemo calls each of the demo's servers through its one URL.
func requireWholeDemo(t *testing.T, up *process, key string) {
	t.Helper()
	a := &agent{tenant: &tenant{stack: &stack{workers: []*process{up}}, t: t, slug: "demo"}, key: key}
	for call, says := range map[string]string{
		callOf("proxmox_get_cluster_status", `{}`):          "homelab",
		callOf("tickets_get_ticket", `{"id":1}`):            "nightly backup",
		callOf("wiki_search_pages", `{"query":"snapshot"}`): "Upgrades",
	} {
		assert.Contains(t, send(t, http.MethodPost, up.URL+"/mcp/demo", call, a.headers()...).message().text(), says)
	}
}

func TestTheDemoLeavesAServerOfYourOwnAlone(t *testing.T) {
	t.Parallel()
	data, own := filepath.Join(t.TempDir(), "data"), newRecorder(t)
	openDemo := func() *tenant {
		up := serve(t, nil, "up", "--demo", "--data", data)
		org := &tenant{stack: &stack{api: up}, t: t, slug: "demo"}
		org.token = logIn(t, up, up.await(`Email +(\S+)`), up.await(`Password +(\S+)`)).expect(http.StatusOK).text("token")
		return org
	}
	org := openDemo()
	org.rest(http.MethodDelete, "O/servers/wiki", "").expect(http.StatusOK)
	org.rest(http.MethodDelete, "O/servers/tickets", "").expect(http.StatusOK)
	org.rest(http.MethodPost, "O/servers", `{"slug":"wiki","url":"`+own.URL+`/mcp"}`).expect(http.StatusCreated)
	org.api.stop(syscall.SIGINT)

	org = openDemo()
	assert.Equal(t, own.URL+"/mcp", org.rest(http.MethodGet, "O/servers/wiki", "").text("url"))
	assert.Equal(t, []string{"proxmox", "tickets"}, org.grantsOf("assistant").Servers, "what is missing comes back, with its grant")
}

func logIn(t *testing.T, up *process, email, password string) response {
	return send(t, http.MethodPost, up.URL+"/api/v1/login", `{"email":"`+email+`","password":"`+password+`"}`, "Content-Type", "application/json")
}

func TestUpServesTheDemoAndSurvivesAKill(t *testing.T) {
	t.Parallel()
	data := filepath.Join(t.TempDir(), "my data")
	const denial = "Policy violation: pve_delete_vm is denied. Agents may not delete VMs."

	first := serve(t, nil, "up", "--demo", "--data", data)
	email, password := first.await(`Email +(\S+)`), first.await(`Password +(\S+)`)
	assert.Contains(t, pasteDemoCall(t, first), denial)
	assert.Equal(t, first.URL+"/mcp/demo", first.await(`One URL .*\n\n +(\S+)`))
	send(t, http.MethodGet, first.URL+"/readyz", "").expect(http.StatusOK)

	rival := start(t, nil, toolgate(t), "up", "--data", data, "--listen", "127.0.0.1:0")
	assert.Equal(t, 1, rival.wait())
	assert.Contains(t, rival.output(), "another toolgate is using it")

	first.stop(syscall.SIGKILL)
	second := serve(t, nil, "up", "--demo", "--data", data)
	org := &tenant{stack: &stack{api: second, workers: []*process{second}}, t: t, slug: "demo"}
	org.token = logIn(t, second, email, password).expect(http.StatusOK).text("token")
	a := &agent{tenant: org, name: "assistant", server: "proxmox", key: first.await(`(tga_\w+)`)}
	assert.Equal(t, "allowed", a.outcome("pve_list_vms"), "the first run's key still works")
	a.awaitAudit(1, "outcome=denied")
	requireWholeDemo(t, second, a.key)

	reset := start(t, nil, toolgate(t), "reset-password", email, "--data", data)
	require.Equal(t, 0, reset.wait())
	logIn(t, second, email, reset.await(`is: (\S+)`)).expect(http.StatusOK)
	org.rest(http.MethodGet, "O/servers", "").expect(http.StatusUnauthorized)

	assert.Equal(t, 0, second.stop(syscall.SIGINT))
	_, err := local.FindRunning(context.Background(), data)
	assert.ErrorIs(t, err, local.ErrNotRunning, "Ctrl-C stops the children")
}

func TestBadSettingsAreNamed(t *testing.T) {
	t.Parallel()
	keyFile := filepath.Join(t.TempDir(), "key")
	require.NoError(t, os.WriteFile(keyFile, []byte(secret.GenerateKey()+"\n"), 0o600))
	const urls = "TOOLGATE_DATABASE_URL=postgres:///unused TOOLGATE_REDIS_URL=unix:///unused "
	withKey := urls + "TOOLGATE_SECRET_KEY_FILE=" + keyFile + " "
	for env, says := range map[string]string{
		"":                                       "set TOOLGATE_DATABASE_URL, TOOLGATE_REDIS_URL, TOOLGATE_SECRET_KEY",
		urls + "TOOLGATE_SECRET_KEY=short":       "TOOLGATE_SECRET_KEY must be 32 bytes",
		withKey + "TOOLGATE_SECRET_KEY=x":        "not both",
		withKey + "TOOLGATE_ALLOW_NETWORKS=lan":  `TOOLGATE_ALLOW_NETWORKS: "lan"`,
		withKey + "TOOLGATE_PUBLIC_URL=gate.lan": "TOOLGATE_PUBLIC_URL must be",
		withKey + "TOOLGATE_REDIS_URL=redis.lan": "TOOLGATE_REDIS_URL",
		withKey + "TOOLGATE_SIGNUP=sometimes":    "signup",
	} {
		p := start(t, strings.Fields(env), toolgate(t), "api", "--listen", "127.0.0.1:0")
		assert.Equal(t, 1, p.wait())
		assert.Contains(t, p.output(), says)
	}
}
