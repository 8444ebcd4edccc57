package duplex

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/wire"
)

func TestAnUnreadableAnswerEndsItsCallAlone(t *testing.T) {
	for _, answer := range []string{
		`{"jsonrpc":"2.0","id":1,"result":{"low":-Infinity}}`,
		`{"result":{"id":2,"text":"\"id\":2 }","n":NaN},"jsonrpc":"2.0", "id" : "1"}`,
		`{"jsonrpc":"2.0","id":1,"result":{},"result":{}}`,
		`{"jsonrpc":"2.0","id":1,"result":{"content":[],"content":[]}}`,
		`{"jsonrpc":"2.0","id":1,"Result":{}}`,
		`{"jsonrpc":"2.0","id":1,"result":{"text":"cut sh`,
		`{"jsonrpc":"2.0","id":1,"result":{"path":"C:\users"}}`,
		`{"jsonrpc":"2.0","id":1}`,
	} {
		inBubble(t, Exclusive, func(t *testing.T, conn *Conn, server *pipe) {
			first, second := begin(t, conn, ""), begin(t, conn, "")
			server.said <- answer
			server.said <- `{"id":2,"result":"fine"}`
			assert.Contains(t, readAll(t, first), `"id":"x","error":{"code":-32603,"message":"The server's answer is not well-formed`, answer)
			assert.Contains(t, readAll(t, second), `"result":"fine"`, answer)
		})
	}
}

func TestALogLineEndsNoCall(t *testing.T) {
	inBubble(t, Exclusive, func(t *testing.T, conn *Conn, server *pipe) {
		call := begin(t, conn, "")
		for _, line := range []string{
			`Server ready`, `{`, `{"id":`, `sending {"jsonrpc":"2.0","id":1,"result":{}}`, `{'jsonrpc': '2.0', 'id': 1, 'result': {}}`,
			`{"level":"info","id":1,"load":NaN}`, `{"jsonrpc":"2.0","method":"notifications/progress","params":{"id":1,"total":NaN}}`,
			`{"jsonrpc":"2.0","id":null,"error":{"code":-32600}}`,
		} {
			server.said <- line
		}
		server.said <- "{\"id\":1,\"result\":\"caf\xe9\"}"
		assert.Equal(t, "event: message\ndata: {\"id\":\"x\",\"result\":\"caf\uFFFD\"}\n\n", readAll(t, call))
	})
}

func TestAnUnreadableRequestIsRefused(t *testing.T) {
	inBubble(t, Exclusive, func(t *testing.T, _ *Conn, server *pipe) {
		server.said <- `{"jsonrpc":"2.0","id":"s","method":"sampling/createMessage","params":{"temperature":NaN}}`
		assert.Contains(t, <-server.sent, `"id":"s","error":{"code":-32700`)
	})
}

func TestAPingThatNoClientCanReadIsAnswered(t *testing.T) {
	for _, sharing := range []Sharing{Exclusive, Sessions, Stateless} {
		inBubble(t, sharing, func(t *testing.T, _ *Conn, server *pipe) {
			server.said <- `{"jsonrpc":"2.0","id":7,"method":"ping"}`
			synctest.Wait()
			require.Len(t, server.sent, 1)
			assert.JSONEq(t, `{"jsonrpc":"2.0","id":7,"result":{}}`, <-server.sent)
		})
	}
}

func TestAHandshakeMayBeRefusedUnderANullID(t *testing.T) {
	inBubble(t, Exclusive, func(t *testing.T, conn *Conn, server *pipe) {
		go func() {
			<-server.sent
			server.said <- `{"jsonrpc":"2.0","id":null,"error":{"code":-32600}}`
		}()
		answer, err := conn.Call(t.Context(), jsontext.Value("5"), wire.MethodInitialize, nil)
		require.NoError(t, err)
		assert.JSONEq(t, `{"jsonrpc":"2.0","id":5,"error":{"code":-32600}}`, string(answer.Envelope.Bytes()))
	})
}

func TestACancellationSparesOtherCallsWithItsID(t *testing.T) {
	inBubble(t, Exclusive, func(t *testing.T, conn *Conn, server *pipe) {
		_, timedOut, _ := begin(t, conn, ""), begin(t, conn, ""), begin(t, conn, "")
		require.NoError(t, timedOut.Close())
		for range 3 {
			<-server.sent
		}
		cancel, _ := wire.Parse([]byte(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":"x"}}`))
		for _, meant := range []string{"2", "1", "3"} {
			require.NoError(t, conn.Tell(t.Context(), &cancel))
			require.Len(t, server.sent, 1)
			assert.Contains(t, <-server.sent, `"requestId":`+meant)
		}
	})
}

func TestAConnectionEndsSoonAfterItsClientLeaves(t *testing.T) {
	inBubble(t, Exclusive, func(t *testing.T, conn *Conn, server *pipe) {
		dropStream := func() {
			stream, err := conn.Listen(t.Context())
			require.NoError(t, err)
			time.Sleep(10 * time.Minute)
			require.NoError(t, stream.Body.Close())
			time.Sleep(59 * time.Second)
		}
		dropStream()
		dropStream()
		call := begin(t, conn, "")
		server.said <- `{"id":1,"result":{}}`
		require.NoError(t, call.Close())
		time.Sleep(30 * time.Minute)
		require.False(t, conn.Closed(), "the client came back")

		dropStream()
		time.Sleep(2 * time.Second)
		assert.True(t, conn.Closed())
	})
}
