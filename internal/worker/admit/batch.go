package admit

import (
	"context"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
)

// maxBatchDelay is the longest that a script waits for others to join its batch.
const maxBatchDelay = time.Millisecond

// batcher sends scripts that are wanted at the same time in one pipeline, which
// saves both ends most of their system calls. A script that finds nothing in
// flight is sent at once. The library's own batching ignores deadlines.
type batcher struct {
	redis redis.UniversalClient

	mu       sync.Mutex
	open     *batch
	inFlight *batch // the one sent last, until it is answered
}

type batch struct {
	pipe     redis.Pipeliner
	deadline time.Time
	done     chan struct{}
}

// run answers within timeout, and never runs the script twice. A caller that
// hangs up does not end it, since that would leave us unsure whether it ran.
func (b *batcher) run(ctx context.Context, script *redis.Script, keys []string, args []any) *redis.Cmd {
	ctx = context.WithoutCancel(ctx)
	if _, clustered := b.redis.(*redis.ClusterClient); clustered {
		// A cluster's client repeats a pipeline whose reply was lost.
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		return script.Run(ctx, b.redis, keys, args...)
	}

	b.mu.Lock()
	joined, ahead := b.open, b.inFlight
	first := joined == nil
	if first {
		joined = &batch{pipe: b.redis.Pipeline(), deadline: time.Now().Add(timeout), done: make(chan struct{})}
		b.open = joined
	}
	cmd := script.EvalSha(ctx, joined.pipe, keys, args...)
	b.mu.Unlock()
	if first {
		b.send(ctx, joined, ahead)
	}
	<-joined.done

	if err := cmd.Err(); err != nil && redis.HasErrorPrefix(err, "NOSCRIPT") {
		ctx, cancel := context.WithDeadline(ctx, joined.deadline)
		defer cancel()
		return script.Eval(ctx, b.redis, keys, args...)
	}
	return cmd
}

func (b *batcher) send(ctx context.Context, own, ahead *batch) {
	defer close(own.done)
	if ahead != nil {
		select {
		case <-ahead.done:
		case <-time.After(maxBatchDelay):
		}
	}
	b.mu.Lock()
	b.open, b.inFlight = nil, own
	b.mu.Unlock()

	ctx, cancel := context.WithDeadline(ctx, own.deadline)
	defer cancel()
	_, _ = own.pipe.Exec(ctx) // each command holds its own error

	b.mu.Lock()
	defer b.mu.Unlock()
	if b.inFlight == own {
		b.inFlight = nil
	}
}
