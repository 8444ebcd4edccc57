package upstream

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/egress"
)

const plainReply = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"

// scripted is a server that answers each request with that request's body, byte for byte.
type scripted struct {
	t         *testing.T
	transport *inline
	url       string
	accepted  chan net.Conn
	ended     chan struct{} // gets a value when a connection closes
	requests  atomic.Int32
}

func newScripted(t *testing.T, idleTimeout time.Duration) *scripted {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	guard, err := egress.NewGuard("127.0.0.1")
	require.NoError(t, err)
	general := newTransport(guard, time.Minute, nil)
	general.IdleConnTimeout, general.MaxResponseHeaderBytes, general.MaxIdleConnsPerHost = idleTimeout, 4096, 2
	s := &scripted{
		t: t, transport: newInline(general), url: "http://" + listener.Addr().String(),
		accepted: make(chan net.Conn, 10), ended: make(chan struct{}, 10),
	}
	t.Cleanup(func() {
		s.transport.CloseIdleConnections()
		_ = listener.Close()
	})
	go func() {
		for c, err := listener.Accept(); err == nil; c, err = listener.Accept() {
			s.accepted <- c
			go s.serve(c)
		}
	}()
	return s
}

func (s *scripted) serve(c net.Conn) {
	for in, open := bufio.NewReader(c), true; open; {
		req, err := http.ReadRequest(in)
		if err != nil {
			break
		}
		script, _ := io.ReadAll(req.Body)
		s.requests.Add(1)
		reply, hangsUp := strings.CutSuffix(string(script), hangUp)
		_, _ = io.WriteString(c, reply)
		open = !hangsUp
	}
	_ = c.Close()
	s.ended <- struct{}{}
}

func (s *scripted) post(ctx context.Context, reply string) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, s.url, strings.NewReader(reply))
	require.NoError(s.t, err)
	require.True(s.t, fitsInline(req))
	return s.transport.RoundTrip(req)
}

func (s *scripted) ask(reply string) (string, error) {
	resp, err := s.post(s.t.Context(), reply)
	if err != nil {
		return "", err
	}
	defer func() { _ = resp.Body.Close() }()
	body, err := io.ReadAll(resp.Body)
	return string(body), err
}

func (s *scripted) expectOK() {
	s.t.Helper()
	body, err := s.ask(plainReply)
	require.NoError(s.t, err)
	require.Equal(s.t, "ok", body)
}

func (s *scripted) awaitClose() {
	s.t.Helper()
	select {
	case <-s.ended:
	case <-time.After(30 * time.Second):
		require.FailNow(s.t, "the connection is still open")
	}
}

const (
	hangUp = "<hang up>"
	forged = "HTTP/1.1 200 OK\r\nContent-Length: 6\r\n\r\nforged"
)

func TestAConnectionIsUsedAgainOnlyAfterACleanReply(t *testing.T) {
	const chunked = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nok\r\n"
	for name, c := range map[string]struct {
		reply, body, cause string
		reused             bool
	}{
		"with a length":           {reply: plainReply, body: "ok", reused: true},
		"in chunks":               {reply: chunked + "0\r\nTrailer: x\r\n\r\n", body: "ok", reused: true},
		"empty":                   {reply: "HTTP/1.1 202 Accepted\r\nContent-Length: 0\r\n\r\n", reused: true},
		"after interim replies":   {reply: "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\n\r\n" + plainReply, body: "ok", reused: true},
		"longer than headers may": {reply: "HTTP/1.1 200 OK\r\nContent-Length: 5000\r\n\r\n" + strings.Repeat("x", 5000), body: strings.Repeat("x", 5000), reused: true},
		"that asks to close":      {reply: "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 2\r\n\r\nok", body: "ok"},
		"that ends by closing":    {reply: "HTTP/1.0 200 OK\r\n\r\nok" + hangUp, body: "ok"},
		"with another behind it":  {reply: plainReply + forged, body: "ok"},
		"empty, but with a body":  {reply: "HTTP/1.1 204 No Content\r\n\r\n" + forged},
		"in another protocol":     {reply: "HTTP/1.1 101 Switching Protocols\r\n\r\n"},
		"missing":                 {reply: hangUp, cause: "closed the connection"},
		"cut short":               {reply: chunked + hangUp, body: "ok", cause: "closed the connection"},
		"that is not HTTP":        {reply: "SSH-2.0\r\n", cause: "not HTTP"},
		"with two lengths":        {reply: "HTTP/1.1 200 OK\r\nContent-Length: 2\r\nContent-Length: 1\r\n\r\nok", cause: "not HTTP"},
		"with endless headers":    {reply: "HTTP/1.1 200 OK\r\n" + strings.Repeat("A: b\r\n", 1000), cause: "too long"},
		"that is always interim":  {reply: strings.Repeat("HTTP/1.1 100 Continue\r\n\r\n", 200), cause: "too long"},
	} {
		t.Run("a reply "+name, func(t *testing.T) {
			s := newScripted(t, time.Hour)
			s.expectOK()
			body, err := s.ask(c.reply)
			if assert.Equal(t, c.body, body); c.cause == "" {
				require.NoError(t, err)
			} else {
				require.Error(t, err)
				assert.Contains(t, Explain(err).Cause, c.cause)
				assert.False(t, Explain(err).NotSent)
			}
			if !c.reused {
				s.awaitClose()
			}
			s.expectOK()
			assert.Equal(t, c.reused, len(s.accepted) == 1)
			assert.EqualValues(t, 3, s.requests.Load(), "nothing is sent twice")
		})
	}
}

func TestAnIdleConnectionIsDroppedOnceTheServerTouchesIt(t *testing.T) {
	for name, touch := range map[string]func(net.Conn){
		"closes it":      func(c net.Conn) { _ = c.Close() },
		"writes a reply": func(c net.Conn) { _, _ = io.WriteString(c, forged) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newScripted(t, time.Hour)
			s.expectOK()
			touch(<-s.accepted)
			s.awaitArrival()
			s.expectOK()
			assert.EqualValues(t, 2, s.requests.Load())
		})
	}
}

func TestARequestOfWhichNothingWasWrittenIsNotSent(t *testing.T) {
	s := newScripted(t, time.Hour)
	s.expectOK()
	s.idle().Conn = unwritable{s.idle().Conn.(*net.TCPConn)}
	_, err := s.ask(plainReply)
	assert.True(t, Explain(err).NotSent)
	assert.EqualValues(t, 1, s.requests.Load())
}

// unwritable is a connection that is reset just as it is used.
type unwritable struct{ *net.TCPConn }

func (unwritable) Write([]byte) (int, error) { return 0, syscall.ECONNRESET }

func (s *scripted) idle() *conn {
	s.transport.idle.mu.Lock()
	defer s.transport.idle.mu.Unlock()
	return s.transport.idle.byAddress[strings.TrimPrefix(s.url, "http://")][0]
}

// awaitArrival waits until the idle connection has something to read, and leaves it unread.
func (s *scripted) awaitArrival() {
	raw, err := s.idle().Conn.(*net.TCPConn).SyscallConn()
	require.NoError(s.t, err)
	require.NoError(s.t, raw.Read(func(fd uintptr) bool {
		_, _, err := syscall.Recvfrom(int(fd), make([]byte, 1), syscall.MSG_PEEK)
		return !errors.Is(err, syscall.EAGAIN)
	}))
}

func TestIdleConnectionsAreFewAndExpire(t *testing.T) {
	s := newScripted(t, time.Hour)
	var open []io.ReadCloser
	for range 3 {
		resp, err := s.post(t.Context(), plainReply) //nolint:bodyclose // below
		require.NoError(t, err)
		open = append(open, resp.Body)
	}
	for _, body := range open {
		_, _ = io.ReadAll(body)
		_ = body.Close()
	}
	s.awaitClose()
	assert.Equal(t, 2, s.transport.idle.count)
	s.transport.CloseIdleConnections()
	s.awaitClose()
	s.awaitClose()

	s = newScripted(t, time.Millisecond)
	s.expectOK()
	s.awaitClose()
}

func TestAnExchangeEndsWithItsContextOrItsBody(t *testing.T) {
	const stream = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
	revoked := errors.New("revoked")
	s := newScripted(t, time.Hour)

	ctx, cancel := context.WithCancelCause(t.Context())
	go func() {
		assert.Eventually(t, func() bool { return s.requests.Load() == 1 }, time.Minute, time.Millisecond)
		cancel(revoked)
	}()
	_, err := s.post(ctx, "HTTP/1.1 2") //nolint:bodyclose // there is none
	require.ErrorIs(t, err, revoked, "before the headers")
	s.awaitClose()

	ctx, cancel = context.WithCancelCause(t.Context())
	resp, err := s.post(ctx, stream)
	require.NoError(t, err)
	cancel(revoked)
	_, err = io.ReadAll(resp.Body)
	require.ErrorIs(t, err, revoked, "within the body")
	require.NoError(t, resp.Body.Close())
	s.awaitClose()

	resp, err = s.post(t.Context(), stream)
	require.NoError(t, err)
	require.NoError(t, resp.Body.Close())
	s.awaitClose()

	s.expectOK()
	_, err = s.post(ctx, plainReply) //nolint:bodyclose // there is none
	require.ErrorIs(t, err, revoked, "before it begins")
	s.expectOK()
	assert.EqualValues(t, 5, s.requests.Load())
}

func TestAHeaderThatCouldSplitARequestIsRefused(t *testing.T) {
	s := newScripted(t, time.Hour)
	req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, s.url, strings.NewReader(plainReply))
	require.NoError(t, err)
	req.Header.Set("Authorization", "Bearer a\r\nb")
	_, err = s.transport.RoundTrip(req) //nolint:bodyclose // there is none
	require.Error(t, err)
	assert.Empty(t, s.accepted)
}
