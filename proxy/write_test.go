package proxy

import (
	"net/http"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"

	"github.com/toolgate/toolgate/internal/wire"
)

func TestWriteAnswersInAFormThatTheClientAccepts(t *testing.T) {
	for accept, want := range map[string]string{
		"": wire.TypeJSON, "*/*": wire.TypeJSON, wire.TypeJSON: wire.TypeJSON, "application/json, text/event-stream": wire.TypeJSON,
		wire.TypeStream: wire.TypeStream,
	} {
		out, w := newOut(accept)
		out.message(http.StatusOK, []byte(ran))
		assert.Equal(t, want, w.Header().Get("Content-Type"), accept)
		assert.Contains(t, w.Body.String(), ran)
	}
}

func TestWriteEndsAStreamWithAnEventAndSendsNothingLater(t *testing.T) {
	out, w := newOut("")
	out.beginStream()
	out.text(http.StatusNotFound, jsontext.Value("1"), "gone")
	out.event(wire.MessageEvent([]byte(ping)))
	assert.Equal(t, http.StatusOK, w.Code)
	assert.Contains(t, w.Body.String(), `data: {"jsonrpc":"2.0","id":1,"error":{"code":-32603,"message":"HTTP 404: gone"}}`)
	assert.NotContains(t, w.Body.String(), "ping")
}

func TestWriteSendsNoEventToAClientThatTakesOnlyJSON(t *testing.T) {
	out, w := newOut(wire.TypeJSON)
	out.event(wire.MessageEvent([]byte(ping)))
	out.message(http.StatusOK, []byte(ran))
	assert.Equal(t, ran, w.Body.String())
}
