// Package fleet is the workers' roll call in Redis: which are running, how much of
// the policy format they know, and which version of each organisation's configuration they enforce.
//
// No call depends on it. A worker that cannot report goes on serving, and drops off
// the roll after ten seconds, as does one that was killed.
package fleet

import (
	"context"
	"crypto/rand"
	"fmt"
	"strconv"
	"time"

	"github.com/google/uuid"
	"github.com/redis/go-redis/v9"

	"github.com/toolgate/toolgate/internal/policy"
)

const (
	reportInterval = 500 * time.Millisecond
	lifetime       = 10 * time.Second
	redisTimeout   = time.Second
	// levelTimeout is longer, because giving up refuses a save or gives a new server another starting policy.
	levelTimeout = 4 * time.Second

	// rosterKey is the set of the workers' keys. Each is a hash from organisation to version.
	rosterKey = "toolgate:{fleet}:workers"
	// fieldPresent is in every worker's hash, however few organisations there are.
	fieldPresent = "present"
	// fieldLevel holds the worker's policy.Level. A worker of the first release has none.
	fieldLevel = "level"
)

// Versions is the version of each organisation.
type Versions = map[uuid.UUID]int64

// Fleet is the workers that share one Redis.
type Fleet struct {
	Redis redis.UniversalClient
}

// Report keeps this worker on the roll until ctx ends.
func (f Fleet) Report(ctx context.Context, enforced func() Versions) {
	key := rosterKey + ":" + rand.Text()
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), redisTimeout)
		defer cancel()
		f.Redis.Del(ctx, key) // or else it expires
	}()
	var reported Versions
	for tick := time.Tick(reportInterval); ; {
		reported = f.send(ctx, key, reported, enforced())
		select {
		case <-tick:
		case <-ctx.Done():
			return
		}
	}
}

// send writes what differs from the last report, or all if that is nil. It
// returns what Redis now holds, or nil if that is in doubt.
func (f Fleet) send(ctx context.Context, key string, last, current Versions) Versions {
	// Not cut short by a shutdown, or it could land after the worker has signed off.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), redisTimeout)
	defer cancel()
	tx := f.Redis.TxPipeline()
	if last == nil {
		tx.Del(ctx, key)
	}
	created := tx.HSet(ctx, key, fieldPresent, "")
	tx.HSet(ctx, key, fieldLevel, int(policy.CurrentLevel))
	for org, version := range current {
		if was, known := last[org]; !known || was != version {
			tx.HSet(ctx, key, org.String(), version)
		}
	}
	for org := range last {
		if _, kept := current[org]; !kept {
			tx.HDel(ctx, key, org.String())
		}
	}
	tx.Expire(ctx, key, lifetime)
	tx.SAdd(ctx, rosterKey, key)
	tx.Expire(ctx, rosterKey, lifetime)
	if _, err := tx.Exec(ctx); err != nil || last != nil && created.Val() == 1 {
		return nil
	}
	return current
}

// Count returns how many workers are running, and how many of them enforce this version of the organisation.
func (f Fleet) Count(ctx context.Context, org uuid.UUID, version int64) (live, total int, _ error) {
	ctx, cancel := context.WithTimeout(ctx, redisTimeout)
	defer cancel()
	versions, err := f.read(ctx, org.String())
	for _, enforced := range versions {
		if enforced == strconv.FormatInt(version, 10) {
			live++
		}
	}
	return live, len(versions), err
}

// LowestLevel returns the level of the oldest running worker, or policy.CurrentLevel if none is older than this program.
func (f Fleet) LowestLevel(ctx context.Context) (policy.Level, error) {
	ctx, cancel := context.WithTimeout(ctx, levelTimeout)
	defer cancel()
	levels, err := f.read(ctx, fieldLevel)
	if err != nil {
		return 0, err
	}
	lowest := policy.CurrentLevel
	for _, text := range levels {
		level, err := strconv.Atoi(text)
		if err != nil {
			return policy.FirstLevel, nil // the first release reports none
		}
		lowest = min(lowest, policy.Level(level))
	}
	return lowest, nil
}

// read returns one field of each running worker's report. It is empty for a worker that does not report it.
func (f Fleet) read(ctx context.Context, field string) (values []string, _ error) {
	keys, err := f.Redis.SMembers(ctx, rosterKey).Result()
	if err != nil {
		return nil, fmt.Errorf("list the workers: %w", err)
	}
	pipe, reports := f.Redis.Pipeline(), map[string]*redis.SliceCmd{}
	for _, key := range keys {
		reports[key] = pipe.HMGet(ctx, key, fieldPresent, field)
	}
	if _, err := pipe.Exec(ctx); err != nil {
		return nil, fmt.Errorf("read the workers' reports: %w", err)
	}
	for key, report := range reports {
		fields := report.Val()
		if fields[0] == nil {
			f.Redis.SRem(ctx, rosterKey, key) // if it comes back, it adds itself again
			continue
		}
		value, _ := fields[1].(string)
		values = append(values, value)
	}
	return values, nil
}
