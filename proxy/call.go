package proxy

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/admit"
	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/internal/wire"
)

// callTool is the promise: decide, then count and record, and only then forward.
func (x *exchange) callTool(ctx context.Context) {
	call := x.newRecord()
	x.callID = call.ID
	if x.outage != "" {
		call.Outcome, call.Reason = audit.Unavailable, x.outage
		x.record(ctx, call)
		x.refuseCall(call, 0)
		return
	}

	if !x.resumeCall() {
		call.Outcome, call.Reason = audit.Invalid, badContinuation
		x.record(ctx, call)
		x.refuseCall(call, 0)
		return
	}
	if x.resumed != nil {
		call.Continues = x.resumed.Call
	}

	decision := x.decide()
	setDecision(call, decision)
	var limits []admit.Limit
	if call.Outcome == audit.Allowed {
		limits = x.limits(decision)
	}

	verdict, err := x.Gate.Admit(ctx, call, limits)
	switch {
	case err != nil:
		x.refuseUnrecorded(call, err)
	case decision.Action == policy.Hide:
		x.out.reject(x.msg.ID, reject(http.StatusOK, wire.CodeInvalidParams, "Unknown tool: "+x.msg.Tool))
	case call.Outcome != audit.Allowed:
		x.refuseCall(call, 0)
	case !verdict.Admitted:
		call.Outcome, call.Rule, call.Reason = verdict.Refused.Outcome, verdict.Refused.Rule, verdict.Refused.Reason
		x.refuseCall(call, verdict.RetryAfter)
	default:
		x.forwardCall(ctx, call, verdict)
	}
}

// setDecision writes the policy's answer into the record, whose outcome then says whether to forward.
func setDecision(call *audit.Call, decision policy.Decision) {
	call.Outcome, call.Rule, call.Reason = audit.Allowed, decision.Rule, decision.Reason
	switch {
	case decision.Action == policy.Allow:
	case !decision.Shadow:
		call.Outcome = audit.Denied
	case decision.Action == policy.RequireApproval:
		call.WouldBe = audit.PendingApproval
	default:
		call.WouldBe = audit.Denied
	}
}

func (x *exchange) decide() policy.Decision {
	if actual, found := x.server.Lookalike(x.msg.Tool); found {
		return policy.Decision{Action: policy.Hide, Rule: "lookalike", Reason: fmt.Sprintf("The name is a variant of %q.", actual)}
	}
	return x.server.Policy.Decide(policy.Call{
		Agent:     x.agent.Name,
		Tool:      x.server.Tool(x.msg.Tool),
		Arguments: x.msg.Arguments,
		Now:       time.Now(),
	})
}

// limits gives each of the policy's limits the counter of this server, agent or session.
func (x *exchange) limits(decision policy.Decision) []admit.Limit {
	if x.resumed != nil {
		return []admit.Limit{x.resumed.singleUse()} // the first request was charged
	}
	if decision.Shadow && decision.Action != policy.Allow {
		decision.Limits = nil // a call that would have been stopped charges nothing
	}
	limits := make([]admit.Limit, 0, len(decision.Limits)+1)
	for _, limit := range decision.Limits {
		subject := x.server.ID.String()
		if limit.Per != policy.PerServer {
			subject += ":" + x.agent.ID.String()
		}
		if limit.Per == policy.PerSession {
			subject += ":" + strconv.Quote(x.session.key())
		}
		limits = append(limits, admit.Limit{
			Counter:    subject + ":" + limit.Counter,
			Max:        limit.Max,
			Cost:       limit.Cost,
			Window:     limit.Window,
			Shadow:     decision.Shadow,
			Refundable: limit.Measure != "",
			Outcome:    audit.RateLimited,
			Rule:       limit.Rule,
			Reason:     "The limit is " + limit.String() + ".",
		})
	}
	if x.session.id != "" {
		limits = append(limits, x.sessionCap())
	}
	return limits
}

func (x *exchange) forwardCall(ctx context.Context, call *audit.Call, verdict admit.Verdict) {
	began := time.Now()
	result := x.relay(ctx)
	result.CallID, result.OrgID, result.Micros = call.ID, call.OrgID, time.Since(began).Microseconds()
	if result.Status == audit.NotSent {
		if err := x.Gate.Refund(ctx, call.OrgID, verdict); err != nil {
			x.Log.Warn("cost of an unsent call not returned", "call_id", call.ID, "org", x.org.Slug, "server", call.Server, "error", err)
		}
	}
	x.Gate.Finish(result)
}

func (x *exchange) refuseUnrecorded(call *audit.Call, err error) {
	x.Log.Error("call refused: it cannot be recorded", "call_id", call.ID, "org", x.org.Slug, "server", call.Server, "error", err)
	reason := "Toolgate's audit log is too far behind to record the call."
	if !errors.Is(err, admit.ErrBacklog) {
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
		Session:       x.session.key(),
		Method:        x.msg.Method,
		Tool:          x.msg.Tool,
		PolicyVersion: x.server.PolicyVersion,
	}
	call.Keep(x.server.AuditArguments, x.msg.Arguments)
	return call
}

// recordRefusal records a rejected POST, which may have been meant as a call.
func (x *exchange) recordRefusal(ctx context.Context, outcome audit.Outcome, refused *rejection) *rejection {
	if x.req.Method == http.MethodPost {
		call := x.newRecord()
		call.Outcome, call.Reason = outcome, refused.Message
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
