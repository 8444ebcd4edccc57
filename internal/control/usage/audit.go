package usage

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/google/uuid"
	"golang.org/x/time/rate"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store"
)

const (
	auditCheckInterval = 5 * time.Second
	auditCheckTimeout  = 30 * time.Second
)

// errAlreadyMarked rolls back a change that another process has made first.
var errAlreadyMarked = errors.New("the audit log is already marked")

// WatchAuditLogs runs CheckAuditLogs every few seconds until ctx ends.
func (s *Service) WatchAuditLogs(ctx context.Context) {
	failures := rate.Sometimes{Interval: time.Minute}
	for tick := time.Tick(auditCheckInterval); ; {
		select {
		case <-tick:
		case <-ctx.Done():
			return
		}
		if err := s.CheckAuditLogs(ctx); err != nil && ctx.Err() == nil {
			failures.Do(func() { s.log.ErrorContext(ctx, "cannot check the audit quotas", "error", err) })
		}
	}
}

// CheckAuditLogs marks the organisations whose audit logs have reached their quota, and unmarks those
// that have room again. The mark reaches workers as any change does, so it costs a call nothing.
func (s *Service) CheckAuditLogs(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, auditCheckTimeout)
	defer cancel()
	orgs, err := s.store.AuditQuotaCrossings(ctx, s.quotas[model.AuditBytesResource])
	for _, org := range orgs {
		err = errors.Join(err, s.dropStoredResults(ctx, org), s.markAuditLog(ctx, org))
	}
	return err
}

// dropStoredResults makes room by the oldest of them, so that they alone never stop an organisation's calls.
func (s *Service) dropStoredResults(ctx context.Context, org uuid.UUID) (err error) {
	enough := s.quotas[model.AuditBytesResource] / 10 * 9
	for more := true; more && err == nil; {
		err = s.store.Maintain(ctx, org, func(t store.Tenant) error {
			used, err := t.Usage().Of(ctx, model.AuditBytesResource)
			if more = used > enough; err == nil && more {
				more, err = t.StoredResults().DeleteOldest(ctx, time.Now())
			}
			return err
		})
	}
	return err
}

func (s *Service) markAuditLog(ctx context.Context, org uuid.UUID) error {
	var full bool
	var slug string
	err := s.store.Change(ctx, org, model.Toolgate, func(t store.Tenant) (change model.Change, err error) {
		used, err := t.Usage().Of(ctx, model.AuditBytesResource)
		if err != nil {
			return change, err
		}
		quota := s.quotas[model.AuditBytesResource]
		full = used >= quota
		changed, err := t.Usage().SetAuditFull(ctx, full)
		if err != nil {
			return change, err
		}
		if !changed {
			return change, errAlreadyMarked
		}
		slug, err = t.Slug(ctx)
		change = model.Change{Action: "audit.quota_cleared", Target: slug, Scope: model.Only(), Detail: map[string]string{
			"used": strconv.FormatInt(used, 10), "quota": strconv.FormatInt(quota, 10),
		}}
		if full {
			change.Action = "audit.quota_reached"
		}
		return change, err
	})
	if err == nil && full {
		s.log.WarnContext(ctx, "an organisation's audit log is full, so its calls are refused", "org", slug, "setting", model.AuditBytesResource.Setting())
	}
	return control.IgnoreNotFound(control.Replace(err, errAlreadyMarked, nil))
}
