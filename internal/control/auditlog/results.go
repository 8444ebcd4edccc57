package auditlog

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store"
)

// maxResultRetention is in days.
const maxResultRetention = 90

// addContent gives an ended call what it returned, if that was stored and the actor may read it.
func (s *Service) addContent(ctx context.Context, a control.Actor, t store.Tenant, call model.CallRecord) error {
	if call.Result == nil {
		return nil
	}
	stored, err := t.StoredResults().Of(ctx, call.ID)
	switch {
	case errors.Is(err, model.ErrNotFound):
	case err != nil:
		return err
	case stored.Reader != uuid.Nil && stored.Reader != a.UserID():
		call.Result.ContentHidden = model.HiddenPersonal
	case stored.Reader == uuid.Nil && !a.Has(model.Approver):
		call.Result.ContentHidden = model.HiddenByRole
	default:
		content, err := s.results.Open(stored.Sealed, stored.Owner())
		if err != nil {
			call.Result.ContentHidden = model.HiddenUnreadable
			break
		}
		call.Result.Content, call.Result.ContentTruncated = content, stored.Truncated
	}
	return nil
}

// resultRetention is no longer than that of the calls.
func resultRetention(ctx context.Context, t store.Tenant) (days int, err error) {
	ofCalls, err := t.AuditLog().Retention(ctx)
	if err != nil {
		return 0, err
	}
	days, err = t.StoredResults().Retention(ctx)
	return min(days, ofCalls), err
}

// expireResults deletes some that have outlived their retention, and says whether there may be more.
func expireResults(ctx context.Context, t store.Tenant, now time.Time) (more bool, err error) {
	days, err := resultRetention(ctx, t)
	if err != nil {
		return false, err
	}
	return t.StoredResults().DeleteOldest(ctx, now.Add(-time.Duration(days)*24*time.Hour))
}
