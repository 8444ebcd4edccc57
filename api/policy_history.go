package api

import (
	"context"
	"net/http"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/control/policies"
	"github.com/toolgate/toolgate/internal/model"
)

type listVersions struct {
	PolicyOwner
	Paging
}

type byVersion struct {
	PolicyOwner
	Version int `path:"version"`
}

type diffPolicy struct {
	PolicyOwner
	From int `query:"from" minimum:"1" doc:"The version before to, if left out"`
	To   int `query:"to" minimum:"1" doc:"The version in force, if left out"`
}

type rollback struct {
	Version int `json:"version" minimum:"1"`
}

type rollBackPolicy struct {
	PolicyEdit
	Body rollback
}

func policyHistoryRoutes(s *server, service *policies.Service, place policyPlace) {
	handle(s, place.route(route{
		id: "list-policy-versions", method: http.MethodGet, path: "/versions", role: model.Viewer,
		summary: "List the versions of {whose} policy", about: "Newest first.",
	}), func(ctx context.Context, c caller, in *listVersions) (*body[control.Page[policies.PolicyRevision]], error) {
		return reply(service.History(ctx, c.Actor, in.slug, control.PageRequest(in.Paging)))
	})

	handle(s, place.route(route{
		id: "get-policy-version", method: http.MethodGet, path: "/versions/{version}", role: model.Viewer,
		summary: "Get one version of {whose} policy",
	}), func(ctx context.Context, c caller, in *byVersion) (*body[policies.PolicyRevision], error) {
		return reply(service.At(ctx, c.Actor, in.slug, in.Version))
	})

	handle(s, place.route(route{
		id: "diff-policy", method: http.MethodGet, path: "/diff", role: model.Viewer,
		summary: "Compare two versions of {whose} policy",
	}), func(ctx context.Context, c caller, in *diffPolicy) (*body[policies.PolicyDiff], error) {
		return reply(service.Diff(ctx, c.Actor, in.slug, in.From, in.To))
	})

	handle(s, place.route(route{
		id: "roll-back-policy", method: http.MethodPost, path: "/rollback", role: model.Admin,
		summary: "Go back to an earlier version of {whose} policy", about: "Its text is saved as a new version.",
	}), func(ctx context.Context, c caller, in *rollBackPolicy) (*policySaved, error) {
		return saved(service.RollBack(ctx, c.Actor, in.slug, in.Body.Version, in.expected()))
	})
}
