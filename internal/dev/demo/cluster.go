package demo

import (
	"fmt"
	"slices"
	"time"
)

type powerState string

const (
	running powerState = "running"
	stopped powerState = "stopped"
)

// A demo may be left running under traffic, so whatever grows has a bound.
const (
	maxTasks     = 100
	maxSnapshots = 32
)

type cluster struct {
	nodes     []node
	vms       []vm
	snapshots map[int][]snapshot // by VM id
	backups   []backup
	tasks     []task // newest first
	lastTask  int
}

type node struct {
	Name      string `json:"node"`
	Cores     int    `json:"cores"`
	MemoryMiB int    `json:"memory_mib"`
}

type vm struct {
	ID        int        `json:"vmid"`
	Name      string     `json:"name"`
	Node      string     `json:"node"`
	Status    powerState `json:"status" jsonschema:"running or stopped"`
	Cores     int        `json:"cores"`
	MemoryMiB int        `json:"memory_mib"`
}

type snapshot struct {
	Name    string     `json:"name"`
	Status  powerState `json:"status" jsonschema:"the power state that a rollback restores"`
	Created time.Time  `json:"created"`
}

type backup struct {
	VMID    int       `json:"vmid"`
	Node    string    `json:"node"`
	Archive string    `json:"archive"`
	SizeMiB int       `json:"size_mib"`
	Created time.Time `json:"created"`
}

type task struct {
	ID       int       `json:"id"`
	Type     string    `json:"type"`
	Node     string    `json:"node"`
	VMID     int       `json:"vmid"`
	Finished time.Time `json:"finished"`
}

func newCluster() *cluster {
	yesterday := now().Add(-24 * time.Hour)
	c := &cluster{
		nodes: []node{
			{Name: "pve1", Cores: 16, MemoryMiB: 65536},
			{Name: "pve2", Cores: 16, MemoryMiB: 65536},
			{Name: "pve3", Cores: 8, MemoryMiB: 32768},
		},
		vms: []vm{
			{ID: 100, Name: "router", Node: "pve1", Status: running, Cores: 2, MemoryMiB: 2048},
			{ID: 101, Name: "database", Node: "pve1", Status: running, Cores: 8, MemoryMiB: 32768},
			{ID: 102, Name: "file-server", Node: "pve2", Status: running, Cores: 4, MemoryMiB: 8192},
			{ID: 200, Name: "staging", Node: "pve2", Status: running, Cores: 4, MemoryMiB: 8192},
			{ID: 201, Name: "build-runner", Node: "pve3", Status: running, Cores: 4, MemoryMiB: 16384},
			{ID: 202, Name: "sandbox", Node: "pve3", Status: stopped, Cores: 2, MemoryMiB: 4096},
		},
		snapshots: map[int][]snapshot{
			101: {{Name: "before-upgrade", Status: running, Created: yesterday}},
			202: {{Name: "fresh-install", Status: stopped, Created: yesterday}},
		},
	}
	for _, machine := range c.vms[:3] {
		c.backups = append(c.backups, backup{
			VMID:    machine.ID,
			Node:    machine.Node,
			Archive: fmt.Sprintf("vm-%d-%s.vma.zst", machine.ID, yesterday.Format(time.DateOnly)),
			SizeMiB: 3 * machine.MemoryMiB,
			Created: yesterday,
		})
		c.record("backup", machine, yesterday)
	}
	return c
}

func (c *cluster) checkNode(field, name string) error {
	if !slices.ContainsFunc(c.nodes, func(n node) bool { return n.Name == name }) {
		return fmt.Errorf("%s: the cluster has no node %q", field, name)
	}
	return nil
}

func (c *cluster) find(ref vmRef) (*vm, error) {
	if err := c.checkNode("node", ref.Node); err != nil {
		return nil, err
	}
	i := slices.IndexFunc(c.vms, func(machine vm) bool { return machine.ID == ref.VMID })
	if i < 0 {
		return nil, fmt.Errorf("vmid: there is no VM %d", ref.VMID)
	}
	if c.vms[i].Node != ref.Node {
		return nil, fmt.Errorf("node: VM %d is on %s, not %s", ref.VMID, c.vms[i].Node, ref.Node)
	}
	return &c.vms[i], nil
}

func (c *cluster) record(kind string, machine vm, at time.Time) task {
	c.lastTask++
	done := task{ID: c.lastTask, Type: kind, Node: machine.Node, VMID: machine.ID, Finished: at}
	c.tasks = slices.Insert(c.tasks[:min(len(c.tasks), maxTasks-1)], 0, done)
	return done
}

func now() time.Time { return time.Now().UTC().Truncate(time.Second) }
