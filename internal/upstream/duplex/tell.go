package duplex

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/upstream"
	"github.com/toolgate/toolgate/internal/wire"
)

// codeCancelled ends the stream of a request that will get no other answer.
const codeCancelled = -32800

var errCancelled = &wire.Error{Code: codeCancelled, Message: "The request was cancelled."}

// Tell sends a client's notification or answer. It drops an answer, progress or
// a cancellation that names nothing of this connection, so a session with
// several connections can tell them all.
func (c *Conn) Tell(ctx context.Context, msg *wire.Message) error {
	c.mu.Lock()
	closed := c.closed
	c.heard()
	c.leftAt = time.Time{}
	c.mu.Unlock()
	if closed {
		return ErrClosed
	}
	if c.options.Sharing != Exclusive {
		return nil // nothing says which client it is from, so it could only touch another's request
	}
	envelope, _ := wire.ParseObject(msg.Raw) // wire.Parse has accepted it
	switch msg.Method {
	case "":
		return c.sendOwn(ctx, envelope, msg.ID, "id")
	case wire.MethodProgress:
		return c.sendOwn(ctx, envelope, msg.Params.Get("progressToken"), "params", "progressToken")
	case wire.MethodCancelled:
		return c.cancel(ctx, "", envelope, msg.Params.Get("requestId"))
	}
	return c.sendNow(ctx, envelope)
}

// cancel passes on a cancellation under the id that the server knows.
func (c *Conn) cancel(ctx context.Context, session string, envelope wire.Object, id jsontext.Value) error {
	c.mu.Lock()
	cancelled := c.meantBy(session, id)
	for _, open := range cancelled {
		c.fail(open, errCancelled)
	}
	c.mu.Unlock()
	for _, open := range cancelled {
		if err := c.sendNow(ctx, set(envelope, open.serverID(), "params", "requestId")); err != nil {
			return err
		}
	}
	return nil
}

// meantBy returns the requests that a cancellation of id is for. Some clients use one id for all their requests,
// so it spares those that are still awaited, unless that is all of them: then it takes the oldest.
func (c *Conn) meantBy(session string, id jsontext.Value) []*call {
	var detached, awaited []*call
	for _, open := range c.calls {
		switch {
		case open.private || open.session != session || !sameID(open.id, id):
		case open.detached:
			detached = append(detached, open)
		default:
			awaited = append(awaited, open)
		}
	}
	if len(detached) > 0 || len(awaited) == 0 {
		return detached
	}
	return []*call{slices.MinFunc(awaited, func(a, b *call) int { return cmp.Compare(a.number, b.number) })}
}

// markOwn tags the ids and tokens that the server chose, since another
// connection of the same session may choose the same.
func (c *Conn) markOwn(msg wire.ServerMessage) wire.Object {
	envelope, params := msg.Envelope, msg.Envelope.Child("params")
	mark := func(value jsontext.Value, path ...string) {
		if value != nil {
			envelope = set(envelope, wire.Quote(c.tag+string(value)), path...)
		}
	}
	switch {
	case msg.ID() != nil:
		mark(msg.ID(), "id")
		mark(params.Child("_meta").Get("progressToken"), "params", "_meta", "progressToken")
	case msg.Method() == wire.MethodCancelled:
		mark(params.Get("requestId"), "params", "requestId")
	}
	return envelope
}

// Asked reports whether msg answers a request that came over this connection.
func (c *Conn) Asked(msg *wire.Message) bool {
	return msg.Method == "" && c.unmark(msg.ID) != nil
}

// unmark undoes markOwn, or returns nil. The client wrote marked, so only a
// lone string or number may come out: anything more could add to the message.
func (c *Conn) unmark(marked jsontext.Value) jsontext.Value {
	text, _ := jsontext.AppendUnquote(nil, marked)
	rest, isOwn := strings.CutPrefix(string(text), c.tag)
	value := jsontext.Value(rest)
	if !isOwn || !value.IsValid() || value.Kind() != '"' && value.Kind() != '0' {
		return nil
	}
	return value
}

func (c *Conn) sendOwn(ctx context.Context, envelope wire.Object, marked jsontext.Value, path ...string) error {
	value := c.unmark(marked)
	if value == nil {
		return nil
	}
	return c.sendNow(ctx, set(envelope, value, path...))
}

func (c *Conn) sendNow(ctx context.Context, envelope wire.Object) error {
	if err := c.transport.Send(ctx, envelope.Bytes()); err != nil {
		return upstream.Explain(err)
	}
	return nil
}

// set returns a copy of object with value at path.
func set(object wire.Object, value jsontext.Value, path ...string) wire.Object {
	name, rest := path[0], path[1:] //nolint:gosec // every caller spells out a path
	if len(rest) > 0 {
		value = set(object.Child(name), value, rest...).Bytes()
	}
	return object.With(name, value)
}

func sameID(a, b jsontext.Value) bool {
	if a.Kind() == '"' && b.Kind() == '"' {
		a, _ = jsontext.AppendUnquote(nil, a)
		b, _ = jsontext.AppendUnquote(nil, b)
	}
	return bytes.Equal(a, b)
}
