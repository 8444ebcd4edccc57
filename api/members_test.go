package api_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/toolgate/toolgate/internal/control/agents"
)

func TestOnlyOwnersManageOwners(t *testing.T) {
	owner := deploy(t).signUp("acme")
	admin, viewer := owner.add("admin", "admin"), owner.add("viewer", "viewer")

	admin.patch(admin.memberPath(), object("role", "owner")).refused(403, "forbidden")
	admin.patch(owner.memberPath(), object("role", "viewer")).refused(403, "forbidden")
	admin.delete(owner.memberPath()).refused(403, "forbidden")
	admin.invite("new@example.com", "owner").refused(403, "forbidden")
	admin.delete("O/invitations/"+owner.invite("new@example.com", "owner").text("id")).refused(403, "forbidden")
	admin.delete("O/tokens/"+owner.post("O/tokens", object("name", "ci")).text("id")).refused(403, "forbidden")
	admin.patch(viewer.memberPath(), object("role", "root")).refused(422, "invalid", "role")

	admin.patch(viewer.memberPath(), object("role", "approver")).expect(200)
	assert.Equal(t, []string{"owner", "admin", "approver"}, viewer.column("O/members", "2", "role"))
	viewer.post("O/leave", "").expect(204)
	viewer.get("O").refused(404, "not_found")
}

func TestTheLastOwnerStays(t *testing.T) {
	d := deploy(t)
	owner := d.signUp("acme")
	owner.patch(owner.memberPath(), object("role", "admin")).refused(409, "last_owner")
	owner.delete(owner.memberPath()).refused(409, "last_owner")
	owner.post("O/leave", "").refused(409, "last_owner")

	owners := []client{owner, owner.add("second", "owner")}
	d.slowDown("DELETE", "members")
	assert.Equal(t, map[int]int{204: 1, 409: 1}, race(2, func(i int) response { return owners[i].post("O/leave", "") }))
}

func TestARoleLostInMidRequestIsLost(t *testing.T) {
	d := deploy(t)
	owner := d.signUp("acme")
	admin := owner.add("admin", "admin")
	principal, err := d.services.Auth.Authenticate(t.Context(), admin.token)
	assert.NoError(t, err)
	actor, err := d.services.Auth.Enter(t.Context(), principal, admin.org)
	assert.NoError(t, err)

	owner.patch(admin.memberPath(), object("role", "viewer")).expect(200)
	_, err = d.services.Agents.Create(t.Context(), actor, agents.NewAgent{Name: "late"})
	assert.ErrorContains(t, err, "needs the admin role")
}

func TestInvitations(t *testing.T) {
	d := deploy(t)
	owner, other := d.signUp("acme"), d.signUp("other")

	issued := owner.invite("New@example.com", "approver").expect(201)
	token := issued.text("token")
	assert.Equal(t, "https://toolgate.example.com/invite/"+token, issued.text("link"))
	assert.NotContains(t, owner.get("O/invitations").body+d.dump(), token)
	owner.invite("new@example.com", "viewer").refused(409, "already_exists", "email")
	owner.invite(owner.email, "viewer").refused(409, "already_exists", "email")
	owner.accept(token, "short").refused(422, "invalid", "password")
	assert.Equal(t, "approver", owner.accept(token, password).expect(201).text("organization", "role"))
	owner.accept(token, password).refused(404, "invalid_invitation")

	token = owner.invite(other.email, "viewer").text("token")
	owner.accept(token, "not their password").refused(401, "invalid_credentials", "password")
	assert.Equal(t, map[int]int{201: 1, 404: 2}, race(3, func(int) response { return owner.accept(token, password) }))
	assert.Equal(t, []string{"acme", "other"}, other.column("/orgs", "5", "slug"))

	revoked := owner.invite("revoked@example.com", "viewer")
	owner.delete("O/invitations/" + revoked.text("id")).expect(204)
	owner.accept(revoked.text("token"), password).refused(404, "invalid_invitation")

	token = owner.invite("late@example.com", "viewer").text("token")
	d.exec("UPDATE invitations SET expires_at = now()")
	owner.accept(token, password).refused(404, "invalid_invitation")
	assert.Empty(t, owner.column("O/invitations", "5", "email"))
	owner.invite("late@example.com", "viewer").expect(201)
}

func TestAnInvitationEndsWithItsInvitersRight(t *testing.T) {
	owner := deploy(t).signUp("acme")
	second, admin := owner.add("second", "owner"), owner.add("admin", "admin")
	toOwner := second.invite("a@example.com", "owner").text("token")
	second.invite("b@example.com", "admin").expect(201)
	admin.invite("c@example.com", "viewer").expect(201)

	owner.patch(second.memberPath(), object("role", "admin")).expect(200)
	owner.accept(toOwner, password).refused(404, "invalid_invitation")
	assert.Equal(t, []string{"b@example.com", "c@example.com"}, owner.column("O/invitations", "1", "email"))

	owner.patch(second.memberPath(), object("role", "approver")).expect(200)
	owner.delete(admin.memberPath()).expect(204)
	assert.Empty(t, owner.column("O/invitations", "1", "email"))
}

func TestAnAPITokenNeverExceedsItsMember(t *testing.T) {
	d := deploy(t)
	owner := d.signUp("acme")
	admin := owner.add("admin", "admin")
	admin.post("O/tokens", object("name", "ci", "role", "owner")).refused(403, "forbidden")
	admin.post("O/tokens", object("name", "ci", "expires_at", "2001-01-01T00:00:00Z")).refused(422, "invalid", "expires_at")

	issued := admin.post("O/tokens", object("name", "ci")).expect(201)
	ci := admin.with(issued.text("token"))
	reader := admin.with(admin.post("O/tokens", object("name", "reader", "role", "viewer")).text("token"))
	assert.NotContains(t, admin.get("O/tokens").body+d.dump(), ci.token)
	ci.post("O/agents", `{"name":"a","servers":[]}`).expect(201)
	assert.Equal(t, issued.text("id"), owner.get("O/audit/changes").items("items")[0].text("token_id"))
	reader.delete("O/agents/a").refused(403, "forbidden")
	reader.delete("O/tokens/"+issued.text("id")).refused(403, "forbidden")

	admin.post("/orgs", object("name", "Side")).expect(201)
	ci.get("/orgs/side").refused(404, "not_found")
	assert.Equal(t, []string{"acme"}, ci.column("/orgs", "5", "slug"))

	owner.post("O/tokens", object("name", "the owner's")).expect(201)
	owner.patch(admin.memberPath(), object("role", "viewer")).expect(200)
	ci.delete("O/agents/a").refused(403, "forbidden")
	assert.Equal(t, []string{"ci", "reader"}, admin.column("O/tokens", "1", "name"))
	assert.Len(t, owner.column("O/tokens", "1", "name"), 3)
	owner.patch(admin.memberPath(), object("role", "admin")).expect(200)
	ci.delete("O/agents/a").refused(403, "forbidden")
	assert.Equal(t, []string{"viewer", "viewer"}, owner.column("O/tokens", "1", "role")[:2], "a token does not rise again")

	ci.delete("O/tokens/" + issued.text("id")).expect(204)
	ci.get("O").refused(401, "unauthenticated")
	owner.delete(admin.memberPath()).expect(204)
	reader.get("O").refused(401, "unauthenticated")
}

func TestAnAPITokenMintsNothingThatOutlivesIt(t *testing.T) {
	d := deploy(t)
	owner := d.signUp("acme")
	in := func(wait time.Duration) string { return time.Now().Add(wait).UTC().Format(time.RFC3339) }
	ends := in(time.Hour)
	ci := owner.with(owner.post("O/tokens", object("name", "ci", "expires_at", ends)).text("token"))
	owner.post("O/agents", `{"name":"lasting","servers":[]}`).expect(201)

	ci.post("O/tokens", object("name", "heir")).refused(403, "login_required")
	ci.invite("heir@example.com", "owner").refused(403, "login_required")
	ci.post("O/agents", `{"name":"a","servers":[],"expires_at":"`+in(2*time.Hour)+`"}`).refused(403, "forbidden", "expires_at")
	assert.Equal(t, ends, ci.post("O/agents", `{"name":"a","servers":[]}`).expect(201).text("expires_at"))
	ci.patch("O/agents/a", `{"expires_at":null}`).refused(403, "forbidden", "expires_at")
	ci.post("O/agents/lasting/rotate", "").refused(403, "forbidden", "expires_at")
	ci.post("O/agents/a/rotate", "").expect(200)

	d.exec("UPDATE api_tokens SET expires_at = now()")
	ci.get("O").refused(401, "unauthenticated")
}
