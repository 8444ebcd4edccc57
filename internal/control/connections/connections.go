// Package connections lets members connect MCP clients as agents: it takes their consent, issues
// OAuth tokens and personal keys, and ends connections.
package connections

import (
	"context"
	"strconv"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
	oauthserver "github.com/toolgate/toolgate/internal/oauth/server"
	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/store"
)

// Service runs the use cases of connections.
type Service struct {
	store        *store.Store
	accessTokens *oauthserver.AccessTokens
	clients      *oauthserver.Clients
	site         oauthserver.Site
}

// New returns a Service.
func New(database *store.Store, keys *secret.Keyring, clients *oauthserver.Clients, site oauthserver.Site) *Service {
	return &Service{store: database, accessTokens: oauthserver.NewAccessTokens(keys), clients: clients, site: site}
}

// List lists connected clients, newest first: everyone's for an admin, otherwise the actor's own.
func (s *Service) List(ctx context.Context, a control.Actor, page control.PageRequest) (control.Page[model.ClientConnection], error) {
	if a.Has(model.Admin) {
		return s.list(ctx, a, nil, page)
	}
	return s.Own(ctx, a, page)
}

// Own lists the actor's connected clients, newest first.
func (s *Service) Own(ctx context.Context, a control.Actor, page control.PageRequest) (control.Page[model.ClientConnection], error) {
	return s.list(ctx, a, new(a.UserID()), page)
}

func (s *Service) list(ctx context.Context, a control.Actor, user *uuid.UUID, page control.PageRequest) (control.Page[model.ClientConnection], error) {
	return control.List(ctx, s.store, a, model.MemberRole, page, func(c model.ClientConnection) string { return c.ID.String() },
		func(t store.Tenant, after string, limit int) ([]model.ClientConnection, error) {
			before, err := control.ParseIDCursor(after)
			if err != nil {
				return nil, err
			}
			return t.Connections().List(ctx, user, before, limit)
		})
}

// Revoke ends a connection and all its tokens. Members revoke their own, and admins anyone's.
func (s *Service) Revoke(ctx context.Context, a control.Actor, id string) error {
	return control.Change(ctx, s.store, a, model.MemberRole, func(t store.Tenant) (model.Change, error) {
		connection, err := t.Connections().Get(ctx, control.ParseID(id))
		if err == nil && connection.UserID != a.UserID() {
			err = a.Reconfirm(ctx, t, model.Admin)
		}
		if err != nil {
			return model.Change{}, control.Missing(err, "connection")
		}
		return connectionChange("connection.revoked", connection), t.Connections().Delete(ctx, connection.ID)
	})
}

// RevokeUnentitled ends the connections that could not be made after change, and notes their number in its detail.
func RevokeUnentitled(ctx context.Context, t store.Tenant, change model.Change) error {
	cut, err := t.Connections().DeleteUnentitled(ctx)
	if cut > 0 {
		change.Detail["connections_revoked"] = strconv.FormatInt(cut, 10)
	}
	return err
}

func connectionChange(action string, c model.ClientConnection) model.Change {
	detail := map[string]string{"person": c.Person, "agent": c.Agent, "server": c.Server, "client": c.ClientName, "redirect_uri": c.RedirectURI}
	switch {
	case c.Kind == model.PersonalKeyConnection:
		detail = map[string]string{"person": c.Person, "agent": c.Agent, "personal_key": c.ClientName, "expires_at": control.FormatExpiry(&c.ExpiresAt)}
	case c.Toolset != "":
		delete(detail, "server")
		detail["toolset"] = c.Toolset
	}
	return model.Change{Action: action, Target: c.ID.String(), Scope: model.Only(c.ID), Detail: detail}
}
