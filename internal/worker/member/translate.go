package member

import (
	"context"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/upstream"
	"github.com/toolgate/toolgate/internal/wire"
)

// message is what a client sends. It has been parsed strictly before.
type message struct {
	wire.Object
	raw    []byte
	method string
}

func readMessage(body []byte) message {
	envelope, _ := wire.ParseObject(body) // a GET has none
	method, _ := envelope.Text("method")
	return message{envelope, body, method}
}

func (m message) isRequest() bool { return m.method != "" && m.Get("id") != nil }

func cannotCross(clientCan, memberSpeaks string) error {
	return &upstream.Error{Cause: "it speaks " + memberSpeaks + ", and Toolgate cannot translate " + clientCan + " to that", NotSent: true}
}

// HandshakeFor returns the handshake that stands for a stateless request's _meta, or nil if its client cannot be asked for input.
// It leaves out roots, which a member keeps for a whole session, and so for all who share that.
func HandshakeFor(meta wire.Object) jsontext.Value {
	const maxCapability = 1 << 10
	var capabilities wire.Object
	for _, name := range []string{"sampling", "elicitation"} {
		if declared := meta.Child(wire.MetaClientCapabilities).Get(name); declared.Kind() == '{' && len(declared) <= maxCapability {
			capabilities = capabilities.With(name, declared)
		}
	}
	if capabilities == nil {
		return nil
	}
	return plainHandshake().With("capabilities", capabilities.Bytes()).Bytes()
}

func plainHandshake() wire.Object {
	return wire.Object{}.With("protocolVersion", wire.Quote(upstream.HandshakeVersions()[0])).
		With("capabilities", jsontext.Value("{}")).With("clientInfo", jsontext.Value(ownInfo))
}

// toSession words a message for a member of the revisions that have sessions.
func (l *Link) toSession(msg message, header http.Header) ([]byte, error) {
	header.Del(wire.HeaderMethod)
	header.Del(wire.HeaderName)
	params := msg.Child("params")
	switch {
	case !l.Client.Shared:
		return msg.raw, nil
	case msg.method == wire.MethodListen:
		return nil, cannotCross(wire.MethodListen, "a revision before "+wire.StatelessVersion)
	case msg.method == wire.MethodCancelled:
		return msg.With("params", params.With("requestId", l.Alias).Bytes()).Bytes(), nil
	case !msg.isRequest():
		return msg.raw, nil
	}
	if meta := params.Child("_meta"); meta != nil {
		for _, key := range []string{wire.MetaVersion, wire.MetaClientInfo, wire.MetaClientCapabilities, wire.MetaLogLevel} {
			meta = meta.Without(key)
		}
		if meta.Get("progressToken") != nil {
			meta = meta.With("progressToken", l.Alias)
		}
		msg.Object = msg.With("params", params.With("_meta", meta.Bytes()).Bytes())
	}
	return msg.With("id", l.Alias).Bytes(), nil
}

// toStateless words a request for a member of the stateless revisions, which mirror parts of it in headers.
func (l *Link) toStateless(ctx context.Context, msg message, header http.Header) ([]byte, error) {
	params, body := msg.Child("params"), msg.raw
	if !l.Client.Stateless {
		switch only := "only revision " + wire.StatelessVersion; {
		case params.Get("task") != nil:
			return nil, cannotCross("a request for a task", only)
		case msg.method == wire.MethodSubscribe, msg.method == wire.MethodUnsubscribe, msg.method == wire.MethodSetLevel, msg.method == wire.MethodTasksList:
			return nil, cannotCross(msg.method, only)
		}
		body = msg.With("params", params.With("_meta", l.statelessMeta(params.Child("_meta")).Bytes()).Bytes()).Bytes()
	}
	header.Set(wire.HeaderMethod, msg.method)
	header.Del(wire.HeaderName)
	for _, key := range []string{"name", "uri", "taskId"} {
		if name, found := params.Text(key); found {
			header.Set(wire.HeaderName, wire.EncodeHeaderValue(name))
			break
		}
	}
	if l.Schema != nil {
		mirrorArguments(header, l.Schema(ctx), params.Child("arguments"))
	}
	return body, nil
}

// statelessMeta declares no capability: such a member asks for input in a way that an older client does not know.
func (l *Link) statelessMeta(meta wire.Object) wire.Object {
	handshake, _ := wire.ParseObject(l.Client.Handshake)
	info := handshake.Get("clientInfo")
	if info == nil {
		info = jsontext.Value(ownInfo)
	}
	meta = meta.With(wire.MetaVersion, wire.Quote(wire.StatelessVersion)).With(wire.MetaClientInfo, info).With(wire.MetaClientCapabilities, jsontext.Value("{}"))
	if l.Client.LogLevel != "" {
		meta = meta.With(wire.MetaLogLevel, wire.Quote(l.Client.LogLevel))
	}
	return meta
}

// mirrorArguments sets a header for each argument whose schema asks for one with x-mcp-header.
func mirrorArguments(header http.Header, schema, arguments wire.Object) {
	for _, member := range schema.Child("properties") {
		property, _ := wire.ParseObject(member.Value)
		name, value := string(member.Name), arguments.Get(string(member.Name))
		suffix, mirrored := property.Text("x-mcp-header")
		switch text, isText := arguments.Text(name); {
		case value.Kind() == '{':
			mirrorArguments(header, property, arguments.Child(name))
		case !mirrored:
		case isText:
			header.Set(wire.HeaderParamPrefix+suffix, wire.EncodeHeaderValue(text))
		case value == nil || value.Kind() == 'n' || value.Kind() == '[':
			header.Del(wire.HeaderParamPrefix + suffix)
		default:
			header.Set(wire.HeaderParamPrefix+suffix, string(value))
		}
	}
}
