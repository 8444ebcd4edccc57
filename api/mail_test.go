package api_test

import (
	"context"
	"fmt"
	"log/slog"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/control/plane"
	"github.com/toolgate/toolgate/internal/dev/smtpd"
	"github.com/toolgate/toolgate/internal/mail"
)

const newPassword = "another long password"

// mailing is a deployment that sends mail, but only when it is told to deliver.
type mailing struct {
	*deployment
	server *smtpd.Server
	read   int
}

func deployWithMail(t *testing.T) *mailing {
	m := &mailing{deployment: deploy(t), server: smtpd.Start(t, smtpd.Plain)}
	server, err := mail.ParseURL(m.server.URL)
	require.NoError(t, err)
	sender, err := mail.NewSender(server, "gate@example.com", nil)
	require.NoError(t, err)
	m.restart(func(c *plane.Config) { c.Sender, c.Logger = sender, slog.New(slog.NewTextHandler(t.Output(), nil)) })
	return m
}

// deliver empties the queue, and returns the mail that came of it by recipient.
func (m *mailing) deliver() map[string]smtpd.Mail {
	m.t.Helper()
	ctx, stop := context.WithCancel(m.t.Context())
	var running sync.WaitGroup
	running.Go(func() { m.services.RunJobs(ctx) })
	defer running.Wait()
	defer stop()
	require.Eventually(m.t, func() bool { return m.query("SELECT count(*) FROM mail_queue") == "0" }, 30*time.Second, 10*time.Millisecond)
	delivered := map[string]smtpd.Mail{}
	for _, got := range m.server.Received()[m.read:] {
		require.NotContains(m.t, delivered, got.To[0])
		delivered[got.To[0]] = got
		m.read++
	}
	return delivered
}

func (m *mailing) signUpVerified(name string) client {
	c := m.signUp(name)
	c.post("/me/verify", object("token", tokenIn(m.deliver()[c.email]))).expect(200)
	return c
}

func (m *mailing) resetToken(email string) string {
	m.stranger().post("/password/forgot", object("email", email)).expect(202)
	return tokenIn(m.deliver()[email])
}

func (m *mailing) reset(token string) response {
	return m.stranger().post("/password/reset", object("token", token, "new_password", newPassword))
}

// listInGroup makes the group eng, in SQL so that these tests need no route but those of mail.
func (c client) listInGroup(emails ...string) {
	c.exec(fmt.Sprintf(`WITH g AS (INSERT INTO groups SELECT id, gen_random_uuid(), 'eng', 'manual', '', '' FROM organizations WHERE slug = '%s' RETURNING org_id, id)
		INSERT INTO group_members SELECT org_id, id, unnest('{%s}'::text[]), true FROM g`, c.org, strings.Join(emails, ",")))
}

func tokenIn(got smtpd.Mail) string { return regexp.MustCompile(`tg[im]_\w+`).FindString(got.Body) }

func (c client) verified() bool { return c.get("/me").expect(200).raw("verified") == "true" }

func (c client) inviteMany(body string) response { return c.post("O/invitations/batch", body) }

func batchOf(count int) string {
	emails := make([]string, count)
	for i := range emails {
		emails[i] = fmt.Sprintf("dev%d@example.com", i)
	}
	return `{"emails":["` + strings.Join(emails, ",") + `"]}`
}

func TestWithoutMailInvitationsAreLinks(t *testing.T) {
	owner := deploy(t).signUp("acme")
	owner.invite("dev3@example.com", "viewer").expect(201)
	invited := owner.inviteMany(`{"emails":["One, Dev <Dev1@example.com>; dev2@example.com\ndev1@example.com", "acme@example.com, dev3@example.com"]}`).expect(201)
	assert.Equal(t, `[{"email":"acme@example.com","reason":"member"},{"email":"dev3@example.com","reason":"invited"}]`, invited.raw("skipped"))
	require.Len(t, invited.items("invitations"), 2)
	first := invited.items("invitations")[0]
	assert.Equal(t, "member", first.text("role"))
	assert.Equal(t, "https://toolgate.example.com/invite/"+first.text("token"), first.text("link"))
	assert.NotContains(t, first.body, `"mail"`)
	member := owner.welcomed("dev1@example.com", owner.accept(first.text("token"), password).expect(201))
	assert.False(t, member.verified())

	member.inviteMany(batchOf(1)).refused(403, "forbidden")
	owner.add("admin", "admin").inviteMany(`{"emails":["dev4@example.com"],"role":"owner"}`).refused(403, "forbidden")
	assert.Contains(t, owner.inviteMany(`{"emails":["dev4@example.com, dev5.example.com"]}`).refused(422, "invalid", "emails").body, "dev5.example.com")
	owner.inviteMany(`{}`).refused(422, "invalid", "emails")
	owner.inviteMany(batchOf(501)).refused(422, "invalid", "emails")
	owner.inviteMany(`{"group":"none"}`).refused(422, "invalid", "group")
	owner.config.Quotas["invitations"] = 5
	owner.inviteMany(batchOf(9)).refused(409, "over_quota")
	assert.Equal(t, []string{"dev2@example.com", "dev3@example.com"}, owner.column("O/invitations", "50", "email"), "a refusal invites nobody")

	owner.post("O/invitations/"+invited.items("invitations")[1].text("id")+"/resend", "").refused(403, "mail_off")
	owner.post("/password/forgot", object("email", owner.email)).refused(403, "mail_off")
	owner.post("/me/verification", "").refused(403, "mail_off")
	assert.Equal(t, "0", owner.query("SELECT count(*) FROM mail_queue"))
}

func TestAGroupIsInvitedInOneCall(t *testing.T) {
	m := deployWithMail(t)
	owner := m.signUpVerified("acme")
	owner.listInGroup(owner.email, "dev1@example.com", "dev2@example.com", "gone@example.com")
	m.exec("INSERT INTO people (org_id, email, user_name, state) SELECT id, 'gone@example.com', 'gone', 'inactive' FROM organizations")
	invited := owner.inviteMany(`{"group":"eng"}`).expect(201)
	assert.Equal(t, `[{"email":"acme@example.com","reason":"member"},{"email":"gone@example.com","reason":"removed"}]`, invited.raw("skipped"))
	assert.NotContains(t, invited.body, "tgi_")

	delivered := m.deliver()
	require.Len(t, delivered, 2)
	assert.Contains(t, delivered["dev1@example.com"].Body, `acme@example.com has invited you to the organisation "acme"`)
	assert.Equal(t, []string{"sent", "sent"}, owner.column("O/invitations", "50", "mail"))
	token := tokenIn(delivered["dev1@example.com"])
	assert.NotContains(t, m.dump(), token)
	assert.True(t, owner.welcomed("", owner.accept(token, password).expect(201)).verified())
	owner.accept(token, password).refused(404, "invalid_invitation")
	assert.Contains(t, owner.get("O/audit/changes").expect(200).body, `"address":"verified"`)
	assert.Empty(t, owner.inviteMany(`{"group":"eng"}`).expect(201).items("invitations"))
}

func TestALinkThatTheInviterSawVerifiesNothing(t *testing.T) {
	m := deployWithMail(t)
	owner, other := m.signUpVerified("acme"), m.signUpVerified("other")
	other.listInGroup("dev1@example.com", "dev2@example.com")
	seen := owner.invite("dev1@example.com", "viewer").expect(201).text("token")
	owner.invite("dev2@example.com", "viewer").expect(201)
	delivered := m.deliver()

	assert.False(t, owner.welcomed("", owner.accept(seen, password).expect(201)).verified())
	owner.accept(tokenIn(delivered["dev1@example.com"]), password).refused(404, "invalid_invitation")
	owner.accept(tokenIn(delivered["dev2@example.com"]), password).expect(201)
	assert.Equal(t, []string{"dev2@example.com", "other@example.com"}, other.column("O/members", "50", "email"))
	assert.Contains(t, m.deliver()["dev1@example.com"].Body, "/verify/")
}

func TestAnInvitationShowsItsFailedMailAndCanBeSentAgain(t *testing.T) {
	m := deployWithMail(t)
	owner := m.signUpVerified("acme")
	path := "O/invitations/" + owner.invite("dev1@example.com", "viewer").expect(201).text("id")
	m.server.Refuse(550)
	assert.Empty(t, m.deliver())
	assert.Equal(t, 1, m.server.Refused())
	assert.Equal(t, []string{"failed"}, owner.column("O/invitations", "50", "mail"))

	m.server.Refuse(0)
	owner.post(path+"/resend", "").expect(200)
	first := tokenIn(m.deliver()["dev1@example.com"])
	owner.post(path+"/resend", "").expect(200)
	require.Len(t, m.deliver(), 1)
	owner.accept(first, password).refused(404, "invalid_invitation")

	owner.post(path+"/resend", "").expect(200)
	m.exec("UPDATE mail_queue SET created_at = now() - interval '2 days'")
	assert.Empty(t, m.deliver(), "it has waited too long")
	owner.post(path+"/resend", "").expect(200)
	owner.post(path+"/resend", "").refused(429, "too_many_attempts")
	owner.delete(path).expect(204)
	assert.Empty(t, m.deliver(), "it was revoked while it waited")
}

func TestStrangersCannotRelaySpam(t *testing.T) {
	m := deployWithMail(t)
	mailed := func(c client, count int) int {
		invitations := c.inviteMany(batchOf(count)).expect(201).items("invitations")
		return len(slices.DeleteFunc(invitations, func(i response) bool { return strings.Contains(i.body, `"link"`) }))
	}
	verified := m.signUpVerified("acme")
	spammer := m.signUp("spam")
	spammer.org = spammer.post("/orgs", object("name", `<b>Win</b> "at" https://example.net`)).expect(201).text("slug")
	require.Equal(t, 1, mailed(spammer, 1))
	got := m.deliver()["dev0@example.com"]
	assert.Contains(t, got.Body, `Someone has invited you to the organisation "<b>Win</b> \"at\" https[:]//example.net" on`)
	assert.NotContains(t, fmt.Sprint(got.Header), "Win")

	assert.Equal(t, 99, mailed(m.signUp("spam2"), 101))
	assert.Zero(t, mailed(m.signUp("spam3"), 1), "a new account brings no new allowance")
	assert.Equal(t, 200, mailed(verified, 201))

	for i := range 31 {
		m.stranger().from("192.0.2.9:1").post("/signup", object("email", fmt.Sprintf("victim%d@example.com", i), "password", password, "organization", fmt.Sprint("v", i))).expect(201)
	}
	assert.Equal(t, "30", m.query("SELECT count(*) FROM mail_queue WHERE recipient LIKE 'victim%'"))
}

func TestVerifyingTakesTheLinkAndTheLogin(t *testing.T) {
	m := deployWithMail(t)
	owner := m.signUpVerified("acme")
	owner.listInGroup("dev1@example.com")
	person := m.signUp("dev1")
	expired := tokenIn(m.deliver()[person.email])
	m.exec("UPDATE account_links SET expires_at = expires_at - interval '1 day'")
	person.post("/me/verify", object("token", expired)).refused(404, "invalid_link")
	person.post("/me/verification", "").expect(202)
	token := tokenIn(m.deliver()[person.email])
	assert.NotContains(t, m.dump(), token)

	m.stranger().post("/me/verify", object("token", token)).refused(401, "unauthenticated")
	owner.post("/me/verify", object("token", token)).refused(403, "forbidden")
	m.reset(token).refused(404, "invalid_link")
	assert.False(t, person.verified())
	assert.Len(t, person.post("/me/verify", object("token", token)).expect(200).items("organizations"), 2, "the group lets them in")
	person.post("/me/verify", object("token", token)).refused(404, "invalid_link")
	person.post("/me/verification", "").refused(409, "conflict")
	assert.Contains(t, person.get("O/audit/changes").body, "member.verified")
}

func TestForgettingAPasswordRevealsNoAccount(t *testing.T) {
	m := deployWithMail(t)
	owner := m.signUpVerified("acme")
	ask := func(email string) (replies []string) {
		for range 4 {
			reply := m.stranger().post("/password/forgot", object("email", email))
			replies = append(replies, fmt.Sprint(reply.status, regexp.MustCompile(`\d+`).ReplaceAllString(reply.body, "")))
		}
		return replies
	}
	known := ask(owner.email)
	assert.Equal(t, known, ask("nobody@example.com"))
	assert.Equal(t, "202", known[2])
	assert.Contains(t, known[3], "too_many_attempts")
	assert.Equal(t, "2", m.query("SELECT count(*) FROM mail_queue"), "both requests did the same work")
	delivered := m.deliver()
	assert.Len(t, delivered, 1)
	assert.Contains(t, delivered[owner.email].Body, "https://toolgate.example.com/reset/tgm_")

	statuses := race(35, func(i int) response {
		return m.stranger().from("192.0.2.9:1").post("/password/forgot", object("email", fmt.Sprintf("dev%d@example.com", i)))
	})
	assert.Equal(t, map[int]int{202: 30, 429: 5}, statuses)
	m.stranger().post("/password/forgot", object("email", "dev1@example.com\r\nBcc: dev2@example.com")).refused(422, "invalid", "email")
}

func TestAResetLinkWorksOnceAndEndsLogins(t *testing.T) {
	m := deployWithMail(t)
	owner := m.signUpVerified("acme")
	program := owner.with(owner.post("O/tokens", object("name", "CI", "role", "viewer")).expect(201).text("token"))
	expired := m.resetToken(owner.email)
	m.exec("UPDATE account_links SET expires_at = expires_at - interval '1 hour'")
	m.reset(expired).refused(404, "invalid_link")

	older, token := m.resetToken(owner.email), m.resetToken(owner.email)
	for range 10 {
		owner.logIn(owner.email, "wrong")
	}
	owner.logIn(owner.email, password).expect(429)
	m.stranger().post("/password/reset", object("token", token, "new_password", "short")).refused(422, "invalid", "new_password")
	assert.Equal(t, map[int]int{200: 1, 404: 3}, race(4, func(int) response { return m.reset(token) }))
	m.reset(older).refused(404, "invalid_link")
	owner.get("/me").expect(401)
	owner.logIn(owner.email, password).expect(401)
	owner.logIn(owner.email, newPassword).expect(200)
	assert.Contains(t, program.get("O/audit/changes").expect(200).body, "member.password_reset")
}

func TestAResetTakesAnAccountFromAnImpostor(t *testing.T) {
	m := deployWithMail(t)
	m.signUpVerified("acme").listInGroup("dev1@example.com")
	impostor := m.signUp("dev1")
	m.deliver()
	program := impostor.with(impostor.post("O/tokens", object("name", "CI", "role", "viewer")).expect(201).text("token"))
	person := impostor.with(m.reset(m.resetToken(impostor.email)).expect(200).text("token"))
	assert.True(t, person.verified())
	assert.Len(t, person.get("/me").items("organizations"), 2)
	impostor.get("/me").expect(401)
	program.get("/me").expect(401)
}

func TestAResetGivesNoPasswordPastSingleSignOn(t *testing.T) {
	m := deployWithMail(t)
	owner := m.signUpVerified("acme")
	token := m.resetToken(owner.email)
	m.restart(func(c *plane.Config) { c.PasswordsOff = true })
	m.reset(token).refused(403, "passwords_off")
	m.stranger().post("/password/forgot", object("email", owner.email)).refused(403, "passwords_off")

	m.restart(func(c *plane.Config) { c.PasswordsOff = false })
	m.exec("UPDATE users SET password_hash = '', sso_issuer = 'https://id.example.com', sso_subject = '1'")
	m.reset(token).refused(404, "invalid_link")
	assert.Empty(t, m.resetToken(owner.email))
	assert.Contains(t, m.server.Received()[m.read-1].Body, "single sign-on")
}

func TestTheOperatorsResetLiftsTheLockoutOfAnAddressForThatAccount(t *testing.T) {
	d := deploy(t)
	owner, other := d.signUp("acme"), d.signUp("other")
	owner.logIn("nobody@example.com", "wrong").expect(401)
	d.exec("UPDATE login_failures SET failures = 50")
	owner.logIn(owner.email, password).expect(429)
	fresh, err := d.services.Accounts.ResetPassword(t.Context(), owner.email)
	require.NoError(t, err)
	owner.logIn(owner.email, fresh).expect(200)
	owner.logIn(other.email, password).expect(429)
	for range 10 {
		owner.logIn(owner.email, "wrong").expect(429)
	}
	owner.logIn(owner.email, fresh).expect(429)
}
