package proxy

import (
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/wire"
	"github.com/toolgate/toolgate/internal/worker/snapshot"
)

const initialize = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{}}`

func TestASessionIDServesOnlyItsOwnCallerAndServer(t *testing.T) {
	f := newFixture(t, "default: allow")
	c := f.call(ping, wire.HeaderSession, f.post(initialize).Header().Get(wire.HeaderSession))
	assert.NotEmpty(t, c.session.id)
	assert.Equal(t, "the-server's", c.session.upstream)

	for name, spoil := range map[string]func(*call){
		"another agent":  func(c *call) { c.agent = &snapshot.Agent{ID: uuid.New()} },
		"another person": func(c *call) { c.connection.UserID = uuid.New() },
		"another URL": func(c *call) {
			c.endpoint.server = &snapshot.Server{ID: c.endpoint.server.ID, URL: "https://other.test"}
		},
	} {
		t.Run(name, func(t *testing.T) {
			other := c
			spoil(&other)
			_, refusal := f.sessions.resume(other.caller, other.endpoint, other.msg)
			assertRefusal(t, refusal, 404, audit.Invalid, "Session not found")
		})
	}
}

func TestAChosenSessionNameIsNoIssuedID(t *testing.T) {
	named, refusal := namedSession("nightly")
	require.Nil(t, refusal)
	assert.NotEqual(t, session{id: "nightly"}.key(), named.key())
	_, refusal = namedSession("née")
	assertRefusal(t, refusal, 400, audit.Invalid, "printable ASCII")
}

func TestAnAgentOpensOnlySoManySessions(t *testing.T) {
	f := newFixture(t, "default: allow")
	for _, want := range []int{200, 200, 429} {
		assert.Equal(t, want, f.post(initialize).Code)
	}
}
