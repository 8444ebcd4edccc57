package proxy

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/wire"
	"github.com/toolgate/toolgate/internal/worker/snapshot"
)

// broadcastTimeout is the longest that one hung member can delay a message for all of them.
const broadcastTimeout = 2 * time.Second

// openMembers are those of the caller's members that its session has called.
func (t *toolsets) openMembers(ctx context.Context, c call) (open []*snapshot.Server, _ error) {
	visible := c.visibleMembers()
	keys := make([]string, len(visible))
	for i, server := range visible {
		keys[i] = server.SessionKey
	}
	isOpen, err := t.members.Open(ctx, c.client, keys)
	for i, server := range visible {
		if isOpen[i] {
			open = append(open, server)
		}
	}
	return open, err
}

// toOpenMembers runs send for each of those at once, with the call routed to it.
func (t *toolsets) toOpenMembers(ctx context.Context, c call, send func(context.Context, call)) *Refusal {
	open, err := t.openMembers(ctx, c)
	if err != nil {
		return t.noSessions(c, err)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), broadcastTimeout)
	defer cancel()
	var sending sync.WaitGroup
	for _, server := range open {
		to := c
		to.route = route{server: server}
		sending.Go(func() { send(ctx, to) })
	}
	sending.Wait()
	return nil
}

// ask sends a routed message whose reply is not for the client, and returns its result, if it has one.
func (t *toolsets) ask(ctx context.Context, c call) (result wire.Object) {
	_ = t.forward(ctx, &c, &memberStream{onMessage: func(data []byte) { // a member that refuses just has nothing to add
		if reply, err := wire.ParseServerMessage(data); err == nil && reply.IsResponse() {
			result = reply.Result
		}
	}})
	return result
}

// notify passes on the notifications that any member may need. A member ignores the cancellation of a request that is not its own.
func (t *toolsets) notify(ctx context.Context, c call, out output) (refusal *Refusal) {
	t.approver.noteCancellation(ctx, c)
	if !c.client.Shared && (c.msg.Method == wire.MethodCancelled || c.msg.Method == wire.MethodRootsChanged) {
		if id := c.msg.Params.Get("requestId"); id != nil {
			t.members.Cancel(ctx, c.client, id)
		}
		refusal = t.toOpenMembers(ctx, c, func(ctx context.Context, to call) { t.ask(ctx, to) })
	}
	if refusal == nil {
		out.text(http.StatusAccepted, nil, "")
	}
	return refusal
}

func (t *toolsets) endSession(ctx context.Context, c call, out output) *Refusal {
	t.approver.noteCancellation(ctx, c)
	if c.client.Shared {
		return plainError(http.StatusMethodNotAllowed, "There is no session to end.").withHeader("Allow", "POST, GET")
	}
	// First, so that a member's session which is just opening ends too.
	if err := t.members.End(ctx, c.client); err != nil {
		return t.noSessions(c, err)
	}
	if refusal := t.toOpenMembers(ctx, c, func(ctx context.Context, to call) { t.ask(ctx, to) }); refusal != nil {
		return refusal
	}
	out.text(http.StatusOK, nil, "")
	return nil
}

// listTasks joins the lists of the members that answer in time.
func (t *toolsets) listTasks(ctx context.Context, c call) (wire.Object, *Refusal) {
	var mu sync.Mutex
	var tasks []jsontext.Value
	refusal := t.toOpenMembers(ctx, c, func(ctx context.Context, to call) {
		for params := (wire.Object{}); ctx.Err() == nil; {
			to.msg = to.msg.withParams(params)
			page := t.ask(ctx, to)
			listed, _ := wire.ParseArray(page.Get("tasks"))
			mu.Lock()
			tasks = append(tasks, listed...)
			full := len(tasks) > maxListedTasks
			mu.Unlock()
			cursor := page.Get("nextCursor")
			if full || cursor.Kind() != '"' || string(cursor) == string(params.Get("cursor")) {
				return
			}
			params = params.With("cursor", cursor)
		}
	})
	return wire.Object{}.With("tasks", wire.Array(tasks)), refusal
}

// memberStream is an output that hands each of a member's messages to a function, and has no client of its own.
type memberStream struct {
	onMessage func(data []byte)
	began     bool // the member answered with a stream
}

func (s *memberStream) message(_ int, data []byte) { s.onMessage(data) }

func (s *memberStream) event(event wire.Event) {
	if len(event.Data) > 0 {
		s.onMessage(event.Data)
	}
}

func (s *memberStream) beginStream()                   { s.began = true }
func (*memberStream) setHeader(string, string)         {}
func (*memberStream) text(int, jsontext.Value, string) {}
func (*memberStream) isStreaming() bool                { return false }
func (*memberStream) takesStream() bool                { return true }
func (*memberStream) resumes() bool                    { return false }
