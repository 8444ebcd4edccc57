// Package health watches for a PostgreSQL, a Redis or a disk that could lose counts or audit records.
//
// It only informs, in the log and to every organisation's members. They learn
// the kind of problem; addresses, versions and errors go to the log alone.
package health

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store"
)

const checkInterval = 5 * time.Second

// Redis is what the checks ask of Redis.
type Redis interface {
	Masters(ctx context.Context) ([]model.RedisNode, error)
	RaiseMarks(ctx context.Context) ([]int64, error)
}

// Service checks the stores, and reports what it last found.
type Service struct {
	store      *store.Store
	redis      Redis
	checkSpace func() error
	log        *slog.Logger

	mu    sync.Mutex
	found findings
}

// New returns a Service. checkSpace is nil unless the stores' disk is this process's to watch.
func New(database *store.Store, redis Redis, checkSpace func() error, log *slog.Logger) *Service {
	return &Service{store: database, redis: redis, checkSpace: checkSpace, log: log}
}

// StoreWarning is something about the deployment's stores that its operator should mend.
type StoreWarning struct {
	Code    Code   `json:"code" doc:"Stable, for programs to act on"`
	Message string `json:"message"`
}

// StoreHealth is the result of the latest check.
type StoreHealth struct {
	Warnings []StoreWarning `json:"warnings" doc:"Empty if all is well"`
}

// Stores returns the warnings that stand. They are the same for every organisation.
func (s *Service) Stores(a control.Actor) (health StoreHealth, _ error) {
	if err := a.Require(model.Viewer); err != nil {
		return health, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, code := range slices.Sorted(maps.Keys(s.found)) {
		health.Warnings = append(health.Warnings, StoreWarning{code, s.found[code].message})
	}
	return health, nil
}

// Watch checks the stores until ctx ends.
func (s *Service) Watch(ctx context.Context) {
	for tick := time.Tick(checkInterval); ; {
		found := s.check(ctx)
		if ctx.Err() != nil {
			return
		}
		s.publish(found)
		select {
		case <-tick:
		case <-ctx.Done():
			return
		}
	}
}

// publish logs each warning when it begins and when it ends.
func (s *Service) publish(found findings) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for code, now := range found {
		if s.found[code].message != now.message {
			s.log.Warn(now.message, "code", code, "detail", now.detail)
		}
	}
	for code := range s.found {
		if _, stands := found[code]; !stands {
			s.log.Info("a warning about the stores has ended", "code", code)
		}
	}
	s.found = found
}
