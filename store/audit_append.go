package store

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store/internal/db"
)

// orgsPerTransaction bounds how long a change waits for the drain's lock, and keeps within PostgreSQL's table of locks.
const orgsPerTransaction = 32

// AppendAudit stores all of an organisation's part of a batch, or none. Records
// that it already has, and those of deleted organisations, are skipped. If the
// data itself is refused, the error wraps audit.ErrUnstorable.
func (s *Store) AppendAudit(ctx context.Context, batch audit.Batch) error {
	calls, results := map[uuid.UUID][]*audit.Call{}, map[uuid.UUID][]audit.Result{}
	for i, call := range batch.Calls {
		calls[call.OrgID] = append(calls[call.OrgID], &batch.Calls[i])
	}
	for _, result := range batch.Results {
		results[result.OrgID] = append(results[result.OrgID], result)
	}
	// In a fixed order, so that two drains of the same records cannot deadlock.
	orgs := slices.AppendSeq(slices.Collect(maps.Keys(calls)), maps.Keys(results))
	slices.SortFunc(orgs, func(a, b uuid.UUID) int { return bytes.Compare(a[:], b[:]) })

	for some := range slices.Chunk(slices.Compact(orgs), orgsPerTransaction) {
		if err := s.appendFor(ctx, some, calls, results); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) appendFor(ctx context.Context, orgs []uuid.UUID, calls map[uuid.UUID][]*audit.Call, results map[uuid.UUID][]audit.Result) error {
	err := s.transact(ctx, readWrite, "", func(tx pgx.Tx) error {
		queued := &pipeline{Tx: tx}
		for _, org := range orgs {
			if err := s.tenant(queued, org).appendBatch(ctx, calls[org], results[org]); err != nil {
				return err
			}
		}
		return queued.flush(ctx)
	})
	state := sqlState(err)
	if pgerrcode.IsDataException(state) || pgerrcode.IsIntegrityConstraintViolation(state) || pgerrcode.IsProgramLimitExceeded(state) {
		return fmt.Errorf("%w: %w", audit.ErrUnstorable, err)
	}
	return err
}

func (t Tenant) appendBatch(ctx context.Context, calls []*audit.Call, results []audit.Result) error {
	if err := t.q.SetScope(ctx, t.org.String()); err != nil {
		return err
	}
	chain, err := t.chainToExtend(ctx)
	if err != nil {
		return ignoreNotFound(err)
	}
	if err := t.appendCalls(ctx, chain, calls); err != nil || len(results) == 0 {
		return err
	}
	p := db.InsertResultsParams{OrgID: t.org}
	for _, result := range results {
		p.CallIds = append(p.CallIds, result.CallID)
		p.Statuses = append(p.Statuses, storable(string(result.Status)))
		p.HTTPStatuses = append(p.HTTPStatuses, int64(result.HTTPStatus))
		p.Micros = append(p.Micros, result.Micros)
	}
	return t.q.InsertResults(ctx, p)
}

// appendCalls leaves out repeats before they take a place in the chain or a count.
// The chain's lock keeps another drain from adding one meanwhile.
func (t Tenant) appendCalls(ctx context.Context, chain *audit.Chain, calls []*audit.Call) error {
	if len(calls) == 0 {
		return nil
	}
	recorded, err := t.q.RecordedIDs(ctx, mapRows(calls, func(call *audit.Call) uuid.UUID { return call.ID }), t.org)
	if err != nil {
		return err
	}
	seen := make(map[uuid.UUID]bool, len(calls))
	for _, id := range recorded {
		seen[id] = true
	}
	columns, counts := db.InsertCallsParams{OrgID: t.org, Chain: chain.ID}, tally{}
	for _, call := range calls {
		if seen[call.ID] {
			continue
		}
		seen[call.ID] = true
		row := callRow(call)
		chain.Append(&row)
		addCall(&columns, &row)
		counts.add(&row)
	}
	if len(columns.Ids) == 0 {
		return nil
	}
	if err := t.q.InsertCalls(ctx, columns); err != nil {
		return err
	}
	if err := t.q.AddCounts(ctx, counts.columns(t.org)); err != nil {
		return err
	}
	return t.saveChain(ctx, chain)
}

// callRow is the call as PostgreSQL will give it back, which is what must be hashed.
func callRow(call *audit.Call) audit.Row {
	arguments := jsonText(call.Arguments)
	return audit.Row{
		OrgID: call.OrgID, ID: call.ID, Time: call.Time.Truncate(time.Microsecond), Kind: audit.CallKind,
		ServerID: &call.ServerID, Server: key(call.Server), AgentID: &call.AgentID, Agent: key(call.Agent), Person: storable(call.Person),
		Session: key(call.Session), Method: storable(call.Method), Tool: key(call.Tool),
		Outcome: key(string(call.Outcome)), WouldBe: key(string(call.WouldBe)), Rule: storable(call.Rule), Reason: storable(call.Reason),
		Continues: nilAsNull(&call.Continues), ApprovalID: nilAsNull(&call.Approval), PolicyVersion: call.PolicyVersion,
		Arguments: arguments, ArgumentsKept: storable(string(call.Kept)),
		Masked: call.Masked, Truncated: call.Truncated || arguments == "" && len(call.Arguments) > 0,
	}
}

// addCall keeps an array for each column, since row security rules out COPY.
func addCall(p *db.InsertCallsParams, row *audit.Row) {
	p.Seqs = append(p.Seqs, row.Seq)
	p.Hashes = append(p.Hashes, row.Hash)
	p.Ids = append(p.Ids, row.ID)
	p.Times = append(p.Times, row.Time)
	p.ServerIds = append(p.ServerIds, *row.ServerID)
	p.Servers = append(p.Servers, row.Server)
	p.AgentIds = append(p.AgentIds, *row.AgentID)
	p.Agents = append(p.Agents, row.Agent)
	p.Persons = append(p.Persons, row.Person)
	p.Sessions = append(p.Sessions, row.Session)
	p.Methods = append(p.Methods, row.Method)
	p.Tools = append(p.Tools, row.Tool)
	p.Outcomes = append(p.Outcomes, row.Outcome)
	p.WouldBe = append(p.WouldBe, row.WouldBe)
	p.Rules = append(p.Rules, row.Rule)
	p.Reasons = append(p.Reasons, row.Reason)
	p.Continues = append(p.Continues, nullAsNil(row.Continues))
	p.ApprovalIds = append(p.ApprovalIds, nullAsNil(row.ApprovalID))
	p.PolicyVersions = append(p.PolicyVersions, int64(row.PolicyVersion))
	p.Arguments = append(p.Arguments, row.Arguments)
	p.ArgumentsKept = append(p.ArgumentsKept, row.ArgumentsKept)
	p.Masked = append(p.Masked, row.Masked)
	p.Truncated = append(p.Truncated, row.Truncated)
}

func nilAsNull(id *uuid.UUID) *uuid.UUID {
	if *id == uuid.Nil {
		return nil
	}
	return id
}

func nullAsNil(id *uuid.UUID) uuid.UUID {
	if id == nil {
		return uuid.Nil
	}
	return *id
}

// record adds a change to the audit log.
func (t Tenant) record(ctx context.Context, author model.Author, change model.Change) error {
	chain, err := t.chainToExtend(ctx)
	if err != nil {
		return err
	}
	return t.appendChange(ctx, chain, author, change)
}

func (t Tenant) appendChange(ctx context.Context, chain *audit.Chain, author model.Author, change model.Change) error {
	detail, err := json.Marshal(change.Detail, lenient)
	if err != nil {
		return err
	}
	row := audit.Row{
		// Not the database's clock: whoever controls that could have retention remove the log early.
		OrgID: t.org, ID: newID(), Time: time.Now().Truncate(time.Microsecond), Kind: audit.ChangeKind,
		Actor: author.Actor, TokenID: author.TokenID, Action: change.Action, Target: change.Target, Detail: string(detail),
	}
	chain.Append(&row)
	if err := t.q.InsertChange(ctx, db.InsertChangeParams{
		OrgID: t.org, ID: row.ID, Time: row.Time, Actor: row.Actor, TokenID: row.TokenID, Action: row.Action, Target: row.Target,
		Detail: row.Detail, Chain: row.Chain, Seq: row.Seq, Hash: row.Hash,
	}); err != nil {
		return err
	}
	return t.saveChain(ctx, chain)
}
