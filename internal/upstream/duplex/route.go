package duplex

import (
	"bytes"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/wire"
)

// MethodPing is the one request that every client must answer.
const MethodPing = "ping"

const (
	methodLog = "notifications/message"
	// windDown is how long a cancelled request is presumed to go on logging.
	windDown = 10 * time.Second
)

// route hands one message from the server to the stream that it belongs on.
func (c *Conn) route(data []byte) {
	if !utf8.Valid(data) {
		data = bytes.ToValidUTF8(data, []byte("\uFFFD")) // some clients would drop the message, and wait for ever
	}
	msg, _ := wire.ParseServerMessage(data) // what does not parse is neither of the first two
	switch {
	case msg.Method() != "":
		if msg.ID().Kind() == 'n' {
			msg.Envelope = msg.Envelope.Without("id")
		}
		if !c.routeToCall(msg) {
			c.routeToSession(msg)
		}
	case msg.IsResponse():
		c.routeAnswer(msg.Envelope)
	default:
		c.routeUnreadable(data)
	}
}

func (c *Conn) routeAnswer(envelope wire.Object) {
	c.mu.Lock()
	defer c.mu.Unlock()
	answered := c.find(envelope.Get("id"))
	// A server that cannot read a request refuses it under a null id. Only the first is known to be the one meant.
	if first := c.calls[1]; envelope.Get("id").Kind() == 'n' && c.lastID == 1 && first != nil && first.private {
		answered = first
	}
	if answered == nil {
		return
	}
	if answered.listens && envelope.Child("result").Child("_meta").Get(wire.MetaSubscription) != nil {
		envelope = set(envelope, answered.id, "result", "_meta", wire.MetaSubscription)
	}
	c.finish(answered, envelope.With("id", answered.id).Bytes())
}

// routeToCall reports whether msg is a notification that names a request. One whose request has ended is dropped.
func (c *Conn) routeToCall(msg wire.ServerMessage) bool {
	params := msg.Envelope.Child("params")
	subscription := params.Child("_meta").Get(wire.MetaSubscription)
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case msg.ID() != nil:
		return false
	case msg.Method() == wire.MethodProgress:
		if to := c.find(params.Get("progressToken")); to != nil && to.token != nil {
			to.out.push(set(msg.Envelope, to.token, "params", "progressToken").Bytes())
		}
	case msg.Method() == wire.MethodCancelled && c.options.Sharing == Stateless:
		// This is how a stateless server may end a subscription.
		if to := c.find(params.Get("requestId")); to != nil && to.listens {
			c.fail(to, &wire.Error{Code: codeCancelled, Message: "The server ended the subscription."})
		}
	case subscription != nil:
		if to := c.find(subscription); to != nil && to.listens {
			to.out.push(set(msg.Envelope, to.id, "params", "_meta", wire.MetaSubscription).Bytes())
		}
	case msg.Method() == methodLog && c.options.Sharing == Stateless:
		if to := c.onlyCall(); to != nil && to.logs {
			to.out.push(msg.Envelope.Bytes())
		}
	default:
		return false
	}
	return true
}

// routeToSession takes a message that names no request. A shared connection has no session to give it to.
func (c *Conn) routeToSession(msg wire.ServerMessage) {
	isPing := msg.ID() != nil && msg.Method() == MethodPing
	switch {
	case c.options.Sharing == Exclusive && c.deliver(msg, !isPing):
	case isPing:
		// It cannot wait for a stream: the server may hold back the handshake until it has the answer.
		go c.notice(Pong(msg.ID()))
	case msg.ID() != nil:
		unheard := wire.Error{Code: wire.CodeInternal, Message: "No client is reading this request."}
		c.notice(unheard.Reply(msg.ID()))
	case c.options.Sharing == Sessions && strings.HasSuffix(msg.Method(), "/list_changed"):
		c.broadcast(msg.Method())
	}
}

// deliver reports whether msg went to a stream of the session, or was kept for the next if it mayWait.
func (c *Conn) deliver(msg wire.ServerMessage, mayWait bool) bool {
	message := c.markOwn(msg).Bytes()
	inCall := msg.ID() != nil || msg.Method() == methodLog || msg.Method() == wire.MethodCancelled
	return c.offer(message, inCall, false) ||
		mayWait && (c.options.Elsewhere != nil && c.options.Elsewhere(message) || c.offer(message, inCall, true))
}

// Pong is the answer to the ping with id.
func Pong(id jsontext.Value) []byte { return wire.Result(id, jsontext.Value("{}")) }

// Adopt passes on a message that another connection of the session gave to Options.Elsewhere.
func (c *Conn) Adopt(message []byte) { c.offer(message, false, true) }

// offer puts message on an open stream. What likely arose in a call prefers a
// call's stream, so that it stays ahead of the answer.
func (c *Conn) offer(message []byte, inCall, mayWait bool) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	first, second := c.listeners[""], c.newestStream()
	if inCall {
		first, second = second, first
	}
	if first == nil && second == nil {
		return mayWait && c.backlog.push(message)
	}
	return first != nil && first.push(message) || second != nil && second.push(message)
}

func (c *Conn) newestStream() (out *queue) {
	var newest int64
	for number, open := range c.calls {
		if number > newest && !open.detached && !open.private {
			newest, out = number, open.out
		}
	}
	return out
}

// onlyCall returns the one request that the server can be working on, if there is just one.
func (c *Conn) onlyCall() (only *call) {
	if time.Since(c.lastHangUp) < windDown {
		return nil
	}
	for _, open := range c.calls {
		if open.listens {
			continue
		}
		if only != nil {
			return nil
		}
		only = open
	}
	return only
}

// find also takes the number as a string, which is how some servers echo it.
func (c *Conn) find(serverID jsontext.Value) *call {
	number, _ := strconv.ParseInt(strings.Trim(string(serverID), `"`), 10, 64) // no call has the number 0
	return c.calls[number]
}
