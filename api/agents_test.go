package api_test

import (
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/secret"
)

func (c client) orgID() uuid.UUID {
	return uuid.MustParse(c.get("O").text("id"))
}

// workerView is what a worker would load now.
func (c client) workerView() model.OrgConfig {
	config, err := c.config.Store.OrgConfig(c.t.Context(), c.orgID(), 0)
	require.NoError(c.t, err)
	return config
}

func TestAnAgentsLife(t *testing.T) {
	d := deploy(t)
	owner := d.signUp("acme")
	owner.register("a")
	owner.register("b")
	d.signUp("other").register("theirs")

	key := owner.post("O/agents", `{"name":"bot","servers":["b","a","a"]}`).expect(201).text("key")
	view := owner.workerView()
	assert.Equal(t, secret.HashToken(key), view.Agents[0].KeyHash)
	assert.ElementsMatch(t, []uuid.UUID{view.Servers[0].ID, view.Servers[1].ID}, view.Agents[0].Servers)
	assert.Zero(t, view.Agents[0].ExpiresAt)
	assert.Contains(t, owner.with(key).get("O").refused(401, "unauthenticated").text("detail"), "agent key")

	before := d.dump()
	assert.NotContains(t, before+owner.get("O/agents").body, key)
	owner.post("O/agents", `{"name":"bot","servers":[]}`).refused(409, "already_exists", "name")
	owner.post("O/agents", `{"name":"a/b","servers":[]}`).refused(422, "invalid", "name")
	owner.post("O/agents", `{"name":"new","servers":["a","theirs"]}`).refused(422, "invalid", "servers")
	owner.post("O/agents", `{"name":"new","servers":[],"expires_at":"0001-01-01T00:00:00Z"}`).refused(422, "invalid", "expires_at")
	owner.patch("O/agents/bot", `{"expires_at":"9999-12-31T23:59:59-10:00"}`).refused(422, "invalid", "expires_at")
	owner.patch("O/agents/bot", `{"servers":["nul\u0000"]}`).refused(422, "invalid", "servers")
	assert.Equal(t, before, d.dump())

	assert.Equal(t, `["a","b"]`, owner.patch("O/agents/bot", `{"expires_at":"0001-01-01T00:00:00Z"}`).expect(200).raw("servers"))
	assert.WithinDuration(t, time.Now(), owner.workerView().Agents[0].ExpiresAt, time.Minute, "the zero time must not become never")
	assert.NotEqual(t, "null", owner.patch("O/agents/bot", `{"servers":["b"]}`).expect(200).raw("expires_at"))
	assert.Equal(t, "null", owner.patch("O/agents/bot", `{"expires_at":null}`).expect(200).raw("expires_at"))
	assert.Equal(t, "[]", owner.patch("O/agents/bot", `{"servers":[]}`).expect(200).raw("servers"))

	rotated := owner.post("O/agents/bot/rotate", "").expect(200).text("key")
	assert.NotEqual(t, key, rotated)
	assert.Equal(t, secret.HashToken(rotated), owner.workerView().Agents[0].KeyHash)

	owner.delete("O/agents/bot").expect(204)
	assert.Empty(t, owner.workerView().Agents)
	owner.get("O/agents/bot").refused(404, "not_found")
	owner.post("O/agents", `{"name":"bot","servers":["a"]}`).expect(201)
	assert.NotEqual(t, view.Agents[0].ID, owner.workerView().Agents[0].ID)

	owner.delete("O/servers/a").expect(204)
	owner.register("a")
	assert.Equal(t, "[]", owner.get("O/agents/bot").raw("servers"), "a grant does not pass to a new server of the same slug")
}
