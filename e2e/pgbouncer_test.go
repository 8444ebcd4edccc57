package e2e

import (
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/toolgate/toolgate/store"
)

// pgBouncer starts a pooler that gives each transaction the next of two connections.
func pgBouncer(t *testing.T) (pooled, direct string) {
	server, dir := freeAddress(t), openDir(t)
	postgresOnTCP(t, server, "owner", "secret", "toolgate", nil, nil)
	pooler := freeAddress(t)
	_, serverPort, _ := net.SplitHostPort(server)
	_, poolerPort, _ := net.SplitHostPort(pooler)
	config := writeFile(t, filepath.Join(dir, "pgbouncer.ini"), fmt.Sprintf(`[databases]
toolgate = host=127.0.0.1 port=%s
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %s
unix_socket_dir =
auth_type = scram-sha-256
auth_file = %s
pool_mode = transaction
default_pool_size = 2
server_round_robin = 1
`, serverPort, poolerPort, writeFile(t, filepath.Join(dir, "users"), `"owner" "secret"`+"\n")))
	startCommand(t, nil, unprivileged(t, installed(t, "pgbouncer"), config))
	awaitListening(t, pooler)
	return "postgres://owner:secret@" + pooler + "/toolgate", "postgres://owner:secret@" + server + "/toolgate"
}

func TestBehindPgBouncerInTransactionMode(t *testing.T) {
	t.Parallel()
	pooled, direct := pgBouncer(t)
	var migrations errgroup.Group
	for range 4 {
		migrations.Go(func() error { return store.Migrate(t.Context(), pooled) })
	}
	require.NoError(t, migrations.Wait())
	assert.Zero(t, queryValue[int](t, direct, "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'"))

	s, upstream := newStackOn(t, pooled, 1), newRecorder(t)
	a, stranger := s.signUp(t).protect(upstream.URL, "tools: {pve_list_vms: allow}"), s.signUp(t)
	assert.Equal(t, "allowed", a.outcome("pve_list_vms"))
	a.setPolicy(a.server, "default: deny")
	a.settle()
	assert.Equal(t, "denied", a.outcome("pve_list_vms"))
	a.awaitAudit(2, "")
	assert.Empty(t, stranger.audit(""))
	stranger.rest(http.MethodGet, "/orgs/"+a.slug+"/servers", "").expect(http.StatusNotFound)

	for range 10 {
		assert.Equal(t, "owner,,0,0", queryValue[string](t, pooled, `SELECT concat_ws(',', current_user, coalesce(current_setting('toolgate.scope', true), ''),
			(SELECT count(*) FROM pg_listening_channels()), (SELECT count(*) FROM pg_prepared_statements))`), "what a connection carries to its next user")
	}
	assert.NotContains(t, s.api.output()+s.workers[0].output(), `"level":"ERROR"`)
}
