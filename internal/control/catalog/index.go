package catalog

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/catalog"
	"github.com/toolgate/toolgate/store"
)

// listingCache is this process's copy of the stored listings, as of change number seq.
type listingCache struct {
	mu     sync.Mutex
	seq    int64
	stored map[string]catalog.Listing
	index  *catalog.Index
}

// publicIndex returns the public catalogue as it is now. It reads only what has changed since the last call.
func (s *Service) publicIndex(ctx context.Context) (*catalog.Index, error) {
	head, err := read(ctx, s, func(c store.Catalog) (int64, error) { return c.Head(ctx) })
	if err != nil {
		return nil, err
	}
	cache := &s.listings
	cache.mu.Lock()
	defer cache.mu.Unlock()
	if cache.index != nil && head <= cache.seq {
		return cache.index, nil
	}
	// Stored copies of built-in entries are for the feed; this version's own are in the binary.
	changes, err := read(ctx, s, func(c store.Catalog) ([]store.CatalogItem, error) { return c.Listings(ctx, cache.seq, builtInOrigin) })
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

func read[T any](ctx context.Context, s *Service, query func(store.Catalog) (T, error)) (result T, err error) {
	err = s.store.ReadCatalog(ctx, func(c store.Catalog) (err error) {
		result, err = query(c)
		return err
	})
	return result, err
}
