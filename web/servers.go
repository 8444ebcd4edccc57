package web

import (
	"cmp"
	"strings"

	"github.com/a-h/templ"

	"github.com/toolgate/toolgate/internal/catalog"
	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/internal/upstream/discover"
)

const pickerSize = 6

func (s *server) serverRoutes() {
	s.get(model.Viewer, orgPath+"/servers", (*visit).serversPage)
	s.get(model.Admin, orgPath+"/add-server", (*visit).addServerPage)
	s.post(model.Admin, orgPath+"/servers", (*visit).registerServer)
	s.get(model.Viewer, serverPath+"/grades", (*visit).serverGrades)
	s.get(model.Viewer, serverPath+"/record", (*visit).recordPage)
	s.get(model.Viewer, serverPath+"/connect", (*visit).connectPage)
	s.get(model.Viewer, serverPath+"/settings", (*visit).serverSettingsPage)
	s.post(model.Admin, serverPath+"/connection", (*visit).updateConnection)
	s.post(model.Admin, serverPath+"/audit", (*visit).setAuditArguments)
	s.post(model.Admin, serverPath+"/switch-on", func(v *visit) error { return v.switchServer(true, "Calls are served again.") })
	s.post(model.Admin, serverPath+"/switch-off", func(v *visit) error { return v.switchServer(false, "Every call is refused from now on.") })
	s.post(model.Admin, serverPath+"/scan", (*visit).scanServer)
	s.post(model.Admin, serverPath+"/delete", (*visit).deleteServer)
}

func (v *visit) slug() string { return v.r.PathValue("server") }

// atServer returns a path within the server that the request names.
func (v *visit) atServer(segments ...string) string {
	return v.at(append([]string{"servers", v.slug()}, segments...)...)
}

func (v *visit) dossier() (control.Dossier, error) {
	return v.Control.Dossier(v.ctx, v.actor, v.slug())
}

func (v *visit) showTab(server control.Server, tabName string, content templ.Component) error {
	return v.show(server.Slug+" · "+tabName, "Servers", serverFrame(v, server, tabName, content))
}

func slugsOf(servers []control.Server) (slugs []string) {
	for _, server := range servers {
		slugs = append(slugs, server.Slug)
	}
	return slugs
}

func inShadow(server control.Server) bool { return server.Mode == policy.ModeShadow }

func scanFailed(server control.Server) bool { return server.Scan.Status == string(discover.Failed) }

func (v *visit) serversPage() error {
	servers, err := v.Control.Servers(v.ctx, v.actor, v.page())
	if err != nil {
		return err
	}
	return v.show("Servers", "Servers", serversView(v, servers))
}

// serverGrades is asked for row by row, since a grade takes all of a server's tools.
func (v *visit) serverGrades() error {
	record, err := v.Control.Record(v.ctx, v.actor, v.slug())
	if err != nil {
		return err
	}
	return v.send(bothGrades(record))
}

func (v *visit) recordPage() error {
	d, err := v.dossier()
	if err != nil {
		return err
	}
	return v.showTab(d.Server, "Record", recordTab(v, d))
}

func (v *visit) addServerPage() error {
	var picked catalog.Record
	var hits control.Page[control.CatalogHit]
	var err error
	if slug := v.text("from"); slug != "" {
		picked, err = v.Control.CatalogRecord(v.ctx, slug)
	}
	if err == nil && v.text("q") != "" {
		hits, err = v.Control.SearchOwnCatalog(v.ctx, v.actor, v.text("q"), control.PageRequest{Limit: pickerSize})
	}
	if err != nil {
		return err
	}
	return v.show("Add a server", "Servers", addServerView(v, picked, hits.Items))
}

func (v *visit) registerServer() error {
	headers, headersErr := v.headers()
	connection, err := v.connection()
	if err := cmp.Or(headersErr, err); err != nil {
		return err
	}
	server, err := v.Control.RegisterServer(v.ctx, v.actor, control.NewServer{
		Slug: v.text("slug"), URL: v.text("url"), Headers: headers, ConnectionUpdate: connection,
	})
	return v.done(err, withQuery(v.at("servers", server.Slug), "added", "1"), "")
}

// headers is nil if no row has a value.
func (v *visit) headers() (map[string]string, error) {
	var headers map[string]string
	names := v.list("headers")
	for i, value := range v.list("header_values") {
		if value = strings.TrimSpace(value); value == "" {
			continue
		}
		if i >= len(names) || strings.TrimSpace(names[i]) == "" {
			return nil, invalid("headers", "each value needs a header's name")
		}
		name := strings.TrimSpace(names[i])
		if _, repeated := headers[name]; repeated {
			return nil, invalid("headers", name+" is given twice")
		}
		if headers == nil {
			headers = map[string]string{}
		}
		headers[name] = value
	}
	return headers, nil
}

func (v *visit) connection() (control.ConnectionUpdate, error) {
	connect, connectErr := v.number("connect_timeout")
	call, err := v.number("call_timeout")
	return control.ConnectionUpdate{CACertificate: new(v.lines("ca_certificate")), ConnectTimeout: connect, CallTimeout: call}, cmp.Or(connectErr, err)
}

func (v *visit) serverSettingsPage() error {
	server, err := v.Control.Server(v.ctx, v.actor, v.slug())
	if err != nil {
		return err
	}
	return v.showTab(server, "Settings", serverSettingsTab(v, server))
}

func (v *visit) updateConnection() error {
	headers, headersErr := v.headers()
	connection, err := v.connection()
	if err := cmp.Or(headersErr, err); err != nil {
		return err
	}
	if headers == nil && v.raw("forget_headers") != "" {
		headers = map[string]string{}
	}
	server, err := v.Control.UpdateServer(v.ctx, v.actor, v.slug(), control.ServerUpdate{URL: new(v.text("url")), Headers: headers, ConnectionUpdate: connection})
	return v.done(err, v.atServer("settings"), "Saved. "+scanNotice(server))
}

// scanNotice is empty for a failure, which stands at the top of the page with its cause.
func scanNotice(server control.Server) string {
	if server.Scan.Status != string(discover.OK) {
		return ""
	}
	return "The scan found " + counted(server.Scan.Tools, "tool") + "."
}

func (v *visit) setAuditArguments() error {
	_, err := v.Control.UpdateServer(v.ctx, v.actor, v.slug(), control.ServerUpdate{AuditArguments: new(model.ArgumentMode(v.text("audit_arguments")))})
	return v.done(err, v.atServer("settings"), "Saved.")
}

func (v *visit) switchServer(on bool, notice string) error {
	_, err := v.Control.UpdateServer(v.ctx, v.actor, v.slug(), control.ServerUpdate{Enabled: &on})
	return v.done(err, v.atServer("settings"), notice)
}

func (v *visit) scanServer() error {
	server, err := v.Control.ScanServer(v.ctx, v.actor, v.slug())
	if server.Scan.Changed > 0 {
		return v.done(err, v.atServer("changes"), "")
	}
	return v.done(err, v.atServer(), scanNotice(server))
}

func (v *visit) deleteServer() error {
	if err := v.confirmed(v.slug()); err != nil {
		return err
	}
	return v.done(v.Control.DeleteServer(v.ctx, v.actor, v.slug()), v.at("servers"), v.slug()+" is deleted.")
}
