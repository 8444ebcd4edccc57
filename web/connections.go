package web

import (
	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
)

func (s *server) connectionRoutes() {
	s.get(model.Viewer, orgPath+"/connections", (*visit).connectionsPage)
	s.post(model.Viewer, orgPath+"/connections/{id}/revoke", (*visit).revokeConnection)
	s.post(model.Admin, serverPath+"/client-oauth/on", func(v *visit) error { return v.switchClientOAuth(true, "Clients can now connect with OAuth.") })
	s.post(model.Admin, serverPath+"/client-oauth/off", func(v *visit) error {
		return v.switchClientOAuth(false, "OAuth is off, and its connections are revoked.")
	})
	s.post(model.Admin, orgPath+"/agents/{name}/members", (*visit).assignAgent)
	s.post(model.Owner, orgPath+"/settings/approvals", (*visit).setApprovalSettings)
}

func (v *visit) connectionsPage() error {
	connections, err := v.Control.Connections(v.ctx, v.actor, v.page())
	if err != nil {
		return err
	}
	return v.show("Connections", "Connections", connectionsView(v, connections))
}

func (v *visit) revokeConnection() error {
	return v.done(v.Control.RevokeConnection(v.ctx, v.actor, v.r.PathValue("id")), v.at("connections"), "The connection is revoked.")
}

func (v *visit) switchClientOAuth(on bool, notice string) error {
	_, err := v.Control.UpdateServer(v.ctx, v.actor, v.slug(), control.ServerUpdate{ClientOAuth: &on})
	return v.done(err, v.atServer("connect"), notice)
}

func (v *visit) assignAgent() error {
	agent, err := v.Control.AssignAgent(v.ctx, v.actor, v.r.PathValue("name"), v.list("members"))
	return v.done(err, v.at("agents", agent.Name), "Saved.")
}

// assignees offers every member: an admin's assignment counts once they are demoted.
func (v *visit) assignees() ([]option, error) {
	members, err := everything(v, v.Control.Members)
	options := make([]option, len(members))
	for i, member := range members {
		options[i] = option{value: member.Email, label: member.Email, about: sentence(member.Role)}
	}
	return options, err
}

func (v *visit) setApprovalSettings() error {
	_, err := v.Control.SetApprovalSettings(v.ctx, v.actor, control.ApprovalSettings{RequireOtherApprover: v.raw("require_other_approver") != ""})
	return v.done(err, v.at("settings"), "Saved.")
}
