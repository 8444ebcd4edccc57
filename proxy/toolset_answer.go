package proxy

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/toolset"
	"github.com/toolgate/toolgate/internal/upstream"
	"github.com/toolgate/toolgate/internal/wire"
	"github.com/toolgate/toolgate/internal/worker/member"
)

const (
	maxHandshakeBytes      = 8 << 10
	codeUnsupportedVersion = -32022

	// A member that has any of these may join while a session lasts, so all are always declared.
	commonCapabilities    = `"tools":{"listChanged":true},"prompts":{"listChanged":true},"resources":{"listChanged":true,"subscribe":true},"completions":{},"logging":{}`
	sessionCapabilities   = `{` + commonCapabilities + `,"tasks":{"list":{},"cancel":{},"requests":{"tools":{"call":{}}}}}`
	statelessCapabilities = `{` + commonCapabilities + `,"extensions":{"io.modelcontextprotocol/tasks":{}}}`
)

var logLevels = []string{"debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"}

// checkRevision does for a stateless request what its server would.
func checkRevision(msg message) *Refusal {
	if !msg.IsRequest() || !msg.isStateless() || msg.Method == wire.MethodInitialize && !msg.IsStateless() {
		return nil
	}
	version, stated := msg.Meta().Text(wire.MetaVersion)
	if !stated || msg.Meta().Get(wire.MetaClientCapabilities).Kind() != '{' {
		return rpcError(http.StatusBadRequest, wire.CodeInvalidParams, "Invalid params: _meta must have "+wire.MetaVersion+" and "+wire.MetaClientCapabilities+".")
	}
	if mismatch := msg.CheckVersion(msg.header); mismatch != nil {
		return rpcError(http.StatusBadRequest, mismatch.Code, mismatch.Message)
	}
	if version != wire.StatelessVersion {
		refusal := rpcError(http.StatusBadRequest, codeUnsupportedVersion, "Unsupported protocol version.")
		refusal.data = wire.Object{}.With("supported", supportedVersions()).With("requested", wire.Quote(version)).Bytes()
		return refusal
	}
	return nil
}

func supportedVersions() jsontext.Value {
	encoded, _ := json.Marshal(append([]string{wire.StatelessVersion}, upstream.HandshakeVersions()...)) // strings always encode
	return encoded
}

// answer serves the requests that Toolgate answers itself. Only tasks/list asks any member.
func (t *toolsets) answer(ctx context.Context, c call, out output) (refusal *Refusal) {
	var result wire.Object
	switch method, stateless := c.msg.Method, c.client.Stateless; {
	case method == wire.MethodInitialize && !c.msg.IsStateless():
		c.client.Stateless = false // whatever its headers say
		result, refusal = t.initialize(ctx, c, out)
	case method == wire.MethodDiscover && stateless:
		result = cacheable(c, result.With("supportedVersions", supportedVersions()).With("capabilities", jsontext.Value(statelessCapabilities)))
	case method == wire.MethodPing && !stateless:
	case method == wire.MethodSetLevel && !stateless:
		refusal = t.setLevel(ctx, c)
	case method == wire.MethodTasksList && !stateless:
		result, refusal = t.listTasks(ctx, c)
	case method == wire.MethodToolsList, method == wire.MethodPromptsList, method == wire.MethodResourcesList, method == wire.MethodTemplatesList:
		result, refusal = t.list(ctx, c)
	case stateless:
		refusal = rpcError(http.StatusNotFound, wire.CodeMethodNotFound, methodNotFound(method))
	default:
		refusal = rpcError(http.StatusOK, wire.CodeMethodNotFound, methodNotFound(method))
	}
	if refusal == nil {
		reply(c, out, result)
	}
	return refusal
}

func methodNotFound(method string) string {
	return fmt.Sprintf("Method not found: this URL has several servers behind it, and cannot tell which one %.100q is for. Use that server's own URL.", method)
}

func reply(c call, out output, result wire.Object) {
	if c.client.Stateless {
		result = result.With("resultType", wire.Quote("complete")).With("_meta", wire.Object{}.With(wire.MetaServerInfo, serverInfo(c)).Bytes())
	}
	out.message(http.StatusOK, wire.Result(c.msg.ID, result.Bytes()))
}

func serverInfo(c call) jsontext.Value {
	return wire.Object{}.With("name", wire.Quote("toolgate")).With("title", wire.Quote(cmp.Or(c.endpoint.slug, c.org.Slug))).With("version", wire.Quote("1")).Bytes()
}

func cacheable(c call, result wire.Object) wire.Object {
	if !c.client.Stateless {
		return result
	}
	return result.With("cacheScope", wire.Quote("private")).With("ttlMs", strconv.AppendInt(nil, maxListTTL.Milliseconds(), 10))
}

// initialize contacts no member. Each gets this handshake when the session first calls it.
func (t *toolsets) initialize(ctx context.Context, c call, out output) (_ wire.Object, refusal *Refusal) {
	version, handshake := handshakeOf(c.msg)
	if len(handshake) > maxHandshakeBytes {
		return nil, rpcError(http.StatusOK, wire.CodeInvalidParams, "Invalid params: capabilities and clientInfo must be at most 8 KiB together.")
	}
	if c.session, refusal = t.sessions.open(ctx, c.caller); refusal != nil {
		return nil, refusal
	}
	if err := t.members.Save(ctx, member.Client{Org: c.org.ID, Key: c.session.id, Handshake: handshake}); err != nil {
		return nil, t.noSessions(c, err)
	}
	c.session.deferred = c.endpoint.server != nil
	out.setHeader(wire.HeaderSession, t.sessions.seal(c))
	return wire.Object{}.With("protocolVersion", wire.Quote(version)).With("capabilities", jsontext.Value(sessionCapabilities)).With("serverInfo", serverInfo(c)), nil
}

// handshakeOf is what is kept of an initialize, to open sessions with members later.
func handshakeOf(initialize message) (version string, handshake jsontext.Value) {
	version, _ = initialize.Params.Text("protocolVersion")
	if !slices.Contains(upstream.HandshakeVersions(), version) {
		version = upstream.HandshakeVersions()[0]
	}
	return version, wire.Object{}.With("protocolVersion", wire.Quote(version)).With("capabilities", initialize.Params.Child("capabilities").Bytes()).
		With("clientInfo", initialize.Params.Child("clientInfo").Without("icons").Bytes()).Bytes() // they may be whole images
}

// list answers in one page, since some clients ask for no second.
func (t *toolsets) list(ctx context.Context, c call) (wire.Object, *Refusal) {
	view, refusal := t.view(ctx, c)
	if refusal != nil {
		return nil, refusal
	}
	return listResult(c, view, view.ListedTools), nil
}

func listResult(c call, view *toolset.View, tools func() []jsontext.Value) wire.Object {
	key, entries := "resourceTemplates", view.Templates
	switch c.msg.Method {
	case wire.MethodToolsList:
		key, entries = "tools", tools()
	case wire.MethodPromptsList:
		key, entries = "prompts", view.Prompts
	case wire.MethodResourcesList:
		key, entries = "resources", view.Resources
	}
	return cacheable(c, wire.Object{}.With(key, wire.Array(entries)))
}

// search reaches no server, so it has no record.
func (t *toolsets) search(ctx context.Context, c call, out output) *Refusal {
	if c.stale {
		return serviceUnavailable(staleConfiguration)
	}
	view, refusal := t.view(ctx, c)
	if refusal != nil {
		return refusal
	}
	found, err := view.Search(c.msg.Arguments)
	text, result := string(found), wire.Object{}.With("structuredContent", found)
	if err != nil {
		text, result = err.Error()+".", wire.Object{}.With("isError", jsontext.Value("true"))
	}
	content := wire.Object{}.With("type", wire.Quote("text")).With("text", wire.Quote(text))
	reply(c, out, result.With("content", wire.Array([]jsontext.Value{content.Bytes()})))
	return nil
}

func (t *toolsets) setLevel(ctx context.Context, c call) *Refusal {
	if c.client.LogLevel, _ = c.msg.Params.Text("level"); !slices.Contains(logLevels, c.client.LogLevel) {
		return rpcError(http.StatusOK, wire.CodeInvalidParams, `Invalid params: "level" must be a log level, such as "info".`)
	}
	if c.client.Shared {
		return nil // there is no session to keep it in
	}
	if err := t.members.Save(ctx, c.client); err != nil {
		return t.noSessions(c, err)
	}
	return t.toOpenMembers(ctx, c, func(ctx context.Context, to call) { t.ask(ctx, to) })
}
