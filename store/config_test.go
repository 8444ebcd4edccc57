package store

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/dev/testenv"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/secret"
)

func TestOrgConfig(t *testing.T) {
	s := open(t, testenv.Postgres(t))
	acme, other := populate(t, s, "acme"), populate(t, s, "other")
	version := model.OrgVersion{ID: acme.org, Slug: "acme", Version: 2}

	config, err := s.OrgConfig(t.Context(), acme.org)
	require.NoError(t, err)
	assert.Equal(t, model.OrgConfig{
		OrgVersion: version,
		Servers: []model.ServerConfig{{
			ID: acme.server, Slug: "lab", Policy: "default: deny", AuditArguments: model.KeepRedacted, PolicyVersion: 2, Tools: []model.ToolConfig{{Name: "list", Category: "read", Severity: "low", Hash: "seen", Accepted: "pinned"}},
			Grant:    model.UpstreamGrant{ID: acme.server, Sealed: []byte("sealed")},
			Endpoint: model.Endpoint{URL: "https://mcp.example.com", SealedCredentials: []byte("sealed")},
		}},
		Agents:      []model.AgentConfig{{ID: acme.agent, Name: "bot", KeyHash: secret.HashToken("acme"), Servers: []uuid.UUID{acme.server}}},
		Connections: []model.ConnectionConfig{{ID: acme.connection, AgentID: acme.agent, ServerID: acme.server, UserID: acme.user, Person: "acme@example.com"}},
	}, config)

	require.NoError(t, s.DeleteOrganization(t.Context(), other.org, func(Tenant) error { return nil }))
	_, err = s.OrgConfig(t.Context(), other.org)
	assert.ErrorIs(t, err, model.ErrNotFound)
	versions, err := s.OrgVersions(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []model.OrgVersion{version}, versions)

	assert.ErrorContains(t, s.Read(t.Context(), acme.org, func(tx Tenant) error { return tx.Agents().Delete(t.Context(), "bot") }), "read-only")
}

func TestListenersHearOnlyWhatCommits(t *testing.T) {
	database := testenv.Postgres(t)
	s, admin := open(t, database), connect(t, database)
	acme := populate(t, s, "acme")
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	heard, ended := make(chan model.OrgVersion, 8), make(chan error, 1)
	go func() {
		defer close(heard)
		ended <- s.ListenForChanges(ctx, func(version model.OrgVersion) { heard <- version })
	}()
	const listener = "FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'LISTEN%' AND state = 'idle'"
	require.Eventually(t, func() bool { return len(column(t, admin, "SELECT query "+listener)) == 1 }, time.Minute, 10*time.Millisecond)

	change := func(outcome error) error {
		return s.Change(ctx, acme.org, model.Author{}, func(Tenant) (model.Change, error) { return model.Change{}, outcome })
	}
	require.Error(t, change(errors.New("refused")))
	require.NoError(t, change(nil))
	require.NoError(t, s.DeleteOrganization(ctx, acme.org, func(Tenant) error { return nil }))
	assert.Equal(t, model.OrgVersion{ID: acme.org, Slug: "acme", Version: 3}, <-heard)
	assert.Equal(t, model.OrgVersion{ID: acme.org, Slug: "acme"}, <-heard)

	column(t, admin, "SELECT pg_terminate_backend(pid)::text "+listener)
	assert.ErrorContains(t, <-ended, "terminating connection")
}

func TestNoLoginStartsOnAReplacedPassword(t *testing.T) {
	s := open(t, testenv.Postgres(t))
	require.NoError(t, s.Directory(t.Context(), func(d Directory) error {
		user, err := d.CreateUser(t.Context(), "owner@example.com", "old")
		require.NoError(t, err)
		require.NoError(t, d.ReplacePassword(t.Context(), user, "new"))
		_, err = d.CreateLogin(t.Context(), user, time.Now().Add(time.Hour))
		assert.ErrorIs(t, err, model.ErrNotFound)
		assert.ErrorIs(t, d.ReplacePassword(t.Context(), user, "newer"), model.ErrNotFound)
		return nil
	}))
}
