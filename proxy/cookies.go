package proxy

import (
	"context"
	"log/slog"
	"net/http"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/internal/upstream"
)

// CookieStore shares among workers the cookies that a server changes during a session.
type CookieStore interface {
	Save(ctx context.Context, org uuid.UUID, session string, sealed []byte) error
	Load(ctx context.Context, org uuid.UUID, session string) (sealed []byte, err error)
}

// cookies keeps a session's cookies current, since some balancers renew theirs with every reply. Those that came
// with initialize are sealed in the session id, and stand in when the store fails. A session that began with none costs nothing.
type cookies struct {
	store  CookieStore
	sealer *secret.Sealer
	log    *slog.Logger
}

func (s cookies) load(ctx context.Context, c call) upstream.Cookies {
	if c.session.cookies == "" {
		return ""
	}
	sealed, err := s.store.Load(ctx, c.org.ID, c.session.id)
	if err != nil {
		c.logger(s.log).Warn("cannot read a session's latest cookies", "error", err)
	}
	if latest, err := s.sealer.Open(sealed, []byte(c.session.id)); err == nil && len(latest) > 0 {
		return upstream.Cookies(latest)
	}
	return c.session.cookies
}

// update returns the session's cookies as resp leaves them.
func (s cookies) update(ctx context.Context, c call, resp *http.Response) upstream.Cookies {
	was := c.session.cookies
	now := was.Update(resp)
	if was != "" && now != was {
		if err := s.store.Save(ctx, c.org.ID, c.session.id, s.sealer.Seal([]byte(now), []byte(c.session.id))); err != nil {
			c.logger(s.log).Warn("cannot store a session's latest cookies", "error", err)
		}
	}
	return now
}
