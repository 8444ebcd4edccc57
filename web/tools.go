package web

import (
	"cmp"
	"slices"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/risk"
)

func (s *server) toolRoutes() {
	s.get(model.Viewer, serverPath, (*visit).toolsPage)
	s.post(model.Admin, serverPath+"/rules", (*visit).reviewRules)
	s.get(model.Viewer, serverPath+"/tool", (*visit).toolPage)
	s.post(model.Admin, serverPath+"/tool/override", (*visit).overrideTool)
	s.post(model.Admin, serverPath+"/tool/restore", func(v *visit) error { return v.classTool(nil) })
	s.get(model.Viewer, serverPath+"/changes", (*visit).changedToolsPage)
	s.post(model.Admin, serverPath+"/changes", (*visit).acceptTools)
}

// toolURL has the name in its query, since a name may be anything, even "..".
func (v *visit) toolURL(server, tool string) string {
	return withQuery(v.at("servers", server, "tool"), "name", tool)
}

func (v *visit) toolsPage() error {
	d, dossierErr := v.dossier()
	table, err := v.Control.PolicyTable(v.ctx, v.actor, v.slug())
	if err := cmp.Or(dossierErr, err); err != nil {
		return err
	}
	records := make(map[string]risk.Tool, len(d.Tools))
	for _, tool := range d.Tools {
		records[tool.Name] = tool.Tool
	}
	rows := make([]ruleRow, len(table.Tools))
	for i, tool := range table.Tools {
		rows[i] = newRuleRow(tool, records[tool.Name])
	}
	return v.showTab(d.Server, "Tools", toolsTab(v, d, table.Version, rows))
}

func (v *visit) toolPage() error {
	server, serverErr := v.Control.Server(v.ctx, v.actor, v.slug())
	tool, toolErr := v.Control.Tool(v.ctx, v.actor, v.slug(), v.raw("name"))
	calls, err := v.recentCalls(model.CallFilter{Server: v.slug(), Tool: v.raw("name")})
	if err := cmp.Or(serverErr, toolErr, err); err != nil {
		return err
	}
	return v.show(tool.Name, "Servers", toolView(v, server, tool, calls))
}

func (v *visit) overrideTool() error {
	return v.classTool(&control.ToolOverride{Category: risk.Category(v.text("category")), Severity: risk.Severity(v.text("severity")), Note: v.text("note")})
}

func (v *visit) classTool(ruling *control.ToolOverride) error {
	name := v.raw("name")
	return v.done(v.Control.OverrideTool(v.ctx, v.actor, v.slug(), name, ruling), v.toolURL(v.slug(), name), "Saved.")
}

func (v *visit) changedToolsPage() error {
	d, err := v.dossier()
	if err != nil {
		return err
	}
	changed := slices.DeleteFunc(d.Tools, func(tool control.Tool) bool { return tool.Status == model.Accepted })
	return v.showTab(d.Server, "Changes", changedToolsTab(v, changed))
}

func (v *visit) acceptTools() error {
	var shown []control.ShownTool
	err := v.eachRow([]string{"tool", "hash"}, func(row []string) error {
		shown = append(shown, control.ShownTool{Name: row[0], Hash: row[1]})
		return nil
	})
	if err == nil {
		err = v.Control.AcceptTools(v.ctx, v.actor, v.slug(), shown)
	}
	return v.done(err, v.atServer("changes"), counted(len(shown), "tool")+" accepted.")
}
