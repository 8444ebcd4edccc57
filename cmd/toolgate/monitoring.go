package main

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/pprof"
	"os"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/ops/telemetry"
	"github.com/toolgate/toolgate/internal/worker/admit"
	"github.com/toolgate/toolgate/internal/worker/fleet"
	"github.com/toolgate/toolgate/internal/worker/quota"
	"github.com/toolgate/toolgate/internal/worker/snapshot"
)

type monitoringSettings struct {
	MetricsListen string     `env:"TOOLGATE_METRICS_LISTEN" help:"The address at which Prometheus scrapes /metrics (default: none)." placeholder:"ADDR"`
	Profiling     bool       `env:"TOOLGATE_PROFILING" help:"Also serve Go's profiles there, under /debug/pprof/."`
	LogLevel      slog.Level `default:"info" env:"TOOLGATE_LOG_LEVEL" help:"debug (a line for each call), info, warn or error."`
}

func (s *monitoringSettings) jsonLogger() *slog.Logger {
	return slog.New(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: s.LogLevel}))
}

// monitor starts what every process reports. Metrics have a listener of their own, which no balancer exposes.
func (s *service) monitor(ctx context.Context) error {
	tracer, flush, err := telemetry.StartTracing(ctx, s.log)
	if err != nil {
		return err
	}
	s.tracer, s.metrics = tracer, telemetry.NewMetrics()
	s.onClose(flush)
	s.monitorRedis()
	s.metrics.Gauge("toolgate_keyless_connections", "Open connections that have shown no valid key.", func(context.Context) (float64, error) {
		return float64(s.keyless.Count()), nil
	})
	if s.MetricsListen == "" {
		return nil
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", s.MetricsListen)
	if err != nil {
		return fmt.Errorf("TOOLGATE_METRICS_LISTEN: %w", err)
	}
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", s.metrics.Handler())
	if s.Profiling {
		// Not the command line, which may hold secrets.
		mux.HandleFunc("GET /debug/pprof/", pprof.Index)
		mux.HandleFunc("GET /debug/pprof/profile", pprof.Profile)
	}
	server := &http.Server{Handler: mux, ReadTimeout: 10 * time.Second, WriteTimeout: 10 * time.Second, ErrorLog: s.server.HTTP.ErrorLog}
	go func() { _ = server.Serve(listener) }()
	s.onClose(func() { _ = server.Close() })
	s.log.Info("serving metrics", "address", listener.Addr().String())
	return nil
}

// monitorRedis is for workers too: the backlog matters most when the API is down.
func (s *service) monitorRedis() {
	backlog := admit.NewBacklog(s.redis, s.log)
	s.metrics.Gauge("toolgate_audit_backlog_entries", "Audit entries that wait in the fullest Redis shard.", func(ctx context.Context) (float64, error) {
		depth, err := backlog.Depth(ctx)
		return float64(depth.Fullest), err
	})
	s.metrics.Gauge("toolgate_audit_backlog_age_seconds", "How long the oldest audit entry has waited in Redis.", func(ctx context.Context) (float64, error) {
		depth, err := backlog.Depth(ctx)
		return depth.Oldest.Seconds(), err
	})
	s.metrics.Gauge("toolgate_workers", "Workers that reported in within the last ten seconds.", func(ctx context.Context) (float64, error) {
		_, total, err := fleet.Fleet{Redis: s.redis}.Count(ctx, uuid.Nil, 0)
		return float64(total), err
	})
}

// monitorWorker reports the worker in, and returns the observer of its calls.
func (s *service) monitorWorker(ctx context.Context, snapshots *snapshot.Cache, settings workerSettings) *telemetry.Calls {
	s.background(ctx, func(ctx context.Context) { fleet.Fleet{Redis: s.redis}.Report(ctx, snapshots.Versions) })
	s.metrics.Gauge("toolgate_snapshot_age_seconds", "How long ago the configuration was confirmed as current.", func(context.Context) (float64, error) {
		return snapshots.Age().Seconds(), nil
	})
	s.metrics.Gauge("toolgate_snapshot_max_age_seconds", "The age at which calls are refused.", constant(settings.SnapshotMaxAge.Seconds()))
	s.metrics.Gauge("toolgate_audit_backlog_max_entries", "The backlog at which calls are refused.", constant(float64(settings.AuditBacklog)))
	return telemetry.NewCalls(s.metrics, s.tracer, s.log)
}

func (s *service) monitorMemory(quotas *quota.Worker, settings workerSettings) {
	s.metrics.Gauge("toolgate_body_bytes", "Bytes of large messages that the worker holds.", func(context.Context) (float64, error) {
		return float64(quotas.Bytes()), nil
	})
	s.metrics.Gauge("toolgate_body_max_bytes", "The bytes at which large messages are refused.", constant(float64(settings.BodyBytes)))
}

func constant(value float64) func(context.Context) (float64, error) {
	return func(context.Context) (float64, error) { return value, nil }
}
