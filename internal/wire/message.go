// Package wire reads and writes MCP's formats: JSON-RPC messages and
// server-sent events. It never re-encodes a value, and what it accepts from a
// client has only one possible reading.
package wire

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"
)

// The methods that Toolgate treats specially.
const (
	MethodInitialize  = "initialize"
	MethodInitialized = "notifications/initialized"
	MethodToolsCall   = "tools/call"
	MethodToolsList   = "tools/list"
	MethodDiscover    = "server/discover"
	MethodListen      = "subscriptions/listen"
	MethodSubscribed  = "notifications/subscriptions/acknowledged"
	MethodListChanged = "notifications/tools/list_changed"
	MethodCancelled   = "notifications/cancelled"
	MethodProgress    = "notifications/progress"
)

// MaxNameLength bounds a method's or a tool's name, in bytes.
const MaxNameLength = 512

// Message is a client's request, notification or response. Its fields point into Raw.
type Message struct {
	Raw       []byte
	ID        jsontext.Value // nil in a notification
	Method    string         // empty in a response
	Params    Object
	Tool      string         // of a tools/call
	Arguments jsontext.Value // of a tools/call: an object, or nil
}

// IsRequest reports whether the message expects a reply.
func (m *Message) IsRequest() bool { return m.Method != "" && m.ID != nil }

// WithParams returns the message with other params.
func (m *Message) WithParams(params Object) Message {
	envelope, _ := ParseObject(m.Raw) // it parsed before
	changed := *m
	changed.Raw, changed.Params = envelope.With("params", params.Bytes()).Bytes(), params
	return changed
}

// CanonicalArguments returns a call's arguments with keys sorted, white space
// gone and strings in one spelling. Numbers stay as written: servers can tell 1 from 1.0.
func (m *Message) CanonicalArguments() jsontext.Value {
	if m.Arguments == nil {
		return jsontext.Value("{}")
	}
	canonical := m.Arguments.Clone()
	_ = canonical.Format(jsontext.ReorderRawObjects(true)) // it parsed before
	return canonical
}

// Parse reads one message from a client. On failure the message holds what was
// read before the fault, for the reply and the audit log.
func Parse(body []byte) (Message, *Error) {
	msg := Message{Raw: body}
	strictErr := CheckUnambiguous(body)
	if errors.Is(strictErr, errTooManyValues) {
		return msg, &Error{Code: CodeInvalidRequest, Message: "Invalid request: " + strictErr.Error() + "."}
	}
	if strictErr != nil && !isAmbiguity(strictErr) {
		return msg, syntaxError(strictErr)
	}
	if jsontext.Value(body).Kind() == '[' {
		return msg, &Error{Code: CodeInvalidRequest, Message: "Batches are not supported: send one message a request."}
	}
	err := msg.readEnvelope()
	if strictErr != nil {
		err = strictErr
	}
	if err != nil {
		ambiguity, _ := errors.AsType[ambiguityError](err)
		return msg, &Error{Code: CodeInvalidRequest, Message: "Invalid request: " + err.Error() + ".", quote: ambiguity.quote}
	}
	if msg.Method == MethodToolsCall {
		if err := msg.readCall(); err != nil {
			return msg, &Error{Code: CodeInvalidParams, Message: "Invalid params: " + err.Error() + "."}
		}
	}
	return msg, nil
}

func (m *Message) readEnvelope() error {
	envelope, err := ParseObject(m.Raw)
	if err != nil {
		return err
	}
	id := envelope.Get("id")
	if id.Kind() == '"' || id.Kind() == '0' {
		m.ID = id
	}
	if err := envelope.CheckSpelling("jsonrpc", "id", "method", "params", "result", "error"); err != nil {
		return err
	}
	if version, _ := envelope.Text("jsonrpc"); version != "2.0" {
		return errors.New(`"jsonrpc" must be "2.0"`)
	}
	isResponse := envelope.Get("result") != nil || envelope.Get("error") != nil
	if isResponse == (envelope.Get("method") != nil) {
		return errors.New(`a message has either "method", or "result" or "error"`)
	}
	if isResponse {
		return nil
	}
	if m.Method, err = readName(envelope, "method"); err != nil {
		return err
	}
	switch {
	case id != nil && m.ID == nil:
		return errors.New(`"id" must be a string or a number`)
	case m.Method != MethodToolsCall && Fold(m.Method) == MethodToolsCall:
		return fmt.Errorf("the method %q must be spelled %q", m.Method, MethodToolsCall)
	case m.Method == MethodToolsCall && m.ID == nil:
		return errors.New(`tools/call needs an "id"`)
	}
	if params := envelope.Get("params"); params != nil && params.Kind() != 'n' {
		if m.Params, err = ParseObject(params); err != nil {
			return fmt.Errorf(`"params": %w`, err)
		}
	}
	return nil
}

func (m *Message) readCall() (err error) {
	if err := m.Params.CheckSpelling("name", "arguments", "_meta", "requestState", "inputResponses"); err != nil {
		return err
	}
	if m.Tool, err = readName(m.Params, "name"); err != nil {
		return err
	}
	switch arguments := m.Params.Get("arguments"); {
	case arguments.Kind() == '{':
		m.Arguments = arguments
	case arguments != nil && arguments.Kind() != 'n':
		return errors.New(`"arguments" must be an object`)
	}
	return nil
}

func readName(object Object, key string) (string, error) {
	name, _ := object.Text(key)
	if !ValidName(name) {
		return "", fmt.Errorf("%q must be a string of 1 to %d bytes with no control characters", key, MaxNameLength)
	}
	return name, nil
}

// ValidName reports whether name can be a method's or a tool's.
func ValidName(name string) bool {
	return name != "" && len(name) <= MaxNameLength && !strings.ContainsFunc(name, unicode.IsControl)
}

// syntaxError leaves out the decoder's path to the fault, which can be as long as the body.
func syntaxError(err error) *Error {
	var place string
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		err, place = syntax.Err, fmt.Sprintf(" at byte %d", syntax.ByteOffset)
	}
	fault := fmt.Sprint(err)
	return &Error{Code: CodeParse, Message: "The body is not valid JSON: " + fault + place + ".", quote: fault}
}
