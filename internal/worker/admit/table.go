package admit

import (
	"context"
	_ "embed"
	"time"

	"github.com/redis/go-redis/v9"
)

//go:embed table.lua
var saveFieldsSource string

var saveFieldsScript = redis.NewScript(saveFieldsSource)

// table is a hash of one organisation's whose fields expire. It is bounded: past size, those that expire first are forgotten.
type table struct {
	redis redis.UniversalClient
	key   string
	size  int
}

// save keeps value under each of fields, for at least lifetime if there is room.
func (t table) save(ctx context.Context, value []byte, lifetime time.Duration, fields ...string) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), timeout)
	defer cancel()
	args := []any{value, int(lifetime.Seconds()), t.size}
	for _, field := range fields {
		args = append(args, field)
	}
	return saveFieldsScript.Run(ctx, t.redis, []string{t.key, t.key + ":expiry"}, args...).Err()
}

// load returns a value for each of fields. It is empty for one that is missing, and for all after an error.
func (t table) load(ctx context.Context, fields ...string) ([][]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	found, err := t.redis.HMGet(ctx, t.key, fields...).Result()
	values := make([][]byte, len(fields))
	for i, value := range found {
		text, _ := value.(string)
		values[i] = []byte(text)
	}
	return values, err
}
