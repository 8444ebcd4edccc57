package proxy

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	oauthserver "github.com/toolgate/toolgate/internal/oauth/server"
	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/internal/upstream"
	"github.com/toolgate/toolgate/internal/wire"
	"github.com/toolgate/toolgate/internal/worker/snapshot"
)

const staleConfiguration = "Toolgate cannot reach its database to confirm that its rules are current."

// address is what a request claims: where it is going, and with which key or access token.
type address struct {
	orgSlug, serverSlug string
	key                 secret.TokenHash
	access              oauthserver.Access
	anonymous           bool // it has neither
}

// caller is an address looked up in one snapshot.
type caller struct {
	address
	org        *snapshot.Org
	agent      *snapshot.Agent
	server     *snapshot.Server
	connection snapshot.Connection // zero for an agent key
	outage     string              // if set, why nothing may be forwarded just now
}

// authenticate answers an unknown organisation as it does a bad key, so that
// nobody can list tenants without one.
func (p *Proxy) authenticate(ctx context.Context, to address) (caller, *rejection) {
	c := caller{address: to}
	org, err := p.snapshotFor(ctx, to)
	if org != nil {
		c.org, c.server = org, org.Server(to.serverSlug)
		c.identify()
	}
	stale := errors.Is(err, snapshot.ErrStale)
	switch {
	case stale && (c.agent == nil || c.server == nil):
		return caller{}, reject(http.StatusServiceUnavailable, wire.CodeInternal, staleConfiguration)
	case c.agent == nil:
		return caller{}, p.unauthorized(c, "Send an agent key of this organisation as Authorization: Bearer tga_…. This one is missing, unknown or revoked.")
	case c.agent.Expired(time.Now()):
		return caller{}, p.unauthorized(c, "This agent key has expired.")
	case c.server == nil:
		return caller{}, reject(http.StatusNotFound, wire.CodeInvalidRequest, fmt.Sprintf("There is no server %.100q in this organisation.", to.serverSlug))
	case stale:
		c.outage = staleConfiguration
	case c.server.Disabled:
		c.outage = fmt.Sprintf("An admin has switched the server %q off.", c.server.Slug)
	case c.server.Fault != nil:
		c.outage = fmt.Sprintf("Toolgate cannot use the stored configuration of the server %q; its log says why.", c.server.Slug)
	}
	return c, nil
}

// reauthenticate checks that a request which has been open for a while may still go on.
func (p *Proxy) reauthenticate(ctx context.Context, was caller) (caller, *rejection) {
	now, refused := p.authenticate(ctx, was.address)
	switch {
	case refused != nil:
	case !now.agent.Granted(now.server):
		refused = now.notGranted()
	case now.outage != "":
		refused = reject(http.StatusServiceUnavailable, wire.CodeInternal, now.outage)
	case now.server.ID != was.server.ID || now.server.URL != was.server.URL:
		refused = sessionLost()
	}
	return now, refused
}

func (c caller) notGranted() *rejection {
	return reject(http.StatusForbidden, wire.CodeInvalidRequest,
		fmt.Sprintf("The agent %q has not been granted the server %q.", c.agent.Name, c.server.Slug))
}

// originAllowed never looks at Host, which a DNS rebinding attack controls too.
func originAllowed(origin string, ownURLs ...string) bool {
	return slices.ContainsFunc(ownURLs, func(own string) bool {
		return own != "" && upstream.SameOrigin(origin, own) || oauthserver.OnLoopback(origin) && oauthserver.OnLoopback(own)
	})
}

// checkOrigin lets a browser call from our own pages, and from the site that its connection was made for.
func (x *exchange) checkOrigin() *rejection {
	origin := x.req.Header.Get("Origin")
	if origin == "" || originAllowed(origin, x.Site.PublicURL, x.Site.ProxyURL, x.connection.RedirectURI) {
		return nil
	}
	return reject(http.StatusForbidden, wire.CodeInvalidRequest, fmt.Sprintf("Requests from the origin %.100q are not allowed.", origin))
}
