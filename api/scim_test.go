package api_test

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/toolgate/toolgate/api/scimhttp"
	"github.com/toolgate/toolgate/internal/model"
)

// provider is an identity provider that speaks SCIM to a client's organisation.
type provider struct{ client }

func (c client) provider() provider {
	return provider{c.with(c.post("O/tokens", object("name", "provider", "scope", "scim")).expect(201).text("token"))}
}

func (p provider) send(method, path, body string) response {
	request := httptest.NewRequestWithContext(p.t.Context(), method, "/scim/v2/"+p.org+path, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+p.token)
	if method != http.MethodGet {
		defer p.checkScope()()
	}
	recorder := httptest.NewRecorder()
	scimhttp.New(p.services.Auth, p.services.SCIM, p.config.Logger).ServeHTTP(recorder, request)
	assert.Equal(p.t, "application/scim+json", recorder.Header().Get("Content-Type"))
	return response{p.t, recorder.Code, recorder.Header(), recorder.Body.String()}
}

func (p provider) operate(path string, operations ...string) response {
	return p.send("PATCH", path, `{"schemas":["urn:ietf:params:scim:api:messages:2.0:PatchOp"],"Operations":[`+strings.Join(operations, ",")+`]}`)
}

// find returns the ids of the resources that pass a filter.
func (p provider) find(path, filter string) (ids []string) {
	p.t.Helper()
	for _, item := range p.send("GET", path+"?filter="+url.QueryEscape(filter), "").expect(200).items("Resources") {
		ids = append(ids, item.text("id"))
	}
	return ids
}

func (p provider) provision(email string) string {
	return p.send("POST", "/Users", object("userName", email)).expect(201).text("id")
}

func (p provider) userPath(email string) string {
	return "/Users/" + p.find("/Users", `userName eq "`+email+`"`)[0]
}

const (
	deactivate = `{"op":"replace","value":{"active":false}}`
	activate   = `{"op":"replace","value":{"active":true}}`
)

func TestSCIMAsOktaSendsIt(t *testing.T) {
	d := deploy(t)
	owner, person := d.signUp("acme"), d.signUp("dev1").markVerified()
	okta := owner.provider()
	assert.Equal(t, "[]", okta.send("GET", "/Users?filter=userName%20eq%20%22dev1%40example.com%22&startIndex=1&count=100", "").raw("Resources"))

	const user = `{"schemas":["urn:ietf:params:scim:schemas:core:2.0:User"],"userName":"Dev1@example.com","name":{"givenName":"Dev","familyName":"One"},
		"emails":[{"primary":true,"value":"dev1@example.com","type":"work"}],"locale":"en-GB","externalId":"00u1","groups":[],"password":"placeholder","active":true}`
	created := okta.send("POST", "/Users", user).expect(201)
	id := created.text("id")
	assert.Equal(t, "https://toolgate.example.com/scim/v2/acme/Users/"+id, created.header.Get("Location"))
	assert.Equal(t, "member", person.roleIn(owner))
	assert.NotContains(t, d.dump(), "placeholder")
	assert.Equal(t, "uniqueness", okta.send("POST", "/Users", user).expect(409).text("scimType"))
	assert.Equal(t, []string{id}, okta.find("/Users", `userName eq "DEV1@example.com"`))
	page := okta.send("GET", "/Users?startIndex=2&count=1", "")
	assert.Equal(t, []string{"2", "2", "1", id}, []string{page.raw("totalResults"), page.raw("startIndex"), page.raw("itemsPerPage"), page.items("Resources")[0].text("id")})
	assert.Equal(t, "Two", okta.send("PUT", "/Users/"+id, strings.Replace(user, "One", "Two", 1)).expect(200).text("name", "familyName"))

	group := okta.send("POST", "/Groups", `{"schemas":["urn:ietf:params:scim:schemas:core:2.0:Group"],"displayName":"Team","members":[]}`).expect(201).text("id")
	rename := `{"op":"replace","value":{"id":"` + group + `","displayName":"Leads"}}`
	okta.operate("/Groups/"+group, rename, `{"op":"add","path":"members","value":[{"value":"`+id+`","display":"dev1@example.com"}]}`).expect(204)
	changes := len(owner.column("O/audit/changes", "50", "id"))
	okta.operate("/Groups/"+group, rename).expect(204)
	okta.operate("/Users/"+id, activate).expect(200)
	assert.Len(t, owner.column("O/audit/changes", "50", "id"), changes, "what changes nothing is not recorded")
	owner.patch("O/groups/Leads", object("role", "approver")).expect(200)
	owner.patch("O/groups/Leads", `{"members":[]}`).refused(422, "invalid", "members")
	assert.Equal(t, "approver", person.roleIn(owner))

	assert.Equal(t, "false", okta.operate("/Users/"+id, deactivate).expect(200).raw("active"))
	okta.send("PUT", "/Groups/"+group, `{"displayName":"Team leads","members":[{"value":"`+id+`"}]}`).expect(200)
	okta.send("PUT", "/Users/"+id, object("userName", person.email)).expect(200)
	assert.Empty(t, person.roleIn(owner), "neither a group nor a PUT without active brings them back")
	okta.send("PUT", "/Users/"+id, user).expect(200)
	assert.Equal(t, "approver", person.roleIn(owner))
	okta.operate("/Groups/"+group, `{"op":"remove","path":"members[value eq \"`+id+`\"]"}`).expect(204)
	assert.Equal(t, "member", person.roleIn(owner))
	okta.operate("/Groups/"+group, `{"op":"replace","path":"members","value":[{"value":"`+id+`"}]}`).expect(204)
	assert.Equal(t, "approver", person.roleIn(owner))
	okta.send("DELETE", "/Groups/"+group, "").expect(204)
	assert.Equal(t, "member", person.roleIn(owner))
}

func TestSCIMAsEntraSendsIt(t *testing.T) {
	d := deploy(t)
	owner := d.signUp("acme")
	person, entra := owner.add("dev1", "admin"), owner.provider()
	for _, path := range []string{"/Schemas", "/ResourceTypes/User", "/ServiceProviderConfig", "/Users?aadOptscim062020"} {
		entra.send("GET", path, "").expect(200)
	}
	const enterprise = "urn:ietf:params:scim:schemas:extension:enterprise:2.0:User"
	id := entra.send("POST", "/Users", `{"schemas":["urn:ietf:params:scim:schemas:core:2.0:User","`+enterprise+`"],"externalId":"e1","userName":"d1@corp.example",
		"active":true,"emails":[{"primary":true,"type":"work","value":"Dev1@example.com"}],"meta":{"resourceType":"User"},"roles":[],"`+enterprise+`":{"department":"IT"}}`).expect(201).text("id")
	assert.Equal(t, "admin", person.roleIn(owner), "a member is taken over as they are")

	updated := entra.operate("/Users/"+id, `{"op":"Replace","path":"emails[type eq \"work\"].value","value":"renamed@example.com"}`,
		`{"op":"Add","path":"name.familyName","value":"One"}`, `{"op":"replace","value":{"name.givenName":"Dev","`+enterprise+`:employeeNumber":"7"}}`).expect(200)
	assert.Equal(t, `{"givenName":"Dev","familyName":"One"}`, updated.raw("name"))
	assert.Equal(t, `[{"value":"renamed@example.com","type":"work","primary":true}]`, updated.raw("emails"))
	for _, filter := range []string{`externalId eq "e1"`, `emails[type eq "work"].value eq "renamed@example.com"`, `userName Eq "d1@corp.example" and id eq "` + id + `"`} {
		assert.Equal(t, []string{id}, entra.find("/Users", filter), filter)
	}

	other := entra.provision("dev2@example.com")
	group := entra.send("POST", "/Groups", `{"externalId":"g1","displayName":"Zürich (\"core\")","meta":{"resourceType":"Group"}}`).expect(201).text("id")
	entra.operate("/Groups/"+group, `{"op":"Add","path":"members","value":[{"$ref":null,"value":"`+id+`"},{"value":"`+other+`"}]}`).expect(204)
	entra.operate("/Groups/"+group, `{"op":"Remove","path":"members","value":[{"$ref":null,"value":"`+id+`"}]}`).expect(204)
	assert.Equal(t, []string{group}, entra.find("/Groups", `displayName eq "Zürich (\"core\")"`))
	assert.Equal(t, []string{group}, entra.find("/Groups", `id eq "`+group+`" and members[value eq "`+other+`"]`))
	assert.Empty(t, entra.find("/Groups", `members eq "`+id+`"`))
	assert.NotContains(t, entra.send("GET", "/Groups/"+group+"?excludedAttributes=members", "").expect(200).body, other)
	entra.operate("/Users/"+other, `{"op":"Replace","path":"userName","value":"dev3@example.com"}`).expect(200)
	assert.Equal(t, `["dev3@example.com"]`, owner.get("O/groups").items("items")[0].raw("members"), "before joining, an address can change")

	entra.operate("/Users/"+id, `{"op":"Add","path":"`+enterprise+`:manager","value":"`+other+`"}`, `{"op":"Replace","path":"active","value":"False"}`).expect(200)
	assert.Empty(t, person.roleIn(owner))
	entra.operate("/Users/"+id, `{"op":"Replace","path":"active","value":"True"}`).expect(200)
	assert.Equal(t, "member", person.roleIn(owner), "they had accepted an invitation, and their role is gone")

	entra.send("DELETE", "/Users/"+id, "").expect(204)
	assert.Equal(t, `"404"`, entra.send("GET", "/Users/"+id, "").expect(404).raw("status"))
	owner.post("O/groups", `{"name":"stale","members":["dev1@example.com"]}`).expect(201)
	assert.Empty(t, person.roleIn(owner))
	assert.NotEqual(t, id, entra.provision(person.email))
	assert.Equal(t, "member", person.roleIn(owner))
}

func TestSCIMStaysWithinItsOrganisation(t *testing.T) {
	d := deploy(t)
	owner, neighbour, unproven := d.signUp("acme"), d.signUp("other").markVerified(), d.signUp("unproven")
	admin, ours, theirs := owner.add("admin", "admin"), owner.provider(), neighbour.provider()
	admin.post("O/tokens", object("name", "x", "scope", "scim")).refused(403, "forbidden")
	for _, path := range []string{"O", "/me", "/catalog/changes"} {
		ours.get(path).refused(403, "forbidden")
	}
	provider{owner}.send("GET", "/Users", "").expect(403)
	provider{owner.with("")}.send("GET", "/Users", "").expect(401)
	provider{owner.with(theirs.token)}.send("GET", "/Users", "").expect(404)
	foreign := theirs.userPath(neighbour.email)
	ours.operate(foreign, deactivate).expect(404)
	ours.send("POST", "/Groups", `{"displayName":"a","members":[{"value":"`+strings.TrimPrefix(foreign, "/Users/")+`"}]}`).expect(400)
	ours.send("DELETE", "/Groups/"+owner.post("O/groups", object("name", "by hand")).text("id"), "").expect(404)

	const accounts = "SELECT string_agg(u::text, '' ORDER BY id) FROM users u"
	before := d.query(accounts)
	path := "/Users/" + ours.provision(neighbour.email)
	ours.send("PUT", path, `{"userName":"mine@example.com","password":"a chosen password","roles":[{"value":"owner"}]}`).expect(200)
	assert.Equal(t, "member", neighbour.roleIn(owner))
	ours.send("DELETE", path, "").expect(204)
	assert.Equal(t, before, d.query(accounts))
	assert.Equal(t, []string{"", "owner"}, []string{neighbour.roleIn(owner), neighbour.roleIn(neighbour)})

	awaited := ours.provision(unproven.email)
	assert.Empty(t, unproven.roleIn(owner))
	assert.Equal(t, []string{awaited}, owner.column("O/provisioned", "1", "id"))
	invitation := owner.invite(unproven.email, "viewer").text("token")
	admin.delete("O/provisioned/"+strings.TrimPrefix(ours.userPath(owner.email), "/Users/")).refused(404, "not_found")
	admin.delete("O/provisioned/" + awaited).expect(204)
	owner.accept(invitation, password).refused(404, "invalid_invitation")

	ours.operate(ours.userPath(owner.email), deactivate).expect(409)
	ours.send("DELETE", ours.userPath(owner.email), "").expect(409)
	owner.patch(admin.memberPath(), object("role", "owner")).expect(200)
	admin.patch(owner.memberPath(), object("role", "admin")).expect(200)
	ours.send("GET", "/Users", "").expect(401)
}

func TestSCIMRefusesWhatItCannotDo(t *testing.T) {
	d := deploy(t)
	p := d.signUp("acme").provider()
	user := "/Users/" + p.provision("dev1@example.com")
	group := "/Groups/" + p.send("POST", "/Groups", object("displayName", "team")).text("id")
	before := d.dump()
	for _, filter := range []string{
		"", `userName co "a"`, `title eq "a"`, `userName eq "a" or userName eq "b"`, `userName eq 1`, strings.Repeat("(", 500) + `userName eq "a"`,
	} {
		assert.Equal(t, "invalidFilter", p.send("GET", "/Users?filter="+url.QueryEscape(filter), "").expect(400).text("scimType"), filter)
	}
	for _, body := range []string{"", "[]", "null", object("userName", "no address"), object("userName", "a@example.com", "displayName", "\x00"), `{"userName":7}`} {
		p.send("POST", "/Users", body).expect(400)
	}
	for _, operation := range []string{
		`{"op":"move","path":"active","value":false}`, `{"op":"remove"}`, `{"op":"replace","path":"active","value":"no"}`,
		`{"op":"replace","path":"active"}`, `{"op":"remove","path":"userName"}`, `{"op":"replace","value":false}`,
	} {
		p.operate(user, `{"op":"replace","path":"displayName","value":"half done"}`, operation).expect(400)
	}
	p.operate(user, `{"op":"replace","path":"userName","value":"ACME@example.com"}`).expect(409)
	p.operate(group, `{"op":"remove","path":"members[display eq \"dev1@example.com\"]"}`).expect(400)
	p.send("POST", "/Groups", object("displayName", "TEAM")).expect(409)
	p.send("POST", "/Bulk", "{}").expect(404)
	d.setQuota(model.SCIMUsersResource, 2)
	assert.Contains(t, p.send("POST", "/Users", object("userName", "dev2@example.com")).expect(403).text("detail"), model.SCIMUsersResource.Setting())
	assert.Equal(t, before, d.dump())
}
