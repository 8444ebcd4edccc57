package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/dev/smtpd"
	"github.com/toolgate/toolgate/internal/secret"
)

func TestQueuedMailOutlastsAnOutageARestartAndANewMasterKey(t *testing.T) {
	t.Parallel()
	box, oldKey, newKey := newMailbox(t, smtpd.ImplicitTLS), secret.GenerateKey(), secret.GenerateKey()
	s := newStack(t, 0, append(box.env, "TOOLGATE_SECRET_KEY="+oldKey)...)
	box.Refuse(451)
	org := s.signUp(t)
	org.rest(http.MethodPost, "O/invitations/batch", `{"emails":["dev1@example.com"]}`).expect(http.StatusCreated)
	s.api.await(`(tried again)","kind":"invitation`)
	assert.Contains(t, org.rest(http.MethodGet, "O/invitations", "").body, `"mail":"queued"`)
	s.api.stop(syscall.SIGTERM)
	assert.NotContains(t, s.api.output(), "tgi_")

	require.Zero(t, start(t, slices.Concat(s.env, []string{"TOOLGATE_SECRET_KEY=" + newKey + "," + oldKey}), toolgate(t), "key", "reseal").wait())
	box.Refuse(0)
	s.api = serve(t, slices.Concat(s.env, []string{"TOOLGATE_SECRET_KEY=" + newKey}), "api")
	assert.Contains(t, org.acceptMailed(box, "dev1@example.com").rest(http.MethodGet, "/me", "").body, `"verified":true`)
	assert.Len(t, box.to("dev1@example.com", ""), 1)
}

func TestApproversAreMailedButNotFlooded(t *testing.T) {
	t.Parallel()
	box := newMailbox(t, smtpd.StartTLS)
	org := newStack(t, 1, box.env...).signUp(t) // whose owner never verifies
	people := map[string]*tenant{}
	for name, role := range map[string]string{"oncall": "approver", "quiet": "admin", "reader": "viewer"} {
		org.rest(http.MethodPost, "O/invitations/batch", `{"emails":["`+name+`@example.com"],"role":"`+role+`"}`).expect(http.StatusCreated)
		people[name] = org.acceptMailed(box, name+"@example.com")
	}
	people["quiet"].rest(http.MethodPatch, "/me", `{"approval_mail":false}`).expect(http.StatusOK)
	a := org.protect(newRecorder(t).URL+"/mcp", "default: require_approval\ntools: {'*': {action: require_approval, approval: {hold: 0s}}}")
	database, err := pgx.Connect(t.Context(), org.database)
	require.NoError(t, err)
	defer func() { _ = database.Close(t.Context()) }()
	settle := func() {
		eventually(t, "no mail is due", func() (idle bool) {
			require.NoError(t, database.QueryRow(t.Context(), `SELECT NOT EXISTS (SELECT FROM mail_queue)
				AND NOT EXISTS (SELECT FROM schedule WHERE kind = 'approval-mail' AND due_at < now() + interval '1 minute')`).Scan(&idle))
			return idle
		})
	}

	first := a.ask(callOf("pve_delete_vm", `{"node":"only-for-approvers"}`))
	mail := box.await("oncall@example.com", "/o/"+org.slug+"/approvals/"+first)
	assert.Contains(t, mail.Body, `"pve_delete_vm" on `+a.server+", by the agent "+a.name)
	assert.NotContains(t, mail.Body, "only-for-approvers")
	assert.True(t, mail.Encrypted)

	var last string
	for i := range 20 {
		last = a.ask(callOf("see_https://example.net", fmt.Sprintf(`{"vmid":%d}`, i)))
	}
	settle()
	require.Len(t, box.to("oncall@example.com", "/approvals/"), 1)

	_, err = database.Exec(t.Context(), "UPDATE login_failures SET resets_at = resets_at - interval '5 minutes'; UPDATE schedule SET due_at = now() WHERE kind = 'approval-mail'")
	require.NoError(t, err)
	mail = box.await("oncall@example.com", last)
	assert.Equal(t, 10, strings.Count(mail.Body, "by the agent"), "one mail covers the calls since")
	assert.NotContains(t, mail.Body, "://example.net")
	settle()
	for _, email := range []string{org.email, "quiet@example.com", "reader@example.com"} {
		assert.Empty(t, box.to(email, "/approvals/"), email)
	}
}

func TestDashboardInvitesVerifiesAndResetsByMail(t *testing.T) {
	t.Parallel()
	box := newMailbox(t, smtpd.Plain)
	org := newStack(t, 0, box.env...).signUp(t)
	b := newBrowser(t, org.api.URL)
	logOut := func() {
		b.visit("/account")
		b.press("Log out")
		b.await(`location.pathname == "/login"`)
	}

	b.visit(box.link(org.email, "verify"))
	b.inspect("login-with-mail")
	b.fill("email", org.email)
	b.fill("password", password)
	b.press("Log in")
	b.see("Verify your address")
	b.inspect("verify")
	b.visit("/account")
	b.see("Your address is not verified.")
	b.inspect("account-with-mail")
	b.visit(box.link(org.email, "verify"))
	b.press("Verify address")
	b.see("Your address is verified.")
	b.click("[name=approval_mail]")
	b.press("Save")
	b.see("Saved.")
	assert.Contains(t, org.rest(http.MethodGet, "/me", "").body, `"approval_mail":false`)

	b.visit("/o/" + org.slug + "/members")
	b.press("Invite people")
	b.fill("emails", "Dev One <dev1@example.com>, dev2@example.com; "+org.email)
	b.inspect("invite")
	b.press("Create invitations")
	b.see("2 invitations created")
	b.see(org.email + " is a member already.")
	b.inspect("invited")
	invitation := box.link("dev1@example.com", "invite")
	b.visit("/o/" + org.slug + "/members")
	b.inspect("invitations")
	logOut()
	b.visit(invitation)
	b.see("with the member role")
	b.fill("password", password)
	b.press("Accept invitation")
	b.see("My access")
	logOut()

	b.press("Forgot your password?")
	b.see("Toolgate mails you a link")
	b.inspect("forgot")
	b.fill("email", "dev1@example.com")
	b.press("Mail me a link")
	b.see("If that address has an account")
	reset := box.link("dev1@example.com", "reset")
	send(t, http.MethodGet, reset, "").expect(http.StatusOK) // as a mail scanner does
	b.visit(reset)
	b.inspect("reset")
	b.fill("new_password", "another long password")
	b.press("Set password")
	b.see("My access")
	logIn(t, org.api, "dev1@example.com", "another long password").expect(http.StatusOK)
	send(t, http.MethodGet, reset, "").expect(http.StatusNotFound)
}

func TestTheDemoKeepsAChangedPassword(t *testing.T) {
	t.Parallel()
	data := filepath.Join(t.TempDir(), "data")
	up := serve(t, nil, "up", "--demo", "--data", data)
	email, first := up.await(`Email +(\S+)`), up.await(`Password +(\S+)`)
	org := &tenant{stack: &stack{api: up}, t: t, token: logIn(t, up, email, first).expect(http.StatusOK).text("token")}
	org.rest(http.MethodPost, "/me/password", `{"current_password":"`+first+`","new_password":"`+password+`"}`).expect(http.StatusOK)
	up.stop(syscall.SIGINT)

	up = serve(t, nil, "up", "--demo", "--data", data)
	assert.Contains(t, up.await(`Password +(.*)\n`), "toolgate reset-password "+email+" --data '"+data+"'")
	logIn(t, up, email, password).expect(http.StatusOK)

	elsewhere := start(t, []string{"TOOLGATE_DATA=" + t.TempDir()}, toolgate(t), "reset-password", email)
	assert.Equal(t, 1, elsewhere.wait())
	assert.Contains(t, elsewhere.output(), "name that with --data")
}
