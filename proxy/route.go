package proxy

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/google/uuid"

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

	listedAs        string // the tool's name in a toolset
	altersArguments bool   // the toolset has added to the client's, or unwrapped them
}

// findRoute refuses a caller who may not use the endpoint. Under a toolset's URL there is no route yet, as each message has its own.
func findRoute(who caller, target endpoint) (route, *Refusal) {
	if only := who.agent.OnlyToolsets(); len(only) > 0 && (target.toolset == nil || !slices.Contains(only, target.slug)) {
		return route{}, forbidden(fmt.Sprintf("The agent %q may use only the URLs of these toolsets: %s.", who.agent.Name, strings.Join(only, ", ")))
	}
	if target.toolset != nil {
		return route{}, nil
	}
	return routeTo(who, target.server)
}

// findMember is findRoute for one of a toolset's servers.
func findMember(who caller, set *snapshot.Toolset, slug string) (route, *Refusal) {
	if !set.Has(slug) {
		return route{}, forbidden(fmt.Sprintf("The server %.64q is no longer at this URL.", slug))
	}
	return routeTo(who, who.org.Server(slug))
}

// findRouteAgain is for a request that has been open for a while.
func findRouteAgain(who caller, target endpoint, was route) (now route, refusal *Refusal) {
	if now, refusal = findRoute(who, target); refusal != nil || target.toolset == nil {
		return now, refusal
	}
	if was.server == nil {
		if who.stale {
			now.outage = staleConfiguration
		}
		return now, nil
	}
	if tool, found := target.toolset.Find(was.listedAs); was.listedAs != "" && (!found || tool.Server != was.server.Slug) {
		return now, forbidden(fmt.Sprintf("The tool %q is no longer at this URL.", was.listedAs))
	}
	now, refusal = findMember(who, target.toolset, was.server.Slug)
	now.listedAs, now.altersArguments = was.listedAs, was.altersArguments
	return now, refusal
}

// mayUse reports whether the caller is granted a server. An access token reaches only those that take OAuth, whichever URL it is for.
func (c caller) mayUse(server *snapshot.Server) bool {
	return c.agent.Granted(server) && (c.claim.access.Connection == uuid.Nil || server.ClientOAuth)
}

// own returns the server with the caller's own credential, if it takes one.
func (c caller) own(server *snapshot.Server) *snapshot.Server {
	return c.org.For(server, c.connection.UserID)
}

func forbidden(text string) *Refusal {
	return rpcError(http.StatusForbidden, wire.CodeInvalidRequest, text).recordAs(audit.Denied)
}

func routeTo(who caller, server *snapshot.Server) (route, *Refusal) {
	found := route{server: who.own(server)}
	overBudget, _ := errors.AsType[*snapshot.BudgetError](found.server.Fault)
	switch {
	case !who.mayUse(server):
		return route{}, forbidden(fmt.Sprintf("The agent %q has not been granted the server %q.", who.agent.Name, server.Slug))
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
