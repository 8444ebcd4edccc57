package api

import (
	"context"
	"net/http"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/control/policies"
	"github.com/toolgate/toolgate/internal/model"
)

type listVersions struct {
	Server string `path:"server"`
	Paging
}

type byVersion struct {
	Server  string `path:"server"`
	Version int    `path:"version"`
}

type diffPolicy struct {
	Server string `path:"server"`
	From   int    `query:"from" minimum:"1" doc:"The version before to, if left out"`
	To     int    `query:"to" minimum:"1" doc:"The version in force, if left out"`
}

type rollback struct {
	Version int `json:"version" minimum:"1"`
}

type rollBackPolicy struct {
	PolicyEdit
	Body rollback
}

type convertPolicy struct {
	PolicyEdit
}

func policyHistoryRoutes(s *server, service *policies.Service) {
	handle(s, route{
		id: "list-policy-versions", method: http.MethodGet, path: policyPath + "/versions", role: model.Viewer,
		tag: policyTag, summary: "List a policy's versions", about: "Newest first.",
	}, func(ctx context.Context, c caller, in *listVersions) (*body[control.Page[policies.PolicyRevision]], error) {
		return reply(service.History(ctx, c.Actor, in.Server, control.PageRequest(in.Paging)))
	})

	handle(s, route{
		id: "get-policy-version", method: http.MethodGet, path: policyPath + "/versions/{version}", role: model.Viewer,
		tag: policyTag, summary: "Get one version of a policy",
	}, func(ctx context.Context, c caller, in *byVersion) (*body[policies.PolicyRevision], error) {
		return reply(service.At(ctx, c.Actor, in.Server, in.Version))
	})

	handle(s, route{
		id: "diff-policy", method: http.MethodGet, path: policyPath + "/diff", role: model.Viewer,
		tag: policyTag, summary: "Compare two versions of a policy",
	}, func(ctx context.Context, c caller, in *diffPolicy) (*body[policies.PolicyDiff], error) {
		return reply(service.Diff(ctx, c.Actor, in.Server, in.From, in.To))
	})

	handle(s, route{
		id: "roll-back-policy", method: http.MethodPost, path: policyPath + "/rollback", role: model.Admin,
		tag: policyTag, summary: "Go back to an earlier version", about: "Its text is saved as a new version.",
	}, func(ctx context.Context, c caller, in *rollBackPolicy) (*policySaved, error) {
		return saved(service.RollBack(ctx, c.Actor, in.Server, in.Body.Version, in.expected()))
	})

	handle(s, route{
		id: "convert-policy", method: http.MethodPost, path: policyPath + "/convert", role: model.Admin,
		tag: policyTag, summary: "Convert a starting policy that names each tool",
		about: "It is replaced by that of a new server, with default: recommended. 409 if it has been edited.",
	}, func(ctx context.Context, c caller, in *convertPolicy) (*policySaved, error) {
		return saved(service.Convert(ctx, c.Actor, in.Server, in.expected()))
	})
}
