package proxy

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/wire"
)

const (
	// connectInput names Toolgate's own among a call's input requests and responses.
	connectInput = "toolgate/connect"
	// connectWait is how long a call waits for a person who has agreed to open the link. It is under the minute that clients give a call.
	connectWait = 25 * time.Second

	// urlElicitationVersion is the first revision that has URL elicitation, and the only one that asks for it with an error.
	urlElicitationVersion      = "2025-11-25"
	codeURLElicitationRequired = -32042
)

// connectURL is where the call's person connects to its server. The page refuses anyone else who is sent the link.
func (a authenticator) connectURL(c call) string {
	link := a.site.PublicURL + model.ConnectPath(c.org.Slug, c.route.server.Slug)
	if person := c.connection.UserID; person != uuid.Nil {
		link += "?for=" + person.String()
	}
	return link
}

// needsConnection refuses a message for which the caller has no credential of their own.
func (a authenticator) needsConnection(c call) *Refusal {
	server, link := c.route.server.Slug, a.connectURL(c)
	reason := fmt.Sprintf("The server %q takes each person's own credential, and %s has none that works.", server, c.connection.Person)
	advice := "Ask them to connect their account at " + link + " and then try again."
	if c.connection.UserID == uuid.Nil {
		reason = fmt.Sprintf("The server %q takes each person's own credential, and no person is behind this call.", server)
		advice = "Someone must call with their personal key or by OAuth, and connect their account at " + link
	}
	if !c.msg.IsRequest() {
		return rpcError(http.StatusForbidden, wire.CodeInvalidRequest, reason)
	}
	refusal := toolError(audit.NeedsConnection, "", reason)
	refusal.text, refusal.connectURL = "Needs connection: the request was not sent. "+reason+" "+advice, link
	return refusal
}

// opensURLs reports whether capabilities declare URL elicitation. An empty declaration means forms alone.
func opensURLs(capabilities wire.Object) bool {
	return capabilities.Child("elicitation").Get("url").Kind() == '{'
}

// handshakeOpensURLs is opensURLs for the params of an initialize.
func handshakeOpensURLs(params wire.Object) bool {
	version, _ := params.Text("protocolVersion")
	return version >= urlElicitationVersion && opensURLs(params.Child("capabilities"))
}

// elicitConnection asks the call's client to open the refusal's link, in the way of its revision. It is nil for a
// client that cannot. A stateless client is asked once, and not in the midst of a server's own rounds, whose state it would drop.
func elicitConnection(c call, refusal *Refusal, meta jsontext.Value) []byte {
	if refusal.connectURL == "" || c.connection.UserID == uuid.Nil {
		return nil
	}
	message := fmt.Sprintf("Connect your own account at the server %q, so that Toolgate can call it as you.", c.route.server.Slug)
	params := wire.Object{}.With("mode", wire.Quote("url")).With("url", wire.Quote(refusal.connectURL)).With("message", wire.Quote(message))
	if c.msg.isStateless() {
		if !opensURLs(c.msg.Meta().Child(wire.MetaClientCapabilities)) || !c.msg.isCall() || c.askedToConnect || c.msg.Params.Get("requestState") != nil {
			return nil
		}
		request := wire.Object{}.With("method", wire.Quote(wire.MethodElicitation)).With("params", params.Bytes())
		return wire.Result(c.msg.ID, wire.Object{}.With("resultType", wire.Quote("input_required")).
			With("inputRequests", wire.Object{}.With(connectInput, request.Bytes()).Bytes()).With("_meta", meta).Bytes())
	}
	handshake, _ := wire.ParseObject(c.client.Handshake)
	if version := c.msg.header.Get(wire.HeaderVersion); !c.session.opensURLs && !handshakeOpensURLs(handshake) || version != "" && version < urlElicitationVersion {
		return nil
	}
	data, _ := wire.ParseObject(meta) // we encoded it
	elicitation := params.With("elicitationId", wire.Quote(c.msg.callID.String())).Bytes()
	failure := wire.Error{Code: codeURLElicitationRequired, Message: refusal.text, Data: data.With("elicitations", wire.Array([]jsontext.Value{elicitation})).Bytes()}
	return failure.Reply(c.msg.ID)
}

// awaitConnection takes a stateless client's answer to elicitConnection out of its retry, which no server must see.
// A client retries as soon as its person agrees to open the link, so the call then waits a while for them to finish.
func (s credentials) awaitConnection(ctx context.Context, c call) (call, *Refusal) {
	if !c.route.server.PerPerson || !c.msg.isCall() {
		return c, nil
	}
	answers := c.msg.Params.Child("inputResponses")
	if answers.Get(connectInput) == nil {
		return c, nil
	}
	action, _ := answers.Child(connectInput).Text("action")
	params := c.msg.Params.Without("inputResponses")
	if others := answers.Without(connectInput); len(others) > 0 {
		params = params.With("inputResponses", others.Bytes())
	}
	if c.askedToConnect, c.msg.Message = true, c.msg.WithParams(params); action != "accept" || c.connection.UserID == uuid.Nil {
		return c, nil
	}
	inFlight, refusal := reserveCapacity(c.org.Quota, c.msg)
	if refusal != nil {
		return c, refusal
	}
	defer inFlight.Return()
	for giveUp := time.After(connectWait); c.route.server.NeedsConnection() && c.route.outage == ""; {
		select {
		case <-c.org.Replaced():
			if c, refusal = s.authenticator.reauthenticate(ctx, c); refusal != nil {
				return c, refusal.ofToolCall("")
			}
			continue
		case <-giveUp:
		case <-ctx.Done():
		case <-s.running.Done():
		}
		break
	}
	return c, nil
}
