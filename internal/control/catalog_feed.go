package control

import (
	"cmp"
	"context"
	"iter"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/catalog"
	"github.com/toolgate/toolgate/store"
)

// CatalogChange is the present state of an entry that has changed.
type CatalogChange struct {
	Slug    string         `json:"slug"`
	Removed bool           `json:"removed"`
	Record  jsontext.Value `json:"record,omitzero" doc:"As GET /catalog/servers/{slug} gives it"`
}

// CatalogFeed is part of the change feed, oldest change first.
type CatalogFeed struct {
	Items      []CatalogChange `json:"items"`
	NextCursor string          `json:"next_cursor" doc:"Never null: keep it for the next poll"`
	HasMore    bool            `json:"has_more"`
}

// CatalogExport is every public record.
type CatalogExport struct {
	// Cursor is where to follow the feed from. No record is older than it.
	Cursor string
	// Records come by slug, read as they are taken, with no transaction open in between.
	Records iter.Seq2[jsontext.Value, error]
}

// CatalogChanges lists the entries that have changed since a cursor; with none, all of them.
func (s *Service) CatalogChanges(ctx context.Context, r CatalogReader, request PageRequest) (CatalogFeed, error) {
	head, err := s.feedHead(ctx, r)
	if err != nil {
		return CatalogFeed{}, err
	}
	after, err := strconv.ParseInt(cmp.Or(request.Cursor, "0"), 10, 64)
	if err != nil || after < 0 || after > head {
		return CatalogFeed{}, errBadCursor
	}
	slug := func(item store.CatalogItem) string { return item.Slug }
	page, err := paginate(PageRequest{Limit: request.Limit}, slug, func(_ string, limit int) ([]store.CatalogItem, error) {
		return readCatalog(ctx, s, func(c store.Catalog) ([]store.CatalogItem, error) { return c.Changes(ctx, after, limit) })
	})
	feed := CatalogFeed{HasMore: page.NextCursor != nil}
	for _, item := range page.Items {
		change := CatalogChange{Slug: item.Slug, Removed: len(item.JSON) == 0}
		if !change.Removed {
			change.Record = item.JSON
		}
		feed.Items, after = append(feed.Items, change), item.Seq
	}
	feed.NextCursor = strconv.FormatInt(after, 10)
	return feed, err
}

// ExportCatalog starts an export.
func (s *Service) ExportCatalog(ctx context.Context, r CatalogReader) (CatalogExport, error) {
	head, err := s.feedHead(ctx, r)
	if err != nil {
		return CatalogExport{}, err
	}
	return CatalogExport{Cursor: strconv.FormatInt(head, 10), Records: func(yield func(jsontext.Value, error) bool) {
		for after := ""; ; {
			items, err := readCatalog(ctx, s, func(c store.Catalog) ([]store.CatalogItem, error) { return c.Records(ctx, after, defaultPageSize) })
			if err != nil {
				yield(nil, err)
			}
			if err != nil || len(items) == 0 {
				return
			}
			for _, item := range items {
				if after = item.Slug; !yield(item.JSON, nil) {
					return
				}
			}
		}
	}}, nil
}

var builtInRows = sync.OnceValues(func() ([]store.CatalogEntry, error) { return catalogRows(catalog.BuiltIn()) })

// feedHead returns the number of the latest change, once the stored built-in entries are this version's.
// Checking on each use, and not once, leaves the right ones stored however an upgrade rolls.
func (s *Service) feedHead(ctx context.Context, r CatalogReader) (int64, error) {
	if err := r.RequireCredential(); err != nil {
		return 0, err
	}
	rows, err := builtInRows()
	if err != nil {
		return 0, err
	}
	stale, err := readCatalog(ctx, s, func(c store.Catalog) ([]store.CatalogEntry, error) { return differences(ctx, c, builtInOrigin, rows) })
	if err == nil && len(stale) > 0 {
		_, err = s.replaceEntries(ctx, builtInOrigin, rows)
	}
	if err != nil {
		return 0, err
	}
	return readCatalog(ctx, s, func(c store.Catalog) (int64, error) { return c.Head(ctx) })
}
