package auditlog

import (
	"context"
	"strconv"
	"time"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/jobs"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store"
)

// expiryTime is how long one organisation's expired rows are deleted before the job moves on to others.
const expiryTime = 30 * time.Second

// AuditSettings is how an organisation's audit log is kept.
type AuditSettings struct {
	RetentionDays int `json:"retention_days" example:"90" doc:"Calls and changes older than this are deleted"`
}

// Settings returns the organisation's.
func (s *Service) Settings(ctx context.Context, a control.Actor) (AuditSettings, error) {
	days, err := control.Read(ctx, s.store, a, model.Viewer, func(t store.Tenant) (int, error) { return t.AuditLog().Retention(ctx) })
	return AuditSettings{RetentionDays: days}, err
}

// SetSettings is for owners: a short retention would let an admin erase what they did.
func (s *Service) SetSettings(ctx context.Context, a control.Actor, in AuditSettings) (AuditSettings, error) {
	return in, control.Change(ctx, s.store, a, model.Owner, func(t store.Tenant) (model.Change, error) {
		if in.RetentionDays < 1 || in.RetentionDays > audit.MaxRetention {
			return model.Change{}, control.Invalid("retention_days", "must be from 1 to %d", audit.MaxRetention)
		}
		was, err := t.AuditLog().Retention(ctx)
		if err != nil {
			return model.Change{}, err
		}
		detail := map[string]string{"days": strconv.Itoa(in.RetentionDays), "was": strconv.Itoa(was)}
		return model.Change{Action: "audit.retention_changed", Target: a.Organization().Slug, Detail: detail}, t.AuditLog().SetRetention(ctx, in.RetentionDays)
	})
}

// RetentionJob deletes what has outlived an organisation's retention.
func (s *Service) RetentionJob() jobs.Handler {
	return jobs.Handler{Kind: store.RetentionJob, Lease: 10 * expiryTime, Run: s.expire, AtOnce: 1}
}

func (s *Service) expire(ctx context.Context, job store.Job) error {
	for end, more := time.Now().Add(expiryTime), true; more && time.Now().Before(end); {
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
