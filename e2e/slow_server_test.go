package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheDashboardFollowsTheScanOfASlowChild(t *testing.T) {
	t.Parallel()
	ready := filepath.Join(t.TempDir(), "ready")
	command := append([]string{"sh", "-c", `until [ -e "$0" ]; do sleep 0.2; done; exec "$@"`, ready}, newPuppet(t).command()...)
	org := newStack(t, 1).signUp(t)
	bot := org.register(startBridge(t, nil, nil, command...).URL)

	page := org.browse()
	page.visit("/o/" + org.slug + "/servers/" + bot.server)
	page.see("The scan is still running.")
	require.NoError(t, os.WriteFile(ready, nil, 0o600))
	page.see("pve_delete_vm")
	bot.settle()
	require.Len(t, bot.newSession().post(listTools).message().toolNames(), 3)
}

func TestTheProbeAllowsForAChildsSlowStart(t *testing.T) {
	t.Parallel()
	server := newPuppet(t)
	server.stateless, server.noHello = true, true
	// The first start is the slower, so that a busy machine cannot tip the result.
	command := append([]string{"sh", "-c", `if mkdir "$0"; then sleep 4; else sleep 0.3; fi; exec "$@"`, filepath.Join(t.TempDir(), "started")}, server.command()...)
	scan := start(t, nil, toolgate(t), "scan", startBridge(t, nil, []string{"--probe-timeout", "100ms"}, command...).URL)
	require.Zero(t, scan.wait())
	require.Contains(t, scan.output(), "pve_delete_vm")
}
