package e2e

import (
	"encoding/pem"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/dev/smtpd"
)

// mailbox is an SMTP server for a deployment to send through: newStack(t, 1, box.env...).
type mailbox struct {
	*smtpd.Server
	t   testing.TB
	env []string
}

func newMailbox(t testing.TB, security smtpd.Security) *mailbox {
	server, authority := smtpd.Start(t, security), filepath.Join(t.TempDir(), "smtp.pem")
	require.NoError(t, os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate.Raw}), 0o600))
	return &mailbox{Server: server, t: t, env: []string{
		"TOOLGATE_SMTP_URL=" + server.URL, "TOOLGATE_SMTP_CA_FILE=" + authority, "TOOLGATE_MAIL_FROM=gate@example.com",
	}}
}

// to returns the mail so far to an address that holds some text, oldest first.
func (m *mailbox) to(email, holding string) []smtpd.Mail {
	return slices.DeleteFunc(m.Received(), func(mail smtpd.Mail) bool {
		return !slices.Contains(mail.To, email) || !strings.Contains(mail.Body, holding)
	})
}

// await waits for a mail to an address that holds some text, and returns the newest.
func (m *mailbox) await(email, holding string) smtpd.Mail {
	m.t.Helper()
	eventually(m.t, "a mail to "+email+" holds "+holding, func() bool { return len(m.to(email, holding)) > 0 })
	found := m.to(email, holding)
	return found[len(found)-1]
}

// link waits for a mailed link of a kind: invite, verify or reset.
func (m *mailbox) link(email, kind string) string {
	m.t.Helper()
	return regexp.MustCompile(`http\S+/` + kind + `/\w+`).FindString(m.await(email, "/"+kind+"/").Body)
}

// token is the end of that link.
func (m *mailbox) token(email, kind string) string {
	m.t.Helper()
	return path.Base(m.link(email, kind))
}

// acceptMailed accepts the invitation that an address was mailed, and returns the organisation as that person.
func (o *tenant) acceptMailed(box *mailbox, email string) *tenant {
	o.t.Helper()
	person := *o
	person.email = email
	person.token = o.rest(http.MethodPost, "/invitations/accept", `{"token":"`+box.token(email, "invite")+`","password":"`+password+`"}`).expect(http.StatusCreated).text("token")
	return &person
}

// verify follows the link that the tenant's person was mailed on signing up.
func (o *tenant) verify(box *mailbox) {
	o.t.Helper()
	o.rest(http.MethodPost, "/me/verify", `{"token":"`+box.token(o.email, "verify")+`"}`).expect(http.StatusOK)
}
