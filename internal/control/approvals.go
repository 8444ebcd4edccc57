package control

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store"
)

const (
	// approvalRetention is beyond the longest life of an approval, a week before its decision and a week after.
	approvalRetention = 30 * 24 * time.Hour

	forgetApprovalJob store.JobKind = "forget-approval"
)

// Approvals lists approvals, newest first. An empty status selects all.
func (s *Service) Approvals(ctx context.Context, a Actor, status model.ApprovalStatus, page PageRequest) (Page[model.Approval], error) {
	approvals, err := list(ctx, s, a, model.Viewer, page, func(approval model.Approval) string { return approval.ID.String() },
		func(t store.Tenant, after string, limit int) ([]model.Approval, error) {
			if status != "" && !slices.Contains(model.ApprovalStatuses(), status) {
				return nil, invalid("status", "must be pending, approved, denied, used, expired or cancelled")
			}
			before, err := uuid.Parse(cmp.Or(after, uuid.Max.String()))
			if err != nil {
				return nil, errBadCursor
			}
			return t.Approvals().List(ctx, status, before, limit)
		})
	return mapPage(approvals, func(approval model.Approval) model.Approval { return s.presentApproval(a, approval) }), err
}

// PendingApprovals returns the ids of all that await a decision.
func (s *Service) PendingApprovals(ctx context.Context, a Actor) ([]uuid.UUID, error) {
	pending, err := read(ctx, s, a, model.Viewer, func(t store.Tenant) ([]store.PendingApproval, error) { return t.Approvals().Pending(ctx) })
	ids := make([]uuid.UUID, len(pending))
	for i, approval := range pending {
		ids[i] = approval.ID
	}
	return ids, err
}

// Approval finds an approval.
func (s *Service) Approval(ctx context.Context, a Actor, id string) (model.Approval, error) {
	approval, err := read(ctx, s, a, model.Viewer, func(t store.Tenant) (model.Approval, error) { return t.Approvals().Get(ctx, parseID(id)) })
	return s.presentApproval(a, approval), missing(err, "approval")
}

// Approve lets the call of a pending approval run, once.
func (s *Service) Approve(ctx context.Context, a Actor, id, note string) (model.Approval, error) {
	return s.decide(ctx, a, parseID(id), model.ApprovalApproved, note)
}

// Deny refuses the call of a pending approval, and its repeats until the denial expires.
func (s *Service) Deny(ctx context.Context, a Actor, id, note string) (model.Approval, error) {
	return s.decide(ctx, a, parseID(id), model.ApprovalDenied, note)
}

// decide is a change like any other, and the new version is what wakes the workers that hold the call.
func (s *Service) decide(ctx context.Context, a Actor, id uuid.UUID, verdict model.ApprovalStatus, note string) (approval model.Approval, err error) {
	note = strings.TrimSpace(note)
	if err := cmp.Or(a.Require(model.Approver), checkNote(note)); err != nil {
		return approval, err
	}
	err = s.change(ctx, a, model.Approver, func(t store.Tenant) (change model.Change, err error) {
		decideErr := t.Approvals().Decide(ctx, id, verdict, a.user.Email, note)
		if err := ignoreNotFound(decideErr); err != nil {
			return change, err
		}
		if approval, err = t.Approvals().Get(ctx, id); err != nil {
			return change, missing(err, "approval")
		}
		if err := a.checkMayDecide(ctx, t, approval); err != nil {
			return change, err
		}
		approval = s.presentApproval(a, approval)
		switch {
		case errors.Is(decideErr, model.ErrNotFound):
			return change, notPending(approval)
		case approval.Unreadable && verdict == model.ApprovalApproved:
			return change, refuse(CodeConflict, "Its arguments were stored under another secret key and cannot be shown, so it can only be denied.")
		}
		return model.Change{Action: "approval." + string(verdict), Target: approval.ID.String(), Detail: map[string]string{
			"agent": approval.Agent, "server": approval.Server, "tool": approval.Tool, "note": note,
		}}, announceApproval(ctx, t, approval)
	})
	return approval, err
}

func notPending(approval model.Approval) error {
	switch {
	case approval.Status == model.ApprovalDenied:
		return refuse(CodeConflict, "%s has already denied this call.", approval.DecidedBy)
	case approval.DecidedBy != "":
		return refuse(CodeConflict, "%s has already approved this call.", approval.DecidedBy)
	default:
		return refuse(CodeConflict, "This approval is %s, and can no longer be decided.", approval.Status)
	}
}

func (s *Service) presentApproval(a Actor, approval model.Approval) model.Approval {
	arguments, err := s.approvalArguments.Open(approval.SealedArguments, approval.ID[:])
	approval.Arguments, approval.SealedArguments, approval.Unreadable = arguments, nil, err != nil
	switch {
	case approval.Arguments.Kind() != '{':
		approval.Arguments = jsontext.Value("{}")
	case !a.org.Role.Includes(model.Approver):
		approval.Arguments = keysOnly(approval.Arguments)
	}
	return approval
}

func (s *Service) approvalPruning() chore {
	return chore{kind: forgetApprovalJob, lease: time.Minute, run: func(ctx context.Context, job store.Job) error {
		return s.store.Maintain(ctx, job.OrgID, func(t store.Tenant) error {
			if err := t.Approvals().Delete(ctx, job.Subject); err != nil {
				return err
			}
			return t.Jobs().Unschedule(ctx, forgetApprovalJob, job.Subject)
		})
	}}
}

// announceApproval queues the webhooks for an approval just requested or just decided.
func announceApproval(ctx context.Context, t store.Tenant, approval model.Approval) error {
	event := model.Event{Type: model.EventApprovalDecided, Approval: &model.ApprovalEvent{
		ID: approval.ID, Agent: approval.Agent, Person: approval.Person, Server: approval.Server, Tool: approval.Tool, Status: string(approval.Status),
		ExpiresAt: approval.ExpiresAt, DecidedBy: approval.DecidedBy, Note: approval.Note,
	}}
	if approval.DecidedAt == nil {
		event.Type = model.EventApprovalRequested
	}
	return queueEvent(ctx, t, event)
}
