package proxy

import (
	"cmp"
	"context"
	"log/slog"
	"slices"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/internal/upstream"
	"github.com/toolgate/toolgate/internal/worker/admit"
	"github.com/toolgate/toolgate/internal/worker/member"
	"github.com/toolgate/toolgate/internal/worker/snapshot"
)

// call is what the stages have established about one request. It is plain data:
// a stage gets a copy, and returns what it adds.
type call struct {
	caller
	endpoint endpoint
	msg      message
	route    route
	session  session
	resumed  *continuation  // set if it is the retry of a call that was asked for input
	history  policy.History // as much as its flows need
	approval uuid.UUID      // that it waits for, or was decided by

	askedToConnect bool // it is the retry of a call whose client was asked to open the connect page

	// Under a toolset's URL, and in a deferred session:
	client member.Client
	link   *member.Link // to the route's server
}

// noServer stands in for that of a message to a toolset which has no route.
var noServer = &snapshot.Server{AuditArguments: model.KeepNone}

// server is the one that the call goes to or, until it has a route, the one that it was addressed to.
func (c call) server() *snapshot.Server { return cmp.Or(c.route.server, c.endpoint.server, noServer) }

func (c call) backend() upstream.Backend {
	if c.link != nil {
		return c.link
	}
	return c.route.server.Backend
}

// record starts the call's audit record. The arguments are left to writeRecord.
func (c call) record() *audit.Call {
	server := c.server()
	record := &audit.Call{
		ID:            c.msg.callID,
		OrgID:         c.org.ID,
		ServerID:      server.ID,
		Server:        server.Slug,
		AgentID:       c.agent.ID,
		Agent:         c.agent.Name,
		Person:        c.connection.Person,
		Session:       c.session.key(),
		Method:        c.msg.Method,
		Tool:          c.msg.Tool,
		Approval:      c.approval,
		PolicyVersion: server.PolicyVersion,
	}
	if c.endpoint.toolset != nil {
		record.Toolset = c.endpoint.toolset.Slug
	}
	if c.resumed != nil {
		record.Continues = c.resumed.Call
	}
	return record
}

// writeRecord adds as much of the arguments as the server's setting keeps, and has the gate record, count and label the call.
func writeRecord(ctx context.Context, gate Gate, c call, record *audit.Call, limits []admit.Limit) (admit.Verdict, error) {
	c.org.Quota.Parse(len(c.msg.Arguments), func() { keepArguments(record, c) })
	var labels admit.Labelling
	if record.Outcome == audit.Allowed && c.msg.isCall() {
		labels = c.ownLabelling()
	}
	return gate.Admit(ctx, record, limits, labels)
}

// identity is the same for two requests exactly when they are the same call by the same caller, under the same account of their own.
func (c call) identity() []byte {
	binding := c.binding(c.route.server)
	if account := c.route.server.Account(); account != uuid.Nil {
		binding = append(binding, account[:]...)
	}
	return slices.Concat(binding, []byte("\x00"+c.msg.Tool+"\x00"+c.msg.read), c.msg.CanonicalArguments())
}

// logger names the call in whatever is logged about it.
func (c call) logger(log *slog.Logger) *slog.Logger {
	log = log.With("org", c.org.Slug, "server", c.server().Slug)
	if c.msg.callID != uuid.Nil {
		log = log.With("call_id", c.msg.callID)
	}
	return log
}
