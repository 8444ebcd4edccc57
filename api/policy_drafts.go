package api

import (
	"context"
	"net/http"
	"reflect"
	"time"

	"github.com/danielgtaylor/huma/v2"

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
	Server      string `path:"server"`
	ContentType string `header:"Content-Type" hidden:"true"`
	RawBody     []byte
}

type replayPolicy struct {
	Server      string `path:"server"`
	ContentType string `header:"Content-Type" hidden:"true"`
	During
	RawBody []byte
}

type suggestPolicy struct {
	Server string `path:"server"`
	During
}

type onServer[T any] struct {
	Server string `path:"server"`
	Body   T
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
func policyDraftRoutes(s *server, service *policies.Service) {
	s.huma.OpenAPI().Components.Schemas.RegisterTypeAlias(reflect.TypeFor[policies.RuleJSON](), reflect.TypeFor[ruleSchema]())

	handle(s, route{
		id: "get-policy-schema", method: http.MethodGet, path: "/policy.schema.json", role: anyone,
		tag: policyTag, summary: "Get the JSON Schema of policies", about: "For editors.",
	}, func(context.Context, caller, *nothing) (*schemaText, error) {
		return &schemaText{ContentType: "application/schema+json", AllowOrigin: "*", Body: []byte(policy.Schema)}, nil
	})

	handle(s, route{
		id: "get-policy-table", method: http.MethodGet, path: policyPath + "/tools", role: model.Viewer,
		tag: policyTag, summary: "See what the policy does to each tool",
	}, func(ctx context.Context, c caller, in *byServer) (*body[policies.PolicyTable], error) {
		return reply(service.Table(ctx, c.Actor, in.Server))
	})

	handle(s, route{
		id: "check-policy", method: http.MethodPost, path: policyPath + "/check", role: model.Viewer, takes: asPolicy(), maxBody: policy.MaxSize,
		tag: policyTag, summary: "Check a draft", about: "Its errors, warnings, diff and loosenings. A draft with errors gets 200 too.",
	}, func(ctx context.Context, c caller, in *checkPolicy) (*body[policies.PolicyPreview], error) {
		if err := checkPolicyType(in.ContentType); err != nil {
			return nil, err
		}
		return reply(service.Check(ctx, c.Actor, in.Server, in.RawBody))
	})

	handle(s, route{
		id: "draft-policy", method: http.MethodPost, path: policyPath + "/draft", role: model.Viewer, maxBody: 4 * policy.MaxSize,
		tag: policyTag, summary: "Make a draft from edits", about: "Comments and order are kept. Nothing is saved.",
	}, func(ctx context.Context, c caller, in *onServer[policies.DraftEdits]) (*body[policies.PolicyPreview], error) {
		return reply(service.Draft(ctx, c.Actor, in.Server, in.Body))
	})

	handle(s, route{
		id: "explain-call", method: http.MethodPost, path: policyPath + "/explain", role: model.Viewer, maxBody: 4 * policy.MaxSize,
		tag: policyTag, summary: "Explain a call", about: "The decision and each rule tried. Nothing is forwarded, counted or recorded.",
	}, func(ctx context.Context, c caller, in *onServer[policies.TrialCall]) (*body[policies.Explanation], error) {
		return reply(service.Explain(ctx, c.Actor, in.Server, in.Body))
	})

	handle(s, route{
		id: "replay-policy", method: http.MethodPost, path: policyPath + "/replay", role: model.Viewer, takes: asPolicy(), maxBody: policy.MaxSize,
		tag: policyTag, summary: "Replay a draft over recorded calls", about: "For a viewer, a call that depends on an argument's value is undecidable.",
	}, func(ctx context.Context, c caller, in *replayPolicy) (*body[policies.Replay], error) {
		if err := checkPolicyType(in.ContentType); err != nil {
			return nil, err
		}
		return reply(service.Replay(ctx, c.Actor, in.Server, in.RawBody, policies.Period(in.During)))
	})

	handle(s, route{
		id: "suggest-policy", method: http.MethodGet, path: policyPath + "/suggestion", role: model.Viewer,
		tag: policyTag, summary: "Suggest a policy from recorded calls", about: "Only the tools that were used, with limits above their peaks.",
	}, func(ctx context.Context, c caller, in *suggestPolicy) (*body[policies.Suggestion], error) {
		return reply(service.Suggest(ctx, c.Actor, in.Server, policies.Period(in.During)))
	})
}
