package policies

import (
	"context"
	"sync"

	"github.com/google/uuid"
)

// semaphore lets each organisation do one piece of heavy work at a time, so that it cannot fill the process with it.
type semaphore struct {
	mu   sync.Mutex
	busy map[uuid.UUID]chan struct{} // closed when the work ends
}

// acquire waits until the organisation is free, and keeps it busy until release is called.
func (s *semaphore) acquire(ctx context.Context, org uuid.UUID) (release func(), err error) {
	for {
		ended, free := s.tryAcquire(org)
		if free {
			return func() {
				s.mu.Lock()
				defer s.mu.Unlock()
				delete(s.busy, org)
				close(ended)
			}, nil
		}
		select {
		case <-ended:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

func (s *semaphore) tryAcquire(org uuid.UUID) (ended chan struct{}, free bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if ended, taken := s.busy[org]; taken {
		return ended, false
	}
	if s.busy == nil {
		s.busy = map[uuid.UUID]chan struct{}{}
	}
	s.busy[org] = make(chan struct{})
	return s.busy[org], true
}
