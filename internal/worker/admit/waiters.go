package admit

import (
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/redis/go-redis/v9"
)

// waiterLifetime outlasts the longest hold, and clears up after a worker that was killed.
const waiterLifetime = 15 * time.Minute

// Waiters knows which held calls still have a caller. A client can give up
// without hanging up, by a cancellation that any worker may receive.
type Waiters struct {
	Redis redis.UniversalClient
}

// Caller is one session of one agent.
type Caller struct {
	Org     uuid.UUID
	Session string // unique within the organisation
}

func (c Caller) key() string {
	return prefix(shardOf(c.Org)) + c.Org.String() + ":held:" + c.Session
}

// requestDigest bounds what a client's request id can cost.
func requestDigest(requestID []byte) string {
	sum := sha256.Sum256(requestID)
	return string(sum[:16])
}

// Add notes that a call is being held.
func (w Waiters) Add(ctx context.Context, caller Caller, call uuid.UUID, requestID []byte) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	_, err := w.Redis.Pipelined(ctx, func(pipe redis.Pipeliner) error {
		pipe.HSet(ctx, caller.key(), call.String(), requestDigest(requestID))
		pipe.Expire(ctx, caller.key(), waiterLifetime)
		return nil
	})
	if err != nil {
		return fmt.Errorf("note a held call: %w", err)
	}
	return nil
}

// IsCancelled is false when Redis cannot say. Only Remove decides whether a call may run.
func (w Waiters) IsCancelled(ctx context.Context, caller Caller, call uuid.UUID) bool {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	waiting, err := w.Redis.HExists(ctx, caller.key(), call.String()).Result()
	return err == nil && !waiting
}

// Remove ends a hold, and reports whether its caller was still waiting.
func (w Waiters) Remove(ctx context.Context, caller Caller, call uuid.UUID) (waiting bool, err error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), timeout)
	defer cancel()
	removed, err := w.Redis.HDel(ctx, caller.key(), call.String()).Result()
	return removed > 0, err
}

// Cancel notes that the caller no longer waits for its held calls with this request id or, with none, for any.
func (w Waiters) Cancel(ctx context.Context, caller Caller, requestID []byte) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), timeout)
	defer cancel()
	held, err := w.Redis.HGetAll(ctx, caller.key()).Result()
	var calls []string
	for call, digest := range held {
		if requestID == nil || digest == requestDigest(requestID) {
			calls = append(calls, call)
		}
	}
	if len(calls) == 0 {
		return err
	}
	return w.Redis.HDel(ctx, caller.key(), calls...).Err()
}
