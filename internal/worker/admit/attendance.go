package admit

import (
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/redis/go-redis/v9"
)

// attendanceLifetime outlasts the longest hold, and clears up after a worker that was killed.
const attendanceLifetime = 15 * time.Minute

// Attendance knows which held calls still have a caller. A client can give up
// without hanging up, by a cancellation that any worker may receive.
type Attendance struct {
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

// requestMark bounds what a client's request id can cost.
func requestMark(requestID []byte) string {
	sum := sha256.Sum256(requestID)
	return string(sum[:16])
}

// Arrive notes that a call is being held.
func (a Attendance) Arrive(ctx context.Context, caller Caller, call uuid.UUID, requestID []byte) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	_, err := a.Redis.Pipelined(ctx, func(pipe redis.Pipeliner) error {
		pipe.HSet(ctx, caller.key(), call.String(), requestMark(requestID))
		pipe.Expire(ctx, caller.key(), attendanceLifetime)
		return nil
	})
	if err != nil {
		return fmt.Errorf("note a held call: %w", err)
	}
	return nil
}

// HasGivenUp is false when Redis cannot say. Only Depart decides whether a call may run.
func (a Attendance) HasGivenUp(ctx context.Context, caller Caller, call uuid.UUID) bool {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	waiting, err := a.Redis.HExists(ctx, caller.key(), call.String()).Result()
	return err == nil && !waiting
}

// Depart ends a hold, and reports whether its caller was still waiting.
func (a Attendance) Depart(ctx context.Context, caller Caller, call uuid.UUID) (waiting bool, err error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), timeout)
	defer cancel()
	removed, err := a.Redis.HDel(ctx, caller.key(), call.String()).Result()
	return removed > 0, err
}

// GiveUp notes that the caller no longer waits for its held calls with this request id or, with none, for any.
func (a Attendance) GiveUp(ctx context.Context, caller Caller, requestID []byte) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), timeout)
	defer cancel()
	held, err := a.Redis.HGetAll(ctx, caller.key()).Result()
	var calls []string
	for call, mark := range held {
		if requestID == nil || mark == requestMark(requestID) {
			calls = append(calls, call)
		}
	}
	if len(calls) == 0 {
		return err
	}
	return a.Redis.HDel(ctx, caller.key(), calls...).Err()
}
