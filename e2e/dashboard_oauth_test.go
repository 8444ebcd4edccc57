package e2e

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestDashboardConnectsAServer(t *testing.T) {
	s, locked := newStack(t, 1), newLockedServer(t)
	org := s.signUp(t)
	bot := org.protect(locked.resource, "default: allow")
	b := newBrowser(t, s.api.URL, locked.issuer)
	b.logIn(org.email, password)
	page := "/o/" + org.slug + "/servers/" + bot.server

	b.visit(page)
	b.see("This server takes OAuth.")
	b.visit(page + "/settings")
	b.press("Connect")
	b.see("Connected. The scan found 3 tools.")
	bot.settle()
	assert.Equal(t, "allowed", bot.outcome("pve_list_vms"))

	locked.change(func() { locked.access, locked.refresh = nil, "another" })
	eventually(t, "the refresh is refused", func() bool { return bot.outcome("pve_list_vms") == "unavailable" })
	b.visit("/o/" + org.slug + "/servers")
	b.see("Reconnect needed")
	b.visit(page + "/settings")
	b.see("because its authorization server answered with invalid_grant.")

	b.press("Your own client, or other scopes")
	b.click("[name=flow][value=client_credentials]")
	b.fill("client_id", "our-client")
	b.press("Reconnect")
	b.see("Is required for client credentials")
	b.fill("client_secret", "our-secret")
	b.press("Reconnect")
	b.see("Connected. The scan found 3 tools.")

	b.visit(page + "/settings")
	b.see("our-client, registered by an admin")
	b.press("Disconnect")
	b.await(`document.querySelector("dialog[open]")`)
	b.press("Disconnect")
	b.see("Not connected")
}

func TestDashboardLogsInThroughAnOpenIDProvider(t *testing.T) {
	p := newOpenIDProvider(t)
	org := p.signUp(t)
	invitation := org.invite("viewer")
	b := newBrowser(t, p.api.URL, p.issuer)

	b.visit("/invite/" + invitation.text("token"))
	b.press("Accept with single sign-on")
	b.fill("login", p.enrol(t, "invited", invitation.text("email"), true))
	b.fill("password", "any")
	b.press("Sign-in")
	b.press("Continue")
	b.see("Welcome to " + org.slug)
	assert.Contains(t, org.rest(http.MethodGet, "O/members", "").body, invitation.text("email"))

	b.visit("/account")
	b.see("have no password here")
	b.press("Log out")
	b.await(`location.pathname == "/login"`)
	b.visit("/o/" + org.slug + "/servers")
	b.press("Log in with single sign-on")
	b.see("No servers yet")
}
