package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnApprovalOrAConnectionReloadsNoServer(t *testing.T) {
	t.Parallel()
	s := newOAuthStack(t, 1)
	a := s.signUp(t).protect(newRecorder(t).URL, listsAndAsks).switchOAuth("true")
	// This raises no version, so the worker learns of it only if it reads the server again.
	queryValue[bool](t, s.database, "UPDATE servers SET enabled = false RETURNING enabled")

	reply := a.hold(deleteVM)
	a.decide(a.awaitApproval().ID, "approve", "").expect(http.StatusOK)
	assert.Equal(t, "allowed", reply().outcome())
	assert.Equal(t, "allowed", a.connectedBy(a.tenant).caller().outcome("pve_list_vms"))

	a.setPolicy(a.server, listsAndAsks)
	a.settle()
	assert.Equal(t, "unavailable", a.outcome("pve_list_vms"), "a change of the server does reload it")
}

// BenchmarkReload is how long a change takes to reach a worker, in an organisation of 500 servers with 50 tools each.
func BenchmarkReload(b *testing.B) {
	upstream := newRecorder(b)
	var tools []string
	for i := range 50 {
		tools = append(tools, fmt.Sprintf(`{"name":"get_thing_%d","inputSchema":{"type":"object"}}`, i))
	}
	upstream.on("tools/list", func(w http.ResponseWriter, r received) {
		writeJSON(w, r.result(`{"tools":[`+strings.Join(tools, ",")+`]}`))
	})
	org := newStack(b, 1).signUp(b)
	for i := range 499 {
		org.rest(http.MethodPost, "O/servers", fmt.Sprintf(`{"slug":"server-%d","url":%q}`, i, upstream.URL)).expect(http.StatusCreated)
	}
	bot := org.protect(upstream.URL, longHold)

	b.Run("approval", func(b *testing.B) {
		for b.Loop() {
			b.StopTimer()
			reply, id := bot.hold(deleteVM), bot.awaitApproval().ID
			b.StartTimer()
			bot.decide(id, "approve", "").expect(http.StatusOK)
			require.Equal(b, "allowed", reply().outcome())
		}
	})
	b.Run("policy", func(b *testing.B) {
		for i := 0; b.Loop(); i++ {
			bot.setPolicy(bot.server, "default: "+[]string{"deny", "allow"}[i%2])
			for bot.outcome("get_thing_0") != []string{"denied", "allowed"}[i%2] {
				continue
			}
		}
	})
}
