package proxy

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/toolgate/toolgate/internal/wire"
	"github.com/toolgate/toolgate/internal/worker/snapshot"
)

// keepAliveInterval is well under the minute after which balancers drop a quiet connection.
const keepAliveInterval = 15 * time.Second

// endedError is why the proxy cut a relay short.
type endedError struct{ rejection *rejection }

func (e *endedError) Error() string { return e.rejection.Message }

// watch looks after a relay for as long as it is open: it ends the relay when
// the caller loses the right to it, says when the tool list changes, and keeps
// a quiet connection alive. It is made of callbacks, so that an idle stream
// costs no goroutine of its own.
type watch struct {
	x   *exchange
	ctx context.Context
	end context.CancelCauseFunc

	mu           sync.Mutex
	current      caller
	keepsAlive   bool
	announces    bool            // the client takes notifications of a changed tool list
	announced    snapshot.Hidden // as the client last knew it
	nextTick     time.Time
	stopped      bool
	timer        *time.Timer
	stopReplaced func() bool
	stopShutdown func() bool
}

func (x *exchange) startWatch(ctx context.Context, end context.CancelCauseFunc) *watch {
	// A keep-alive sends the headers, and those of initialize must wait for the session id.
	w := &watch{x: x, ctx: ctx, end: end, current: x.caller, announced: x.server.Hidden}
	w.keepsAlive = x.msg.IsRequest() && x.msg.Method != wire.MethodInitialize
	w.mu.Lock()
	defer w.mu.Unlock()
	w.nextTick = time.Now().Add(keepAliveInterval)
	w.timer = time.AfterFunc(w.untilNextTick(), w.tick)
	w.stopReplaced = x.org.AfterReplaced(w.refresh)
	if x.listens() {
		w.stopShutdown = context.AfterFunc(x.accepting, func() {
			end(&endedError{reject(http.StatusServiceUnavailable, wire.CodeInternal, "This worker is shutting down; connect again.")})
		})
	}
	return w
}

func (w *watch) stop() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.stopped = true
	w.timer.Stop()
	w.stopReplaced()
	if w.stopShutdown != nil {
		w.stopShutdown()
	}
}

// server returns the server as now configured, which a long stream outlives.
func (w *watch) server() *snapshot.Server {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.current.server
}

func (w *watch) allowKeepAlive() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.keepsAlive = true
}

// startAnnouncing also catches up on a change that came before the stream could carry it.
func (w *watch) startAnnouncing() {
	w.mu.Lock()
	w.announces = true
	w.mu.Unlock()
	w.announce()
}

func (w *watch) refresh() {
	w.recheck()
	w.announce()
}

func (w *watch) announce() {
	w.mu.Lock()
	changed := w.announces && w.announced != w.current.server.Hidden
	if changed {
		w.announced = w.current.server.Hidden
	}
	w.mu.Unlock()
	if changed {
		w.x.out.event(w.x.listChanged())
	}
}

func (w *watch) untilNextTick() time.Duration {
	if expires := w.current.agent.ExpiresAt; !expires.IsZero() && expires.Before(w.nextTick) {
		return time.Until(expires)
	}
	return time.Until(w.nextTick)
}

// tick also catches what no new snapshot announces: an expired key, a stale configuration.
func (w *watch) tick() {
	w.mu.Lock()
	keepAlive := w.keepsAlive
	w.nextTick = time.Now().Add(keepAliveInterval)
	w.mu.Unlock()
	w.refresh()
	if keepAlive && w.ctx.Err() == nil {
		w.x.out.event(wire.Event{})
	}
}

func (w *watch) recheck() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.stopped {
		return
	}
	next, refused := w.x.reauthenticate(w.ctx, w.current)
	if refused != nil {
		w.end(&endedError{refused})
		return
	}
	if next.org != w.current.org {
		w.stopReplaced()
		w.stopReplaced = next.org.AfterReplaced(w.refresh)
	}
	w.current = next
	w.timer.Reset(w.untilNextTick())
}
