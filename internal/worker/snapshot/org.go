package snapshot

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/internal/worker/quota"
)

// Org is one version of an organisation's configuration, ready to serve. It never changes.
type Org struct {
	model.OrgVersion
	Quota       *quota.Account // the same in every version
	servers     map[string]*Server
	agents      map[secret.TokenHash]*Agent
	connections map[uuid.UUID]*Connection

	current context.Context // ends when this version is replaced
	retire  context.CancelFunc
}

// Server returns the server with slug, or nil.
func (o *Org) Server(slug string) *Server { return o.servers[slug] }

// Agent returns the agent whose key has this hash, or nil. It may have expired.
func (o *Org) Agent(key secret.TokenHash) *Agent { return o.agents[key] }

// AfterReplaced runs f in its own goroutine once a newer version is in force or
// the organisation is deleted, unless stop is called first.
func (o *Org) AfterReplaced(f func()) (stop func() bool) {
	return context.AfterFunc(o.current, f)
}

// Replaced is closed at that same moment.
func (o *Org) Replaced() <-chan struct{} { return o.current.Done() }

// Agent is a caller with a key.
type Agent struct {
	ID        uuid.UUID
	Name      string
	ExpiresAt time.Time // zero: never
	servers   map[uuid.UUID]bool
}

// Expired reports whether the agent's key has run out.
func (a *Agent) Expired(now time.Time) bool {
	return !a.ExpiresAt.IsZero() && !now.Before(a.ExpiresAt)
}

// Granted reports whether the agent may use server.
func (a *Agent) Granted(server *Server) bool { return a.servers[server.ID] }

// compile reuses what has not changed since previous, which may be nil.
func (c *Cache) compile(config model.OrgConfig, previous *Org, account *quota.Account) *Org {
	org := &Org{
		OrgVersion: config.OrgVersion,
		Quota:      account,
		servers:    make(map[string]*Server, len(config.Servers)),
		agents:     make(map[secret.TokenHash]*Agent, len(config.Agents)),
	}
	org.current, org.retire = context.WithCancel(context.Background())
	for _, stored := range config.Agents {
		agent := &Agent{ID: stored.ID, Name: stored.Name, ExpiresAt: stored.ExpiresAt, servers: map[uuid.UUID]bool{}}
		for _, id := range stored.Servers {
			agent.servers[id] = true
		}
		org.agents[stored.KeyHash] = agent
	}
	for _, stored := range config.Servers {
		var old *Server
		if previous != nil {
			old = previous.servers[stored.Slug]
		}
		org.servers[stored.Slug] = c.compileServer(org, stored, old)
	}
	org.connect(config.Connections)
	return org
}
