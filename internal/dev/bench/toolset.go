package main

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"path"
	"slices"
	"time"
)

const (
	listedServers = 50
	lists         = 40
)

// compareToolset sends the same calls to each server's own URL, and to the organisation's.
func (r *rig) compareToolset(ctx context.Context) error {
	own, err := r.toolgate(ctx, "own URLs", 1)
	if err != nil {
		return err
	}
	routes := slices.Clone(r.state.Orgs[0])
	one := []route{{Path: path.Dir(routes[0].Path), Key: routes[0].Key}}
	if err := r.openSessions(ctx, one); err != nil {
		return err
	}
	for i := range routes {
		routes[i] = route{Path: one[0].Path, Key: one[0].Key, session: one[0].session, prefix: path.Base(routes[i].Path) + "_"}
	}
	measured, err := r.compare(ctx, r.Connections, own, contender{name: "one URL", target: r.newTarget(r.worker.address, routes), proxy: r.worker})
	if err != nil {
		return err
	}
	fmt.Printf("Through one URL Toolgate makes %s of its calls a second through the servers' own.\n", paired(measured[1], measured[0], share).text(2))
	return r.timeLists(ctx)
}

// timeLists times tools/list on an organisation's URL. The first reads the definitions from PostgreSQL.
func (r *rig) timeLists(ctx context.Context) error {
	routes, err := r.createOrg(ctx, listedServers, "")
	if err != nil {
		return err
	}
	one := []route{{Path: path.Dir(routes[0].Path), Key: routes[0].Key}}
	if err := r.openSessions(ctx, one); err != nil {
		return err
	}
	var times spread
	for range 1 + lists {
		began := time.Now()
		list, _, err := request(ctx, http.MethodPost, "http://"+r.worker.address+one[0].Path, one[0].Key, `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`)
		if err != nil {
			return err
		}
		times = append(times, time.Since(began).Seconds()*1000)
		if listed := bytes.Count(list, []byte(`"inputSchema"`)); listed != listedServers*len(toolNames) {
			return fmt.Errorf("the list has %d tools", listed)
		}
	}
	fmt.Printf("Listing %d tools of %d servers takes %.1f ms the first time, and then %s ms.\n", listedServers*len(toolNames), listedServers, times[0], times[1:].text(1))
	return nil
}
