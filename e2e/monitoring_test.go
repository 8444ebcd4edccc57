package e2e

import (
	"encoding/hex"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	otlp "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

func (p *process) metricsURL() string {
	return "http://" + p.await(`serving metrics","address":"([\d.:]+)`)
}

// scrape returns the value of each series.
func scrape(t testing.TB, metricsURL string) map[string]float64 {
	t.Helper()
	values := map[string]float64{}
	for line := range strings.Lines(send(t, http.MethodGet, metricsURL+"/metrics", "").expect(http.StatusOK).body) {
		if at := strings.LastIndex(line, " "); line[0] != '#' {
			values[line[:at]], _ = strconv.ParseFloat(strings.TrimSpace(line[at:]), 64)
		}
	}
	return values
}

func metric(t testing.TB, metricsURL, series string) float64 {
	t.Helper()
	value, found := scrape(t, metricsURL)[series]
	require.True(t, found, "there is no %s", series)
	return value
}

func TestMonitoring(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	var traces otlp.TracesData // the same on the wire as an export request
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		mu.Lock()
		defer mu.Unlock()
		assert.NoError(t, proto.UnmarshalOptions{Merge: true}.Unmarshal(body, &traces))
	}))
	t.Cleanup(collector.Close)
	s := newStack(t, 1, "TOOLGATE_METRICS_LISTEN=127.0.0.1:0", "TOOLGATE_LOG_LEVEL=debug", "OTEL_EXPORTER_OTLP_ENDPOINT="+collector.URL)
	worker, upstream := s.workers[0], newRecorder(t)
	metrics := worker.metricsURL()
	atStart := scrape(t, metrics)

	const credential, argument, traceID = "upstream-credential", "private-argument", "0af7651916cd43dd8448eb211c80319c"
	a := s.signUp(t).protect(upstream.URL+"?key="+credential, "default: allow\ntools: {denied: deny, limited: {rate_limit: 1/hour}}")
	const headersTrace, parentID = "4bf92f3577b34da6a3ce929d0e0e4736", "b7ad6b7169203331"
	a.post(callOf("traced", `{"note":"`+argument+`"},"_meta":{"baggage":"a=b","traceparent":"00-`+traceID+"-"+parentID+`-01"}`),
		"Traceparent", "00-"+headersTrace+"-"+parentID+"-01")
	for _, tool := range []string{"limited", "limited", "denied"} {
		a.post(callOf(tool, "{}"), "Traceparent", "00-"+headersTrace+"-"+parentID+"-01")
	}
	a.post("{")
	upstream.Close()
	a.outcome("unreachable")
	rows := a.awaitAudit(6, "")

	t.Run("calls are counted, and add no series", func(t *testing.T) {
		eventually(t, "no request is open", func() bool { return metric(t, metrics, "toolgate_requests_in_flight") == 0 })
		now := scrape(t, metrics)
		for series, want := range map[string]int{
			`toolgate_decisions_total{outcome="allowed"}`: 3, `toolgate_decisions_total{outcome="denied"}`: 1,
			`toolgate_decisions_total{outcome="rate_limited"}`: 1, `toolgate_decisions_total{outcome="invalid"}`: 1,
			`toolgate_results_total{status="ok"}`: 2, "toolgate_server_latency_seconds_count": 3, "toolgate_added_latency_seconds_count": 5,
			`toolgate_dependency_up{name="Redis"}`: 1, "toolgate_workers": 1,
		} {
			assert.Equal(t, want, int(now[series]), series)
		}
		assert.Len(t, now, len(atStart))
		assert.Less(t, now["toolgate_snapshot_age_seconds"], patience.Seconds())
		send(t, http.MethodGet, worker.URL+"/metrics", "").expect(http.StatusNotFound)
	})

	t.Run("every metric that the alerts, the dashboard and the manual name exists", func(t *testing.T) {
		exposed := send(t, http.MethodGet, metrics+"/metrics", "").body
		for _, file := range []string{"../deploy/monitoring/alerts.yml", "../deploy/monitoring/dashboard.json", "../docs/operate/monitoring.md"} {
			content := strings.ReplaceAll(readFile(t, file), `\"`, `"`)
			named := regexp.MustCompile(`\b((?:toolgate|go|process)_\w+)(\{(?:outcome|status|name)="\w+"\})?`).FindAllString(content, -1)
			require.NotEmpty(t, named, file)
			for _, series := range named {
				assert.Regexp(t, `(?m)^(# TYPE )?`+regexp.QuoteMeta(series)+`[ {]`, exposed, "%s names it", file)
			}
		}
	})

	t.Run("a stalled drain and a lost Redis show", func(t *testing.T) {
		s.api.stop(syscall.SIGTERM)
		a.outcome("denied")
		assert.Positive(t, metric(t, metrics, "toolgate_audit_backlog_entries"))
		eventually(t, "the record ages", func() bool { return metric(t, metrics, "toolgate_audit_backlog_age_seconds") > 0 })
		s.redis.Stop()
		assert.Zero(t, metric(t, metrics, `toolgate_dependency_up{name="Redis"}`))
		assert.NotContains(t, scrape(t, metrics), "toolgate_audit_backlog_entries", "unknown is not zero")
	})

	worker.stop(syscall.SIGTERM)
	secrets := []string{credential, argument, a.key, a.token, password, strings.TrimPrefix(s.env[2], "TOOLGATE_SECRET_KEY=")}

	t.Run("logs are JSON, with call ids and no secrets", func(t *testing.T) {
		logs := s.api.output() + worker.output()
		for line := range strings.Lines(logs) {
			assert.True(t, jsontext.Value(line).IsValid(), line)
		}
		for _, row := range rows {
			assert.Contains(t, logs, `"call_id":"`+row.ID+`"`)
		}
		assert.Contains(t, logs, `"msg":"server failed","org":"`+a.slug+`","server":"`+a.server+`","call_id":"`+rows[0].ID+`"`)
		for _, secret := range secrets {
			assert.NotContains(t, logs, secret)
		}
	})

	t.Run("a call joins its client's trace", func(t *testing.T) {
		mu.Lock()
		defer mu.Unlock()
		spans := map[otlp.Span_SpanKind]*otlp.Span{}
		for _, resource := range traces.GetResourceSpans() {
			for _, span := range resource.GetScopeSpans()[0].GetSpans() {
				if hex.EncodeToString(span.GetTraceId()) == traceID {
					spans[span.GetKind()] = span
				}
			}
		}
		require.Len(t, spans, 2)
		server, client := spans[otlp.Span_SPAN_KIND_SERVER], spans[otlp.Span_SPAN_KIND_CLIENT]
		assert.Equal(t, []string{"tools/call traced", "tools/call traced"}, []string{server.GetName(), client.GetName()})
		assert.Equal(t, parentID, hex.EncodeToString(server.GetParentSpanId()))
		assert.Equal(t, server.GetSpanId(), client.GetParentSpanId())
		require.Len(t, server.GetLinks(), 1)
		assert.Equal(t, headersTrace, hex.EncodeToString(server.GetLinks()[0].GetTraceId()))
		assert.Contains(t, server.String(), rows[len(rows)-1].ID)

		ours, sent := "00-"+traceID+"-"+hex.EncodeToString(client.GetSpanId())+"-01", upstream.calls()
		assert.Contains(t, sent[0].body, `"_meta":{"baggage":"a=b","traceparent":"`+ours+`"}`)
		assert.Equal(t, ours, sent[0].Header.Get("Traceparent"))
		assert.Contains(t, sent[1].body, `"_meta":{"traceparent":"00-`+headersTrace, "a header's context goes on in _meta")
		for _, secret := range secrets {
			assert.NotContains(t, traces.String(), secret)
		}
	})
}

func TestWorkersReportIn(t *testing.T) {
	t.Parallel()
	s := newStack(t, 0)
	org := s.signUp(t)
	await := func(summary string) {
		t.Helper()
		eventually(t, summary, func() bool { return strings.Contains(org.rest(http.MethodGet, "O/workers", "").body, summary) })
	}
	await("No worker is running")
	s.addWorker()
	s.addWorker()
	a := org.protect(newRecorder(t).URL, "default: allow")
	s.addWorker() // which has never been asked about the organisation
	await("live on 3 of 3 workers")

	frozen := s.workers[0].cmd.Process
	require.NoError(t, frozen.Signal(syscall.SIGSTOP))
	defer func() { _ = frozen.Signal(syscall.SIGCONT) }()
	a.setPolicy(a.server, "default: deny")
	await(`"live":2,"total":3,"everywhere":false`)
	require.NoError(t, frozen.Signal(syscall.SIGCONT))
	await(`"live":3,"total":3,"everywhere":true`)

	s.workers[1].stop(syscall.SIGTERM)
	assert.Contains(t, org.rest(http.MethodGet, "O/workers", "").body, `"total":2`, "a worker signs off")

	s.redis.Stop()
	org.rest(http.MethodGet, "O/workers", "").expect(http.StatusServiceUnavailable)
	s.redis.Start()
	await("live on 2 of 2 workers")
}
