package api

import (
	"context"
	"net/http"
	"reflect"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/control/records"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/upstream/discover"
)

const (
	classifyPath     = "/classify"
	maxClassifyBytes = 16 << 20
)

type listTools struct {
	Server string `path:"server"`
	Paging
}

type byTool struct {
	Server string `path:"server"`
	Tool   string `path:"tool"`
}

type overrideTool struct {
	Server string `path:"server"`
	Tool   string `path:"tool"`
	Body   records.ToolOverride
}

type shownTools struct {
	Tools []records.ShownTool `json:"tools"`
}

type acceptTools struct {
	Server string `path:"server"`
	Body   shownTools
}

type toolsToClassify struct {
	_     struct{}         `additionalProperties:"true"`
	Tools []jsontext.Value `json:"tools" doc:"As in a tools/list result"`
}

// classifyTools is read raw, since a real list holds more values than any other body may.
type classifyTools struct {
	RawBody []byte
}

func recordRoutes(s *server, service *records.Service) {
	const tag = "Records"

	handle(s, route{
		id: "get-record", method: http.MethodGet, path: serverPath + "/record", role: model.Viewer,
		tag: tag, summary: "Get a server's record",
	}, func(ctx context.Context, c caller, in *byServer) (*body[records.Record], error) {
		return reply(service.Get(ctx, c.Actor, in.Server))
	})

	handle(s, route{
		id: "list-tools", method: http.MethodGet, path: serverPath + "/tools", role: model.Viewer,
		tag: tag, summary: "List a server's tools", about: "One that is new or changed comes with its diff.",
	}, func(ctx context.Context, c caller, in *listTools) (*body[control.Page[records.Tool]], error) {
		return reply(service.Tools(ctx, c.Actor, in.Server, control.PageRequest(in.Paging)))
	})

	handle(s, route{
		id: "get-tool", method: http.MethodGet, path: serverPath + "/tools/{tool}", role: model.Viewer,
		tag: tag, summary: "Get a tool's record",
	}, func(ctx context.Context, c caller, in *byTool) (*body[records.Tool], error) {
		return reply(service.Tool(ctx, c.Actor, in.Server, in.Tool))
	})

	handle(s, route{
		id: "accept-tools", method: http.MethodPost, path: serverPath + "/accept", role: model.Admin,
		tag: tag, summary: "Accept new and changed tools", about: "409 if one of them has changed again.",
	}, func(ctx context.Context, c caller, in *acceptTools) (*nothing, error) {
		return done(service.AcceptTools(ctx, c.Actor, in.Server, in.Body.Tools))
	})

	handle(s, route{
		id: "put-override", method: http.MethodPut, path: serverPath + "/overrides/{tool}", role: model.Admin,
		tag: tag, summary: "Override a tool's class",
		about: "Grades, rules by category and default: recommended follow it; a rule under the tool's name stays. " +
			"One that lowers the class is set aside if the definition changes or has a poisoning warning.",
	}, func(ctx context.Context, c caller, in *overrideTool) (*nothing, error) {
		return done(service.OverrideTool(ctx, c.Actor, in.Server, in.Tool, &in.Body))
	})

	handle(s, route{
		id: "delete-override", method: http.MethodDelete, path: serverPath + "/overrides/{tool}", role: model.Admin,
		tag: tag, summary: "Remove an override",
	}, func(ctx context.Context, c caller, in *byTool) (*nothing, error) {
		return done(service.OverrideTool(ctx, c.Actor, in.Server, in.Tool, nil))
	})

	asToolList := map[string]*huma.MediaType{
		jsonType: {Schema: s.huma.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[toolsToClassify](), true, "")},
	}
	handle(s, route{
		id: "classify", method: http.MethodPost, path: classifyPath, role: anyAccount, catalog: true, maxBody: maxClassifyBytes, takes: asToolList,
		tag: tag, summary: "Classify tools", about: "Takes a tools/list result, and stores nothing.",
	}, func(_ context.Context, _ caller, in *classifyTools) (*body[records.Classified], error) {
		if err := discover.CheckJSON(in.RawBody); err != nil {
			return nil, control.RefuseField(codeMalformed, "body", "is not valid JSON: "+err.Error())
		}
		return reply(records.Classify(in.RawBody))
	})
}
