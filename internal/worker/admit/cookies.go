package admit

import (
	"context"
	"time"

	"github.com/google/uuid"
	"github.com/redis/go-redis/v9"
)

const (
	maxCookieSessions = 10_000 // for each organisation
	cookieLifetime    = 7 * 24 * time.Hour
)

// Cookies keeps, for every worker, the cookies that a server has changed since a session began.
type Cookies struct {
	Redis redis.UniversalClient
}

func (c Cookies) table(org uuid.UUID) Table {
	return NewTable(c.Redis, org, "cookies", maxCookieSessions)
}

// Save replaces the session's cookies.
func (c Cookies) Save(ctx context.Context, org uuid.UUID, session string, sealed []byte) error {
	return c.table(org).Save(ctx, sealed, cookieLifetime, session)
}

// Load returns the session's cookies, which are empty if none were saved.
func (c Cookies) Load(ctx context.Context, org uuid.UUID, session string) (sealed []byte, _ error) {
	values, err := c.table(org).Load(ctx, session)
	return values[0], err
}
