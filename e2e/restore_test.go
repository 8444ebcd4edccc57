package e2e

import (
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// backUp dumps the database, and returns what puts that dump back while the workers run on.
func (s *stack) backUp(t *testing.T) (restore func()) {
	backup, err := postgresClient(t, dumpCommand, s.database, nil)
	require.NoError(t, err, "%s", backup)
	return func() {
		address := strings.TrimPrefix(s.api.URL, "http://")
		s.api.stop(syscall.SIGTERM)
		// As in a failover, no connection lasts. One that was stopped halfway would hold up the restore.
		queryValue[int](t, s.database, "SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()")
		eventually(t, "the restore meets no deadlock", func() bool {
			output, err := postgresClient(t, restoreCommand+" --clean", s.database, backup)
			require.True(t, err == nil || strings.Contains(string(output), "deadlock"), "%s", output)
			return err == nil
		})
		s.api = serve(t, s.env, "api", "--listen", address)
	}
}

func (o *tenant) awaitRollout() {
	o.t.Helper()
	eventually(o.t, "every worker reports itself current", func() bool {
		return strings.Contains(o.rest(http.MethodGet, "O/workers", "").body, `"everywhere":true`)
	})
}

func TestAWorkerThatMissedARestoreTakesTheNewRules(t *testing.T) {
	t.Parallel()
	s := newStack(t, 1, "TOOLGATE_NOTIFY=false")
	org, worker := s.signUp(t), s.workers[0].cmd.Process
	a := org.protect(newRecorder(t).URL, "default: allow")
	kept := org.newAgent(a.server)
	restore := s.backUp(t)
	b := org.newAgent(a.server)
	require.Equal(t, "allowed", b.outcome("pve_list_vms"))

	require.NoError(t, worker.Signal(syscall.SIGSTOP))
	t.Cleanup(func() { _ = worker.Signal(syscall.SIGCONT) })
	restore()
	org.rest(http.MethodDelete, "O/agents/"+a.name, "").expect(http.StatusNoContent)
	require.NoError(t, worker.Signal(syscall.SIGCONT))

	org.awaitRollout()
	a.post(callOf("pve_list_vms", "{}")).expect(http.StatusUnauthorized)
	b.post(callOf("pve_list_vms", "{}")).expect(http.StatusUnauthorized)
	assert.Equal(t, "allowed", kept.outcome("pve_list_vms"))
}

func TestAnAccessTokenThatARestoreUndidIsSentBackToConsent(t *testing.T) {
	t.Parallel()
	s := newOAuthStack(t, 1)
	a := s.signUp(t).protect(newRecorder(t).URL, "default: allow").switchOAuth("true")
	restore := s.backUp(t)
	client := a.connectedBy(a.tenant).caller()
	require.Equal(t, "allowed", client.outcome("pve_list_vms"))

	restore()
	a.awaitRollout()
	eventually(t, "the token is refused", func() bool { return client.post(listTools).status == http.StatusUnauthorized })
}
