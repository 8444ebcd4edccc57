package control

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store"
)

const expireConnectionJob store.JobKind = "expire-connection"

// Connections lists connected clients, newest first: everyone's for an admin, otherwise the actor's own.
func (s *Service) Connections(ctx context.Context, a Actor, page PageRequest) (Page[model.ClientConnection], error) {
	var user *uuid.UUID
	if !a.org.Role.Includes(model.Admin) {
		user = &a.user.ID
	}
	return list(ctx, s, a, model.Viewer, page, func(c model.ClientConnection) string { return c.ID.String() },
		func(t store.Tenant, after string, limit int) ([]model.ClientConnection, error) {
			before, err := uuid.Parse(cmp.Or(after, uuid.Max.String()))
			if err != nil {
				return nil, errBadCursor
			}
			return t.Connections().List(ctx, user, before, limit)
		})
}

// RevokeConnection ends a connection and all its tokens. Members revoke their own, and admins anyone's.
func (s *Service) RevokeConnection(ctx context.Context, a Actor, id string) error {
	return s.change(ctx, a, model.Viewer, func(t store.Tenant) (model.Change, error) {
		connection, err := t.Connections().Get(ctx, parseID(id))
		if err == nil && connection.UserID != a.user.ID {
			err = a.reconfirm(ctx, t, model.Admin)
		}
		if err != nil {
			return model.Change{}, missing(err, "connection")
		}
		return connectionChange("connection.revoked", connection), t.Connections().Delete(ctx, connection.ID)
	})
}

// AssignAgent replaces the members, by email, who may connect a client as an agent without being admins.
func (s *Service) AssignAgent(ctx context.Context, a Actor, name string, emails []string) (agent model.Agent, err error) {
	folded := make([]string, len(emails))
	for i, email := range emails {
		folded[i] = foldEmail(email)
	}
	err = s.change(ctx, a, model.Admin, func(t store.Tenant) (_ model.Change, err error) {
		if agent, err = t.Agents().Get(ctx, name); err != nil {
			return model.Change{}, missing(err, "agent")
		}
		if err := t.Agents().SetAssignments(ctx, agent.ID, folded); err != nil {
			return model.Change{}, err
		}
		if agent, err = t.Agents().Get(ctx, name); err != nil {
			return model.Change{}, err
		}
		for _, email := range folded {
			if !slices.Contains(agent.Members, email) {
				return model.Change{}, invalid("members", "there is no member %.64q", email)
			}
		}
		change := model.Change{Action: "agent.assigned", Target: name, Detail: map[string]string{"members": strings.Join(agent.Members, ", ")}}
		return change, cutConnections(ctx, t, change)
	})
	return agent, err
}

func (s *Service) switchClientOAuth(ctx context.Context, a Actor, server model.Server, on bool) error {
	return s.change(ctx, a, model.Admin, func(t store.Tenant) (model.Change, error) {
		change := model.Change{Action: "server.client_oauth_switched", Target: server.Slug, Detail: map[string]string{"client_oauth": strconv.FormatBool(on)}}
		if err := t.Servers().SetClientOAuth(ctx, server.ID, on); err != nil {
			return change, missing(err, "server")
		}
		return change, cutConnections(ctx, t, change)
	})
}

// cutConnections ends those that could not be made after change, and notes their number in its detail.
func cutConnections(ctx context.Context, t store.Tenant, change model.Change) error {
	cut, err := t.Connections().DeleteUnentitled(ctx)
	if cut > 0 {
		change.Detail["connections_revoked"] = strconv.FormatInt(cut, 10)
	}
	return err
}

func connectionChange(action string, c model.ClientConnection) model.Change {
	return model.Change{Action: action, Target: c.ID.String(), Detail: map[string]string{
		"person": c.Person, "agent": c.Agent, "server": c.Server, "client": c.ClientName, "redirect_uri": c.RedirectURI,
	}}
}

// connectionExpiry tidies away what the token endpoint already refuses, and so ends its streams.
func (s *Service) connectionExpiry() chore {
	return chore{kind: expireConnectionJob, lease: time.Minute, run: func(ctx context.Context, job store.Job) error {
		var left time.Duration
		errInUse := errors.New("the connection has not expired")
		err := s.store.Change(ctx, job.OrgID, itself, func(t store.Tenant) (_ model.Change, err error) {
			if left, err = t.Connections().TimeLeft(ctx, job.Subject); err != nil || left > 0 {
				return model.Change{}, cmp.Or(err, errInUse)
			}
			connection, err := t.Connections().Get(ctx, job.Subject)
			if err != nil {
				return model.Change{}, err
			}
			return connectionChange("connection.expired", connection), t.Connections().Delete(ctx, job.Subject)
		})
		if ignoreNotFound(err) != nil && !errors.Is(err, errInUse) {
			return err
		}
		return s.store.Maintain(ctx, job.OrgID, func(t store.Tenant) error {
			if left > 0 {
				return t.Jobs().Schedule(ctx, expireConnectionJob, job.Subject, left)
			}
			return t.Jobs().Unschedule(ctx, expireConnectionJob, job.Subject)
		})
	}}
}
