package telemetry

import (
	"context"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// readTimeout keeps a frozen dependency from failing the scrape that would show it.
const readTimeout = time.Second

// Metrics is one process's metrics.
type Metrics struct {
	registry *prometheus.Registry
}

// NewMetrics returns the metrics that every process has.
func NewMetrics() *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewBuildInfoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return &Metrics{registry: registry}
}

// Handler serves a scrape.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
}

// Gauge adds a value that is read at each scrape, and left out if that fails.
func (m *Metrics) Gauge(name, help string, read func(context.Context) (float64, error)) {
	m.registry.MustRegister(gauge{prometheus.NewDesc(name, help, nil, nil), read})
}

// Dependency adds whether check passes.
func (m *Metrics) Dependency(name string, check func(context.Context) error) {
	desc := prometheus.NewDesc("toolgate_dependency_up", "1 if something that the process needs is available.", nil, prometheus.Labels{"name": name})
	m.registry.MustRegister(gauge{desc, func(ctx context.Context) (up float64, _ error) {
		if check(ctx) == nil {
			up = 1
		}
		return up, nil
	}})
}

type gauge struct {
	desc *prometheus.Desc
	read func(context.Context) (float64, error)
}

func (g gauge) Describe(descs chan<- *prometheus.Desc) { descs <- g.desc }

func (g gauge) Collect(metrics chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), readTimeout)
	defer cancel()
	if value, err := g.read(ctx); err == nil {
		metrics <- prometheus.MustNewConstMetric(g.desc, prometheus.GaugeValue, value)
	}
}
