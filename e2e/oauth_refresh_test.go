package e2e

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// age moves the last refresh of the client's connection into the past.
func (c *oauthClient) age(seconds int) {
	c.bot.t.Helper()
	queryValue[bool](c.bot.t, c.bot.database, fmt.Sprintf(
		"UPDATE client_connections SET refreshed_at = refreshed_at - interval '%d seconds' WHERE client_id = '%s' RETURNING true", seconds, c.id))
}

func TestARefreshTokenHasAShortGrace(t *testing.T) {
	t.Parallel()
	s := newOAuthStack(t, 1)
	a := s.signUp(t).protect(newRecorder(t).URL, "default: allow").switchOAuth("true")
	secondAPI := serve(t, s.env, "api")
	connect := func(t *testing.T) *oauthClient {
		bot := *a
		bot.tenant = a.in(t)
		return bot.connectedBy(bot.tenant)
	}

	t.Run("refreshes that race on two processes get one token", func(t *testing.T) {
		client, replies := connect(t), make([]response, 12)
		form := encodePairs("client_id", client.id, "grant_type", "refresh_token", "refresh_token", client.refresh)
		var racers sync.WaitGroup
		for i := range replies {
			api := []*process{s.api, secondAPI}[i%2]
			racers.Go(func() { replies[i] = client.postForm(api.URL+"/oauth/"+a.slug+"/"+a.server+"/token", form) })
		}
		racers.Wait()
		successor := replies[0].expect(http.StatusOK).text("refresh_token")
		assert.NotEqual(t, client.refresh, successor)
		for _, reply := range replies {
			assert.Equal(t, successor, reply.expect(http.StatusOK).text("refresh_token"))
			client.access = reply.text("access_token")
			assert.Equal(t, "allowed", client.caller().outcome("pve_list_vms"))
		}
		client.age(600)
		assert.NotEqual(t, successor, client.renew("refresh_token", successor).expect(http.StatusOK).text("refresh_token"))
	})

	t.Run("a late reply does not outdate what the client has", func(t *testing.T) {
		client := connect(t)
		first := client.refresh
		late := client.renew().expect(http.StatusOK).text("refresh_token")
		client.renew().expect(http.StatusOK)
		client.renew("refresh_token", first).expect(http.StatusOK)
		client.age(600)
		client.renew("refresh_token", late).expect(http.StatusOK)
		client.requireWorks()
	})

	t.Run("it ends after 30 seconds, however much it is used", func(t *testing.T) {
		client := connect(t)
		first := client.refresh
		client.renew().expect(http.StatusOK)
		client.age(15)
		client.renew("refresh_token", first).expect(http.StatusOK)
		client.renew().expect(http.StatusOK)
		client.age(15)
		assert.Equal(t, "invalid_grant", oauthError(client.renew("refresh_token", first)))
		client.requireRevoked()
		assert.Contains(t, client.bot.rest(http.MethodGet, "O/audit/changes?limit=1", "").body, "refresh_token reused")
	})

	t.Run("an older token has none", func(t *testing.T) {
		client := connect(t)
		first := client.refresh
		client.renew().expect(http.StatusOK)
		client.age(600)
		client.renew().expect(http.StatusOK)
		assert.Equal(t, "invalid_grant", oauthError(client.renew("refresh_token", first)))
		client.requireRevoked()
	})

	t.Run("another client and a revoked connection have none", func(t *testing.T) {
		client := connect(t)
		first := client.refresh
		client.renew().expect(http.StatusOK)
		assert.Equal(t, "invalid_grant", oauthError(client.renew("refresh_token", first, "client_id", connect(t).id)))
		client.postForm(a.oauthEndpoint("revoke"), encodePairs("client_id", client.id, "token", client.refresh)).expect(http.StatusOK)
		assert.Equal(t, "invalid_grant", oauthError(client.renew("refresh_token", first)))
	})
}

func TestTheTypeScriptClientRefreshesInParallel(t *testing.T) {
	t.Parallel()
	proxyAddress := freeAddress(t)
	s := newOAuthStack(t, 0, "TOOLGATE_PROXY_URL=http://"+proxyAddress)
	s.addWorker("TOOLGATE_LISTEN=" + proxyAddress)
	a := s.signUp(t).protect(newRecorder(t).URL, "default: allow").switchOAuth("true")
	client, issuer := a.connectedBy(a.tenant), s.api.URL+"/mcp/"+a.slug+"/"+a.server

	for range 3 {
		cmd := exec.CommandContext(t.Context(), nodePath(t), "node/refresher.cjs", a.url(), issuer, client.id, client.access, client.refresh)
		cmd.Env, cmd.Stderr = append(os.Environ(), "NODE_PATH="+toolsPath(t, "npm/node_modules")), t.Output()
		output, err := cmd.Output()
		require.NoError(t, err)
		var run struct {
			Results []string `json:"results"`
			Saved   []struct {
				Access  string `json:"access_token"`
				Refresh string `json:"refresh_token"`
			} `json:"saved"`
		}
		require.NoError(t, json.Unmarshal(output, &run))
		require.Equal(t, slices.Repeat([]string{"ran pve_list_vms"}, 10), run.Results)
		require.Greater(t, len(run.Saved), 1, "the client refreshed more than once")
		require.NotEqual(t, client.refresh, run.Saved[0].Refresh)
		client.access, client.refresh = run.Saved[0].Access, run.Saved[0].Refresh
		for _, tokens := range run.Saved {
			assert.Equal(t, client.refresh, tokens.Refresh, "it does not matter which reply the client keeps")
		}
		client.age(600)
	}
}
