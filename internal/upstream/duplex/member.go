package duplex

import (
	"context"
	"net/http"

	"github.com/toolgate/toolgate/internal/wire"
)

// Member is one session's part of a shared connection. It can cancel only its own requests.
type Member struct {
	conn    *Conn
	session string
}

// Member returns the part that belongs to session, which must not be empty.
func (c *Conn) Member(session string) Member { return Member{c, session} }

// Post is [Conn.Post]. Of notifications, only a cancellation reaches the server.
func (m Member) Post(ctx context.Context, msg *wire.Message) (*http.Response, error) {
	switch {
	case msg.IsRequest():
		return m.conn.request(ctx, m.session, msg)
	case msg.Method == wire.MethodCancelled:
		envelope, _ := wire.ParseObject(msg.Raw) // wire.Parse has accepted it
		if err := m.conn.cancel(ctx, m.session, envelope, msg.Params.Get("requestId")); err != nil {
			return nil, err
		}
	}
	return Accepted(), nil
}

// Listen is [Conn.Listen]. The stream carries only the news that one of the server's lists has changed.
func (m Member) Listen(ctx context.Context) (*http.Response, error) {
	return m.conn.listen(ctx, m.session)
}

// Leave ends the session's stream, and cancels its requests.
func (m Member) Leave() {
	c := m.conn
	c.mu.Lock()
	defer c.mu.Unlock()
	if listener := c.listeners[m.session]; listener != nil {
		listener.finish(nil)
	}
	for _, open := range c.calls {
		if open.session == m.session {
			c.fail(open, errCancelled)
			go c.withdraw(open)
		}
	}
}

// broadcast tells every member that a list has changed, and leaves out whatever else the message says.
func (c *Conn) broadcast(method string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, listener := range c.listeners {
		listener.push(wire.Request(nil, method, nil))
	}
}
