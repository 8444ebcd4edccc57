package control

import (
	"context"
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
	reads, edits *Semaphore
}

// NewWorkload returns a Workload with nothing running.
func NewWorkload() *Workload {
	return &Workload{reads: NewSemaphore(2, 8), edits: NewSemaphore(1, 64)}
}

// Begin waits until a request of tenant, an organisation or else an account, may run. least is the role that its route needs.
func (w *Workload) Begin(ctx context.Context, tenant uuid.UUID, least model.Role) (end func(), err error) {
	queue := w.reads
	if least == model.Admin {
		queue = w.edits
	}
	if end, err = queue.Acquire(ctx, tenant); err != nil {
		return nil, errBusy
	}
	return end, nil
}
