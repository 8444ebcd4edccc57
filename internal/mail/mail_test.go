package mail

import (
	"context"
	"crypto/x509"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	gomail "github.com/wneessen/go-mail"

	"github.com/toolgate/toolgate/internal/dev/smtpd"
)

var greeting = Message{To: "dev1@example.com", Subject: "Hello", Body: "Grüße\n.\n" + strings.Repeat("long", 40) + "\n"}

func senderTo(t *testing.T, url string, trusted ...*x509.Certificate) *Sender {
	server, err := ParseURL(url)
	require.NoError(t, err)
	roots := x509.NewCertPool()
	for _, certificate := range trusted {
		roots.AddCert(certificate)
	}
	sender, err := NewSender(server, "gate@example.com", roots)
	require.NoError(t, err)
	return sender
}

func TestMailArrivesOverEachKindOfConnection(t *testing.T) {
	for _, security := range []smtpd.Security{smtpd.Plain, smtpd.StartTLS, smtpd.ImplicitTLS} {
		t.Run(string(security), func(t *testing.T) {
			server := smtpd.Start(t, security)
			require.NoError(t, senderTo(t, server.URL, server.Certificate).Send(t.Context(), greeting))
			require.Len(t, server.Received(), 1)
			got := server.Received()[0]
			assert.Equal(t, security != smtpd.Plain, got.Encrypted)
			assert.Equal(t, []string{greeting.To}, got.To)
			assert.Equal(t, greeting.Body, got.Body)
			assert.Equal(t, `"Toolgate" <gate@example.com>`, got.Header.Get("From"))
			assert.Equal(t, "text/plain; charset=UTF-8", got.Header.Get("Content-Type"))
			assert.Regexp(t, `^<\w+@example\.com>$`, got.Header.Get("Message-Id"))
			assert.NotEmpty(t, got.Header.Get("Date"))
		})
	}
}

func TestNothingGoesToAServerThatIsNotTrusted(t *testing.T) {
	for _, security := range []smtpd.Security{smtpd.StartTLS, smtpd.ImplicitTLS} {
		assert.ErrorContains(t, senderTo(t, smtpd.Start(t, security).URL).Send(t.Context(), greeting), "certificate")
	}
	remote, err := ParseURL("smtp://mail.example.com")
	require.NoError(t, err)
	sender := senderTo(t, smtpd.Start(t, smtpd.Plain).URL)
	sender.server.startTLS = remote.startTLS
	assert.ErrorContains(t, sender.Send(t.Context(), greeting), "does not support STARTTLS")
}

func TestOnlyALastingRefusalOfTheMailIsFinal(t *testing.T) {
	server := smtpd.Start(t, smtpd.Plain)
	host := server.URL[strings.LastIndex(server.URL, "@")+1:]
	for _, url := range []string{"smtp://" + host, "smtp://gate:wrong@" + host} {
		err := senderTo(t, url).Send(t.Context(), greeting)
		require.Error(t, err)
		assert.NotErrorIs(t, err, ErrRejected, "the operator can mend the login")
	}
	server.Refuse(451)
	err := senderTo(t, server.URL).Send(t.Context(), greeting)
	require.Error(t, err)
	assert.NotErrorIs(t, err, ErrRejected)
	server.Refuse(550)
	assert.ErrorIs(t, senderTo(t, server.URL).Send(t.Context(), greeting), ErrRejected)
}

func TestASilentServerIsLeftWhenTheContextEnds(t *testing.T) {
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer func() { _ = silent.Close() }()
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	began := time.Now()
	assert.Error(t, senderTo(t, "smtp://"+silent.Addr().String()).Send(ctx, greeting))
	assert.Less(t, time.Since(began), Timeout)
}

func TestTextAddsNoHeader(t *testing.T) {
	server := smtpd.Start(t, smtpd.Plain)
	sender := senderTo(t, server.URL)
	const header = "\r\nBcc: dev2@example.com"
	assert.ErrorIs(t, sender.Send(t.Context(), Message{To: greeting.To + header}), ErrRejected)
	require.NoError(t, sender.Send(t.Context(), Message{To: greeting.To, Subject: "Hello" + header, Body: header}))
	assert.Empty(t, server.Received()[0].Header.Get("Bcc"))
	assert.Equal(t, []string{greeting.To}, server.Received()[0].To)

	assert.Equal(t, `"a\"\n\u202e https[:]//example.net"`, Quote("a\"\n\u202e https://example.net"))
	assert.Equal(t, `"`+strings.Repeat("é", 100)+`…"`, Quote(strings.Repeat("é", 101)))
}

func TestParseURL(t *testing.T) {
	for raw, want := range map[string]Server{
		"smtp://mail.example.com":   {host: "mail.example.com", port: "587", startTLS: gomail.TLSMandatory},
		"smtps://mail.example.com/": {host: "mail.example.com", port: "465", implicitTLS: true, startTLS: gomail.NoTLS},
		"smtp://relay:25?tls=off":   {host: "relay", port: "25", startTLS: gomail.NoTLS},
		"smtp://[::1]:25":           {host: "::1", port: "25", startTLS: gomail.TLSOpportunistic},
	} {
		got, err := ParseURL(raw)
		assert.NoError(t, err)
		assert.Equal(t, want, got)
	}
	for _, raw := range []string{
		"mail.example.com:25", "https://mail.example.com", "smtp://", "smtp://relay:0", "smtp://relay:70000", "smtps://relay?tls=off", "smtp://relay?tls=on",
		"smtp://gate:SECRET@relay?tls=off", "smtp://gate:SECRET/x@relay", "smtp://gate:25/SECRET@relay", "smtp://gate:25#SECRET@relay",
	} {
		_, err := ParseURL(raw)
		if assert.Error(t, err, raw) {
			assert.NotContains(t, err.Error(), "SECRET")
		}
	}
}

func TestSplitAddresses(t *testing.T) {
	for _, list := range []string{
		"a@example.com,b@example.com", " a@example.com ;\u00a0b@example.com; ", "a@example.com\r\n\r\nb@example.com\n", "a@example.com\tb@example.com",
		"Dev One <a@example.com>, Dev Two<b@example.com>", `"One, Dev (x@y)" <a@example.com>, "b@example.com" <b@example.com>`,
		"One, Dev <a@example.com>; Two, Dev <b@example.com>", "a@example.com, Dev Two <mailto:b@example.com>",
		`"a@example.com", 'b@example.com'`, "a@example.com (on call), (b@example.com)",
	} {
		assert.Equal(t, []string{"a@example.com", "b@example.com"}, SplitAddresses(list), list)
	}
	assert.Equal(t, []string{"a.example.com", "b@example.com"}, SplitAddresses("a.example.com\nDev <b@example.com>"), "a mistake is not dropped")
	assert.Equal(t, []string{"o'dev@example.com"}, SplitAddresses("o'dev@example.com"))
	assert.Empty(t, SplitAddresses(" ,\n"))
}
