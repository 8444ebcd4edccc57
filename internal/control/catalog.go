package control

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/catalog"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/risk"
	"github.com/toolgate/toolgate/store"
)

const maxQueryLength = 200

// CatalogHit is a server that a search found.
type CatalogHit struct {
	catalog.About
	Grade        string   `json:"grade,omitempty" doc:"For a server of your own, see its record"`
	ToolCount    int      `json:"tool_count"`
	MatchedTools []string `json:"matched_tools" doc:"Up to 5 tools whose names match the search"`
	Organization string   `json:"organization,omitempty" doc:"Set on a server of your own, whose slug is within this organisation"`
}

// SearchCatalog searches the public catalogue, and the servers of every organisation that the reader's credential opens.
func (s *Service) SearchCatalog(ctx context.Context, r CatalogReader, text string, page PageRequest) (Page[CatalogHit], error) {
	var actors []Actor
	if r.member != nil {
		account, err := s.Account(ctx, *r.member)
		if err != nil {
			return Page[CatalogHit]{}, err
		}
		for _, org := range account.Organizations {
			actors = append(actors, Actor{Principal: *r.member, org: org})
		}
	}
	return s.search(ctx, actors, text, page)
}

// SearchOwnCatalog searches the public catalogue and the servers of the actor's organisation.
func (s *Service) SearchOwnCatalog(ctx context.Context, a Actor, text string, page PageRequest) (Page[CatalogHit], error) {
	return s.search(ctx, []Actor{a}, text, page)
}

func (s *Service) search(ctx context.Context, actors []Actor, text string, request PageRequest) (Page[CatalogHit], error) {
	if utf8.RuneCountInString(text) > maxQueryLength {
		return Page[CatalogHit]{}, invalid("q", "must have at most %d characters", maxQueryLength)
	}
	own, err := s.ownIndex(ctx, actors)
	if err != nil {
		return Page[CatalogHit]{}, err
	}
	public, err := s.catalogIndex(ctx)
	if err != nil {
		return Page[CatalogHit]{}, err
	}
	query := catalog.ParseQuery(text)
	hits := catalog.Search(query, own, public)
	// A ranking has no key but its places.
	places, err := paginate(request, strconv.Itoa, func(after string, limit int) (places []int, err error) {
		last := -1
		if after != "" {
			if last, err = strconv.Atoi(after); err != nil || last < 0 {
				return nil, errBadCursor
			}
		}
		for place := min(last, len(hits)) + 1; place < len(hits) && len(places) < limit; place++ {
			places = append(places, place)
		}
		return places, nil
	})
	return mapPage(places, func(place int) CatalogHit { return presentHit(query, hits[place].Listing) }), err
}

func presentHit(query catalog.Query, l *catalog.Listing) CatalogHit {
	hit := CatalogHit{About: l.About, Grade: l.Grade, ToolCount: len(l.ToolNames), MatchedTools: query.MatchingTools(l)}
	switch l.Source.Kind {
	case catalog.FromBuiltIn:
		record, _ := catalog.BuiltInRecord(l.Slug)
		hit.Grade = record.Risk.Grade
	case catalog.FromOrganization:
		hit.Organization = l.Source.Name
	default:
	}
	return hit
}

// ownIndex is made for one search and kept nowhere, so that no other caller can see it.
func (s *Service) ownIndex(ctx context.Context, actors []Actor) (*catalog.Index, error) {
	var listings []catalog.Listing
	for _, a := range actors {
		servers, err := read(ctx, s, a, model.Viewer, func(t store.Tenant) ([]store.OwnListing, error) { return t.Servers().Listings(ctx) })
		if err != nil {
			return nil, err
		}
		for _, server := range servers {
			about := catalog.About{
				Slug: server.Slug, Name: server.Slug, Remotes: []string{server.URL}, ClassifiedFrom: catalog.Definitions,
				Source: catalog.Source{Kind: catalog.FromOrganization, Name: a.org.Slug, License: catalog.NoLicense},
			}
			if len(server.Tools) == 0 {
				about.ClassifiedFrom = catalog.NoTools
			}
			listings = append(listings, catalog.Listing{About: about, ToolNames: server.Tools})
		}
	}
	return catalog.NewIndex(listings), nil
}

// CatalogRecord finds a public record.
func (s *Service) CatalogRecord(ctx context.Context, slug string) (catalog.Record, error) {
	index, err := s.catalogIndex(ctx)
	if err != nil {
		return catalog.Record{}, err
	}
	listing, found := index.Find(slug)
	if !found {
		return catalog.Record{}, notFound("catalogue entry")
	}
	if listing.Source.Kind == catalog.FromBuiltIn {
		record, _ := catalog.BuiltInRecord(listing.Slug)
		return record, nil
	}
	stored, err := readCatalog(ctx, s, func(c store.Catalog) (jsontext.Value, error) { return c.Record(ctx, listing.Slug) })
	if err != nil {
		return catalog.Record{}, missing(err, "catalogue entry")
	}
	return decodeStored[catalog.Record](slug, stored)
}

// identify says which entry of the catalogue a server is. Call it with no transaction open.
func (s *Service) identify(ctx context.Context, claim catalog.Claim) (risk.Identity, error) {
	index, err := s.catalogIndex(ctx)
	if err != nil {
		return risk.Identity{}, err
	}
	return catalog.Identify(claim, index), nil
}

// catalogCache is this process's copy of the stored listings, as of change number seq.
type catalogCache struct {
	mu     sync.Mutex
	seq    int64
	stored map[string]catalog.Listing
	index  *catalog.Index
}

// catalogIndex returns the public catalogue as it is now. It reads only what has changed since the last call.
func (s *Service) catalogIndex(ctx context.Context) (*catalog.Index, error) {
	head, err := readCatalog(ctx, s, func(c store.Catalog) (int64, error) { return c.Head(ctx) })
	if err != nil {
		return nil, err
	}
	cache := &s.catalog
	cache.mu.Lock()
	defer cache.mu.Unlock()
	if cache.index != nil && head <= cache.seq {
		return cache.index, nil
	}
	// Stored copies of built-in entries are for the feed; this version's own are in the binary.
	changes, err := readCatalog(ctx, s, func(c store.Catalog) ([]store.CatalogItem, error) { return c.Listings(ctx, cache.seq, builtInOrigin) })
	if err != nil {
		return nil, err
	}
	if cache.stored == nil {
		cache.stored = map[string]catalog.Listing{}
	}
	seq := cache.seq
	for _, change := range changes {
		if seq = change.Seq; len(change.JSON) == 0 {
			delete(cache.stored, change.Slug)
		} else if cache.stored[change.Slug], err = decodeStored[catalog.Listing](change.Slug, change.JSON); err != nil {
			return nil, err
		}
	}
	builtIn := slices.DeleteFunc(catalog.BuiltInListings(), func(l catalog.Listing) bool {
		_, replaced := cache.stored[l.Slug]
		return replaced
	})
	cache.seq, cache.index = seq, catalog.NewIndex(slices.AppendSeq(builtIn, maps.Values(cache.stored)))
	return cache.index, nil
}

func decodeStored[T any](slug string, stored jsontext.Value) (value T, err error) {
	if err := json.Unmarshal(stored, &value); err != nil {
		return value, fmt.Errorf("catalogue entry %s: %w", slug, err)
	}
	return value, nil
}

func readCatalog[T any](ctx context.Context, s *Service, query func(store.Catalog) (T, error)) (result T, err error) {
	err = s.store.ReadCatalog(ctx, func(c store.Catalog) (err error) {
		result, err = query(c)
		return err
	})
	return result, err
}
