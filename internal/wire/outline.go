package wire

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"
)

// What whoever awaits a malformed message from a server gets in its place.
var (
	ErrMalformedAnswer = &Error{
		Code:    CodeInternal,
		Message: "The server's answer is not well-formed JSON-RPC. The request may have run, and was not repeated.",
	}
	ErrMalformedRequest = &Error{Code: CodeParse, Message: "Parse error: the request is not well-formed JSON-RPC."}
)

// Outline is what the outer keys of a malformed message say of it. It can end a call, and never answer one.
type Outline struct {
	ID                                jsontext.Value // a string or a number, or nil
	hasVersion, hasMethod, hasOutcome bool
}

// IsAnswer reports whether the message was meant as the response to the request with ID.
func (o Outline) IsAnswer() bool { return o.ID != nil && o.MayBeAnswer() }

// IsRequest reports whether the message was meant as a request.
func (o Outline) IsRequest() bool { return o.ID != nil && o.hasMethod && o.hasVersion }

// MayBeAnswer is IsAnswer for a message that may have lost its id.
func (o Outline) MayBeAnswer() bool { return !o.hasMethod && (o.hasOutcome || o.hasVersion) }

// OutlineOf follows only strings and brackets, so it gets past what stops a parser, such as NaN.
// A line that does not begin as an object has no outline, even if it quotes a message.
func OutlineOf(data []byte) (found Outline) {
	if jsontext.Value(data).Kind() != '{' {
		return found
	}
	var last []byte // the latest string
	for i, depth := 0, 0; i < len(data); i++ {
		switch data[i] {
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		case '"':
			start := i + 1
			for i++; i < len(data) && data[i] != '"'; i++ {
				if data[i] == '\\' {
					i++
				}
			}
			last = data[start:min(i, len(data))]
		case ':':
			if depth == 1 {
				found.note(last, data[i+1:])
			}
			last = nil
		}
	}
	return found
}

// note takes an outer key, and all that follows its colon.
func (o *Outline) note(key, rest []byte) {
	switch FoldCase(string(key)) {
	case "jsonrpc":
		o.hasVersion = true
	case "method":
		o.hasMethod = true
	case "result", "error":
		o.hasOutcome = true
	case "id":
		const maxIDBytes = 256
		id, _ := jsontext.NewDecoder(bytes.NewBuffer(rest[:min(len(rest), maxIDBytes)])).ReadValue()
		if o.ID == nil && (id.Kind() == '"' || id.Kind() == '0') {
			o.ID = id.Clone()
		}
	}
}
