package upstream

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"io"
	"math"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/net/http/httpguts"
)

// maxInlineBody fits a socket's buffer, so that writing never waits for a server that has answered early.
const maxInlineBody = 8 << 10

// inline is a transport that makes a short POST without TLS on the caller's own
// goroutine. http.Transport hands each request to two more, which costs as much as
// the round trip to a server nearby. All else goes to general, whose settings hold for both.
type inline struct {
	general *http.Transport
	idle    idleConns
}

func newInline(general *http.Transport) *inline {
	return &inline{general: general, idle: idleConns{
		timeout: general.IdleConnTimeout, most: general.MaxIdleConns, mostPerAddress: general.MaxIdleConnsPerHost,
	}}
}

// conn carries one exchange at a time.
type conn struct {
	net.Conn
	address string
	request bytes.Buffer
	limit   io.LimitedReader // of what in may still read
	in      *bufio.Reader
	expiry  *time.Timer // runs while it is idle
}

func (t *inline) CloseIdleConnections() {
	t.general.CloseIdleConnections()
	t.idle.closeAll()
}

// RoundTrip never repeats a request that it makes itself.
func (t *inline) RoundTrip(req *http.Request) (*http.Response, error) {
	if !fitsInline(req) {
		return t.general.RoundTrip(req)
	}
	ctx := req.Context()
	c, err := t.connect(ctx, req)
	if err != nil {
		_ = req.Body.Close()
		return nil, err
	}
	body := &inlineBody{conn: c, idle: &t.idle, ctx: ctx, unwatch: context.AfterFunc(ctx, func() { _ = c.Close() })}
	resp, err := c.exchange(req, t.general.MaxResponseHeaderBytes)
	if err != nil {
		body.finish(false)
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	body.from, body.keepsAlive = resp.Body, !resp.Close && resp.StatusCode != http.StatusSwitchingProtocols
	if resp.Body == http.NoBody {
		body.finish(body.keepsAlive)
	} else {
		resp.Body = body
	}
	return resp, nil
}

// fitsInline also leaves a malformed header to http.Transport, which refuses it.
func fitsInline(req *http.Request) bool {
	if req.URL.Scheme != "http" || req.Method != http.MethodPost || req.ContentLength < 1 || req.ContentLength > maxInlineBody {
		return false
	}
	for name, values := range req.Header {
		for _, value := range values {
			if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
				return false
			}
		}
	}
	return true
}

func (t *inline) connect(ctx context.Context, req *http.Request) (*conn, error) {
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	if c := t.idle.take(req.URL.Host); c != nil {
		return c, nil
	}
	address, err := httpguts.PunycodeHostPort(net.JoinHostPort(req.URL.Hostname(), cmp.Or(req.URL.Port(), "80")))
	if err != nil {
		return nil, err
	}
	socket, err := t.general.DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	c := &conn{Conn: socket, address: req.URL.Host, limit: io.LimitedReader{R: socket}}
	c.in = bufio.NewReader(&c.limit)
	return c, nil
}

func (c *conn) exchange(req *http.Request, maxHeaderBytes int64) (*http.Response, error) {
	c.request.Reset()
	if err := req.Write(&c.request); err != nil {
		return nil, err
	}
	if written, err := c.Write(c.request.Bytes()); err != nil {
		return nil, &Error{Cause: cause(err), NotSent: written == 0}
	}
	for c.limit.N = maxHeaderBytes; ; {
		resp, err := http.ReadResponse(c.in, req)
		switch {
		case err != nil && c.limit.N == 0:
			return nil, &Error{Cause: "the headers of its reply are too long"}
		case err != nil:
			return nil, err
		case resp.StatusCode/100 != 1 || resp.StatusCode == http.StatusSwitchingProtocols:
			c.limit.N = math.MaxInt64
			return resp, nil
		}
	}
}

// inlineBody holds a connection until the reply has ended.
type inlineBody struct {
	from       io.Reader
	conn       *conn
	idle       *idleConns
	keepsAlive bool
	ctx        context.Context
	unwatch    func() bool
	finished   atomic.Bool
}

func (b *inlineBody) Read(into []byte) (int, error) {
	n, err := b.from.Read(into)
	if err == nil {
		return n, nil
	}
	ended := err == io.EOF //nolint:errorlint // a reader returns it bare
	if b.finish(ended && b.keepsAlive); !ended {
		err = cmp.Or(context.Cause(b.ctx), err)
	}
	return n, err
}

// Close does not read on to the end of the reply, since a stream may have none.
func (b *inlineBody) Close() error {
	b.finish(false)
	return nil
}

func (b *inlineBody) finish(reusable bool) {
	if b.finished.Swap(true) {
		return
	}
	// Bytes beyond the reply would pass for the answer to the next call, which may be another organisation's.
	if !b.unwatch() || !reusable || b.conn.in.Buffered() > 0 || !b.idle.put(b.conn) {
		_ = b.conn.Close()
	}
}
