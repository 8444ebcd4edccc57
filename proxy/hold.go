package proxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/internal/wire"
	"github.com/toolgate/toolgate/internal/worker/admit"
	"github.com/toolgate/toolgate/internal/worker/snapshot"
)

const (
	// maxApprovalBytes bounds the arguments that are stored whole and shown to a person.
	maxApprovalBytes = 1 << 20
	// reassureInterval is short enough for a client that times out unless it hears of progress.
	reassureInterval = 5 * time.Second
	// catchUpTime lets a worker that missed a notification poll for the rules that an approved call must face.
	catchUpTime = snapshot.PollInterval + time.Second

	noDatabase = "Toolgate cannot reach its database, where approvals are kept."
)

// Approvals keeps what people decide about calls.
type Approvals interface {
	Request(ctx context.Context, request model.ApprovalRequest) (model.ApprovalState, error)
	Check(ctx context.Context, org model.OrgVersion, pending model.ApprovalState) (model.ApprovalState, error)
	Use(ctx context.Context, org, approval, call uuid.UUID, admit func() bool) (model.ApprovalState, error)
}

// Attendance knows whether the caller of a held call has given up, on whichever worker.
type Attendance interface {
	Arrive(ctx context.Context, caller admit.Caller, call uuid.UUID, requestID []byte) error
	HasGivenUp(ctx context.Context, caller admit.Caller, call uuid.UUID) bool
	Depart(ctx context.Context, caller admit.Caller, call uuid.UUID) (waiting bool, err error)
	GiveUp(ctx context.Context, caller admit.Caller, requestID []byte) error
}

// hold is a call that waits for a person. Every decision raises the
// organisation's version, so it sleeps until its snapshot is replaced, and needs no connection meanwhile.
type hold struct {
	*exchange
	call       *audit.Call
	decision   policy.Decision
	definition string // the hash of the tool's, which the approval is bound to
	approval   model.ApprovalState
	reassured  int
}

func (x *exchange) holdCall(ctx context.Context, call *audit.Call, decision policy.Decision) {
	h := hold{exchange: x, call: call, decision: decision, definition: x.server.DefinitionHash(x.msg.Tool)}
	call.Rule = decision.Rule
	if len(x.msg.Arguments) > maxApprovalBytes {
		x.turnAway(ctx, call, audit.Denied, "The call needs approval, and its arguments are larger than the 1 MiB that an approver can be shown.")
		return
	}
	if err := x.Attendance.Arrive(ctx, x.attendee(), call.ID, x.msg.ID); err != nil {
		x.refuseUnrecorded(call, err)
		return
	}
	defer func() { _, _ = x.Attendance.Depart(ctx, x.attendee(), call.ID) }() // what is left behind expires
	if h.request(ctx) && h.await(ctx) {
		h.run(ctx)
	}
}

// request joins or creates the call's approval. Like await and refresh, it answers the agent if it reports false.
func (h *hold) request(ctx context.Context) bool {
	var err error
	h.approval, err = h.Approvals.Request(ctx, model.ApprovalRequest{
		OrgID: h.org.ID, ServerID: h.server.ID, Server: h.server.Slug, AgentID: h.agent.ID, Agent: h.agent.Name, Person: h.call.Person,
		Tool: h.msg.Tool, Arguments: h.msg.Arguments, Rule: h.decision.Rule, Reason: h.decision.Reason,
		Identity: slices.Concat([]byte(h.definition+"\x00"+h.call.Person+"\x00"), h.callIdentity()),
		Lifetime: h.decision.Approval.Expires,
	})
	if full, ok := errors.AsType[*model.TooManyApprovalsError](err); ok {
		h.call.Outcome, h.call.Rule = audit.RateLimited, "approvals"
		h.call.Reason = fmt.Sprintf("An agent may have %d calls waiting for approval.", full.Max)
		h.record(ctx, h.call)
		h.refuseCall(h.call, full.RetryAfter)
		return false
	}
	if err != nil {
		h.fail(ctx, err)
		return false
	}
	h.call.Approval = h.approval.ID
	return true
}

// await reports true once the call is approved, and this worker's rules are no older than that news.
func (h *hold) await(ctx context.Context) bool {
	outlasted := h.approval.TimeLeft <= h.decision.Approval.Hold
	deadline := time.NewTimer(min(h.decision.Approval.Hold, h.approval.TimeLeft))
	defer deadline.Stop()
	reassure := time.NewTimer(0)
	defer reassure.Stop()
	for catchingUp := false; ; {
		switch status := h.approval.Status; {
		case status == model.ApprovalApproved && h.org.Version >= h.approval.OrgVersion:
			if outage := h.awaitUpstreamToken(ctx); outage != "" {
				h.turnAway(ctx, h.call, audit.Unavailable, outage)
				return false
			}
			return h.refresh(ctx)
		case status == model.ApprovalApproved && !catchingUp:
			catchingUp = true
			deadline.Reset(catchUpTime)
		case status != model.ApprovalApproved && status != model.ApprovalPending:
			h.refuse(ctx)
			return false
		}
		select {
		case <-h.org.Replaced():
			if !h.refresh(ctx) {
				return false
			}
			continue
		case <-reassure.C:
			if !h.Attendance.HasGivenUp(ctx, h.attendee(), h.call.ID) {
				h.reassure()
				reassure.Reset(reassureInterval)
				continue
			}
		case <-deadline.C:
			if outlasted && !catchingUp {
				h.approval.Status = model.ApprovalExpired
			}
		case <-ctx.Done():
		case <-h.accepting.Done():
		}
		h.refuse(ctx)
		return false
	}
}

// refresh asks the key, the grant and the policy again, and then the approval.
func (h *hold) refresh(ctx context.Context) bool {
	next, refused := h.reauthenticate(ctx, h.caller)
	switch {
	case refused == nil:
		h.caller, h.call.PolicyVersion = next, next.server.PolicyVersion
	case refused.status == http.StatusServiceUnavailable:
		h.turnAway(ctx, h.call, audit.Unavailable, refused.Message)
		return false
	default:
		h.out.reject(h.msg.ID, h.recordRefusal(ctx, audit.Denied, refused))
		return false
	}
	h.decision = asApproved(h.decide())
	if setDecision(h.call, h.decision); h.call.Outcome != audit.Allowed {
		h.conclude(ctx, h.call, h.admit(ctx, h.call, h.decision))
		return false
	}
	if h.server.DefinitionHash(h.msg.Tool) != h.definition {
		h.turnAway(ctx, h.call, audit.Denied, "The tool's definition changed while the call waited for approval.")
		return false
	}
	if h.approval.Status == model.ApprovalPending && h.org.Version != h.approval.OrgVersion {
		var err error
		if h.approval, err = h.Approvals.Check(ctx, h.org.OrgVersion, h.approval); err != nil {
			h.fail(ctx, err)
			return false
		}
	}
	return true
}

// asApproved is what a decision comes to once a person has agreed.
func asApproved(decision policy.Decision) policy.Decision {
	if decision.Action == policy.RequireApproval {
		decision.Action = policy.Allow
	}
	return decision
}

// run forwards the call if it is the one repeat that gets the approval.
func (h *hold) run(ctx context.Context) {
	var asked *admission
	var err error
	h.approval, err = h.Approvals.Use(ctx, h.org.ID, h.approval.ID, h.call.ID, func() bool {
		switch waiting, err := h.Attendance.Depart(ctx, h.attendee(), h.call.ID); {
		case err != nil:
			asked = &admission{err: err}
		case waiting && ctx.Err() == nil:
			h.decision.Reason = strings.TrimSpace("Approved by " + h.approval.DecidedBy + ". " + h.approval.Note)
			asked = new(h.admit(ctx, h.call, h.decision))
		}
		return asked != nil && asked.passed
	})
	switch {
	case asked == nil && err != nil:
		h.fail(ctx, err)
	case asked == nil:
		h.refuse(ctx)
	case asked.passed && err != nil:
		// The approval may still be there for a repeat, so this call must not run.
		h.Log.Error("approved call not sent: its approval cannot be marked as used", "call_id", h.call.ID, "org", h.org.Slug, "error", err)
		h.finish(ctx, h.call, asked.verdict, audit.Result{Status: audit.NotSent})
		h.call.Outcome, h.call.Reason = audit.Unavailable, noDatabase
		h.refuseCall(h.call, 0)
	default:
		h.conclude(ctx, h.call, *asked)
	}
}

// refuse answers a call that its approval, as it stands, does not let run now.
func (h *hold) refuse(ctx context.Context) {
	call, approval := h.call, h.approval
	call.Outcome, call.WouldBe = audit.Denied, ""
	meta := decisionMeta{Outcome: audit.Denied, Rule: call.Rule, CallID: call.ID, ApprovalID: approval.ID}
	var text string
	switch approval.Status {
	case model.ApprovalDenied:
		// The log names the approver; the agent gets only the note.
		call.Reason = strings.TrimSpace("Denied by " + approval.DecidedBy + ". " + approval.Note)
		meta.Reason = cmp.Or(approval.Note, "A person denied this call.")
		text = strings.TrimSpace("Approval denied: a person decided that this " + call.Tool + " call must not run. Do not repeat it. " + approval.Note)
	case model.ApprovalUsed:
		call.Reason = fmt.Sprintf("It was approved once, and already ran as call %s.", approval.UsedBy)
		meta.Reason, meta.RanAs = call.Reason, approval.UsedBy
		text = "Already ran: " + call.Tool + " did not run again. " + call.Reason + " Do not repeat it."
	case model.ApprovalExpired, model.ApprovalCancelled:
		call.Reason = "Its approval is " + string(approval.Status) + "."
		meta.Reason, text = call.Reason, "Not approved: "+call.Tool+" did not run. "+call.Reason+" Repeating the call asks again."
	default:
		call.Outcome, call.Reason = audit.PendingApproval, cmp.Or(h.decision.Reason, "A person must approve this call.")
		if approval.Status == model.ApprovalApproved {
			call.Reason = "It is approved, and will run when it is repeated."
		}
		meta.Outcome, meta.Reason = call.Outcome, call.Reason
		text = fmt.Sprintf("Waiting for approval: %s has not run. %s Repeat the same call later, with exactly the same arguments, "+
			"before %s: it runs once it is approved.", call.Tool, call.Reason, approval.ExpiresAt.Format(time.RFC3339))
	}
	h.record(ctx, call)
	h.sendRefusal(meta, text)
}

func (h *hold) fail(ctx context.Context, err error) {
	if ctx.Err() == nil {
		h.Log.Error("call refused: its approval cannot be read or stored", "call_id", h.call.ID, "org", h.org.Slug, "error", err)
	}
	h.turnAway(ctx, h.call, audit.Unavailable, noDatabase)
}

// reassure keeps the connection alive and, if the client asked for progress, reports some.
// The numbers stay below 1, so that the server's own go on rising from them.
func (h *hold) reassure() {
	h.reassured++
	token := h.msg.Params.Child("_meta").Get("progressToken")
	switch kind := token.Kind(); {
	case h.approval.Status != model.ApprovalPending:
	case kind == '"' || kind == '0':
		progress := jsontext.Value(strconv.FormatFloat(float64(h.reassured)/1000, 'f', 3, 64))
		params := wire.Object{}.With("progressToken", token).With("progress", progress).With("message", wire.Quote("Waiting for a person to approve this call."))
		h.out.event(wire.MessageEvent(wire.Request(nil, wire.MethodProgress, params)))
	case h.reassured > 1:
		h.out.event(wire.Event{})
	}
}

func (x *exchange) attendee() admit.Caller {
	parts := []string{x.agent.ID.String(), x.connection.UserID.String(), x.server.ID.String(), x.session.key()}
	return admit.Caller{Org: x.org.ID, Session: strings.Join(parts, ":")}
}

// noteGivingUp keeps a held call from running after its cancellation, or the end of its session.
func (x *exchange) noteGivingUp(ctx context.Context) {
	cancelled := x.msg.Params.Get("requestId")
	if x.req.Method != http.MethodDelete && (x.msg.Method != wire.MethodCancelled || cancelled == nil) {
		return
	}
	if err := x.Attendance.GiveUp(ctx, x.attendee(), cancelled); err != nil {
		x.Log.Warn("cannot cancel held calls", "org", x.org.Slug, "server", x.server.Slug, "error", err)
	}
}
