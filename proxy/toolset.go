package proxy

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/toolset"
	"github.com/toolgate/toolgate/internal/wire"
	"github.com/toolgate/toolgate/internal/worker/member"
	"github.com/toolgate/toolgate/internal/worker/snapshot"
)

// Views supplies what a caller sees of a toolset.
type Views interface {
	View(ctx context.Context, org *snapshot.Org, set *snapshot.Toolset, visible []*snapshot.Server) (*toolset.View, error)
}

// toolsets serves a toolset's URL, and the organisation's. There Toolgate is the MCP server: it answers the handshake
// and the lists itself. All else it routes to a member, from where the message takes the way of one to that member's own URL.
type toolsets struct {
	views       Views
	members     *member.Sessions
	sessions    sessions
	credentials credentials
	approver    *approver
	forwarder   *forwarder
	stages      func(context.Context, *call, output) *Refusal // Proxy.serve
	log         *slog.Logger
}

func (t *toolsets) serve(ctx context.Context, c *call, out output) (refusal *Refusal) {
	if refusal = checkRevision(c.msg); refusal != nil {
		return refusal
	}
	if c.client, refusal = t.findClient(ctx, *c); refusal != nil {
		return refusal
	}
	switch msg := c.msg; {
	case msg.isToolCall():
		return t.callTool(ctx, c, out)
	case c.stale:
		return serviceUnavailable(staleConfiguration)
	case msg.httpMethod == http.MethodGet && msg.header.Get(wire.HeaderLastEventID) == "", msg.Method == wire.MethodListen:
		return t.withCapacity(ctx, *c, out, t.listen)
	case msg.httpMethod == http.MethodDelete:
		return t.withCapacity(ctx, *c, out, t.endSession)
	case msg.IsRequest() && !isForOneMember(msg):
		return t.withCapacity(ctx, *c, out, t.answer)
	case msg.Method != "" && !msg.IsRequest() && !isForOneMember(msg):
		return t.withCapacity(ctx, *c, out, t.notify)
	}
	if refusal = t.route(ctx, c); refusal != nil {
		return refusal
	}
	return t.forward(ctx, c, out)
}

func (t *toolsets) withCapacity(ctx context.Context, c call, out output, handle func(context.Context, call, output) *Refusal) *Refusal {
	inFlight, refusal := reserveCapacity(c.org.Quota, c.msg)
	if refusal != nil {
		return refusal
	}
	defer inFlight.Return()
	return handle(ctx, c, out)
}

// forward takes a routed message through the stages, and shows the member's reply as the toolset's.
func (t *toolsets) forward(ctx context.Context, c *call, out output) (refusal *Refusal) {
	if *c, refusal = t.credentials.awaitConnection(ctx, *c); refusal != nil {
		return refusal
	}
	c.link = t.linkTo(*c)
	if c.msg.isToolCall() && (!c.client.Stateless || c.route.altersArguments) {
		routed := *c
		c.link.Schema = func(ctx context.Context) wire.Object { return t.schemaOf(ctx, routed) }
	}
	return t.stages(ctx, c, &presenter{output: out, ctx: ctx, toolsets: t, call: *c})
}

func (t *toolsets) linkTo(c call) *member.Link {
	server := c.route.server
	link := &member.Link{Sessions: t.members, Client: c.client, Server: member.Server{Key: server.SessionKey, Backend: server.Backend}}
	link.AltersArguments, link.Streams = c.route.altersArguments, &c.org.Quota.Streams
	if c.client.Shared {
		link.Alias = wire.Quote(c.msg.callID.String())
	}
	return link
}

func (t *toolsets) schemaOf(ctx context.Context, c call) wire.Object {
	view, refusal := t.view(ctx, c)
	if refusal != nil {
		return nil // the member refuses the call if it needs a header
	}
	tool, _ := view.FindTool(c.route.listedAs)
	definition, _ := wire.ParseObject(tool.OwnDefinition)
	return definition.Child("inputSchema")
}

func (t *toolsets) findClient(ctx context.Context, c call) (member.Client, *Refusal) {
	if stateless := c.msg.isStateless(); stateless || c.session.id == "" || c.session.named {
		client := member.Client{Org: c.org.ID, Shared: true, Stateless: stateless}
		if stateless {
			client.Handshake = member.HandshakeFor(c.msg.Meta())
		}
		client.Key = fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(c.endpoint.binding(c.caller), "%t %q %s", stateless, c.session.key(), client.Handshake)))
		return client, nil
	}
	client, err := t.members.Find(ctx, c.org.ID, c.session.id)
	switch {
	case errors.Is(err, member.ErrEnded):
		return client, sessionLost().recordAs(audit.Invalid)
	case err != nil && c.msg.isToolCall():
		return client, cannotRecord(c, err, t.log)
	case err != nil:
		return client, t.noSessions(c, err)
	}
	return client, nil
}

func (t *toolsets) noSessions(c call, err error) *Refusal {
	c.logger(t.log).Error("request refused: its session cannot be read or stored", "error", err)
	return serviceUnavailable("Toolgate cannot reach Redis, where it keeps a toolset's sessions. Try again later.")
}

// visibleMembers are those of the toolset's members that the caller may use just now.
func (c call) visibleMembers() (visible []*snapshot.Server) {
	for _, m := range c.endpoint.toolset.Members() {
		if server := c.org.Server(m.Server); c.mayUse(server) && !server.Disabled && server.Fault == nil {
			visible = append(visible, c.own(server))
		}
	}
	return visible
}

func (t *toolsets) view(ctx context.Context, c call) (*toolset.View, *Refusal) {
	return t.viewOf(ctx, c, c.endpoint.toolset, c.visibleMembers())
}

func (t *toolsets) viewOf(ctx context.Context, c call, set *snapshot.Toolset, visible []*snapshot.Server) (*toolset.View, *Refusal) {
	view, err := t.views.View(ctx, c.org, set, visible)
	switch {
	case errors.Is(err, model.ErrListedTooLarge):
		return nil, rpcError(http.StatusOK, wire.CodeInternal, fmt.Sprintf("This URL cannot be listed: %v.", err))
	case err != nil:
		c.logger(t.log).Error("cannot read what a toolset lists", "error", err)
		return nil, rpcError(http.StatusOK, wire.CodeInternal, "Toolgate cannot reach its database, where servers' lists are kept. Try again later.")
	}
	return view, nil
}

// qualify makes an id of one member's unique among all members'. No slug holds a slash.
func qualify(server, id string) string { return server + "/" + id }

func unqualify(qualified string) (server, id string) {
	server, id, _ = strings.Cut(qualified, "/")
	return server, id
}
