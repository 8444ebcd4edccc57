// Package issuers manages the entries by which a workload's own JWT is an agent's credential.
package issuers

import (
	"context"
	"maps"
	"slices"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/egress"
	"github.com/toolgate/toolgate/internal/model"
	oauthserver "github.com/toolgate/toolgate/internal/oauth/server"
	"github.com/toolgate/toolgate/internal/oauth/workload"
	"github.com/toolgate/toolgate/internal/upstream"
	"github.com/toolgate/toolgate/store"
)

// Service runs the use cases of issuers.
type Service struct {
	store   *store.Store
	guard   *egress.Guard
	workers control.Workers
	quotas  model.Quotas
	site    oauthserver.Site
}

// New returns a Service.
func New(database *store.Store, guard *egress.Guard, workers control.Workers, quotas model.Quotas, site oauthserver.Site) *Service {
	return &Service{store: database, guard: guard, workers: workers, quotas: quotas, site: site}
}

// NewIssuer describes an entry to create.
type NewIssuer struct {
	URL           string            `json:"issuer" example:"https://token.actions.githubusercontent.com" doc:"Exactly as in the tokens' iss"`
	Agent         string            `json:"agent" example:"deploy-bot"`
	Claims        map[string]string `json:"claims" doc:"Globs by claim, all of which a token must match. A nested claim is a path, such as kubernetes.io/namespace"`
	CACertificate string            `json:"ca_certificate,omitzero" doc:"In PEM, for an issuer under a private authority"`
}

// IssuerEntry is an entry, with what its workloads must ask their issuer for.
type IssuerEntry struct {
	model.Issuer
	Audience string `json:"audience" doc:"The aud that a token must have: the organisation's URL"`
}

// Audience returns the aud that tokens must have in the actor's organisation.
func (s *Service) Audience(a control.Actor) string {
	return oauthserver.Resource{Site: s.site, Org: a.Organization().Slug}.URL()
}

// Create adds an entry. The issuer is first contacted when a token for it comes.
func (s *Service) Create(ctx context.Context, a control.Actor, in NewIssuer) (IssuerEntry, error) {
	if err := a.Require(model.Admin); err != nil {
		return IssuerEntry{}, err
	}
	if err := s.check(ctx, in); err != nil {
		return IssuerEntry{}, err
	}
	entry := model.Issuer{URL: in.URL, Agent: in.Agent, Claims: in.Claims, CACertificate: in.CACertificate, CreatedBy: a.Email()}
	err := control.Change(ctx, s.store, a, model.Admin, func(t store.Tenant) (change model.Change, err error) {
		if entry.AgentID, err = agentFor(ctx, t, a, in); err != nil {
			return change, err
		}
		if err := control.CheckRoom(ctx, t, s.quotas, model.IssuersResource); err != nil {
			return change, err
		}
		if err := control.RequireCurrentWorkers(ctx, s.workers, "workloads' tokens"); err != nil {
			return change, err
		}
		entry, err = t.Issuers().Create(ctx, entry)
		return changeOf("issuer.created", entry), err
	})
	return IssuerEntry{entry, s.Audience(a)}, err
}

func (s *Service) check(ctx context.Context, in NewIssuer) error {
	if err := workload.CheckIssuer(in.URL); err != nil {
		return control.Invalid("issuer", "%v", err)
	}
	if err := workload.CheckClaims(in.URL, in.Claims); err != nil {
		return control.Invalid("claims", "%v", err)
	}
	if err := upstream.CheckCertificate(in.CACertificate); in.CACertificate != "" && err != nil {
		return control.Invalid("ca_certificate", "%v", err)
	}
	if err := s.guard.CheckURL(ctx, in.URL); err != nil {
		return control.RefuseField(control.CodeAddressNotAllowed, "issuer", err.Error())
	}
	return nil
}

// agentFor finds the entry's agent, if the actor may give it this credential and it does not have it yet.
func agentFor(ctx context.Context, t store.Tenant, a control.Actor, in NewIssuer) (uuid.UUID, error) {
	agent, err := t.Agents().Get(ctx, in.Agent)
	if err != nil {
		return uuid.Nil, control.Replace(err, model.ErrNotFound, control.Invalid("agent", "there is no agent %.64q", in.Agent))
	}
	if a.OutlivesToken(agent.ExpiresAt) {
		return uuid.Nil, control.RefuseField(control.CodeForbidden, "agent", "must not outlive this API token, which expires at "+control.FormatExpiry(a.TokenExpiry()))
	}
	held, err := t.Issuers().All(ctx, []uuid.UUID{agent.ID})
	if slices.ContainsFunc(held, func(entry model.Issuer) bool { return entry.URL == in.URL && maps.Equal(entry.Claims, in.Claims) }) {
		err = control.Taken(model.ErrExists, "claims", "are those of an entry that the agent has for this issuer")
	}
	return agent.ID, err
}

// List lists the entries of one agent, or of all if that is empty, newest first.
func (s *Service) List(ctx context.Context, a control.Actor, agent string, page control.PageRequest) (control.Page[IssuerEntry], error) {
	found, err := control.List(ctx, s.store, a, model.Viewer, page, func(entry model.Issuer) string { return entry.ID.String() },
		func(t store.Tenant, after string, limit int) ([]model.Issuer, error) {
			before, err := control.ParseIDCursor(after)
			if err != nil {
				return nil, err
			}
			if agent == "" {
				return t.Issuers().List(ctx, nil, before, limit)
			}
			only, err := t.Agents().Get(ctx, agent)
			if err != nil {
				return nil, control.Missing(err, "agent")
			}
			return t.Issuers().List(ctx, []uuid.UUID{only.ID}, before, limit)
		})
	return control.MapPage(found, func(entry model.Issuer) IssuerEntry { return IssuerEntry{entry, s.Audience(a)} }), err
}

// Delete deletes an entry, which also ends the open requests of its workloads.
func (s *Service) Delete(ctx context.Context, a control.Actor, id string) error {
	return control.Change(ctx, s.store, a, model.Admin, func(t store.Tenant) (model.Change, error) {
		entry, err := t.Issuers().Get(ctx, control.ParseID(id))
		if err != nil {
			return model.Change{}, control.Missing(err, "issuer")
		}
		return changeOf("issuer.deleted", entry), t.Issuers().Delete(ctx, entry.ID)
	})
}

func changeOf(action string, entry model.Issuer) model.Change {
	detail := map[string]string{"id": entry.ID.String(), "issuer": entry.URL}
	for name, glob := range entry.Claims {
		detail["claims."+name] = glob
	}
	if entry.CACertificate != "" {
		detail["ca_certificate"] = "given"
	}
	return model.Change{Action: action, Target: entry.Agent, Scope: model.Only(entry.AgentID), Detail: detail}
}
