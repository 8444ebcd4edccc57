package proxy

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/wire"
	"github.com/toolgate/toolgate/internal/worker/member"
	"github.com/toolgate/toolgate/internal/worker/snapshot"
)

// listen serves a stream with no end of its own. Toolgate says on it when a list changes, and joins to it the members' own streams.
func (t *toolsets) listen(ctx context.Context, c call, out output) *Refusal {
	if c.msg.Method == wire.MethodListen && (!c.client.Stateless || !c.msg.IsRequest()) {
		return rpcError(http.StatusOK, wire.CodeMethodNotFound, methodNotFound(c.msg.Method))
	}
	if !out.takesStream() {
		return streamNotAccepted()
	}
	ctx, end := context.WithCancelCause(ctx)
	l := &listener{toolsets: t, out: out, watch: t.forwarder.startWatch(ctx, end, c, out), attached: map[string]bool{}}
	defer l.watch.stop()
	defer l.streams.Wait()
	defer end(nil)

	var changed <-chan struct{}
	if !c.client.Shared {
		var stop func()
		changed, stop = t.members.Listen(ctx, c.client)
		defer stop()
	}
	l.watch.allowKeepAlive()
	if out.beginStream(); c.msg.Method == wire.MethodListen {
		l.subscribe(ctx, c)
	}
	l.watch.startAnnouncing()

	// A tick makes up for a note that was lost, and opens again a member's stream that broke.
	tick := time.NewTicker(keepAliveInterval)
	defer tick.Stop()
	for ctx.Err() == nil && (c.client.Shared || l.attachOpenMembers(ctx)) {
		select {
		case <-changed:
		case <-tick.C:
		case <-ctx.Done():
		}
	}
	refusal, _ := errors.AsType[*Refusal](context.Cause(ctx))
	return refusal
}

func streamNotAccepted() *Refusal {
	return rpcError(http.StatusNotAcceptable, wire.CodeInvalidRequest, "The reply is a stream, so Accept must include text/event-stream.")
}

// listener is one such stream.
type listener struct {
	*toolsets
	out     output
	watch   *watch
	streams sync.WaitGroup

	mu       sync.Mutex
	attached map[string]bool // by the member's session key; false once it is known to offer no stream
}

// attachOpenMembers reports whether the client's session still lasts.
func (l *listener) attachOpenMembers(ctx context.Context) bool {
	c := l.watch.call()
	if _, err := l.members.Find(ctx, c.org.ID, c.client.Key); errors.Is(err, member.ErrEnded) {
		return false
	}
	open, err := l.openMembers(ctx, c)
	l.mu.Lock()
	defer l.mu.Unlock()
	stillOpen := map[string]bool{}
	for _, server := range open {
		stillOpen[server.SessionKey] = true
		if _, tried := l.attached[server.SessionKey]; !tried {
			l.attached[server.SessionKey] = true
			l.streams.Go(func() { l.attach(ctx, c, server) })
		}
	}
	for key, running := range l.attached {
		if !running && !stillOpen[key] && err == nil {
			delete(l.attached, key) // its next session may have one
		}
	}
	return true
}

// attach drops the ids of a member's events: the client could resume only one member's stream with them.
func (l *listener) attach(ctx context.Context, c call, server *snapshot.Server) {
	c.route = route{server: server}
	stream := &memberStream{onMessage: func(data []byte) { l.out.event(wire.MessageEvent(data)) }}
	refusal := l.forward(ctx, &c, stream)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.attached[server.SessionKey] = false; stream.began || refusal != nil {
		delete(l.attached, server.SessionKey)
	}
}

// subscribe acknowledges the changes of lists, and those of the resources that their members agree to in time.
func (l *listener) subscribe(ctx context.Context, c call) {
	asked := c.msg.Params.Child("notifications")
	var agreed wire.Object
	for _, list := range listChanges {
		if asked.Get(list.filter).Kind() == 't' {
			agreed = agreed.With(list.filter, jsontext.Value("true"))
		}
	}
	byMember := l.subscriptionsByMember(ctx, c)
	acknowledged, answers := make(chan struct{}), make(chan []jsontext.Value, 2*len(byMember))
	for server, s := range byMember {
		l.streams.Go(func() { l.subscribeAt(ctx, c, server, s, answers, acknowledged) })
	}
	var uris []jsontext.Value
	patience, cancel := context.WithTimeout(ctx, broadcastTimeout)
	defer cancel()
	for range byMember {
		select {
		case more := <-answers:
			uris = append(uris, more...)
		case <-patience.Done():
		}
	}
	if uris != nil {
		agreed = agreed.With(resourceSubscriptions, wire.Array(uris))
	}
	l.out.event(c.msg.notification(wire.MethodSubscribed, wire.Object{}.With("notifications", agreed.Bytes())))
	close(acknowledged)
}

const resourceSubscriptions = "resourceSubscriptions"

// subscription is some of one member's resources, as the client asked for them and as the member knows them.
type subscription struct {
	asked, own []jsontext.Value
}

func (l *listener) subscriptionsByMember(ctx context.Context, c call) map[string]subscription {
	byMember := map[string]subscription{}
	uris, _ := wire.ParseArray(c.msg.Params.Child("notifications").Get(resourceSubscriptions))
	if len(uris) == 0 {
		return nil
	}
	view, refusal := l.view(ctx, c)
	if refusal != nil {
		return nil
	}
	for _, quoted := range uris {
		uri, _ := jsontext.AppendUnquote(nil, quoted)
		if server, own, found := view.FindResource(string(uri)); found {
			byMember[server] = subscription{append(byMember[server].asked, quoted), append(byMember[server].own, wire.Quote(own))}
		}
	}
	return byMember
}

func (l *listener) subscribeAt(ctx context.Context, c call, server string, s subscription, answers chan<- []jsontext.Value, acknowledged <-chan struct{}) {
	var once sync.Once
	answer := func(uris []jsontext.Value) { once.Do(func() { answers <- uris }) }
	defer answer(nil)
	c.route, c.msg.callID = route{server: c.own(c.org.Server(server))}, uuid.Must(uuid.NewV7())
	c.msg = c.msg.withParams(c.msg.Params.With("notifications", wire.Object{}.With(resourceSubscriptions, wire.Array(s.own)).Bytes()))
	_ = l.forward(ctx, &c, &memberStream{onMessage: func(data []byte) { // what a member refuses is not acknowledged
		switch msg, _ := wire.ParseServerMessage(data); msg.Method() {
		case wire.MethodSubscribed:
			if msg.Envelope.Child("params").Child("notifications").Get(resourceSubscriptions) != nil {
				answer(s.asked)
			}
			answer(nil)
		case wire.MethodUpdated:
			<-acknowledged
			l.out.event(wire.MessageEvent(data))
		}
	}})
}
