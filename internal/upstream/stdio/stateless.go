package stdio

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/upstream/duplex"
	"github.com/toolgate/toolgate/internal/wire"
)

var errHandshakeOnly = errors.New("the server speaks no stateless revision")

// sharedChild is the child for stateless requests, and what the probe found.
type sharedChild struct {
	handshakeOnly atomic.Bool

	mu        sync.Mutex // held through a probe, so that there is only one
	stateless bool
	conn      *duplex.Conn
}

// doubt has the server probed again. One that refuses initialize too may just have been slow to start.
func (s *sharedChild) doubt() { s.handshakeOnly.Store(false) }

func (b *Bridge) stateless(ctx context.Context, header http.Header, msg *wire.Message) (*http.Response, error) {
	// The child sees no header, so it cannot check this as an HTTP server would.
	if mismatch := msg.CheckVersion(header); mismatch != nil {
		return duplex.Refusal(http.StatusBadRequest, msg.ID, mismatch), nil
	}
	post := func() (*http.Response, error) {
		conn, err := b.sharedConn(ctx)
		if err != nil {
			return nil, err
		}
		return conn.Post(ctx, msg)
	}
	resp, err := post()
	if errors.Is(err, duplex.ErrClosed) {
		resp, err = post() // the child ended just before the request would have left
	}
	if errors.Is(err, errHandshakeOnly) {
		return duplex.SessionRequired(), nil
	}
	return resp, err
}

func (b *Bridge) sharedConn(ctx context.Context) (*duplex.Conn, error) {
	s := &b.shared
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.handshakeOnly.Load():
		return nil, errHandshakeOnly
	case s.conn != nil && !s.conn.Closed():
		return s.conn, nil
	case s.conn != nil:
		<-s.conn.Done() // it counts against the cap until then
	}
	_, conn, err := b.start(true)
	if err != nil {
		return nil, err
	}
	if s.stateless = s.stateless || b.probe(ctx, conn); !s.stateless {
		s.handshakeOnly.Store(true)
		conn.Close()
		return nil, errHandshakeOnly
	}
	s.conn = conn
	return conn, nil
}

// probe reports whether the server speaks a stateless revision. An older one
// may answer with any error, stay silent or exit. The verdict is kept, so it
// must not depend on the patience of the client that happened to come first.
func (b *Bridge) probe(ctx context.Context, conn *duplex.Conn) bool {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), b.config.ProbeTimeout)
	defer cancel()
	meta := wire.Object{}.
		With(wire.MetaVersion, wire.Quote(wire.StatelessVersion)).
		With(wire.MetaClientInfo, jsontext.Value(`{"name":"toolgate-bridge","version":"1"}`)).
		With(wire.MetaClientCapabilities, jsontext.Value(`{}`))
	answer, _ := conn.Call(ctx, jsontext.Value("0"), wire.MethodDiscover, wire.Object{}.With("_meta", meta.Bytes()))
	supported := answer.Result.Get("supportedVersions")
	if duplex.ErrorCode(answer.Envelope) == duplex.CodeUnsupportedVersion {
		supported = answer.Envelope.Child("error").Child("data").Get("supported")
	}
	versions, _ := wire.ParseArray(supported)
	stateless := slices.ContainsFunc(versions, func(quoted jsontext.Value) bool {
		version, _ := jsontext.AppendUnquote(nil, quoted)
		return string(version) >= wire.StatelessVersion
	})
	b.config.Log.Info("probed the server", "stateless", stateless)
	return stateless
}
