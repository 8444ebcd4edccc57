package proxy

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/wire"
	"github.com/toolgate/toolgate/internal/worker/snapshot"
)

// route is where a caller's message goes: the server whose policy decides it, and whose backend carries it.
type route struct {
	server *snapshot.Server
	// outage, if set, is why nothing may be forwarded just now. A later stage refuses,
	// so that a tool call's record has its session and a cancellation still counts.
	outage string
}

// findRoute refuses a caller who has not been granted the server.
func findRoute(who caller, target endpoint) (route, *Refusal) {
	found := route{server: target.server}
	overBudget, _ := errors.AsType[*snapshot.BudgetError](found.server.Fault)
	switch server := found.server; {
	case !who.agent.Granted(server):
		text := fmt.Sprintf("The agent %q has not been granted the server %q.", who.agent.Name, server.Slug)
		return route{}, rpcError(http.StatusForbidden, wire.CodeInvalidRequest, text).recordAs(audit.Denied)
	case who.stale:
		found.outage = staleConfiguration
	case server.Disabled:
		found.outage = fmt.Sprintf("An admin has switched the server %q off.", server.Slug)
	case overBudget != nil:
		found.outage = fmt.Sprintf("Toolgate has not loaded the policy of the server %q: %v.", server.Slug, overBudget)
	case server.Fault != nil:
		found.outage = fmt.Sprintf("Toolgate cannot use the stored configuration of the server %q; its log says why.", server.Slug)
	}
	return found, nil
}
