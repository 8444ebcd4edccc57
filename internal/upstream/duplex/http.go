package duplex

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/wire"
)

const keepAliveInterval = 15 * time.Second

// The errors that the stateless revisions send under HTTP 400.
const (
	codeMissingCapability = -32021
	// CodeUnsupportedVersion comes with the revisions that the server does speak.
	CodeUnsupportedVersion = -32022
)

// JSON is a reply of one message.
func JSON(status int, message []byte) *http.Response {
	return whole(status, wire.TypeJSON, message)
}

// Refusal is a reply of one JSON-RPC error. id may be nil.
func Refusal(status int, id jsontext.Value, err *wire.Error) *http.Response {
	return JSON(status, err.Reply(id))
}

// Accepted is the reply to a notification or an answer.
func Accepted() *http.Response { return text(http.StatusAccepted, "") }

// Deleted is the reply to a DELETE.
func Deleted() *http.Response { return text(http.StatusNoContent, "") }

// SessionRequired is plain text, on which a client of both eras falls back to initialize.
func SessionRequired() *http.Response {
	return text(http.StatusBadRequest, "This request needs a session. Send initialize to start one.")
}

// SessionNotFound makes a client start a new session.
func SessionNotFound() *http.Response {
	return text(http.StatusNotFound, "Session not found. Send initialize to start a new one.")
}

// Initialized is the reply to initialize. It names session only if the server accepted.
func Initialized(answer wire.ServerMessage, session string) *http.Response {
	resp := JSON(http.StatusOK, answer.Envelope.Bytes())
	if answer.Result != nil {
		resp.Header.Set(wire.HeaderSession, session)
	}
	return resp
}

func text(status int, body string) *http.Response {
	return whole(status, "text/plain; charset=utf-8", []byte(body))
}

func whole(status int, contentType string, body []byte) *http.Response {
	resp := &http.Response{StatusCode: status, Header: http.Header{}, Body: io.NopCloser(bytes.NewReader(body)), ContentLength: int64(len(body))}
	if len(body) > 0 {
		resp.Header.Set("Content-Type", contentType)
	}
	return resp
}

// statusOf is 200 except where the stateless revisions give an error its own status.
func (c *Conn) statusOf(answer []byte) int {
	if c.options.Sharing != Stateless {
		return http.StatusOK
	}
	envelope, _ := wire.ParseObject(answer)
	switch ErrorCode(envelope) {
	case wire.CodeMethodNotFound:
		return http.StatusNotFound
	case wire.CodeHeaderMismatch, codeMissingCapability, CodeUnsupportedVersion:
		return http.StatusBadRequest
	}
	return http.StatusOK
}

// ErrorCode returns the code of a JSON-RPC error, or 0.
func ErrorCode(envelope wire.Object) int {
	code, _ := strconv.Atoi(string(envelope.Child("error").Get("code")))
	return code
}

func stream(ctx context.Context, from *queue, release func()) *http.Response {
	return &http.Response{
		StatusCode:    http.StatusOK,
		Header:        http.Header{"Content-Type": {wire.TypeStream}},
		Body:          &eventBody{ctx: ctx, from: from, release: release},
		ContentLength: -1,
	}
}

// eventBody reads a queue as server-sent events.
type eventBody struct {
	ctx     context.Context
	from    *queue
	release func()
	unread  []byte
}

func (b *eventBody) Read(into []byte) (int, error) {
	for len(b.unread) == 0 {
		if err := b.ctx.Err(); err != nil {
			return 0, err
		}
		switch message, open := b.from.pop(); {
		case message != nil:
			b.unread = wire.MessageEvent(message).Append(nil)
		case !open:
			return 0, io.EOF
		default:
			b.wait()
		}
	}
	n := copy(into, b.unread)
	b.unread = b.unread[n:]
	return n, nil
}

func (b *eventBody) wait() {
	select {
	case <-b.from.ready:
	case <-b.ctx.Done():
	case <-time.After(keepAliveInterval):
		b.unread = wire.Event{}.Append(nil)
	}
}

func (b *eventBody) Close() error {
	b.release()
	return nil
}
