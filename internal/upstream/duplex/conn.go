// Package duplex presents a two-way message connection, such as a child's
// standard streams or an HTTP+SSE session, as Streamable HTTP.
//
// Every id and progress token is replaced on its way in and restored on its way
// out, so equal ones cannot cross; the rest of a message keeps its bytes.
// Reading from the server never waits for a client. When the connection dies,
// each waiting call gets an error under its own id, and none is repeated.
package duplex

import (
	"context"
	"crypto/rand"
	"sync"
	"time"

	"github.com/toolgate/toolgate/internal/upstream"
	"github.com/toolgate/toolgate/internal/wire"
	"github.com/toolgate/toolgate/internal/worker/quota"
)

// ErrClosed means that the connection had ended before a message was sent.
var ErrClosed = &upstream.Error{Cause: "its connection has ended", NotSent: true}

// Transport carries whole messages. Its errors are those of upstream.Explain.
type Transport interface {
	// Send may be called from several goroutines at once.
	Send(ctx context.Context, message []byte) error
	// Receive returns the next message, which is the caller's to keep. Any error is final.
	Receive() ([]byte, error)
	// Close interrupts Send and Receive, and returns once all is released. It is called once.
	Close()
}

// Sharing says whom a connection serves. On a shared one, only what belongs to a request reaches a client.
type Sharing int

// The ways to use a connection.
const (
	Exclusive Sharing = iota // one session
	Sessions                 // many sessions, each through its Member
	Stateless                // requests of a stateless revision, for which a hang-up cancels
)

// Options says how a connection is used.
type Options struct {
	Sharing Sharing
	// Idle is how long the connection may go with no request and no open stream.
	Idle time.Duration
	// Reconnect, if set, takes the place of Idle when the last that was heard of the client is the end of its GET stream.
	Reconnect time.Duration
	// Stray, if set, gets what the server wrote that is not JSON-RPC.
	Stray func(line []byte)
	// Elsewhere, if set, is offered a message for which no stream is open here.
	Elsewhere func(message []byte) (taken bool)
	// Account, if set, is charged for the messages that wait for a client.
	Account *quota.Account
}

// Conn is one connection to a server.
type Conn struct {
	transport Transport
	options   Options
	tag       string // marks the server's own ids as this connection's
	done      chan struct{}

	mu          sync.Mutex
	closed      bool
	calls       map[int64]*call // by the id that the server sees
	lastID      int64
	listeners   map[string]*queue // the open GET streams by session, which is empty unless it is a Member's
	backlog     *queue            // waits for the next stream to open
	streams     int
	lastUsed    time.Time
	lastRequest time.Time // lastUsed, leaving out GET streams
	lastHangUp  time.Time
	leftAt      time.Time // when the GET stream ended; zero if the client has been heard since
	idle        *time.Timer
}

// New takes over transport.
func New(transport Transport, options Options) *Conn {
	c := &Conn{
		transport:   transport,
		options:     options,
		tag:         rand.Text()[:12] + ":",
		done:        make(chan struct{}),
		calls:       map[int64]*call{},
		listeners:   map[string]*queue{},
		backlog:     newQueue(maxBacklogBytes, options.Account),
		lastUsed:    time.Now(),
		lastRequest: time.Now(),
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.idle = time.AfterFunc(options.Idle, c.expire)
	go c.read()
	return c
}

// Done is closed once the connection has ended and its transport is released.
func (c *Conn) Done() <-chan struct{} { return c.done }

// Closed reports whether the connection has stopped taking messages.
func (c *Conn) Closed() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.closed
}

// Close ends the connection, and waits until it is Done.
func (c *Conn) Close() {
	c.end("the session was closed")
	<-c.done
}

// Use is how a connection is being used.
type Use struct {
	Idle      time.Duration // since its client's last request ended; zero while one is in flight
	Listening bool          // a GET stream is open
}

// Use says how the connection is being used.
func (c *Conn) Use() Use {
	c.mu.Lock()
	defer c.mu.Unlock()
	use := Use{Listening: len(c.listeners) > 0}
	if len(c.calls) == 0 && c.streams <= len(c.listeners) {
		use.Idle = time.Since(c.lastRequest)
	}
	return use
}

func (c *Conn) read() {
	for {
		message, err := c.transport.Receive()
		if err != nil {
			c.end(upstream.Explain(err).Cause)
			return
		}
		c.route(message)
	}
}

// heard notes a message from the client, or the end of its request. It runs under the lock.
func (c *Conn) heard() {
	c.lastUsed, c.lastRequest = time.Now(), time.Now()
}

// awaitReconnect starts the shorter wait of Options.Reconnect. It runs under the lock.
func (c *Conn) awaitReconnect() {
	if c.options.Reconnect > 0 && !c.closed {
		c.leftAt = time.Now()
		c.idle.Reset(c.options.Reconnect)
	}
}

func (c *Conn) expire() {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch left := c.options.Idle - time.Since(c.lastUsed); {
	case c.closed:
	case c.streams > 0:
		c.leftAt = time.Time{}
		c.idle.Reset(c.options.Idle)
	case !c.leftAt.IsZero() && len(c.calls) == 0 && time.Since(c.leftAt) >= c.options.Reconnect:
		c.endLocked("its client has left")
	case left > 0:
		c.idle.Reset(left)
	default:
		c.endLocked("the session was idle")
	}
}

func (c *Conn) end(cause string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.endLocked(cause)
}

func (c *Conn) endLocked(cause string) {
	if c.closed {
		return
	}
	c.closed = true
	c.idle.Stop()
	c.backlog.discard()
	for _, waiting := range c.calls {
		c.fail(waiting, interrupted(cause))
	}
	for _, listener := range c.listeners {
		listener.finish(nil)
	}
	go func() {
		defer close(c.done)
		c.transport.Close()
	}()
}

func interrupted(cause string) *wire.Error {
	return &wire.Error{
		Code:    wire.CodeInternal,
		Message: "The server did not answer: " + cause + ". The request may have run, and was not repeated.",
	}
}
