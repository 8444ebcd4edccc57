package proxy

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/internal/wire"
	"github.com/toolgate/toolgate/internal/worker/admit"
)

// callTool is the promise: decide, then count and record, and only then forward.
func (x *exchange) callTool(ctx context.Context) {
	call := x.newRecord()
	x.call = call
	if x.outage != "" {
		x.turnAway(ctx, call, audit.Unavailable, x.outage)
		return
	}
	if !x.resumeCall() {
		x.turnAway(ctx, call, audit.Invalid, badContinuation)
		return
	}

	decision := x.decide()
	if x.resumed != nil {
		call.Continues, call.Approval = x.resumed.Call, x.resumed.Approval
	}
	if call.Approval != uuid.Nil {
		decision = asApproved(decision)
	}
	if decision.Action == policy.RequireApproval && !decision.Shadow {
		x.holdCall(ctx, call, decision)
		return
	}
	x.conclude(ctx, call, x.admit(ctx, call, decision))
}

// admission is how a decided call fared at the gate.
type admission struct {
	passed  bool // allowed, counted and recorded
	hidden  bool
	verdict admit.Verdict
	err     error
}

func (x *exchange) admit(ctx context.Context, call *audit.Call, decision policy.Decision) admission {
	setDecision(call, decision)
	var limits []admit.Limit
	if call.Outcome == audit.Allowed {
		limits = x.limits(decision)
	}
	verdict, err := x.Gate.Admit(ctx, call, limits)
	return admission{
		passed: err == nil && call.Outcome == audit.Allowed && verdict.Admitted,
		hidden: decision.Action == policy.Hide, verdict: verdict, err: err,
	}
}

func (x *exchange) conclude(ctx context.Context, call *audit.Call, a admission) {
	switch refused := a.verdict.Refused; {
	case a.passed:
		x.forwardCall(ctx, call, a.verdict)
	case a.err != nil:
		x.refuseUnrecorded(call, a.err)
	case a.hidden:
		x.out.reject(x.msg.ID, reject(http.StatusOK, wire.CodeInvalidParams, "Unknown tool: "+x.msg.Tool))
	case call.Outcome != audit.Allowed:
		x.refuseCall(call, 0)
	default:
		call.Outcome, call.Rule, call.Reason = refused.Outcome, refused.Rule, refused.Reason
		x.refuseCall(call, a.verdict.RetryAfter)
	}
}

// setDecision writes the policy's answer into the record, whose outcome then says whether to forward.
func setDecision(call *audit.Call, decision policy.Decision) {
	call.Outcome, call.WouldBe, call.Rule, call.Reason = audit.Allowed, "", decision.Rule, decision.Reason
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

func (x *exchange) decide() (decision policy.Decision) {
	if actual, found := x.server.Lookalike(x.msg.Tool); found {
		return policy.Decision{Action: policy.Hide, Rule: "lookalike", Reason: fmt.Sprintf("The name is a variant of %q.", actual)}
	}
	call := policy.Call{
		Agent:     x.agent.Name,
		Tool:      x.server.Tool(x.msg.Tool),
		Arguments: x.msg.Arguments,
		Now:       time.Now(),
	}
	x.org.Quota.Parse(len(call.Arguments), func() { decision = x.server.Policy.Decide(call) })
	return decision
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
	result.Micros = time.Since(began).Microseconds()
	x.report.Forwarded, x.report.Status = began, result.Status
	x.finish(ctx, call, verdict, result)
}

func (x *exchange) finish(ctx context.Context, call *audit.Call, verdict admit.Verdict, result audit.Result) {
	result.CallID, result.OrgID = call.ID, call.OrgID
	if result.Status == audit.NotSent {
		if err := x.Gate.Refund(ctx, call.OrgID, verdict); err != nil {
			x.Log.Warn("cost of an unsent call not returned", "call_id", call.ID, "org", x.org.Slug, "server", call.Server, "error", err)
		}
	}
	x.Gate.Finish(result)
}
