package telemetry

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/wire"
)

// Spans follow OpenTelemetry's semantic conventions for MCP. Toolgate is a server to the agent and a client to the server, so a call has one of each.

var w3c propagation.TraceContext

// TraceContext returns the traceparent and tracestate that make the server's spans children of ours, or nil if we make none.
func (r Report) TraceContext() map[string]string {
	if r.client == nil {
		return nil
	}
	fields := propagation.MapCarrier{}
	w3c.Inject(trace.ContextWithSpan(context.Background(), r.client), fields)
	return fields
}

// startServerSpan prefers the message's own context as its parent, and then only links that of the HTTP request.
func (c *Calls) startServerSpan(ctx context.Context, r Report) trace.Span {
	meta, fields := r.Params.Child("_meta"), propagation.MapCarrier{}
	for _, name := range w3c.Fields() {
		fields[name], _ = meta.Text(name)
	}
	ofRequest := w3c.Extract(ctx, propagation.HeaderCarrier(r.Header))
	parent := w3c.Extract(ofRequest, fields)

	name, attributes := r.operation()
	_, span := c.tracer.Start(parent, name, trace.WithSpanKind(trace.SpanKindServer), trace.WithTimestamp(cmp.Or(r.Received, time.Now())),
		trace.WithAttributes(attributes...), trace.WithAttributes(
			attribute.String("toolgate.call_id", r.Call.ID.String()),
			attribute.String("toolgate.org", r.Org),
			attribute.String("toolgate.server", r.Call.Server),
			attribute.String("toolgate.agent", r.Call.Agent),
			attribute.String("toolgate.outcome", string(r.Call.Outcome)),
			attribute.String("toolgate.rule", r.Call.Rule),
		))
	if link := trace.LinkFromContext(ofRequest); !link.SpanContext.Equal(trace.SpanContextFromContext(parent)) {
		span.AddLink(link)
	}
	return span
}

func (c *Calls) startClientSpan(ctx context.Context, r Report) trace.Span {
	name, attributes := r.operation()
	_, span := c.tracer.Start(trace.ContextWithSpan(ctx, r.server), name, trace.WithSpanKind(trace.SpanKindClient), trace.WithAttributes(attributes...))
	return span
}

func (c *Calls) endSpans(ctx context.Context, r Report) {
	if r.server == nil {
		r.server = c.startServerSpan(ctx, r)
	}
	if r.Call.Outcome == audit.Unavailable {
		fail(r.server, string(r.Call.Outcome))
	}
	if r.client != nil {
		r.client.SetAttributes(attribute.String("toolgate.status", string(r.Status)))
		if r.Status != audit.Succeeded && r.Status != audit.InputRequired && r.Status != audit.TaskStarted {
			fail(r.client, string(r.Status))
			fail(r.server, string(r.Status))
		}
		r.client.End()
	}
	r.server.End()
}

func fail(span trace.Span, kind string) {
	span.SetAttributes(attribute.String("error.type", kind))
	span.SetStatus(codes.Error, kind)
}

// operation returns what a call's two spans share. It leaves out a resource's URI, which is as private as arguments are.
func (r Report) operation() (name string, _ []attribute.KeyValue) {
	var prompt, genAIOperation string
	switch r.Call.Method {
	case wire.MethodToolsCall:
		genAIOperation = "execute_tool"
	case wire.MethodPromptsGet:
		prompt, _ = r.Params.Text("name")
	}
	short := func(text string) string { return fmt.Sprintf("%.128s", text) }
	name = cmp.Or(strings.TrimSpace(r.Call.Method+" "+r.Call.Tool+short(prompt)), "invalid request")
	return name, slices.DeleteFunc([]attribute.KeyValue{
		attribute.String("mcp.method.name", r.Call.Method),
		attribute.String("mcp.protocol.version", short(r.Header.Get(wire.HeaderVersion))),
		attribute.String("mcp.session.id", r.Call.Session),
		attribute.String("jsonrpc.request.id", short(strings.Trim(string(r.RequestID), `"`))),
		attribute.String("gen_ai.operation.name", genAIOperation),
		attribute.String("gen_ai.tool.name", r.Call.Tool),
		attribute.String("gen_ai.prompt.name", short(prompt)),
	}, func(a attribute.KeyValue) bool { return a.Value.AsString() == "" })
}
