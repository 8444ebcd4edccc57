package proxy

import (
	"bytes"
	"context"
	"log/slog"
	"net/http"
	"strings"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/credential"
	"github.com/toolgate/toolgate/internal/upstream"
	"github.com/toolgate/toolgate/internal/wire"
	"github.com/toolgate/toolgate/internal/worker/snapshot"
)

// errUnreadable is a reply that may hold what the client must not see, and cannot be filtered.
var errUnreadable = &upstream.Error{Cause: "its reply is not well-formed JSON-RPC"}

// inspector decides what a client may see of each message from a server.
type inspector struct {
	drift          DriftReporter
	continuations  continuations
	tasks          tasks
	serverRequests serverRequests
	log            *slog.Logger
}

// inspected is a server's message as the client may see it.
type inspected struct {
	data              []byte
	withheld          bool         // the client gets nothing
	foreign           bool         // it is not JSON-RPC
	answer            []byte       // for the server, in place of the client's
	status            audit.Status // set if it is a response
	endedTask         endedTask
	acknowledgesTools bool // it opens a subscription that includes changes of the tool list
}

func (m inspected) isResponse() bool { return m.status != "" }

// inspect takes the server as it is configured now, which a long stream outlives.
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
	if err != nil {
		return inspectUnreadable(c, current, data)
	}
	if method := reply.Method(); wire.ValidName(method) && reply.ID() != nil {
		if refusal := i.serverRequests.check(ctx, c, current, method); refusal != nil {
			return inspected{withheld: true, answer: refusal.rpcError().Reply(reply.ID())}, nil
		}
	}
	if reply.IsResponse() {
		return i.inspectResponse(ctx, c, current, reply, data)
	}
	if reply.Method() == "" {
		return inspected{data: data, foreign: true}, nil
	}
	return i.inspectNotification(ctx, c, current, reply, data), nil
}

// inspectResponse takes any response for a possible tool list: a resumed stream does not say which
// request it answers, and a server confused by equal ids sends a reply down the wrong stream.
func (i inspector) inspectResponse(ctx context.Context, c call, current *snapshot.Server, reply wire.ServerMessage, data []byte) (inspected, error) {
	if err := i.serverRequests.checkInputRequests(ctx, c, current, reply.Result); err != nil {
		return inspected{status: audit.Failed}, err
	}
	if c.route.server.PerPerson && reply.Result.Get("cacheScope") != nil { // no cache may give one person's reply to another
		reply.Result = reply.Result.With("cacheScope", wire.Quote("private"))
		data = reply.WithResult(reply.Result)
	}
	var err error
	status := statusOf(reply.Result)
	switch task := createdTask(reply.Result); {
	case isToolList(c.msg, reply):
		data, err = i.filterToolList(ctx, c, current, reply)
	case isTaskList(c.msg, reply):
		data, err = i.tasks.filterList(ctx, c, reply)
	case c.msg.aboutTasks():
		data = i.tasks.noteReply(ctx, c, reply, data)
	case task != nil:
		if status, err = audit.TaskStarted, i.tasks.claim(ctx, c, task); err != nil {
			status = audit.Interrupted
		}
		data = maskCreatedTask(c.credential(), reply)
	case c.msg.isCall() && status == audit.InputRequired:
		data, err = i.continuations.suspend(c, reply)
	case c.msg.Method == wire.MethodInitialize || c.msg.Method == wire.MethodDiscover:
		data = declareListChanged(reply, data)
	case c.msg.read != "" && current.Policy.HasReadRules(c.msg.read) && reply.Result.Get("cacheScope") != nil:
		data = reply.WithResult(reply.Result.With("cacheScope", wire.Quote("private")))
	case taskID(reply.Result) != "" && c.msg.httpMethod == http.MethodGet:
		data = reply.WithResult(maskTask(c.credential(), reply.Result))
	}
	if status == audit.Failed || status == audit.ToolFailed {
		data = maskFailure(c.credential(), data)
	}
	return inspected{data: data, status: status, endedTask: endedIn(c.msg, reply)}, err
}

// maskFailure spares the id, by which the client knows its answer.
func maskFailure(secret credential.Credential, response []byte) []byte {
	masked := secret.MaskStored(response)
	if bytes.Equal(masked, response) {
		return response
	}
	was, _ := wire.ParseObject(response) // it parsed before, and masking keeps the grammar
	now, _ := wire.ParseObject(masked)
	if id := was.Get("id"); id != nil {
		now = now.With("id", id)
	}
	return now.Bytes()
}

// inspectNotification also gets the server's requests that may pass.
func (i inspector) inspectNotification(ctx context.Context, c call, current *snapshot.Server, msg wire.ServerMessage, data []byte) inspected {
	params := msg.Envelope.Child("params")
	switch method := wire.Fold(msg.Method()); {
	case strings.HasPrefix(method, wire.MethodTaskNotification):
		own, _ := i.tasks.keepOwn(ctx, c, params) // a client that misses one still polls
		if len(own) == 0 || i.serverRequests.checkInputRequests(ctx, c, current, params) != nil {
			return inspected{withheld: true}
		}
		return inspected{data: msg.Envelope.With("params", own[0].Bytes()).Bytes(), endedTask: endedTask{taskID(params), endOf(params)}}
	case method == wire.MethodSubscribed && c.msg.subscribesToTools():
		return inspected{data: acknowledgeTools(msg, data), acknowledgesTools: true}
	case msg.ID() == nil:
		// Log messages, progress and cancellations may quote a request too.
		if masked := maskMembers(c.credential(), params, "data", "message", "reason").Bytes(); !bytes.Equal(masked, params.Bytes()) {
			data = msg.Envelope.With("params", masked).Bytes()
		}
	}
	return inspected{data: data}
}

func isTaskList(request message, reply wire.ServerMessage) bool {
	if wire.Fold(request.Method) == wire.MethodTasksList {
		return reply.Envelope.Get("result") != nil
	}
	return request.httpMethod == http.MethodGet && reply.Result.Get("tasks").Kind() == '['
}

func maskCreatedTask(secret credential.Credential, reply wire.ServerMessage) []byte {
	result := maskTask(secret, reply.Result)
	if task := result.Child("task"); task != nil {
		result = result.With("task", maskTask(secret, task).Bytes())
	}
	return reply.WithResult(result)
}

// maskMembers hides the server's stored credential in those of object's members that have one of names.
func maskMembers(secret credential.Credential, object wire.Object, names ...string) wire.Object {
	for _, name := range names {
		if value := object.Get(name); value != nil {
			object = object.With(name, secret.MaskStored(value))
		}
	}
	return object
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
