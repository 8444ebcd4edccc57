package web

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/a-h/templ"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/control/agents"
	"github.com/toolgate/toolgate/internal/control/auditlog"
	"github.com/toolgate/toolgate/internal/control/records"
	"github.com/toolgate/toolgate/internal/control/servers"
	"github.com/toolgate/toolgate/internal/control/toolsets"
	"github.com/toolgate/toolgate/internal/model"
)

const recentCallCount = 10

// activityHandlers serves the audit log.
type activityHandlers struct {
	layout   layout
	agents   *agents.Service
	auditlog *auditlog.Service
	records  *records.Service
	servers  *servers.Service
	toolsets *toolsets.Service
}

func (h activityHandlers) routes(mux router) {
	mux.get(model.MemberRole, orgPath+"/activity", h.activityPage)
	mux.get(model.MemberRole, orgPath+"/activity/export", h.exportCalls)
	mux.get(model.Viewer, orgPath+"/activity/changes", h.changeLogPage)
	mux.get(model.Viewer, orgPath+"/activity/changes/export", h.exportChanges)
	mux.get(model.MemberRole, orgPath+"/activity/{id}", h.callPage)
}

func callFilter(f form) (model.CallFilter, error) {
	since, sinceErr := f.dateTime("since")
	until, err := f.dateTime("until")
	filter := model.CallFilter{
		Server: f.text("server"), Tool: f.text("tool"), Agent: f.text("agent"), Person: f.text("person"), Session: f.text("session"),
		Outcome: f.text("outcome"), WouldBe: f.text("would_be"), Finding: f.text("finding"), Since: since, Until: until,
	}
	if err = cmp.Or(sinceErr, err); err != nil || f.text("period") == "" {
		return filter, err
	}
	last, err := f.period("")
	if start := time.Now().Add(-last.length); start.After(since) {
		filter.Since = start
	}
	return filter, err
}

func (h activityHandlers) activityPage(r *request) error {
	filter, err := callFilter(r.form)
	if err != nil {
		return err
	}
	calls, err := h.auditlog.Calls(r.ctx, r.actor, filter, r.form.page())
	if err != nil {
		return err
	}
	var servers []servers.Server
	var agents []string
	if !r.polling() && r.may(model.Viewer) {
		if servers, err = listAll(r, h.servers.List); err != nil {
			return err
		}
		all, err := listAll(r, h.agents.List)
		if err != nil {
			return err
		}
		agents = namesOf(all)
	}
	return h.layout.showLive(r, "Activity", callLog(r, calls, filter != model.CallFilter{}), func(log templ.Component) templ.Component {
		return activityView(r, slugsOf(servers), agents, log)
	})
}

func (h activityHandlers) callPage(r *request) error {
	call, err := h.auditlog.Call(r.ctx, r.actor, r.param("id"))
	if err != nil {
		return err
	}
	_, serverErr := h.servers.Get(r.ctx, r.actor, call.Server)
	_, toolErr := h.records.Tool(r.ctx, r.actor, call.Server, call.Tool)
	_, agentErr := h.agents.Get(r.ctx, r.actor, call.Agent)
	_, toolsetErr := h.toolsets.Get(r.ctx, r.actor, call.Toolset)
	links := callLinks{server: serverErr == nil, tool: serverErr == nil && toolErr == nil, agent: agentErr == nil, toolset: toolsetErr == nil}
	return h.layout.show(r, "Call", "Activity", callView(r, call, links))
}

// callLinks says which of a call's parties have a page. The log outlives them, and a tool may never have existed.
type callLinks struct {
	server, tool, agent, toolset bool
}

func (h activityHandlers) changeLogPage(r *request) error {
	changes, err := h.auditlog.Changes(r.ctx, r.actor, r.form.page())
	if err != nil {
		return err
	}
	return h.layout.show(r, "Changes", "Activity", changeLogView(r, changes))
}

func (h activityHandlers) exportCalls(r *request) error {
	filter, err := callFilter(r.form)
	if err != nil {
		return err
	}
	return r.download(func(ctx context.Context) (auditlog.Export, error) {
		return h.auditlog.ExportCalls(ctx, r.actor, filter, auditlog.ExportFormat(r.form.text("format")))
	})
}

func (h activityHandlers) exportChanges(r *request) error {
	return r.download(func(ctx context.Context) (auditlog.Export, error) {
		return h.auditlog.ExportChanges(ctx, r.actor, auditlog.ExportFormat(r.form.text("format")))
	})
}

// describeRoute says where a call went. One to a name that no member of a toolset has went to no server.
func describeRoute(call model.CallRecord) string {
	switch call.Toolset {
	case "":
		return call.Server
	case model.AllServers:
		return strings.TrimSpace(call.Server + " via the one URL")
	}
	return strings.TrimSpace(call.Server + " via " + call.Toolset)
}

// explainDecision says in a sentence what became of a call.
func explainDecision(call model.CallRecord) string {
	if call.WouldBe != "" {
		return "Shadow mode forwarded this call. Enforced, its outcome would have been: " + styleOf(call.WouldBe).label + "."
	}
	if call.Method == audit.StreamMethod {
		return "This is no call. It stands for one stream from the server."
	}
	if call.Server == "" && call.Outcome == "denied" {
		return "This call was denied before it was routed, and reached no server."
	}
	return map[string]string{
		"allowed":          "The policy allowed this call.",
		"denied":           "This call was denied, and never reached the server.",
		"rate_limited":     "A limit was spent, so this call never reached the server.",
		"pending_approval": "This call needed a person's approval, and was not forwarded.",
		"needs_connection": "The server takes each person's own credential, and this caller had none, so the call never reached it.",
		"unavailable":      "Toolgate could not keep its guarantees for this call, so it did not forward it.",
		"invalid":          "This request could not be read safely, and never reached the server.",
	}[call.Outcome]
}

var resultWords = map[string]string{
	"ok": "Succeeded", "tool_error": "Tool error", "input_required": "Asked for input", "error": "Failed",
	"interrupted": "No reply seen", "not_sent": "Never sent",
}

func describeResult(result *model.CallResult) string {
	if result == nil {
		return ""
	}
	return english.Sprintf("%s, %.0f ms", cmp.Or(resultWords[result.Status], result.Status), result.LatencyMS)
}
