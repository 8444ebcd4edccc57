package api

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"

	"github.com/toolgate/toolgate/internal/catalog"
	"github.com/toolgate/toolgate/internal/control"
	controlcatalog "github.com/toolgate/toolgate/internal/control/catalog"
	"github.com/toolgate/toolgate/internal/model"
)

const (
	exportTimeout = 10 * time.Minute
	// revalidate lets a client keep a reply, as an ETag needs, but no shared cache.
	revalidate = "private, no-cache"
)

// Conditional is a request that may already have the reply. It is exported for the same reason as [Paging].
type Conditional struct {
	IfNoneMatch string `header:"If-None-Match" doc:"The ETag of an earlier reply; 304 if it still holds"`
}

type searchCatalog struct {
	Query string `query:"q" doc:"A server's or a tool's name, or words of its description; blank for all"`
	Paging
	Conditional
}

type byCatalogSlug struct {
	Slug string `path:"slug"`
	Conditional
}

// tagged is a reply with an ETag.
type tagged[T any] struct {
	Status       int
	ETag         string `header:"ETag"`
	CacheControl string `header:"Cache-Control"`
	Body         T
}

func catalogRoutes(s *server, service *controlcatalog.Service) {
	const tag = "Catalogue"

	handle(s, route{
		id: "search-catalog", method: http.MethodGet, path: "/catalog/servers", role: anyone, catalog: true,
		tag: tag, summary: "Search the catalogue", about: "With a credential, it also finds the servers of the organisations which that opens.",
	}, func(ctx context.Context, c caller, in *searchCatalog) (*tagged[control.Page[controlcatalog.Hit]], error) {
		hits, err := service.Search(ctx, c.reader, in.Query, control.PageRequest(in.Paging))
		return replyTagged(in.Conditional, hits, err)
	})

	handle(s, route{
		id: "search-own-catalog", method: http.MethodGet, path: orgPath + "/catalog/servers", role: model.Viewer,
		tag: tag, summary: "Search the catalogue and the organisation's servers",
	}, func(ctx context.Context, c caller, in *searchCatalog) (*tagged[control.Page[controlcatalog.Hit]], error) {
		hits, err := service.SearchOwn(ctx, c.Actor, in.Query, control.PageRequest(in.Paging))
		return replyTagged(in.Conditional, hits, err)
	})

	handle(s, route{
		id: "get-catalog-record", method: http.MethodGet, path: "/catalog/servers/{slug}", role: anyone, catalog: true,
		tag: tag, summary: "Get a public record",
	}, func(ctx context.Context, _ caller, in *byCatalogSlug) (*tagged[catalog.Record], error) {
		record, err := service.Record(ctx, in.Slug)
		return replyTagged(in.Conditional, record, err)
	})

	handle(s, route{
		id: "list-catalog-changes", method: http.MethodGet, path: "/catalog/changes", role: anyAccount, catalog: true,
		tag: tag, summary: "Follow changes to the catalogue", about: "Without a cursor it starts with every entry.",
	}, func(ctx context.Context, c caller, in *Paging) (*body[controlcatalog.Feed], error) {
		return reply(service.Changes(ctx, c.reader, control.PageRequest(*in)))
	})

	handle(s, route{
		id: "export-catalog", method: http.MethodGet, path: "/catalog/export", role: anyAccount, catalog: true, timeout: exportTimeout,
		tag: tag, summary: "Export the catalogue", about: "NDJSON: one record a line. Follow changes from the Toolgate-Cursor header.",
	}, func(ctx context.Context, c caller, in *Conditional) (*huma.StreamResponse, error) {
		export, err := service.Export(ctx, c.reader)
		if err != nil {
			return nil, err
		}
		return s.streamCatalog(ctx, export, *in), nil
	})
}

func (s *server) streamCatalog(ctx context.Context, export controlcatalog.Export, in Conditional) *huma.StreamResponse {
	return &huma.StreamResponse{Body: func(hc huma.Context) {
		_, w := humachi.Unwrap(hc)
		etag := strconv.Quote(export.Cursor)
		w.Header().Set("ETag", etag)
		w.Header().Set("Cache-Control", revalidate)
		w.Header().Set("Toolgate-Cursor", export.Cursor)
		if in.holds(etag) {
			w.WriteHeader(http.StatusNotModified)
			return
		}
		w.Header().Set("Content-Type", "application/x-ndjson")
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(exportTimeout)) // not every writer has one
		for record, err := range export.Records {
			if err != nil {
				_ = s.problemFor(ctx, "export-catalog", err) // for its log line
				panic(http.ErrAbortHandler)                  // a part must not pass for the whole
			}
			if _, gone := w.Write(append(record, '\n')); gone != nil {
				return
			}
		}
	}}
}

// replyTagged is [reply] with an ETag made from the content, and 304 if the caller has it.
func replyTagged[T any](request Conditional, value T, err error) (*tagged[T], error) {
	if err != nil {
		return nil, err
	}
	hash := sha256.New()
	if err := writeJSON(hash, value); err != nil {
		return nil, err
	}
	out := &tagged[T]{Status: http.StatusOK, ETag: fmt.Sprintf(`"%x"`, hash.Sum(nil)[:16]), CacheControl: revalidate, Body: value}
	if request.holds(out.ETag) {
		out.Status = http.StatusNotModified
	}
	return out, nil
}

func (c Conditional) holds(etag string) bool {
	for held := range strings.SplitSeq(c.IfNoneMatch, ",") {
		if held = strings.TrimPrefix(strings.TrimSpace(held), "W/"); held == etag || held == "*" {
			return true
		}
	}
	return false
}

func showQuota(header http.Header, quota *control.Quota) {
	if quota != nil {
		header.Set("RateLimit-Limit", strconv.Itoa(quota.Limit))
		header.Set("RateLimit-Remaining", strconv.Itoa(quota.Remaining))
		header.Set("RateLimit-Reset", strconv.Itoa(int(quota.ResetsIn.Seconds())))
	}
}
