package control

import (
	"context"
	"strconv"
	"time"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store"
)

// expiryTurn is how long one organisation's expired rows are deleted before others get a turn.
const expiryTurn = 30 * time.Second

// AuditSettings is how an organisation's audit log is kept.
type AuditSettings struct {
	RetentionDays int `json:"retention_days" example:"90" doc:"Calls and changes older than this are deleted"`
}

// AuditSettings returns the organisation's.
func (s *Service) AuditSettings(ctx context.Context, a Actor) (AuditSettings, error) {
	days, err := read(ctx, s, a, model.Viewer, func(t store.Tenant) (int, error) { return t.AuditLog().Retention(ctx) })
	return AuditSettings{RetentionDays: days}, err
}

// SetAuditSettings is for owners: a short retention would let an admin erase what they did.
func (s *Service) SetAuditSettings(ctx context.Context, a Actor, in AuditSettings) (AuditSettings, error) {
	return in, s.change(ctx, a, model.Owner, func(t store.Tenant) (model.Change, error) {
		if in.RetentionDays < 1 || in.RetentionDays > audit.MaxRetention {
			return model.Change{}, invalid("retention_days", "must be from 1 to %d", audit.MaxRetention)
		}
		was, err := t.AuditLog().Retention(ctx)
		if err != nil {
			return model.Change{}, err
		}
		detail := map[string]string{"days": strconv.Itoa(in.RetentionDays), "was": strconv.Itoa(was)}
		return model.Change{Action: "audit.retention_changed", Target: a.org.Slug, Detail: detail}, t.AuditLog().SetRetention(ctx, in.RetentionDays)
	})
}

func (s *Service) auditExpiry() chore {
	return chore{kind: store.RetentionJob, lease: 10 * expiryTurn, run: s.expireAudit, atOnce: 1}
}

func (s *Service) expireAudit(ctx context.Context, job store.Job) error {
	for end, more := time.Now().Add(expiryTurn), true; more && time.Now().Before(end); {
		err := s.store.Maintain(ctx, job.OrgID, func(t store.Tenant) (err error) {
			if more, err = t.AuditLog().Expire(ctx, time.Now()); err != nil || more {
				return err
			}
			return t.Jobs().Schedule(ctx, store.RetentionJob, job.Subject, store.RetentionInterval)
		})
		if err != nil || !more {
			return err
		}
	}
	return s.store.Maintain(ctx, job.OrgID, func(t store.Tenant) error { return t.Jobs().Schedule(ctx, store.RetentionJob, job.Subject, 0) })
}
