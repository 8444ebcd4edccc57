package web

import (
	"cmp"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
)

func (s *server) tokenRoutes() {
	s.get(model.Viewer, orgPath+"/tokens", (*visit).tokensPage)
	s.post(model.Viewer, orgPath+"/tokens", (*visit).createToken)
	s.post(model.Viewer, orgPath+"/tokens/{id}/revoke", (*visit).revokeToken)
}

func (v *visit) tokensPage() error {
	tokens, tokensErr := v.Control.APITokens(v.ctx, v.actor, v.page())
	members, err := everything(v, v.Control.Members)
	if err := cmp.Or(tokensErr, err); err != nil {
		return err
	}
	revocable := map[string]bool{}
	for _, member := range members {
		revocable[member.Email] = member.ID == v.actor.UserID() || v.actor.Manages(member.Role)
	}
	return v.show("API tokens", "API tokens", tokensView(v, tokens, revocable))
}

func (v *visit) createToken() error {
	expires, expiryErr := v.expiry()
	quota, quotaErr := v.number("quota")
	if err := cmp.Or(expiryErr, quotaErr); err != nil {
		return err
	}
	draft := control.NewAPIToken{Name: v.text("name"), Role: model.Role(v.text("role")), ExpiresAt: expires}
	if v.text("role") == model.CatalogScope {
		draft.Role, draft.Scope, draft.Quota = "", model.CatalogScope, quota
	}
	issued, err := v.Control.CreateAPIToken(v.ctx, v.actor, draft)
	if err != nil {
		return err
	}
	return v.popUp(secretDialog("The token for "+issued.Name, "Send it to the REST API as a bearer token.", issued.Token, v.at("tokens")))
}

func (v *visit) revokeToken() error {
	return v.done(v.Control.RevokeAPIToken(v.ctx, v.actor, v.r.PathValue("id")), v.at("tokens"), "The token is revoked.")
}
