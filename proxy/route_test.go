package proxy

import (
	"net/http"
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/worker/snapshot"
)

func TestRouteNeedsAGrant(t *testing.T) {
	f := newFixture(t, "default: allow")
	c := f.call(ping)
	found, refusal := findRoute(c.caller, c.endpoint)
	require.Nil(t, refusal)
	assert.Equal(t, route{server: c.endpoint.server}, found)

	_, refusal = findRoute(c.caller, endpoint{server: &snapshot.Server{ID: uuid.New(), Slug: "other"}})
	assertRefusal(t, refusal, 403, audit.Denied, `"bot" has not been granted the server "other"`)
}

func TestARouteWithAnOutageForwardsNothing(t *testing.T) {
	for says, cause := range map[string]func(*fakeConfig){
		"rules are current":   func(c *fakeConfig) { c.stale = true },
		"switched the server": func(c *fakeConfig) { c.change(switchOff) },
		"stored configuration": func(c *fakeConfig) {
			c.change(func(s *model.ServerConfig, _ *model.AgentConfig) { s.Policy = "from_a_later_release: true" })
		},
	} {
		f := newFixture(t, "default: allow")
		cause(f.config)
		assert.Contains(t, f.call(ping).route.outage, says)
		assert.Equal(t, http.StatusServiceUnavailable, f.post(ping).Code)
		assert.Contains(t, f.post(callOf("list_vms", "{}")).Body.String(), `"outcome":"unavailable"`)
		assert.Len(t, f.gate.records, 1, "only the tool call is recorded")
		assert.Empty(t, f.backend.requests)
	}
}
