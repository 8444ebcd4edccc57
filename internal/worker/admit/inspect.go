package admit

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/redis/go-redis/v9"

	"github.com/toolgate/toolgate/internal/model"
)

// Inspector asks Redis whether it keeps what it is given.
type Inspector struct {
	Redis redis.UniversalClient
}

// Masters describes each server that takes writes. It uses INFO, since managed services refuse CONFIG.
func (i Inspector) Masters(ctx context.Context) (masters []model.RedisNode, err error) {
	var mu sync.Mutex
	describe := func(ctx context.Context, master *redis.Client) error {
		info := master.InfoMap(ctx)
		if err := info.Err(); err != nil {
			return fmt.Errorf("ask Redis for INFO: %w", err)
		}
		mu.Lock()
		defer mu.Unlock()
		masters = append(masters, model.RedisNode{
			Address:        master.Options().Addr,
			Version:        info.Item("Server", "redis_version"),
			AppendOnly:     info.Item("Persistence", "aof_enabled") == "1",
			AppendFailing:  info.Item("Persistence", "aof_last_write_status") == "err",
			EvictionPolicy: info.Item("Memory", "maxmemory_policy"),
			HasEvicted:     cmp.Or(info.Item("Stats", "evicted_keys"), "0") != "0",
		})
		return nil
	}
	switch client := i.Redis.(type) {
	case *redis.ClusterClient:
		err = client.ForEachMaster(ctx, describe)
	case *redis.Client: // under Sentinel too
		err = describe(ctx, client)
	}
	return masters, err
}

// RaiseMarks adds one to a counter beside each shard's counts and records, and returns the counters.
func (i Inspector) RaiseMarks(ctx context.Context) ([]int64, error) {
	var raised [shards]*redis.IntCmd
	pipe := i.Redis.Pipeline()
	for shard := range shards {
		raised[shard] = pipe.Incr(ctx, prefix(shard)+"mark")
	}
	if _, err := pipe.Exec(ctx); err != nil {
		return nil, fmt.Errorf("write to Redis: %w", err)
	}
	marks := make([]int64, shards)
	for shard := range shards {
		marks[shard] = raised[shard].Val()
	}
	return marks, nil
}
