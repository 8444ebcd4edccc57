package e2e

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDashboardLetsAMemberConnectAndSeeOnlyTheirOwn(t *testing.T) {
	t.Parallel()
	a := newOAuthStack(t, 1).signUp(t).protect(newRecorder(t).URL, noHold)
	person := a.admitMember("member")
	b, home := person.browse(), "/o/"+a.slug
	b.visit(home)
	b.see("You have no agent yet")

	a.assign(person)
	b.visit(home)
	b.see("A client cannot connect as this agent yet")

	a.updateServer(`{"credentials":"per_person"}`)
	b.visit(home)
	b.see("Not connected")
	b.inspect("my-access-to-connect")
	b.click(`a[href$=my-credential]`)
	b.see("Connect to " + a.server)
	b.inspect("my-credential")
	a.updateServer(`{"credentials":"shared"}`)

	a.switchOAuth("true").switchPersonalKeys("true")
	b.visit(home)
	assert.NotContains(t, b.text(".pane"), "Bearer", "the snippet for OAuth has no key")
	b.fill("name", "laptop")
	b.press("Create a key")
	b.see("Your key for laptop")
	personal := *a
	personal.key = b.text("dialog[open] pre")
	assert.Contains(t, b.text("dialog[open] .pane"), "Bearer "+personal.key)
	b.inspect("personal-key")
	b.press("Done")
	b.see("Personal key, expires")
	b.inspect("my-access")

	a.settle()
	own := personal.ask(deleteVM)
	a.ask(deleteVM)
	calls := a.awaitAudit(2, "")
	for _, page := range []string{"/my-access", "/activity", "/activity/" + calls[1].ID, "/approvals", "/approvals/history", "/approvals/" + own} {
		b.visit(home + page)
		assert.Equal(t, "1", b.text("#pending"), page)
		for _, link := range evaluate[[]string](b, `[...document.querySelectorAll("a[href^='/o/']")].map(a => a.href)`) {
			status := send(t, http.MethodGet, link, "", "Cookie", "toolgate_login="+person.token).status
			assert.Less(t, status, http.StatusBadRequest, "%s links to %s", page, link)
		}
	}
	b.visit(home + "/activity")
	assert.Equal(t, 1, evaluate[int](b, `document.querySelectorAll(".calls tbody tr").length`))
	b.inspect("member-activity")
}

func TestDashboardOffersToRotateTheKeysThatALeaverHasSeen(t *testing.T) {
	t.Parallel()
	a := newStack(t, 1).signUp(t).protect(newRecorder(t).URL, "default: allow").switchPersonalKeys("true")
	leaver := a.admitMember("admin")
	rotated, kept := leaver.newAgent(a.server), leaver.newAgent(a.server)
	require.Equal(t, "allowed", a.usedBy(leaver).outcome("pve_list_vms"))
	a.awaitAudit(1, "")

	b, home := a.browse(), "/o/"+a.slug
	b.visit(home + "/members")
	b.press("Remove")
	b.see("Remove " + leaver.email + "?")
	b.inspect("remove-member")
	b.click(`dialog[open] [value="` + kept.name + `"]`)
	b.press("Remove")
	b.see("Give each client its new key")
	rotated.awaitRefused()
	rotated.key = b.text("dialog[open] pre")
	assert.Equal(t, "allowed", rotated.outcome("pve_list_vms"))
	assert.Equal(t, "allowed", kept.outcome("pve_list_vms"))

	b.visit(home)
	b.see(leaver.email + " has left, and has seen the key of " + kept.name)
	assert.NotContains(t, b.text("main"), "the key of "+rotated.name)
	b.inspect("overview-with-people")
	b.press(leaver.email)
	b.await(`location.pathname.endsWith("/activity") && document.querySelectorAll(".calls tbody tr").length == 1`)
}
