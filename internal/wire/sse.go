package wire

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
)

// MaxReplySize bounds one message from a server, so that no server can exhaust a worker's memory.
const MaxReplySize = 128 << 20

// ErrTooLarge means that a server's message exceeds MaxReplySize.
var ErrTooLarge = fmt.Errorf("a message is larger than %d MiB", MaxReplySize>>20)

// Event is one server-sent event. A nil field was absent: an empty id or an
// empty data field means something to a client that resumes streams.
type Event struct {
	Type  []byte
	ID    []byte
	Retry []byte
	Data  []byte
}

// MessageEvent wraps a JSON-RPC message.
func MessageEvent(message []byte) Event {
	return Event{Type: []byte("message"), Data: message}
}

// IsMessage reports whether the event may carry a JSON-RPC message. Servers also send heartbeats and the like, which a client must skip.
func (e Event) IsMessage() bool {
	return (len(e.Type) == 0 || string(e.Type) == "message") && bytes.ContainsRune(e.Data, '{')
}

// Append writes the event in one plain framing, so that a client sees exactly
// what was read and checked. An event with no fields becomes a keep-alive comment.
func (e Event) Append(out []byte) []byte {
	start := len(out)
	out = appendField(out, "event", e.Type)
	out = appendField(out, "id", e.ID)
	out = appendField(out, "retry", e.Retry)
	for data := e.Data; data != nil; {
		line := data
		if i := indexLineEnd(data); i >= 0 {
			line, data = data[:i], data[i+1:]
		} else {
			data = nil
		}
		out = appendField(out, "data", line)
	}
	if len(out) == start {
		out = append(out, ": keep-alive\n"...)
	}
	return append(out, '\n')
}

func appendField(out []byte, name string, value []byte) []byte {
	if value == nil {
		return out
	}
	out = append(append(out, name...), ": "...)
	return append(append(out, value...), '\n')
}

func indexLineEnd(data []byte) int {
	lf := bytes.IndexByte(data, '\n')
	if lf >= 0 {
		data = data[:lf]
	}
	if cr := bytes.IndexByte(data, '\r'); cr >= 0 {
		return cr
	}
	return lf
}

// EventReader reads server-sent events in every framing that the HTML standard allows.
type EventReader struct {
	in      *bufio.Reader
	started bool // the byte order mark, if any, is behind us
	afterCR bool // a following LF belongs to the line before
}

// NewEventReader reads events from stream.
func NewEventReader(stream io.Reader) *EventReader {
	return &EventReader{in: bufio.NewReaderSize(stream, 2048)}
}

// Next returns the next event as soon as it is whole, and io.EOF after the
// last. A block of comments alone is an event with no fields.
func (r *EventReader) Next() (Event, error) {
	var event Event
	for size := 0; ; {
		line, err := r.readLine(MaxReplySize - size)
		if err != nil && !errors.Is(err, io.EOF) {
			return Event{}, err
		}
		size += len(line)
		event.set(line)
		switch atEnd := errors.Is(err, io.EOF); {
		case size > 0 && (len(line) == 0 || atEnd):
			// Servers that omit the last blank line work with the SDKs, so they work here.
			return event, nil
		case atEnd:
			return Event{}, io.EOF
		}
	}
}

func (e *Event) set(line []byte) {
	name, value, hasValue := bytes.Cut(line, []byte(":"))
	if !hasValue {
		value = []byte{}
	}
	value = bytes.TrimPrefix(value, []byte(" "))
	switch string(name) {
	case "event":
		e.Type = value
	case "id":
		e.ID = value
	case "retry":
		e.Retry = value
	case "data":
		if e.Data == nil {
			e.Data = value
		} else {
			e.Data = append(append(e.Data, '\n'), value...)
		}
	}
}

func (r *EventReader) readLine(limit int) (line []byte, err error) {
	for ended := false; !ended && err == nil; {
		if _, err = r.in.Peek(1); err != nil {
			break
		}
		chunk, _ := r.in.Peek(r.in.Buffered())
		used := len(chunk)
		switch end := indexLineEnd(chunk); {
		case r.afterCR && chunk[0] == '\n':
			chunk, used, r.afterCR = nil, 1, false
		case end >= 0:
			chunk, used, r.afterCR, ended = chunk[:end], end+1, chunk[end] == '\r', true
		default:
			r.afterCR = false
		}
		if len(line)+len(chunk) > limit {
			return nil, ErrTooLarge
		}
		line = append(line, chunk...)
		_, err = r.in.Discard(used)
	}
	if !r.started {
		r.started, line = true, bytes.TrimPrefix(line, []byte("\uFEFF"))
	}
	return line, err
}
