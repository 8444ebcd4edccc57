package e2e

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const redisPassword = "redis-password"

// redisNode is a Redis or a Sentinel, which others reach through a relay that can lose a reply.
type redisNode struct {
	*process
	*redis.Client
	port     string // the relay's
	loseNext *atomic.Bool
}

func startRedisNode(t *testing.T, loseNext *atomic.Bool, config string, flags ...string) *redisNode {
	relay, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = relay.Close() })
	address := freeAddress(t)
	n := &redisNode{port: portOf(relay.Addr().String()), loseNext: loseNext}
	config = fmt.Sprintf("bind 127.0.0.1\nport %s\nrequirepass %s\n%s\n", portOf(address), redisPassword, strings.ReplaceAll(config, "RELAY", n.port))
	n.process = start(t, nil, installed(t, "redis-server", "valkey-server"), append([]string{writeFile(t, filepath.Join(t.TempDir(), "redis.conf"), config)}, flags...)...)
	awaitListening(t, address)
	n.Client = redis.NewClient(&redis.Options{Addr: address, Password: redisPassword})
	t.Cleanup(func() { _ = n.Close() })
	go func() {
		for client, err := relay.Accept(); err == nil; client, err = relay.Accept() {
			go n.relay(client, address)
		}
	}()
	return n
}

func portOf(address string) string {
	_, port, _ := net.SplitHostPort(address)
	return port
}

// relay hangs up in place of the answer to a call's script, once loseNext is set.
func (n *redisNode) relay(client net.Conn, address string) {
	defer func() { _ = client.Close() }()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	var admitting atomic.Bool
	go func() {
		defer func() { _ = server.Close() }()
		_, _ = io.Copy(writerFunc(func(command []byte) (int, error) {
			admitting.Store(bytes.Contains(command, []byte("eval")) && bytes.Contains(command, []byte("tools/call")))
			return server.Write(command)
		}), client)
	}()
	_, _ = io.Copy(writerFunc(func(reply []byte) (int, error) {
		if admitting.Load() && reply[0] == '*' && n.loseNext.CompareAndSwap(true, false) {
			return 0, io.ErrClosedPipe
		}
		return client.Write(reply)
	}), server)
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(data []byte) (int, error) { return f(data) }

const replicaSettings = "save \"\"\nrepl-diskless-sync-delay 0\nmasterauth " + redisPassword + "\n"

// awaitReplica returns once the replica has all that its master has.
func awaitReplica(t *testing.T, master, replica *redisNode) {
	offset := func(n *redisNode) string {
		return n.InfoMap(t.Context(), "replication").Item("Replication", "master_repl_offset")
	}
	eventually(t, "the replica catches up", func() bool {
		return strings.Contains(replica.Info(t.Context(), "replication").Val(), "master_link_status:up") && offset(master) == offset(replica)
	})
}

// exerciseRedis runs all that uses Redis, before and after a failover.
func exerciseRedis(t *testing.T, url string, loseNext *atomic.Bool, failOver func(org string)) {
	s, upstream := newStack(t, 2, "TOOLGATE_REDIS_URL="+url), newRecorder(t)
	org := s.signUp(t)
	a := org.protect(upstream.URL, "default: allow\ntools: {pve_list_vms: {rate_limit: {max: 4, window: 1h, per: agent}}}")
	passNotes := func() {
		server := newPuppet(t)
		legacy := org.protect(server.sseURL(), "default: allow").newSession()
		first, second := server.serve(legacy).from, server.serve(legacy.on(1)).from
		send(t, "DELETE", legacy.url(), "", legacy.headers()...)
		eventually(t, "the other worker hears that the session ended", func() bool { return isClosed(first.gone) && isClosed(second.gone) })
	}

	require.Equal(t, "allowed", a.outcome("pve_list_vms"))
	loseNext.Store(true)
	require.Equal(t, "unavailable", a.outcome("pve_list_vms"), "a script whose reply was lost is not run again")
	require.Equal(t, "allowed", a.on(1).outcome("pve_list_vms"))
	a.awaitAudit(3, "")
	passNotes()
	org.awaitWarnings("redis_no_aof")

	failOver(queryValue[string](t, s.database, "SELECT id::text FROM organizations"))
	for worker := range s.workers {
		eventually(t, "calls resume", func() bool { return a.on(worker).outcome("other") == "allowed" })
	}
	assert.Equal(t, "allowed", a.outcome("pve_list_vms"))
	assert.Equal(t, "rate_limited", a.on(1).outcome("pve_list_vms"), "the counts outlive their master")
	a.awaitAudit(5, "tool=pve_list_vms")
	assert.Len(t, upstream.calls(), 3+len(s.workers))
	passNotes()
}

func isClosed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}

func TestRedisSentinel(t *testing.T) {
	t.Parallel()
	loseNext := new(atomic.Bool)
	const announce = replicaSettings + "replica-announce-port RELAY\n"
	master := startRedisNode(t, loseNext, announce)
	replica := startRedisNode(t, loseNext, announce+"replicaof 127.0.0.1 "+master.port)
	awaitReplica(t, master, replica)
	sentinel := startRedisNode(t, loseNext, "sentinel monitor main 127.0.0.1 "+master.port+" 1\nsentinel auth-pass main "+redisPassword+
		"\nsentinel down-after-milliseconds main 3000\nsentinel failover-timeout main 5000", "--sentinel")

	// The first Sentinel that the URL names is down: its relay hangs up.
	down := startRedisNode(t, loseNext, "", "--sentinel")
	down.stop(syscall.SIGKILL)
	url := fmt.Sprintf("redis+sentinel://:%s@127.0.0.1:%s?addr=127.0.0.1:%s&master_name=main&password=%[1]s", redisPassword, down.port, sentinel.port)
	exerciseRedis(t, url, loseNext, func(string) {
		awaitReplica(t, master, replica)
		master.stop(syscall.SIGKILL)
	})
}

func TestRedisCluster(t *testing.T) {
	t.Parallel()
	ctx, loseNext := t.Context(), new(atomic.Bool)
	var nodes []*redisNode
	var firstBus string
	for i := range 4 {
		bus := portOf(freeAddress(t))
		node := startRedisNode(t, loseNext, replicaSettings+"cluster-enabled yes\ncluster-node-timeout 3000\ncluster-announce-port RELAY\ncluster-port "+bus)
		if nodes = append(nodes, node); i == 0 {
			firstBus = bus
		} else {
			require.NoError(t, node.Do(ctx, "CLUSTER", "MEET", "127.0.0.1", nodes[0].port, firstBus).Err())
		}
	}
	masters, spare := nodes[:3], nodes[3]
	const third = 16384/3 + 1
	for i, master := range masters {
		require.NoError(t, master.ClusterAddSlotsRange(ctx, i*third, min((i+1)*third, 16384)-1).Err())
	}
	for _, node := range nodes {
		eventually(t, "the cluster forms", func() bool {
			info := node.ClusterInfo(ctx).Val()
			return strings.Contains(info, "cluster_state:ok") && strings.Contains(info, "cluster_known_nodes:4")
		})
	}

	url := fmt.Sprintf("redis+cluster://:%s@127.0.0.1:%s?addr=127.0.0.1:%s", redisPassword, masters[0].port, masters[1].port)
	exerciseRedis(t, url, loseNext, func(org string) {
		owner := slices.IndexFunc(masters, func(n *redisNode) bool { return len(n.Keys(ctx, "*"+org+":count:*").Val()) > 0 })
		master := masters[owner]
		require.NoError(t, spare.ClusterReplicate(ctx, master.ClusterMyID(ctx).Val()).Err())
		for _, node := range nodes {
			eventually(t, "all know the replica", func() bool { return strings.Contains(node.ClusterNodes(ctx).Val(), "slave") })
		}
		// A replica that has never been sent a write does not stand for election.
		eventually(t, "the replica is written to", func() bool {
			master.Set(ctx, master.Keys(ctx, "*"+org+":count:*").Val()[0]+":wake", "", 0)
			return spare.InfoMap(ctx, "replication").Item("Replication", "master_repl_offset") != "0"
		})
		awaitReplica(t, master, spare)
		master.stop(syscall.SIGKILL)
	})
}
