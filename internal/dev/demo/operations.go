package demo

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
)

type nodeFilter struct {
	Node string `json:"node,omitempty" jsonschema:"only this node, such as pve1; all nodes if left out"`
}

type vmRef struct {
	Node string `json:"node" jsonschema:"the node that the virtual machine is on, such as pve1"`
	VMID int    `json:"vmid" jsonschema:"the virtual machine's id, such as 100"`
}

type migration struct {
	vmRef
	Target string `json:"target" jsonschema:"the node to move it to"`
}

type snapshotRef struct {
	vmRef
	Name string `json:"snapname" jsonschema:"the snapshot's name"`
}

type list[T any] struct {
	Items []T `json:"items"`
}

type clusterStatus struct {
	Name       string `json:"name"`
	Simulated  bool   `json:"simulated"`
	Quorate    bool   `json:"quorate"`
	Nodes      int    `json:"nodes"`
	VMs        int    `json:"vms"`
	RunningVMs int    `json:"running_vms"`
}

func listOf[T any](items []T) list[T] {
	return list[T]{Items: append([]T{}, items...)}
}

func listOnNode[T any](c *cluster, filter nodeFilter, items []T, nodeOf func(T) string) (list[T], error) {
	found := listOf(items)
	if filter.Node == "" {
		return found, nil
	}
	found.Items = slices.DeleteFunc(found.Items, func(item T) bool { return nodeOf(item) != filter.Node })
	return found, c.checkNode("node", filter.Node)
}

func (c *cluster) status(struct{}) (clusterStatus, error) {
	status := clusterStatus{Name: "homelab", Simulated: true, Quorate: true, Nodes: len(c.nodes), VMs: len(c.vms)}
	for _, machine := range c.vms {
		if machine.Status == running {
			status.RunningVMs++
		}
	}
	return status, nil
}

func (c *cluster) listNodes(struct{}) (list[node], error) {
	return listOf(c.nodes), nil
}

func (c *cluster) listVMs(filter nodeFilter) (list[vm], error) {
	return listOnNode(c, filter, c.vms, func(machine vm) string { return machine.Node })
}

func (c *cluster) listBackups(filter nodeFilter) (list[backup], error) {
	return listOnNode(c, filter, c.backups, func(b backup) string { return b.Node })
}

func (c *cluster) listTasks(filter nodeFilter) (list[task], error) {
	return listOnNode(c, filter, c.tasks, func(t task) string { return t.Node })
}

func (c *cluster) vmStatus(ref vmRef) (vm, error) {
	machine, err := c.find(ref)
	if err != nil {
		return vm{}, err
	}
	return *machine, nil
}

func (c *cluster) listSnapshots(ref vmRef) (list[snapshot], error) {
	_, err := c.find(ref)
	return listOf(c.snapshots[ref.VMID]), err
}

// change applies an edit to a VM and, if it succeeds, records it as a task.
func (c *cluster) change(kind string, ref vmRef, edit func(*vm) error) (task, error) {
	machine, err := c.find(ref)
	if err != nil {
		return task{}, err
	}
	before := *machine
	if err := edit(machine); err != nil {
		return task{}, err
	}
	return c.record(kind, before, now()), nil
}

func (c *cluster) startVM(ref vmRef) (task, error) {
	return c.change("start", ref, powerTo(running))
}

func (c *cluster) stopVM(ref vmRef) (task, error) {
	return c.change("stop", ref, powerTo(stopped))
}

func powerTo(state powerState) func(*vm) error {
	return func(machine *vm) error {
		if machine.Status == state {
			return fmt.Errorf("vmid: VM %d is already %s", machine.ID, state)
		}
		machine.Status = state
		return nil
	}
}

func (c *cluster) migrateVM(in migration) (task, error) {
	return c.change("migrate", in.vmRef, func(machine *vm) error {
		if err := c.checkNode("target", in.Target); err != nil {
			return err
		}
		if machine.Node == in.Target {
			return fmt.Errorf("target: VM %d is already on %s", machine.ID, in.Target)
		}
		machine.Node = in.Target
		return nil
	})
}

func (c *cluster) deleteVM(ref vmRef) (task, error) {
	return c.change("delete", ref, func(*vm) error {
		c.vms = slices.DeleteFunc(c.vms, func(machine vm) bool { return machine.ID == ref.VMID })
		delete(c.snapshots, ref.VMID)
		return nil
	})
}

var snapshotName = regexp.MustCompile(`^[A-Za-z][\w-]{0,39}$`)

func (ref snapshotRef) names(s snapshot) bool { return s.Name == ref.Name }

func (c *cluster) createSnapshot(ref snapshotRef) (task, error) {
	return c.change("snapshot", ref.vmRef, func(machine *vm) error {
		existing := c.snapshots[machine.ID]
		switch {
		case !snapshotName.MatchString(ref.Name):
			return errors.New("snapname: must be a letter followed by up to 39 letters, digits, hyphens or underscores")
		case slices.ContainsFunc(existing, ref.names):
			return fmt.Errorf("snapname: VM %d already has a snapshot %q", machine.ID, ref.Name)
		case len(existing) >= maxSnapshots:
			return fmt.Errorf("vmid: VM %d has %d snapshots, which is the most it can have", machine.ID, maxSnapshots)
		}
		c.snapshots[machine.ID] = append(existing, snapshot{Name: ref.Name, Status: machine.Status, Created: now()})
		return nil
	})
}

func (c *cluster) rollbackSnapshot(ref snapshotRef) (task, error) {
	return c.change("rollback", ref.vmRef, func(machine *vm) error {
		existing := c.snapshots[machine.ID]
		i := slices.IndexFunc(existing, ref.names)
		if i < 0 {
			return fmt.Errorf("snapname: VM %d has no snapshot %q", machine.ID, ref.Name)
		}
		machine.Status = existing[i].Status
		c.snapshots[machine.ID] = existing[:i+1]
		return nil
	})
}
