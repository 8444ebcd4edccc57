package store

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/google/uuid"
	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/store/internal/db"
)

// AppendAudit stores a batch, or none of it. Records that it already has, and
// those of deleted organisations, are skipped. If the data itself is refused,
// the error wraps audit.ErrUnstorable.
func (s *Store) AppendAudit(ctx context.Context, batch audit.Batch) error {
	byOrg := columnsByOrg{}
	for i := range batch.Calls {
		byOrg.of(batch.Calls[i].OrgID).addCall(&batch.Calls[i])
	}
	for _, result := range batch.Results {
		byOrg.of(result.OrgID).addResult(result)
	}
	// In a fixed order, so that two drains of the same records cannot deadlock.
	orgs := slices.SortedFunc(maps.Keys(byOrg), func(a, b uuid.UUID) int { return bytes.Compare(a[:], b[:]) })

	err := s.transact(ctx, readWrite, "", func(tx pgx.Tx) error {
		queued := &pipeline{Tx: tx}
		for _, org := range orgs {
			if err := byOrg[org].insert(ctx, db.New(queued), org); err != nil {
				return err
			}
		}
		return tx.SendBatch(ctx, &queued.batch).Close()
	})
	state := sqlState(err)
	if pgerrcode.IsDataException(state) || pgerrcode.IsIntegrityConstraintViolation(state) || pgerrcode.IsProgramLimitExceeded(state) {
		return fmt.Errorf("%w: %w", audit.ErrUnstorable, err)
	}
	return err
}

// pipeline queues statements in place of running them, so that a batch costs
// one round trip however many organisations it spans.
type pipeline struct {
	pgx.Tx
	batch pgx.Batch
}

func (p *pipeline) Exec(_ context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	p.batch.Queue(sql, args...)
	return pgconn.CommandTag{}, nil
}

// columns holds one organisation's records as an array per column, since row security rules out COPY.
type columns struct {
	calls   db.InsertCallsParams
	results db.InsertResultsParams
}

type columnsByOrg map[uuid.UUID]*columns

func (m columnsByOrg) of(org uuid.UUID) *columns {
	if m[org] == nil {
		m[org] = &columns{calls: db.InsertCallsParams{OrgID: org}, results: db.InsertResultsParams{OrgID: org}}
	}
	return m[org]
}

func (c *columns) addCall(call *audit.Call) {
	arguments := jsonText(call.Arguments)
	dropped := arguments == "" && len(call.Arguments) > 0

	p := &c.calls
	p.Ids = append(p.Ids, call.ID)
	p.Times = append(p.Times, call.Time)
	p.ServerIds = append(p.ServerIds, call.ServerID)
	p.Servers = append(p.Servers, key(call.Server))
	p.AgentIds = append(p.AgentIds, call.AgentID)
	p.Agents = append(p.Agents, key(call.Agent))
	p.Sessions = append(p.Sessions, key(call.Session))
	p.Methods = append(p.Methods, storable(call.Method))
	p.Tools = append(p.Tools, key(call.Tool))
	p.Outcomes = append(p.Outcomes, key(string(call.Outcome)))
	p.WouldBe = append(p.WouldBe, key(string(call.WouldBe)))
	p.Rules = append(p.Rules, storable(call.Rule))
	p.Reasons = append(p.Reasons, storable(call.Reason))
	p.PolicyVersions = append(p.PolicyVersions, int64(call.PolicyVersion))
	p.Continues = append(p.Continues, call.Continues)
	p.Arguments = append(p.Arguments, arguments)
	p.ArgumentsKept = append(p.ArgumentsKept, storable(string(call.Kept)))
	p.Persons = append(p.Persons, storable(call.Person))
	p.ApprovalIds = append(p.ApprovalIds, call.Approval)
	p.Masked = append(p.Masked, call.Masked)
	p.Truncated = append(p.Truncated, call.Truncated || dropped)
}

func (c *columns) addResult(result audit.Result) {
	p := &c.results
	p.CallIds = append(p.CallIds, result.CallID)
	p.Statuses = append(p.Statuses, storable(string(result.Status)))
	p.HTTPStatuses = append(p.HTTPStatuses, int64(result.HTTPStatus))
	p.Micros = append(p.Micros, result.Micros)
}

func (c *columns) insert(ctx context.Context, q *db.Queries, org uuid.UUID) error {
	err := q.SetScope(ctx, org.String())
	if err == nil && len(c.calls.Ids) > 0 {
		err = q.InsertCalls(ctx, c.calls)
	}
	if err == nil && len(c.results.CallIds) > 0 {
		err = q.InsertResults(ctx, c.results)
	}
	return err
}
