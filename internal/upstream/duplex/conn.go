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

// Options says how a connection is used.
type Options struct {
	// Shared is a connection of a stateless revision, which serves strangers to
	// each other. Only what belongs to a request reaches a client, and a hang-up cancels.
	Shared bool
	// Idle is how long the connection may go with no request and no open stream.
	Idle time.Duration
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

	mu         sync.Mutex
	closed     bool
	calls      map[int64]*call // by the id that the server sees
	lastID     int64
	listener   *queue // the GET stream, if one is open
	backlog    *queue // waits for the next stream to open
	streams    int
	lastUsed   time.Time
	lastHangUp time.Time
	idle       *time.Timer
}

// New takes over transport.
func New(transport Transport, options Options) *Conn {
	c := &Conn{
		transport: transport,
		options:   options,
		tag:       rand.Text()[:12] + ":",
		done:      make(chan struct{}),
		calls:     map[int64]*call{},
		backlog:   newQueue(maxBacklogBytes, options.Account),
		lastUsed:  time.Now(),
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

// Unused returns how long the connection has had no request and no open stream, or 0.
func (c *Conn) Unused() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed || c.streams > 0 || len(c.calls) > 0 {
		return 0
	}
	return time.Since(c.lastUsed)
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

func (c *Conn) expire() {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch left := c.options.Idle - time.Since(c.lastUsed); {
	case c.closed:
	case c.streams > 0:
		c.idle.Reset(c.options.Idle)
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
	if c.listener != nil {
		c.listener.finish(nil)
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
