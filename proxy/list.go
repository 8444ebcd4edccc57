package proxy

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/upstream/discover"
	"github.com/toolgate/toolgate/internal/wire"
	"github.com/toolgate/toolgate/internal/worker/snapshot"
)

const reportTimeout = 3 * time.Second

// Lookout stores the new and changed tools that a worker sees, and returns the version of the organisation that has them.
type Lookout interface {
	Report(ctx context.Context, org, server uuid.UUID, tools []model.Definition) (version int64, err error)
}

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
// It judges each by the definition in this very reply, and reports those that are news.
func (r *relay) filterToolList(ctx context.Context, msg wire.ServerMessage) ([]byte, error) {
	tools, err := wire.ParseArray(msg.Result.Get("tools"))
	if err != nil {
		return nil, errUnreadable
	}
	server := r.watch.server()
	var listed []model.Definition
	tools = slices.DeleteFunc(tools, func(raw jsontext.Value) bool {
		definition, err := discover.ParseTool(raw)
		if err == nil {
			listed = append(listed, definition)
		} else {
			// With no hash it can match no pin.
			tool, _ := wire.ParseObject(raw)
			definition.Name, _ = tool.Text("name")
		}
		return !wire.ValidName(definition.Name) || server.Policy.Hides(server.Listed(definition.Name, definition.Hash))
	})
	if r.asksForList() || r.req.Method == http.MethodGet {
		r.observe(ctx, server, listed)
	}
	result := msg.Result.With("tools", wire.Array(tools))
	if result.Get("cacheScope") != nil {
		result = result.With("cacheScope", wire.Quote("private"))
	}
	return msg.WithResult(result), nil
}

// observe holds the reply back until the news is stored, so that other workers learn of it before the agent does.
func (x *exchange) observe(ctx context.Context, server *snapshot.Server, listed []model.Definition) {
	err := server.Observe(ctx, listed, func(ctx context.Context, news []model.Definition) (int64, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), reportTimeout)
		defer cancel()
		return x.Lookout.Report(ctx, x.org.ID, server.ID, news)
	})
	if err != nil {
		x.Log.Warn("cannot store changed tools", "org", x.org.Slug, "server", server.Slug, "error", err)
	}
}
