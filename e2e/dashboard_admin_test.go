package e2e

import (
	"maps"
	"net/http"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestDashboardRunsAnOrganisation(t *testing.T) {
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
	b.press("Invite people")
	b.fill("emails", "guest@example.com")
	b.press("Create invitations")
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

func TestDashboardOffersAViewerNoChange(t *testing.T) {
	t.Parallel()
	org := newStack(t, 1).signUp(t)
	a := org.protect(newRecorder(t).URL, noHold)
	a.ask(callOf("pve_delete_vm", `{"vmid":"only-for-approvers"}`))
	org.rest(http.MethodPost, "O/toolsets", `{"slug":"oncall","members":[{"server":"`+a.server+`"}]}`).expect(http.StatusCreated)
	call, root := a.awaitAudit(1, "")[0], "/o/"+org.slug

	b := newBrowser(t, org.api.URL)
	b.visit("/invite/" + org.invite("viewer").text("token"))
	b.fill("password", password)
	b.press("Accept invitation")
	b.see("Welcome to")
	offered := map[string]bool{}
	for _, path := range []string{
		root, root + "/servers", root + "/approvals", root + "/activity/" + call.ID, root + "/agents", root + "/agents/" + a.name, root + "/members",
		root + "/settings", a.page(""), a.page("/record"), a.page("/policy"), a.page("/history?version=1"), a.page("/connect"), a.page("/settings"),
		a.page("/tool?name=pve_delete_vm"), root + "/toolsets", root + "/toolsets/oncall", root + "/one-url",
	} {
		b.visit(path)
		assert.NotContains(t, evaluate[string](b, "document.documentElement.outerHTML"), "only-for-approvers", path)
		for _, target := range evaluate[[]string](b, `[...document.querySelectorAll("[hx-post]")].map(e => e.getAttribute("hx-post").split("/").pop())`) {
			offered[target] = true
		}
	}
	assert.ElementsMatch(t, []string{"logout", "leave", "check", "explain", "replay", "suggest"}, slices.Collect(maps.Keys(offered)))

	b.expectFault("status of 403")
	before := a.policy()
	assert.Equal(t, http.StatusForbidden, evaluate[int](b,
		`fetch("`+a.page("/policy")+`", {method: "POST", body: new URLSearchParams({base: 2, source: "default: allow"})}).then(reply => reply.status)`))
	assert.Equal(t, before, a.policy())
}
