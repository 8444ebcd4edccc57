package control

import (
	"context"
	"sync"

	"github.com/google/uuid"
	"golang.org/x/sync/semaphore"
)

// Semaphore bounds how much of one kind of work runs at once in a process: for each tenant, and for all together.
type Semaphore struct {
	each int64
	all  *semaphore.Weighted

	mu      sync.Mutex
	tenants map[uuid.UUID]*tenantShare // those with work that runs or waits
}

type tenantShare struct {
	*semaphore.Weighted
	users int
}

// NewSemaphore returns a Semaphore with nothing running.
func NewSemaphore(each, all int64) *Semaphore {
	return &Semaphore{each: each, all: semaphore.NewWeighted(all), tenants: map[uuid.UUID]*tenantShare{}}
}

// Acquire waits for room, and keeps it until release is called. Work first waits
// for its tenant's share, so a tenant's queue never stands ahead of the others.
func (s *Semaphore) Acquire(ctx context.Context, tenant uuid.UUID) (release func(), err error) {
	share, leave := s.join(tenant)
	if err := share.Acquire(ctx, 1); err != nil {
		leave()
		return nil, err
	}
	if err := s.all.Acquire(ctx, 1); err != nil {
		share.Release(1)
		leave()
		return nil, err
	}
	return func() {
		s.all.Release(1)
		share.Release(1)
		leave()
	}, nil
}

func (s *Semaphore) join(tenant uuid.UUID) (share *tenantShare, leave func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if share = s.tenants[tenant]; share == nil {
		share = &tenantShare{Weighted: semaphore.NewWeighted(s.each)}
		s.tenants[tenant] = share
	}
	share.users++
	return share, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if share.users--; share.users == 0 {
			delete(s.tenants, tenant)
		}
	}
}
