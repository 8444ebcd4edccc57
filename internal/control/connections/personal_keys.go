package connections

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/store"
)

const personalKeyLifetime = 365 * 24 * time.Hour

// NewPersonalKey describes a personal key to make.
type NewPersonalKey struct {
	Name      string     `json:"name" example:"laptop" doc:"Where it will be used"`
	ExpiresAt *time.Time `json:"expires_at,omitzero" doc:"In a year, if left out"`
}

// IssuedPersonalKey is a new connection with its key, which is not shown again.
type IssuedPersonalKey struct {
	model.ClientConnection
	Key string `json:"key" doc:"Shown once"`
}

// CreatePersonalKey makes a key that acts as an agent, with the actor behind it.
func (s *Service) CreatePersonalKey(ctx context.Context, a control.Actor, agent string, in NewPersonalKey) (IssuedPersonalKey, error) {
	issued := IssuedPersonalKey{Key: secret.PersonalKey.New()}
	draft := store.NewPersonalKey{
		UserID: a.UserID(), Name: strings.TrimSpace(in.Name), Hash: secret.HashToken(issued.Key),
		ExpiresAt: *cmp.Or(in.ExpiresAt, new(time.Now().Add(personalKeyLifetime).Truncate(time.Second))),
	}
	if err := cmp.Or(a.RequireLogin(), control.CheckLabel("name", draft.Name), control.CheckExpiry(in.ExpiresAt)); err != nil {
		return IssuedPersonalKey{}, err
	}
	err := control.Change(ctx, s.store, a, model.MemberRole, func(t store.Tenant) (_ model.Change, err error) {
		as, err := findPersonalKeyAgent(ctx, t, a, agent)
		if err := cmp.Or(err, checkRoom(ctx, t, a.UserID())); err != nil {
			return model.Change{}, err
		}
		draft.AgentID = as.ID
		if issued.ClientConnection, err = t.Connections().CreatePersonalKey(ctx, draft); err != nil {
			return model.Change{}, err
		}
		expire := t.Jobs().Schedule(ctx, expireConnectionJob, issued.ID, min(time.Until(draft.ExpiresAt), personalKeyLifetime))
		return connectionChange("connection.created", issued.ClientConnection), expire
	})
	return issued, err
}

// findPersonalKeyAgent answers alike for an agent that does not exist and one that is not the actor's, who may not see the list.
func findPersonalKeyAgent(ctx context.Context, t store.Tenant, a control.Actor, name string) (model.Agent, error) {
	agents, err := t.Agents().Connectable(ctx, a.UserID())
	switch i := slices.IndexFunc(agents, func(agent model.Agent) bool { return agent.Name == name }); {
	case err != nil:
		return model.Agent{}, err
	case i < 0:
		return model.Agent{}, control.Refuse(control.CodeForbidden, "You may not connect as an agent of that name. An admin can assign you one, or add you to a group that has it.")
	case !agents[i].PersonalKeys:
		return model.Agent{}, control.Refuse(control.CodeForbidden, "An admin has not switched on personal keys for %s.", name)
	default:
		return agents[i], nil
	}
}
