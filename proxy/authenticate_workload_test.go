package proxy

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/dev/testenv"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/oauth/workload"
)

func TestAWorkloadsCallOutlivesItsTokenButItsListeningDoesNot(t *testing.T) {
	f, issuer := newFixture(t, "default: allow"), testenv.NewIssuer(t, httptest.NewServer)
	entry := model.Issuer{ID: uuid.New(), URL: issuer.URL, Claims: map[string]string{"sub": "job"}}
	f.config.change(func(_ *model.ServerConfig, agent *model.AgentConfig) {
		entry.AgentID = agent.ID
		agent.Issuers = []model.Issuer{entry}
	})
	c := f.call(callOf("list_vms", "{}"))
	expired := workload.Parse(issuer.Sign("", jwt.MapClaims{"sub": "job", "exp": time.Now().Unix() - 1}))
	c.claim = claim{to: c.claim.to, workload: workloadClaim{expired, entry.ID}}
	_, refusal := f.authenticator.reauthenticate(t.Context(), c)
	require.Nil(t, refusal)

	c.msg.httpMethod = http.MethodGet
	_, refusal = f.authenticator.reauthenticate(t.Context(), c)
	assertRefusal(t, refusal, 401, "", "has expired")

	c.claim.workload.entry = uuid.Nil
	_, _, refusal = f.authenticator.authenticate(t.Context(), c.claim)
	assert.NotNil(t, refusal, "a token whose signature is not proven names no agent")
}
