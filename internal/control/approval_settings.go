package control

import (
	"context"
	"strconv"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store"
)

// ApprovalSettings is who in an organisation may decide approvals.
type ApprovalSettings struct {
	RequireOtherApprover bool `json:"require_other_approver" doc:"Nobody may decide a call that was made through a connection of their own"`
}

// ApprovalSettings returns the organisation's.
func (s *Service) ApprovalSettings(ctx context.Context, a Actor) (ApprovalSettings, error) {
	required, err := read(ctx, s, a, model.Viewer, func(t store.Tenant) (bool, error) { return t.Approvals().RequiresOtherApprover(ctx) })
	return ApprovalSettings{RequireOtherApprover: required}, err
}

// SetApprovalSettings is for owners, since the rule binds admins too.
func (s *Service) SetApprovalSettings(ctx context.Context, a Actor, in ApprovalSettings) (ApprovalSettings, error) {
	return in, s.change(ctx, a, model.Owner, func(t store.Tenant) (model.Change, error) {
		detail := map[string]string{"require_other_approver": strconv.FormatBool(in.RequireOtherApprover)}
		return model.Change{Action: "approval.settings_changed", Target: a.org.Slug, Detail: detail}, t.Approvals().SetRequireOtherApprover(ctx, in.RequireOtherApprover)
	})
}

func (a Actor) checkMayDecide(ctx context.Context, t store.Tenant, approval model.Approval) error {
	if approval.Person != a.user.Email {
		return nil
	}
	if required, err := t.Approvals().RequiresOtherApprover(ctx); err != nil || !required {
		return err
	}
	return refuse(CodeForbidden, "This call is your own, and your organisation requires that someone else decides it.")
}
