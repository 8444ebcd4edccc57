package graceful

import (
	"io"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A balancer tries another worker if it cannot connect. Once it has connected and sent a call, it may not.
func TestNoRequestIsLostBetweenConnectingAndAShutdown(t *testing.T) {
	var answered, lost atomic.Int64
	for range 5 {
		server := &Server{HTTP: &http.Server{Handler: http.NotFoundHandler()}, Delay: 20 * time.Millisecond, Grace: time.Minute}
		first, stop, done := run(t, server)
		require.NoError(t, first.Close())
		var balancers sync.WaitGroup
		for range 16 {
			balancers.Go(func() {
				for {
					conn, err := net.DialTimeout("tcp", first.RemoteAddr().String(), 300*time.Millisecond)
					if err != nil {
						return
					}
					_ = conn.SetDeadline(time.Now().Add(30 * time.Second))
					_, _ = io.WriteString(conn, "POST / HTTP/1.1\r\nHost: test\r\nContent-Length: 0\r\nConnection: close\r\n\r\n")
					if reply, _ := io.ReadAll(conn); len(reply) > 0 {
						answered.Add(1)
					} else {
						lost.Add(1)
					}
					_ = conn.Close()
				}
			})
		}
		stop()
		require.NoError(t, <-done)
		balancers.Wait()
	}
	assert.Positive(t, answered.Load())
	assert.Zero(t, lost.Load())
}
