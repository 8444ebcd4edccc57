// Package quota shares one worker among organisations, so that none can take
// all its connections, memory or processors. Nothing here waits for room: what
// does not fit is refused.
package quota

import (
	"sync"
	"sync/atomic"
)

// Limits are a worker's.
type Limits struct {
	Streams     int64 // for each organisation
	Requests    int64 // for each organisation
	OrgBytes    int64 // of large messages, for each organisation
	WorkerBytes int64 // of large messages, for all together
}

// Worker is what the organisations on one worker have in common.
type Worker struct {
	limits Limits
	bytes  Counter
}

// NewWorker returns a worker with nothing in use.
func NewWorker(limits Limits) *Worker {
	return &Worker{limits: limits, bytes: Counter{max: limits.WorkerBytes}}
}

// Account is one organisation's share.
type Account struct {
	Streams  Counter
	Requests Counter
	// Notices are messages that get no answer. They count apart, since a call
	// in flight may need one to end: a cancellation, or the reply to a question.
	Notices Counter

	worker *Worker
	bytes  Counter
	turn   sync.Mutex
}

// NewAccount returns the share of one more organisation.
func (w *Worker) NewAccount() *Account {
	return &Account{
		Streams:  Counter{max: w.limits.Streams},
		Requests: Counter{max: w.limits.Requests},
		Notices:  Counter{max: w.limits.Requests},
		worker:   w,
		bytes:    Counter{max: w.limits.OrgBytes},
	}
}

// Bytes returns how much of the memory for large messages is in use.
func (w *Worker) Bytes() int64 { return w.bytes.used.Load() }

// Parse runs work, which reads a message of size bytes. An organisation's large
// messages take turns: parsing one fills a processor, and can need many times its size.
func (a *Account) Parse(size int, work func()) {
	if size > Small {
		a.turn.Lock()
		defer a.turn.Unlock()
	}
	work()
}

// Counter is how much of something is in use.
type Counter struct {
	max  int64
	used atomic.Int64
}

// Max returns the most that may be in use.
func (c *Counter) Max() int64 { return c.max }

// Take reports whether there is room for one more, which the caller must Return.
func (c *Counter) Take() bool { return c.add(1) }

// Return gives back what Take gave.
func (c *Counter) Return() { c.used.Add(-1) }

func (c *Counter) add(amount int64) bool {
	for {
		used := c.used.Load()
		if used+amount > c.max {
			return false
		}
		if c.used.CompareAndSwap(used, used+amount) {
			return true
		}
	}
}
