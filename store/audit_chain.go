package store

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/store/internal/db"
)

// AuditLog holds an organisation's recorded calls and changes, and the hash chains over them.
type AuditLog struct {
	orgQueries
	chainKeys *secret.Sealer
}

var errNoKeys = errors.New("the audit log cannot be used without the secret key")

// chains returns the organisation's chains as they are stored, and those that can be used, the one to extend first.
func (l AuditLog) chains(ctx context.Context) (stored []audit.ChainState, usable []*audit.Chain, err error) {
	if l.chainKeys == nil {
		return nil, nil, errNoKeys
	}
	rows, err := l.q.Chains(ctx, []uuid.UUID{l.org})
	for _, row := range rows {
		stored = append(stored, audit.ChainState(row))
		if chain, err := audit.OpenChain(l.chainKeys, audit.ChainState(row)); err == nil {
			usable = append(usable, chain)
		}
	}
	return stored, usable, err
}

// lockChains is chains for their one writer, until the transaction ends.
func (l AuditLog) lockChains(ctx context.Context) (stored []audit.ChainState, usable []*audit.Chain, err error) {
	if _, err := l.q.LockChains(ctx, []uuid.UUID{l.org}); err != nil {
		return nil, nil, err
	}
	return l.chains(ctx)
}

// chainToExtend locks the organisation's chain, or returns model.ErrNotFound if the organisation is gone.
//
// Extending a chain that was tampered with would vouch for it, and stopping would
// soon stop every call. So a new one is started, marked as such, beside the evidence.
func (l AuditLog) chainToExtend(ctx context.Context) (*audit.Chain, error) {
	stored, usable, err := l.lockChains(ctx)
	if err != nil {
		return nil, err
	}
	if len(usable) > 0 {
		return usable[0], nil
	}
	slug, err := l.slug(ctx)
	if err != nil {
		return nil, err
	}
	chain, err := l.startChain(ctx, false, inheritedRetention(stored))
	if err != nil {
		return nil, err
	}
	return chain, l.appendChange(ctx, chain, model.Toolgate, model.Change{Action: "audit.chain_restarted", Target: slug})
}

// inheritedRetention lets what cannot be trusted lengthen the retention, but not shorten it.
func inheritedRetention(stored []audit.ChainState) int {
	days := audit.DefaultRetention
	for _, state := range stored {
		days = min(max(days, state.RetentionDays), audit.MaxRetention)
	}
	return days
}

func (l AuditLog) startChain(ctx context.Context, original bool, retentionDays int) (*audit.Chain, error) {
	if l.chainKeys == nil {
		return nil, errNoKeys
	}
	chain := audit.NewChain(l.chainKeys, l.org, time.Now(), original, retentionDays)
	if err := Jobs(l.orgQueries).Schedule(ctx, RetentionJob, l.org, RetentionInterval); err != nil {
		return nil, err
	}
	return chain, l.saveChain(ctx, chain)
}

func (l AuditLog) saveChain(ctx context.Context, chain *audit.Chain) error {
	return l.q.SaveChain(ctx, db.SaveChainParams(chain.State()))
}

// VerifyAudit checks an organisation's whole log as of one instant, while it goes on being written.
func (s *Store) VerifyAudit(ctx context.Context, org uuid.UUID, kept []audit.Head) (report audit.Report, err error) {
	err = s.transact(ctx, readOnly, org.String(), func(tx pgx.Tx) error {
		t := s.tenant(tx, org)
		slug, err := t.Slug(ctx)
		if err != nil {
			return err
		}
		stored, _, err := t.AuditLog().chains(ctx)
		if err != nil {
			return err
		}
		if err := t.q.KeepToIndexes(ctx); err != nil { // or the whole log is sorted in temporary files
			return err
		}
		// One stream, since sqlc would gather it in memory, and a forged row could hide between pages.
		rows, err := tx.Query(ctx, "SELECT * FROM audit_log WHERE org_id = $1 ORDER BY chain, seq", org)
		if err != nil {
			return err
		}
		defer rows.Close()
		report, err = audit.Verify(t.chainKeys, audit.Log{Org: slug, Chains: stored, Rows: func(yield func(audit.Row, error) bool) {
			for rows.Next() {
				row, err := pgx.RowToStructByPos[db.AuditLog](rows)
				if !yield(audit.Row(row), err) {
					return
				}
			}
			if err := rows.Err(); err != nil {
				yield(audit.Row{}, err)
			}
		}}, kept)
		return err
	})
	return report, err
}
