package e2e

import (
	"net/http"
	"slices"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// awaitWarnings waits until the API reports just these warnings about the stores, and finds each in the log.
func (o *tenant) awaitWarnings(want ...string) {
	o.t.Helper()
	var codes []string
	defer func() { assert.Equal(o.t, want, codes) }()
	eventually(o.t, "the warnings are as expected", func() bool {
		codes = nil
		for _, warning := range decode[struct {
			Warnings []map[string]string `json:"warnings"`
		}](o.rest(http.MethodGet, "O/stores", "").expect(http.StatusOK)).Warnings {
			codes = append(codes, warning["code"])
		}
		return slices.Equal(want, codes)
	})
	for _, code := range want {
		o.api.await(`(WARN.*` + code + `)`)
	}
}

func TestARedisThatCouldLoseOrHasLostDataIsReported(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	node := startRedisNode(t, new(atomic.Bool), "save \"\"\nmaxmemory-policy allkeys-lru\nuser managed on >secret ~* &* +@all -config")
	s := newStack(t, 0, "TOOLGATE_REDIS_URL=redis://managed:secret@127.0.0.1:"+node.port)
	org := s.signUp(t)
	org.awaitWarnings("redis_evicts", "redis_no_aof")
	b := org.browse()
	b.see("Redis may evict counts and audit records")
	b.see("Redis keeps no append-only file")
	b.visit("about:blank") // the page would poll an API that is about to stop
	assert.NotContains(t, org.rest(http.MethodGet, "O/stores", "").body, "127.0.0.1")

	require.NoError(t, node.Do(ctx, "CONFIG", "SET", "appendonly", "yes", "maxmemory-policy", "noeviction").Err())
	org.awaitWarnings()

	// The loss happens while no API process looks on, and is remembered by the next.
	s.api.stop(syscall.SIGTERM)
	require.NoError(t, node.FlushAll(ctx).Err())
	s.api = serve(t, s.env, "api")
	org.awaitWarnings("redis_lost_state")
	s.api.stop(syscall.SIGTERM)
	require.NoError(t, node.Do(ctx, "ACL", "SETUSER", "managed", "-info").Err())
	s.api = serve(t, s.env, "api")
	org.awaitWarnings("redis_lost_state", "redis_unchecked")
}

func TestARedisThatRestartsWholeIsNotReported(t *testing.T) {
	t.Parallel()
	s := newStack(t, 0)
	org := s.signUp(t)
	awaitCheck := func() {
		const mark = "SELECT coalesce(max(marks[1]), 0) FROM redis_marks"
		was := queryValue[int](t, s.database, mark)
		eventually(t, "Redis is checked", func() bool { return queryValue[int](t, s.database, mark) != was })
	}
	eventually(t, "there are marks", func() bool { return queryValue[bool](t, s.database, "SELECT EXISTS (SELECT FROM redis_marks)") })
	s.redis.Restart()
	awaitCheck()
	org.awaitWarnings()
	assert.True(t, queryValue[bool](t, s.database, "SELECT lost_at IS NULL FROM redis_marks"))
}
