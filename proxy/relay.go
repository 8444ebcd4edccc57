package proxy

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/upstream"
	"github.com/toolgate/toolgate/internal/wire"
	"github.com/toolgate/toolgate/internal/worker/quota"
)

// errUnreadable is a reply that may hold a tool list, and cannot be filtered.
var errUnreadable = &upstream.Error{Cause: "its reply is not well-formed JSON-RPC"}

// relay carries one request to the server and its reply back.
type relay struct {
	*exchange
	watch      *watch
	reply      quota.Reader // the body from the server, charged until the client has it
	result     audit.Result
	subscribed bool // the server has acknowledged a subscription that includes tools
}

func (x *exchange) relay(ctx context.Context) audit.Result {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	if limit := x.server.CallTimeout; limit > 0 && !x.listens() {
		defer time.AfterFunc(limit, func() { cancel(&upstream.Error{Cause: "it did not answer within " + limit.String()}) }).Stop()
	}
	r := relay{exchange: x, watch: x.startWatch(ctx, cancel), result: audit.Result{Status: audit.Interrupted}}
	defer r.watch.stop()
	if err := r.run(ctx); err != nil {
		r.fail(ctx, err)
	}
	return r.result
}

func (r *relay) run(ctx context.Context) error {
	resp, err := r.server.Upstream.Do(ctx, upstream.Request{Method: r.req.Method, Header: r.upstreamHeader(), Body: r.msg.Raw})
	if err != nil {
		return err
	}
	defer func() { _ = resp.Body.Close() }()
	r.reply = quota.NewReader(resp.Body, r.org.Quota)
	defer r.reply.Release()
	r.result.HTTPStatus = resp.StatusCode
	if r.msg.Method == wire.MethodInitialize && resp.StatusCode == http.StatusOK {
		r.out.setHeader(wire.HeaderSession, r.sealSession(resp.Header.Get(wire.HeaderSession)))
	}
	for _, name := range [...]string{"Allow", "Retry-After"} {
		if value := resp.Header.Get(name); value != "" {
			r.out.setHeader(name, value)
		}
	}
	if resp.StatusCode == http.StatusOK && wire.MediaType(resp.Header) == wire.TypeStream {
		return r.stream(ctx)
	}
	return r.body(ctx, resp)
}

// body relays a reply that is one message, or none.
func (r *relay) body(ctx context.Context, resp *http.Response) error {
	data, err := wire.ReadMessage(&r.reply, resp.ContentLength)
	if err != nil {
		return err
	}
	status := resp.StatusCode
	r.result.Status = audit.Failed
	if status == http.StatusNotFound && r.session.upstream != "" {
		r.out.reject(r.replyID(), sessionLost())
		return nil
	}
	message, isResponse, err := r.inspect(ctx, data)
	isJSON := err == nil && len(data) > 0 && wire.MediaType(resp.Header) == wire.TypeJSON
	switch succeeded := status/100 == 2; {
	case isJSON && (succeeded || isResponse):
		r.out.message(status, message)
	case succeeded && (status != http.StatusOK || !r.msg.IsRequest()):
		r.out.text(status, r.replyID(), "")
	case succeeded:
		return errUnreadable
	case status/100 == 5:
		r.out.reject(r.replyID(), r.serverFailed(status, fmt.Sprintf("it answered with HTTP %d", status)))
	case err != nil:
		r.out.text(status, r.replyID(), http.StatusText(status))
	default:
		// Clients tell a server's era and transport by such plain refusals.
		r.out.text(status, r.replyID(), string(r.server.Masker.Mask(message)))
	}
	return nil
}

// stream relays events one by one, as they come.
func (r *relay) stream(ctx context.Context) error {
	r.watch.allowKeepAlive()
	if !r.asksForList() {
		// A list's headers wait, so that one we cannot read is not a 200.
		r.out.beginStream()
	}
	if r.req.Method == http.MethodGet {
		r.watch.startAnnouncing()
	}
	answered, resumable := !r.msg.IsRequest(), false
	for events := wire.NewEventReader(&r.reply); ; r.reply.Release() {
		event, err := events.Next()
		if err != nil {
			tooMuch := errors.Is(err, wire.ErrTooLarge) || quota.IsMemory(err)
			if answered || resumable && r.out.acceptsStream && !tooMuch && ctx.Err() == nil {
				return nil // the client may pick the stream up again
			}
			return err
		}
		var isResponse bool
		if event.Data, isResponse, err = r.inspect(ctx, event.Data); err != nil {
			return err
		}
		answered, resumable = answered || isResponse, resumable || len(event.ID) > 0
		if isResponse && !r.out.acceptsStream {
			r.out.message(http.StatusOK, event.Data)
			return nil
		}
		r.out.event(event)
		if r.subscribed {
			r.watch.startAnnouncing() // not before: the acknowledgement must come first
		}
	}
}

// inspect returns a server's message as the client may see it. Any message may
// be a tool list: a resumed stream does not say which request it answers, and
// a server confused by equal ids sends a reply down the wrong stream.
func (r *relay) inspect(ctx context.Context, data []byte) (relayed []byte, isResponse bool, err error) {
	if len(data) == 0 {
		return data, false, nil
	}
	var msg wire.ServerMessage
	r.org.Quota.Parse(len(data), func() {
		data = r.server.Bearer.Mask(data)
		msg, err = wire.ParseServerMessage(data)
	})
	if err != nil {
		if r.asksForList() || r.req.Method == http.MethodGet {
			return nil, false, errUnreadable
		}
		return data, false, nil
	}
	if !msg.IsResponse() {
		if r.subscribesToTools() && msg.Method() == wire.MethodSubscribed {
			data, r.subscribed = acknowledgeTools(msg, data), true
		}
		return data, false, nil
	}
	r.result.Status = statusOf(msg.Result)
	switch {
	case r.isToolList(msg):
		data, err = r.filterToolList(ctx, msg)
	case r.msg.Method == wire.MethodToolsCall && r.result.Status == audit.InputRequired:
		data, err = r.suspendCall(msg)
	case r.result.Status != audit.Succeeded:
		data = r.server.Masker.Mask(data)
	}
	return data, true, err
}

func statusOf(result wire.Object) audit.Status {
	switch resultType, _ := result.Text("resultType"); {
	case result == nil:
		return audit.Failed
	case resultType == "input_required":
		return audit.InputRequired
	case result.Get("isError").Kind() == 't':
		return audit.ToolFailed
	}
	return audit.Succeeded
}

func (r *relay) fail(ctx context.Context, err error) {
	failure := upstream.Explain(err)
	if failure.NotSent {
		r.result.Status = audit.NotSent
	}
	if ended, ok := errors.AsType[*endedError](context.Cause(ctx)); ok {
		r.out.reject(r.replyID(), ended.rejection)
		return
	}
	if timeout, ok := errors.AsType[*upstream.Error](context.Cause(ctx)); ok {
		failure = timeout
	} else if ctx.Err() != nil {
		return // the client hung up
	}
	if failure.Status != 0 || errors.Is(err, errUnreadable) {
		r.result.Status, r.result.HTTPStatus = audit.Failed, max(failure.Status, r.result.HTTPStatus)
	}
	log := r.Log
	if r.call != nil {
		log = log.With("call_id", r.call.ID)
	}
	log.Warn("server failed", "org", r.org.Slug, "server", r.server.Slug, "cause", failure.Cause)
	// SDKs show the message of an error under 200, and drop that of a 502.
	status := http.StatusOK
	if !r.msg.IsRequest() || errors.Is(err, errUnreadable) {
		status = http.StatusBadGateway
	}
	cause := failure.Cause
	if r.msg.Method == wire.MethodToolsCall && r.result.Status == audit.Interrupted {
		cause += ". The call may have run, and was not repeated"
	}
	r.out.reject(r.replyID(), r.serverFailed(status, cause))
}

// replyID is nil unless the client awaits an answer: the id of its response is the server's own.
func (x *exchange) replyID() jsontext.Value {
	if x.msg.Method == "" {
		return nil
	}
	return x.msg.ID
}

func (r *relay) serverFailed(status int, cause string) *rejection {
	return reject(status, wire.CodeInternal, fmt.Sprintf("The server %q failed: %s.", r.server.Slug, cause))
}
