package proxy

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/snapshot"
	"github.com/toolgate/toolgate/internal/wire"
)

func (x *exchange) asksForList() bool {
	return wire.Fold(x.msg.Method) == wire.MethodToolsList
}

// isToolList errs towards yes, except for the reply to a tool call, which may have a field called tools of its own.
func (x *exchange) isToolList(msg wire.ServerMessage) bool {
	switch {
	case x.asksForList():
		return msg.Envelope.Get("result") != nil
	case x.msg.Method == wire.MethodToolsCall && msg.Result.Get("content") != nil:
		return false
	}
	return msg.Result.Get("tools").Kind() == '[' || msg.Result.CheckSpelling("tools") != nil
}

// filterToolList leaves out hidden tools, and any entry whose name is in doubt.
func filterToolList(server *snapshot.Server, msg wire.ServerMessage) ([]byte, error) {
	tools, err := wire.ParseArray(msg.Result.Get("tools"))
	if err != nil {
		return nil, errUnreadable
	}
	tools = slices.DeleteFunc(tools, func(definition jsontext.Value) bool {
		tool, _ := wire.ParseObject(definition)
		name, _ := tool.Text("name")
		return !wire.ValidName(name) || server.Policy.Hides(server.Tool(name))
	})
	result := msg.Result.With("tools", wire.Array(tools))
	if result.Get("cacheScope") != nil {
		result = result.With("cacheScope", wire.Quote("private"))
	}
	return msg.WithResult(result), nil
}
