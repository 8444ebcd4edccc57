package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/redis/go-redis/v9"
	"go.opentelemetry.io/otel/trace"

	"github.com/toolgate/toolgate/internal/egress"
	"github.com/toolgate/toolgate/internal/ops/graceful"
	"github.com/toolgate/toolgate/internal/ops/keyless"
	"github.com/toolgate/toolgate/internal/ops/telemetry"
	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/internal/worker/admit"
	"github.com/toolgate/toolgate/store"
)

const (
	// startupPatience lets a process start beside a database that is still coming up.
	startupPatience = 30 * time.Second
	shutdownGrace   = 25 * time.Second
	readyTimeout    = time.Second
)

// service is one process's connections and HTTP server, which the control
// plane, a worker or both are added to.
type service struct {
	*serviceSettings
	log      *slog.Logger
	listener net.Listener
	server   *graceful.Server
	keyless  *keyless.Limiter
	mux      *http.ServeMux
	keys     *secret.Keyring
	guard    *egress.Guard
	store    *store.Store
	redis    redis.UniversalClient
	metrics  *telemetry.Metrics
	tracer   trace.Tracer
	// checkSpace is set if the stores are this process's children, and so on a disk that it can measure.
	checkSpace func() error

	needs   []dependency
	closers []func()
}

// dependency is something without which the process is not ready.
type dependency struct {
	name  string
	check func(context.Context) error
}

// listen comes before anything slow, so that a port in use is reported at once.
func listen(ctx context.Context, settings *serviceSettings, defaultAddress string, log *slog.Logger) (*service, error) {
	limitMemory(memlimit.FromCgroup, log)
	listener, err := graceful.Listen(ctx, cmp.Or(settings.Listen, defaultAddress))
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	s := &service{serviceSettings: settings, log: log, listener: listener, mux: http.NewServeMux()}
	s.onClose(func() { _ = listener.Close() })
	s.server = &graceful.Server{Delay: settings.DrainDelay, Grace: shutdownGrace}
	// There is no write timeout: a tool call may stream for as long as it likes.
	s.server.HTTP = &http.Server{
		Handler:           s.mux,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       30 * time.Second,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	s.mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "ok") })
	s.mux.HandleFunc("GET /readyz", s.ready)
	return s, nil
}

func (s *service) connect(ctx context.Context, migrate bool) (err error) {
	if err := cmp.Or(s.checkLimits(), requireSecrets(s.secrets()...), s.resolveURLs(s.listener.Addr())); err != nil {
		return err
	}
	s.keyless = keyless.Limit(s.server.HTTP, s.KeylessConnections)
	if s.keys, err = secret.ParseKey(s.SecretKey); err != nil {
		return fmt.Errorf("TOOLGATE_SECRET_KEY %w", err)
	}
	if s.guard, err = newGuard(*cmp.Or(s.AllowNetworks, new("")), s.ProxyHosts); err != nil {
		return err
	}
	if s.redis, err = admit.Connect(s.RedisURL, s.log); err != nil {
		return fmt.Errorf("TOOLGATE_REDIS_URL: %w", err)
	}
	s.onClose(func() { _ = s.redis.Close() })
	if err := s.monitor(ctx); err != nil {
		return err
	}
	s.need("Redis", func(ctx context.Context) error { return s.redis.Ping(ctx).Err() })
	if s.store, err = s.openStore(ctx, migrate); err != nil {
		return err
	}
	s.onClose(s.store.Close)
	if s.AcceptLostKey {
		return nil
	}
	return s.store.CheckKey(ctx)
}

func (s *service) openStore(ctx context.Context, migrate bool) (*store.Store, error) {
	open := func() (*store.Store, error) {
		if migrate {
			if err := store.Migrate(ctx, s.DatabaseURL); err != nil {
				return nil, err
			}
		}
		return store.Open(ctx, s.DatabaseURL, s.keys)
	}
	for giveUp := time.Now().Add(startupPatience); ; {
		opened, err := open()
		_, unreachable := errors.AsType[*net.OpError](err)
		unmigrated := !migrate && errors.Is(err, store.ErrUnconfined)
		if !unreachable && !unmigrated || time.Now().After(giveUp) {
			return opened, err
		}
		s.log.Warn("waiting for PostgreSQL", "error", err)
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
			return nil, err
		}
	}
}

func (s *service) need(name string, check func(context.Context) error) {
	s.needs = append(s.needs, dependency{name, check})
	s.metrics.Dependency(name, check)
}

func (s *service) ready(w http.ResponseWriter, req *http.Request) {
	if s.server.Draining() {
		http.Error(w, "shutting down", http.StatusServiceUnavailable)
		return
	}
	ctx, cancel := context.WithTimeout(req.Context(), readyTimeout)
	defer cancel()
	for _, need := range s.needs {
		if need.check(ctx) != nil {
			http.Error(w, need.name+" is unavailable", http.StatusServiceUnavailable)
			return
		}
	}
	_, _ = fmt.Fprintln(w, "ok")
}

// serve runs until ctx ends, then lets the requests in flight finish.
func (s *service) serve(ctx context.Context) error {
	s.log.Info("listening", "address", s.listener.Addr().String())
	defer context.AfterFunc(ctx, func() { s.log.Info("shutting down") })()
	s.server.RegisterOnShutdown(func() { s.log.Info("draining the requests in flight") })
	err := s.server.Run(ctx, s.listener)
	if errors.Is(err, graceful.ErrCutOff) {
		s.log.Warn(err.Error())
		return nil
	}
	return err
}

// background runs work until the service closes, which is after the last request has ended.
func (s *service) background(ctx context.Context, work func(context.Context)) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	done := make(chan struct{})
	go func() {
		defer close(done)
		work(ctx)
	}()
	s.onClose(func() {
		cancel()
		<-done
	})
}

func (s *service) onClose(closer func()) { s.closers = append(s.closers, closer) }

func (s *service) close() {
	for _, closer := range slices.Backward(s.closers) {
		closer()
	}
}
