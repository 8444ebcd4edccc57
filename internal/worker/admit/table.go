package admit

import (
	"context"
	_ "embed"
	"errors"
	"time"

	"github.com/google/uuid"
	"github.com/redis/go-redis/v9"
)

//go:embed table.lua
var saveFieldsSource string

var saveFieldsScript = redis.NewScript(saveFieldsSource)

// Table is a hash of one organisation's whose fields expire. It is bounded: past size, those that expire first are forgotten.
type Table struct {
	redis redis.UniversalClient
	key   string
	size  int
}

// NewTable returns the organisation's table of this name.
func NewTable(client redis.UniversalClient, org uuid.UUID, name string, size int) Table {
	return Table{client, keyBase(org) + name, size}
}

// Save keeps value under each of fields, for at least lifetime if there is room.
func (t Table) Save(ctx context.Context, value []byte, lifetime time.Duration, fields ...string) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), timeout)
	defer cancel()
	args := []any{value, int(lifetime.Seconds()), t.size}
	for _, field := range fields {
		args = append(args, field)
	}
	return saveFieldsScript.Run(ctx, t.redis, []string{t.key, t.key + ":expiry"}, args...).Err()
}

// Load returns a value for each of fields. It is empty for one that is missing, and for all after an error.
func (t Table) Load(ctx context.Context, fields ...string) ([][]byte, error) {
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

// Add is Save unless the field has a value already.
func (t Table) Add(ctx context.Context, value []byte, lifetime time.Duration, field string) (added bool, err error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), timeout)
	defer cancel()
	if added, err = t.redis.HSetNX(ctx, t.key, field, value).Result(); added {
		err = t.Save(ctx, value, lifetime, field)
	}
	return added, err
}

// Delete forgets fields.
func (t Table) Delete(ctx context.Context, fields ...string) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), timeout)
	defer cancel()
	return errors.Join(t.redis.HDel(ctx, t.key, fields...).Err(), t.redis.ZRem(ctx, t.key+":expiry", fields).Err())
}
