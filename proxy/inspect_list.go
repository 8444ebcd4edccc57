package proxy

import (
	"context"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/upstream/discover"
	"github.com/toolgate/toolgate/internal/wire"
	"github.com/toolgate/toolgate/internal/worker/snapshot"
)

const (
	reportTimeout = 3 * time.Second
	// maxListTTL is how long a client may cache a tool list, which a change of policy can outdate whatever its server says.
	maxListTTL = time.Minute
)

// DriftReporter stores the new and changed tools that a worker sees, and returns the version of the organisation that has them.
type DriftReporter interface {
	Report(ctx context.Context, org, server uuid.UUID, tools []model.Definition) (version int64, err error)
	// ReportPersonal stores those that differ for the owner of one personal credential.
	ReportPersonal(ctx context.Context, org, credential uuid.UUID, tools model.DifferingTools) error
}

// isToolList errs towards yes, except for the reply to a tool call, which may have a field called tools of its own.
func isToolList(request message, reply wire.ServerMessage) bool {
	switch {
	case request.asksForList():
		result := reply.Envelope.Get("result")
		return result != nil && (result.Kind() != 'n' || reply.Envelope.Get("error").Kind() != '{')
	case request.isToolCall() && reply.Result.Get("content") != nil:
		return false
	}
	return reply.Result.Get("tools").Kind() == '[' || reply.Result.CheckSpelling("tools") != nil
}

// filterToolList leaves out hidden tools, and any entry whose name is in doubt or is another tool's too.
// It judges each by the definition in this very reply, and reports those that are new or changed.
func (i inspector) filterToolList(ctx context.Context, c call, server *snapshot.Server, reply wire.ServerMessage) ([]byte, error) {
	tools, err := discover.SplitTools(reply.Result.Get("tools"))
	if err != nil {
		return nil, errUnreadable
	}
	listed := readPage(c, server, reply.Result, tools)
	tools = tools[:0]
	var definitions []model.Definition
	for _, entry := range listed {
		tool := server.Listed(entry.Name, entry.Hash)
		if tool.Clashes = tool.Clashes || entry.Clashes; !server.Policy.Hides(tool) {
			tools = append(tools, entry.raw)
		}
		if entry.JSON != nil || c.route.server.PerPerson { // of a person's, only the names are stored
			definitions = append(definitions, entry.Definition)
		}
	}
	if c.msg.mayGetList() {
		i.reportDrift(ctx, c, server, definitions)
	}
	// Strict clients refuse a null where a member should be left out.
	reply.Envelope = withoutNull(reply.Envelope, "error")
	result := withoutNull(reply.Result, "nextCursor").With("tools", wire.Array(tools))
	if result.Get("cacheScope") != nil {
		result = result.With("cacheScope", wire.Quote("private"))
	}
	if ttl, _ := strconv.ParseFloat(string(result.Get("ttlMs")), 64); ttl > float64(maxListTTL.Milliseconds()) {
		result = result.With("ttlMs", strconv.AppendInt(nil, maxListTTL.Milliseconds(), 10))
	}
	return reply.WithResult(result), nil
}

// listEntry is a tool in a list. If its definition cannot be read it has no hash, and so can match no pin.
type listEntry struct {
	model.Definition
	raw jsontext.Value
}

// readPage returns one entry for each usable name, and marks the names that clash here or with the client's earlier pages.
func readPage(c call, server *snapshot.Server, result wire.Object, tools []jsontext.Value) (entries []listEntry) {
	client := c.agent.ID.String() + c.connection.UserID.String() + c.session.upstream
	cursor, _ := c.msg.Params.Text("cursor")
	listing := server.ResumeListing(snapshot.Page{Client: client, Cursor: cursor})
	places := make(map[string]int, len(tools))
	for _, raw := range tools {
		definition, err := discover.ParseTool(raw)
		if err != nil {
			tool, _ := wire.ParseObject(raw)
			definition.Name, _ = tool.Text("name")
		}
		if !wire.ValidName(definition.Name) {
			continue
		}
		definition.Clashes = listing.Add(definition.Name, definition.Hash)
		switch at, repeated := places[definition.Name]; {
		case !repeated:
			places[definition.Name], entries = len(entries), append(entries, listEntry{definition, raw})
		case definition.Clashes && entries[at].JSON == nil:
			entries[at] = listEntry{definition, raw} // only one that can be read is reported
		case definition.Clashes:
			entries[at].Clashes = true
		}
	}
	if next, _ := result.Text("nextCursor"); next != "" {
		server.PauseListing(listing, snapshot.Page{Client: client, Cursor: next})
	}
	return entries
}

func withoutNull(object wire.Object, name string) wire.Object {
	if object.Get(name).Kind() == 'n' {
		return object.Without(name)
	}
	return object
}

// reportDrift holds the reply back until new and changed tools are stored, so that other workers learn of them before the agent does.
func (i inspector) reportDrift(ctx context.Context, c call, server *snapshot.Server, listed []model.Definition) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), reportTimeout)
	defer cancel()
	var err error
	// By the server as it was when it was asked, since that says whose list this is.
	if asked := c.route.server; asked.PerPerson {
		if server.Account() == asked.Account() {
			asked = server
		}
		err = asked.ObservePersonal(ctx, listed, func(ctx context.Context, credential uuid.UUID, tools model.DifferingTools) error {
			return i.drift.ReportPersonal(ctx, c.org.ID, credential, tools)
		})
	} else {
		err = server.Observe(ctx, listed, func(ctx context.Context, changed []model.Definition) (int64, error) {
			return i.drift.Report(ctx, c.org.ID, server.ID, changed)
		})
	}
	if err != nil {
		c.logger(i.log).Warn("cannot store changed tools", "error", err)
	}
}
