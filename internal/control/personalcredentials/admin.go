package personalcredentials

import (
	"context"
	"slices"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store"
)

// PersonalCredential is a member's credential as an admin sees it.
type PersonalCredential struct {
	ID     uuid.UUID `json:"id"`
	Person string    `json:"person" doc:"The member's email"`
	CredentialState
	DifferingTools []string `json:"differing_tools,omitempty" doc:"Those that the server showed this person with another definition than the scan's. For them, they count as changed"`
}

// List lists by email the members who have a credential for a server.
func (s *Service) List(ctx context.Context, a control.Actor, slug string, page control.PageRequest) (control.Page[PersonalCredential], error) {
	return control.List(ctx, s.store, a, model.Admin, page, func(c PersonalCredential) string { return c.Person },
		func(t store.Tenant, after string, limit int) (items []PersonalCredential, _ error) {
			server, err := t.Servers().Get(ctx, slug)
			if err != nil {
				return nil, control.Missing(err, "server")
			}
			stored, err := t.PersonalCredentials().OfServer(ctx, server.ID, after, limit)
			var tools []model.Tool
			if err == nil && slices.ContainsFunc(stored, func(own model.PersonalCredential) bool { return len(own.DifferingTools) > 0 }) {
				tools, err = t.Tools().All(ctx, server.ID)
			}
			for _, own := range stored {
				item := PersonalCredential{ID: own.ID, Person: own.Person, CredentialState: s.state(own)}
				for _, tool := range tools {
					if own.DifferingTools[tool.Name] == tool.Hash {
						item.DifferingTools = append(item.DifferingTools, tool.Name)
					}
				}
				items = append(items, item)
			}
			return items, err
		})
}

// Revoke deletes a member's credential for a server.
func (s *Service) Revoke(ctx context.Context, a control.Actor, slug, id string) error {
	parsed, _ := uuid.Parse(id) // what is no id finds nothing
	return s.delete(ctx, a, model.Admin, "credential.revoked", slug, func(uuid.UUID) uuid.UUID { return parsed })
}
