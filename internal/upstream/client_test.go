package upstream

import (
	"bufio"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/credential"
	"github.com/toolgate/toolgate/internal/egress"
	"github.com/toolgate/toolgate/internal/model"
)

const (
	plainReply = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"
	hangUp     = "<hang up>"
)

func newClient(t *testing.T, address string) *Client {
	guard, err := egress.NewGuard("127.0.0.1")
	require.NoError(t, err)
	pool := NewPool(guard)
	t.Cleanup(pool.Close)
	client, err := pool.Client(address, model.Connection{})
	require.NoError(t, err)
	return client
}

func post(t *testing.T, client *Client, secret credential.Credential, body string) (string, error) {
	resp, err := client.Do(t.Context(), Request{Method: http.MethodPost, Header: http.Header{}, Body: []byte(body), Credential: secret})
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	return string(reply), err
}

// scripted starts a server whose whole reply to a request is that request's body.
func scripted(t *testing.T) (*Client, *atomic.Int32) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	var requests atomic.Int32
	serve := func(conn net.Conn) {
		defer func() { _ = conn.Close() }()
		for in, hangsUp := bufio.NewReader(conn), false; !hangsUp; {
			req, err := http.ReadRequest(in)
			if err != nil {
				return
			}
			script, _ := io.ReadAll(req.Body)
			requests.Add(1)
			var reply string
			reply, hangsUp = strings.CutSuffix(string(script), hangUp)
			_, _ = io.WriteString(conn, reply)
		}
	}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go serve(conn)
		}
	}()
	return newClient(t, "http://"+listener.Addr().String()), &requests
}

func TestARequestThatMayHaveRunIsNeverSentAgain(t *testing.T) {
	for name, c := range map[string]struct{ reply, cause string }{
		"missing":              {hangUp, "closed the connection"},
		"cut short":            {"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nok\r\n" + hangUp, "closed the connection"},
		"that is not HTTP":     {"SSH-2.0\r\n", "not HTTP"},
		"with two lengths":     {"HTTP/1.1 200 OK\r\nContent-Length: 2\r\nContent-Length: 1\r\n\r\nok", "not HTTP"},
		"with endless headers": {"HTTP/1.1 200 OK\r\n" + strings.Repeat("A: b\r\n", 20_000), "not HTTP"},
	} {
		t.Run("a reply "+name, func(t *testing.T) {
			client, requests := scripted(t)
			_, err := post(t, client, credential.Credential{}, plainReply) // Go repeats requests only on a connection that was used before
			require.NoError(t, err)
			_, err = post(t, client, credential.Credential{}, c.reply)
			require.Error(t, err)
			assert.Contains(t, Explain(err).Cause, c.cause)
			assert.False(t, Explain(err).NotSent)
			assert.EqualValues(t, 2, requests.Load())
		})
	}
}

func TestEachRequestCarriesOnlyItsOwnCredential(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.URL.Path == "/mcp" {
			http.Redirect(w, req, "/mcp/?moved=1", http.StatusTemporaryRedirect)
			return
		}
		_, _ = io.WriteString(w, req.Header.Get("X-Key")+" "+req.URL.RawQuery)
	}))
	defer server.Close()
	client := newClient(t, server.URL+"/mcp")
	for _, c := range []struct {
		stored model.Credentials
		want   string
	}{
		{model.Credentials{Headers: map[string]string{"x-key": "first"}, Query: "key=1"}, "first moved=1&key=1"},
		{model.Credentials{Query: "key=2"}, " moved=1&key=2"},
		{model.Credentials{}, " moved=1"},
	} {
		seen, err := post(t, client, credential.New(c.stored, nil), "{}")
		require.NoError(t, err)
		assert.Equal(t, c.want, seen)
	}
}

func TestARequestWithNoTokenIsNotSent(t *testing.T) {
	client, requests := scripted(t)
	_, err := post(t, client, credential.New(model.Credentials{}, credential.Lapsed(errors.New("it was disconnected"))), plainReply)
	assert.Equal(t, &Error{Cause: "it was disconnected", NotSent: true}, err)
	assert.Zero(t, requests.Load())
}
