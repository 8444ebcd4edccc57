package duplex

import (
	"context"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/upstream"
	"github.com/toolgate/toolgate/internal/wire"
)

const (
	maxCalls = 1024
	// headerDelay is how long a reply's status waits for the server's first
	// message. A prompt answer goes as JSON, under the status that fits it.
	headerDelay = 500 * time.Millisecond
	// noticeTimeout bounds sending a message that no client waits for.
	noticeTimeout = 5 * time.Second

	metaLogLevel = "io.modelcontextprotocol/logLevel"
)

var errBusy = &upstream.Error{Cause: "it has " + strconv.Itoa(maxCalls) + " requests in flight already", NotSent: true}

// call is a request that the server has yet to answer.
type call struct {
	number   int64          // its id and progress token, as the server sees them
	session  string         // of the Member that sent it, if one did
	id       jsontext.Value // the client's
	token    jsontext.Value // the client's progress token, or nil
	listens  bool           // it is a subscriptions/listen
	logs     bool           // it asked for log messages
	private  bool           // only its answer is read
	detached bool           // its client hung up, and may still cancel it
	out      *queue
	sent     chan struct{}
	sendErr  error // why it could not be sent; set before out is finished
}

// Post sends a client's message and returns the reply. The reply's stream ends with ctx.
func (c *Conn) Post(ctx context.Context, msg *wire.Message) (*http.Response, error) {
	if !msg.IsRequest() {
		if err := c.Tell(ctx, msg); err != nil {
			return nil, err
		}
		return Accepted(), nil
	}
	return c.request(ctx, "", msg)
}

func (c *Conn) request(ctx context.Context, session string, msg *wire.Message) (*http.Response, error) {
	// Some SDKs act on a cancellation whether or not it has an id, and this one's target would be unchecked.
	if strings.HasPrefix(wire.Fold(msg.Method), "notifications/") {
		return Refusal(http.StatusBadRequest, msg.ID, &wire.Error{Code: wire.CodeInvalidRequest, Message: `Invalid request: a notification has no "id".`}), nil
	}
	// A server blind to case would otherwise read a token that was not replaced.
	for _, err := range []error{msg.Params.CheckSpelling("_meta"), msg.Meta().CheckSpelling("progressToken")} {
		if err != nil {
			return Refusal(http.StatusBadRequest, msg.ID, &wire.Error{Code: wire.CodeInvalidParams, Message: "Invalid params: " + err.Error() + "."}), nil
		}
	}
	call, release, err := c.start(ctx, session, msg, false)
	if err != nil {
		return nil, err
	}
	delay := time.NewTimer(headerDelay)
	defer delay.Stop()
	select {
	case <-call.out.ready:
	case <-delay.C:
	case <-ctx.Done():
		release()
		return nil, upstream.Explain(ctx.Err())
	}
	answer := call.out.onlyAnswer()
	if answer == nil {
		return stream(ctx, call.out, release), nil
	}
	release()
	if call.sendErr != nil {
		return nil, call.sendErr
	}
	return JSON(c.statusOf(answer), answer), nil
}

// Call sends a request and waits for its answer, which may be an error.
// Whatever else the server sends meanwhile is kept for the next stream.
func (c *Conn) Call(ctx context.Context, id jsontext.Value, method string, params wire.Object) (wire.ServerMessage, error) {
	msg := wire.Message{Raw: wire.Request(id, method, params), ID: id, Method: method}
	call, release, err := c.start(ctx, "", &msg, true)
	if err != nil {
		return wire.ServerMessage{}, err
	}
	defer release()
	select {
	case <-call.out.ready:
	case <-ctx.Done():
		return wire.ServerMessage{}, upstream.Explain(ctx.Err())
	}
	if call.sendErr != nil {
		return wire.ServerMessage{}, call.sendErr
	}
	answer, err := wire.ParseServerMessage(call.out.onlyAnswer())
	if err != nil {
		return answer, &upstream.Error{Cause: "its reply is not well-formed JSON-RPC"}
	}
	return answer, nil
}

// Listen opens the session's GET stream, in place of any earlier one.
func (c *Conn) Listen(ctx context.Context) (*http.Response, error) { return c.listen(ctx, "") }

func (c *Conn) listen(ctx context.Context, session string) (*http.Response, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return nil, ErrClosed
	}
	if earlier := c.listeners[session]; earlier != nil {
		earlier.finish(nil)
	}
	out := newQueue(maxStreamBytes, c.options.Account)
	c.listeners[session] = out
	c.backlog.moveTo(out)
	return stream(ctx, out, c.hold(ctx, func() {
		out.discard()
		if c.listeners[session] == out {
			delete(c.listeners, session)
			c.awaitReconnect()
		}
	})), nil
}

// hold keeps the connection from expiring until ctx ends or release is called,
// and then runs after. Both hold and after run under the lock.
func (c *Conn) hold(ctx context.Context, after func()) (release func()) {
	c.streams++
	c.leftAt = time.Time{}
	once := sync.OnceFunc(func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.streams--
		c.lastUsed = time.Now()
		after()
	})
	stop := context.AfterFunc(ctx, once)
	return func() {
		stop()
		once()
	}
}

func (c *Conn) start(ctx context.Context, session string, msg *wire.Message, private bool) (_ *call, release func(), _ error) {
	envelope, err := wire.ParseObject(msg.Raw)
	if err != nil {
		return nil, nil, &upstream.Error{Cause: "the request is not a JSON object", NotSent: true}
	}
	meta := msg.Meta()
	started := &call{
		session: session,
		id:      msg.ID.Clone(), // or a detached call would pin the whole request
		listens: msg.Method == wire.MethodListen,
		logs:    meta.Get(metaLogLevel) != nil,
		private: private,
		out:     newQueue(maxStreamBytes, c.options.Account),
		sent:    make(chan struct{}),
	}
	if token := meta.Get("progressToken"); token.Kind() == '"' || token.Kind() == '0' {
		started.token = token.Clone()
	}
	if release, err = c.register(ctx, started); err != nil {
		return nil, nil, err
	}
	envelope = envelope.With("id", started.serverID())
	if started.token != nil {
		envelope = set(envelope, started.serverID(), "params", "_meta", "progressToken")
	}
	// Some servers acknowledge a message only once they have handled it, and
	// may need the client before then.
	go c.send(ctx, started, envelope.Bytes())
	return started, release, nil
}

func (c *Conn) register(ctx context.Context, started *call) (release func(), _ error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.calls) == maxCalls {
		maps.DeleteFunc(c.calls, func(_ int64, other *call) bool { return other.detached })
	}
	switch {
	case c.closed:
		return nil, ErrClosed
	case len(c.calls) == maxCalls:
		return nil, errBusy
	}
	c.lastID++
	started.number = c.lastID
	c.calls[started.number] = started
	if !started.private {
		c.backlog.moveTo(started.out)
	}
	return c.hold(ctx, func() { c.hangUp(started) }), nil
}

func (c *Conn) send(ctx context.Context, started *call, message []byte) {
	defer close(started.sent)
	err := c.transport.Send(ctx, message)
	if err == nil {
		return
	}
	failure := upstream.Explain(err)
	c.mu.Lock()
	defer c.mu.Unlock()
	// After a hang-up the server may have the request, so it must stay cancellable.
	if c.calls[started.number] != nil && (failure.NotSent || ctx.Err() == nil) {
		started.sendErr = failure
		c.fail(started, interrupted(failure.Cause))
	}
}

// hangUp cancels only under the stateless revisions: before them a
// lost stream is no cancellation. It runs under the lock.
func (c *Conn) hangUp(left *call) {
	left.out.discard()
	c.heard()
	if c.calls[left.number] == nil {
		return
	}
	left.detached = true
	if c.options.Sharing != Stateless || left.private {
		return
	}
	delete(c.calls, left.number)
	if !left.listens {
		c.lastHangUp = time.Now()
	}
	go c.withdraw(left)
}

// withdraw cancels a request that nobody waits for any more.
func (c *Conn) withdraw(left *call) {
	<-left.sent
	c.notice(wire.Request(nil, wire.MethodCancelled, wire.Object{}.With("requestId", left.serverID())))
}

// Notify sends a notification that has no params. If that fails, so will the next request.
func (c *Conn) Notify(method string) { c.notice(wire.Request(nil, method, nil)) }

// notice has nobody to report a failure to.
func (c *Conn) notice(message []byte) {
	ctx, cancel := context.WithTimeout(context.Background(), noticeTimeout)
	defer cancel()
	_ = c.transport.Send(ctx, message)
}

// finish runs under the lock.
func (c *Conn) finish(answered *call, answer []byte) {
	delete(c.calls, answered.number)
	answered.out.finish(answer)
}

func (c *Conn) fail(failed *call, err *wire.Error) { c.finish(failed, err.Reply(failed.id)) }

func (c *call) serverID() jsontext.Value { return strconv.AppendInt(nil, c.number, 10) }
