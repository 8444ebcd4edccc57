package admit

import (
	"context"
	"time"

	"github.com/redis/go-redis/v9"
)

// Depth is how far the drain is behind.
type Depth struct {
	Fullest int64         // the entries of the fullest shard
	Oldest  time.Duration // how long the oldest entry has waited
}

// Depth measures the backlog.
func (b *Backlog) Depth(ctx context.Context) (depth Depth, _ error) {
	var lengths [shards]*redis.IntCmd
	var firsts [shards]*redis.XMessageSliceCmd
	pipe := b.redis.Pipeline()
	for shard := range shards {
		lengths[shard], firsts[shard] = pipe.XLen(ctx, streamKey(shard)), pipe.XRangeN(ctx, streamKey(shard), "-", "+", 1)
	}
	if _, err := pipe.Exec(ctx); err != nil {
		return Depth{}, err
	}
	for shard := range shards {
		depth.Fullest = max(depth.Fullest, lengths[shard].Val())
		for _, first := range firsts[shard].Val() {
			depth.Oldest = max(depth.Oldest, time.Since(entryTime(first.ID)))
		}
	}
	return depth, nil
}
