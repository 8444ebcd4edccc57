package catalog

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/toolgate/toolgate/internal/catalog"
	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/store"
)

// The use cases in this file are the operator's. They check no role, so no route may lead to them.

// Origins of stored entries, beside the URLs of registries.
const (
	builtInOrigin   = string(catalog.FromBuiltIn)
	publishedOrigin = string(catalog.FromOperator)
)

const retryFailedSync = 15 * time.Minute

// SyncReport counts what a sync found and did.
type SyncReport struct {
	Listed, Skipped, Changed, Removed int
}

// Sync makes the entries from a registry what it lists now. If it cannot read the whole list, nothing changes.
func (s *Service) Sync(ctx context.Context, registry catalog.Registry) (SyncReport, error) {
	download, err := registry.Download(ctx, &http.Client{CheckRedirect: stayOnHost})
	if err != nil {
		return SyncReport{}, err
	}
	rows, err := storedEntries(download.Entries)
	if err != nil {
		return SyncReport{}, err
	}
	report, err := s.replaceEntries(ctx, string(registry), rows)
	report.Skipped = download.Skipped
	return report, err
}

// stayOnHost keeps a registry from sending Toolgate anywhere that the operator did not name.
func stayOnHost(next *http.Request, via []*http.Request) error {
	if first := via[0].URL; len(via) > 3 || next.URL.Scheme != first.Scheme || next.URL.Host != first.Host {
		return http.ErrUseLastResponse
	}
	return nil
}

// ForgetRegistry removes every entry that came from a registry.
func (s *Service) ForgetRegistry(ctx context.Context, registry catalog.Registry) (SyncReport, error) {
	return s.replaceEntries(ctx, string(registry), nil)
}

// KeepSynced syncs once in each interval, among all the processes that run it, until ctx ends.
// A sync that fails, or whose process ends, is tried again after retryFailedSync.
func (s *Service) KeepSynced(ctx context.Context, registry catalog.Registry, interval time.Duration) {
	for tick := time.Tick(min(interval/4, time.Minute)); ; {
		if err := s.syncIfDue(ctx, registry, interval); err != nil && ctx.Err() == nil {
			s.log.WarnContext(ctx, "catalogue sync failed", "error", err)
		}
		select {
		case <-tick:
		case <-ctx.Done():
			return
		}
	}
}

func (s *Service) syncIfDue(ctx context.Context, registry catalog.Registry, interval time.Duration) error {
	var due bool
	err := s.store.EditCatalog(ctx, func(e store.CatalogEditor) (err error) {
		due, err = e.ClaimSync(ctx, string(registry), interval, min(interval, retryFailedSync))
		return err
	})
	if err != nil || !due {
		return err
	}
	report, err := s.Sync(ctx, registry)
	if err != nil {
		return err
	}
	s.log.InfoContext(ctx, "catalogue synced", "registry", registry,
		"listed", report.Listed, "skipped", report.Skipped, "changed", report.Changed, "removed", report.Removed)
	return s.store.EditCatalog(ctx, func(e store.CatalogEditor) error { return e.FinishSync(ctx, string(registry)) })
}

// Publish puts a scan in the public catalogue, in place of any entry with its slug.
func (s *Service) Publish(ctx context.Context, publication catalog.Publication, scan []byte) (catalog.Record, error) {
	if err := control.CheckSlug(publication.Slug); err != nil {
		return catalog.Record{}, err
	}
	entry, err := publication.Entry(scan)
	if err != nil {
		return catalog.Record{}, control.Refuse(control.CodeInvalid, "%v", err)
	}
	rows, err := storedEntries([]catalog.Entry{entry})
	if err != nil {
		return catalog.Record{}, err
	}
	return entry.Classify(), s.store.EditCatalog(ctx, func(e store.CatalogEditor) error {
		stored, err := e.Digests(ctx, publishedOrigin, nil)
		if err != nil || slices.ContainsFunc(stored, func(have store.CatalogDigest) bool { return bytes.Equal(have.Digest, rows[0].Digest) }) {
			return err // the same again is no change for the feed
		}
		return e.Put(ctx, publishedOrigin, rows...)
	})
}

// Unpublish removes a published scan. A built-in entry that it replaced comes back.
func (s *Service) Unpublish(ctx context.Context, slug string) error {
	return s.store.EditCatalog(ctx, func(e store.CatalogEditor) error {
		published, err := e.Digests(ctx, publishedOrigin, nil)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(published, func(entry store.CatalogDigest) bool { return entry.Slug == slug }) {
			return control.NotFound("published entry")
		}
		return e.Put(ctx, publishedOrigin, store.CatalogEntry{Slug: slug})
	})
}

// replaceEntries makes rows the whole of what an origin has stored, in one transaction.
func (s *Service) replaceEntries(ctx context.Context, origin string, rows []store.CatalogEntry) (SyncReport, error) {
	report := SyncReport{Listed: len(rows)}
	err := s.store.EditCatalog(ctx, func(e store.CatalogEditor) error {
		changes, err := differences(ctx, e.Catalog, origin, rows)
		if err != nil {
			return err
		}
		for _, change := range changes {
			if len(change.Record) == 0 {
				report.Removed++
			} else {
				report.Changed++
			}
		}
		return e.Put(ctx, origin, changes...)
	})
	return report, err
}

// differences returns the writes that would make rows the whole of an origin. Another origin's entry is left alone.
func differences(ctx context.Context, c store.Catalog, origin string, rows []store.CatalogEntry) ([]store.CatalogEntry, error) {
	wanted := make(map[string]store.CatalogEntry, len(rows))
	for _, row := range rows {
		wanted[row.Slug] = row
	}
	stored, err := c.Digests(ctx, origin, slices.Collect(maps.Keys(wanted)))
	if err != nil {
		return nil, err
	}
	for _, have := range stored {
		switch want, listed := wanted[have.Slug]; {
		case have.Origin != origin || bytes.Equal(have.Digest, want.Digest):
			delete(wanted, have.Slug)
		case !listed:
			wanted[have.Slug] = store.CatalogEntry{Slug: have.Slug}
		}
	}
	var changes []store.CatalogEntry
	for _, slug := range slices.Sorted(maps.Keys(wanted)) {
		changes = append(changes, wanted[slug])
	}
	return changes, nil
}

// storedEntries classifies entries for storing. The digest covers the result, so a better classifier counts as a change.
func storedEntries(entries []catalog.Entry) ([]store.CatalogEntry, error) {
	rows := make([]store.CatalogEntry, len(entries))
	for i, entry := range entries {
		record := entry.Classify()
		entry.Grade = record.Risk.Grade
		listingJSON, err := json.Marshal(entry.Listing)
		if err != nil {
			return nil, fmt.Errorf("encode the listing of %s: %w", entry.Slug, err)
		}
		recordJSON, err := json.Marshal(record, json.Deterministic(true))
		if err != nil {
			return nil, fmt.Errorf("encode the record of %s: %w", entry.Slug, err)
		}
		digest := sha256.Sum256(slices.Concat(listingJSON, recordJSON))
		rows[i] = store.CatalogEntry{Slug: entry.Slug, Digest: digest[:], Listing: listingJSON, Record: recordJSON}
	}
	return rows, nil
}
