package connections

import (
	"context"
	"errors"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
	oauthserver "github.com/toolgate/toolgate/internal/oauth/server"
	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/store"
)

const (
	codeLifetime = 2 * time.Minute
	// maxConnections is for each member. Workers hold them all in memory.
	maxConnections = 200
)

var errOAuthOff = control.Refuse(control.CodeNotFound, "There is no such server, or an admin has not switched on OAuth for its clients.")

// Consent is what a person is asked to agree to.
type Consent struct {
	oauthserver.Authorization
	Agents []string // that they may let the client act as
	// Toolset is its slug, or model.AllServers, if the URL is not a server's.
	Toolset string
}

// AskConsent checks an authorization request for the URL of a server or a toolset, or for the organisation's if slug is empty.
// Only a member can get this far, so a stranger cannot make us fetch a document.
func (s *Service) AskConsent(ctx context.Context, a control.Actor, slug string, request url.Values) (consent Consent, err error) {
	if err := a.RequireLogin(); err != nil {
		return consent, err
	}
	_, err = control.Read(ctx, s.store, a, model.MemberRole, func(t store.Tenant) (endpoint, error) {
		to, err := findEndpoint(ctx, t, a.Organization().ID, slug)
		if err != nil {
			return to, err
		}
		agents, err := to.connectable(ctx, t, a.UserID())
		consent.Agents, consent.Toolset = slices.Sorted(maps.Keys(agents)), to.toolset.Slug
		return to, err
	})
	if err != nil {
		return consent, err
	}
	consent.Authorization, err = s.clients.Authorize(ctx, s.resource(a.Organization().Slug, slug), request)
	if refusal, ok := errors.AsType[*oauthserver.Error](err); ok {
		err = control.Refuse(control.CodeInvalid, "The client's request cannot be accepted: %s.", refusal.Description)
	}
	return consent, err
}

// GiveConsent connects the client as agent, and returns where the browser takes the code.
func (s *Service) GiveConsent(ctx context.Context, a control.Actor, slug string, request url.Values, agent string) (string, error) {
	consent, err := s.AskConsent(ctx, a, slug, request)
	if err != nil {
		return "", err
	}
	code := secret.AuthorizationCode.New()
	draft := store.NewConnection{
		UserID: a.UserID(), ClientID: consent.Client.ID, ClientName: consent.Client.Name, RedirectURI: consent.RedirectURI,
		Challenge: consent.Challenge, Code: secret.HashToken(code), CodeLifetime: codeLifetime,
	}
	err = control.Change(ctx, s.store, a, model.MemberRole, func(t store.Tenant) (model.Change, error) {
		connection, err := connectClient(ctx, t, a.Organization().ID, slug, agent, draft)
		if err != nil {
			return model.Change{}, err
		}
		return connectionChange("connection.created", connection), t.Jobs().Schedule(ctx, expireConnectionJob, connection.ID, codeLifetime)
	})
	if err != nil {
		return "", err
	}
	return consent.Granted(code), nil
}

func connectClient(ctx context.Context, t store.Tenant, org uuid.UUID, slug, agent string, draft store.NewConnection) (none model.ClientConnection, _ error) {
	to, err := findEndpoint(ctx, t, org, slug)
	if err != nil {
		return none, err
	}
	agents, err := to.connectable(ctx, t, draft.UserID)
	if err != nil {
		return none, err
	}
	agentID, allowed := agents[agent]
	if !allowed {
		return none, control.RefuseField(control.CodeForbidden, "agent", "must be one that you may use, and that has been granted this server")
	}
	if err := checkRoom(ctx, t, draft.UserID); err != nil {
		return none, err
	}
	draft.ServerID, draft.ToolsetID, draft.AgentID = to.serverID, to.toolsetID, agentID
	return t.Connections().Create(ctx, draft)
}

func checkRoom(ctx context.Context, t store.Tenant, user uuid.UUID) error {
	count, err := t.Connections().Count(ctx, user)
	if err == nil && count >= maxConnections {
		return control.Refuse(control.CodeConflict, "You have %d connections, which is the most that a member may. Revoke one first.", count)
	}
	return err
}

func (s *Service) resource(org, server string) oauthserver.Resource {
	return oauthserver.Resource{Site: s.site, Org: org, Server: server}
}
