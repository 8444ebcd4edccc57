package wire

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// reframe reads every event of a stream and writes it again.
func reframe(t testing.TB, stream io.Reader) string {
	var out []byte
	for events := NewEventReader(stream); ; {
		event, err := events.Next()
		if errors.Is(err, io.EOF) {
			return string(out)
		}
		require.NoError(t, err)
		out = event.Append(out)
	}
}

var framings = map[string]string{
	"event: message\nid: 7\ndata: a\ndata: b\n\n":    "event: message\nid: 7\ndata: a\ndata: b\n\n",
	"data:a\r\ndata:  b\r\n\r\ndata: c\r\n\r\n":      "data: a\ndata:  b\n\ndata: c\n\n",
	"data: a\rdata: b\r\r\n\ndata: c\r\r":            "data: a\ndata: b\n\ndata: c\n\n",
	"\uFEFFdata: a\n\n\uFEFFdata: b\n\n":             "data: a\n\n: keep-alive\n\n",
	": hello\n\n\n\nunknown: x\n: note\ndata: a\n\n": ": keep-alive\n\ndata: a\n\n",
	"id: 1\nretry: 500\ndata\n\nid\n\n":              "id: 1\nretry: 500\ndata: \n\nid: \n\n",
	"data: a":                                        "data: a\n\n",
	"\n\n":                                           "",
}

func TestEveryFramingReadsAlike(t *testing.T) {
	for stream, want := range framings {
		assert.Equal(t, want, reframe(t, strings.NewReader(stream)), "%q", stream)
		assert.Equal(t, want, reframe(t, iotest.OneByteReader(strings.NewReader(stream))), "%q byte by byte", stream)
	}
}

func TestAnEventIsReturnedWithoutWaitingForMore(t *testing.T) {
	broken := errors.New("read past the event")
	events := NewEventReader(io.MultiReader(strings.NewReader("data: a\r\r"), iotest.ErrReader(broken)))
	event, err := events.Next()
	require.NoError(t, err)
	assert.Equal(t, "a", string(event.Data))
	_, err = events.Next()
	assert.ErrorIs(t, err, broken)
}

func TestLineBreaksInDataCannotStartAField(t *testing.T) {
	assert.Equal(t, "data: {\ndata: id: 1\ndata: \ndata: }\n\n", string(Event{Data: []byte("{\rid: 1\n\n}")}.Append(nil)))
}
