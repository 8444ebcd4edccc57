package approvals

import (
	"context"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store"
)

// keepWithinQuota makes up for an approval just created, if it took the organisation beyond its quota, by deleting
// the oldest that ended undecided. A decision is kept for its whole retention, so the room may not be there.
func (r *Requester) keepWithinQuota(ctx context.Context, t store.Tenant) error {
	used, err := t.Usage().Of(ctx, model.ApprovalBytesResource)
	if err != nil || used <= r.maxBytes {
		return err
	}
	deleted, err := t.Approvals().DeleteOldestUndecided(ctx, min(used-r.maxBytes, maxFreedAtOnce))
	if err != nil {
		return err
	}
	for _, id := range deleted {
		if err := t.Jobs().Unschedule(ctx, forgetApprovalJob, id); err != nil {
			return err
		}
	}
	left, err := t.Usage().Of(ctx, model.ApprovalBytesResource)
	if err == nil && left > r.maxBytes && used-left < maxFreedAtOnce {
		return model.ErrApprovalsFull
	}
	return err
}

// maxFreedAtOnce is more than the largest approval, and little enough to delete while a call waits.
const maxFreedAtOnce = 2 << 20
