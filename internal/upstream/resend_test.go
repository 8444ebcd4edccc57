package upstream

import (
	"crypto/tls"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/http2"

	"github.com/toolgate/toolgate/internal/credential"
	"github.com/toolgate/toolgate/internal/egress"
	"github.com/toolgate/toolgate/internal/model"
)

func startHTTP2(t *testing.T, server *httptest.Server) *Client {
	server.EnableHTTP2 = true
	server.StartTLS()
	t.Cleanup(server.Close)
	t.Cleanup(server.CloseClientConnections)
	guard, err := egress.NewGuard("127.0.0.1")
	require.NoError(t, err)
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	client, err := NewPool(guard).Client(server.URL, model.Connection{CACertificate: string(authority)})
	require.NoError(t, err)
	return client
}

func TestEveryCallRunsOnceThoughTheServerKeepsEndingItsConnections(t *testing.T) {
	const callers, each = 16, 60
	var runs [callers * each]atomic.Int32
	client := startHTTP2(t, httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		n, _ := strconv.Atoi(string(body))
		if runs[n].Add(1); n%(2*each) == each/2 {
			w.Header().Set("Connection", "close") // becomes a GOAWAY
		}
	})))
	var calling sync.WaitGroup
	for caller := range callers {
		calling.Go(func() {
			for n := caller * each; n < (caller+1)*each; n++ {
				_, err := post(t, client, credential.Credential{}, strconv.Itoa(n))
				assert.NoError(t, err)
				assert.EqualValues(t, 1, runs[n].Load())
			}
		})
	}
	calling.Wait()
}

func TestOnlyARequestThatWasNotProcessedIsSentAgain(t *testing.T) {
	for name, c := range map[string]struct {
		answer   func(f *http2.Framer, stream uint32) error
		attempts int
	}{
		"GOAWAY before it": {func(f *http2.Framer, _ uint32) error { return f.WriteGoAway(0, http2.ErrCodeNo, nil) }, maxAttempts},
		"GOAWAY with an error before it": {
			func(f *http2.Framer, _ uint32) error { return f.WriteGoAway(0, http2.ErrCodeEnhanceYourCalm, nil) }, maxAttempts,
		},
		"REFUSED_STREAM": {func(f *http2.Framer, id uint32) error { return f.WriteRSTStream(id, http2.ErrCodeRefusedStream) }, maxAttempts},
		"PROTOCOL_ERROR": {func(f *http2.Framer, id uint32) error { return f.WriteRSTStream(id, http2.ErrCodeProtocol) }, 1},
		"GOAWAY after it, whatever it quotes": {func(f *http2.Framer, id uint32) error {
			return errors.Join(f.WriteGoAway(id, http2.ErrCodeNo, []byte("http2: client conn could not be established")), io.EOF)
		}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			var attempts atomic.Int32
			server := httptest.NewUnstartedServer(nil)
			server.Config.TLSNextProto = map[string]func(*http.Server, *tls.Conn, http.Handler){"h2": func(_ *http.Server, conn *tls.Conn, _ http.Handler) {
				_, _ = io.CopyN(io.Discard, conn, int64(len(http2.ClientPreface)))
				frames := http2.NewFramer(conn, conn)
				for err := frames.WriteSettings(); err == nil; {
					var frame http2.Frame
					frame, err = frames.ReadFrame()
					if data, ok := frame.(*http2.DataFrame); ok && string(data.Data()) == "call" {
						if attempts.Add(1) > maxAttempts {
							return // or a client that repeats without end would hang the test
						}
						err = c.answer(frames, data.StreamID)
					}
				}
			}}
			_, err := post(t, startHTTP2(t, server), credential.Credential{}, "call")
			require.Error(t, err)
			assert.EqualValues(t, c.attempts, attempts.Load())
			assert.Equal(t, c.attempts > 1, Explain(err).NotSent)
		})
	}
}

func TestARequestIsNotSentIfItsHandshakeFails(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer func() { _ = listener.Close() }()
	go func() {
		if conn, err := listener.Accept(); err == nil {
			_ = conn.Close()
		}
	}()
	_, err = post(t, newClient(t, "https://"+listener.Addr().String()), credential.Credential{}, "call")
	require.Error(t, err)
	assert.True(t, Explain(err).NotSent)
}
