package duplex

import (
	"context"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/wire"
)

// pipe is a transport whose other end is the test.
type pipe struct {
	sent, said chan string
	closed     chan struct{}
}

func (p *pipe) Send(_ context.Context, message []byte) error {
	p.sent <- string(message)
	return nil
}

func (p *pipe) Receive() ([]byte, error) {
	select {
	case message := <-p.said:
		return []byte(message), nil
	case <-p.closed:
		return nil, io.EOF
	}
}

func (p *pipe) Close() { close(p.closed) }

func inBubble(t *testing.T, sharing Sharing, test func(*testing.T, *Conn, *pipe)) {
	synctest.Test(t, func(t *testing.T) {
		server := &pipe{make(chan string, 2*maxCalls), make(chan string), make(chan struct{})}
		conn := New(server, Options{Sharing: sharing, Idle: time.Hour, Reconnect: time.Minute})
		defer conn.Close()
		test(t, conn, server)
	})
}

func post(t *testing.T, conn *Conn, meta string) (io.ReadCloser, error) {
	msg, invalid := wire.Parse([]byte(`{"jsonrpc":"2.0","id":"x","method":"ping","params":{"_meta":{` + meta + `}}}`))
	require.Nil(t, invalid)
	resp, err := conn.Post(t.Context(), &msg)
	if err != nil {
		return nil, err
	}
	return resp.Body, nil
}

func begin(t *testing.T, conn *Conn, meta string) io.ReadCloser {
	body, err := post(t, conn, meta)
	require.NoError(t, err)
	return body
}

func readAll(t *testing.T, body io.Reader) string {
	data, err := io.ReadAll(body)
	require.NoError(t, err)
	return string(data)
}

func TestASlowReaderLosesOnlyItsOwnNotifications(t *testing.T) {
	inBubble(t, Exclusive, func(t *testing.T, conn *Conn, server *pipe) {
		slow, quick := begin(t, conn, `"progressToken":0`), begin(t, conn, "")
		for range 40 {
			server.said <- `{"method":"notifications/progress","params":{"progressToken":1,"message":"` + strings.Repeat("x", 1<<20) + `"}}`
		}
		server.said <- `{"id":1,"result":"slow"}`
		server.said <- `{"id":2,"result":"quick"}`
		assert.Equal(t, "event: message\ndata: {\"id\":\"x\",\"result\":\"quick\"}\n\n", readAll(t, quick))
		kept := readAll(t, slow)
		assert.Equal(t, maxStreamBytes>>20, strings.Count(kept, wire.MethodProgress))
		assert.Contains(t, kept[len(kept)-40:], `{"id":"x","result":"slow"}`)
	})
}

func TestCallsAreCappedAndAbandonedOnesMakeRoom(t *testing.T) {
	inBubble(t, Exclusive, func(t *testing.T, conn *Conn, _ *pipe) {
		first := begin(t, conn, "")
		for range maxCalls - 1 {
			begin(t, conn, "")
		}
		_, err := post(t, conn, "")
		require.ErrorIs(t, err, errBusy)
		require.NoError(t, first.Close())
		begin(t, conn, "")
	})
}

func TestOnlyAnUnusedConnectionExpires(t *testing.T) {
	inBubble(t, Exclusive, func(t *testing.T, conn *Conn, _ *pipe) {
		call := begin(t, conn, "")
		time.Sleep(5 * time.Hour)
		require.NoError(t, call.Close())
		time.Sleep(59 * time.Minute)
		assert.False(t, conn.Closed())
		time.Sleep(2 * time.Minute)
		_, err := post(t, conn, "")
		assert.ErrorIs(t, err, ErrClosed)
	})
}

func TestASharedConnectionLogsOnlyToALoneCall(t *testing.T) {
	inBubble(t, Stateless, func(t *testing.T, conn *Conn, server *pipe) {
		const wantsLogs = `"` + metaLogLevel + `":"info"`
		first := begin(t, conn, wantsLogs)
		server.said <- `{"method":"notifications/message","params":{"data":"alone"}}`
		synctest.Wait()
		second := begin(t, conn, wantsLogs)
		server.said <- `{"method":"notifications/message","params":{"data":"whose"}}`
		server.said <- `{"id":1,"result":{}}`
		server.said <- `{"id":2,"result":{}}`
		ofFirst := readAll(t, first)
		assert.Contains(t, ofFirst, "alone")
		assert.NotContains(t, ofFirst+readAll(t, second), "whose")
	})
}

func TestAMisspeltProgressTokenIsRefused(t *testing.T) {
	inBubble(t, Stateless, func(t *testing.T, conn *Conn, server *pipe) {
		reply := begin(t, conn, `"ProgressToken":1`)
		require.Empty(t, server.sent)
		assert.Contains(t, readAll(t, reply), "must be spelled")
	})
}
