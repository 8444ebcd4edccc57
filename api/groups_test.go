package api_test

import (
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/toolgate/toolgate/internal/model"
)

// markVerified marks the client's address as verified, as mail or single sign-on would.
func (c client) markVerified() client {
	c.exec("UPDATE users SET verified_at = now() WHERE email = '" + c.email + "'")
	return c
}

// roleIn is empty if the client is no member of the other's organisation.
func (c client) roleIn(other client) string {
	if org := c.get("/orgs/" + other.org); org.status != 404 {
		return org.text("role")
	}
	return ""
}

func (r response) standings() map[string]string {
	standings := map[string]string{}
	for _, item := range r.items("standings") {
		standings[item.text("email")] = item.text("standing")
	}
	return standings
}

func TestGroups(t *testing.T) {
	d := deploy(t)
	owner := d.signUp("acme")
	person := owner.add("dev1", "member")
	owner.post("O/agents", `{"name":"helper","servers":[]}`).expect(201)
	for field, body := range map[string]string{
		"name": `{"name":".."}`, "members": `{"name":"a","members":["nobody"]}`, "agents": `{"name":"a","agents":["absent"]}`, "role": `{"name":"a","role":"owner"}`,
	} {
		owner.post("O/groups", body).refused(422, "invalid", field)
	}
	owner.post("O/groups", `{"name":"a","role":"chief"}`).refused(422, "invalid", "role")
	owner.post("O/groups", `{"name":"a","claim":"staff"}`).refused(403, "forbidden", "claim")
	assert.Empty(t, owner.column("O/groups", "1", "name"))

	const name = "R&D / 100% Zürich"
	path := "O/groups/" + url.PathEscape(name)
	group := owner.post("O/groups", `{"name":"`+name+`","members":[" Dev1@example.com","dev1@example.com","dev2@example.com"],"agents":["helper"]}`).expect(201)
	assert.Equal(t, map[string]string{"dev1@example.com": "joined", "dev2@example.com": "awaited"}, group.standings())
	owner.post("O/groups", object("name", "r&d / 100% Zürich")).refused(409, "already_exists", "name")
	assert.Contains(t, person.get("O/my-access").body, `"helper"`)

	changed := owner.patch(path, `{"add_members":["dev3@example.com"],"remove_members":["DEV1@example.com"]}`).expect(200)
	assert.Equal(t, `["dev2@example.com","dev3@example.com"]`, changed.raw("members"))
	assert.Equal(t, `["helper"]`, changed.raw("agents"), "what is left out stays")
	assert.Equal(t, "dev1@example.com", owner.get("O/audit/changes").items("items")[0].text("detail", "removed"))
	assert.NotContains(t, person.get("O/my-access").body, `"helper"`)

	d.setQuota(model.GroupMembersResource, 3)
	owner.patch(path, `{"add_members":["dev4@example.com","dev5@example.com"]}`).overQuota(model.GroupMembersResource)
	assert.Equal(t, "[]", owner.patch(path, `{"members":[],"name":"50%25"}`).expect(200).raw("members"))
	owner.get(path).refused(404, "not_found")
	owner.delete("O/groups/" + url.PathEscape("50%25")).expect(204)
}

func TestAGroupAdmitsOnlyAVerifiedAddress(t *testing.T) {
	d := deploy(t)
	owner, proven, unproven, heir := d.signUp("acme"), d.signUp("proven").markVerified(), d.signUp("unproven"), d.signUp("heir").markVerified()
	invitedElsewhere := unproven.add("guest", "viewer")
	invitation := owner.invite(proven.email, "approver").text("token")
	const everyone = `"members":["proven@example.com","unproven@example.com","guest@example.com","absent@example.com"]`
	assert.Equal(t, map[string]string{
		"proven@example.com": "joined", "unproven@example.com": "awaited", "guest@example.com": "awaited", "absent@example.com": "awaited",
	}, owner.post("O/groups", `{"name":"team",`+everyone+`}`).expect(201).standings())
	assert.Equal(t, []string{"member", "", ""}, []string{proven.roleIn(owner), unproven.roleIn(owner), invitedElsewhere.roleIn(owner)})
	assert.Equal(t, "approver", owner.accept(invitation, password).expect(201).text("organization", "role"), "the invitation still counts")

	ci := owner.with(owner.post("O/tokens", object("name", "ci")).text("token"))
	assert.Equal(t, "needs_invitation", ci.patch("O/groups/team", `{"add_members":["heir@example.com"]}`).standings()[heir.email])
	owner.patch("O/groups/team", `{"add_members":["absent@example.com"]}`).expect(200)
	assert.Empty(t, heir.roleIn(owner), "a token cannot let in a successor")

	owner.delete(proven.memberPath()).expect(204)
	assert.NotContains(t, owner.get("O/groups/team").standings(), proven.email)
	assert.Equal(t, "removed", owner.patch("O/groups/team", "{"+everyone+"}").standings()[proven.email])
	assert.Empty(t, proven.roleIn(owner), "a stale list brings nobody back")
}

func TestAGroupRaisesARoleOnlyWhileItLists(t *testing.T) {
	d := deploy(t)
	owner := d.signUp("acme")
	admin, person := owner.add("admin", "admin"), owner.add("dev1", "viewer")
	admin.post("O/groups", object("name", "leads", "role", "viewer")).refused(403, "forbidden")
	owner.post("O/groups", `{"name":"approvers","role":"approver","members":["acme@example.com"]}`).expect(201)
	owner.post("O/groups", `{"name":"leads","role":"admin","members":["dev1@example.com"]}`).expect(201)
	assert.Equal(t, []string{"owner", "admin"}, []string{owner.roleIn(owner), person.roleIn(owner)})
	admin.patch("O/groups/approvers", object("role", "admin")).refused(403, "forbidden")
	admin.patch("O/groups/leads", `{"add_members":["admin@example.com"]}`).refused(403, "forbidden")
	admin.patch("O/groups/approvers", `{"add_members":["dev1@example.com"]}`).expect(200)
	person.patch(person.memberPath(), object("role", "admin")).refused(403, "forbidden")

	demoted := owner.patch(person.memberPath(), object("role", "member")).expect(200)
	assert.Equal(t, []string{"admin", "member"}, []string{demoted.text("role"), demoted.text("own_role")})
	ci := person.with(person.post("O/tokens", object("name", "ci")).text("token"))
	invitation := person.invite("friend@example.com", "admin").text("token")

	admin.delete("O/groups/leads").expect(204)
	assert.Equal(t, "approver", person.roleIn(owner))
	assert.Equal(t, "dev1@example.com from admin to approver", owner.get("O/audit/changes").items("items")[0].text("detail", "roles_changed"))
	owner.accept(invitation, password).refused(404, "invalid_invitation")
	owner.patch("O/groups/approvers", object("role", "admin")).expect(200)
	assert.Equal(t, []string{"admin", "approver"}, []string{person.roleIn(owner), ci.roleIn(owner)})
	owner.patch("O/groups/approvers", object("role", "")).expect(200)
	assert.Equal(t, "member", person.roleIn(owner))
}
