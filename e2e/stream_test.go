package e2e

import (
	"bufio"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"
)

// stream is a reply that is read as it arrives.
type stream struct {
	t      testing.TB
	body   io.Closer
	blocks chan string
}

// listen sends a request whose reply must be a stream, and returns once the headers are in.
func (a *agent) listen(method, body string) *stream {
	a.t.Helper()
	resp, err := open(a.t, method, a.url(), body, a.headers()...) //nolint:bodyclose // by hangUp
	require.NoError(a.t, err)
	s := &stream{t: a.t, body: resp.Body, blocks: make(chan string, 100)}
	a.t.Cleanup(s.hangUp)
	require.Equal(a.t, http.StatusOK, resp.StatusCode)
	require.Equal(a.t, "text/event-stream", resp.Header.Get("Content-Type"))
	go func() {
		defer close(s.blocks)
		for block, lines := "", bufio.NewReader(resp.Body); ; {
			line, err := lines.ReadString('\n')
			if err != nil {
				return
			}
			if block += line; line == "\n" {
				s.blocks <- block
				block = ""
			}
		}
	}()
	return s
}

// block returns the next event or comment as it was framed, or "" once the stream has ended.
func (s *stream) block() string {
	s.t.Helper()
	select {
	case block := <-s.blocks:
		return block
	case <-time.After(patience):
		require.FailNow(s.t, "the stream is silent")
		return ""
	}
}

// next returns the next message.
func (s *stream) next() (msg rpcMessage) {
	s.t.Helper()
	for deadline := time.Now().Add(patience); ; {
		block := s.block()
		require.NotEmpty(s.t, block, "the stream ended")
		require.True(s.t, time.Now().Before(deadline), "the stream has only keep-alives")
		if data := eventData(block); data != "" {
			require.NoError(s.t, json.Unmarshal([]byte(data), &msg))
			return msg
		}
	}
}

// rest returns all that comes until the stream ends.
func (s *stream) rest() string {
	s.t.Helper()
	var rest strings.Builder
	deadline := time.Now().Add(patience)
	for block := s.block(); block != ""; block = s.block() {
		require.True(s.t, time.Now().Before(deadline), "the stream does not end")
		rest.WriteString(block)
	}
	return rest.String()
}

func (s *stream) hangUp() { _ = s.body.Close() }

// holdOpen scripts a stream that sends first and then stays quiet. The channel
// gets a value each time that the proxy closes one.
func holdOpen(first ...string) (func(http.ResponseWriter, received), chan struct{}) {
	closed := make(chan struct{}, 100)
	return func(w http.ResponseWriter, r received) {
		writeStream(w, first...)
		<-r.Context().Done()
		closed <- struct{}{}
	}, closed
}

func awaitSignal(t testing.TB, what string, signal <-chan struct{}) {
	t.Helper()
	select {
	case <-signal:
	case <-time.After(patience):
		require.FailNow(t, "timed out waiting until "+what)
	}
}

// scenarios runs subtests on one deployment, each with its own recorder and an
// agent in a session. The recorder has forgotten the scan and the handshake.
func scenarios(t *testing.T, policy string, tests map[string]func(*testing.T, *agent, *recorder)) {
	t.Parallel()
	org := newStack(t, 2).signUp(t)
	for name, test := range tests {
		t.Run(name, org.scenario(policy, test))
	}
}

func (o *tenant) scenario(policy string, test func(*testing.T, *agent, *recorder)) func(*testing.T) {
	return func(t *testing.T) {
		upstream := newRecorder(t)
		a := o.in(t).protect(upstream.URL+"/mcp", policy).newSession()
		upstream.forget()
		test(t, a, upstream)
	}
}
