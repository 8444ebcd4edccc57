package store

import (
	"context"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store/internal/db"
)

// Calls lists the matching calls that lie beyond a position, newest first.
func (l AuditLog) Calls(ctx context.Context, filter model.CallFilter, from model.LogPosition, limit int) ([]model.CallRecord, error) {
	return l.calls(ctx, db.CallsParams{
		Server: key(filter.Server), Agent: key(filter.Agent), Person: key(filter.Person), Tool: key(filter.Tool),
		Session: key(filter.Session), Outcome: key(filter.Outcome), WouldBe: key(filter.WouldBe), Finding: findingText(filter.Finding),
		Since: optionalTime(filter.Since), Until: optionalTime(filter.Until),
		BeforeTime: optionalTime(from.Time), BeforeID: from.ID, Size: limit,
	})
}

// Call finds a call.
func (l AuditLog) Call(ctx context.Context, id uuid.UUID) (model.CallRecord, error) {
	calls, err := l.calls(ctx, db.CallsParams{ID: &id, Size: 1})
	if err := affected(int64(len(calls)), err); err != nil {
		return model.CallRecord{}, err
	}
	return calls[0], nil
}

func (l AuditLog) calls(ctx context.Context, search db.CallsParams) ([]model.CallRecord, error) {
	if err := l.q.PlanEachQuery(ctx); err != nil {
		return nil, err
	}
	search.OrgID = l.org
	rows, err := l.q.Calls(ctx, search)
	return mapRows(rows, callRecord), err
}

func callRecord(row db.CallsRow) model.CallRecord {
	a := row.AuditLog
	call := model.CallRecord{
		ID: a.ID, Time: a.Time, Server: a.Server, Tool: a.Tool, Method: a.Method, Agent: a.Agent, Session: a.Session,
		Outcome: a.Outcome, WouldBe: a.WouldBe, Rule: a.Rule, Reason: a.Reason, PolicyVersion: a.PolicyVersion,
		Arguments: jsonObject(a.Arguments), Masked: a.Masked, Truncated: a.Truncated, Continues: a.Continues,
		Kept: model.ArgumentMode(a.ArgumentsKept), Person: a.Person, Toolset: a.Toolset, ApprovalID: a.ApprovalID,
	}
	if row.Status.Valid {
		call.Result = &model.CallResult{
			Status: row.Status.String, HTTPStatus: int(row.HTTPStatus.Int32), LatencyMS: float64(row.Micros.Int64) / 1000,
		}
	}
	addFindings(&call, a.Findings, row.Inspections)
	return call
}

// Changes lists the changes that lie beyond a position, newest first.
func (l AuditLog) Changes(ctx context.Context, from model.LogPosition, limit int) ([]model.ChangeRecord, error) {
	rows, err := l.q.Changes(ctx, db.ChangesParams{OrgID: l.org, BeforeTime: optionalTime(from.Time), BeforeID: from.ID, Size: limit})
	if err != nil {
		return nil, err
	}
	changes := make([]model.ChangeRecord, len(rows))
	for i, row := range rows {
		changes[i] = model.ChangeRecord{
			ID: row.ID, Time: row.Time,
			Author: model.Author{Actor: row.Actor, TokenID: row.TokenID},
			Change: model.Change{Action: row.Action, Target: row.Target},
		}
		if err := json.Unmarshal([]byte(row.Detail), &changes[i].Detail); err != nil {
			return nil, fmt.Errorf("detail of change %s: %w", row.ID, err)
		}
	}
	return changes, nil
}
