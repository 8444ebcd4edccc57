package control

import (
	"context"
	"sync"

	"github.com/google/uuid"
)

// turns lets each organisation do one piece of heavy work at a time, so that it cannot fill the process with it.
type turns struct {
	mu   sync.Mutex
	busy map[uuid.UUID]chan struct{} // closed when the work ends
}

// take waits for the organisation's turn, which lasts until done is called.
func (t *turns) take(ctx context.Context, org uuid.UUID) (done func(), err error) {
	for {
		ended, free := t.claim(org)
		if free {
			return func() {
				t.mu.Lock()
				defer t.mu.Unlock()
				delete(t.busy, org)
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

func (t *turns) claim(org uuid.UUID) (ended chan struct{}, free bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if ended, taken := t.busy[org]; taken {
		return ended, false
	}
	if t.busy == nil {
		t.busy = map[uuid.UUID]chan struct{}{}
	}
	t.busy[org] = make(chan struct{})
	return t.busy[org], true
}
