package proxy

import (
	"context"
	"errors"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/credential"
	"github.com/toolgate/toolgate/internal/wire"
	"github.com/toolgate/toolgate/internal/worker/member"
	"github.com/toolgate/toolgate/internal/worker/snapshot"
)

// personalServers serves the own URL of a server that takes personal credentials. Nothing is sent there for a caller who
// has none, and yet their client must get as far as a call to be given the link. So Toolgate answers the handshake itself,
// and the lists from the last scan. Once they have connected, that session goes on as one with a toolset's member does.
type personalServers struct {
	*toolsets
}

func (p personalServers) serve(ctx context.Context, c *call, out output) (refusal *Refusal) {
	if *c, refusal = p.credentials.awaitConnection(ctx, *c); refusal != nil {
		return refusal
	}
	// The server may go by the session or the cookies that it gave the person's earlier account, so the new one opens its own.
	if server, opener := c.route.server, c.session.account; opener != "" && !server.NeedsConnection() && opener != server.Account().String() {
		c.session.deferred, c.session.upstream, c.session.cookies = true, "", ""
	}
	if c.session.deferred {
		if refusal = p.resume(ctx, c); refusal != nil {
			return refusal
		}
	}
	switch {
	case c.msg.isCall() || c.route.outage != "":
		return p.stages(ctx, c, out)
	case !isConnected(ctx, *c):
	case c.session.deferred && c.msg.httpMethod == http.MethodGet:
		return p.listenDeferred(ctx, c, out)
	default:
		if refusal = p.stages(ctx, c, out); refusal == nil {
			p.keepHandshake(context.WithoutCancel(ctx), *c)
		}
		return refusal
	}
	if _, refusal = decideMethod(c.route, c.msg); refusal != nil {
		return refusal
	}
	return p.withCapacity(ctx, *c, out, p.answerUnconnected)
}

// keepHandshake lets a session that the server began go on under another account. If that fails, the client begins a new one then.
func (p personalServers) keepHandshake(ctx context.Context, c call) {
	client := member.Client{Org: c.org.ID, Key: c.session.id}
	switch {
	case c.msg.Method == wire.MethodInitialize:
		if _, client.Handshake = handshakeOf(c.msg); len(client.Handshake) <= maxHandshakeBytes {
			_ = p.members.Save(ctx, client)
		}
	case c.msg.httpMethod == http.MethodDelete && c.session.account != "" && !c.session.deferred:
		_ = p.members.End(ctx, client)
	}
}

// resume links a session that Toolgate began to the server.
func (p personalServers) resume(ctx context.Context, c *call) (refusal *Refusal) {
	if c.client, refusal = p.findClient(ctx, *c); refusal != nil {
		return refusal
	}
	if c.link = p.linkTo(*c); c.msg.httpMethod == http.MethodDelete {
		if err := p.members.End(ctx, c.client); err != nil {
			return p.noSessions(*c, err)
		}
	}
	return nil
}

// isConnected renews the caller's token if that is due, since only that shows a dead one.
func isConnected(ctx context.Context, c call) bool {
	if bearer := c.credential().Bearer(); bearer != nil {
		_, err := bearer.Token(ctx)
		return !errors.Is(err, credential.ErrDisconnected)
	}
	return !c.route.server.NeedsConnection()
}

func (p personalServers) answerUnconnected(ctx context.Context, c call, out output) *Refusal {
	if refusal := checkRevision(c.msg); refusal != nil {
		return refusal
	}
	c.client.Stateless = c.msg.isStateless() && c.msg.Method != wire.MethodInitialize
	switch {
	case c.msg.listens():
		return p.listenAlone(ctx, c, out)
	case c.msg.httpMethod == http.MethodDelete:
		p.approver.noteCancellation(ctx, c)
		out.text(http.StatusOK, nil, "")
	case !c.msg.IsRequest():
		out.text(http.StatusAccepted, nil, "")
	default:
		result, refusal := p.resultUnconnected(ctx, c, out)
		if refusal != nil {
			return refusal
		}
		reply(c, out, result)
	}
	return nil
}

func (p personalServers) resultUnconnected(ctx context.Context, c call, out output) (result wire.Object, refusal *Refusal) {
	server := c.route.server
	capabilities, _ := wire.ParseObject(server.Profile.Capabilities)
	capabilities = capabilities.With("tools", jsontext.Value(`{"listChanged":true}`))
	switch c.msg.Method {
	case wire.MethodInitialize:
		result, refusal = p.initialize(ctx, c, out)
		return result.With("capabilities", capabilities.Bytes()), refusal
	case wire.MethodDiscover:
		if server.Profile.ProtocolVersion < wire.StatelessVersion {
			// As the server would, or the client would speak a revision that fails once its person has connected.
			return nil, rpcError(http.StatusBadRequest, wire.CodeInvalidRequest, "This server needs a session. Send initialize.")
		}
		return cacheable(c, result.With("supportedVersions", supportedVersions()).With("capabilities", capabilities.Bytes())), nil
	case wire.MethodPing:
		return nil, nil
	case wire.MethodSetLevel:
		if c.session.deferred {
			c.client.LogLevel, _ = c.msg.Params.Text("level")
			_ = p.members.Save(ctx, c.client) // or the server keeps its own level
		}
		return nil, nil
	case wire.MethodToolsList, wire.MethodPromptsList, wire.MethodResourcesList, wire.MethodTemplatesList:
		view, refusal := p.viewOf(ctx, c, server.Alone(), []*snapshot.Server{server})
		if refusal != nil {
			return nil, refusal
		}
		return listResult(c, view, view.OwnTools), nil
	}
	return nil, p.credentials.authenticator.needsConnection(c)
}

// listenDeferred gives the client a stream even if the server has none: it has had one from Toolgate, and would take a refusal for a failure.
func (p personalServers) listenDeferred(ctx context.Context, c *call, out output) *Refusal {
	c.link.OpensToListen = true
	refusal := p.stages(ctx, c, onlyStream{out})
	if out.isStreaming() || refusal != nil && refusal.status != http.StatusMethodNotAllowed {
		return refusal
	}
	return p.withCapacity(ctx, *c, out, p.listenAlone)
}

// onlyStream is an output that drops a reply which is no stream.
type onlyStream struct{ output }

func (onlyStream) message(int, []byte)              {}
func (onlyStream) text(int, jsontext.Value, string) {}

// listenAlone keeps a stream of Toolgate's own open until the person's credential changes. If they have just
// connected, it has the client list again before that opens another.
func (p personalServers) listenAlone(ctx context.Context, c call, out output) *Refusal {
	if !out.takesStream() {
		return streamNotAccepted()
	}
	listening, end := context.WithCancelCause(ctx)
	defer end(nil)
	watch := p.forwarder.startWatch(listening, end, c, out)
	defer watch.stop()
	watch.allowKeepAlive()
	if out.beginStream(); c.msg.Method == wire.MethodListen {
		var agreed wire.Object
		if c.msg.subscribesToTools() {
			agreed = agreed.With(toolsListChanged, jsontext.Value("true"))
		}
		out.event(c.msg.notification(wire.MethodSubscribed, wire.Object{}.With("notifications", agreed.Bytes())))
	}
	watch.startAnnouncing()
	<-listening.Done()
	if now, refusal := p.credentials.authenticator.reauthenticate(ctx, c); refusal == nil && !now.route.server.NeedsConnection() && now.route.server.Account() != c.route.server.Account() {
		for _, event := range c.listsChanged() {
			out.event(event)
		}
	}
	refusal, _ := errors.AsType[*Refusal](context.Cause(listening))
	return refusal
}
