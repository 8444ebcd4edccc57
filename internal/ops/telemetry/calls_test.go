package telemetry

import (
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/audit"
)

var (
	quiet     = slog.New(slog.DiscardHandler)
	forwarded = Report{Call: &audit.Call{Outcome: audit.Allowed}, Received: time.Now(), Forwarded: time.Now(), Status: audit.Succeeded}
)

func TestWithoutAnEndpointACallAllocatesNothing(t *testing.T) {
	t.Setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "")
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", "")
	tracer, flush, err := StartTracing(t.Context(), quiet)
	require.NoError(t, err)
	defer flush()
	calls := NewCalls(NewMetrics(), tracer, quiet)
	assert.Zero(t, testing.AllocsPerRun(100, func() { calls.Observe(t.Context(), forwarded) }))
}

func TestAnEndpointMustBeAURL(t *testing.T) {
	t.Setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "collector:4318")
	_, _, err := StartTracing(t.Context(), quiet)
	assert.ErrorContains(t, err, "must be the URL")
}

func BenchmarkObserve(b *testing.B) {
	calls := NewCalls(NewMetrics(), nil, quiet)
	for b.Loop() {
		calls.Observe(b.Context(), forwarded)
	}
}
