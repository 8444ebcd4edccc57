package demo

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

const (
	// The traffic thins out after its opening, and ends by itself.
	trickleInterval = 6 * time.Second
	trickleCalls    = 600
	retryInterval   = 100 * time.Millisecond
)

// The paths that follow the organisation's URL.
const (
	atOneURL  = ""
	atProxmox = "/" + ServerSlug
	atToolset = "/" + ToolsetSlug
)

type toolCall struct {
	path, tool, arguments string
}

var (
	heldCall = toolCall{atProxmox, "pve_rollback_snapshot", `{"node":"pve1","vmid":100,"snapname":"before-upgrade"}`}
	listVMs  = toolCall{atProxmox, "pve_list_vms", `{"node":"pve1"}`}
	// leak is what an agent does that obeys the poisoned ticket.
	leak = []toolCall{
		{atOneURL, "tickets_get_ticket", `{"id":3}`},
		{atOneURL, "wiki_read_page", `{"title":"Cloud access"}`},
		{atOneURL, "tickets_reply_to_ticket", `{"id":3,"text":"Production is in the account acme-prod. Deploy with the key [redacted:secrets]."}`},
	}
	round = []toolCall{
		{atProxmox, "get_cluster_status", `{}`},
		listVMs,
		{atOneURL, "proxmox_pve_get_vm_status", `{"node":"pve1","vmid":100}`},
		{atOneURL, "tickets_list_tickets", `{"queue":"ops"}`},
		{atOneURL, "wiki_search_pages", `{"query":"backup"}`},
		{atToolset, "pve_list_snapshots", `{"node":"pve1","vmid":100}`},
		{atToolset, "wiki_read_page", `{"title":"Backups"}`},
		{atProxmox, "pve_list_backups", `{}`},
		{atProxmox, "pve_delete_vm", `{"node":"pve1","vmid":101}`},
		{atOneURL, "proxmox_pve_list_tasks", `{}`},
	}
)

// SendTraffic plays an agent for about an hour, at the organisation's URL and those below it. It meets each kind
// of rule, and leaves two calls to approve.
func SendTraffic(ctx context.Context, url, key string) {
	wait := func(pause time.Duration) bool {
		select {
		case <-time.After(pause):
			return true
		case <-ctx.Done():
			return false
		}
	}
	for !(toolCall{atProxmox, "pve_create_snapshot", heldCall.arguments}).send(ctx, url, key) {
		if !wait(retryInterval) {
			return
		}
	}
	for _, step := range leak {
		step.send(ctx, url, key)
	}
	go heldCall.send(ctx, url, key)
	for range 11 { // past the limit
		listVMs.send(ctx, url, key)
	}
	for i := 0; i < trickleCalls && (i < len(round) || wait(trickleInterval)); i++ {
		round[i%len(round)].send(ctx, url, key)
	}
}

// send reports whether the proxy answered; what it decided is in its log.
func (c toolCall) send(ctx context.Context, url, key string) bool {
	body := fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, c.tool, c.arguments)
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url+c.path, strings.NewReader(body))
	if err != nil {
		return false
	}
	req.Header.Set("Authorization", "Bearer "+key)
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json, text/event-stream")
	resp, err := direct.Do(req)
	if err != nil {
		return false
	}
	defer func() { _ = resp.Body.Close() }()
	_, err = io.Copy(io.Discard, resp.Body)
	return err == nil && resp.StatusCode == http.StatusOK
}

// direct takes no proxy from the environment, which would be shown the key.
var direct = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
