package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestDashboardConnectsProvidersThatDeviate(t *testing.T) {
	s := newStack(t, 1)
	open := func(t *testing.T, shape providerShape) (hostedAgent, *browser, string) {
		bot := s.protectHosted(t, shape)
		b := newBrowser(t, s.api.URL, bot.hosted.fill("<login>"))
		b.logIn(bot.email, password)
		settings := "/o/" + bot.slug + "/servers/" + bot.server + "/settings"
		b.visit(settings)
		return bot, b, settings
	}

	t.Run("a deviation is accepted by ticking it", func(t *testing.T) {
		bot, b, settings := open(t, entraShape("acme", "acme", "<mcp>/mcp"))
		b.see("does not declare PKCE with S256")
		b.click("[name=flow][value=client_credentials]")
		b.fill("client_id", "our-client")
		b.fill("client_secret", "our-secret")
		b.click("[value^=pkce_undeclared]")
		b.press("Connect")
		b.see("Not connected: its authorization server answered with invalid_target")
		b.inspect("upstream-deviations")
		b.click("#upstream-deviations [value^=resource_unsupported]")
		b.press("Connect")
		b.see("Connected. The scan found 3 tools.")

		b.visit(settings)
		b.see("resource_unsupported was accepted")
		b.press("Enter endpoints")
		b.fill(`endpoints\.token_endpoint`, bot.hosted.fill("<api>/token"))
		b.press("Reconnect")
		b.see("Is required with an endpoint")
		b.inspect("upstream-endpoints")
		b.fill(`endpoints\.issuer`, bot.hosted.fill("<login>/acme/v2.0"))
		b.press("Reconnect")
		b.see("Must be given again")
		b.fill("client_secret", "our-secret")
		b.press("Reconnect")
		b.see("Connected. The scan found 3 tools.")
		assert.Len(t, bot.state().Deviations, 2)
	})

	t.Run("reconnecting takes the server's scopes of now, and extra parameters", func(t *testing.T) {
		bot, b, settings := open(t, googleShape())
		b.see("may refuse calls until it is connected")
		b.fill("client_id", "our-client")
		b.press("Connect")
		b.see("gave no refresh token")

		bot.hosted.edit("<api>/auth/calendar", "everything")
		b.visit(settings)
		b.press("Extra parameters")
		b.fill("authorization_parameters", "access_type")
		b.press("Reconnect")
		b.see("Must have name=value on each line")
		b.fill("authorization_parameters", "access_type = offline\n\nprompt=consent\n")
		b.inspect("upstream-parameters")
		b.press("Reconnect")
		b.see("Connected. The scan found 3 tools.")
		asked, _ := bot.hosted.latest()
		assert.Equal(t, "everything", asked.Get("scope"))
		assert.Empty(t, bot.state().Warning)
	})
}
