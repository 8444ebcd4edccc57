package proxy

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/wire"
	"github.com/toolgate/toolgate/internal/worker/snapshot"
)

const toolsListChanged = "toolsListChanged"

func (m message) subscribesToTools() bool {
	return m.Method == wire.MethodListen && m.Params.Child("notifications").Get(toolsListChanged).Kind() == 't'
}

// listChanges are the notifications that a list has changed, with the filters by which a stateless client asks for them.
var listChanges = []struct{ filter, method string }{
	{toolsListChanged, wire.MethodListChanged},
	{"promptsListChanged", "notifications/prompts/list_changed"},
	{"resourcesListChanged", "notifications/resources/list_changed"},
}

// lists differs between two snapshots if Toolgate itself has changed what the caller is listed.
func (c call) lists() snapshot.Fingerprint {
	switch {
	case c.endpoint.toolset == nil:
		return c.route.server.Hidden
	case c.route.server == nil && c.msg.listens():
		return c.endpoint.toolset.Fingerprint(c.visibleMembers())
	}
	return snapshot.Fingerprint{} // a member's stream leaves it to the toolset's
}

// listsChanged are the notifications of that for this stream. On a server's own URL only the tools can change so.
func (c call) listsChanged() (events []wire.Event) {
	for _, list := range listChanges {
		asked := c.msg.Method != wire.MethodListen || c.msg.Params.Child("notifications").Get(list.filter).Kind() == 't'
		if asked && (c.endpoint.toolset != nil || list.filter == toolsListChanged) {
			events = append(events, c.msg.notification(list.method, nil))
		}
	}
	return events
}

// notification is one of Toolgate's own for the stream that m opened.
func (m message) notification(method string, params wire.Object) wire.Event {
	if m.Method == wire.MethodListen {
		params = params.With("_meta", wire.Object{}.With(wire.MetaSubscription, m.ID).Bytes())
	}
	return wire.MessageEvent(wire.Request(nil, method, params))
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
