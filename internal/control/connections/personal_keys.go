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

func findPersonalKeyAgent(ctx context.Context, t store.Tenant, a control.Actor, name string) (model.Agent, error) {
	agent, err := t.Agents().Get(ctx, name)
	if err != nil {
		return agent, control.Missing(err, "agent")
	}
	switch theirs, err := t.Agents().Connectable(ctx, a.UserID()); {
	case err != nil:
		return agent, err
	case agent.ExpiresAt != nil && agent.ExpiresAt.Before(time.Now()):
		return agent, control.Refuse(control.CodeConflict, "The agent %s has expired.", name)
	case !slices.ContainsFunc(theirs, func(other model.Agent) bool { return other.ID == agent.ID }):
		return agent, control.Refuse(control.CodeForbidden, "You may not connect as %s. An admin can assign it to you, or add you to a group that has it.", name)
	case !agent.PersonalKeys:
		return agent, control.Refuse(control.CodeForbidden, "An admin has not switched on personal keys for %s.", name)
	default:
		return agent, nil
	}
}
