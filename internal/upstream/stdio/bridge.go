// Package stdio presents a stdio MCP server as Streamable HTTP.
//
// Each session has a child process of its own. Requests of the stateless
// revisions share one, if the server speaks those. When a child exits, its
// waiting calls get an error and its session is over; the next starts a new child.
package stdio

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/toolgate/toolgate/internal/upstream"
	"github.com/toolgate/toolgate/internal/upstream/duplex"
	"github.com/toolgate/toolgate/internal/wire"
)

// What a zero in Config stands for.
const (
	DefaultMaxChildren  = 32
	DefaultIdleTimeout  = 15 * time.Minute
	DefaultProbeTimeout = 5 * time.Second
)

// handshakeTimeout leaves time for npx or uvx to download the server.
const handshakeTimeout = 2 * time.Minute

var (
	errFull     = &upstream.Error{Cause: "the bridge runs as many processes as it may (see --max-children)", NotSent: true}
	errShutDown = &upstream.Error{Cause: "the bridge is shutting down", NotSent: true}
)

// Config describes a bridge. Only Command and Log are required.
type Config struct {
	Command      []string
	Token        string // what ServeHTTP asks for; Do asks for none
	MaxChildren  int
	IdleTimeout  time.Duration
	ProbeTimeout time.Duration
	Log          *slog.Logger
}

// Bridge runs a server's children. It is an upstream.Backend and an http.Handler.
type Bridge struct {
	config Config
	env    []string
	shared sharedChild

	mu       sync.Mutex
	closed   bool
	children map[string]*duplex.Conn // by session, until the process group is gone
}

// New checks that the command exists, and starts nothing yet.
func New(config Config) (*Bridge, error) {
	if len(config.Command) == 0 {
		return nil, errors.New("give the server's command after --")
	}
	if _, err := exec.LookPath(config.Command[0]); err != nil {
		return nil, fmt.Errorf("cannot run the server's command %q: %w", config.Command[0], cmp.Or(errors.Unwrap(err), err))
	}
	config.MaxChildren = cmp.Or(config.MaxChildren, DefaultMaxChildren)
	config.IdleTimeout = cmp.Or(config.IdleTimeout, DefaultIdleTimeout)
	config.ProbeTimeout = cmp.Or(config.ProbeTimeout, DefaultProbeTimeout)
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, value, _ := strings.Cut(variable, "=")
		return strings.HasPrefix(name, "TOOLGATE_") || config.Token != "" && value == config.Token
	})
	return &Bridge{config: config, env: env, children: map[string]*duplex.Conn{}}, nil
}

// Close ends every child, and returns when their process groups are gone.
func (b *Bridge) Close() {
	var closing sync.WaitGroup
	b.mu.Lock()
	b.closed = true
	for _, conn := range b.children {
		closing.Go(conn.Close)
	}
	b.mu.Unlock()
	closing.Wait()
}

// Do serves one exchange of Streamable HTTP. Its error is an *upstream.Error.
func (b *Bridge) Do(ctx context.Context, req upstream.Request) (*http.Response, error) {
	var msg wire.Message
	return b.do(ctx, req, &msg)
}

// do leaves the parsed request in msg.
func (b *Bridge) do(ctx context.Context, req upstream.Request, msg *wire.Message) (*http.Response, error) {
	if req.Method == http.MethodPost {
		var invalid *wire.Error
		if *msg, invalid = wire.Parse(req.Body); invalid == nil {
			invalid = msg.CheckMirrors(req.Header)
		}
		if invalid != nil {
			return duplex.Refusal(http.StatusBadRequest, msg.ID, invalid), nil
		}
	}
	session := req.Header.Get(wire.HeaderSession)
	switch {
	case msg.IsRequest() && msg.Method == wire.MethodInitialize:
		return b.initialize(ctx, msg)
	case session != "":
		return b.inSession(ctx, session, req.Method, msg)
	case msg.IsRequest() && msg.IsStateless():
		return b.stateless(ctx, req.Header, msg)
	case req.Method == http.MethodPost && !msg.IsRequest() && req.Header.Get(wire.HeaderVersion) >= wire.StatelessVersion:
		return duplex.Accepted(), nil // it could only name a stranger's request; a hang-up is what cancels
	}
	return duplex.SessionRequired(), nil
}

func (b *Bridge) initialize(ctx context.Context, msg *wire.Message) (*http.Response, error) {
	session, conn, err := b.start(false)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	answer, err := conn.Call(ctx, msg.ID, msg.Method, msg.Params)
	if answer.Result == nil {
		conn.Close()
		b.shared.doubt()
	}
	if err != nil {
		return nil, err
	}
	return duplex.Initialized(answer, session), nil
}

func (b *Bridge) inSession(ctx context.Context, session, method string, msg *wire.Message) (resp *http.Response, err error) {
	b.mu.Lock()
	conn := b.children[session]
	b.mu.Unlock()
	switch {
	case conn == nil || conn.Closed():
		err = duplex.ErrClosed
	case method == http.MethodDelete:
		conn.Close()
		return duplex.Deleted(), nil
	case method == http.MethodGet:
		resp, err = conn.Listen(ctx)
	default:
		resp, err = conn.Post(ctx, msg)
	}
	if errors.Is(err, duplex.ErrClosed) {
		return duplex.SessionNotFound(), nil
	}
	return resp, err
}

// start runs a child. The session of a shared one is never given out.
func (b *Bridge) start(shared bool) (session string, _ *duplex.Conn, _ error) {
	if abandoned := b.abandoned(); abandoned != nil {
		b.config.Log.Info("ending the session that has gone unused longest, to make room")
		abandoned.Close()
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.forgetEnded()
	switch {
	case b.closed:
		return "", nil, errShutDown
	case len(b.children) >= b.config.MaxChildren:
		b.config.Log.Warn("refused a session: too many processes", "max_children", b.config.MaxChildren)
		return "", nil, errFull
	}
	process, err := startChild(b.config.Command, b.env, b.config.Log)
	if err != nil {
		b.config.Log.Error("cannot start the server", "error", err)
		return "", nil, &upstream.Error{Cause: "its command could not be started (see the bridge's log)", NotSent: true}
	}
	session = rand.Text()
	b.children[session] = duplex.New(process, duplex.Options{
		Shared: shared,
		Idle:   b.config.IdleTimeout,
		Stray:  func(line []byte) { process.logLine("stdout", line) },
	})
	return session, b.children[session], nil
}

// abandoned returns the child that a full bridge can best do without, or nil.
// Many clients leave without a DELETE, and would otherwise lock everyone out until they expire.
func (b *Bridge) abandoned() (oldest *duplex.Conn) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.forgetEnded(); len(b.children) < b.config.MaxChildren {
		return nil
	}
	longest := b.config.IdleTimeout / 10
	for _, conn := range b.children {
		if unused := conn.Unused(); unused > longest {
			oldest, longest = conn, unused
		}
	}
	return oldest
}

// forgetEnded runs under the lock.
func (b *Bridge) forgetEnded() {
	for session, conn := range b.children {
		select {
		case <-conn.Done():
			delete(b.children, session)
		default:
		}
	}
}
