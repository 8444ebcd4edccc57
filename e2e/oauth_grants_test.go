package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"

	"github.com/toolgate/toolgate/internal/dev/testenv"
	"github.com/toolgate/toolgate/internal/secret"
)

func oauthError(r response) string {
	r.t.Helper()
	return r.expect(http.StatusBadRequest).text("error")
}

func TestOAuthDiscoveryFollowsTheSwitch(t *testing.T) {
	t.Parallel()
	s, upstream := newOAuthStack(t, 1), newRecorder(t)
	a := s.signUp(t).protect(upstream.URL, "default: allow")
	a.protect(upstream.URL, "default: allow").switchOAuth("true") // a neighbour's switch opens nothing here
	path := "/mcp/" + a.slug + "/" + a.server
	resourceURL, issuerURL := s.workers[0].URL+"/.well-known/oauth-protected-resource", s.api.URL+"/.well-known/oauth-authorization-server"
	challenge := func(authorization string) string {
		return a.post(listTools, "Authorization", authorization).expect(http.StatusUnauthorized).header.Get("WWW-Authenticate")
	}
	requireOff := func() {
		assert.Equal(t, `Bearer realm="toolgate"`, challenge(""))
		for _, target := range []string{resourceURL, resourceURL + path, issuerURL, issuerURL + path} {
			send(t, http.MethodGet, target, "").expect(http.StatusNotFound)
		}
		send(t, http.MethodPost, a.oauthEndpoint("register"), "{}").expect(http.StatusNotFound)
		send(t, http.MethodOptions, a.url(), "", "Origin", "https://app.example").expect(http.StatusForbidden)
	}
	requireOff()

	a.switchOAuth("true")
	named := `Bearer realm="toolgate", resource_metadata="` + namedProxy + "/.well-known/oauth-protected-resource" + path + `"`
	assert.Equal(t, named, challenge(""))
	assert.Equal(t, named+`, error="invalid_token"`, challenge("Bearer nonsense"))
	resource := send(t, http.MethodGet, resourceURL+path, "").expect(http.StatusOK)
	assert.Equal(t, namedProxy+path, resource.text("resource"))
	assert.Contains(t, resource.body, `"authorization_servers":["`+s.api.URL+path+`"]`)
	assert.Equal(t, a.oauthEndpoint("token"), send(t, http.MethodGet, issuerURL+path, "").expect(http.StatusOK).text("token_endpoint"))
	assert.Equal(t, "allowed", a.outcome("pve_list_vms"), "keys go on working")

	client := a.connectedBy(a.tenant)
	for _, target := range []string{resourceURL + path, issuerURL + path, a.oauthEndpoint("register"), a.oauthEndpoint("token"), a.url()} {
		preflight := send(t, http.MethodOptions, target, "", "Origin", "https://app.example").expect(http.StatusNoContent)
		assert.Equal(t, "*", preflight.header.Get("Access-Control-Allow-Origin"))
	}
	a.post(listTools, "Origin", "https://app.example").expect(http.StatusForbidden)
	client.caller().post(listTools, "Origin", "https://app.example").expect(http.StatusForbidden)
	hosted := a.oauthClient(a.tenant)
	hosted.id = send(t, http.MethodPost, a.oauthEndpoint("register"), `{"redirect_uris":["https://app.example/cb"]}`).text("client_id")
	_, hosted.code, _ = strings.Cut(strings.Split(hosted.consent("redirect_uri", "").header.Get("Location"), "&")[0], "code=")
	hosted.redeem("redirect_uri", "").expect(http.StatusOK)
	hosted.caller().post(listTools, "Origin", "https://app.example").expect(http.StatusOK)

	a.switchOAuth("false")
	requireOff()
	client.consent().expect(http.StatusNotFound)
	a.switchOAuth("true")
	client.requireRevoked()
}

func TestOAuthRefusals(t *testing.T) {
	t.Parallel()
	s, upstream := newOAuthStack(t, 1), newRecorder(t)
	org, otherOrg := s.signUp(t), s.signUp(t)
	protect := func(t *testing.T) *agent {
		return org.in(t).protect(upstream.URL, "default: allow").switchOAuth("true")
	}

	t.Run("a token for another server or organisation", func(t *testing.T) {
		a, neighbour := protect(t), protect(t)
		a.rest(http.MethodPatch, "O/agents/"+a.name, `{"servers":["`+a.server+`","`+neighbour.server+`"]}`).expect(http.StatusOK)
		otherOrg.in(t).rest(http.MethodPost, "O/servers", `{"slug":"`+a.server+`","url":"`+upstream.URL+`"}`).expect(http.StatusCreated)
		namesake := otherOrg.in(t).newAgent(a.server).switchOAuth("true")
		client, unused := a.connectedBy(org), a.oauthClient(org).getCode()
		for _, other := range []*agent{neighbour, namesake} {
			misled, early := *client, *unused
			misled.bot, early.bot = other, other
			misled.caller().post(listTools).expect(http.StatusUnauthorized)
			assert.Equal(t, "invalid_grant", oauthError(misled.renew()))
			assert.Equal(t, "invalid_grant", oauthError(early.redeem()))
			assert.Equal(t, "invalid_target", oauthError(client.renew("resource", namedProxy+"/mcp/"+other.slug+"/"+other.server)))
		}
		client.requireWorks()
	})

	t.Run("a login at the proxy", func(t *testing.T) {
		protect(t).post(listTools, "Authorization", "Bearer "+org.token).expect(http.StatusUnauthorized)
	})

	t.Run("an access token at the REST API or upstream", func(t *testing.T) {
		a := protect(t)
		client := a.connectedBy(org)
		for _, token := range []string{client.access, client.refresh} {
			a.rest(http.MethodGet, "/me", "", "Authorization", "Bearer "+token).expect(http.StatusUnauthorized)
		}
		a.post(listTools, "Authorization", "Bearer "+client.refresh).expect(http.StatusUnauthorized)
		upstream.forget()
		client.requireWorks()
		assert.Empty(t, upstream.calls()[0].Header.Get("Authorization"))
	})

	t.Run("a reused code", func(t *testing.T) {
		client := protect(t).connectedBy(org)
		assert.Equal(t, "invalid_grant", oauthError(client.redeem("code_verifier", oauth2.GenerateVerifier())))
		client.requireWorks()
		assert.Equal(t, "invalid_grant", oauthError(client.redeem()))
		client.requireRevoked()
		assert.Contains(t, client.bot.rest(http.MethodGet, "O/audit/changes?limit=1", "").body, "authorization_code reused")
	})

	t.Run("a wrong verifier or client", func(t *testing.T) {
		a := protect(t)
		client, otherID := a.oauthClient(org).getCode(), a.oauthClient(org).id
		assert.Equal(t, "invalid_grant", oauthError(client.redeem("code_verifier", oauth2.GenerateVerifier())))
		assert.Equal(t, "invalid_request", oauthError(client.redeem("code_verifier", "")))
		assert.Equal(t, "invalid_grant", oauthError(client.redeem("client_id", otherID)))
		client.consent("code_challenge_method", "plain", "code_challenge", client.verifier).expect(http.StatusUnprocessableEntity)
		client.redeem().expect(http.StatusOK)
		assert.Equal(t, "invalid_grant", oauthError(client.renew("client_id", otherID)))
		assert.Equal(t, "unsupported_grant_type", oauthError(client.renew("grant_type", "client_credentials")))
	})

	t.Run("a changed redirect", func(t *testing.T) {
		client := protect(t).oauthClient(org)
		assert.Empty(t, client.consent("redirect_uri", clientCallback+"/other").expect(http.StatusUnprocessableEntity).header.Get("Location"))
		otherPort := strings.Replace(clientCallback, "7777", "7778", 1)
		assert.Contains(t, client.consent("redirect_uri", otherPort).header.Get("Location"), otherPort+"?code=")
		assert.Equal(t, "invalid_grant", oauthError(client.getCode().redeem("redirect_uri", otherPort)))
	})

	t.Run("all but one of a race for a code", func(t *testing.T) {
		client := protect(t).oauthClient(org).getCode()
		var racers sync.WaitGroup
		var won atomic.Int32
		for range 12 {
			racers.Go(func() {
				if new(*client).redeem().status == http.StatusOK {
					won.Add(1)
				}
			})
		}
		racers.Wait()
		assert.EqualValues(t, 1, won.Load())
	})

	t.Run("what has expired", func(t *testing.T) {
		a := protect(t)
		waiting, idle, live := a.oauthClient(org).getCode(), a.connectedBy(org), a.connectedBy(org)
		ids := a.connections()
		queryValue[bool](t, s.database, fmt.Sprintf("UPDATE client_connections SET expires_at = now() WHERE id IN ('%s', '%s') RETURNING true", ids[1].ID, ids[2].ID))
		assert.Equal(t, "invalid_grant", oauthError(waiting.redeem()))
		assert.Equal(t, "invalid_grant", oauthError(idle.renew()))
		queryValue[bool](t, s.database, "UPDATE schedule SET due_at = now() WHERE kind = 'expire-connection' RETURNING true")
		idle.requireRevoked()
		eventually(t, "every job has run", func() bool {
			return queryValue[bool](t, s.database, `SELECT NOT EXISTS (
				SELECT FROM schedule s LEFT JOIN client_connections c ON c.id = s.subject
				WHERE kind = 'expire-connection' AND (c.id IS NULL OR s.due_at < c.expires_at - interval '1s'))`)
		})
		live.requireWorks()
	})

	t.Run("one connection too many", func(t *testing.T) {
		a := protect(t)
		client := a.oauthClient(a.admitMember("admin"))
		for range 200 {
			client.getCode()
		}
		assert.Contains(t, client.consent().expect(http.StatusUnprocessableEntity).body, "Revoke one first")
	})

	t.Run("consent from another site, or by an API token", func(t *testing.T) {
		client := protect(t).oauthClient(org)
		form := "decision=allow&agent=" + client.bot.name
		client.postForm(client.authorizeURL(), form, "Cookie", "toolgate_login="+org.token, "Sec-Fetch-Site", "cross-site").expect(http.StatusForbidden)
		assert.Equal(t, "/login", client.postForm(client.authorizeURL(), form, "Cookie", "toolgate_login="+org.apiToken("owner")).header.Get("Location"))
		client.person = otherOrg
		client.consent().expect(http.StatusNotFound)
	})
}

func TestOAuthClientsRegisterThemselves(t *testing.T) {
	t.Parallel()
	a := newOAuthStack(t, 1).signUp(t).protect(newRecorder(t).URL, "default: allow").switchOAuth("true")

	registered := send(t, http.MethodPost, a.oauthEndpoint("register"), `{"redirect_uris":["`+clientCallback+`"],"token_endpoint_auth_method":"client_secret_basic"}`)
	confidential := a.oauthClient(a.tenant)
	confidential.id = registered.text("client_id")
	assert.Equal(t, "invalid_client", oauthError(confidential.getCode().redeem()))
	config := oauth2.Config{ClientID: confidential.id, ClientSecret: registered.text("client_secret"), Endpoint: oauth2.Endpoint{
		TokenURL: a.oauthEndpoint("token"), AuthStyle: oauth2.AuthStyleInHeader,
	}}
	token, err := config.Exchange(t.Context(), confidential.code, oauth2.VerifierOption(confidential.verifier))
	require.NoError(t, err)
	confidential.access = token.AccessToken
	confidential.requireWorks()

	tooLarge := `{"redirect_uris":["` + clientCallback + `"],"client_name":"` + strings.Repeat("x", 20_000) + `"}`
	assert.Equal(t, "invalid_client_metadata", oauthError(send(t, http.MethodPost, a.oauthEndpoint("register"), tooLarge)))
}

func TestANewTokenWorksBeforeAWorkerHasPolled(t *testing.T) {
	t.Parallel()
	a := newOAuthStack(t, 1, "TOOLGATE_NOTIFY=false").signUp(t).protect(newRecorder(t).URL, "default: allow").switchOAuth("true")
	assert.Equal(t, "allowed", a.connectedBy(a.tenant).caller().outcome("pve_list_vms"))
}

func TestAccessTokensNeedNoDatabaseAndSurviveANewKey(t *testing.T) {
	t.Parallel()
	postgres, oldKey := testenv.PostgresServer(t), secret.GenerateKey()
	s := newStackOn(t, postgres.URL, 0, "TOOLGATE_SECRET_KEY="+oldKey)
	s.addWorker("TOOLGATE_PUBLIC_URL="+s.api.URL, "TOOLGATE_SECRET_KEY="+secret.GenerateKey()+","+oldKey)
	a := s.signUp(t).protect(newRecorder(t).URL, "default: allow").switchOAuth("true")
	client := a.connectedBy(a.tenant)
	a.settle()
	postgres.Stop()
	assert.Equal(t, "allowed", client.caller().outcome("pve_list_vms"))
	assert.Equal(t, "server_error", client.renew().expect(http.StatusServiceUnavailable).text("error"), "so that the client keeps its refresh token")
}
