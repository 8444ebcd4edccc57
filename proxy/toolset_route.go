package proxy

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/toolset"
	"github.com/toolgate/toolgate/internal/wire"
)

// toolsetRule stands in a record where a policy's rule would.
const toolsetRule = "toolset"

const codeResourceNotFound = -32002

func isForOneMember(msg message) bool {
	switch msg.Method {
	case wire.MethodPromptsGet, wire.MethodResourcesRead, wire.MethodComplete:
		return msg.IsRequest()
	case wire.MethodSubscribe, wire.MethodUnsubscribe:
		return msg.IsRequest() && !msg.isStateless()
	case wire.MethodProgress:
		return !msg.IsRequest()
	}
	return msg.IsRequest() && strings.HasPrefix(msg.Method, wire.MethodTasksPrefix) && wire.Fold(msg.Method) != wire.MethodTasksList
}

// callTool turns a listed name into a server, a tool and its final arguments, before any rule sees the call.
func (t *toolsets) callTool(ctx context.Context, c *call, out output) *Refusal {
	set := c.endpoint.toolset
	name, arguments := c.msg.Tool, c.msg.Arguments
	unwrapped := set.Listing == model.ListSearch && name == toolset.RunTool
	var err error
	if set.Listing == model.ListSearch && name == toolset.SearchTools {
		return t.withCapacity(ctx, *c, out, t.search)
	} else if unwrapped {
		if name, arguments, err = toolset.UnwrapRun(arguments); err != nil {
			return badArguments(err).recordAs(audit.Invalid)
		}
	}
	entry, found := set.Find(name)
	var refusal *Refusal
	if found {
		c.route, refusal = findMember(c.caller, set, entry.Server)
	}
	if !found || refusal != nil {
		c.msg.Tool, c.msg.Arguments = name, arguments
		return unknownTool(name, toolsetRule).because("The agent has no tool of this name at this URL.")
	}
	c.route.listedAs, c.route.altersArguments = name, unwrapped || entry.Customization.Arguments != nil

	arguments, err = entry.Arguments(arguments)
	params := c.msg.Params.With("name", wire.Quote(entry.Own))
	if params = params.Without("arguments"); arguments != nil {
		params = params.With("arguments", arguments)
	}
	c.msg = c.msg.withParams(ownRelatedTask(params, entry.Server))
	c.msg.Tool, c.msg.Arguments = entry.Own, arguments
	server := c.route.server
	hidden := server.Fault == nil && server.Policy.Hides(server.Tool(entry.Own))
	if err != nil {
		refusal = toolError(audit.Denied, toolsetRule, sentence(err))
	} else {
		refusal = t.forward(ctx, c, out)
	}
	if hidden && refusal != nil {
		return asUnknownTool(name, refusal)
	}
	return refusal
}

// asUnknownTool keeps a refusal's record, and tells the client what it would hear of a name that the toolset lacks.
// Any other answer, such as that its server is off or an argument is fixed, would give a hidden tool away.
func asUnknownTool(name string, refusal *Refusal) *Refusal {
	unknown := unknownTool(name, refusal.rule)
	unknown.outcome, unknown.reason, unknown.recordDone = refusal.outcome, refusal.reason, refusal.recordDone
	return unknown
}

func sentence(err error) string { return strings.ToUpper(err.Error()[:1]) + err.Error()[1:] + "." }

func badArguments(err error) *Refusal {
	return rpcError(http.StatusOK, wire.CodeInvalidParams, "Invalid params: "+err.Error()+".")
}

// route finds the member that anything but a tool call is for, and gives that member's own names back to it.
func (t *toolsets) route(ctx context.Context, c *call) (refusal *Refusal) {
	var server string
	switch {
	case c.msg.httpMethod == http.MethodGet:
		var own string
		server, own = unqualify(c.msg.header.Get(wire.HeaderLastEventID))
		c.msg.header = c.msg.header.Clone()
		c.msg.header.Set(wire.HeaderLastEventID, own)
	case c.msg.Method == "":
		server, c.msg = routeAnswer(c.msg)
	default:
		var params wire.Object
		if server, params, refusal = t.routeParams(ctx, *c); refusal != nil {
			return refusal
		}
		c.msg = c.msg.withParams(ownRelatedTask(params, server))
	}
	if c.route, refusal = findMember(c.caller, c.endpoint.toolset, server); refusal != nil {
		if c.msg.aboutTasks() {
			return taskNotFound()
		}
		return rpcError(max(c.msg.refusalStatus(), http.StatusOK), wire.CodeInvalidRequest, "The message names nothing that a server behind this URL has sent.")
	}
	return nil
}

func (t *toolsets) routeParams(ctx context.Context, c call) (server string, params wire.Object, refusal *Refusal) {
	params = c.msg.Params
	switch {
	case c.msg.aboutTasks():
		server, own := unqualify(taskID(params))
		return server, params.With("taskId", wire.Quote(own)), nil
	case c.msg.Method == wire.MethodProgress:
		server, own := unqualifyValue(params, "progressToken")
		return server, params.With("progressToken", own), nil
	}
	view, refusal := t.view(ctx, c)
	switch ref := params.Child("ref"); {
	case refusal != nil:
		return "", nil, refusal
	case c.msg.Method == wire.MethodPromptsGet:
		return routePrompt(view, params)
	case c.msg.Method != wire.MethodComplete:
		return routeResource(view, c.msg, params)
	case ref.Get("uri") != nil:
		server, ref, refusal = routeResource(view, c.msg, ref)
		return server, params.With("ref", ref.Bytes()), refusal
	default:
		server, ref, refusal = routePrompt(view, ref)
		return server, params.With("ref", ref.Bytes()), refusal
	}
}

func routePrompt(view *toolset.View, naming wire.Object) (string, wire.Object, *Refusal) {
	name, _ := naming.Text("name")
	prompt, found := view.FindPrompt(name)
	if !found {
		return "", nil, notInToolset(wire.CodeInvalidParams, fmt.Sprintf("Unknown prompt: %.200s", name), "No server at this URL has the prompt.")
	}
	return prompt.Server, naming.With("name", wire.Quote(prompt.Own)), nil
}

func routeResource(view *toolset.View, msg message, naming wire.Object) (string, wire.Object, *Refusal) {
	uri, named := naming.Text("uri") // one added beside "URI" would give the message two readings
	server, own, found := view.FindResource(uri)
	if !named || !found {
		code := codeResourceNotFound
		if msg.isStateless() {
			code = wire.CodeInvalidParams
		}
		text := "Resource not found: no server behind this URL has it, or several may. To name one, ask for " + toolset.Qualify("SERVER", "URI") + "."
		return "", nil, notInToolset(code, text, "The resource belongs to no one server at this URL.")
	}
	return server, naming.With("uri", wire.Quote(own)), nil
}

func notInToolset(code int, text, reason string) *Refusal {
	refusal := rpcError(http.StatusOK, code, text)
	refusal.outcome, refusal.rule = audit.Denied, toolsetRule
	return refusal.because(reason)
}

// routeAnswer takes a client's answer to the member whose request it had the id of.
func routeAnswer(msg message) (server string, _ message) {
	envelope, _ := wire.ParseObject(msg.Raw) // it parsed before
	server, msg.ID = unqualifyValue(envelope, "id")
	if result := envelope.Child("result"); result.Child("_meta") != nil {
		envelope = envelope.With("result", ownRelatedTask(result, server).Bytes())
	}
	msg.Raw = envelope.With("id", msg.ID).Bytes()
	return server, msg
}

// unqualifyValue undoes qualifyValue. It names no server unless that gives exactly one string or number.
func unqualifyValue(holder wire.Object, key string) (server string, own jsontext.Value) {
	qualified, _ := holder.Text(key)
	server, text := unqualify(qualified)
	if own = jsontext.Value(text); !own.IsValid() || own.Kind() != '"' && own.Kind() != '0' {
		return "", jsontext.Value("null")
	}
	return server, own
}

// ownRelatedTask gives server its own id of the task that holder's _meta names. Another's stays as it is, and is not found.
func ownRelatedTask(holder wire.Object, server string) wire.Object {
	return mapRelatedTask(holder, func(id string) string { return strings.TrimPrefix(id, qualify(server, "")) })
}

func mapRelatedTask(holder wire.Object, change func(id string) string) wire.Object {
	meta := holder.Child("_meta")
	related := meta.Child(metaRelatedTask)
	if taskID(related) == "" {
		return holder
	}
	return holder.With("_meta", meta.With(metaRelatedTask, related.With("taskId", wire.Quote(change(taskID(related)))).Bytes()).Bytes())
}
