package member

import (
	"bytes"
	"context"
	"crypto/rand"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/upstream"
	"github.com/toolgate/toolgate/internal/wire"
)

// A member with sessions asks for input in the middle of a call, on the call's stream. A stateless client expects the call to
// end with input_required, and retries it with the answer. So the worker that has the stream holds it, and hands each next
// message to whichever worker gets the retry.

const (
	// holdTime is as long as the client's requestState lasts.
	holdTime = 30 * time.Minute
	// maxHeldMessage keeps a message within what Redis buffers for a subscriber.
	maxHeldMessage = 4 << 20
	// heartbeat is how often a retry hears that its call is still held.
	heartbeat = time.Second

	inputKey = "request"
)

var errNotHeld = &upstream.Error{Cause: "the worker that held the call while it waited for input no longer does"}

// mayAskForInput reports whether msg is a call during which the member could ask this client for something.
func (l *Link) mayAskForInput(s session, msg message) bool {
	isCall := msg.method == wire.MethodToolsCall || wire.ReadMethod(msg.method) != ""
	return isCall && l.Client.Stateless && l.Client.Handshake != nil && !s.Stateless
}

// heldCall is a member's stream for one call, which may outlive the request that began it.
type heldCall struct {
	*Link
	id      string
	session session
	request upstream.Request
	events  *wire.EventReader
}

// doHolding sends a call, and relays its stream until the member answers or asks.
func (l *Link) doHolding(ctx context.Context, s session, req upstream.Request) (*http.Response, error) {
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	detach := context.AfterFunc(ctx, end)
	resp, err := s.do(life, l.Server.Backend, req)
	if err != nil || resp.StatusCode != http.StatusOK || wire.MediaType(resp.Header) != wire.TypeStream {
		return resp, err
	}
	upstreamBody := resp.Body
	h := &heldCall{Link: l, id: rand.Text(), session: s, request: req, events: wire.NewEventReader(upstreamBody)}
	reader, writer := io.Pipe()
	resp.Body = reader
	go func() {
		defer end()
		defer upstreamBody.Close()
		asked, err := h.relay(writer)
		if asked == nil {
			_ = writer.CloseWithError(err)
			return
		}
		if !l.Streams.Take() {
			_ = writer.CloseWithError(&upstream.Error{Cause: "it asks for input, and this organisation has all the streams that it may on one worker (TOOLGATE_ORG_STREAMS)"})
			return
		}
		defer l.Streams.Return()
		if detach() {
			defer time.AfterFunc(holdTime, end).Stop()
			h.hold(life, writer, asked)
		}
		_ = writer.Close()
	}()
	return resp, nil
}

func asksForInput(msg wire.ServerMessage) bool {
	return msg.ID() != nil && (msg.Method() == wire.MethodSampling || msg.Method() == wire.MethodElicitation)
}

// relay copies events to the client until one asks for input, and returns the response that stands for that.
func (h *heldCall) relay(to io.Writer) (inputRequired []byte, _ error) {
	for {
		event, err := h.events.Next()
		if err != nil {
			return nil, err
		}
		if msg, _ := wire.ParseServerMessage(event.Data); event.IsMessage() && asksForInput(msg) {
			return h.inputRequired(msg), nil
		}
		if _, err := to.Write(event.Append(nil)); err != nil {
			return nil, err
		}
	}
}

func (h *heldCall) inputRequired(request wire.ServerMessage) []byte {
	asked := wire.Object{}.With(inputKey, request.Envelope.Without("jsonrpc").Without("id").Bytes())
	return wire.Result(h.Alias, wire.Object{}.With("resultType", wire.Quote("input_required")).With("inputRequests", asked.Bytes()).
		With("requestState", wire.Quote(h.id+" "+string(request.ID()))).Bytes())
}

// hold ends the client's request with first, and then answers each retry with the member's next request or its response.
func (h *heldCall) hold(ctx context.Context, client io.WriteCloser, first []byte) {
	retries := make(chan struct{}, 1)
	defer h.Sessions.watch(h.Client, func(note Note) {
		if note.Held == h.id && note.Retried {
			select {
			case retries <- struct{}{}:
			default:
			}
		}
	})()
	if _, err := client.Write(wire.MessageEvent(first).Append(nil)); err != nil || client.Close() != nil {
		return
	}
	for last := false; !last; {
		select {
		case <-retries:
		case <-ctx.Done():
			return
		}
		waiting, stop := context.WithCancel(ctx)
		go h.beat(waiting)
		var next []byte
		next, last = h.next(ctx)
		stop()
		h.Sessions.publish(ctx, Note{Client: h.Client.Key, Held: h.id, Reply: h.Sessions.sealer.Seal(next, []byte(h.id))})
	}
}

func (h *heldCall) beat(ctx context.Context) {
	for tick := time.Tick(heartbeat); ; {
		select {
		case <-tick:
			h.Sessions.publish(ctx, Note{Client: h.Client.Key, Held: h.id})
		case <-ctx.Done():
			return
		}
	}
}

// next drops notifications, since the request that they were about has ended.
func (h *heldCall) next(ctx context.Context) (response []byte, last bool) {
	failure := func(text string) []byte { return (&wire.Error{Code: wire.CodeInternal, Message: text}).Reply(h.Alias) }
	for {
		event, err := h.events.Next()
		msg, _ := wire.ParseServerMessage(event.Data)
		switch {
		case err != nil:
			return failure("The server's stream ended before its answer. The call may have run, and was not repeated."), true
		case len(event.Data) > maxHeldMessage:
			return failure("The call has run, but after asking for input a server of this revision may answer with at most 4 MiB."), true
		case !event.IsMessage():
		case msg.IsResponse():
			return event.Data, true
		case asksForInput(msg):
			return h.inputRequired(msg), false
		case msg.ID() != nil:
			_ = h.session.tell(ctx, h.Server.Backend, h.request.Credential, http.MethodPost, Decline(msg)) // or it gives up by itself
		}
	}
}

// retry gives the member the client's answer, and returns what the held call brings next. It never sends the call again.
func (l *Link) retry(ctx context.Context, s session, req upstream.Request, params wire.Object) (*http.Response, error) {
	state, _ := params.Text("requestState")
	id, asked, _ := strings.Cut(state, " ")
	answer := (&wire.Error{Code: wire.CodeInternal, Message: "The client gave no answer."}).Reply(jsontext.Value(asked))
	if given := params.Child("inputResponses").Get(inputKey); given.Kind() == '{' {
		answer = wire.Result(jsontext.Value(asked), given)
	}
	replies, silence := make(chan []byte, 1), time.NewTimer(10*heartbeat)
	defer silence.Stop()
	defer l.Sessions.watch(l.Client, func(note Note) {
		if note.Held != id {
			return
		}
		if silence.Reset(10 * heartbeat); note.Reply != nil && len(replies) == 0 {
			replies <- note.Reply
		}
	})()
	if err := s.tell(ctx, l.Server.Backend, req.Credential, http.MethodPost, answer); err != nil {
		return nil, err
	}
	l.Sessions.publish(ctx, Note{Client: l.Client.Key, Held: id, Retried: true})
	select {
	case sealed := <-replies:
		reply, err := l.Sessions.sealer.Open(sealed, []byte(id))
		if err != nil {
			return nil, errNotHeld
		}
		return &http.Response{
			StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {wire.TypeJSON}},
			Body: io.NopCloser(bytes.NewReader(reply)), ContentLength: int64(len(reply)),
		}, nil
	case <-silence.C:
		return nil, errNotHeld
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
