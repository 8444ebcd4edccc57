package proxy

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/wire"
)

const toolsListChanged = "toolsListChanged"

func (m message) subscribesToTools() bool {
	return m.Method == wire.MethodListen && m.Params.Child("notifications").Get(toolsListChanged).Kind() == 't'
}

// listChanged is the notification for this stream that a policy change altered the tool list.
func (m message) listChanged() wire.Event {
	var params wire.Object
	if m.Method == wire.MethodListen {
		params = params.With("_meta", wire.Object{}.With(wire.MetaSubscription, m.ID).Bytes())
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

// declareListChanged adds to a server's capabilities that its tool list may change: the proxy reports its
// own changes, and a client need not heed a notification that was not declared.
func declareListChanged(reply wire.ServerMessage, data []byte) []byte {
	capabilities := reply.Result.Child("capabilities")
	tools := capabilities.Child("tools")
	if capabilities.Get("tools").Kind() != '{' || tools.Get("listChanged").Kind() == 't' {
		return data
	}
	capabilities = capabilities.With("tools", tools.With("listChanged", jsontext.Value("true")).Bytes())
	return reply.WithResult(reply.Result.With("capabilities", capabilities.Bytes()))
}
