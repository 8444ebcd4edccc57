package proxy

import (
	"net/http"
	"slices"
	"strings"

	"github.com/google/uuid"

	oauthserver "github.com/toolgate/toolgate/internal/oauth/server"
	"github.com/toolgate/toolgate/internal/wire"
	"github.com/toolgate/toolgate/internal/worker/snapshot"
)

// address is a proxy URL's path. That of the organisation has no slug.
type address struct {
	org, slug string
}

// endpoint is what a client addresses, as one snapshot has it: a server, or a toolset, which may be
// that of all the organisation's servers. Sessions and access tokens belong to an endpoint.
type endpoint struct {
	address
	server  *snapshot.Server
	toolset *snapshot.Toolset
}

func parseAddress(path string) (address, *Refusal) {
	org, slug, _ := strings.Cut(strings.TrimSuffix(strings.TrimPrefix(path, PathPrefix), "/"), "/")
	if org == "" || strings.Contains(slug, "/") {
		return address{}, rpcError(http.StatusNotFound, wire.CodeInvalidRequest, "A proxy URL ends in /mcp/{organisation}, or in that and the slug of a server or a toolset.")
	}
	return address{org, slug}, nil
}

// findEndpoint looks an address up in org, which may be nil.
func findEndpoint(org *snapshot.Org, at address) endpoint {
	if org == nil {
		return endpoint{address: at}
	}
	if server := org.Server(at.slug); server != nil {
		return endpoint{address: at, server: server}
	}
	return endpoint{address: at, toolset: org.Toolset(at.slug)}
}

func (e endpoint) exists() bool { return e.server != nil || e.toolset != nil }

func (e endpoint) id() uuid.UUID {
	if e.toolset != nil {
		return e.toolset.ID
	}
	return e.server.ID
}

func (e endpoint) takesOAuth() bool {
	return e.server != nil && e.server.ClientOAuth || e.toolset != nil && e.toolset.ClientOAuth
}

// binding is caller.binding for what belongs to the endpoint.
func (e endpoint) binding(who caller) []byte {
	if e.toolset != nil {
		return slices.Concat(who.agent.ID[:], who.connection.UserID[:], e.toolset.ID[:])
	}
	if e.server.PerPerson {
		return append(who.binding(e.server), 0) // so that no session passes between the shared account and a person's
	}
	return who.binding(e.server)
}

// resource is the address as OAuth names it.
func (a address) resource(site oauthserver.Site) oauthserver.Resource {
	return oauthserver.Resource{Site: site, Org: a.org, Server: a.slug}
}
