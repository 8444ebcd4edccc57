package proxy

import (
	"fmt"
	"net/http"

	oauthserver "github.com/toolgate/toolgate/internal/oauth/server"
	"github.com/toolgate/toolgate/internal/upstream"
	"github.com/toolgate/toolgate/internal/wire"
)

// allowBrowser lets any page ask an endpoint that takes OAuth, so that it can read the
// challenge. Its origin is checked later, once its connection is known.
func (a authenticator) allowBrowser(req *http.Request, replyHeader http.Header, to address) *Refusal {
	if req.Header.Get("Origin") == "" {
		return nil
	}
	if org, _ := a.snapshots.Org(req.Context(), to.org); !findEndpoint(org, to).takesOAuth() {
		return a.checkOrigin(req.Header, "")
	}
	if preflight := oauthserver.AllowAnyOrigin(replyHeader, req); preflight {
		return plainError(http.StatusNoContent, "") // the headers are the whole answer
	}
	return nil
}

// checkOrigin lets a browser call from our own pages, and from the site that its connection was made for.
// It never looks at Host, which a DNS rebinding attack controls too.
func (a authenticator) checkOrigin(header http.Header, redirectURI string) *Refusal {
	origin := header.Get("Origin")
	matches := func(own string) bool {
		return own != "" && upstream.SameOrigin(origin, own) || oauthserver.OnLoopback(origin) && oauthserver.OnLoopback(own)
	}
	if origin == "" || matches(a.site.PublicURL) || matches(a.site.ProxyURL) || matches(redirectURI) {
		return nil
	}
	return rpcError(http.StatusForbidden, wire.CodeInvalidRequest, fmt.Sprintf("Requests from the origin %.100q are not allowed.", origin))
}
