package web

import (
	"cmp"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
)

func (s *server) settingsRoutes() {
	s.get(model.Viewer, orgPath+"/settings", (*visit).settingsPage)
	s.post(model.Owner, orgPath+"/settings/retention", (*visit).setRetention)
	s.post(model.Viewer, orgPath+"/leave", (*visit).leave)
	s.post(model.Owner, orgPath+"/delete", (*visit).deleteOrganization)
}

func (v *visit) settingsPage() error {
	settings, auditErr := v.Control.AuditSettings(v.ctx, v.actor)
	approvals, err := v.Control.ApprovalSettings(v.ctx, v.actor)
	if err := cmp.Or(auditErr, err); err != nil {
		return err
	}
	return v.show("Settings", "Settings", settingsView(v, settings, approvals))
}

func (v *visit) setRetention() error {
	days, err := v.number("retention_days")
	if err == nil {
		_, err = v.Control.SetAuditSettings(v.ctx, v.actor, control.AuditSettings{RetentionDays: *cmp.Or(days, new(0))})
	}
	return v.done(err, v.at("settings"), "Saved.")
}

func (v *visit) leave() error {
	return v.done(v.Control.Leave(v.ctx, v.actor), "/account", "You have left "+v.org().Name+".")
}

func (v *visit) deleteOrganization() error {
	if err := v.confirmed(v.org().Slug); err != nil {
		return err
	}
	return v.done(v.Control.DeleteOrganization(v.ctx, v.actor), "/account", v.org().Name+" is deleted.")
}
