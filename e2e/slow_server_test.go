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
