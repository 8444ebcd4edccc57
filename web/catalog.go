package web

import (
	"context"
	"io"
	"net/url"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/catalog"
	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/control/accounts"
	"github.com/toolgate/toolgate/internal/control/auditlog"
	controlcatalog "github.com/toolgate/toolgate/internal/control/catalog"
	"github.com/toolgate/toolgate/internal/control/records"
	"github.com/toolgate/toolgate/internal/risk"
)

// catalogHandlers serves the public catalogue.
type catalogHandlers struct {
	layout   layout
	accounts *accounts.Service
	auth     *control.Authenticator
	catalog  *controlcatalog.Service
}

func (h catalogHandlers) routes(mux router) {
	mux.get(anyone, "/catalog", h.catalogPage)
	mux.get(anyone, "/catalog/servers/{slug}", h.catalogRecordPage)
	mux.get(anyone, "/catalog/servers/{slug}/tool", h.catalogToolPage)
	mux.get(anyAccount, classifyPath, func(r *request) error { return h.layout.show(r, "Classify tools", "", classifyView()) })
	mux.post(anyAccount, classifyPath, h.classify)
	mux.get(anyAccount, "/catalog/export", h.exportCatalog)
}

func catalogURL(slug string) string { return "/catalog/servers/" + url.PathEscape(slug) }

func (h catalogHandlers) catalogReader(r *request) (control.CatalogReader, error) {
	if !r.loggedIn {
		return control.CatalogReader{}, h.auth.AdmitVisitor(r.address())
	}
	return h.auth.EnterCatalog(r.ctx, r.cookie(loginCookie))
}

func (h catalogHandlers) catalogRecord(r *request) (catalog.Record, error) {
	if _, err := h.catalogReader(r); err != nil {
		return catalog.Record{}, err
	}
	return h.catalog.Record(r.ctx, r.param("slug"))
}

func (h catalogHandlers) catalogPage(r *request) error {
	reader, err := h.catalogReader(r)
	if err != nil {
		return err
	}
	hits, err := h.catalog.Search(r.ctx, reader, r.form.text("q"), r.form.page())
	if err != nil {
		return err
	}
	return h.layout.show(r, "Catalogue", "", catalogView(r, hits))
}

func (h catalogHandlers) catalogRecordPage(r *request) error {
	record, err := h.catalogRecord(r)
	if err != nil {
		return err
	}
	var account accounts.Account
	if r.loggedIn {
		if account, err = h.accounts.Get(r.ctx, r.actor.Principal); err != nil {
			return err
		}
	}
	return h.layout.show(r, record.Name, "", catalogRecordView(record, account.Organizations))
}

func (h catalogHandlers) catalogToolPage(r *request) error {
	record, err := h.catalogRecord(r)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(record.Tools, func(tool risk.Tool) bool { return tool.Name == r.form.raw("name") })
	if i < 0 {
		return noSuchPage(r)
	}
	return h.layout.show(r, record.Tools[i].Name+" · "+record.Name, "", catalogToolView(record, record.Tools[i]))
}

// classify takes a tools/list reply, its result, or only the array.
func (h catalogHandlers) classify(r *request) error {
	classified, err := records.Classify(jsontext.Value(r.form.text("tools")))
	if err != nil {
		return err
	}
	var tools []risk.Tool
	for _, tool := range classified.Items {
		tools = append(tools, tool.Tool)
	}
	return r.send(classifiedTools(tools, classified.Incomplete))
}

func (h catalogHandlers) exportCatalog(r *request) error {
	reader, err := h.catalogReader(r)
	if err != nil {
		return err
	}
	return r.download(func(ctx context.Context) (auditlog.Export, error) {
		export, err := h.catalog.Export(ctx, reader)
		return auditlog.Export{ContentType: "application/x-ndjson", Filename: "catalogue.ndjson", Write: func(w io.Writer) error {
			for record, err := range export.Records {
				if err == nil {
					_, err = w.Write(append(record, '\n'))
				}
				if err != nil {
					return err
				}
			}
			return nil
		}}, err
	})
}
