package web

import (
	"cmp"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/control/agents"
	"github.com/toolgate/toolgate/internal/control/auditlog"
	"github.com/toolgate/toolgate/internal/control/members"
	"github.com/toolgate/toolgate/internal/control/records"
	"github.com/toolgate/toolgate/internal/control/servers"
	"github.com/toolgate/toolgate/internal/model"
)

// agentHandlers serves agents and their keys.
type agentHandlers struct {
	layout   layout
	agents   *agents.Service
	auditlog *auditlog.Service
	members  *members.Service
	records  *records.Service
	servers  *servers.Service
}

func (h agentHandlers) routes(mux router) {
	const agentPath = orgPath + "/agents/{name}"
	mux.get(model.Viewer, orgPath+"/agents", h.agentsPage)
	mux.post(model.Admin, orgPath+"/agents", h.createAgent)
	mux.get(model.Viewer, agentPath, h.agentPage)
	mux.post(model.Admin, agentPath, h.updateAgent)
	mux.post(model.Admin, agentPath+"/rotate", h.rotateAgentKey)
	mux.post(model.Admin, agentPath+"/revoke", h.revokeAgent)
	mux.post(model.Admin, agentPath+"/members", h.assignAgent)
}

func (h agentHandlers) agentsPage(r *request) error {
	agents, agentsErr := h.agents.List(r.ctx, r.actor, r.form.page())
	servers, err := listAll(r, h.servers.List)
	if err := cmp.Or(agentsErr, err); err != nil {
		return err
	}
	return h.layout.show(r, "Agents", "Agents", agentsView(r, agents, servers))
}

func (h agentHandlers) createAgent(r *request) error {
	expires, err := r.form.expiry()
	if err != nil {
		return err
	}
	issued, err := h.agents.Create(r.ctx, r.actor, agents.NewAgent{Name: r.form.text("name"), Servers: r.form.list("servers"), ExpiresAt: expires})
	if err != nil {
		return err
	}
	return h.showKey(r, issued, localPath(cmp.Or(r.form.raw("then"), r.at("agents"))))
}

// showKey shows a key with the set-up that uses it, which nobody could put together later.
func (h agentHandlers) showKey(r *request, issued agents.IssuedAgent, then string) error {
	var first *records.FullRecord
	if len(issued.Servers) > 0 {
		// The key exists by now, and must be shown even if this fails.
		if server, err := h.records.Full(r.ctx, r.actor, issued.Servers[0]); err == nil {
			first = &server
		}
	}
	return r.openDialog(keyDialog(issued, first, then))
}

func (h agentHandlers) agentPage(r *request) error {
	agent, agentErr := h.agents.Get(r.ctx, r.actor, r.param("name"))
	servers, serversErr := listAll(r, h.servers.List)
	members, membersErr := h.assignees(r)
	calls, err := h.auditlog.Calls(r.ctx, r.actor, model.CallFilter{Agent: r.param("name")}, control.PageRequest{Limit: recentCallCount})
	if err := cmp.Or(agentErr, serversErr, membersErr, err); err != nil {
		return err
	}
	return h.layout.show(r, agent.Name, "Agents", agentView(r, agent, servers, members, calls.Items))
}

func (h agentHandlers) updateAgent(r *request) error {
	expires, err := r.form.expiry()
	if err != nil {
		return err
	}
	// The field holds only a day, so sending it back untouched must not move an expiry to that day's end.
	update := agents.AgentUpdate{Servers: r.form.list("servers"), SetExpiry: r.form.text("expires_at") != r.form.text("shown_expiry"), ExpiresAt: expires}
	agent, err := h.agents.Update(r.ctx, r.actor, r.param("name"), update)
	return r.done(err, r.at("agents", agent.Name), "Saved.")
}

func (h agentHandlers) rotateAgentKey(r *request) error {
	issued, err := h.agents.RotateKey(r.ctx, r.actor, r.param("name"))
	if err != nil {
		return err
	}
	return h.showKey(r, issued, r.at("agents", issued.Name))
}

func (h agentHandlers) revokeAgent(r *request) error {
	name := r.param("name")
	return r.done(h.agents.Revoke(r.ctx, r.actor, name), r.at("agents"), name+" is revoked.")
}

func (h agentHandlers) assignAgent(r *request) error {
	agent, err := h.agents.Assign(r.ctx, r.actor, r.param("name"), r.form.list("members"))
	return r.done(err, r.at("agents", agent.Name), "Saved.")
}

// assignees offers every member: an admin's assignment counts once they are demoted.
func (h agentHandlers) assignees(r *request) ([]option, error) {
	members, err := listAll(r, h.members.List)
	options := make([]option, len(members))
	for i, member := range members {
		options[i] = option{value: member.Email, label: member.Email, about: sentence(member.Role)}
	}
	return options, err
}
