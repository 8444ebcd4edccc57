package demo

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryRevisionListsAndCalls(t *testing.T) {
	for _, revision := range []string{"2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"} {
		t.Run(revision, func(t *testing.T) {
			session := connect(t, revision)
			greeting := session.InitializeResult()
			assert.Equal(t, revision, greeting.ProtocolVersion)
			assert.Contains(t, greeting.ServerInfo.Name, "simulated")
			assert.Contains(t, greeting.Instructions, "simulated")

			listed, err := session.ListTools(t.Context(), nil)
			require.NoError(t, err)
			assert.Len(t, listed.Tools, 13)
			for _, tool := range listed.Tools {
				assert.NotEmpty(t, tool.Description, tool.Name)
				assert.Nil(t, tool.Annotations, tool.Name)
			}
			assert.Equal(t,
				clusterStatus{Name: "homelab", Simulated: true, Quorate: true, Nodes: 3, VMs: 6, RunningVMs: 5},
				call[clusterStatus](t, session, "get_cluster_status", `{}`))
		})
	}
}

func TestCallsChangeTheCluster(t *testing.T) {
	session := connect(t, "")
	const staging = `{"node": "pve1", "vmid": 200}`
	state := func() powerState { return call[vm](t, session, "pve_get_vm_status", staging).Status }

	call[task](t, session, "pve_migrate_vm", `{"node": "pve2", "vmid": 200, "target": "pve1"}`)
	assert.Len(t, call[list[vm]](t, session, "pve_list_vms", `{"node": "pve1"}`).Items, 3)

	call[task](t, session, "pve_stop_vm", staging)
	assert.Equal(t, stopped, state())
	call[task](t, session, "pve_create_snapshot", `{"node": "pve1", "vmid": 200, "snapname": "off"}`)
	call[task](t, session, "pve_start_vm", staging)
	assert.Equal(t, running, state())
	call[task](t, session, "pve_create_snapshot", `{"node": "pve1", "vmid": 200, "snapname": "on"}`)
	call[task](t, session, "pve_rollback_snapshot", `{"node": "pve1", "vmid": 200, "snapname": "off"}`)
	assert.Equal(t, stopped, state())
	assert.Len(t, call[list[snapshot]](t, session, "pve_list_snapshots", staging).Items, 1)

	deletion := call[task](t, session, "pve_delete_vm", staging)
	assert.Equal(t, 200, deletion.VMID)
	assert.Len(t, call[list[vm]](t, session, "pve_list_vms", `{}`).Items, 5)
	assert.Equal(t, deletion, call[list[task]](t, session, "pve_list_tasks", `{}`).Items[0])
	assert.Len(t, call[list[backup]](t, session, "pve_list_backups", `{"node": "pve1"}`).Items, 2)
	assert.Len(t, call[list[node]](t, session, "pve_list_nodes", `{}`).Items, 3)

	assert.Len(t, call[list[vm]](t, connect(t, ""), "pve_list_vms", `{}`).Items, 6, "each server has its own cluster")
}

func TestBadCallsChangeNothing(t *testing.T) {
	session := connect(t, "")
	vms := call[list[vm]](t, session, "pve_list_vms", `{}`)
	tasks := call[list[task]](t, session, "pve_list_tasks", `{}`)

	for _, bad := range []struct{ tool, arguments, want string }{
		{"pve_list_vms", `{"node": "pve9"}`, `node: the cluster has no node "pve9"`},
		{"pve_delete_vm", `{"node": "pve1"}`, "vmid"},
		{"pve_delete_vm", `{"node": "pve1", "vmid": "100"}`, "vmid"},
		{"pve_delete_vm", `{"node": "pve1", "vmid": 999}`, "vmid: there is no VM 999"},
		{"pve_delete_vm", `{"node": "pve2", "vmid": 100}`, "node: VM 100 is on pve1, not pve2"},
		{"pve_start_vm", `{"node": "pve1", "vmid": 100}`, "already running"},
		{"pve_migrate_vm", `{"node": "pve1", "vmid": 100, "target": "pve9"}`, "target: the cluster has no node"},
		{"pve_migrate_vm", `{"node": "pve1", "vmid": 100, "target": "pve1"}`, "target: VM 100 is already on pve1"},
		{"pve_create_snapshot", `{"node": "pve1", "vmid": 101, "snapname": "a b"}`, "snapname: must be"},
		{"pve_create_snapshot", `{"node": "pve1", "vmid": 101, "snapname": "before-upgrade"}`, "already has"},
		{"pve_rollback_snapshot", `{"node": "pve1", "vmid": 100, "snapname": "before-upgrade"}`, "has no snapshot"},
	} {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: bad.tool, Arguments: json.RawMessage(bad.arguments)})
		require.NoError(t, err)
		assert.True(t, result.IsError, bad)
		assert.Contains(t, text(result), bad.want)
	}

	assert.Equal(t, vms, call[list[vm]](t, session, "pve_list_vms", `{}`))
	assert.Equal(t, tasks, call[list[task]](t, session, "pve_list_tasks", `{}`))
}

func TestStateStaysBoundedUnderConcurrentCalls(t *testing.T) {
	session := connect(t, "")
	var callers sync.WaitGroup
	for _, machine := range newCluster().vms[:4] {
		callers.Go(func() {
			for i := range maxSnapshots + 1 {
				arguments := snapshotRef{vmRef{machine.Node, machine.ID}, fmt.Sprint("s", i)}
				_, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "pve_create_snapshot", Arguments: arguments})
				assert.NoError(t, err)
			}
		})
	}
	callers.Wait()

	assert.Len(t, call[list[snapshot]](t, session, "pve_list_snapshots", `{"node": "pve1", "vmid": 100}`).Items, maxSnapshots)
	assert.Len(t, call[list[task]](t, session, "pve_list_tasks", `{}`).Items, maxTasks)
}

// connect starts a server. An empty revision means the client's newest.
func connect(t *testing.T, revision string) *mcp.ClientSession {
	t.Helper()
	return connectTo(t, NewProxmox(), revision)
}

func connectTo(t *testing.T, handler http.Handler, revision string) *mcp.ClientSession {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "0"}, nil)
	session, err := client.Connect(t.Context(),
		&mcp.StreamableClientTransport{Endpoint: server.URL}, &mcp.ClientSessionOptions{ProtocolVersion: revision})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, session.Close()) })
	return session
}

func call[Out any](t *testing.T, session *mcp.ClientSession, tool, arguments string) Out {
	t.Helper()
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	require.NoError(t, err)
	require.False(t, result.IsError, text(result))
	var out Out
	require.NoError(t, json.Unmarshal([]byte(text(result)), &out))
	return out
}

func text(result *mcp.CallToolResult) string {
	return result.Content[0].(*mcp.TextContent).Text
}
