package web

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/a-h/templ"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
)

const (
	recentCallCount = 10
	exportTimeout   = time.Hour
)

func (s *server) activityRoutes() {
	s.get(model.Viewer, orgPath+"/activity", (*visit).activityPage)
	s.get(model.Viewer, orgPath+"/activity/export", (*visit).exportCalls)
	s.get(model.Viewer, orgPath+"/activity/changes", (*visit).changeLogPage)
	s.get(model.Viewer, orgPath+"/activity/changes/export", (*visit).exportChanges)
	s.get(model.Viewer, orgPath+"/activity/{id}", (*visit).callPage)
}

func (v *visit) callFilter() (model.CallFilter, error) {
	since, sinceErr := v.moment("since")
	until, err := v.moment("until")
	filter := model.CallFilter{
		Server: v.text("server"), Tool: v.text("tool"), Agent: v.text("agent"), Session: v.text("session"),
		Outcome: v.text("outcome"), WouldBe: v.text("would_be"), Since: since, Until: until,
	}
	if err = cmp.Or(sinceErr, err); err != nil || v.text("period") == "" {
		return filter, err
	}
	last, err := v.period("")
	if start := time.Now().Add(-last.length); start.After(since) {
		filter.Since = start
	}
	return filter, err
}

func (v *visit) activityPage() error {
	filter, err := v.callFilter()
	if err != nil {
		return err
	}
	calls, err := v.Control.Calls(v.ctx, v.actor, filter, v.page())
	if err != nil {
		return err
	}
	var servers []control.Server
	var agents []string
	if !v.polling() {
		if servers, err = everything(v, v.Control.Servers); err != nil {
			return err
		}
		all, err := everything(v, v.Control.Agents)
		if err != nil {
			return err
		}
		for _, agent := range all {
			agents = append(agents, agent.Name)
		}
	}
	return v.showLive("Activity", callLog(v, calls, filter != model.CallFilter{}), func(log templ.Component) templ.Component {
		return activityView(v, slugsOf(servers), agents, log)
	})
}

func (v *visit) recentCalls(filter model.CallFilter) ([]model.CallRecord, error) {
	calls, err := v.Control.Calls(v.ctx, v.actor, filter, control.PageRequest{Limit: recentCallCount})
	return calls.Items, err
}

func (v *visit) callPage() error {
	call, err := v.Control.Call(v.ctx, v.actor, v.r.PathValue("id"))
	if err != nil {
		return err
	}
	_, serverErr := v.Control.Server(v.ctx, v.actor, call.Server)
	_, toolErr := v.Control.Tool(v.ctx, v.actor, call.Server, call.Tool)
	_, agentErr := v.Control.Agent(v.ctx, v.actor, call.Agent)
	return v.show("Call", "Activity", callView(v, call, callLinks{server: serverErr == nil, tool: toolErr == nil, agent: agentErr == nil}))
}

// callLinks says which of a call's parties have a page. The log outlives them, and a tool may never have existed.
type callLinks struct {
	server, tool, agent bool
}

func (v *visit) changeLogPage() error {
	changes, err := v.Control.Changes(v.ctx, v.actor, v.page())
	if err != nil {
		return err
	}
	return v.show("Changes", "Activity", changeLogView(v, changes))
}

func (v *visit) exportCalls() error {
	filter, err := v.callFilter()
	if err != nil {
		return err
	}
	return v.download(func(ctx context.Context) (control.Export, error) {
		return v.Control.ExportCalls(ctx, v.actor, filter, control.ExportFormat(v.text("format")))
	})
}

func (v *visit) exportChanges() error {
	return v.download(func(ctx context.Context) (control.Export, error) {
		return v.Control.ExportChanges(ctx, v.actor, control.ExportFormat(v.text("format")))
	})
}

// download streams an export, which may take longer than a page.
func (v *visit) download(prepare func(context.Context) (control.Export, error)) error {
	ctx, cancel := context.WithTimeout(v.r.Context(), exportTimeout)
	defer cancel()
	export, err := prepare(ctx)
	if err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", export.ContentType)
	v.w.Header().Set("Content-Disposition", `attachment; filename="`+export.Filename+`"`)
	_ = http.NewResponseController(v.w).SetWriteDeadline(time.Now().Add(exportTimeout)) // not every writer has one
	if err := export.Write(v.w); err != nil {
		v.logFault(err)
		panic(http.ErrAbortHandler) // a part must not pass for the whole
	}
	return nil
}

// explainDecision says in a sentence what became of a call.
func explainDecision(call model.CallRecord) string {
	if call.WouldBe != "" {
		return "Shadow mode forwarded this call. Enforced, its outcome would have been: " + lookOf(call.WouldBe).label + "."
	}
	return map[string]string{
		"allowed":          "The policy allowed this call.",
		"denied":           "This call was denied, and never reached the server.",
		"rate_limited":     "A limit was spent, so this call never reached the server.",
		"pending_approval": "This call needed a person's approval, and was not forwarded.",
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
