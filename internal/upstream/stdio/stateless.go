package stdio

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/upstream/duplex"
	"github.com/toolgate/toolgate/internal/wire"
)

var errHandshakeOnly = errors.New("the server speaks no stateless revision")

// statelessChild is the child for stateless requests, and what the probe found.
type statelessChild struct {
	handshakeOnly atomic.Bool
	spoken        atomic.Bool  // a probe has found a stateless revision
	startTime     atomic.Int64 // how long the last initialize that failed took

	mu   sync.Mutex // held through a probe, so that there is only one
	conn *duplex.Conn
}

// doubt has the server probed again. One that refuses initialize too may just have been slow to start.
func (s *statelessChild) doubt(took time.Duration) {
	s.startTime.Store(int64(took))
	s.handshakeOnly.Store(false)
}

func (b *Bridge) postStateless(ctx context.Context, header http.Header, msg *wire.Message) (*http.Response, error) {
	// The child sees no header, so it cannot check this as an HTTP server would.
	if mismatch := msg.CheckVersion(header); mismatch != nil {
		return duplex.Refusal(http.StatusBadRequest, msg.ID, mismatch), nil
	}
	post := func() (*http.Response, error) {
		conn, err := b.statelessConn(ctx, isScan(header))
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

func (b *Bridge) statelessConn(ctx context.Context, forScan bool) (*duplex.Conn, error) {
	s := &b.stateless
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
	if b.config.Shared && !s.spoken.Load() {
		// There is to be one child, and more clients can fall back to a handshake than can do without one.
		if _, _, err := b.sharedConn(ctx); !errors.Is(err, errHandshakeRefused) {
			return nil, cmp.Or(err, errHandshakeOnly)
		}
	}
	_, conn, err := b.start(duplex.Stateless, forScan)
	if err != nil {
		return nil, err
	}
	if !s.spoken.Load() && !b.probe(ctx, conn) {
		s.handshakeOnly.Store(true)
		conn.Close()
		return nil, errHandshakeOnly
	}
	s.spoken.Store(true)
	s.conn = conn
	return conn, nil
}

// probe reports whether the server speaks a stateless revision. An older one
// may answer with any error, stay silent or exit. The verdict is kept, so it
// must not depend on the patience of the client that happened to come first.
func (b *Bridge) probe(ctx context.Context, conn *duplex.Conn) bool {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), b.config.ProbeTimeout+time.Duration(b.stateless.startTime.Load()))
	defer cancel()
	meta := wire.Object{}.
		With(wire.MetaVersion, wire.Quote(wire.StatelessVersion)).
		With(wire.MetaClientInfo, jsontext.Value(clientInfo)).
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
