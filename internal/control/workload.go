package control

import (
	"cmp"
	"context"
	"math"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/model"
)

var errBusy = &Error{
	Code: CodeUnavailable, RetryAfter: time.Second,
	Message: "Too many requests that read policies or classify tools are running. Try again shortly.",
}

// Workload queues the requests that compile a policy or classify tools. Each can take
// a processor and a hundred times its size in memory, so a process runs few at once.
type Workload struct {
	// Edits have a queue of their own, so that no reader can delay a stricter policy.
	reads, edits workQueue
}

type workQueue struct {
	organisations *Semaphore
	// An account may own many organisations, and must not fill the queue with them.
	accounts *Semaphore
}

// NewWorkload returns a Workload with nothing running.
func NewWorkload() *Workload {
	return &Workload{
		reads: workQueue{NewSemaphore(2, 8), NewSemaphore(3, math.MaxInt64)},
		edits: workQueue{NewSemaphore(1, 64), NewSemaphore(3, math.MaxInt64)},
	}
}

// Begin waits until a request of an account, in an organisation if org is not zero, may run. least is the role that its route needs.
func (w *Workload) Begin(ctx context.Context, account, org uuid.UUID, least model.Role) (end func(), err error) {
	queue := w.reads
	if least == model.Admin {
		queue = w.edits
	}
	leave, err := queue.accounts.Acquire(ctx, account)
	if err != nil {
		return nil, errBusy
	}
	release, err := queue.organisations.Acquire(ctx, cmp.Or(org, account))
	if err != nil {
		leave()
		return nil, errBusy
	}
	return func() {
		release()
		leave()
	}, nil
}
