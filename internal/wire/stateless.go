package wire

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
)

// StatelessVersion is the first revision with no handshake and no sessions.
// Each of its requests states its version, and mirrors some fields in headers.
const StatelessVersion = "2026-07-28"

// Keys of _meta under the stateless revisions.
const (
	MetaVersion            = "io.modelcontextprotocol/protocolVersion"
	MetaClientInfo         = "io.modelcontextprotocol/clientInfo"
	MetaClientCapabilities = "io.modelcontextprotocol/clientCapabilities"
	MetaLogLevel           = "io.modelcontextprotocol/logLevel"
	MetaServerInfo         = "io.modelcontextprotocol/serverInfo"
	MetaSubscription       = "io.modelcontextprotocol/subscriptionId"
)

// Meta returns the _meta of the message's params, or nil.
func (m *Message) Meta() Object { return m.Params.Child("_meta") }

// IsStateless reports whether the message is of a revision with no handshake.
func (m *Message) IsStateless() bool {
	version, _ := m.Meta().Text(MetaVersion)
	return version >= StatelessVersion // revisions are dates
}

// CheckMirrors refuses headers that say something other than the body, since
// whatever stands behind the proxy might act on them. Whether one is missing is
// for the server to judge: a client tells the server's era by that answer.
func (m *Message) CheckMirrors(header http.Header) *Error {
	for _, method := range header[HeaderMethod] {
		if method != m.Method {
			return mismatch(HeaderMethod, method)
		}
	}
	subject, named := m.Tool, m.Method == MethodToolsCall
	switch m.Method {
	case MethodPromptsGet:
		subject, named = m.Params.Text("name")
	case MethodResourcesRead:
		subject, named = m.Params.Text("uri")
	}
	for _, name := range header[HeaderName] {
		if decoded, ok := decodeHeaderValue(name); named && (!ok || decoded != subject) {
			return mismatch(HeaderName, name)
		}
	}
	return nil
}

// CheckVersion refuses a header that names another revision than a stateless message does.
func (m *Message) CheckVersion(header http.Header) *Error {
	stated, _ := m.Meta().Text(MetaVersion)
	for _, version := range header[HeaderVersion] {
		if version != stated {
			return mismatch(HeaderVersion, version)
		}
	}
	return nil
}

func mismatch(name, value string) *Error {
	quote := fmt.Sprintf("%.100q", value) // Mcp-Name may be a resource's URI
	return &Error{Code: CodeHeaderMismatch, Message: "Header mismatch: " + name + " is " + quote + ", which is not what the body says.", quote: quote}
}

// EncodeHeaderValue returns text as Mcp-Name or an Mcp-Param header carries it.
func EncodeHeaderValue(text string) string {
	plain := strings.TrimSpace(text) == text && !strings.HasPrefix(text, "=?base64?") && !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
	if plain {
		return text
	}
	return "=?base64?" + base64.StdEncoding.EncodeToString([]byte(text)) + "?="
}

func decodeHeaderValue(value string) (string, bool) {
	rest, hasPrefix := strings.CutPrefix(value, "=?base64?")
	encoded, hasSuffix := strings.CutSuffix(rest, "?=")
	if !hasPrefix || !hasSuffix {
		return value, true
	}
	decoded, err := base64.StdEncoding.DecodeString(encoded)
	return string(decoded), err == nil
}
