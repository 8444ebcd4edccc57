package api_test

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/control/plane"
)

func TestSignUpDerivesAUniqueSlug(t *testing.T) {
	d := deploy(t)
	signUp := func(email, organization string) response {
		return d.stranger().post("/signup", object("email", email, "password", password, "organization", organization))
	}
	first := signUp(" Owner@Example.com", " Café  Müller, Inc. ").expect(201)
	assert.Equal(t, "cafe-muller-inc", first.text("organization", "slug"))
	assert.Equal(t, "owner", first.text("organization", "role"))
	assert.Regexp(t, `^cafe-muller-inc-[a-z2-7]{6}$`, signUp("b@example.com", "Cafe Muller Inc").expect(201).text("organization", "slug"))
	assert.Equal(t, "org", signUp("c@example.com", "研究所").expect(201).text("organization", "slug"))
	d.stranger().logIn("OWNER@example.com", password).expect(200)

	before := d.dump()
	signUp("owner@example.com", "Again").refused(409, "already_exists", "email")
	signUp("Owner <d@example.com>", "Named").refused(422, "invalid", "email")
	signUp("d@example.com", "nul\x00").refused(422, "invalid", "organization")
	d.stranger().post("/signup", object("email", "d@example.com", "password", "short", "organization", "D")).refused(422, "invalid", "password")
	assert.Equal(t, before, d.dump())
	assert.NotContains(t, before, password)
	assert.Contains(t, before, "$argon2id$v=19$")
}

func TestClosedSignUpAdmitsOnlyTheFirstOfARace(t *testing.T) {
	d := deploy(t)
	d.restart(func(c *plane.Config) { c.OpenSignup = false })
	d.slowDown("INSERT", "users")
	signUp := func(i int) response {
		return d.stranger().post("/signup", object("email", fmt.Sprintf("u%d@example.com", i), "password", password, "organization", "Acme"))
	}
	assert.Equal(t, map[int]int{201: 1, 403: 3}, race(4, signUp))
	signUp(9).refused(403, "signup_closed")
}

// slowDown holds each such statement's transaction open, so that racing requests are sure to overlap.
func (d *deployment) slowDown(statement, table string) {
	d.exec(`CREATE FUNCTION linger() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(0.3); RETURN NULL; END';
		CREATE CONSTRAINT TRIGGER linger AFTER ` + statement + ` ON ` + table + ` INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION linger()`)
}

func TestUnderClosedSignUpOnlyOwnersCreateOrganisations(t *testing.T) {
	d := deploy(t)
	d.restart(func(c *plane.Config) { c.OpenSignup = false })
	owner := d.signUp("acme")
	owner.add("admin", "admin").post("/orgs", object("name", "Mine")).refused(403, "forbidden")
	owner.post("/orgs", object("name", "Lab")).expect(201)
	assert.Equal(t, []string{"acme", "lab"}, owner.column("/orgs", "1", "slug"))

	owner.delete("/orgs/lab").expect(204)
	owner.delete("/orgs/acme").expect(204)
	owner.get("O").refused(404, "not_found")
	assert.Contains(t, d.log.String(), "organisation deleted")
	owner.post("/orgs", object("name", "Afresh")).expect(201)
}

func TestWhatEndsALogin(t *testing.T) {
	d := deploy(t)
	laptop := d.signUp("acme")
	logIn := func(password string) client {
		return laptop.with(laptop.logIn(laptop.email, password).expect(200).text("token"))
	}
	phone, tablet := logIn(password), logIn(password)

	tablet.post("/logout", "").expect(204)
	assert.Contains(t, tablet.get("/me").refused(401, "unauthenticated").header.Get("WWW-Authenticate"), "Bearer")
	phone.get("/me").expect(200)

	laptop.post("/me/password", object("current_password", "not the one", "new_password", "a newer one")).refused(422, "invalid", "current_password")
	renewed := laptop.with(laptop.post("/me/password", object("current_password", password, "new_password", "a newer one")).expect(200).text("token"))
	laptop.get("/me").expect(401)
	phone.get("/me").expect(401)
	renewed.get("/me").expect(200)
	laptop.logIn(laptop.email, password).refused(401, "invalid_credentials")

	reset, err := d.services.Accounts.ResetPassword(t.Context(), "ACME@example.com")
	require.NoError(t, err)
	renewed.get("/me").expect(401)
	last := logIn(reset)
	assert.Equal(t, []string{"member.password_reset", "member.password_changed", "organization.created"}, last.column("O/audit/changes", "2", "action"))
	_, err = d.services.Accounts.ResetPassword(t.Context(), "nobody@example.com")
	assert.EqualError(t, err, "There is no such account.")

	d.exec("UPDATE logins SET expires_at = now()")
	last.get("/me").expect(401)
}

func TestWrongPasswordsAreThrottledByAccount(t *testing.T) {
	d := deploy(t)
	owner := d.signUp("acme")
	for _, email := range []string{owner.email, "nobody@example.com"} {
		guesses := race(16, func(i int) response { return owner.from(fmt.Sprintf("192.0.2.%d:1", i)).logIn(email, "a wrong guess") })
		assert.Equal(t, map[int]int{401: 10, 429: 6}, guesses, email)
	}
	wait, err := strconv.Atoi(owner.logIn(owner.email, password).refused(429, "too_many_attempts").header.Get("Retry-After"))
	require.NoError(t, err)
	assert.InDelta(t, 850, wait, 50)
	owner.post("/me/password", object("current_password", password, "new_password", password)).expect(429)

	reset, err := d.services.Accounts.ResetPassword(t.Context(), owner.email)
	require.NoError(t, err)
	owner.logIn(owner.email, reset).expect(200)

	d.exec("UPDATE login_failures SET resets_at = now()")
	owner.logIn("nobody@example.com", "a wrong guess").expect(401)
	assert.Equal(t, "2", d.query("SELECT count(*) FROM login_failures"), "lapsed counts are pruned")
}

func TestWrongPasswordsAreThrottledByAddress(t *testing.T) {
	d := deploy(t)
	owner := d.signUp("acme").from("[2001:db8::1]:1")
	owner.logIn("first@example.com", "a wrong guess").expect(401)
	d.exec("UPDATE login_failures SET failures = 49")

	assert.Equal(t, map[int]int{200: 12}, race(12, func(int) response { return owner.logIn(owner.email, password) }), "successes never count")
	owner.from("[2001:db8::2]:1").logIn("nul\x00@example.com", "a wrong guess").expect(401)
	owner.logIn(owner.email, password).refused(429, "too_many_attempts")
	owner.post("/signup", object("email", "new@example.com", "password", password, "organization", "New")).expect(201)
	owner.from("[2001:db8:1::1]:1").logIn(owner.email, password).expect(200)
}
