package e2e

import (
	"net/http"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/testenv"
)

func TestNothingIsForwardedWithoutRedis(t *testing.T) {
	t.Parallel()
	s, upstream := newStack(t, 1), newRecorder(t)
	a := s.signUp(t).protect(upstream.URL, "default: allow").newSession()
	for _, outage := range []struct{ begin, end func() }{{s.redis.Stop, s.redis.Start}, {s.redis.Freeze, s.redis.Thaw}} {
		upstream.forget()
		outage.begin()
		refused := a.post(callOf("pve_list_vms", "{}")).expect(http.StatusOK).message()
		assert.Equal(t, "unavailable", refused.outcome())
		assert.Contains(t, refused.text(), "Redis")
		send(t, http.MethodGet, s.workers[0].URL+"/readyz", "").expect(http.StatusServiceUnavailable)
		send(t, http.MethodGet, s.workers[0].URL+"/healthz", "").expect(http.StatusOK)
		assert.Empty(t, upstream.calls())
		outage.end()
		eventually(t, "calls resume", func() bool { return a.outcome("pve_list_vms") == "allowed" })
	}
}

func TestCallsOutlastPostgresUntilTheSnapshotIsTooOld(t *testing.T) {
	t.Parallel()
	postgres, upstream := testenv.PostgresServer(t), newRecorder(t)
	s := newStackOn(t, postgres.URL, 1)
	s.addWorker("TOOLGATE_SNAPSHOT_MAX_AGE=4s")
	a := s.signUp(t).protect(upstream.URL, "default: allow\ntools: {pve_delete_vm: deny}").newSession()

	postgres.Stop()
	eventually(t, "the impatient worker refuses", func() bool { return a.on(1).outcome("pve_list_vms") == "unavailable" })
	assert.Equal(t, "allowed", a.outcome("pve_list_vms"))
	assert.Equal(t, "denied", a.outcome("pve_delete_vm"))

	postgres.Start()
	eventually(t, "it resumes", func() bool { return a.on(1).outcome("pve_list_vms") == "allowed" })
	eventually(t, "the API is back", func() bool { return a.rest(http.MethodGet, "O/audit", "").status == http.StatusOK })
	a.awaitAudit(len(upstream.calls()), "outcome=allowed")
}

func TestCallsAreRefusedOnceTheAuditBacklogIsFull(t *testing.T) {
	t.Parallel()
	s, upstream := newStack(t, 1, "TOOLGATE_AUDIT_BACKLOG=10"), newRecorder(t)
	a := s.signUp(t).protect(upstream.URL, "default: allow")

	s.api.stop(syscall.SIGKILL)
	eventually(t, "the backlog fills", func() bool { return a.outcome("pve_list_vms") == "unavailable" })
	require.LessOrEqual(t, len(upstream.calls()), 10)

	s.api = serve(t, s.env, "api")
	a.awaitAudit(len(upstream.calls()), "outcome=allowed")
	eventually(t, "calls resume", func() bool { return a.outcome("pve_list_vms") == "allowed" })
}
