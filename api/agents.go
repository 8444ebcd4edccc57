package api

import (
	"context"
	"net/http"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
)

type byAgent struct {
	Name string `path:"name"`
}

type agentUpdate struct {
	Servers   []string     `json:"servers,omitzero" doc:"Replaces the servers it may call"`
	ExpiresAt nullableTime `json:"expires_at,omitzero" doc:"Null for never; a time gone by expires the key now"`
}

type updateAgent struct {
	Name string `path:"name"`
	Body agentUpdate
}

func (s *server) agentRoutes() {
	const (
		tag       = "Agents"
		agentPath = orgPath + "/agents/{name}"
	)

	handleList(s, route{
		id: "list-agents", method: http.MethodGet, path: orgPath + "/agents", role: model.Viewer,
		tag: tag, summary: "List agents",
	}, s.control.Agents)

	handle(s, route{
		id: "create-agent", method: http.MethodPost, path: orgPath + "/agents", role: model.Admin, status: http.StatusCreated,
		tag: tag, summary: "Create an agent", about: "The agent sends its key to the proxy as Authorization: Bearer.",
	}, func(ctx context.Context, c caller, in *body[control.NewAgent]) (*body[control.IssuedAgent], error) {
		return reply(s.control.CreateAgent(ctx, c.Actor, in.Body))
	})

	handle(s, route{
		id: "get-agent", method: http.MethodGet, path: agentPath, role: model.Viewer,
		tag: tag, summary: "Get an agent",
	}, func(ctx context.Context, c caller, in *byAgent) (*body[model.Agent], error) {
		return reply(s.control.Agent(ctx, c.Actor, in.Name))
	})

	handle(s, route{
		id: "update-agent", method: http.MethodPatch, path: agentPath, role: model.Admin,
		tag: tag, summary: "Change an agent's servers or expiry",
	}, func(ctx context.Context, c caller, in *updateAgent) (*body[model.Agent], error) {
		expiry := in.Body.ExpiresAt
		return reply(s.control.UpdateAgent(ctx, c.Actor, in.Name, control.AgentUpdate{
			Servers: in.Body.Servers, SetExpiry: expiry.given, ExpiresAt: expiry.time,
		}))
	})

	handle(s, route{
		id: "rotate-agent-key", method: http.MethodPost, path: agentPath + "/rotate", role: model.Admin,
		tag: tag, summary: "Rotate an agent's key", about: "The old key stops working. Servers and expiry stay.",
	}, func(ctx context.Context, c caller, in *byAgent) (*body[control.IssuedAgent], error) {
		return reply(s.control.RotateAgentKey(ctx, c.Actor, in.Name))
	})

	handle(s, route{
		id: "revoke-agent", method: http.MethodDelete, path: agentPath, role: model.Admin,
		tag: tag, summary: "Revoke an agent", about: "Its calls stay in the audit log, and its name can be used again.",
	}, func(ctx context.Context, c caller, in *byAgent) (*nothing, error) {
		return done(s.control.RevokeAgent(ctx, c.Actor, in.Name))
	})
}
