package snapshot

import (
	"context"
	"encoding/pem"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/egress"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/internal/upstream"
)

func newTestCache(t testing.TB) *Cache {
	guard, err := egress.NewGuard("127.0.0.1")
	require.NoError(t, err)
	return &Cache{Config: Config{Upstreams: upstream.NewPool(guard), Log: slog.New(slog.DiscardHandler)}}
}

func TestANewVersionReplacesWhatIsInItsScopeAndKeepsTheRest(t *testing.T) {
	cache := newTestCache(t)
	kept, edited := model.ServerConfig{ID: uuid.New(), Slug: "kept"}, model.ServerConfig{ID: uuid.New(), Slug: "edited"}
	agent := model.AgentConfig{ID: uuid.New(), KeyHash: secret.HashToken("old")}
	revoked, spared := model.ConnectionConfig{ID: uuid.New()}, model.ConnectionConfig{ID: uuid.New()}
	before := cache.apply(&Org{}, model.OrgConfig{
		Servers: []model.ServerConfig{kept, edited}, Agents: []model.AgentConfig{agent}, Connections: []model.ConnectionConfig{revoked, spared},
	})

	edited.Disabled, agent.KeyHash = true, secret.HashToken("new")
	after := cache.apply(before, model.OrgConfig{
		Scope: model.Only(edited.ID, agent.ID, revoked.ID), Servers: []model.ServerConfig{edited}, Agents: []model.AgentConfig{agent},
	})
	assert.NotNil(t, after.Server("kept"))
	assert.True(t, after.Server("edited").Disabled)
	assert.Nil(t, after.AgentByKey(secret.HashToken("old")))
	assert.NotNil(t, after.AgentByKey(secret.HashToken("new")))
	assert.Nil(t, after.Connection(revoked.ID))
	assert.NotNil(t, after.Connection(spared.ID))
	assert.False(t, before.Server("edited").Disabled, "a version never changes")
	assert.NotNil(t, before.Connection(revoked.ID), "a version never changes")

	emptied := cache.apply(after, model.OrgConfig{})
	assert.Nil(t, emptied.Server("kept"))
	assert.Nil(t, emptied.AgentByID(agent.ID))
	assert.Nil(t, emptied.Connection(spared.ID))
}

func TestAToolSeenToChangeYieldsToTheStoreOnceAVersionHasCaughtUp(t *testing.T) {
	cache := newTestCache(t)
	org := cache.apply(&Org{}, model.OrgConfig{Servers: []model.ServerConfig{{
		ID: uuid.New(), Slug: "lab", Tools: []model.ToolConfig{{Name: "list", Hash: "a", Accepted: "a"}},
	}}})
	require.NoError(t, org.Server("lab").Observe(t.Context(), []model.Definition{{Name: "list", Hash: "b"}},
		func(context.Context, []model.Definition) (int64, error) { return 2, nil }))
	for version, changed := range []bool{true, true, false} {
		org = cache.apply(org, model.OrgConfig{OrgVersion: model.OrgVersion{Version: int64(version)}, Scope: model.Only()})
		assert.Equal(t, changed, org.Server("lab").Tool("list").Changed, "in version %d", version)
	}
}

func TestAChangedToolIsReportedAgainIfARestoreUndidTheReport(t *testing.T) {
	server := newTestCache(t).apply(&Org{}, model.OrgConfig{Servers: []model.ServerConfig{{
		ID: uuid.New(), Slug: "lab", Tools: []model.ToolConfig{{Name: "list", Hash: "a", Accepted: "a"}},
	}}}).Server("lab")
	reports := 0
	for range 2 { // the version that the first report made never arrives
		require.NoError(t, server.Observe(t.Context(), []model.Definition{{Name: "list", Hash: "b"}}, func(context.Context, []model.Definition) (int64, error) {
			reports++
			return 2, nil
		}))
	}
	assert.Equal(t, 2, reports)
}

func TestAReloadKeepsTheConnectionsOfAServerWithItsOwnCA(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) { _, _ = io.WriteString(w, req.RemoteAddr) }))
	defer server.Close()
	stored := model.ServerConfig{ID: uuid.New(), Slug: "lab", Endpoint: model.Endpoint{URL: server.URL}}
	stored.Endpoint.CACertificate = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	cache, org := newTestCache(t), &Org{}
	reloadAndConnect := func() (from string, _ error) {
		org = cache.apply(org, model.OrgConfig{Servers: []model.ServerConfig{stored}})
		resp, err := org.Server("lab").Backend.Do(t.Context(), upstream.Request{Method: http.MethodGet, Header: http.Header{}})
		if err != nil {
			return "", err
		}
		defer resp.Body.Close()
		address, err := io.ReadAll(resp.Body)
		return string(address), err
	}

	first, err := reloadAndConnect()
	require.NoError(t, err)
	stored.Policy = "default: allow"
	second, err := reloadAndConnect()
	require.NoError(t, err)
	assert.Equal(t, first, second)

	stored.Endpoint.CACertificate = ""
	_, err = reloadAndConnect()
	assert.ErrorContains(t, err, "not trusted", "a connection does not outlast the CA that vouched for it")
}
