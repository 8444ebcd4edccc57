package proxy

import (
	"net/http"
	"strings"

	oauthserver "github.com/toolgate/toolgate/internal/oauth/server"
	"github.com/toolgate/toolgate/internal/wire"
	"github.com/toolgate/toolgate/internal/worker/snapshot"
)

// address is a proxy URL's path.
type address struct {
	org, slug string
}

// endpoint is what a client addresses, as one snapshot has it. Sessions and access tokens belong to an endpoint.
type endpoint struct {
	address
	server *snapshot.Server // nil if the address names nothing
}

func parseAddress(path string) (address, *Refusal) {
	org, slug, _ := strings.Cut(strings.TrimSuffix(strings.TrimPrefix(path, PathPrefix), "/"), "/")
	if org == "" || slug == "" || strings.Contains(slug, "/") {
		return address{}, rpcError(http.StatusNotFound, wire.CodeInvalidRequest, "A proxy URL ends in /mcp/{organisation}/{server}.")
	}
	return address{org, slug}, nil
}

// findEndpoint looks an address up in org, which may be nil.
func findEndpoint(org *snapshot.Org, at address) endpoint {
	if org == nil {
		return endpoint{address: at}
	}
	return endpoint{at, org.Server(at.slug)}
}

func (e endpoint) exists() bool { return e.server != nil }

func (e endpoint) takesOAuth() bool { return e.exists() && e.server.ClientOAuth }

// resource is the address as OAuth names it.
func (a address) resource(site oauthserver.Site) oauthserver.Resource {
	return oauthserver.Resource{Site: site, Org: a.org, Server: a.slug}
}
