package proxy

import (
	"errors"
	"net/http"

	"github.com/go-json-experiment/json"

	oauthserver "github.com/toolgate/toolgate/internal/oauth/server"
	"github.com/toolgate/toolgate/internal/wire"
	"github.com/toolgate/toolgate/internal/worker/snapshot"
)

// MetadataPatterns are the routes of [Proxy.ServeMetadata].
var MetadataPatterns = []string{
	oauthserver.ResourceMetadataPath + PathPrefix + "{org}",
	oauthserver.ResourceMetadataPath + PathPrefix + "{org}/{server}",
}

// ServeMetadata tells a client where to get a token for an endpoint that has OAuth switched on.
func (p *Proxy) ServeMetadata(w http.ResponseWriter, req *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	if oauthserver.AllowAnyOrigin(w.Header(), req) {
		w.WriteHeader(http.StatusNoContent)
		return
	}
	at := address{req.PathValue("org"), req.PathValue("server")}
	switch org, err := p.authenticator.snapshots.Org(req.Context(), at.org); {
	case errors.Is(err, snapshot.ErrStale):
		oauthserver.WriteError(w, http.StatusServiceUnavailable, oauthserver.ServerError, staleConfiguration)
	case !findEndpoint(org, at).takesOAuth():
		oauthserver.WriteError(w, http.StatusNotFound, oauthserver.NotFound, "There is no such server, or an admin has not switched on OAuth for its clients.")
	default:
		w.Header().Set("Content-Type", wire.TypeJSON)
		_ = json.MarshalWrite(w, at.resource(p.authenticator.site).Metadata()) // fails only if the client has gone
	}
}
