package store

import (
	"context"
	"fmt"
	"math"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store/internal/db"
)

// Toolsets holds an organisation's toolsets.
type Toolsets orgQueries

type storedMembers struct {
	Members   []model.ToolsetMember `json:"members"`
	Seniority []string              `json:"seniority"`
}

// Put adds a toolset, or replaces the one with its id.
func (s Toolsets) Put(ctx context.Context, toolset model.Toolset) error {
	members, err := encode(&storedMembers{toolset.Members, toolset.Seniority})
	if err != nil {
		return fmt.Errorf("encode toolset: %w", err)
	}
	return translate(s.q.PutToolset(ctx, db.PutToolsetParams{
		OrgID: s.org, ID: toolset.ID, Slug: toolset.Slug, Listing: string(toolset.Listing), ClientOauth: toolset.ClientOAuth, Members: members,
	}))
}

// Get finds a toolset.
func (s Toolsets) Get(ctx context.Context, slug string) (model.Toolset, error) {
	row, err := s.q.Toolset(ctx, s.org, key(slug))
	if err != nil {
		return model.Toolset{}, translate(err)
	}
	return toolset(row)
}

// List lists toolsets by slug.
func (s Toolsets) List(ctx context.Context, after string, limit int) ([]model.Toolset, error) {
	rows, err := s.q.Toolsets(ctx, s.org, key(after), limit)
	return decodeRows(rows, err, toolset)
}

// All is List without pages.
func (s Toolsets) All(ctx context.Context) ([]model.Toolset, error) {
	return s.List(ctx, "", math.MaxInt32)
}

// Delete removes a toolset and the connections to it.
func (s Toolsets) Delete(ctx context.Context, slug string) error {
	return affected(s.q.DeleteToolset(ctx, s.org, key(slug)))
}

func toolset(row db.Toolset) (model.Toolset, error) {
	var stored storedMembers
	if err := decode(row.Members, &stored); err != nil {
		return model.Toolset{}, fmt.Errorf("read toolset %s: %w", row.Slug, err)
	}
	return model.Toolset{
		ID: row.ID, Slug: row.Slug, Listing: model.Listing(row.Listing), ClientOAuth: row.ClientOauth,
		Members: stored.Members, Seniority: stored.Seniority, CreatedAt: row.CreatedAt,
	}, nil
}

// SaveOffers replaces what a server lists besides its tools, unless offers is nil, and reports whether that has changed.
func (s Servers) SaveOffers(ctx context.Context, server uuid.UUID, offers *model.Offers) (changed bool, _ error) {
	if offers == nil {
		return false, nil
	}
	encoded, err := encode(offers)
	if err != nil {
		return false, fmt.Errorf("encode offers: %w", err)
	}
	written, err := s.q.PutOffers(ctx, s.org, server, encoded)
	return written > 0, err
}

// AnyTakesOAuth reports whether some server has OAuth switched on for its clients.
func (s Servers) AnyTakesOAuth(ctx context.Context) (bool, error) {
	return s.q.AnyServerTakesOAuth(ctx, s.org)
}

// ClientOAuthBySlug says of every server whether it has OAuth switched on for its clients.
func (s Servers) ClientOAuthBySlug(ctx context.Context) (map[string]bool, error) {
	rows, err := s.q.ServersClientOAuth(ctx, s.org)
	on := make(map[string]bool, len(rows))
	for _, row := range rows {
		on[row.Slug] = row.ClientOauth
	}
	return on, err
}

// Listed returns what each of the servers lists, or model.ErrListedTooLarge.
func (s Servers) Listed(ctx context.Context, servers []uuid.UUID) (map[uuid.UUID]*model.Listed, error) {
	switch size, err := s.q.ListedBytes(ctx, s.org, servers); {
	case err != nil:
		return nil, err
	case size > model.MaxListedBytes:
		return nil, model.ErrListedTooLarge
	}
	listed := make(map[uuid.UUID]*model.Listed, len(servers))
	for _, server := range servers {
		listed[server] = &model.Listed{Tools: map[string]jsontext.Value{}}
	}
	tools, err := s.q.ListedTools(ctx, s.org, servers)
	if err != nil {
		return nil, err
	}
	for _, row := range tools {
		listed[row.ServerID].Tools[row.Name] = jsontext.Value(row.Definition)
	}
	offers, err := s.q.Offers(ctx, s.org, servers)
	for _, row := range offers {
		if err := decode(row.Offers, &listed[row.ServerID].Offers); err != nil {
			return nil, fmt.Errorf("read offers: %w", err)
		}
	}
	return listed, err
}

// Listed is [Servers.Listed] for a worker.
func (s *Store) Listed(ctx context.Context, org uuid.UUID, servers []uuid.UUID) (listed map[uuid.UUID]*model.Listed, err error) {
	err = s.Read(ctx, org, func(t Tenant) error {
		listed, err = t.Servers().Listed(ctx, servers)
		return err
	})
	return listed, err
}
