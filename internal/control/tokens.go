package control

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/store"
)

// NewAPIToken describes a token to create.
type NewAPIToken struct {
	Name      string     `json:"name" doc:"What it is for"`
	Role      model.Role `json:"role,omitzero" doc:"At most your own, which is the default"`
	ExpiresAt *time.Time `json:"expires_at,omitzero" doc:"Never, if left out"`
}

// IssuedAPIToken is a new token with its secret, which is not shown again.
type IssuedAPIToken struct {
	model.APIToken
	Token string `json:"token" doc:"Shown once"`
}

// CreateAPIToken makes a token that acts for the actor in this organisation.
func (s *Service) CreateAPIToken(ctx context.Context, a Actor, in NewAPIToken) (IssuedAPIToken, error) {
	draft := model.APIToken{UserID: a.user.ID, Name: strings.TrimSpace(in.Name), Role: cmp.Or(in.Role, a.org.Role), ExpiresAt: in.ExpiresAt}
	if err := cmp.Or(a.RequireLogin(), checkLabel("name", draft.Name), checkRole(draft.Role), checkExpiry(draft.ExpiresAt)); err != nil {
		return IssuedAPIToken{}, err
	}
	issued := IssuedAPIToken{Token: secret.APIToken.New()}
	err := s.change(ctx, a, draft.Role, func(t store.Tenant) (_ model.Change, err error) {
		issued.APIToken, err = t.CreateAPIToken(ctx, draft, secret.HashToken(issued.Token))
		return tokenChange("token.created", issued.APIToken), err
	})
	return issued, err
}

// APITokens lists tokens, oldest first: everyone's for an admin, otherwise the actor's own.
func (s *Service) APITokens(ctx context.Context, a Actor, page PageRequest) (Page[model.APIToken], error) {
	var user *uuid.UUID
	if !a.org.Role.Includes(model.Admin) {
		user = &a.user.ID
	}
	return list(ctx, s, a, model.Viewer, page, func(token model.APIToken) string { return token.ID.String() },
		func(t store.Tenant, ctx context.Context, after string, limit int) ([]model.APIToken, error) {
			return t.APITokens(ctx, user, after, limit)
		})
}

// RevokeAPIToken ends a token. Members revoke their own, a token itself, and admins anyone's but an owner's.
func (s *Service) RevokeAPIToken(ctx context.Context, a Actor, id string) error {
	return s.change(ctx, a, model.Viewer, func(t store.Tenant) (model.Change, error) {
		token, err := t.APIToken(ctx, parseID(id))
		if err != nil {
			return model.Change{}, missing(err, "API token")
		}
		if own := token.UserID == a.user.ID && (a.token == nil || a.token.ID == token.ID); !own {
			if _, err := a.manage(ctx, t, token.UserID.String()); err != nil {
				return model.Change{}, err
			}
		}
		return tokenChange("token.revoked", token), t.DeleteAPIToken(ctx, token.ID)
	})
}

func tokenChange(action string, token model.APIToken) model.Change {
	return model.Change{Action: action, Target: token.Name, Detail: map[string]string{
		"id": token.ID.String(), "member": token.Member, "role": string(token.Role), "expires_at": formatExpiry(token.ExpiresAt),
	}}
}
