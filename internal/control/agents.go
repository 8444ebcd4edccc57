package control

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/store"
)

// NewAgent describes an agent to create.
type NewAgent struct {
	Name      string     `json:"name" example:"oncall-bot"`
	Servers   []string   `json:"servers" doc:"Slugs of the servers it may call"`
	ExpiresAt *time.Time `json:"expires_at,omitzero" doc:"If left out: never, or when the calling API token does"`
}

// AgentUpdate says what to change of an agent.
type AgentUpdate struct {
	Servers   []string // nil keeps them
	SetExpiry bool
	ExpiresAt *time.Time // nil is never; a time gone by is now
}

// IssuedAgent is an agent with a new key, which is not shown again.
type IssuedAgent struct {
	model.Agent
	Key string `json:"key" doc:"Shown once"`
}

// CreateAgent adds an agent and makes its key.
func (s *Service) CreateAgent(ctx context.Context, a Actor, in NewAgent) (IssuedAgent, error) {
	if in.ExpiresAt == nil && a.token != nil {
		in.ExpiresAt = a.token.ExpiresAt
	}
	if err := cmp.Or(a.Require(model.Admin), checkAgentName(in.Name), checkExpiry(in.ExpiresAt), a.checkMayIssue(in.ExpiresAt)); err != nil {
		return IssuedAgent{}, err
	}
	issued := IssuedAgent{Key: secret.AgentKey.New()}
	err := s.change(ctx, a, model.Admin, func(t store.Tenant) (model.Change, error) {
		id, err := t.Agents().Create(ctx, in.Name, secret.HashToken(issued.Key), in.ExpiresAt)
		if err != nil {
			return model.Change{}, taken(err, "name", "is taken by another agent")
		}
		issued.Agent, err = grant(ctx, t, model.Agent{ID: id, Name: in.Name}, in.Servers)
		return agentChange("agent.created", issued.Agent), err
	})
	return issued, err
}

// Agents lists agents by name.
func (s *Service) Agents(ctx context.Context, a Actor, page PageRequest) (Page[model.Agent], error) {
	return list(ctx, s, a, model.Viewer, page, func(agent model.Agent) string { return agent.Name },
		func(t store.Tenant, after string, limit int) ([]model.Agent, error) {
			return t.Agents().List(ctx, after, limit)
		})
}

// Agent finds an agent.
func (s *Service) Agent(ctx context.Context, a Actor, name string) (model.Agent, error) {
	agent, err := read(ctx, s, a, model.Viewer, func(t store.Tenant) (model.Agent, error) { return t.Agents().Get(ctx, name) })
	return agent, missing(err, "agent")
}

// UpdateAgent changes an agent's servers, its expiry, or both.
func (s *Service) UpdateAgent(ctx context.Context, a Actor, name string, update AgentUpdate) (agent model.Agent, err error) {
	err = s.change(ctx, a, model.Admin, func(t store.Tenant) (_ model.Change, err error) {
		if agent, err = t.Agents().Get(ctx, name); err != nil {
			return model.Change{}, missing(err, "agent")
		}
		if update.SetExpiry {
			if err := a.setExpiry(ctx, t, agent, update.ExpiresAt); err != nil {
				return model.Change{}, err
			}
		}
		if update.Servers == nil {
			update.Servers = agent.Servers
		}
		agent, err = grant(ctx, t, agent, update.Servers)
		return agentChange("agent.updated", agent), err
	})
	return agent, err
}

func (a Actor) setExpiry(ctx context.Context, t store.Tenant, agent model.Agent, expiry *time.Time) error {
	// Besides being the truth, this keeps out the zero time, which workers read as never.
	if now := time.Now(); expiry != nil && expiry.Before(now) {
		expiry = &now
	}
	if err := cmp.Or(checkHorizon(expiry), a.checkMayIssue(expiry)); err != nil {
		return err
	}
	return t.Agents().SetExpiry(ctx, agent.ID, expiry)
}

// RotateAgentKey gives an agent a new key. The old one stops working.
func (s *Service) RotateAgentKey(ctx context.Context, a Actor, name string) (IssuedAgent, error) {
	issued := IssuedAgent{Key: secret.AgentKey.New()}
	err := s.change(ctx, a, model.Admin, func(t store.Tenant) (_ model.Change, err error) {
		if issued.Agent, err = t.Agents().Get(ctx, name); err != nil {
			return model.Change{}, missing(err, "agent")
		}
		if err := a.checkMayIssue(issued.ExpiresAt); err != nil {
			return model.Change{}, err
		}
		return agentChange("agent.key_rotated", issued.Agent), t.Agents().SetKey(ctx, issued.ID, secret.HashToken(issued.Key))
	})
	return issued, err
}

// RevokeAgent ends an agent for good. Its name can be used again.
func (s *Service) RevokeAgent(ctx context.Context, a Actor, name string) error {
	return s.change(ctx, a, model.Admin, func(t store.Tenant) (model.Change, error) {
		agent, err := t.Agents().Get(ctx, name)
		if err == nil {
			err = t.Approvals().Cancel(ctx, agent.ID)
		}
		if err != nil {
			return model.Change{}, missing(err, "agent")
		}
		return model.Change{Action: "agent.revoked", Target: name}, t.Agents().Delete(ctx, name)
	})
}

func (a Actor) checkMayIssue(expiry *time.Time) error {
	if a.outlivedBy(expiry) {
		return refuseField(CodeForbidden, "expires_at", "the agent's key must not outlive this API token, which expires at "+formatExpiry(a.token.ExpiresAt))
	}
	return nil
}

// grant replaces an agent's servers and returns the agent as it then stands.
func grant(ctx context.Context, t store.Tenant, agent model.Agent, servers []string) (model.Agent, error) {
	if err := t.Agents().SetGrants(ctx, agent.ID, servers); err != nil {
		return agent, err
	}
	agent, err := t.Agents().Get(ctx, agent.Name)
	if err != nil {
		return agent, err
	}
	for _, slug := range servers {
		if !slices.Contains(agent.Servers, slug) {
			return agent, invalid("servers", "there is no server %.64q", slug)
		}
	}
	return agent, nil
}

func agentChange(action string, agent model.Agent) model.Change {
	return model.Change{Action: action, Target: agent.Name, Detail: map[string]string{
		"servers": strings.Join(agent.Servers, ", "), "expires_at": formatExpiry(agent.ExpiresAt),
	}}
}
