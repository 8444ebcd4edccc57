package proxy

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	oauthserver "github.com/toolgate/toolgate/internal/oauth/server"
	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/internal/wire"
	"github.com/toolgate/toolgate/internal/worker/snapshot"
)

// MetadataPattern is the route of [Proxy.ServeMetadata].
const MetadataPattern = oauthserver.ResourceMetadataPath + PathPrefix + "{org}/{server}"

// ServeMetadata tells a client where to get a token for a server that has OAuth switched on.
func (p *Proxy) ServeMetadata(w http.ResponseWriter, req *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	to := address{orgSlug: req.PathValue("org"), serverSlug: req.PathValue("server")}
	if oauthserver.AllowAnyOrigin(w.Header(), req) {
		w.WriteHeader(http.StatusNoContent)
		return
	}
	switch org, err := p.Snapshots.Org(req.Context(), to.orgSlug); {
	case errors.Is(err, snapshot.ErrStale):
		http.Error(w, staleConfiguration, http.StatusServiceUnavailable)
	case !takesOAuth(org, to):
		http.NotFound(w, req)
	default:
		w.Header().Set("Content-Type", wire.TypeJSON)
		_ = json.MarshalWrite(w, p.resource(to).Metadata()) // fails only if the client has gone
	}
}

func takesOAuth(org *snapshot.Org, to address) bool {
	return org != nil && org.Server(to.serverSlug) != nil && org.Server(to.serverSlug).ClientOAuth
}

func (p *Proxy) resource(to address) oauthserver.Resource {
	return oauthserver.Resource{Site: p.Site, Org: to.orgSlug, Server: to.serverSlug}
}

// withCredential adds a request's bearer token to its address. An access token's expiry is checked
// here alone: a call or a stream may outlive the token that began it, though not its connection.
func (p *Proxy) withCredential(to address, token string) address {
	switch {
	case token == "":
		to.anonymous = true
	case secret.AgentKey.Matches(token):
		to.key = secret.HashToken(token)
	default:
		to.access, _ = p.accessTokens.Verify(p.resource(to), token) // a bad one names no connection
	}
	return to
}

// snapshotFor waits for a connection that is newer than this worker's snapshot. A 401 would send its person back to consent.
func (p *Proxy) snapshotFor(ctx context.Context, to address) (*snapshot.Org, error) {
	var patience <-chan time.Time
	for {
		org, err := p.Snapshots.Org(ctx, to.orgSlug)
		if err != nil || org.Version >= to.access.OrgVersion || org.Connection(to.access.Connection) != nil {
			return org, err
		}
		if patience == nil {
			patience = time.After(catchUpTime)
		}
		select {
		case <-org.Replaced():
		case <-patience:
			return org, snapshot.ErrStale
		case <-ctx.Done():
			return org, snapshot.ErrStale
		}
	}
}

// identify finds the agent that c's key or access token stands for.
func (c *caller) identify() {
	if c.access.Connection == uuid.Nil {
		c.agent = c.org.Agent(c.key)
	} else if connection := c.org.Connection(c.access.Connection); connection != nil && connection.Server == c.server {
		c.agent, c.connection = connection.Agent, *connection
	}
}

// unauthorized names the server's metadata only if OAuth is on: some clients drop their key once they see it.
func (p *Proxy) unauthorized(c caller, message string) *rejection {
	refused := reject(http.StatusUnauthorized, wire.CodeInvalidRequest, message)
	if takesOAuth(c.org, c.address) {
		refused.Message += " This server also takes OAuth: refresh the access token, or authorize again."
		refused.challenge = p.resource(c.address).Challenge(!c.anonymous)
	}
	return refused
}

// admitBrowser lets any page ask a server that takes OAuth, so that it can read the
// challenge. Its origin is checked later, once its connection is known.
func (x *exchange) admitBrowser(ctx context.Context, to address) *rejection {
	if x.req.Header.Get("Origin") == "" {
		return nil
	}
	if org, _ := x.Snapshots.Org(ctx, to.orgSlug); !takesOAuth(org, to) {
		return x.checkOrigin()
	}
	if preflight := oauthserver.AllowAnyOrigin(x.out.w.Header(), x.req); preflight {
		return reject(http.StatusNoContent, plainText, "")
	}
	return nil
}
