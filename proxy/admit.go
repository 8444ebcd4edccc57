package proxy

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/internal/worker/admit"
)

// Gate counts and records calls.
type Gate interface {
	Admit(ctx context.Context, call *audit.Call, limits []admit.Limit, labels admit.Labelling) (admit.Verdict, error)
	Charge(ctx context.Context, org uuid.UUID, limits ...admit.Limit) (admit.Verdict, error)
	Refund(ctx context.Context, ticket admit.Ticket) error
	Finish(result audit.Result)
	Store(result model.StoredResult)
}

// admitter is the last stage before a message is forwarded, and the only one that gets a ticket.
type admitter struct {
	gate            Gate
	sessionsPerHour int64
	log             *slog.Logger
}

// admit records a decided tool call and counts it against its limits, in one step.
// That step also records a call that the policy or a limit refuses.
func (a admitter) admit(ctx context.Context, c call, decision policy.Decision) (admit.Ticket, *Refusal) {
	record := decisionRecord(c, decision)
	var limits []admit.Limit
	if letsThrough(decision) {
		limits = a.limits(c, decision)
	}
	verdict, err := writeRecord(ctx, a.gate, c, record, limits)
	var refusal *Refusal
	switch full := verdict.Refused; {
	case err != nil:
		if letsThrough(decision) && !errors.Is(err, admit.ErrBacklog) && !errors.Is(err, admit.ErrOrgBacklog) && !errors.Is(err, admit.ErrNoSpace) {
			// Perhaps only Redis's reply was lost, and the record says allowed.
			a.gate.Finish(audit.Result{CallID: record.ID, OrgID: record.OrgID, Status: audit.NotSent})
		}
		return admit.Ticket{}, cannotRecord(c, err, a.log)
	case letsThrough(decision) && verdict.Admitted:
		return verdict.Ticket, nil
	case decision.Action == policy.Hide:
		refusal = unknownTool(cmp.Or(c.route.listedAs, c.msg.Tool), decision.Rule)
	case !letsThrough(decision):
		refusal = toolError(audit.Denied, decision.Rule, decision.Reason).advise(decision.Advice)
	case full.Outcome != audit.RateLimited: // a continuation used before, which no wait will help
		refusal = toolError(full.Outcome, full.Rule, full.Reason)
	default:
		refusal = toolError(full.Outcome, full.Rule, full.Reason).retryIn(verdict.RetryAfter)
	}
	return admit.Ticket{}, refusal.skipRecord()
}

// admitMethod records anything but a tool call only if shadow mode has spared it.
func (a admitter) admitMethod(ctx context.Context, c call, decision policy.Decision) (admit.Ticket, *Refusal) {
	if decision.Action == policy.Allow {
		return admit.Unrecorded(c.route.server.ID, c.msg.Method), nil
	}
	verdict, err := writeRecord(ctx, a.gate, c, decisionRecord(c, decision), nil)
	if err != nil {
		c.logger(a.log).Error("request refused: it cannot be recorded", "error", err)
		return admit.Ticket{}, serviceUnavailable("Toolgate cannot record the request. Try again later.").recordAs(audit.Unavailable).skipRecord()
	}
	return verdict.Ticket, nil
}

func decisionRecord(c call, decision policy.Decision) *audit.Call {
	record := c.record()
	record.Outcome, record.Rule, record.Reason = audit.Allowed, decision.Rule, decision.Reason
	switch {
	case decision.Action == policy.Allow:
	case !decision.Shadow:
		record.Outcome = audit.Denied
	case decision.Action == policy.RequireApproval:
		record.WouldBe = audit.PendingApproval
	default:
		record.WouldBe = audit.Denied
	}
	return record
}

// limits gives each of the policy's limits its counter.
func (a admitter) limits(c call, decision policy.Decision) []admit.Limit {
	if c.resumed != nil {
		return []admit.Limit{c.resumed.singleUse()} // the first request was charged
	}
	limits := make([]admit.Limit, 0, len(decision.Limits)+1)
	for _, limit := range decision.Charged() {
		limits = append(limits, admit.Limit{
			Counter:    counterOf(c, limit),
			Max:        limit.Max,
			Cost:       limit.Cost,
			Window:     limit.Window,
			Shadow:     limit.Shadow,
			Refundable: limit.Measure != "",
			Outcome:    audit.RateLimited,
			Rule:       limit.Rule,
			Reason:     limit.Reason(),
		})
	}
	if c.session.id != "" {
		limits = append(limits, c.session.limit(c.agent, a.sessionsPerHour))
	}
	return limits
}

// counterOf names a count in Redis. A change of its spelling resets the counts.
func counterOf(c call, limit policy.Limit) string {
	parts, split := make([]string, 0, 5), limit.SplitBy()
	if limit.OfOrg {
		parts = append(parts, "org")
	}
	if split.Server {
		parts = append(parts, c.route.server.ID.String())
	}
	if split.Agent {
		parts = append(parts, c.agent.ID.String())
	}
	if split.Person {
		parts = append(parts, cmp.Or(c.connection.UserID, c.agent.ID).String())
	}
	if split.Session {
		parts = append(parts, strconv.Quote(c.session.key()))
	}
	return strings.Join(append(parts, limit.Counter), ":")
}

// cannotRecord refuses a tool call because Redis failed or is full. Trying to record that too would only double the wait.
func cannotRecord(c call, err error, log *slog.Logger) *Refusal {
	c.logger(log).Error("call refused: it cannot be recorded", "error", err)
	reason := "Toolgate cannot reach Redis to count and record the call."
	switch {
	case errors.Is(err, admit.ErrOrgBacklog):
		reason = "Too many of this organisation's records wait for Toolgate's audit log (TOOLGATE_ORG_AUDIT_BACKLOG)."
	case errors.Is(err, admit.ErrBacklog):
		reason = "Toolgate's audit log is too far behind to record the call."
	case errors.Is(err, admit.ErrNoSpace):
		reason = "Toolgate's disk is nearly full, so it cannot record the call."
	}
	return toolError(audit.Unavailable, "", reason).skipRecord()
}
