package proxy

import (
	"context"
	"log/slog"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/upstream"
	"github.com/toolgate/toolgate/internal/wire"
	"github.com/toolgate/toolgate/internal/worker/snapshot"
)

// errUnreadable is a reply that may hold a tool list, and cannot be filtered.
var errUnreadable = &upstream.Error{Cause: "its reply is not well-formed JSON-RPC"}

// inspector decides what a client may see of each message from a server.
type inspector struct {
	drift         DriftReporter
	continuations continuations
	log           *slog.Logger
}

// inspected is a server's message as the client may see it.
type inspected struct {
	data              []byte
	status            audit.Status // set if it is a response
	acknowledgesTools bool         // it opens a subscription that includes changes of the tool list
}

func (m inspected) isResponse() bool { return m.status != "" }

// inspect takes the server as it is configured now, which a long stream outlives. Any message
// may be a tool list: a resumed stream does not say which request it answers, and a server
// confused by equal ids sends a reply down the wrong stream.
func (i inspector) inspect(ctx context.Context, c call, current *snapshot.Server, data []byte) (inspected, error) {
	if len(data) == 0 {
		return inspected{data: data}, nil
	}
	var reply wire.ServerMessage
	var err error
	c.org.Quota.Parse(len(data), func() {
		data = c.credential().MaskToken(data)
		reply, err = wire.ParseServerMessage(data)
	})
	switch {
	case err != nil && c.msg.mayGetList():
		return inspected{}, errUnreadable
	case c.msg.subscribesToTools() && !reply.IsResponse() && reply.Method() == wire.MethodSubscribed:
		return inspected{data: acknowledgeTools(reply, data), acknowledgesTools: true}, nil
	case !reply.IsResponse():
		return inspected{data: data}, nil
	}

	status := statusOf(reply.Result)
	switch {
	case isToolList(c.msg, reply):
		data, err = i.filterToolList(ctx, c, current, reply)
	case c.msg.isToolCall() && status == audit.InputRequired:
		data, err = i.continuations.suspend(c, reply)
	case status != audit.Succeeded:
		data = c.credential().MaskStored(data)
	}
	return inspected{data: data, status: status}, err
}

func statusOf(result wire.Object) audit.Status {
	switch resultType, _ := result.Text("resultType"); {
	case result == nil:
		return audit.Failed
	case resultType == "input_required":
		return audit.InputRequired
	case result.Get("isError").Kind() == 't':
		return audit.ToolFailed
	}
	return audit.Succeeded
}
