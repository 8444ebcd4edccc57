package catalog

import (
	"path"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/stacklok/toolhive-catalog/pkg/catalog/toolhive"
)

var toolHive = Source{
	Kind: FromBuiltIn, Name: "the ToolHive catalogue, by Stacklok",
	URL: "https://github.com/stacklok/toolhive-catalog", License: "Apache-2.0",
}

// BuiltIn returns the entries that ship with Toolgate. They are read on first use; do not change them.
var BuiltIn = sync.OnceValue(readBuiltIn)

func readBuiltIn() []Entry {
	var file struct {
		Data struct {
			Servers []serverJSON `json:"servers"`
		} `json:"data"`
	}
	if err := json.Unmarshal(toolhive.Upstream(), &file); err != nil {
		panic("the embedded catalogue: " + err.Error())
	}
	entries := proxmoxServers()
	for _, server := range file.Data.Servers {
		entries = append(entries, server.entry(path.Base(server.Name), toolHive))
	}
	return entries
}

var builtInRecords = sync.OnceValue(func() map[string]func() Record {
	records := map[string]func() Record{}
	for _, entry := range BuiltIn() {
		records[entry.Slug] = sync.OnceValue(entry.Classify)
	}
	return records
})

// BuiltInRecord returns the record of a built-in entry, which is classified on first use; do not change it.
func BuiltInRecord(slug string) (Record, bool) {
	record, ok := builtInRecords()[slug]
	if !ok {
		return Record{}, false
	}
	return record(), true
}

func proxmoxServers() []Entry {
	byRepository := func(slug, name, description, repository string, stdio bool, tools string) Entry {
		entry := Entry{auth: selfHosted(stdio)}
		link := "https://github.com/" + repository
		entry.About = About{
			Slug: slug, Name: name, Description: description, Repository: link,
			Source: Source{Kind: FromBuiltIn, Name: "the repository " + repository, URL: link, License: "MIT"},
		}
		return entry.withToolNames(strings.Fields(tools)).unprobed()
	}
	return []Entry{
		byRepository("proxmox", "Proxmox", "Manages the VMs, containers, storage and backups of a Proxmox VE cluster.", "mjrestivo16/mcp-proxmox", true, `
			pve_get_cluster_status pve_list_nodes pve_get_node_status pve_get_node_resources
			pve_list_vms pve_get_vm_status pve_get_vm_config pve_start_vm pve_stop_vm pve_reboot_vm pve_suspend_vm pve_resume_vm
			pve_clone_vm pve_delete_vm pve_migrate_vm
			pve_list_containers pve_get_container_status pve_start_container pve_stop_container
			pve_list_storage pve_get_storage_content pve_list_backups pve_create_backup
			pve_list_snapshots pve_create_snapshot pve_rollback_snapshot pve_delete_snapshot
			pve_list_tasks pve_get_task_status pve_list_networks pve_generate_terraform pve_generate_terraform_provider`),
		byRepository("proxmox-mcp", "Proxmox MCP", "Reports on the nodes and VMs of a Proxmox VE cluster.", "teomarcdhio/proxmox-mcp", false, `
			list_vms get_vm_info get_vm_status get_vm_metrics list_nodes list_vm_snapshots get_cluster_status get_vm_filesystem_info`),
	}
}
