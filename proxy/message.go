package proxy

import (
	"net/http"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/wire"
)

// message is what a client sent. A GET or a DELETE has only its method and headers.
type message struct {
	wire.Message
	httpMethod string
	header     http.Header
	callID     uuid.UUID // names a POST in the audit log
	received   time.Time // when its body had been read and parsed
}

func (m message) isToolCall() bool { return m.Method == wire.MethodToolsCall }

func (m message) asksForList() bool { return wire.Fold(m.Method) == wire.MethodToolsList }

// mayGetList reports whether a tool list is to be expected in the reply. A resumed stream may bring the answer to any request.
func (m message) mayGetList() bool { return m.asksForList() || m.httpMethod == http.MethodGet }

// listens reports whether the request opens a stream with no end of its own.
func (m message) listens() bool {
	return m.httpMethod == http.MethodGet || m.Method == wire.MethodListen
}

// replyID is nil unless the client awaits an answer: the id of its response is the server's own.
func (m message) replyID() jsontext.Value {
	if m.Method == "" {
		return nil
	}
	return m.ID
}
