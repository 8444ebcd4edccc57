package snapshot

import (
	"context"
	"net/http"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/dev/testenv"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/internal/worker/quota"
	"github.com/toolgate/toolgate/store"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const (
	people            = 2000
	credentialsOfEach = 10
)

// countingSource counts the loads that bring a new version, and keeps the latest.
type countingSource struct {
	*store.Store
	loads  atomic.Int32
	latest atomic.Pointer[model.OrgConfig]
}

func (s *countingSource) OrgConfig(ctx context.Context, id uuid.UUID, since int64) (model.OrgConfig, error) {
	config, err := s.Store.OrgConfig(ctx, id, since)
	if config.Version != since { // a poll during a load brings on another, which finds nothing
		s.loads.Add(1)
		s.latest.Store(&config)
	}
	return config, err
}

// crowd is an organisation in which every person has a credential for every server.
type crowd struct {
	t       testing.TB
	cache   *Cache
	source  *countingSource
	org     uuid.UUID
	servers []uuid.UUID
	people  []uuid.UUID
}

func newCrowd(t testing.TB) *crowd {
	ctx, database, config := t.Context(), testenv.Postgres(t), newTestCache(t).Config
	require.NoError(t, store.Migrate(ctx, database))
	var err error
	config.Keys, err = secret.ParseKey(secret.GenerateKey())
	require.NoError(t, err)
	st, err := store.Open(ctx, database, config.Keys)
	require.NoError(t, err)
	t.Cleanup(st.Close)
	c := &crowd{t: t, source: &countingSource{Store: st}}
	require.NoError(t, st.Directory(ctx, func(d store.Directory) error {
		owner, err := d.CreateUser(ctx, "owner@example.com", "hash")
		require.NoError(t, err)
		org, err := d.CreateOrganization(ctx, "acme", "acme", owner)
		c.org = org.ID
		return err
	}))
	require.NoError(t, st.Change(ctx, c.org, model.Toolgate, func(tx store.Tenant) (model.Change, error) {
		for i := range credentialsOfEach {
			id := uuid.New()
			c.servers = append(c.servers, id)
			require.NoError(t, tx.Servers().Create(ctx, id, "s"+strconv.Itoa(i), model.Endpoint{URL: "https://mcp.example.com"}))
			require.NoError(t, tx.Servers().SetCredentialMode(ctx, id, model.PerPerson))
			_, err := tx.Policies().Save(ctx, id, "default: allow", "enforce", "test")
			require.NoError(t, err)
		}
		return model.Change{Action: "test.seeded"}, nil
	}))
	config.Source, config.MaxAge, config.Quotas = c.source, time.Hour, &quota.Worker{}
	c.seed(database, config.Keys)
	c.cache = Start(ctx, config)
	t.Cleanup(c.cache.Close)
	require.Eventually(t, func() bool {
		_, err := c.cache.Org(ctx, "acme")
		return err == nil
	}, time.Minute, 10*time.Millisecond)
	return c
}

func (c *crowd) seed(database string, keys *secret.Keyring) {
	ctx, sealer := c.t.Context(), keys.Sealer(secret.UpstreamCredentials)
	conn, err := pgx.Connect(ctx, database)
	require.NoError(c.t, err)
	defer func() { _ = conn.Close(ctx) }()
	var rows [][]any
	for range people {
		person := uuid.New()
		c.people = append(c.people, person)
		for _, server := range c.servers {
			own := sealedKey(c.t, sealer, server, person, person.String())
			rows = append(rows, []any{c.org, own.ID, server, person, own.Revision, own.SealedHeaders, ""})
		}
	}
	_, err = conn.Exec(ctx, `WITH made AS (INSERT INTO users (id, email, password_hash) SELECT id, id || '@example.com', '' FROM unnest($2::uuid[]) id RETURNING id)
		INSERT INTO members (org_id, user_id, role) SELECT $1, id, 'member' FROM made`, c.org, c.people)
	require.NoError(c.t, err)
	columns := []string{"org_id", "id", "server_id", "user_id", "revision", "sealed_headers", "grant_summary"}
	_, err = conn.CopyFrom(ctx, pgx.Identifier{"personal_credentials"}, columns, pgx.CopyFromRows(rows))
	require.NoError(c.t, err)
}

func sealedKey(t testing.TB, sealer *secret.Sealer, server, person uuid.UUID, key string) (own model.PersonalCredential) {
	own = model.PersonalCredential{ID: model.PersonalCredentialID(server, person), ServerID: server, UserID: person, Revision: uuid.New()}
	var err error
	own.SealedHeaders, err = model.Credentials{Headers: map[string]string{"X-Key": key}}.Seal(sealer, own.ID)
	require.NoError(t, err)
	return own
}

func (c *crowd) current() *Org {
	org, err := c.cache.Org(c.t.Context(), "acme")
	require.NoError(c.t, err)
	return org
}

// connect gives the first person another key for the first server.
func (c *crowd) connect(key string) {
	own := sealedKey(c.t, c.cache.credentials, c.servers[0], c.people[0], key)
	require.NoError(c.t, c.source.Change(c.t.Context(), c.org, model.Toolgate, func(tx store.Tenant) (model.Change, error) {
		return model.Change{Action: "test.connected", Scope: model.Only(own.ID)}, tx.PersonalCredentials().Put(c.t.Context(), own)
	}))
}

func (c *crowd) keyOf(person uuid.UUID, server int) string {
	org, header := c.current(), http.Header{}
	_, _ = org.For(org.Server("s"+strconv.Itoa(server)), person).Credential.AddHeaders(c.t.Context(), header)
	return header.Get("X-Key")
}

func TestOnePersonConnectingReloadsNothingElse(t *testing.T) {
	c := newCrowd(t)
	for _, person := range c.people {
		for server := range c.servers {
			require.Equal(t, person.String(), c.keyOf(person, server))
		}
	}
	assert.EqualValues(t, 1, c.source.loads.Load(), "20,000 credentials were used after one load")

	before := c.current()
	c.connect("new")
	require.NoError(t, c.cache.poll(t.Context()))
	<-before.Replaced()
	assert.Equal(t, "new", c.keyOf(c.people[0], 0))
	loaded := c.source.latest.Load()
	assert.Equal(t, model.OrgConfig{OrgVersion: loaded.OrgVersion, Scope: loaded.Scope, Credentials: loaded.Credentials[:1]}, *loaded)
	replaced := 0
	for id, own := range c.current().credentials {
		if own != before.credentials[id] {
			replaced++
		}
	}
	assert.Equal(t, 1, replaced)
}

func BenchmarkPersonalCredentials(b *testing.B) {
	c := newCrowd(b)
	org := c.current()
	reload := func(b *testing.B, previous *Org) {
		for b.Loop() {
			config, err := c.source.OrgConfig(b.Context(), c.org, previous.Version)
			require.NoError(b, err)
			c.cache.apply(previous, config)
		}
	}
	b.Run("find", func(b *testing.B) {
		for i := 0; b.Loop(); i++ {
			org.For(org.Server("s0"), c.people[i%people])
		}
	})
	b.Run("load all", func(b *testing.B) { reload(b, &Org{}) })
	c.connect("new")
	b.Run("reload one", func(b *testing.B) { reload(b, org) })
}
