package store

import (
	"context"
	"time"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store/internal/db"
)

const (
	// RetentionJob has an organisation as its subject. It is scheduled when a chain starts.
	RetentionJob JobKind = "audit-retention"
	// RetentionInterval is how often that job should run.
	RetentionInterval = time.Hour

	// expiryBatch is small, since the drain waits while it is deleted.
	expiryBatch = 1000
)

// Retention returns for how many days the organisation's audit log is kept.
func (t Tenant) Retention(ctx context.Context) (days int, err error) {
	stored, usable, err := t.chains(ctx)
	if len(usable) == 0 {
		return inheritedRetention(stored), err
	}
	return usable[0].RetentionDays, err
}

// SetRetention changes that, and has it applied soon.
func (t Tenant) SetRetention(ctx context.Context, days int) error {
	chain, err := t.chainToExtend(ctx)
	if err != nil {
		return err
	}
	chain.RetentionDays = days
	if err := t.saveChain(ctx, chain); err != nil {
		return err
	}
	return t.Schedule(ctx, RetentionJob, t.org, 0)
}

// ExpireAudit deletes some of what has outlived the retention, and says whether there may be more.
// With no usable chain there is no retention that can be trusted, and it deletes nothing.
func (t Tenant) ExpireAudit(ctx context.Context, now time.Time) (more bool, err error) {
	_, usable, err := t.lockChains(ctx)
	if err != nil || len(usable) == 0 {
		return false, err
	}
	if err := t.q.KeepToIndexes(ctx); err != nil {
		return false, err
	}
	if err := countCalls(ctx, t.q, t.org); err != nil { // while their rows are still there
		return false, err
	}
	cutoff := usable[0].Cutoff(now)
	for _, chain := range usable {
		if expired, err := t.expireRows(ctx, chain, cutoff); err != nil || expired {
			return expired, err
		}
	}
	ids := mapRows(usable, func(chain *audit.Chain) int64 { return chain.ID })
	strays, err := t.q.DeleteStrayRows(ctx, db.DeleteStrayRowsParams{OrgID: t.org, Cutoff: cutoff, Usable: ids, Size: expiryBatch})
	if err != nil || strays == expiryBatch {
		return true, err
	}
	if results, err := t.q.DeleteOldResults(ctx, t.org, cutoff, expiryBatch); err != nil || results == expiryBatch {
		return true, err
	}
	for _, step := range model.Steps() {
		before := cutoff
		if step == model.Minute && cutoff.Before(now.Add(-model.MinutesKept)) {
			before = now.Add(-model.MinutesKept)
		}
		if err := t.q.DeleteOldCounts(ctx, t.org, span(step), before.Truncate(step.Duration())); err != nil {
			return false, err
		}
	}
	return false, t.q.DeleteEmptyChains(ctx, t.org, ids)
}

func (t Tenant) expireRows(ctx context.Context, chain *audit.Chain, cutoff time.Time) (expired bool, err error) {
	base := chain.BaseSeq
	rows, err := t.q.ChainRows(ctx, db.ChainRowsParams{OrgID: t.org, Chain: chain.ID, After: base, Size: expiryBatch})
	if err != nil {
		return false, err
	}
	if chain.Expire(mapRows(rows, func(row db.AuditLog) audit.Row { return audit.Row(row) }), cutoff); chain.BaseSeq == base {
		return false, nil
	}
	if err := t.q.DeleteChainRows(ctx, db.DeleteChainRowsParams{OrgID: t.org, Chain: chain.ID, After: base, Through: chain.BaseSeq}); err != nil {
		return false, err
	}
	return true, t.saveChain(ctx, chain)
}
