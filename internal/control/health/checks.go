package health

import (
	"context"
	"fmt"
	"time"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store"
)

// lossShownFor is how long a loss is reported. Nothing can mend one, so it must lapse.
const lossShownFor = 24 * time.Hour

// Code names a kind of warning. Codes are part of the API and never change.
type Code string

// The kinds of warning.
const (
	DiskFull       Code = "disk_full"
	PostgresTooOld Code = "postgres_too_old"
	RedisEvicts    Code = "redis_evicts"
	RedisLostState Code = "redis_lost_state"
	RedisNoAOF     Code = "redis_no_aof"
	RedisTooOld    Code = "redis_too_old"
	RedisUnchecked Code = "redis_unchecked"
)

type finding struct {
	message string
	detail  string // for the log
}

type findings map[Code]finding

func (s *Service) check(ctx context.Context) findings {
	ctx, cancel := context.WithTimeout(ctx, checkInterval)
	defer cancel()
	found := findings{}
	if s.checkSpace != nil {
		if err := s.checkSpace(); err != nil {
			found[DiskFull] = finding{"Toolgate's disk is nearly full, so tool calls are refused until space is freed.", err.Error()}
		}
	}
	masters, err := s.redis.Masters(ctx)
	if err != nil {
		found.redisFailed(err)
	}
	for _, master := range masters {
		found.judgeRedis(master)
	}
	if err := s.checkWithPostgres(ctx, found); err != nil {
		// Others report that PostgreSQL is down. What it last said still stands.
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, code := range []Code{PostgresTooOld, RedisLostState} {
			if was, stood := s.found[code]; stood {
				found[code] = was
			}
		}
	}
	return found
}

func (s *Service) checkWithPostgres(ctx context.Context, found findings) error {
	known, err := control.InDirectory(ctx, s.store, func(d store.Directory) (model.RedisMarks, error) {
		version, err := d.ServerVersion(ctx)
		if err != nil {
			return model.RedisMarks{}, err
		}
		found.judgePostgres(version)
		return d.RedisMarks(ctx)
	})
	if err != nil {
		return err
	}
	// Redis had each mark before PostgreSQL did, so one that is raised now must be higher, whichever process saved it.
	marks, err := s.redis.RaiseMarks(ctx)
	for shard := range min(len(marks), len(known.Marks)) {
		if marks[shard] <= known.Marks[shard] {
			known.LostAt = new(time.Now())
		}
	}
	found.judgeLoss(known.LostAt)
	if err != nil {
		found.redisFailed(err)
		return nil
	}
	known.Marks = marks
	return s.store.Directory(ctx, func(d store.Directory) error { return d.SaveRedisMarks(ctx, known) })
}

func (f findings) redisFailed(err error) {
	f[RedisUnchecked] = finding{"Redis is down or refuses a command, so Toolgate cannot check that it keeps counts and audit records.", err.Error()}
}

func (f findings) judgeRedis(node model.RedisNode) {
	detail := fmt.Sprintf("%+v", node)
	if model.OlderThan(node.Version, model.OldestRedis) {
		f[RedisTooOld] = finding{fmt.Sprintf("Redis is too old. Toolgate needs version %d or newer.", model.OldestRedis), detail}
	}
	switch {
	case !node.AppendOnly:
		f[RedisNoAOF] = finding{"Redis keeps no append-only file, so a restart loses counts and audit records. It needs appendonly yes.", detail}
	case node.AppendFailing:
		f[RedisNoAOF] = finding{"Redis cannot write its append-only file, so a restart loses counts and audit records.", detail}
	}
	switch {
	case node.EvictionPolicy != "" && node.EvictionPolicy != "noeviction":
		f[RedisEvicts] = finding{"Redis may evict counts and audit records when it is full. It needs maxmemory-policy noeviction.", detail}
	case node.HasEvicted:
		f[RedisEvicts] = finding{"Redis has evicted keys since it started, which may have been counts or audit records.", detail}
	}
}

func (f findings) judgePostgres(version string) {
	if model.OlderThan(version, model.OldestPostgres) {
		f[PostgresTooOld] = finding{fmt.Sprintf("PostgreSQL is too old. Toolgate needs version %d or newer.", model.OldestPostgres), "version " + version}
	}
}

func (f findings) judgeLoss(at *time.Time) {
	if at != nil && time.Since(*at) < lossShownFor {
		f[RedisLostState] = finding{
			"Redis was found to have lost data at " + at.UTC().Format("15:04:05 UTC on 2 January") +
				". Rate limits may have started again, and calls from just before may be missing from the audit log.",
			"it was flushed or replaced, restarted without all its data, or gave way to a replica that was behind",
		}
	}
}
