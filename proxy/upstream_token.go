package proxy

import (
	"context"
	"fmt"
	"net/http"
)

// ensureUpstreamToken comes before a tool call is judged, so that one which cannot be sent spends
// no limit and no approval. A renewal can be slow, so the caller is looked up again after it.
func (x *exchange) ensureUpstreamToken(ctx context.Context) *rejection {
	if x.server.Bearer == nil || x.outage != "" {
		return nil
	}
	noToken := x.awaitUpstreamToken(ctx)
	switch now, refused := x.reauthenticate(ctx, x.caller); {
	case refused == nil:
		x.caller = now
		x.outage = noToken
	case refused.status == http.StatusServiceUnavailable:
		x.outage = refused.Message
	default:
		return refused
	}
	return nil
}

// awaitUpstreamToken has the server's OAuth token renewed, if that is due. It returns why there is no token.
func (x *exchange) awaitUpstreamToken(ctx context.Context) (outage string) {
	if x.server.Bearer == nil {
		return ""
	}
	if _, err := x.server.Bearer.Token(ctx); err != nil {
		return fmt.Sprintf("Toolgate has no token for the server %q: %v.", x.server.Slug, err)
	}
	return ""
}
