package wire

import (
	"net/http"
	"strings"
)

// The headers of Streamable HTTP, in Go's canonical spelling.
const (
	HeaderSession     = "Mcp-Session-Id"
	HeaderVersion     = "Mcp-Protocol-Version"
	HeaderMethod      = "Mcp-Method"
	HeaderName        = "Mcp-Name"
	HeaderParamPrefix = "Mcp-Param-"
	HeaderLastEventID = "Last-Event-Id"
)

// The two forms of a reply.
const (
	TypeJSON   = "application/json"
	TypeStream = "text/event-stream"
)

// MediaType returns the Content-Type in lower case, without its parameters.
func MediaType(header http.Header) string {
	mediaType, _, _ := strings.Cut(header.Get("Content-Type"), ";")
	return strings.ToLower(strings.TrimSpace(mediaType))
}

// BearerToken returns the token in the Authorization header, or "".
func BearerToken(header http.Header) string {
	scheme, token, _ := strings.Cut(header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}
