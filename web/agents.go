package web

import (
	"cmp"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
)

func (s *server) agentRoutes() {
	const agentPath = orgPath + "/agents/{name}"
	s.get(model.Viewer, orgPath+"/agents", (*visit).agentsPage)
	s.post(model.Admin, orgPath+"/agents", (*visit).createAgent)
	s.get(model.Viewer, agentPath, (*visit).agentPage)
	s.post(model.Admin, agentPath, (*visit).updateAgent)
	s.post(model.Admin, agentPath+"/rotate", (*visit).rotateAgentKey)
	s.post(model.Admin, agentPath+"/revoke", (*visit).revokeAgent)
}

func (v *visit) agentsPage() error {
	agents, agentsErr := v.Control.Agents(v.ctx, v.actor, v.page())
	servers, err := everything(v, v.Control.Servers)
	if err := cmp.Or(agentsErr, err); err != nil {
		return err
	}
	return v.show("Agents", "Agents", agentsView(v, agents, servers))
}

func (v *visit) createAgent() error {
	expires, err := v.expiry()
	if err != nil {
		return err
	}
	issued, err := v.Control.CreateAgent(v.ctx, v.actor, control.NewAgent{Name: v.text("name"), Servers: v.list("servers"), ExpiresAt: expires})
	if err != nil {
		return err
	}
	return v.showKey(issued, localPath(cmp.Or(v.raw("then"), v.at("agents"))))
}

// showKey shows a key with the set-up that uses it, which nobody could put together later.
func (v *visit) showKey(issued control.IssuedAgent, then string) error {
	var first *control.Dossier
	if len(issued.Servers) > 0 {
		// The key exists by now, and must be shown even if this fails.
		if server, err := v.Control.Dossier(v.ctx, v.actor, issued.Servers[0]); err == nil {
			first = &server
		}
	}
	return v.popUp(keyDialog(issued, first, then))
}

func (v *visit) agentPage() error {
	agent, agentErr := v.Control.Agent(v.ctx, v.actor, v.r.PathValue("name"))
	servers, serversErr := everything(v, v.Control.Servers)
	members, membersErr := v.assignees()
	calls, err := v.recentCalls(model.CallFilter{Agent: v.r.PathValue("name")})
	if err := cmp.Or(agentErr, serversErr, membersErr, err); err != nil {
		return err
	}
	return v.show(agent.Name, "Agents", agentView(v, agent, servers, members, calls))
}

func (v *visit) updateAgent() error {
	expires, err := v.expiry()
	if err != nil {
		return err
	}
	// The field holds only a day, so sending it back untouched must not move an expiry to that day's end.
	update := control.AgentUpdate{Servers: v.list("servers"), SetExpiry: v.text("expires_at") != v.text("shown_expiry"), ExpiresAt: expires}
	agent, err := v.Control.UpdateAgent(v.ctx, v.actor, v.r.PathValue("name"), update)
	return v.done(err, v.at("agents", agent.Name), "Saved.")
}

func (v *visit) rotateAgentKey() error {
	issued, err := v.Control.RotateAgentKey(v.ctx, v.actor, v.r.PathValue("name"))
	if err != nil {
		return err
	}
	return v.showKey(issued, v.at("agents", issued.Name))
}

func (v *visit) revokeAgent() error {
	name := v.r.PathValue("name")
	return v.done(v.Control.RevokeAgent(v.ctx, v.actor, name), v.at("agents"), name+" is revoked.")
}
