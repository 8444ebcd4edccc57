package graceful

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func run(t *testing.T, server *Server) (conn net.Conn, stop func(), done <-chan error) {
	listener, err := Listen(t.Context(), "127.0.0.1:0")
	require.NoError(t, err)
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error, 1)
	go func() { ended <- server.Run(ctx, listener) }()
	conn, err = net.Dial("tcp", listener.Addr().String())
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return conn, stop, ended
}

// post reports whether the server asks for the connection to be closed.
func post(t *testing.T, conn net.Conn) (closes bool) {
	_, err := io.WriteString(conn, "POST / HTTP/1.1\r\nHost: test\r\nContent-Length: 0\r\n\r\n")
	require.NoError(t, err)
	resp, err := http.ReadResponse(bufio.NewReader(conn), nil)
	require.NoError(t, err)
	require.NoError(t, resp.Body.Close())
	return resp.Close
}

func TestAnIdleConnectionIsLeftForTheBalancerToClose(t *testing.T) {
	server := &Server{HTTP: &http.Server{Handler: http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})}, Delay: time.Millisecond, Grace: time.Minute}
	closed := make(chan struct{})
	server.RegisterOnShutdown(func() { close(closed) })
	conn, stop, done := run(t, server)
	assert.False(t, post(t, conn))

	stop()
	<-closed
	assert.Never(t, func() bool { return len(done) > 0 }, 100*time.Millisecond, pollInterval)
	assert.True(t, post(t, conn))
	assert.NoError(t, <-done)
}

func TestARequestThatOutlastsTheGraceIsCutOff(t *testing.T) {
	endless := func(w http.ResponseWriter, req *http.Request) {
		_ = http.NewResponseController(w).Flush()
		<-req.Context().Done()
	}
	conn, stop, done := run(t, &Server{HTTP: &http.Server{Handler: http.HandlerFunc(endless)}, Grace: time.Millisecond})
	_, err := io.WriteString(conn, "GET / HTTP/1.1\r\nHost: test\r\n\r\n")
	require.NoError(t, err)
	_, err = conn.Read(make([]byte, 1))
	require.NoError(t, err)
	stop()
	assert.ErrorIs(t, <-done, ErrCutOff)
}
