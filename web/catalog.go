package web

import (
	"context"
	"io"
	"net/url"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/catalog"
	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/risk"
	"github.com/toolgate/toolgate/internal/wire"
)

func (s *server) catalogRoutes() {
	s.get(anyone, "/catalog", (*visit).catalogPage)
	s.get(anyone, "/catalog/servers/{slug}", (*visit).catalogRecordPage)
	s.get(anyone, "/catalog/servers/{slug}/tool", (*visit).catalogToolPage)
	s.get(anyAccount, "/catalog/classify", func(v *visit) error { return v.show("Classify tools", "", classifyView()) })
	s.post(anyAccount, "/catalog/classify", (*visit).classify)
	s.get(anyAccount, "/catalog/export", (*visit).exportCatalog)
}

func catalogURL(slug string) string { return "/catalog/servers/" + url.PathEscape(slug) }

func (v *visit) catalogReader() (control.CatalogReader, error) {
	if !v.loggedIn {
		return control.CatalogReader{}, v.Control.AdmitVisitor(v.address())
	}
	return v.Control.EnterCatalog(v.ctx, v.cookie(loginCookie))
}

func (v *visit) catalogRecord() (catalog.Record, error) {
	if _, err := v.catalogReader(); err != nil {
		return catalog.Record{}, err
	}
	return v.Control.CatalogRecord(v.ctx, v.r.PathValue("slug"))
}

func (v *visit) catalogPage() error {
	reader, err := v.catalogReader()
	if err != nil {
		return err
	}
	hits, err := v.Control.SearchCatalog(v.ctx, reader, v.text("q"), v.page())
	if err != nil {
		return err
	}
	return v.show("Catalogue", "", catalogView(v, hits))
}

func (v *visit) catalogRecordPage() error {
	record, err := v.catalogRecord()
	if err != nil {
		return err
	}
	var account control.Account
	if v.loggedIn {
		if account, err = v.Control.Account(v.ctx, v.actor.Principal); err != nil {
			return err
		}
	}
	return v.show(record.Name, "", catalogRecordView(record, account.Organizations))
}

func (v *visit) catalogToolPage() error {
	record, err := v.catalogRecord()
	if err != nil {
		return err
	}
	i := slices.IndexFunc(record.Tools, func(tool risk.Tool) bool { return tool.Name == v.raw("name") })
	if i < 0 {
		return v.noSuchPage()
	}
	return v.show(record.Tools[i].Name+" · "+record.Name, "", catalogToolView(record, record.Tools[i]))
}

// classify takes a tools/list reply, its result, or only the array.
func (v *visit) classify() error {
	definitions := jsontext.Value(v.text("tools"))
	for _, wrapper := range []string{"result", "tools"} {
		if object, err := wire.ParseObject(definitions); err == nil && len(object.Get(wrapper)) > 0 {
			definitions = object.Get(wrapper)
		}
	}
	classified, err := control.Classify(definitions)
	if err != nil {
		return err
	}
	var tools []risk.Tool
	for _, tool := range classified.Items {
		tools = append(tools, tool.Tool)
	}
	return v.send(classifiedTools(tools))
}

func (v *visit) exportCatalog() error {
	reader, err := v.catalogReader()
	if err != nil {
		return err
	}
	return v.download(func(ctx context.Context) (control.Export, error) {
		export, err := v.Control.ExportCatalog(ctx, reader)
		return control.Export{ContentType: "application/x-ndjson", Filename: "catalogue.ndjson", Write: func(w io.Writer) error {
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
