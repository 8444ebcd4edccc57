package connections

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/jobs"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store"
)

const expireConnectionJob store.JobKind = "expire-connection"

// ExpiryJob tidies away what the token endpoint already refuses, and so ends its streams.
func (s *Service) ExpiryJob() jobs.Handler {
	return jobs.Handler{Kind: expireConnectionJob, Lease: time.Minute, Run: func(ctx context.Context, job store.Job) error {
		var left time.Duration
		errInUse := errors.New("the connection has not expired")
		err := s.store.Change(ctx, job.OrgID, model.Toolgate, func(t store.Tenant) (_ model.Change, err error) {
			if left, err = t.Connections().TimeLeft(ctx, job.Subject); err != nil || left > 0 {
				return model.Change{}, cmp.Or(err, errInUse)
			}
			connection, err := t.Connections().Get(ctx, job.Subject)
			if err != nil {
				return model.Change{}, err
			}
			return connectionChange("connection.expired", connection), t.Connections().Delete(ctx, job.Subject)
		})
		if control.IgnoreNotFound(err) != nil && !errors.Is(err, errInUse) {
			return err
		}
		return s.store.Maintain(ctx, job.OrgID, func(t store.Tenant) error {
			if left > 0 {
				return t.Jobs().Schedule(ctx, expireConnectionJob, job.Subject, left)
			}
			return t.Jobs().Unschedule(ctx, expireConnectionJob, job.Subject)
		})
	}}
}
