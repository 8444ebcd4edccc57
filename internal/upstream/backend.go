// Package upstream carries messages to a registered server, for the proxy and
// for scans. It keeps a credential within the server's origin, and never
// repeats a request that may have run.
//
// A [Client] reaches a server over Streamable HTTP. The packages below this one
// present the other transports as that, so callers see only a [Backend].
package upstream

import (
	"context"
	"net/http"

	"github.com/toolgate/toolgate/internal/credential"
)

// HeaderBridge marks the replies of toolgate bridge, by which a scan knows a stdio server.
const HeaderBridge = "Toolgate-Bridge"

// Backend is how one server is reached: as Streamable HTTP, whatever it speaks
// itself. It holds no credential. Do's error is an *Error.
type Backend interface {
	Do(ctx context.Context, req Request) (*http.Response, error)
}

// Request is one exchange of Streamable HTTP. Do takes over Header.
type Request struct {
	Method     string
	Header     http.Header
	Body       []byte
	Credential credential.Credential
	Cookies    Cookies // of the session
}
