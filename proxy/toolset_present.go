package proxy

import (
	"bytes"
	"context"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/toolset"
	"github.com/toolgate/toolgate/internal/wire"
	"github.com/toolgate/toolgate/internal/worker/member"
)

// presenter is the output of a call to a member. It shows the member's messages, once they have been inspected, as
// the toolset's: with ids and URIs that lead back to that member, and in the client's revision. All other bytes stay.
type presenter struct {
	output
	ctx      context.Context
	toolsets *toolsets
	call     call
	checking atomic.Bool // its tools are being listed, or just were
	recheck  atomic.Bool // it has said since that they have changed
}

func (p *presenter) server() string { return p.call.route.server.Slug }

func (p *presenter) message(status int, data []byte) {
	if data = p.present(data); data != nil {
		p.output.message(status, data)
	} else {
		p.text(http.StatusAccepted, nil, "")
	}
}

func (p *presenter) event(event wire.Event) {
	if len(event.ID) > 0 {
		event.ID = []byte(qualify(p.server(), string(event.ID)))
	}
	if p.call.client.Shared {
		event.ID, event.Retry = nil, nil // it cannot resume a stream
	}
	if len(event.Data) > 0 {
		if event.Data = p.present(event.Data); event.Data == nil {
			return
		}
	} else if event.ID == nil {
		event.Data = nil
	}
	p.output.event(event)
}

func (p *presenter) resumes() bool { return !p.call.client.Shared && p.output.resumes() }

// present returns nil for a message that the client is not to get.
func (p *presenter) present(data []byte) []byte {
	msg, err := wire.ParseServerMessage(data)
	switch {
	case err != nil && p.call.msg.IsRequest():
		return p.failure("its reply is not well-formed JSON-RPC. The request may have run, and was not repeated")
	case err != nil:
		return nil
	case msg.IsResponse() && p.call.msg.httpMethod == http.MethodGet && bytes.HasPrefix(msg.ID(), []byte(`"`+member.OwnID)):
		return nil // a resumed stream may bring it, with tools that the toolset leaves out
	case msg.IsResponse():
		return p.presentResponse(msg)
	case msg.ID() != nil && p.call.client.Shared:
		tellServer(p.ctx, p.call, member.Decline(msg))
		return nil
	case msg.ID() != nil:
		params := p.qualifyRelatedTask(msg.Envelope.Child("params"))
		if meta := params.Child("_meta"); meta.Get("progressToken") != nil {
			params = params.With("_meta", p.qualifyValue(meta, "progressToken").Bytes())
		}
		return withParams(p.qualifyValue(msg.Envelope, "id"), params)
	}
	return p.presentNotification(msg)
}

func withParams(envelope, params wire.Object) []byte {
	if params != nil {
		envelope = envelope.With("params", params.Bytes())
	}
	return envelope.Bytes()
}

func (p *presenter) failure(cause string) []byte {
	return serverFailed(p.call.route.server, http.StatusOK, cause).rpcError().Reply(p.call.msg.ID)
}

func (p *presenter) presentResponse(msg wire.ServerMessage) []byte {
	c, result := p.call, msg.Result
	if c.msg.IsRequest() {
		msg.Envelope = msg.Envelope.With("id", c.msg.ID)
	}
	resultType, typed := result.Text("resultType")
	switch {
	case result == nil:
		return msg.Envelope.Bytes()
	case !c.client.Stateless && typed && resultType != "complete":
		return p.failure("it asks for input, or answers with a task, in the way of revision " + wire.StatelessVersion +
			", which Toolgate cannot translate for this client. The call has not finished")
	case c.client.Stateless && !typed:
		result = result.With("resultType", wire.Quote("complete"))
		if c.msg.read == wire.MethodResourcesRead {
			result = result.With("cacheScope", wire.Quote("private")).With("ttlMs", jsontext.Value("0"))
		}
	}
	if c.msg.aboutTasks() || resultType == "task" || c.msg.httpMethod == http.MethodGet {
		result = p.qualifyTask(result)
	}
	if task := result.Child("task"); taskID(task) != "" {
		result = result.With("task", p.qualifyTask(task).Bytes())
	}
	if c.msg.Method == wire.MethodTasksList {
		result = mapEach(result, "tasks", p.qualifyTask)
	}
	return msg.WithResult(p.presentLinks(p.qualifyRelatedTask(result)))
}

func (p *presenter) presentNotification(msg wire.ServerMessage) []byte {
	c, params := p.call, p.qualifyRelatedTask(msg.Envelope.Child("params"))
	switch method := msg.Method(); {
	case method == wire.MethodListChanged:
		p.checkTools()
		return nil
	case strings.HasSuffix(method, "/list_changed"):
		return nil // the toolset's lists are those of the last scan
	case method == wire.MethodLog && c.client.Stateless && c.msg.Meta().Get(wire.MetaLogLevel) == nil:
		return nil
	case method == wire.MethodProgress && c.client.Shared:
		token := c.msg.Meta().Get("progressToken")
		if token == nil {
			return nil
		}
		params = params.With("progressToken", token)
	case method == wire.MethodCancelled:
		params = p.qualifyValue(params, "requestId")
	case method == wire.MethodUpdated:
		params = p.presentURI(params)
	case strings.HasPrefix(method, wire.MethodTaskNotification):
		params = p.qualifyTask(params)
	}
	return withParams(msg.Envelope, params)
}

// checkTools lists the tools of a member that says they have changed, as a client of its own URL would, so that the change is noticed.
func (p *presenter) checkTools() {
	c := p.call
	if c.client.Shared || c.msg.asksForList() {
		return
	}
	if p.recheck.Store(true); !p.checking.CompareAndSwap(false, true) {
		return
	}
	go func() {
		defer p.checking.Store(false)
		for p.recheck.Swap(false) {
			id := uuid.Must(uuid.NewV7())
			request, _ := wire.Parse(wire.Request(wire.Quote(member.OwnID+id.String()), wire.MethodToolsList, nil))
			c.msg = message{Message: request, httpMethod: http.MethodPost, header: http.Header{}, callID: id}
			ctx, cancel := context.WithTimeout(context.WithoutCancel(p.ctx), tellTimeout)
			p.toolsets.ask(ctx, c)
			cancel()
			time.Sleep(time.Second) // however often it says so
		}
	}()
}

// qualifyValue puts the member's slug before an id or a token, which may be a string or a number.
func (p *presenter) qualifyValue(holder wire.Object, key string) wire.Object {
	return holder.With(key, wire.Quote(qualify(p.server(), string(holder.Get(key)))))
}

func (p *presenter) qualifyTask(task wire.Object) wire.Object {
	if id := taskID(task); id != "" {
		task = task.With("taskId", wire.Quote(qualify(p.server(), id)))
		if result := task.Child("result"); result != nil {
			task = task.With("result", p.presentLinks(result).Bytes())
		}
	}
	return task
}

func (p *presenter) qualifyRelatedTask(holder wire.Object) wire.Object {
	return mapRelatedTask(holder, func(id string) string { return qualify(p.server(), id) })
}

// presentLinks gives the resources in the result of a call or a read the URIs under which they can be read here.
func (p *presenter) presentLinks(result wire.Object) wire.Object {
	block := func(content wire.Object) wire.Object {
		if resource := content.Child("resource"); resource != nil {
			return content.With("resource", p.presentURI(resource).Bytes())
		}
		return p.presentURI(content)
	}
	for key, present := range map[string]func(wire.Object) wire.Object{
		"content":  block,
		"contents": p.presentURI,
		"messages": func(m wire.Object) wire.Object {
			if content := m.Child("content"); content != nil {
				return m.With("content", block(content).Bytes())
			}
			return m
		},
	} {
		if bytes.Contains(result.Get(key), []byte(`"uri"`)) {
			result = mapEach(result, key, present)
		}
	}
	return result
}

func (p *presenter) presentURI(holder wire.Object) wire.Object {
	own, found := holder.Text("uri")
	if !found {
		return holder
	}
	uri := toolset.Qualify(p.server(), own)
	if view, refusal := p.toolsets.view(p.ctx, p.call); refusal == nil {
		uri = view.URI(p.server(), own)
	}
	if uri == own {
		return holder
	}
	return holder.With("uri", wire.Quote(uri))
}

// mapEach changes each object in the array under key.
func mapEach(holder wire.Object, key string, change func(wire.Object) wire.Object) wire.Object {
	elements, err := wire.ParseArray(holder.Get(key))
	if err != nil {
		return holder
	}
	for i, element := range elements {
		if object, err := wire.ParseObject(element); err == nil {
			elements[i] = change(object).Bytes()
		}
	}
	return holder.With(key, wire.Array(elements))
}
