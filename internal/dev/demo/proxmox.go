package demo

import "net/http"

// NewProxmox returns a Streamable HTTP server over a fresh simulated cluster.
func NewProxmox() http.Handler {
	sim := newSimulator(ServerSlug, "Proxmox VE",
		"This Proxmox cluster is simulated. Its machines exist only in memory and are reset when the server restarts.", newCluster())

	addTool(sim, "get_cluster_status", "Report the cluster's name, its quorum and how many virtual machines are running.", (*cluster).status)
	addTool(sim, "pve_list_nodes", "List the cluster's nodes with their cores and memory.", (*cluster).listNodes)
	addTool(sim, "pve_list_vms", "List virtual machines, on one node or on all.", (*cluster).listVMs)
	addTool(sim, "pve_get_vm_status", "Show one virtual machine's power state, cores and memory.", (*cluster).vmStatus)
	addTool(sim, "pve_list_snapshots", "List a virtual machine's snapshots, oldest first.", (*cluster).listSnapshots)
	addTool(sim, "pve_list_backups", "List backup archives, on one node or on all.", (*cluster).listBackups)
	addTool(sim, "pve_list_tasks", "List recent tasks, newest first, on one node or on all.", (*cluster).listTasks)

	addTool(sim, "pve_start_vm", "Power on a stopped virtual machine.", (*cluster).startVM)
	addTool(sim, "pve_stop_vm", "Power off a running virtual machine at once, without a guest shutdown.", (*cluster).stopVM)
	addTool(sim, "pve_migrate_vm", "Move a virtual machine to another node.", (*cluster).migrateVM)
	addTool(sim, "pve_delete_vm", "Permanently delete a virtual machine with its disks and snapshots, even if it is running.", (*cluster).deleteVM)
	addTool(sim, "pve_create_snapshot", "Save a virtual machine's current state under a name.", (*cluster).createSnapshot)
	addTool(sim, "pve_rollback_snapshot", "Return a virtual machine to a snapshot, discarding every change made since.", (*cluster).rollbackSnapshot)

	return sim.handler()
}
