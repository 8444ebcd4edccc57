package wire

import (
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// JSON-RPC's error codes, and those that MCP adds.
const (
	CodeParse          = -32700
	CodeInvalidRequest = -32600
	CodeMethodNotFound = -32601
	CodeInvalidParams  = -32602
	CodeInternal       = -32603
	CodeHeaderMismatch = -32020

	// CodeRefused is Toolgate's own, for a refusal that cannot be a tool result. It is outside the range that JSON-RPC reserves.
	CodeRefused = -31000
)

// Error is a JSON-RPC error.
type Error struct {
	Code    int            `json:"code"`
	Message string         `json:"message"`
	Data    jsontext.Value `json:"data,omitempty"`

	quote string // the part of Message that may come from a call's arguments
}

func (e *Error) Error() string { return e.Message }

// Redacted is Message for readers who may not see arguments.
func (e *Error) Redacted() string {
	if e.quote == "" {
		return e.Message
	}
	return strings.Replace(e.Message, e.quote, "[redacted]", 1)
}

// Reply encodes the error as the answer to the request with id, which may be nil.
func (e *Error) Reply(id jsontext.Value) []byte {
	if id == nil {
		id = jsontext.Value("null")
	}
	body := Object{}.With("code", strconv.AppendInt(nil, int64(e.Code), 10)).With("message", Quote(e.Message))
	if e.Data != nil {
		body = body.With("data", e.Data)
	}
	return envelope(id).With("error", body.Bytes()).Bytes()
}

// Result encodes the successful answer to the request with id.
func Result(id, result jsontext.Value) []byte {
	return envelope(id).With("result", result).Bytes()
}

// Request encodes a request, or a notification if id is nil. params may be nil.
func Request(id jsontext.Value, method string, params Object) []byte {
	request := envelope(id).With("method", Quote(method))
	if params != nil {
		request = request.With("params", params.Bytes())
	}
	return request.Bytes()
}

func envelope(id jsontext.Value) Object {
	object := Object{}.With("jsonrpc", Quote("2.0"))
	if id != nil {
		object = object.With("id", id)
	}
	return object
}

// ServerMessage is a message from a server. Only its two outer levels are held
// to one reading: what a tool returns is its own affair.
type ServerMessage struct {
	Envelope Object
	Result   Object // nil unless the message is a successful response
}

// ParseServerMessage reads a message from a server.
func ParseServerMessage(data []byte) (ServerMessage, error) {
	envelope, err := ParseObject(data)
	if err == nil {
		err = envelope.CheckSpelling("id", "method", "result", "error")
	}
	if err != nil {
		return ServerMessage{}, err
	}
	msg := ServerMessage{Envelope: envelope}
	if result := envelope.Get("result"); result.Kind() == '{' {
		if msg.Result, err = ParseObject(result); err != nil {
			return ServerMessage{}, err
		}
	}
	return msg, nil
}

// ID returns the message's id, or nil.
func (m ServerMessage) ID() jsontext.Value { return m.Envelope.Get("id") }

// Method returns the method of a request or a notification.
func (m ServerMessage) Method() string {
	method, _ := m.Envelope.Text("method")
	return method
}

// IsResponse reports whether the message answers a request.
func (m ServerMessage) IsResponse() bool {
	return m.Envelope.Get("result") != nil || m.Envelope.Get("error") != nil
}

// WithResult encodes the message with another result.
func (m ServerMessage) WithResult(result Object) []byte {
	return m.Envelope.With("result", result.Bytes()).Bytes()
}
