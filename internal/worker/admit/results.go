package admit

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/redis/go-redis/v9"

	"github.com/toolgate/toolgate/internal/audit"
)

const (
	flushInterval    = 100 * time.Millisecond
	resultsPerEntry  = 200
	maxQueuedResults = 100_000
)

// resultQueue sends results to the audit stream in batches. Unlike a decision
// a result is not promised: a killed worker loses the last interval's.
type resultQueue struct {
	redis redis.UniversalClient
	log   *slog.Logger
	stop  chan struct{}
	done  sync.WaitGroup

	mu            sync.Mutex
	queued        []audit.Result
	dropped       int
	stored        map[uuid.UUID]storedQueue
	droppedStored int
}

func newResultQueue(client redis.UniversalClient, log *slog.Logger) *resultQueue {
	q := &resultQueue{redis: client, log: log, stop: make(chan struct{}), stored: map[uuid.UUID]storedQueue{}}
	q.done.Go(func() {
		defer q.flush()
		for tick := time.Tick(flushInterval); ; {
			select {
			case <-tick:
				q.flush()
			case <-q.stop:
				return
			}
		}
	})
	return q
}

func (q *resultQueue) add(results ...audit.Result) {
	q.mu.Lock()
	defer q.mu.Unlock()
	room := min(len(results), maxQueuedResults-len(q.queued))
	q.queued = append(q.queued, results[:room]...)
	q.dropped += len(results) - room
}

func (q *resultQueue) flush() {
	q.mu.Lock()
	results, dropped := q.queued, q.dropped
	q.queued, q.dropped = nil, 0
	stored, droppedStored := q.stored, q.droppedStored
	q.stored, q.droppedStored = map[uuid.UUID]storedQueue{}, 0
	q.mu.Unlock()
	// These go first, so that a call which shows as ended has its content.
	if droppedStored += q.sendStored(stored); droppedStored > 0 {
		q.log.Warn("results not stored: too many wait for the audit log, or Redis is unavailable", "count", droppedStored)
	}
	if dropped > 0 {
		q.log.Warn("call results dropped while Redis was unavailable", "count", dropped)
	}
	if len(results) > 0 && q.send(results) != nil {
		q.add(results...) // the store ignores any that did arrive
	}
}

func (q *resultQueue) send(results []audit.Result) error {
	var byShard [shards][]audit.Result
	for _, result := range results {
		shard := shardOf(result.OrgID)
		byShard[shard] = append(byShard[shard], result)
	}
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	_, err := q.redis.Pipelined(ctx, func(pipe redis.Pipeliner) error {
		for shard, results := range byShard {
			for chunk := range slices.Chunk(results, resultsPerEntry) {
				encoded, err := json.Marshal(chunk)
				if err != nil {
					return err
				}
				pipe.XAdd(ctx, &redis.XAddArgs{Stream: streamKey(shard), Values: []string{fieldResults, string(encoded)}})
			}
		}
		return nil
	})
	return err
}

func (q *resultQueue) close() {
	close(q.stop)
	q.done.Wait()
}
