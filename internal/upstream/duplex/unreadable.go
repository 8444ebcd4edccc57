package duplex

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/wire"
)

var errUnreadableAnswer = &wire.Error{
	Code:    wire.CodeInternal,
	Message: "The server's answer is not well-formed JSON-RPC. The request may have run, and was not repeated.",
}

// routeUnreadable takes what is not JSON-RPC. If it was meant to be, somebody is waiting, and is told.
func (c *Conn) routeUnreadable(data []byte) {
	if c.options.Stray != nil {
		c.options.Stray(data)
	}
	switch outline := outlineOf(data); {
	case outline.isAnswer():
		c.mu.Lock()
		defer c.mu.Unlock()
		if answered := c.find(outline.id); answered != nil {
			c.fail(answered, errUnreadableAnswer)
		}
	case outline.id != nil && outline.hasMethod && outline.hasVersion:
		malformed := wire.Error{Code: wire.CodeParse, Message: "Parse error: the request is not well-formed JSON-RPC."}
		go c.notice(malformed.Reply(outline.id))
	}
}

// MeantAsAnswer reports whether data, which need not be JSON, has the outline of a JSON-RPC response.
func MeantAsAnswer(data []byte) bool { return outlineOf(data).isAnswer() }

// outline is what the outer keys of a malformed message say of it. It can end a call, and never answer one.
type outline struct {
	id                                jsontext.Value // a string or a number, or nil
	hasVersion, hasMethod, hasOutcome bool
}

func (o outline) isAnswer() bool {
	return o.id != nil && !o.hasMethod && (o.hasOutcome || o.hasVersion)
}

// outlineOf follows only strings and brackets, so it gets past what stops a parser, such as NaN.
// A line that does not begin as an object has no outline, even if it quotes a message.
func outlineOf(data []byte) (found outline) {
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
func (o *outline) note(key, rest []byte) {
	switch wire.FoldCase(string(key)) {
	case "jsonrpc":
		o.hasVersion = true
	case "method":
		o.hasMethod = true
	case "result", "error":
		o.hasOutcome = true
	case "id":
		const maxIDBytes = 256
		id, _ := jsontext.NewDecoder(bytes.NewBuffer(rest[:min(len(rest), maxIDBytes)])).ReadValue()
		if o.id == nil && (id.Kind() == '"' || id.Kind() == '0') {
			o.id = id.Clone()
		}
	}
}
