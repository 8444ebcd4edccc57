package admit

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"strconv"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/redis/go-redis/v9"
)

// shards is how many hash tags the organisations are spread over. Counts and
// waiting records are found by it, so it can never change.
const shards = 16

func shardOf(org uuid.UUID) int {
	return int(org[len(org)-1]) % shards
}

// prefix puts an organisation's counts and its audit stream in one cluster
// slot, which a script needs of all its keys.
func prefix(shard int) string {
	return "toolgate:{" + strconv.Itoa(shard) + "}:"
}

func streamKey(shard int) string {
	return prefix(shard) + "audit"
}

// Connect returns a client for the Redis at rawURL. It connects on first use.
func Connect(rawURL string, log *slog.Logger) (redis.UniversalClient, error) {
	options, err := redis.ParseURL(rawURL)
	if malformed, ok := errors.AsType[*url.Error](err); ok {
		err = malformed.Err // the outer error quotes the URL, password and all
	}
	if err != nil {
		return nil, fmt.Errorf("read the Redis URL: %w", err)
	}
	// A retry after a lost reply would charge and record a call twice.
	options.MaxRetries = -1
	options.ContextTimeoutEnabled = true
	options.DialTimeout = time.Second
	options.DialerRetries = 1
	setLogger.Do(func() { redis.SetLogger(libraryLog{log}) })
	return redis.NewClient(options), nil
}

// setLogger guards go-redis's one logger, which would write plain text among our JSON.
var setLogger sync.Once

type libraryLog struct{ log *slog.Logger }

func (l libraryLog) Printf(ctx context.Context, format string, args ...any) {
	l.log.DebugContext(ctx, fmt.Sprintf(format, args...))
}
