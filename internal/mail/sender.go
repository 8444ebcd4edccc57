// Package mail sends plain-text mail through the operator's SMTP server, and reads lists of addresses.
// It keeps nothing and retries nothing: the queue is in internal/control/outbox.
package mail

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	netmail "net/mail"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	gomail "github.com/wneessen/go-mail"
)

// Timeout bounds one attempt to send.
const Timeout = 30 * time.Second

// ErrRejected means that the mail itself, or its recipient, will never be accepted.
var ErrRejected = errors.New("the mail was rejected")

var (
	defaultPorts  = map[string]string{"smtp": "587", "smtps": "465"}
	loopbackHosts = []string{"localhost", "127.0.0.1", "::1"}

	// It quotes nothing of the URL, which may hold a password.
	errBadURL = errors.New("must be like smtp://user:password@mail.example.com:587, or smtps://, with any / ? # or % in the password percent-encoded")
)

// Message is one mail to one person. It has no HTML part, so nothing in it is markup.
type Message struct {
	To, Subject, Body string
}

// Server is an SMTP server, and how to log in to it.
type Server struct {
	host, port  string
	user        *url.Userinfo
	implicitTLS bool
	startTLS    gomail.TLSPolicy
}

// ParseURL reads an smtp:// or smtps:// URL. Links in mail are secrets, so smtp:// insists
// on STARTTLS, unless the server is on this machine or the URL ends in ?tls=off.
func ParseURL(raw string) (Server, error) {
	parsed, err := url.Parse(raw)
	if err != nil || defaultPorts[parsed.Scheme] == "" || parsed.Hostname() == "" || len(parsed.Path) > 1 || parsed.Fragment != "" {
		return Server{}, errBadURL
	}
	server := Server{
		host: parsed.Hostname(), port: cmp.Or(parsed.Port(), defaultPorts[parsed.Scheme]), user: parsed.User,
		implicitTLS: parsed.Scheme == "smtps", startTLS: gomail.TLSMandatory,
	}
	if port, err := strconv.ParseUint(server.port, 10, 16); err != nil || port == 0 {
		return Server{}, errBadURL
	}
	local, tlsOff := slices.Contains(loopbackHosts, server.host), parsed.RawQuery == "tls=off" && !server.implicitTLS
	switch {
	case parsed.RawQuery != "" && !tlsOff:
		return Server{}, errors.New("takes no option but ?tls=off, and that only with smtp://")
	case tlsOff && !local && server.user != nil:
		return Server{}, errors.New("would send its password unencrypted: leave out ?tls=off, or the password")
	case tlsOff || server.implicitTLS:
		server.startTLS = gomail.NoTLS
	case local:
		server.startTLS = gomail.TLSOpportunistic
	}
	return server, nil
}

// Sender sends mail from one address through one server.
type Sender struct {
	server Server
	from   *netmail.Address
	tls    *tls.Config
}

// NewSender returns a Sender. from may have a name. roots vouch for the server's certificate; nil is the system's.
func NewSender(server Server, from string, roots *x509.CertPool) (*Sender, error) {
	address, err := netmail.ParseAddress(from)
	if err != nil {
		return nil, errors.New("must be an address, such as toolgate@example.com or Toolgate <toolgate@example.com>")
	}
	address.Name = cmp.Or(address.Name, "Toolgate")
	return &Sender{server: server, from: address, tls: &tls.Config{ServerName: server.host, RootCAs: roots, MinVersion: tls.VersionTLS12}}, nil
}

// Send makes one attempt. An error that is not [ErrRejected] is worth another.
func (s *Sender) Send(ctx context.Context, m Message) error {
	message, err := s.compose(m)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrRejected, err)
	}
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	client, err := gomail.NewClient(s.server.host, s.options(ctx)...)
	if err != nil {
		return err
	}
	session, err := client.DialToSMTPClientWithContext(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = client.CloseWithSMTPClient(session) }() // a failed goodbye takes no mail back
	err = client.SendWithSMTPClient(session, message)
	if message.IsDelivered() {
		return nil
	}
	// A refusal of the sender is the operator's to mend, and the mail can wait for that.
	if refusal, ok := errors.AsType[*gomail.SendError](err); ok && refusal.ErrorCode() >= 500 && refusal.Reason != gomail.ErrSMTPMailFrom {
		return fmt.Errorf("%w: %w", ErrRejected, err)
	}
	return err
}

func (s *Sender) compose(m Message) (*gomail.Msg, error) {
	message := gomail.NewMsg(gomail.WithNoDefaultUserAgent())
	message.FromMailAddress(s.from)
	message.Subject(m.Subject)
	message.SetMessageIDWithValue(rand.Text() + s.from.Address[strings.LastIndex(s.from.Address, "@"):])
	message.SetGenHeader("Auto-Submitted", "auto-generated") // RFC 3834: no out-of-office replies
	message.SetBodyString(gomail.TypeTextPlain, m.Body)
	return message, message.To(m.To)
}

// options give a client whose connection ends with attempt. The library heeds a context only while it dials.
func (s *Sender) options(attempt context.Context) []gomail.Option {
	dial := new(net.Dialer).DialContext
	if s.server.implicitTLS {
		dial = (&tls.Dialer{Config: s.tls}).DialContext
	}
	options := []gomail.Option{
		gomail.WithTimeout(Timeout), gomail.WithTLSPolicy(s.server.startTLS), gomail.WithTLSConfig(s.tls),
		gomail.WithDialContextFunc(func(ctx context.Context, network, _ string) (net.Conn, error) {
			conn, err := dial(ctx, network, net.JoinHostPort(s.server.host, s.server.port))
			if err == nil {
				context.AfterFunc(attempt, func() { _ = conn.Close() })
			}
			return conn, err
		}),
	}
	if user := s.server.user; user != nil {
		password, _ := user.Password()
		options = append(options, gomail.WithUsername(user.Username()), gomail.WithPassword(password),
			gomail.WithOpportunisticSMTPAuth(gomail.SMTPAuthPlain, gomail.SMTPAuthLogin))
	}
	return options
}
