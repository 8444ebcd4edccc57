package approvals

import (
	"context"
	"strconv"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store"
)

// ApprovalSettings is who in an organisation may decide approvals.
type ApprovalSettings struct {
	RequireOtherApprover bool `json:"require_other_approver" doc:"Nobody may decide a call that was made through a connection of their own"`
}

// Settings returns the organisation's.
func (s *Service) Settings(ctx context.Context, a control.Actor) (ApprovalSettings, error) {
	required, err := control.Read(ctx, s.store, a, model.Viewer, func(t store.Tenant) (bool, error) { return t.Approvals().RequiresOtherApprover(ctx) })
	return ApprovalSettings{RequireOtherApprover: required}, err
}

// SetSettings is for owners, since the rule binds admins too.
func (s *Service) SetSettings(ctx context.Context, a control.Actor, in ApprovalSettings) (ApprovalSettings, error) {
	return in, control.Change(ctx, s.store, a, model.Owner, func(t store.Tenant) (model.Change, error) {
		detail := map[string]string{"require_other_approver": strconv.FormatBool(in.RequireOtherApprover)}
		return model.Change{Action: "approval.settings_changed", Target: a.Organization().Slug, Detail: detail}, t.Approvals().SetRequireOtherApprover(ctx, in.RequireOtherApprover)
	})
}

func checkMayDecide(ctx context.Context, a control.Actor, t store.Tenant, approval model.Approval) error {
	if approval.Person != a.Email() {
		return nil
	}
	if required, err := t.Approvals().RequiresOtherApprover(ctx); err != nil || !required {
		return err
	}
	return control.Refuse(control.CodeForbidden, "This call is your own, and your organisation requires that someone else decides it.")
}
