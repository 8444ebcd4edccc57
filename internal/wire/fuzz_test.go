package wire

import (
	"bytes"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
)

// reader is one way in which a peer's JSON parser may treat an object's keys.
// It is built on encoding/json's tokens, and shares no code with this package.
type reader struct {
	name      string
	firstWins bool
	fold      func(string) string
}

func asWritten(key string) string { return key }

var readers = []reader{
	{"first key wins", true, asWritten},
	{"last key wins", false, asWritten},
	{"lower case, first key wins", true, strings.ToLower},
	{"lower case, last key wins", false, strings.ToLower},
	{"upper case, first key wins", true, strings.ToUpper},
	{"upper case, last key wins", false, strings.ToUpper},
}

// entry is a member of an object. It keeps its key as written, so that readings compare across readers.
type entry struct {
	key   string
	value any
}

type entries []entry

// read returns entries for an object, a slice for an array, or a token. It returns nil for no data.
func (r reader) read(t *testing.T, data []byte) any {
	if data == nil {
		return nil
	}
	require.True(t, json.Valid(data), "%q", data)
	in := json.NewDecoder(bytes.NewReader(data))
	in.UseNumber()
	return r.value(t, in)
}

func (r reader) value(t *testing.T, in *json.Decoder) any {
	next := func() json.Token {
		token, err := in.Token()
		require.NoError(t, err)
		return token
	}
	switch token := next(); token {
	case json.Delim('['):
		array := []any{}
		for in.More() {
			array = append(array, r.value(t, in))
		}
		next()
		return array
	case json.Delim('{'):
		object, places := entries{}, map[string]int{}
		for in.More() {
			e := entry{next().(string), r.value(t, in)}
			if i, repeated := places[r.fold(e.key)]; !repeated {
				places[r.fold(e.key)], object = len(object), append(object, e)
			} else if !r.firstWins {
				object[i] = e
			}
		}
		next()
		return object
	default:
		return token
	}
}

// get returns what the reader finds at a path of keys, or nil.
func (r reader) get(value any, path ...string) any {
	for _, key := range path {
		object, _ := value.(entries)
		value = nil
		for _, e := range object {
			if r.fold(e.key) == r.fold(key) {
				value = e.value
			}
		}
	}
	return value
}

func (r reader) text(value any, path ...string) string {
	text, _ := r.get(value, path...).(string)
	return text
}

func addBodies(f *testing.F) {
	for _, test := range refusedBodies {
		f.Add([]byte(test.body))
	}
	for _, test := range acceptedBodies {
		f.Add([]byte(test.body))
	}
}

// FuzzParse checks that a server, however it treats keys, would run the call that the policy judged.
func FuzzParse(f *testing.F) {
	addBodies(f)
	f.Fuzz(func(t *testing.T, body []byte) {
		msg, refusal := Parse(body)
		if refusal != nil {
			require.True(t, json.Valid(refusal.Reply(msg.ID)), "the refusal is not JSON")
			return
		}
		arguments := readers[0].read(t, msg.Arguments)
		for _, r := range readers {
			seen := r.read(t, body)
			require.Equal(t, msg.Method, r.text(seen, "method"), r.name)
			if msg.Method == MethodToolsCall {
				require.Equal(t, msg.Tool, r.text(seen, "params", "name"), r.name)
				require.Equal(t, arguments, r.get(seen, "params", "arguments"), r.name)
			}
		}

		// encoding/json matches fields by Unicode's simple folding, and merges an object that repeats.
		var envelope struct{ Method string }
		require.NoError(t, json.Unmarshal(body, &envelope))
		require.Equal(t, msg.Method, envelope.Method)
		if msg.Method == MethodToolsCall {
			var request struct {
				Params struct {
					Name      string
					Arguments json.RawMessage
				}
			}
			require.NoError(t, json.Unmarshal(body, &request))
			require.Equal(t, msg.Tool, request.Params.Name)
			require.Equal(t, arguments, readers[0].read(t, request.Params.Arguments))
		}
	})
}

// FuzzParseServerMessage checks that a client would find the message and the result that the proxy saw, also
// once the result is rewritten.
func FuzzParseServerMessage(f *testing.F) {
	addBodies(f)
	for _, body := range []string{
		`{"jsonrpc":"2.0","id":1,"result":{"tools":[{"name":"a"}],"nextCursor":"x"}}`,
		`{"jsonrpc":"2.0","id":1,"result":{"tools":[],"Tools":[{"name":"a"}]}}`,
		`{"jsonrpc":"2.0","id":1,"result":{},"result":{"tools":[]}}`,
		`{"jsonrpc":"2.0","id":1,"reſult":{"tools":[]}}`,
		`{"jsonrpc":"2.0","id":"\u0031","result":{"content":[{"a":1,"A":2,"a":"` + "\xff" + `"}]}}`,
		`{"jsonrpc":"2.0","method":"` + "\xcb" + `"}`,
		`{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"no"}}`,
	} {
		f.Add([]byte(body))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		msg, err := ParseServerMessage(body)
		if err != nil {
			return
		}
		for _, r := range readers {
			seen := r.read(t, body)
			// A server may send bad UTF-8, which a client reads as U+FFFD.
			require.Equal(t, string([]rune(msg.Method())), r.text(seen, "method"), r.name)
			for _, key := range []string{"id", "result", "error"} {
				require.Equal(t, r.read(t, msg.Envelope.Get(key)), r.get(seen, key), "%s: %s", r.name, key)
			}
			if msg.Result != nil {
				require.Len(t, r.get(seen, "result"), len(msg.Result), r.name)
				require.Equal(t, seen, r.read(t, msg.WithResult(msg.Result)), r.name)
			}
		}
	})
}

func readEvents(t *testing.T, stream io.Reader) (events []Event) {
	for in := NewEventReader(stream); ; {
		event, err := in.Next()
		if err != nil {
			require.ErrorIs(t, err, io.EOF)
			return events
		}
		events = append(events, event)
	}
}

// FuzzEventReader checks that the events do not depend on how a stream arrives, and survive being written again.
func FuzzEventReader(f *testing.F) {
	for stream := range framings {
		f.Add(stream, uint8(3))
	}
	f.Add("data: "+strings.Repeat("x", 2041)+"\r\ndata: the line end straddles the buffer\r\n\r\n", uint8(255))
	f.Fuzz(func(t *testing.T, stream string, step uint8) {
		events := readEvents(t, strings.NewReader(stream))

		var chunks []io.Reader
		for chunk := range slices.Chunk([]byte(stream), int(step)+1) {
			chunks = append(chunks, bytes.NewReader(chunk))
		}
		require.Equal(t, events, readEvents(t, iotest.DataErrReader(io.MultiReader(chunks...))), "in chunks")
		require.Equal(t, events, readEvents(t, iotest.OneByteReader(strings.NewReader(stream))), "byte by byte")

		reframed := reframe(t, strings.NewReader(stream))
		require.Equal(t, events, readEvents(t, strings.NewReader(reframed)), "after reframing")
		require.Equal(t, reframed, reframe(t, strings.NewReader(reframed)))
	})
}
