package proxy

import (
	"context"
	"log/slog"
	"net/http"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/internal/policy/tracing"
	"github.com/toolgate/toolgate/internal/wire"
	"github.com/toolgate/toolgate/internal/worker/admit"
)

// Histories knows what each caller has called and met, on whichever worker.
type Histories interface {
	Read(ctx context.Context, q admit.HistoryQuery, now time.Time) (policy.History, error)
	Note(ctx context.Context, note admit.ReplyNote) error
}

// histories gives flows the caller's past before a call is decided, and adds to that past before a reply is released.
// The labels of the call itself are given by admit.
type histories struct {
	store Histories
	tasks tasks
	log   *slog.Logger
}

func (c caller) carrier() admit.Carrier {
	return admit.Carrier{Org: c.org.ID, Agent: c.agent.ID, Person: c.connection.UserID}
}

// labelling is what a call to a tool of the route's server gives, or a read if name is its method.
func (c call) labelling(id uuid.UUID, name string, isRead bool) admit.Labelling {
	tool, server := policy.ReadAsTool(name), c.route.server
	if !isRead {
		tool = server.Tool(name)
	}
	return admit.Labelling{Carrier: c.carrier(), Labels: server.Policy.Labels(tool), CallID: id, Server: server.Slug, Tool: name}
}

func (c call) ownLabelling() admit.Labelling {
	return c.labelling(c.msg.callID, c.msg.subject(), !c.msg.isToolCall())
}

// recall asks Redis only if a flow could match the call.
func (h histories) recall(ctx context.Context, c call) (call, *Refusal) {
	server := c.route.server
	if !server.Policy.HasFlows() {
		return c, nil
	}
	query := admit.HistoryQuery{Carrier: c.carrier(), HistoryNeeds: server.Policy.Needs(c.msg.read, policyCall(c, server.Tool(c.msg.Tool), nil, time.Now())), Server: server.ID}
	if query.None() {
		return c, nil
	}
	if query.Traced {
		c.org.Quota.Parse(len(c.msg.Arguments), func() { query.Addresses = tracing.InArguments(c.msg.Arguments) })
	}
	var err error
	if c.history, err = h.store.Read(ctx, query, time.Now()); err != nil {
		c.logger(h.log).Error("call refused: its caller's labels cannot be read", "error", err)
		return c, toolError(audit.Unavailable, "", "Toolgate cannot reach Redis to see what this caller has read.").skipRecord()
	}
	return c, nil
}

// noteReply takes one message that the client is about to get. isLate says that the call's labels were given a while ago.
func (h histories) noteReply(ctx context.Context, c call, reply inspected, isLate bool) error {
	note, untrusted := admit.ReplyNote{ServerID: c.route.server.ID, MetFor: c.org.Flows.TracesFor}, false
	var status audit.Status
	var err error
	switch {
	case !isLate && !c.org.Flows.Any && reply.endedTask.status == "":
		return nil // as most are
	case reply.endedTask.status != "":
		note.Labelling, err = h.labellingOfTask(ctx, c, reply.endedTask.id)
		status, isLate = reply.endedTask.status, true
	case c.msg.isCall():
		note.Labelling, status = c.ownLabelling(), reply.status
	case c.msg.httpMethod == http.MethodGet || c.msg.aboutTasks():
		note.Carrier, untrusted = c.carrier(), true // a resumed stream, or a task that still runs, does not say which tool it is of
	default:
		return nil
	}
	if status == audit.Succeeded {
		note.Succeeded = c.route.server.Policy.Awaited(note.Labels)
	}
	// Only an answer vouches for an address. A log message on this call's stream may be of another call.
	if untrusted = untrusted || slices.Contains(note.Labels, policy.Untrusted); note.MetFor > 0 && (untrusted || status != "") {
		c.org.Quota.Parse(len(reply.data), func() { note.Met = tracing.InReply(c.msg.Arguments, reply.data, untrusted) })
	}
	if !isLate {
		note.Labels = nil
	}
	if err == nil {
		err = h.store.Note(ctx, note)
	}
	if err == nil || !c.org.Flows.Any {
		return nil
	}
	c.logger(h.log).Error("reply withheld: what it gives its caller cannot be noted", "error", err)
	return rpcError(http.StatusOK, wire.CodeInternal, "The server has answered, but Toolgate cannot reach Redis to note what the answer holds, so it is withheld. The call did run.")
}

func (h histories) labellingOfTask(ctx context.Context, c call, id string) (admit.Labelling, error) {
	owned, refusal := h.tasks.find(ctx, c, id)
	if refusal != nil {
		return admit.Labelling{}, refusal
	}
	if task := owned[id]; task.Tool != "" {
		return c.labelling(task.Call, task.Tool, task.IsRead), nil
	}
	return admit.Labelling{Carrier: c.carrier()}, nil // no call made it
}
