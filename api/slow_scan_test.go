package api_test

import (
	"context"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/control/plane"
)

const shortScan = 100 * time.Millisecond

func TestTheScanOfASlowServerGoesOn(t *testing.T) {
	d := deploy(t)
	d.restart(func(c *plane.Config) { c.ScanTimeout, c.Logger = shortScan, slog.New(slog.DiscardHandler) })
	owner, lab := d.signUp("acme"), newMCPServer(t, "a")
	var broken atomic.Bool
	lab.interceptWith(func(w http.ResponseWriter, _ *http.Request) bool {
		time.Sleep(2 * shortScan)
		if broken.Load() {
			w.WriteHeader(http.StatusBadGateway)
		}
		return broken.Load()
	})
	await := func(field, want string) {
		t.Helper()
		require.EventuallyWithT(t, func(c *assert.CollectT) {
			assert.Equal(c, want, owner.get("O/servers/lab").raw("scan", field))
		}, 30*time.Second, 20*time.Millisecond)
	}

	registered := owner.post("O/servers", object("slug", "lab", "url", lab.URL)).expect(201)
	assert.Equal(t, "running", registered.text("scan", "status"))
	assert.NotContains(t, registered.raw("scan"), "error")

	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { d.services.RunJobs(ctx) })
	defer running.Wait()
	defer stop()
	await("status", `"ok"`)
	assert.Equal(t, []string{"accepted"}, owner.column("O/servers/lab/tools", "2", "status"))
	assert.Contains(t, owner.column("O/audit/changes", "50", "action"), "server.scanned")

	lab.addTool("b")
	d.exec("UPDATE schedule SET due_at = now() WHERE kind = 'rescan'")
	await("tools", "2")

	broken.Store(true)
	owner.patch("O/servers/lab", `{"enabled":false}`).expect(200)
	assert.Equal(t, "running", owner.post("O/servers/lab/scan", "").expect(200).text("scan", "status"))
	await("status", `"failed"`)
	assert.Contains(t, owner.get("O/servers/lab").text("scan", "error"), "HTTP 502")
	assert.Equal(t, "0", d.query("SELECT count(*) FROM schedule WHERE kind LIKE 'slow%'"))
}
