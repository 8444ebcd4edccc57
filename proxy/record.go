package proxy

import (
	"context"
	"errors"
	"net/http"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/worker/admit"
)

func (x *exchange) refuseUnrecorded(call *audit.Call, err error) {
	x.Log.Error("call refused: it cannot be recorded", "call_id", call.ID, "org", x.org.Slug, "server", call.Server, "error", err)
	var reason string
	switch {
	case errors.Is(err, admit.ErrOrgBacklog):
		reason = "Too many of this organisation's records wait for Toolgate's audit log (TOOLGATE_ORG_AUDIT_BACKLOG)."
	case errors.Is(err, admit.ErrBacklog):
		reason = "Toolgate's audit log is too far behind to record the call."
	default:
		reason = "Toolgate cannot reach Redis to count and record the call."
		if call.Outcome == audit.Allowed {
			// Perhaps only the reply was lost, and the record says allowed.
			x.Gate.Finish(audit.Result{CallID: call.ID, OrgID: call.OrgID, Status: audit.NotSent})
		}
	}
	call.Outcome, call.Rule, call.Reason = audit.Unavailable, "", reason
	x.refuseCall(call, 0)
}

func (x *exchange) newRecord() *audit.Call {
	call := &audit.Call{
		ID:            uuid.Must(uuid.NewV7()),
		OrgID:         x.org.ID,
		ServerID:      x.server.ID,
		Server:        x.server.Slug,
		AgentID:       x.agent.ID,
		Agent:         x.agent.Name,
		Person:        x.connection.Person,
		Session:       x.session.key(),
		Method:        x.msg.Method,
		Tool:          x.msg.Tool,
		PolicyVersion: x.server.PolicyVersion,
	}
	x.org.Quota.Parse(len(x.msg.Arguments), func() { call.Keep(x.server.AuditArguments, x.msg.Arguments) })
	x.report.Call = call
	return call
}

// recordRefusal records a rejected POST, which may have been meant as a call.
func (x *exchange) recordRefusal(ctx context.Context, outcome audit.Outcome, refused *rejection) *rejection {
	if x.req.Method == http.MethodPost {
		call := x.newRecord()
		call.Outcome, call.Reason = outcome, refused.Redacted()
		x.record(ctx, call)
	}
	return refused
}

// record is for a request that is refused whether or not it can be recorded.
func (x *exchange) record(ctx context.Context, call *audit.Call) {
	if _, err := x.Gate.Admit(ctx, call, nil); err != nil {
		x.Log.Error("refusal not recorded", "call_id", call.ID, "outcome", call.Outcome, "org", x.org.Slug, "server", call.Server, "error", err)
	}
}

// turnAway records and refuses a call for a reason that no rule gave.
func (x *exchange) turnAway(ctx context.Context, call *audit.Call, outcome audit.Outcome, reason string) {
	call.Outcome, call.WouldBe, call.Reason = outcome, "", reason
	x.record(ctx, call)
	x.refuseCall(call, 0)
}
