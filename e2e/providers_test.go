package e2e

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const ownClient = `"client_id":"our-client","client_secret":"our-secret"`

// hostedAgent is an agent that was granted a hostedServer. The bodies that it sends may name that server's origins.
type hostedAgent struct {
	*agent
	hosted *hostedServer
}

func (s *stack) protectHosted(t testing.TB, shape providerShape) hostedAgent {
	hosted := newHostedServer(t, shape)
	return hostedAgent{s.signUp(t).protect(hosted.fill(shape.url), "default: allow"), hosted}
}

// try goes as far as it can towards connecting, and returns the last reply.
func (a hostedAgent) try(fields ...string) response {
	a.t.Helper()
	begun := a.pressConnect(a.hosted.fill("{" + strings.Join(fields, ",") + "}"))
	if !strings.Contains(begun.body, `"authorization_url"`) {
		return begun
	}
	back := send(a.t, http.MethodGet, begun.text("authorization_url"), "").expect(http.StatusFound)
	return a.finishConnecting(answerIn(a.t, back.header.Get("Location")))
}

func (a hostedAgent) connect(fields ...string) {
	a.t.Helper()
	a.try(fields...).expect(http.StatusOK)
	a.settle()
}

func (a hostedAgent) refusal(fields ...string) string {
	a.t.Helper()
	return a.try(fields...).expect(http.StatusUnprocessableEntity).text("detail")
}

// advice returns the field that a refusal says to send.
func (a hostedAgent) advice(refusal string) string {
	a.t.Helper()
	field := regexp.MustCompile(`"accept": \{.*"\}`).FindString(refusal)
	require.NotEmpty(a.t, field, refusal)
	return field
}

type upstreamState struct {
	Status     string            `json:"status"`
	Warning    string            `json:"warning"`
	Deviations map[string]string `json:"deviations"`
	Settings   struct {
		Accept map[string]string `json:"accept"`
		Scopes []string          `json:"scopes"`
	} `json:"settings"`
}

func (a hostedAgent) state() upstreamState {
	a.t.Helper()
	return decode[struct {
		OAuth upstreamState `json:"upstream_oauth"`
	}](a.serverNow()).OAuth
}

// logged returns the details of the latest change of a kind.
func (a hostedAgent) logged(action string) map[string]string {
	a.t.Helper()
	for _, change := range decode[page[struct {
		Action string            `json:"action"`
		Detail map[string]string `json:"detail"`
	}]](a.rest(http.MethodGet, "O/audit/changes", "")).Items {
		if change.Action == action {
			return change.Detail
		}
	}
	return nil
}

func (a hostedAgent) assertRenews() {
	a.t.Helper()
	assert.Equal(a.t, "allowed", a.outcome("pve_list_vms"))
	a.hosted.endAccessToken()
	assert.Contains(a.t, a.outcome("pve_list_vms"), "HTTP 401")
	assert.Equal(a.t, "allowed", a.outcome("pve_list_vms"), "with a renewed token")
}

func TestProvidersDeviationsAreNamedAndCanBeAccepted(t *testing.T) {
	s := newStack(t, 1)
	for name, test := range map[string]struct {
		shape     providerShape
		registers bool
		accept    string
	}{
		"Atlassian":            {atlassianShape(), true, `{"issuer_mismatch":"<api>"}`},
		"Atlassian, by tenant": {atlassianTenantShape(), true, `{"issuer_mismatch":"<login>"}`},
		"PagerDuty":            {pagerDutyShape(), false, `{"issuer_mismatch":"<login>/global/oauth/anonymous"}`},
		"Cognito":              {cognitoShape(), false, `{"pkce_undeclared":"<login>/pool"}`},
		"GitLab":               {gitLabShape(), true, `{"resource_list":"<mcp>/api/v4/mcp"}`},
		"Entra":                {entraShape("acme", "acme", "api://app"), false, `{"pkce_undeclared":"<login>/acme/v2.0","resource_mismatch":"api://app"}`},
		"Entra, for any tenant": {
			entraShape("organizations", "{tenantid}", "api://app"), false,
			`{"issuer_mismatch":"<login>/{tenantid}/v2.0","pkce_undeclared":"<login>/{tenantid}/v2.0","resource_mismatch":"api://app"}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			bot := s.protectHosted(t, test.shape)
			var client []string
			if !test.registers {
				client = []string{ownClient}
			}
			var want map[string]string
			require.NoError(t, json.Unmarshal([]byte(bot.hosted.fill(test.accept)), &want))
			advice := bot.advice(bot.refusal(client...))
			assert.Empty(t, bot.state().Settings.Accept)
			for name := range want {
				assert.Contains(t, bot.serverNow().body, `"name":"`+name+`"`, "the scan found it too")
			}

			bot.connect(append(client, advice)...)
			bot.assertRenews()
			bot.connect() // with what was accepted before
			state := bot.state()
			assert.Equal(t, want, state.Settings.Accept)
			assert.Equal(t, want, state.Deviations)
			assert.Empty(t, state.Warning)
			for _, action := range []string{"server.connect_begun", "server.connected"} {
				assert.JSONEq(t, bot.hosted.fill(test.accept), bot.logged(action)["accepted_deviations"])
			}
		})
	}
}

func TestProvidersAndTheirSettings(t *testing.T) {
	s := newStack(t, 1)

	t.Run("Google lists its tools to anyone, and must be asked for a refresh token", func(t *testing.T) {
		bot := s.protectHosted(t, googleShape())
		record := bot.rest(http.MethodGet, "O/servers/"+bot.server+"/record", "")
		assert.Equal(t, "oauth", record.text("auth", "posture"))
		assert.Contains(t, record.body, `"unchallenged":true`)
		assert.Equal(t, "not_connected", bot.state().Status)

		bot.connect(ownClient)
		assert.Contains(t, bot.state().Warning, "no refresh token")
		assert.Equal(t, "false", bot.logged("server.connected")["refresh_token"])

		bot.connect(`"authorization_parameters":{"access_type":"offline","prompt":"consent"}`)
		assert.Contains(t, bot.logged("server.connect_begun")["authorization_parameters"], "offline")
		bot.connect()
		assert.Empty(t, bot.state().Warning)
		bot.assertRenews()
	})

	t.Run("an open server stays open beside another's metadata", func(t *testing.T) {
		shape := googleShape()
		shape.documents["<mcp>"+resourceDocument+"/mcp/v1"] = `{"resource":"<mcp>/private","authorization_servers":["<login>"]}`
		bot := s.protectHosted(t, shape)
		assert.Equal(t, "open", bot.rest(http.MethodGet, "O/servers/"+bot.server+"/record", "").text("auth", "posture"))
		assert.NotContains(t, bot.serverNow().body, "upstream_oauth")
	})

	t.Run("Entra refuses the resource parameter", func(t *testing.T) {
		for _, flow := range []string{`"flow":"authorization_code"`, `"flow":"client_credentials"`} {
			bot := s.protectHosted(t, entraShape("acme", "acme", "<mcp>/mcp"))
			refusal := bot.refusal(flow, ownClient, `"accept":{"pkce_undeclared":"<login>/acme/v2.0"}`)
			assert.Contains(t, refusal, "invalid_target")
			bot.connect(flow, ownClient, bot.advice(refusal), `"authorization_parameters":{"prompt":""}`)
			bot.assertRenews()
			asked, _ := bot.hosted.latest()
			assert.NotContains(t, asked, "prompt", "which asks a tenant's users for a consent that they may not give")
			assert.Contains(t, bot.state().Deviations, "resource_unsupported")
		}
	})

	t.Run("an acceptance holds only while the deviation is the same", func(t *testing.T) {
		bot := s.protectHosted(t, atlassianShape())
		assert.Contains(t, bot.refusal(`"accept":{"issuer_mismatch":"<login>"}`), "issuer_mismatch")
		bot.connect(`"accept":{"issuer_mismatch":"<api>","pkce_undeclared":"<api>"}`)
		assert.NotContains(t, bot.state().Settings.Accept, "pkce_undeclared", "nothing is accepted in advance")
		assert.Contains(t, bot.refusal(`"accept":{}`), "issuer_mismatch")

		bot.hosted.edit("<api>", "<login>")
		assert.Contains(t, bot.advice(bot.refusal()), bot.hosted.fill("<login>"))
		assert.Equal(t, "allowed", bot.outcome("pve_list_vms"), "the old tokens stay")

		bot.hosted.edit("<login>", "<mcp>")
		bot.connect()
		assert.Empty(t, bot.state().Settings.Accept)
		assert.Empty(t, bot.logged("server.connected")["accepted_deviations"])
	})

	t.Run("an accepted issuer must name itself, and gets the code", func(t *testing.T) {
		bot := s.protectHosted(t, atlassianTenantShape())
		accept := `"accept":{"issuer_mismatch":"<login>"}`
		answer := bot.authorizeUpstream(bot.hosted.fill("{" + accept + "}"))
		answer["iss"] = bot.hosted.fill("<login>/tenant")
		assert.Contains(t, bot.finishConnecting(answer).expect(http.StatusUnprocessableEntity).text("detail"), "did not come from")

		bot.hosted.edit("<login>/oauth/token", "<mcp>/token")
		assert.Contains(t, bot.refusal(accept), "does not belong to that issuer")
		_, token := bot.hosted.latest()
		assert.Empty(t, token)
	})

	t.Run("entered endpoints", func(t *testing.T) {
		bot := s.protectHosted(t, providerShape{url: "<mcp>/mcp"})
		endpoints := func(token string) string {
			return `"endpoints":{"issuer":"<login>","authorization_endpoint":"<login>/authorize?p=staff","token_endpoint":"` + token + `","token_auth_method":"client_secret_post"}`
		}
		assert.Contains(t, bot.refusal(ownClient), "publishes no OAuth metadata")
		bot.connect(ownClient, endpoints("<api>/token"), `"token_parameters":{"audience":"a&b=c"}`, bot.advice(bot.refusal(ownClient, endpoints("<api>/token"))))
		bot.connect()
		bot.assertRenews()
		asked, token := bot.hosted.latest()
		assert.Equal(t, []string{"staff", "refresh_token", "a&b=c", "our-secret"},
			[]string{asked.Get("p"), token.Get("grant_type"), token.Get("audience"), token.Get("client_secret")})
		assert.Contains(t, bot.logged("server.connect_begun")["endpoints"], bot.hosted.fill("<api>/token"))

		assert.Contains(t, bot.refusal(endpoints("<mcp>/token")), "client_secret: must be given again", "or an admin could read the stored one")
		assert.Contains(t, bot.refusal(endpoints("ftp://127.0.0.1/token")), "HTTPS")
		assert.Contains(t, bot.refusal(`"authorization_parameters":{"redirect_uri":"<mcp>"}`), "redirect_uri")
		assert.Contains(t, bot.refusal(`"token_parameters":{"code_verifier":""}`), "code_verifier")
	})

	t.Run("reconnecting asks for the admin's scopes, or else for the server's of now", func(t *testing.T) {
		bot := s.protectHosted(t, googleShape())
		asks := func(fields ...string) string {
			bot.connect(fields...)
			asked, _ := bot.hosted.latest()
			return asked.Get("scope")
		}
		bot.connect(ownClient)
		bot.hosted.edit("<api>/auth/calendar", "everything")
		assert.Equal(t, "everything", asks())
		assert.Equal(t, "read", asks(`"scopes":["read"]`))
		require.Equal(t, "read", asks())
		assert.Equal(t, []string{"read"}, bot.state().Settings.Scopes)

		// The first release kept no settings apart from the tokens.
		_, err := s.superuser(t).Exec(t.Context(), "UPDATE servers SET oauth_settings = '', sealed_oauth_client = NULL WHERE slug = $1", bot.server)
		require.NoError(t, err)
		assert.Equal(t, "read", asks())
		assert.Equal(t, "everything", asks(`"scopes":[]`))
		_, token := bot.hosted.latest()
		assert.Equal(t, "our-secret", token.Get("client_secret"))
	})

	t.Run("settings end with disconnecting, and do not follow a server elsewhere", func(t *testing.T) {
		bot := s.protectHosted(t, cognitoShape())
		accept := `"accept":{"pkce_undeclared":"<login>/pool"}`
		bot.connect(ownClient, accept)
		bot.rest(http.MethodDelete, "O/servers/"+bot.server+"/upstream-oauth", "").expect(http.StatusNoContent)
		assert.Contains(t, bot.refusal(), "pkce_undeclared")
		assert.Contains(t, bot.refusal(accept), "client_id: is required")

		bot.connect(ownClient, accept)
		bot.updateServer(bot.hosted.fill(`{"url":"<api>/mcp"}`))
		assert.NotContains(t, bot.serverNow().body, "upstream_oauth")
	})
}
