package admit

import (
	"context"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
)

// maxGathering is the longest that a script waits for company.
const maxGathering = time.Millisecond

// convoys sends scripts that are wanted at the same time in one pipeline, which
// saves both ends most of their system calls. A script that finds nothing under
// way leaves at once. The library's own batching ignores deadlines.
type convoys struct {
	redis redis.UniversalClient

	mu        sync.Mutex
	gathering *convoy
	last      *convoy // the one that left most recently, while it is under way
}

type convoy struct {
	pipe     redis.Pipeliner
	deadline time.Time
	done     chan struct{}
}

// run answers within timeout, and never runs the script twice. A caller that
// hangs up does not end it, since that would leave us unsure whether it ran.
func (c *convoys) run(ctx context.Context, script *redis.Script, keys []string, args []any) *redis.Cmd {
	ctx = context.WithoutCancel(ctx)
	if _, clustered := c.redis.(*redis.ClusterClient); clustered {
		// A cluster's client repeats a pipeline whose reply was lost.
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		return script.Run(ctx, c.redis, keys, args...)
	}

	c.mu.Lock()
	joined, ahead := c.gathering, c.last
	leads := joined == nil
	if leads {
		joined = &convoy{pipe: c.redis.Pipeline(), deadline: time.Now().Add(timeout), done: make(chan struct{})}
		c.gathering = joined
	}
	cmd := script.EvalSha(ctx, joined.pipe, keys, args...)
	c.mu.Unlock()
	if leads {
		c.lead(ctx, joined, ahead)
	}
	<-joined.done

	if err := cmd.Err(); err != nil && redis.HasErrorPrefix(err, "NOSCRIPT") {
		ctx, cancel := context.WithDeadline(ctx, joined.deadline)
		defer cancel()
		return script.Eval(ctx, c.redis, keys, args...)
	}
	return cmd
}

func (c *convoys) lead(ctx context.Context, own, ahead *convoy) {
	defer close(own.done)
	if ahead != nil {
		select {
		case <-ahead.done:
		case <-time.After(maxGathering):
		}
	}
	c.mu.Lock()
	c.gathering, c.last = nil, own
	c.mu.Unlock()

	ctx, cancel := context.WithDeadline(ctx, own.deadline)
	defer cancel()
	_, _ = own.pipe.Exec(ctx) // each command holds its own error

	c.mu.Lock()
	defer c.mu.Unlock()
	if c.last == own {
		c.last = nil
	}
}
