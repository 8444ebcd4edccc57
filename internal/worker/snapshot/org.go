package snapshot

import (
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/policy"
	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/internal/upstream"
	"github.com/toolgate/toolgate/internal/wire"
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

// Server is a registered server with its policy compiled.
type Server struct {
	ID             uuid.UUID
	Slug           string
	URL            string
	Policy         *policy.Policy
	PolicyVersion  int
	Upstream       upstream.Doer
	Masker         upstream.Masker
	Bearer         *upstream.Bearer // nil unless it is connected by OAuth
	Disabled       bool
	ClientOAuth    bool
	CallTimeout    time.Duration // zero: none
	Hidden         Hidden
	AuditArguments model.ArgumentMode
	// Fault, if set, is why the stored configuration cannot be used. Policy and
	// Upstream may then be nil, and every request must be refused.
	Fault error

	grant     uuid.UUID // that Bearer renews; zero if there is none, or it needs reconnecting
	version   int64     // of the organisation
	tools     toolTable
	folded    map[string]string // a tool's name by its wire.Fold, where the two differ
	sightings *sightings
}

// Hidden differs between two versions of a server if they hide different tools.
type Hidden [sha256.Size]byte

// Lookalike returns the tool that a careless server might run when asked for
// name, although the policy would judge name as another tool.
func (s *Server) Lookalike(name string) (string, bool) {
	if _, known := s.tools.find(name); known {
		return "", false
	}
	folded := wire.Fold(name)
	if tool, found := s.tools.find(folded); found {
		return tool.Name, true
	}
	if actual, found := s.folded[folded]; found {
		return actual, true
	}
	return s.Policy.Lookalike(name)
}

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
		server := newServer(stored, config.Version)
		if previous != nil {
			server.inherit(previous.servers[stored.Slug])
		}
		if server.Bearer == nil && stored.Grant.ID != uuid.Nil {
			server.Bearer = c.Tokens.Bearer(config.ID, stored.ID, stored.Grant)
		}
		if server.Fault = c.prepare(server, stored, account); server.Fault != nil {
			c.Log.Error("server refuses all calls", "org", org.Slug, "server", server.Slug, "error", server.Fault)
		}
		org.servers[stored.Slug] = server
	}
	org.connect(config.Connections)
	return org
}

func (s *Server) inherit(old *Server) {
	if old == nil || old.ID != s.ID {
		return
	}
	s.sightings = old.sightings
	if s.grant != uuid.Nil && s.grant == old.grant {
		s.Bearer = old.Bearer
	}
}

func newServer(stored model.ServerConfig, version int64) *Server {
	server := &Server{
		ID:             stored.ID,
		Slug:           stored.Slug,
		URL:            stored.Endpoint.URL,
		PolicyVersion:  stored.PolicyVersion,
		Disabled:       stored.Disabled,
		ClientOAuth:    stored.ClientOAuth,
		AuditArguments: stored.AuditArguments,
		CallTimeout:    time.Duration(stored.Endpoint.CallTimeout) * time.Second,
		version:        version,
		sightings:      newSightings(),
		tools:          newToolTable(stored.Tools),
		folded:         map[string]string{},
	}
	if stored.Grant.Status == model.Connected {
		server.grant = stored.Grant.ID
	}
	for _, tool := range stored.Tools {
		if folded := wire.Fold(tool.Name); folded != tool.Name {
			server.folded[folded] = tool.Name
		}
	}
	return server
}

func (c *Cache) prepare(server *Server, stored model.ServerConfig, account *quota.Account) (err error) {
	if server.Policy, err = c.policies.compile(stored.Policy); err != nil {
		return fmt.Errorf("this worker cannot read its policy: %w", err)
	}
	var hidden []byte
	for _, tool := range stored.Tools {
		if server.Policy.Hides(server.Tool(tool.Name)) {
			hidden = append(append(hidden, tool.Name...), 0)
		}
	}
	server.Hidden = sha256.Sum256(hidden)

	credentials, err := stored.Endpoint.Credentials(c.credentials, stored.ID)
	if err != nil {
		return err
	}
	server.Masker = upstream.NewMasker(credentials)
	client, err := c.Upstreams.Client(upstream.Target{URL: stored.Endpoint.URL, Credentials: credentials, Bearer: server.Bearer, Connection: stored.Endpoint.Connection})
	if server.Upstream = client; stored.Endpoint.Transport == model.HTTPWithSSE {
		server.Upstream = c.LegacySSE.AdaptWithin(account, stored.ID, client)
	}
	return err
}
