package e2e

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// scim returns a function that sends requests as the organisation's identity provider.
func (o *tenant) scim() func(method, path, body string) response {
	token := o.rest(http.MethodPost, "O/tokens", `{"name":"provider","scope":"scim"}`).expect(http.StatusCreated).text("token")
	return func(method, path, body string) response {
		return send(o.t, method, o.api.URL+"/scim/v2/"+o.slug+path, body, "Authorization", "Bearer "+token, "Content-Type", "application/scim+json")
	}
}

func setActive(value string) string {
	return `{"schemas":["urn:ietf:params:scim:api:messages:2.0:PatchOp"],"Operations":[{"op":"Replace","path":"active","value":"` + value + `"}]}`
}

func TestWorkersFollowAPersonsGroups(t *testing.T) {
	t.Parallel()
	a := newStack(t, 1).signUp(t).protect(newRecorder(t).URL, "tools: {pve_list_vms: {action: allow, groups: [operators]}}").switchPersonalKeys("true")
	person, other := a.admitMember("member"), a.admitMember("member")
	a.askForKey(person, `{"name":"laptop"}`).expect(http.StatusForbidden)
	a.rest(http.MethodPost, "O/groups", `{"name":"staff","members":["`+person.email+`","`+other.email+`"],"agents":["`+a.name+`"]}`).expect(http.StatusCreated)
	mine, theirs := a.usedBy(person), a.usedBy(other)
	await := func(outcome string) {
		t.Helper()
		eventually(t, "the call is "+outcome, func() bool { return mine.outcome("pve_list_vms") == outcome })
	}
	await("denied")
	a.rest(http.MethodPost, "O/groups", `{"name":"operators","members":["`+person.email+`"]}`).expect(http.StatusCreated)
	await("allowed")
	a.rest(http.MethodDelete, "O/groups/operators", "").expect(http.StatusNoContent)
	await("denied")

	a.rest(http.MethodPatch, "O/groups/staff", `{"remove_members":["`+person.email+`"]}`).expect(http.StatusOK)
	mine.awaitRefused()
	theirs.post(listTools).expect(http.StatusOK)
	a.rest(http.MethodPatch, "O/groups/staff", `{"agents":[]}`).expect(http.StatusOK)
	theirs.awaitRefused()
}

// Not parallel, since it keeps time.
func TestDeactivatingBySCIMStopsARunningClient(t *testing.T) {
	upstream := newRecorder(t)
	a := newStack(t, 2).signUp(t).protect(upstream.URL, "default: allow").switchPersonalKeys("true")
	upstream.on(http.MethodGet, func(w http.ResponseWriter, req received) {
		writeStream(w)
		<-req.Context().Done()
	})
	person, provider := a.admitMember("member"), a.scim()
	id := provider(http.MethodPost, "/Users", `{"userName":"d1","emails":[{"value":"`+person.email+`"}]}`).expect(http.StatusCreated).text("id")
	provider(http.MethodPost, "/Groups", `{"displayName":"Staff","members":[{"value":"`+id+`"}]}`).expect(http.StatusCreated)
	a.rest(http.MethodPatch, "O/groups/Staff", `{"agents":["`+a.name+`"]}`).expect(http.StatusOK)
	client := a.usedBy(person).newSession()
	listening := client.listen(http.MethodGet, "")

	provider(http.MethodPatch, "/Users/"+id, setActive("False")).expect(http.StatusOK)
	deactivated := time.Now()
	for listening.block() != "" {
		continue
	}
	for worker := range 2 {
		client.on(worker).awaitRefused()
	}
	took := time.Since(deactivated)
	t.Log("the stream and the key ended within", took)
	assert.Less(t, took, time.Second)
	person.rest(http.MethodGet, "O", "").expect(http.StatusNotFound)

	provider(http.MethodPatch, "/Users/"+id, setActive("True")).expect(http.StatusOK)
	assert.Equal(t, "allowed", a.usedBy(person).outcome("pve_list_vms"))
	client.post(listTools).expect(http.StatusUnauthorized)
}

func TestSingleSignOnJoinsByGroup(t *testing.T) {
	p := newOpenIDProvider(t, "TOOLGATE_SIGNUP=invite", "TOOLGATE_OIDC_GROUPS_ORGS=acme,absent")
	// arrive logs in a person whose groups claim is in UserInfo alone.
	arrive := func(name, groups string) (string, *tenant) {
		page, account := p.signOn(t, p.enrolWith(t, name, providerAccount{
			IDToken: []byte(`{"email":"` + name + `@example.com","email_verified":true}`), UserInfo: []byte(`{"groups":` + groups + `}`),
		}), "")
		account.slug = "acme"
		return page, account
	}
	roleAfter := func(name, groups string) string {
		_, account := arrive(name, groups)
		return account.rest(http.MethodGet, "O", "").expect(http.StatusOK).text("role")
	}
	refused := func(name, groups string) {
		page, account := arrive(name, groups)
		assert.Contains(t, page, "sign-up is by invitation")
		assert.Empty(t, account.token)
	}
	_, owner := arrive("owner", "[]")
	for _, name := range []string{"Acme", "Other"} {
		owner.rest(http.MethodPost, "/orgs", `{"name":"`+name+`"}`).expect(http.StatusCreated)
	}
	const mapped = `{"name":"leads","claim":"eng-leads","role":"approver"}`
	assert.Contains(t, owner.rest(http.MethodPost, "/orgs/other/groups", mapped).expect(http.StatusForbidden).body, "TOOLGATE_OIDC_GROUPS_ORGS")
	owner.rest(http.MethodPost, "O/groups", mapped, "Authorization", "Bearer "+owner.apiToken("owner")).expect(http.StatusForbidden)
	owner.rest(http.MethodPost, "O/groups", mapped).expect(http.StatusCreated)

	refused("dev1", `["leads","sales"]`)
	assert.Equal(t, "approver", roleAfter("dev1", `["sales","eng-leads"]`))
	assert.Equal(t, "member", roleAfter("dev1", `{"of":"no known form"}`))
	assert.Equal(t, "approver", roleAfter("dev1", `"eng-leads"`))
	_, leaver := arrive("dev1", `["eng-leads"]`)
	owner.rest(http.MethodDelete, leaver.asMemberPath(), "").expect(http.StatusNoContent)
	_, leaver = arrive("dev1", `["eng-leads"]`)
	leaver.rest(http.MethodGet, "O", "").expect(http.StatusNotFound)

	provider := owner.scim()
	provider(http.MethodPost, "/Users", `{"userName":"dev2@example.com"}`).expect(http.StatusCreated)
	provider(http.MethodPost, "/Users", `{"userName":"dev3@example.com","active":false}`).expect(http.StatusCreated)
	owner.rest(http.MethodPost, "O/groups", `{"name":"by hand","members":["dev3@example.com","dev4@example.com"]}`).expect(http.StatusCreated)
	assert.Equal(t, "member", roleAfter("dev2", "[]"))
	refused("dev3", `["eng-leads"]`)
	assert.Equal(t, "member", roleAfter("dev4", "[]"))
}

func TestDashboardKeepsGroups(t *testing.T) {
	t.Parallel()
	p := newOpenIDProvider(t)
	owner := p.signUp(t)
	owner.rest(http.MethodPost, "O/agents", `{"name":"assistant","servers":["*"]}`).expect(http.StatusCreated)
	person, home := owner.admitMember("viewer"), "/o/"+owner.slug
	b := newBrowser(t, owner.api.URL, p.issuer)
	b.logIn(owner.email, password)
	b.visit(home + "/groups")
	b.press("New group")
	b.fill("name", "R&D / core")
	b.fill("members", person.email+"\ndev1@example.com")
	b.click(`[name=agents]`)
	b.choose("role", "approver")
	b.inspect("new-group")
	b.press("Create group")
	b.see("Not a member")
	b.inspect("group")
	assert.Equal(t, "approver", person.rest(http.MethodGet, "O", "").text("role"))
	b.press("Add people")
	b.fill("members", "dev2@example.com")
	b.press("Add")
	b.see("They are in the group")
	b.click(`form[hx-post*=dev1] button`)
	b.press("Take out")
	b.see("They are out of the group")
	b.press("Save")
	b.see("The group is saved")
	assert.Contains(t, owner.rest(http.MethodGet, "O/groups", "").body, `"members":["dev2@example.com","`+person.email+`"],"agents":["assistant"],"role":"approver"`)

	b.visit(home + "/tokens")
	b.press("New token")
	b.fill("name", "Okta")
	b.click(`[value=scim]`)
	b.press("Create token")
	b.see("/scim/v2/" + owner.slug)
	b.inspect("scim-token")
	send(t, http.MethodPost, owner.api.URL+"/scim/v2/"+owner.slug+"/Users", `{"userName":"dev3@example.com"}`,
		"Authorization", "Bearer "+b.text("dialog[open] pre")).expect(http.StatusCreated)
	b.inspectAll(home, "groups", "/groups", "scim", "/provisioned")
	b.press("Withdraw")
	b.press("Withdraw")
	b.see("Nobody is awaited")

	b.visit(home)
	b.press("Log out")
	b.press("Log in with single sign-on")
	b.fill("login", p.enrol(t, "owner", owner.email, true))
	b.fill("password", "any")
	b.press("Sign-in")
	b.press("Continue")
	b.see("1 API token")
	b.inspect("replace-account")
	b.press("Replace the account")
	b.await(`location.pathname.startsWith("/o/")`)
	require.Equal(t, http.StatusUnauthorized, owner.me().status)
}
