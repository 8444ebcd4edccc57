package proxy

import (
	"context"
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/credential"
	"github.com/toolgate/toolgate/internal/model"
)

// connectByOAuth gives the server a token that has expired, and that renew replaces.
func (f *fixture) connectByOAuth(renew func() error) {
	f.config.bearer = credential.NewBearer(model.AccessToken{}, func(context.Context, string) (model.AccessToken, error) {
		return model.AccessToken{Value: "renewed-token"}, renew()
	})
	f.config.change(func(server *model.ServerConfig, _ *model.AgentConfig) {
		server.Grant = model.UpstreamGrant{ID: uuid.New()}
		server.Grant.Status = model.Connected
	})
}

func TestACallWithNoTokenSpendsNoLimit(t *testing.T) {
	f := newFixture(t, "default: allow\nrate_limit: 1/hour")
	f.connectByOAuth(func() error { return errDown })
	assert.Contains(t, f.post(callOf("list_vms", "{}")).Body.String(), `Toolgate has no token for the server \"pve\": it is down.`)
	require.Len(t, f.gate.records, 1)
	assert.Equal(t, audit.Unavailable, f.gate.records[0].Outcome)
	assert.Empty(t, f.gate.limits)
}

func TestTheCallerIsCheckedAgainAfterARenewal(t *testing.T) {
	f := newFixture(t, "default: allow")
	f.connectByOAuth(func() error {
		f.config.change(revokeGrant)
		return nil
	})
	_, refusal := f.credentials.prepare(t.Context(), f.call(callOf("list_vms", "{}")))
	assertRefusal(t, refusal, 403, audit.Denied, "has not been granted")
}
