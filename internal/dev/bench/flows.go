package main

import (
	"context"
	"fmt"
)

// flowOnEveryCall has each call read its caller's labels. It stops none, since no tool has the second label.
const flowOnEveryCall = `{"flows": [{"after": ["private", "absent"], "calls": ["read", "write"], "action": "deny"}]}`

// compareFlows sends the same calls to an organisation without a flow, and to one with.
func (r *rig) compareFlows(ctx context.Context) error {
	without, err := r.toolgate(ctx, "no flow", 1)
	if err != nil {
		return err
	}
	routes, err := r.createOrg(ctx, serversPerOrg, flowOnEveryCall)
	if err == nil {
		err = r.openSessions(ctx, routes)
	}
	if err != nil {
		return err
	}
	measured, err := r.compare(ctx, r.Connections, without, contender{name: "a flow", target: r.newTarget(r.worker.address, routes), proxy: r.worker})
	if err == nil {
		fmt.Printf("With a flow on every call Toolgate makes %s of its calls a second without.\n", paired(measured[1], measured[0], share).text(2))
	}
	return err
}
