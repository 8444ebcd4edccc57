package proxy

import (
	"net/http"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/wire"
)

const toolsListChanged = "toolsListChanged"

// listens reports whether the request opens a stream with no end of its own.
func (x *exchange) listens() bool {
	return x.req.Method == http.MethodGet || x.msg.Method == wire.MethodListen
}

func (x *exchange) subscribesToTools() bool {
	return x.msg.Method == wire.MethodListen && x.msg.Params.Child("notifications").Get(toolsListChanged).Kind() == 't'
}

// listChanged is the notification for this stream that a policy change altered the tool list.
func (x *exchange) listChanged() wire.Event {
	var params wire.Object
	if x.msg.Method == wire.MethodListen {
		params = params.With("_meta", wire.Object{}.With(wire.MetaSubscription, x.msg.ID).Bytes())
	}
	return wire.MessageEvent(wire.Request(nil, wire.MethodListChanged, params))
}

// acknowledgeTools adds tool changes to a server's acknowledgement: the proxy
// reports its own even if the server reports none.
func acknowledgeTools(msg wire.ServerMessage, data []byte) []byte {
	params := msg.Envelope.Child("params")
	agreed := params.Child("notifications")
	if agreed.Get(toolsListChanged).Kind() == 't' {
		return data
	}
	agreed = agreed.With(toolsListChanged, jsontext.Value("true"))
	return msg.Envelope.With("params", params.With("notifications", agreed.Bytes()).Bytes()).Bytes()
}
