package e2e

import (
	"bufio"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// typeScriptCaller starts node/caller.cjs as the agent. Its SDK is the one that the lock file pins for the servers.
// Each call returns a function that waits for how it ended.
func (a *agent) typeScriptCaller() (call func(line string) (ended func() string)) {
	t := a.t
	t.Helper()
	cmd := exec.CommandContext(t.Context(), nodePath(t), "node/caller.cjs", a.url())
	cmd.Env, cmd.Stderr = append(os.Environ(), "NODE_PATH="+toolsPath(t, "npm/node_modules"), "AGENT_KEY="+a.key), t.Output()
	stdin, err := cmd.StdinPipe()
	require.NoError(t, err)
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	lines := bufio.NewScanner(stdout)
	return func(line string) func() string {
		_, err := fmt.Fprintln(stdin, line)
		require.NoError(t, err)
		return func() string {
			require.True(t, lines.Scan(), "the client has exited")
			return lines.Text()
		}
	}
}

func TestApprovalWithTheTypeScriptClient(t *testing.T) {
	upstream := newRecorder(t)
	bot := newStack(t, 1).signUp(t).protect(upstream.URL, longHold)
	call := bot.typeScriptCaller()

	ended := call(`{"args":{"vmid":100}}`)
	bot.decide(bot.awaitApproval().ID, "deny", `{"note":"That one is in use."}`).expect(http.StatusOK)
	assert.Contains(t, ended(), "That one is in use.")
	assert.Empty(t, upstream.calls())
	ended = call(`{"args":{"vmid":101}}`)
	bot.decide(bot.awaitApproval().ID, "approve", "").expect(http.StatusOK)
	assert.Equal(t, "ran pve_delete_vm", ended())

	// This client gives up by a notification, and leaves the request's stream open.
	for i, leaving := range []struct{ how, failure string }{{`"timeout":2000`, "timed out"}, {`"abort":true`, "pressed stop"}} {
		args := fmt.Sprintf(`"args":{"vmid":%d}`, i)
		assert.Contains(t, call("{"+args+","+leaving.how+"}")(), leaving.failure)
		eventually(t, "the cancellation has passed the worker", func() bool { return len(upstream.requests("notifications/cancelled")) == i+1 })
		bot.decide(bot.awaitApproval().ID, "approve", "").expect(http.StatusOK)
		bot.awaitAudit(i+1, "outcome=pending_approval")
		require.Len(t, upstream.calls(), i+1, "nothing runs for a caller that has left")
		assert.Equal(t, "ran pve_delete_vm", call("{"+args+"}")(), "the approval waits for a repeat")
	}

	bot.setPolicy(bot.server, needsApproval("approval: {hold: 1s}"))
	bot.settle()
	assert.Contains(t, call(`{"args":{"vmid":102}}`)(), "Repeat the same call later")
	assert.Len(t, upstream.calls(), 3)
}
