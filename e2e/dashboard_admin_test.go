package e2e

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestRunningAnOrganisationFromTheDashboard(t *testing.T) {
	t.Parallel()
	org, upstream, receiver := newStack(t, 1).signUp(t), newRecorder(t), newRecorder(t)
	a := org.protect(upstream.URL, "categories: {read: allow}\n")
	b, root := org.browse(), "/o/"+org.slug
	// secret takes what a dialog shows once, and waits for the page behind it.
	secret := func() string {
		b.see("it is not shown again")
		text := b.text(".snippet pre")
		evaluate[bool](b, "window.behind = true")
		b.press("Done")
		b.await("!window.behind")
		return text
	}

	b.visit(root + "/tokens")
	b.press("New token")
	b.fill("name", "CI")
	b.inspect("new-token")
	b.press("Create token")
	token := secret()
	org.rest(http.MethodGet, "O/servers", "", "Authorization", "Bearer "+token).expect(http.StatusOK)
	b.press("Revoke")
	b.see("Revoke CI?")
	b.press("Revoke")
	b.see("The token is revoked.")
	org.rest(http.MethodGet, "O/servers", "", "Authorization", "Bearer "+token).expect(http.StatusUnauthorized)

	b.visit(root + "/webhooks")
	b.press("New webhook")
	b.fill("name", "On call")
	b.fill("url", receiver.URL)
	b.press("Create webhook")
	assert.Contains(t, secret(), "whsec_")
	b.press("Send a test")
	b.see("The test event was delivered.")
	assert.Len(t, receiver.requests(""), 1)

	b.visit(root + "/agents/" + a.name)
	b.press("Rotate key")
	b.see("Rotate the key of")
	b.press("Rotate key")
	a.key = secret()
	a.settle()
	assert.Equal(t, "allowed", a.outcome("pve_list_vms"))

	b.visit(a.page("/tool?name=pve_list_vms"))
	b.choose("category", "write")
	b.fill("note", "It wakes sleeping nodes.")
	b.press("Override")
	b.see("An admin classed it as write")
	a.settle()
	assert.Equal(t, "denied", a.outcome("pve_list_vms"))
	b.press("Remove override")
	b.await(`!document.body.innerText.includes("An admin classed it")`)

	b.visit(a.page("/settings"))
	b.fill("header_values", "Bearer new-secret")
	b.press("Save and scan")
	b.see("The scan found 3 tools.")
	assert.NotContains(t, evaluate[string](b, "document.documentElement.outerHTML"), "new-secret")
	b.press("Delete server")
	b.fill("confirm", a.server[1:])
	assert.True(t, evaluate[bool](b, `document.querySelector("#delete .destroy").disabled`))
	b.fill("confirm", a.server)
	b.inspect("delete-server")
	b.press("Delete server")
	b.see("No servers yet")

	b.visit("/catalog/classify")
	b.fill("tools", `{"result":{"tools":[{"name":"drop_table"}]}}`)
	b.press("Classify")
	b.see("Destructive Critical")

	b.visit(root + "/members")
	b.press("Invite someone")
	b.fill("email", "guest@example.com")
	b.press("Create invitation")
	link := secret()
	b.press("Log out")
	b.await(`location.pathname == "/login"`)
	b.visit(link)
	b.fill("password", password)
	b.press("Accept invitation")
	b.see("Welcome to " + org.slug)
	b.press("Log out")
	b.await(`location.pathname == "/login"`)

	b.visit(root + "/settings")
	b.fill("email", org.email)
	b.fill("password", password)
	b.press("Log in")
	b.press("Delete organisation")
	b.fill("confirm", org.slug)
	b.press("Delete organisation")
	b.see("You are in no organisation.")
	org.rest(http.MethodGet, "O/servers", "").expect(http.StatusNotFound)
}
