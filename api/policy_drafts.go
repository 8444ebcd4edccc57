package api

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/control/policies"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/policy"
)

// During is the query of a period. It is exported because huma skips unexported embedded fields.
type During struct {
	Since time.Time `query:"since" doc:"A week before until, if left out"`
	Until time.Time `query:"until" doc:"Now, if left out"`
}

type checkPolicy struct {
	PolicyOwner
	ContentType string `header:"Content-Type" hidden:"true"`
	RawBody     []byte
}

type replayPolicy struct {
	PolicyOwner
	ContentType string `header:"Content-Type" hidden:"true"`
	During
	RawBody []byte
}

type suggestPolicy struct {
	PolicyOwner
	During
}

type onPolicy[T any] struct {
	PolicyOwner
	Body T
}

type schemaText struct {
	ContentType string `header:"Content-Type" hidden:"true"`
	AllowOrigin string `header:"Access-Control-Allow-Origin" hidden:"true"`
	Body        []byte
}

// ruleSchema describes policies.RuleJSON, which may be a string, an object or an array.
type ruleSchema struct{}

func (ruleSchema) Schema(huma.Registry) *huma.Schema { return &huma.Schema{} }

// policyDraftRoutes change nothing, so a viewer may call them all.
func policyDraftRoutes(s *server, service *policies.Service, place policyPlace) {
	handle(s, place.route(route{
		id: "check-policy", method: http.MethodPost, path: "/check", role: model.Viewer, takes: asPolicy(), maxBody: policy.MaxSize,
		summary: "Check a draft of {whose} policy", about: "Its errors, warnings, diff and loosenings. A draft with errors gets 200 too.",
	}), func(ctx context.Context, c caller, in *checkPolicy) (*body[policies.PolicyPreview], error) {
		if err := checkPolicyType(in.ContentType); err != nil {
			return nil, err
		}
		return reply(service.Check(ctx, c.Actor, in.slug, in.RawBody))
	})

	handle(s, place.route(route{
		id: "draft-policy", method: http.MethodPost, path: "/draft", role: model.Viewer, maxBody: 4 * policy.MaxSize,
		summary: "Make a draft of {whose} policy from edits", about: "Comments and order are kept. Nothing is saved.",
	}), func(ctx context.Context, c caller, in *onPolicy[policies.DraftEdits]) (*body[policies.PolicyPreview], error) {
		return reply(service.Draft(ctx, c.Actor, in.slug, in.Body))
	})

	handle(s, place.route(route{
		id: "explain-call", method: http.MethodPost, path: "/explain", role: model.Viewer, maxBody: 4 * policy.MaxSize,
		summary: "Explain a call under {whose} policy", about: "The decision and each rule tried. Nothing is forwarded, counted or recorded.",
	}), func(ctx context.Context, c caller, in *onPolicy[policies.TrialCall]) (*body[policies.Explanation], error) {
		return reply(service.Explain(ctx, c.Actor, in.slug, in.Body))
	})

	handle(s, place.route(route{
		id: "replay-policy", method: http.MethodPost, path: "/replay", role: model.Viewer, takes: asPolicy(), maxBody: policy.MaxSize,
		summary: "Replay a draft of {whose} policy over recorded calls", about: "For a viewer, a call that depends on an argument's value is undecidable.",
	}), func(ctx context.Context, c caller, in *replayPolicy) (*body[policies.Replay], error) {
		if err := checkPolicyType(in.ContentType); err != nil {
			return nil, err
		}
		return reply(service.Replay(ctx, c.Actor, in.slug, in.RawBody, policies.Period(in.During)))
	})
}

// policyAidRoutes help to write a policy.
func policyAidRoutes(s *server, service *policies.Service) {
	handle(s, route{
		id: "get-policy-schema", method: http.MethodGet, path: "/policy.schema.json", role: anyone,
		tag: policyTag, summary: "Get the JSON Schema of policies", about: "For editors.",
	}, func(context.Context, caller, *nothing) (*schemaText, error) {
		return &schemaText{ContentType: "application/schema+json", AllowOrigin: "*", Body: []byte(policy.Schema)}, nil
	})

	handle(s, route{
		id: "get-policy-table", method: http.MethodGet, path: policyPath + "/tools", role: model.Viewer,
		tag: policyTag, summary: "See what the policy does to each tool",
	}, func(ctx context.Context, c caller, in *PolicyOwner) (*body[policies.PolicyTable], error) {
		return reply(service.Table(ctx, c.Actor, in.slug))
	})

	handle(s, route{
		id: "list-policy-templates", method: http.MethodGet, path: orgPath + "/policy/templates", role: model.Viewer,
		tag: policyTag, summary: "List starting points for the organisation's policy",
	}, func(context.Context, caller, *nothing) (*body[control.Page[policy.Template]], error) {
		return reply(control.Page[policy.Template]{Items: service.Templates()}, nil)
	})

	handle(s, route{
		id: "suggest-policy", method: http.MethodGet, path: policyPath + "/suggestion", role: model.Viewer,
		tag: policyTag, summary: "Suggest a policy from recorded calls", about: "Only the tools that were used, with limits above their peaks.",
	}, func(ctx context.Context, c caller, in *suggestPolicy) (*body[policies.Suggestion], error) {
		return reply(service.Suggest(ctx, c.Actor, in.slug, policies.Period(in.During)))
	})
}
