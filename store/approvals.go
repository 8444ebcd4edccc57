package store

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/risk"
	"github.com/toolgate/toolgate/store/internal/db"
)

// NewApproval is what CreateApproval stores.
type NewApproval struct {
	model.ApprovalRequest
	ID              uuid.UUID
	Fingerprints    [][]byte // under each secret key; the first is stored
	SealedIdentity  []byte
	SealedArguments []byte
	Risk            risk.Tool
}

// PendingApproval is an approval that awaits a decision.
type PendingApproval struct {
	ID, AgentID uuid.UUID
	TimeLeft    time.Duration
}

// StandingApproval finds the approval that a repeat of a call joins. An agent's
// callers take turns until their transactions end, so only one can find none and create it.
func (t Tenant) StandingApproval(ctx context.Context, agent uuid.UUID, fingerprints [][]byte) (uuid.UUID, error) {
	if err := t.q.LockAgentApprovals(ctx, agent); err != nil {
		return uuid.Nil, err
	}
	id, err := t.q.StandingApproval(ctx, t.org, fingerprints)
	return id, translate(err)
}

// PendingApprovals lists what awaits a decision, the first to expire first.
func (t Tenant) PendingApprovals(ctx context.Context) ([]PendingApproval, error) {
	rows, err := t.q.PendingApprovals(ctx, t.org)
	return mapRows(rows, func(row db.PendingApprovalsRow) PendingApproval {
		return PendingApproval{ID: row.ID, AgentID: row.AgentID, TimeLeft: fromSeconds(row.SecondsLeft)}
	}), err
}

// CreateApproval adds a pending approval.
func (t Tenant) CreateApproval(ctx context.Context, in NewApproval) error {
	record, err := encode(&in.Risk)
	if err != nil {
		return fmt.Errorf("encode the record of %q: %w", in.Tool, err)
	}
	return t.q.InsertApproval(ctx, db.InsertApprovalParams{
		OrgID: t.org, ID: in.ID, Fingerprints: in.Fingerprints, SealedIdentity: in.SealedIdentity, ServerID: in.ServerID, Server: in.Server,
		AgentID: in.AgentID, Agent: in.Agent, Person: in.Person, Tool: storable(in.Tool), SealedArguments: in.SealedArguments,
		Rule: storable(in.Rule), Reason: storable(in.Reason), Risk: record, Lifetime: in.Lifetime.Seconds(),
	})
}

// LockApproval keeps others from deciding, using or cancelling an approval until the transaction ends.
func (t Tenant) LockApproval(ctx context.Context, id uuid.UUID) error {
	_, err := t.q.LockApproval(ctx, t.org, id)
	return translate(err)
}

// ApprovalState says where an approval stands.
func (t Tenant) ApprovalState(ctx context.Context, id uuid.UUID) (model.ApprovalState, error) {
	row, err := t.q.ApprovalState(ctx, t.org, id)
	state := model.ApprovalState{
		ID: row.ID, Status: model.ApprovalStatus(row.Status), ExpiresAt: row.ExpiresAt, TimeLeft: fromSeconds(row.SecondsLeft),
		DecidedBy: row.DecidedBy, Note: row.Note, OrgVersion: row.Version,
	}
	if row.CallID != nil {
		state.UsedBy = *row.CallID
	}
	return state, translate(err)
}

// Approval finds an approval, with its arguments still sealed.
func (t Tenant) Approval(ctx context.Context, id uuid.UUID) (model.Approval, error) {
	rows, err := t.q.Approvals(ctx, db.ApprovalsParams{OrgID: t.org, Least: id, Greatest: id, Size: 1})
	if err := affected(int64(len(rows)), err); err != nil {
		return model.Approval{}, err
	}
	return approval(rows[0])
}

// Approvals lists those before an id, newest first. An empty status selects all.
func (t Tenant) Approvals(ctx context.Context, status model.ApprovalStatus, before uuid.UUID, limit int) ([]model.Approval, error) {
	rows, err := t.q.Approvals(ctx, db.ApprovalsParams{OrgID: t.org, Greatest: before, ExceptID: before, Status: string(status), Size: limit})
	return decodeRows(rows, err, approval)
}

func approval(row db.ApprovalsRow) (model.Approval, error) {
	a := row.Approval
	found := model.Approval{
		ID: a.ID, Agent: a.Agent, Person: a.Person, Server: a.Server, Tool: a.Tool, SealedArguments: a.SealedArguments,
		Rule: a.Rule, Reason: a.Reason, Status: model.ApprovalStatus(row.StatusNow), CreatedAt: a.CreatedAt, ExpiresAt: a.ExpiresAt,
		DecidedBy: a.DecidedBy, DecidedAt: a.DecidedAt, Note: a.Note,
		Run: run(a.CallID, a.UsedAt), EarlierRun: run(a.EarlierCallID, a.EarlierUsedAt),
	}
	if err := decode(a.Risk, &found.Risk); err != nil {
		return model.Approval{}, fmt.Errorf("read approval %s: %w", a.ID, err)
	}
	return found, nil
}

func run(call *uuid.UUID, at *time.Time) *model.Run {
	if call == nil || at == nil {
		return nil
	}
	return &model.Run{CallID: *call, Time: *at}
}

// DecideApproval approves or denies. It returns model.ErrNotFound unless the approval is pending.
func (t Tenant) DecideApproval(ctx context.Context, id uuid.UUID, status model.ApprovalStatus, by, note string) error {
	return affected(t.q.DecideApproval(ctx, db.DecideApprovalParams{OrgID: t.org, ID: id, Status: string(status), DecidedBy: by, Note: note}))
}

// UseApproval gives an approval to one call. It returns model.ErrNotFound unless it is approved and unused.
func (t Tenant) UseApproval(ctx context.Context, id, call uuid.UUID) error {
	return affected(t.q.UseApproval(ctx, &call, t.org, id))
}

// CancelApprovals withdraws the pending and approved ones of a server or an agent.
func (t Tenant) CancelApprovals(ctx context.Context, serverOrAgent uuid.UUID) error {
	return t.q.CancelApprovals(ctx, t.org, serverOrAgent)
}

// DeleteApproval forgets an approval and its arguments.
func (t Tenant) DeleteApproval(ctx context.Context, id uuid.UUID) error {
	return t.q.DeleteApproval(ctx, t.org, id)
}

func fromSeconds(seconds float64) time.Duration {
	return time.Duration(seconds * float64(time.Second))
}
