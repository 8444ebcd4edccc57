package proxy

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/worker/admit"
)

func TestAToolCallIsRecordedBeforeItIsForwarded(t *testing.T) {
	f := newFixture(t, "tools: {list_vms: allow}")
	f.backend.before = func(context.Context) error {
		assert.Len(t, f.gate.records, 1)
		return nil
	}
	assert.Equal(t, ran, f.post(callOf("list_vms", "{}")).Body.String())
	assert.Contains(t, f.post(callOf("delete_vm", "{}")).Body.String(), "Policy violation: delete_vm is denied.")

	assert.Len(t, f.backend.requests, 1)
	require.Len(t, f.gate.records, 2, "one record for each call")
	assert.Len(t, f.observer.reports, 2)
	assert.Equal(t, []audit.Outcome{audit.Allowed, audit.Denied}, []audit.Outcome{f.gate.records[0].Outcome, f.gate.records[1].Outcome})
}

func TestABodyHeldBackIsJudgedByTheGrantOfNow(t *testing.T) {
	f := newFixture(t, "default: allow")
	req, w := f.request(""), httptest.NewRecorder()
	body, sender := io.Pipe()
	req.Body, req.ContentLength = body, -1
	go func() {
		_, _ = io.WriteString(sender, " ") // returns once the proxy reads, which is after it has authenticated
		f.config.change(revokeGrant)
		_, _ = io.WriteString(sender, callOf("list_vms", "{}"))
		_ = sender.Close()
	}()
	f.ServeHTTP(w, req)
	assert.Equal(t, http.StatusForbidden, w.Code)
	assert.Empty(t, f.backend.requests)
}

// frozenRedis accepts connections and never answers.
type frozenRedis struct{}

func (frozenRedis) DialHook(redis.DialHook) redis.DialHook {
	return func(context.Context, string, string) (net.Conn, error) {
		conn, _ := net.Pipe()
		return conn, nil
	}
}

func (frozenRedis) ProcessHook(next redis.ProcessHook) redis.ProcessHook { return next }

func (frozenRedis) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}

// The clock is simulated, so the bound is exact however busy the machine is.
func TestAToolCallIsRefusedWithinASecondWhileRedisIsFrozen(t *testing.T) {
	for _, action := range []string{"allow", "deny", "require_approval"} {
		synctest.Test(t, func(t *testing.T) {
			client, err := admit.Connect("redis://127.0.0.1", quiet)
			require.NoError(t, err)
			client.AddHook(frozenRedis{})
			f := newFixtureOn(t, client, "default: "+action)
			f.approver.waiters = admit.Waiters{Redis: client}

			began := time.Now()
			assert.Contains(t, f.post(callOf("list_vms", "{}")).Body.String(), "Unavailable: list_vms did not run. Toolgate cannot reach Redis")
			assert.Positive(t, time.Since(began), "Redis was waited for")
			assert.Less(t, time.Since(began), time.Second, action)
			assert.Empty(t, f.backend.requests)
		})
	}
}
