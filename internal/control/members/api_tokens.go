package members

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/store"
)

const defaultQuota = 10_000

// NewAPIToken describes a token to create.
type NewAPIToken struct {
	Name      string     `json:"name" doc:"What it is for"`
	Role      model.Role `json:"role,omitzero" doc:"At most your own, which is the default"`
	ExpiresAt *time.Time `json:"expires_at,omitzero" doc:"Never, if left out"`
	Scope     string     `json:"scope,omitzero" enum:"organization,catalog,scim" doc:"A catalog token opens only the public catalogue. A scim token, which an owner makes, opens only SCIM"`
	Quota     *int       `json:"quota,omitzero" doc:"Requests in a UTC day, for a catalog token; 10,000 if left out"`
}

// IssuedAPIToken is a new token with its secret, which is not shown again.
type IssuedAPIToken struct {
	model.APIToken
	Token string `json:"token" doc:"Shown once"`
}

// CreateAPIToken makes a token that acts for the actor in this organisation.
func (s *Service) CreateAPIToken(ctx context.Context, a control.Actor, in NewAPIToken) (IssuedAPIToken, error) {
	draft := model.APIToken{
		UserID: a.UserID(), Name: strings.TrimSpace(in.Name), Role: cmp.Or(in.Role, a.Organization().Role), ExpiresAt: in.ExpiresAt,
		Scope: cmp.Or(in.Scope, model.OrganizationScope),
	}
	maxQuota := s.quotas.CatalogRequests()
	switch draft.Scope {
	case model.CatalogScope:
		draft.Role, draft.Quota = model.Viewer, *cmp.Or(in.Quota, new(min(defaultQuota, maxQuota)))
	case model.SCIMScope:
		draft.Role = model.Owner
	}
	if err := cmp.Or(a.RequireLogin(), control.CheckLabel("name", draft.Name), checkRole(draft.Role), in.checkScope(maxQuota), control.CheckExpiry(draft.ExpiresAt)); err != nil {
		return IssuedAPIToken{}, err
	}
	issued := IssuedAPIToken{Token: secret.APIToken.New()}
	err := control.Change(ctx, s.store, a, draft.Role, func(t store.Tenant) (_ model.Change, err error) {
		if err := control.CheckRoom(ctx, t, s.quotas, model.TokensResource); err != nil {
			return model.Change{}, err
		}
		issued.APIToken, err = t.APITokens().Create(ctx, draft, secret.HashToken(issued.Token))
		return tokenChange("token.created", issued.APIToken), err
	})
	return issued, err
}

func (in NewAPIToken) checkScope(maxQuota int) error {
	forCatalog := in.Scope == model.CatalogScope
	switch {
	case !slices.Contains([]string{"", model.OrganizationScope, model.CatalogScope, model.SCIMScope}, in.Scope):
		return control.Invalid("scope", "must be organization, catalog or scim")
	case in.Scope == model.SCIMScope && in.Role != "" && in.Role != model.Owner:
		return control.Invalid("role", "must be left out of a token whose scope is scim")
	case !forCatalog && in.Quota != nil:
		return control.Invalid("quota", "is only for a token whose scope is catalog")
	case forCatalog && in.Role != "" && in.Role != model.Viewer:
		return control.Invalid("role", "must be left out of a token whose scope is catalog")
	case in.Quota != nil && (*in.Quota < 1 || *in.Quota > maxQuota):
		return control.Invalid("quota", "must be from 1 to %d, the most that the operator allows (%s)", maxQuota, model.CatalogRequestsResource.Setting())
	default:
		return nil
	}
}

// APITokens lists tokens, oldest first: everyone's for an admin, otherwise the actor's own.
func (s *Service) APITokens(ctx context.Context, a control.Actor, page control.PageRequest) (control.Page[model.APIToken], error) {
	var user *uuid.UUID
	if !a.Has(model.Admin) {
		user = new(a.UserID())
	}
	return control.List(ctx, s.store, a, model.Viewer, page, func(token model.APIToken) string { return token.ID.String() },
		func(t store.Tenant, after string, limit int) ([]model.APIToken, error) {
			tokens, err := t.APITokens().List(ctx, user, after, limit)
			for i := range tokens {
				tokens[i].Quota = min(tokens[i].Quota, s.quotas.CatalogRequests())
			}
			return tokens, err
		})
}

// RevokeAPIToken ends a token. Members revoke their own, a token itself, and admins anyone's but an owner's.
func (s *Service) RevokeAPIToken(ctx context.Context, a control.Actor, id string) error {
	return control.Change(ctx, s.store, a, model.Viewer, func(t store.Tenant) (model.Change, error) {
		token, err := t.APITokens().Get(ctx, control.ParseID(id))
		if err != nil {
			return model.Change{}, control.Missing(err, "API token")
		}
		used := a.Author().TokenID
		if own := token.UserID == a.UserID() && (used == nil || *used == token.ID); !own {
			if _, err := manage(ctx, a, t, token.UserID.String()); err != nil {
				return model.Change{}, err
			}
		}
		return tokenChange("token.revoked", token), t.APITokens().Delete(ctx, token.ID)
	})
}

func tokenChange(action string, token model.APIToken) model.Change {
	return model.Change{Action: action, Target: token.Name, Scope: model.Only(), Detail: map[string]string{
		"id": token.ID.String(), "member": token.Member, "role": string(token.Role), "scope": token.Scope,
		"expires_at": control.FormatExpiry(token.ExpiresAt),
	}}
}
