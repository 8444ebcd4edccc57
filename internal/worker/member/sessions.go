// Package member makes Toolgate a client of each server behind a toolset's URL.
//
// A client's session with a toolset has a session with each member that it has called. These are kept in Redis,
// so that any worker can use them. The two sides may speak different revisions: a [Link] translates.
//
// While Redis is down, a session that this worker has not used in the last minute cannot be used.
package member

import (
	"context"
	"errors"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/singleflight"

	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/internal/worker/admit"
)

const (
	// An organisation's records are bounded in number and age. A client whose own is gone starts a new session.
	maxRecords     = 100_000
	recordLifetime = 7 * 24 * time.Hour

	cacheSize = 50_000
	// cacheLifetime bounds how long a worker that missed a [Note] goes by what is no longer so.
	cacheLifetime = time.Minute
)

// ErrEnded means that the client's session is over, or was never begun.
var ErrEnded = errors.New("the session has ended")

// Client is the agent's side of a toolset.
type Client struct {
	Org uuid.UUID `json:"-"`
	// Key is its session's id. Without a session, it stands for the caller.
	Key string `json:"-"`
	// Shared means that it has no session, so that its requests share members' sessions with others of the same caller.
	Shared    bool `json:"-"`
	Stateless bool `json:"-"`

	Handshake jsontext.Value `json:"handshake,omitzero"` // the params of its initialize
	LogLevel  string         `json:"log_level,omitempty"`
}

func (c Client) field(parts ...string) string {
	field := c.Key
	for _, part := range parts {
		field += "/" + part
	}
	return field
}

// Sessions keeps clients' sessions, and their sessions with members.
type Sessions struct {
	redis   redis.UniversalClient
	sealer  *secret.Sealer
	cache   *lru.Cache[string, cached]
	opening singleflight.Group
	notes   notes
}

type cached struct {
	client  Client
	session session
	until   time.Time
}

// NewSessions returns sessions that are shared with the other workers on client.
func NewSessions(client redis.UniversalClient, keys *secret.Keyring) *Sessions {
	cache, _ := lru.New[string, cached](cacheSize) // it fails only for no size
	return &Sessions{redis: client, sealer: keys.Sealer(secret.MemberSessions), cache: cache}
}

func (s *Sessions) table(org uuid.UUID) admit.Table {
	s.subscribe()
	return admit.NewTable(s.redis, org, "toolset-sessions", maxRecords)
}

func (s *Sessions) recall(field string) (cached, bool) {
	found, ok := s.cache.Get(field)
	return found, ok && time.Now().Before(found.until)
}

func (s *Sessions) remember(field string, entry cached) {
	entry.until = time.Now().Add(cacheLifetime)
	s.cache.Add(field, entry)
}

func seal[T any](s *Sessions, field string, value T) []byte {
	encoded, _ := json.Marshal(value, jsontext.AllowInvalidUTF8(true)) // strings and JSON that has been parsed always encode
	return s.sealer.Seal(encoded, []byte(field))
}

// load takes a record that does not open for none.
func load[T any](ctx context.Context, s *Sessions, org uuid.UUID, field string, into *T) (found bool, _ error) {
	values, err := s.table(org).Load(ctx, field)
	if err != nil {
		return false, err
	}
	plain, err := s.sealer.Open(values[0], []byte(field))
	return err == nil && json.Unmarshal(plain, into) == nil, nil
}

// Save begins a client's session, or changes it.
func (s *Sessions) Save(ctx context.Context, c Client) error {
	if err := s.table(c.Org).Save(ctx, seal(s, c.Key, c), recordLifetime, c.Key); err != nil {
		return err
	}
	s.publish(ctx, Note{Client: c.Key, Changed: c.Key})
	return nil
}

// Find returns the client with a session's id, or ErrEnded.
func (s *Sessions) Find(ctx context.Context, org uuid.UUID, id string) (Client, error) {
	if entry, ok := s.recall(id); ok {
		return entry.client, nil
	}
	c := Client{Org: org, Key: id}
	found, err := load(ctx, s, org, id, &c)
	if err == nil && !found {
		err = ErrEnded
	}
	if err == nil {
		s.remember(id, cached{client: c})
	}
	return c, err
}

// End ends a client's session. The caller then ends those with its members.
func (s *Sessions) End(ctx context.Context, c Client) error {
	err := s.table(c.Org).Delete(ctx, c.Key, c.field(listening))
	s.publish(ctx, Note{Client: c.Key, Changed: c.Key})
	return err
}

// Open reports for each of the members, by [Server.Key], whether the client has a session with it.
func (s *Sessions) Open(ctx context.Context, c Client, members []string) ([]bool, error) {
	open, fields := make([]bool, len(members)), make([]string, len(members))
	if len(members) == 0 {
		return nil, nil
	}
	for i, key := range members {
		fields[i] = c.field(key)
	}
	values, err := s.table(c.Org).Load(ctx, fields...)
	for i, value := range values {
		open[i] = len(value) > 0
	}
	return open, err
}
