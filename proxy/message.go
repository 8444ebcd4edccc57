package proxy

import (
	"cmp"
	"net/http"
	"strings"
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
	read       string    // the kind of read that it is, if it is one
	callID     uuid.UUID // names a POST in the audit log
	received   time.Time // when its body had been read and parsed
}

func (m message) isToolCall() bool { return m.Method == wire.MethodToolsCall }

// isCall reports whether it is decided by rules, counted and recorded: a tool call, or a read of a resource or a prompt.
func (m message) isCall() bool { return m.isToolCall() || m.read != "" }

// subject is what a call is called, in a refusal or an approval.
func (m message) subject() string { return cmp.Or(m.Tool, m.read) }

func (m message) isStateless() bool {
	return m.IsStateless() || m.header.Get(wire.HeaderVersion) >= wire.StatelessVersion
}

func (m message) aboutTasks() bool {
	return !m.isToolCall() && strings.HasPrefix(wire.Fold(m.Method), wire.MethodTasksPrefix)
}

// takesToolResult is false for a call whose client expects something else, such as a task, and would fail to read one.
func (m message) takesToolResult() bool { return m.isToolCall() && m.Params.Get("task").Kind() != '{' }

// refusalStatus is that of a JSON-RPC error. Only the status tells the sender of a notification or an answer.
func (m message) refusalStatus() int {
	if m.IsRequest() {
		return http.StatusOK
	}
	return http.StatusForbidden
}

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

// withTraceContext returns the message with W3C trace context in its _meta, which any transport carries, and in its headers.
func (m message) withTraceContext(fields map[string]string) message {
	if len(fields) == 0 {
		return m
	}
	meta := m.Meta()
	m.header = m.header.Clone()
	m.header.Del("Tracestate") // it may belong to another trace
	for name, value := range fields {
		meta = meta.With(name, wire.Quote(value))
		m.header.Set(name, value)
	}
	// A second _meta in another letter case would give the message two readings.
	if m.Params.CheckSpelling("_meta") == nil && meta.CheckSpelling("traceparent", "tracestate") == nil {
		m.Message = m.WithParams(m.Params.With("_meta", meta.Bytes()))
	}
	return m
}

// describeRead has what a read names recorded, and shown to an approver, as a tool call's arguments are.
func (m *message) describeRead() {
	if m.read != "" {
		m.Arguments = m.Params.Without("_meta").Without("requestState").Without("inputResponses").Bytes()
	}
}

func (m message) withParams(params wire.Object) message {
	m.Message = m.WithParams(params)
	m.describeRead()
	return m
}
