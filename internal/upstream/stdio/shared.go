package stdio

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/upstream"
	"github.com/toolgate/toolgate/internal/upstream/duplex"
	"github.com/toolgate/toolgate/internal/wire"
)

// maxSharedSessions bounds the sessions that are remembered, since many clients never end theirs.
const maxSharedSessions = 10_000

var errHandshakeRefused = &upstream.Error{Cause: "it refused the bridge's handshake", NotSent: true}

// sharedChild is the one child that serves every session under Config.Shared. The bridge is its client,
// and declares no capabilities: nothing would say which session a request from the server is for.
type sharedChild struct {
	starting sync.Mutex // held through a handshake, so that there is only one

	mu       sync.Mutex
	conn     *duplex.Conn
	hello    wire.Object          // the result of its initialize
	sessions map[string]time.Time // when each was last used
}

// running returns nil unless there is a child that takes messages.
func (s *sharedChild) running() (_ *duplex.Conn, hello wire.Object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.conn == nil || s.conn.Closed() {
		return nil, nil
	}
	return s.conn, s.hello
}

func (s *sharedChild) addSession() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.sessions) == maxSharedSessions {
		delete(s.sessions, slices.MinFunc(slices.Collect(maps.Keys(s.sessions)), func(a, b string) int { return s.sessions[a].Compare(s.sessions[b]) }))
	}
	session := rand.Text()
	s.sessions[session] = time.Now()
	return session
}

func (s *sharedChild) touch(session string) (known bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, known = s.sessions[session]; known {
		s.sessions[session] = time.Now()
	}
	return known
}

func (s *sharedChild) endSession(session string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.sessions, session)
	if s.conn != nil {
		s.conn.Member(session).Leave()
	}
}

// sharedConn returns the shared child, and starts it if need be.
func (b *Bridge) sharedConn(ctx context.Context) (_ *duplex.Conn, hello wire.Object, _ error) {
	s := &b.shared
	s.starting.Lock()
	defer s.starting.Unlock()
	if conn, hello := s.running(); conn != nil {
		return conn, hello, nil
	}
	if b.stateless.spoken.Load() {
		return nil, nil, errHandshakeRefused // it did so before, and the one child is now the stateless one
	}
	if s.conn != nil {
		<-s.conn.Done() // a server that needs --shared may not bear a second copy
	}
	for _, version := range upstream.HandshakeVersions() {
		if ctx.Err() != nil {
			return nil, nil, upstream.Explain(ctx.Err())
		}
		// Others may be waiting for this child, so the start outlasts the client that caused it.
		conn, hello, err := b.greet(context.WithoutCancel(ctx), version)
		if errors.Is(err, errHandshakeRefused) {
			continue
		}
		if err == nil {
			s.mu.Lock()
			s.conn, s.hello = conn, hello
			s.mu.Unlock()
		}
		return conn, hello, err
	}
	return nil, nil, errHandshakeRefused
}

func (b *Bridge) greet(ctx context.Context, version string) (_ *duplex.Conn, hello wire.Object, _ error) {
	_, conn, err := b.start(duplex.Sessions, false)
	if err != nil {
		return nil, nil, err
	}
	answer, err := b.shakeHands(ctx, conn, jsontext.Value("0"), wire.Object{}.
		With("protocolVersion", wire.Quote(version)).
		With("capabilities", jsontext.Value(`{}`)).
		With("clientInfo", jsontext.Value(clientInfo)))
	switch {
	case err != nil:
		return nil, nil, err
	case answer.Result == nil:
		b.config.Log.Warn("the server refused initialize", "version", version, "error", string(answer.Envelope.Get("error")))
		return nil, nil, errHandshakeRefused
	}
	conn.Notify(wire.MethodInitialized)
	return conn, answer.Result, nil
}

// initializeShared answers as the child answered the bridge, less what a shared child cannot do.
func (b *Bridge) initializeShared(ctx context.Context, msg *wire.Message) (*http.Response, error) {
	_, hello, err := b.sharedConn(ctx)
	if errors.Is(err, errHandshakeRefused) {
		// Every plainer handshake has been tried, so under this code a scan goes straight on to the stateless revisions.
		refused := &wire.Error{Code: wire.CodeMethodNotFound, Message: "The stdio server refused initialize, or exited (see the bridge's log)."}
		return duplex.Refusal(http.StatusOK, msg.ID, refused), nil
	}
	if err != nil {
		return nil, err
	}
	// A client hangs up on a revision that it does not know.
	spoken, _ := hello.Text("protocolVersion")
	if asked, _ := msg.Params.Text("protocolVersion"); asked < spoken && slices.Contains(upstream.HandshakeVersions(), asked) {
		hello = hello.With("protocolVersion", wire.Quote(asked))
	}
	capabilities := hello.Child("capabilities").Without("logging")
	if resources := capabilities.Child("resources"); resources != nil {
		capabilities = capabilities.With("resources", resources.Without("subscribe").Bytes())
	}
	resp := duplex.JSON(http.StatusOK, wire.Result(msg.ID, hello.With("capabilities", capabilities.Bytes()).Bytes()))
	resp.Header.Set(wire.HeaderSession, b.shared.addSession())
	return resp, nil
}

func (b *Bridge) inSharedSession(ctx context.Context, session, method string, msg *wire.Message) (*http.Response, error) {
	switch {
	case !b.shared.touch(session):
		return duplex.SessionNotFound(), nil
	case method == http.MethodDelete:
		b.shared.endSession(session)
		return duplex.Deleted(), nil
	case msg.IsRequest() && changesTheSession(msg.Method):
		unshared := &wire.Error{Code: wire.CodeMethodNotFound, Message: "This request would affect every client of a shared bridge."}
		return duplex.Refusal(http.StatusOK, msg.ID, unshared), nil
	}
	conn, _, err := b.sharedConn(ctx)
	if err != nil {
		return nil, err
	}
	if method == http.MethodGet {
		return conn.Member(session).Listen(ctx)
	}
	return conn.Member(session).Post(ctx, msg)
}

func changesTheSession(method string) bool {
	return slices.Contains([]string{wire.MethodInitialize, "logging/setlevel", "resources/subscribe", "resources/unsubscribe"}, wire.Fold(method))
}
