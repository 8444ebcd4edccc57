package api

import (
	"context"
	"net/http"
	"time"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
)

type searchCalls struct {
	Server  string    `query:"server"`
	Tool    string    `query:"tool"`
	Agent   string    `query:"agent"`
	Session string    `query:"session"`
	Outcome string    `query:"outcome" doc:"allowed, denied, rate_limited, pending_approval, unavailable or invalid"`
	Since   time.Time `query:"since" doc:"Calls at or after this time"`
	Until   time.Time `query:"until" doc:"Calls before this time"`
	Paging
}

func (s *server) auditRoutes() {
	const tag = "Audit"

	handle(s, route{
		id: "list-calls", method: http.MethodGet, path: orgPath + "/audit", role: model.Viewer,
		tag: tag, summary: "Search calls", about: "Newest first. Each filter matches exactly.",
	}, func(ctx context.Context, c caller, in *searchCalls) (*body[control.Page[model.CallRecord]], error) {
		return reply(s.control.Calls(ctx, c.Actor, model.CallFilter{
			Server: in.Server, Tool: in.Tool, Agent: in.Agent, Session: in.Session, Outcome: in.Outcome, Since: in.Since, Until: in.Until,
		}, control.PageRequest(in.Paging)))
	})

	handle(s, route{
		id: "get-call", method: http.MethodGet, path: orgPath + "/audit/{id}", role: model.Viewer,
		tag: tag, summary: "Get a call",
	}, func(ctx context.Context, c caller, in *byID) (*body[model.CallRecord], error) {
		return reply(s.control.Call(ctx, c.Actor, in.ID))
	})

	handleList(s, route{
		id: "list-changes", method: http.MethodGet, path: orgPath + "/audit/changes", role: model.Viewer,
		tag: tag, summary: "List changes", about: "Who changed what, newest first.",
	}, s.control.Changes)
}
