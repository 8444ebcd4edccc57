package store

import (
	"context"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/toolgate/toolgate/store/internal/db"
)

const catalogBatch = 500

// operatorScope alone may write the catalogue. No organisation has this id.
var operatorScope = uuid.Nil.String()

// Catalog is a transaction that reads the public catalogue, and nothing else.
type Catalog struct {
	q *db.Queries
}

// CatalogEditor is a transaction that also writes it.
type CatalogEditor struct {
	Catalog
}

// CatalogEntry is an entry to store. One with no record is a removal.
type CatalogEntry struct {
	Slug            string
	Digest          []byte
	Listing, Record jsontext.Value
}

// CatalogItem is the listing or the record of an entry, as of its change number Seq. JSON is empty for a removed one.
type CatalogItem struct {
	Slug string
	Seq  int64
	JSON jsontext.Value
}

// CatalogDigest says who wrote a live entry, and what.
type CatalogDigest struct {
	Slug, Origin string
	Digest       []byte
}

// ReadCatalog runs work over one instant of the catalogue.
func (s *Store) ReadCatalog(ctx context.Context, work func(Catalog) error) error {
	return s.transact(ctx, readOnly, "", func(tx pgx.Tx) error { return work(Catalog{db.New(tx)}) })
}

// EditCatalog runs work as the operator. Edits run one at a time, so changes
// commit in the order of their numbers, and a reader that has seen one has seen all before it.
func (s *Store) EditCatalog(ctx context.Context, work func(CatalogEditor) error) error {
	return s.transact(ctx, readWrite, operatorScope, func(tx pgx.Tx) error {
		q := db.New(tx)
		if err := q.LockCatalog(ctx); err != nil {
			return err
		}
		return work(CatalogEditor{Catalog{q}})
	})
}

// Head returns the number of the latest change.
func (c Catalog) Head(ctx context.Context) (int64, error) {
	return c.q.CatalogHead(ctx)
}

// Digests describes the live entries that have this origin or one of these slugs.
func (c Catalog) Digests(ctx context.Context, origin string, slugs []string) ([]CatalogDigest, error) {
	rows, err := c.q.CatalogDigests(ctx, key(origin), mapRows(slugs, key))
	return mapRows(rows, func(row db.CatalogDigestsRow) CatalogDigest { return CatalogDigest(row) }), err
}

// Listings returns the listings changed since after, in order. Those of exceptOrigin come as removed.
func (c Catalog) Listings(ctx context.Context, after int64, exceptOrigin string) ([]CatalogItem, error) {
	rows, err := c.q.CatalogListings(ctx, exceptOrigin, after)
	return mapRows(rows, func(row db.CatalogListingsRow) CatalogItem {
		return CatalogItem{Slug: row.Slug, Seq: row.Seq, JSON: jsontext.Value(row.Listing)}
	}), err
}

// Record finds a live entry's record.
func (c Catalog) Record(ctx context.Context, slug string) (jsontext.Value, error) {
	record, err := c.q.CatalogRecord(ctx, key(slug))
	return jsontext.Value(record), translate(err)
}

// Records lists live records by slug.
func (c Catalog) Records(ctx context.Context, after string, limit int) ([]CatalogItem, error) {
	rows, err := c.q.CatalogRecords(ctx, after, limit)
	return mapRows(rows, func(row db.CatalogRecordsRow) CatalogItem { return catalogItem(db.CatalogChangesRow(row)) }), err
}

// Changes lists the records changed since after, in order.
func (c Catalog) Changes(ctx context.Context, after int64, limit int) ([]CatalogItem, error) {
	rows, err := c.q.CatalogChanges(ctx, after, limit)
	return mapRows(rows, catalogItem), err
}

func catalogItem(row db.CatalogChangesRow) CatalogItem {
	return CatalogItem{Slug: row.Slug, Seq: row.Seq, JSON: jsontext.Value(row.Record)}
}

// Put writes entries, each as a new change.
func (e CatalogEditor) Put(ctx context.Context, origin string, entries ...CatalogEntry) error {
	for batch := range slices.Chunk(entries, catalogBatch) {
		put := db.PutCatalogEntriesParams{Origin: key(origin)}
		for _, entry := range batch {
			put.Slugs = append(put.Slugs, key(entry.Slug))
			put.Digests = append(put.Digests, append([]byte{}, entry.Digest...)) // nil would be NULL
			put.Listings = append(put.Listings, storable(string(entry.Listing)))
			put.Records = append(put.Records, storable(string(entry.Record)))
		}
		if err := e.q.PutCatalogEntries(ctx, put); err != nil {
			return err
		}
	}
	return nil
}

// ClaimSync reports whether it is the caller's turn to sync a registry: true for
// one caller in each interval or, while the last sync is not finished, in each retry.
func (e CatalogEditor) ClaimSync(ctx context.Context, registry string, interval, retry time.Duration) (bool, error) {
	claimed, err := e.q.ClaimCatalogSync(ctx, key(registry), interval.Seconds(), retry.Seconds())
	return claimed > 0, err
}

// FinishSync notes that the claimed sync succeeded.
func (e CatalogEditor) FinishSync(ctx context.Context, registry string) error {
	return e.q.FinishCatalogSync(ctx, key(registry))
}
