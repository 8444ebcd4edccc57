// Package smtpd is a real SMTP server on loopback, for tests. It keeps what it is sent.
package smtpd

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"mime/quotedprintable"
	"net"
	"net/http/httptest"
	"net/mail"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"
	"github.com/stretchr/testify/require"
)

// The login that every Server asks for. The password needs escaping in a URL.
const (
	User     = "toolgate@example.com"
	Password = "p@ss/w:rd#1" //nolint:gosec // of a test's server
)

// Security is how a Server encrypts.
type Security string

// The kinds of Security.
const (
	Plain       Security = "plain"
	StartTLS    Security = "starttls"
	ImplicitTLS Security = "smtps"
)

// Mail is one that a Server accepted.
type Mail struct {
	From      string
	To        []string // on the envelope
	Header    mail.Header
	Body      string // decoded
	Encrypted bool
}

// Server is an SMTP server that ends with its test.
type Server struct {
	URL         string // with the login
	Certificate *x509.Certificate

	mu       sync.Mutex
	received []Mail
	refusal  int
	refused  int
}

// Start starts a Server.
func Start(t testing.TB, security Security) *Server {
	t.Helper()
	lender := httptest.NewTLSServer(nil) // of a certificate for 127.0.0.1
	lender.Close()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	s := &Server{Certificate: lender.Certificate()}
	server := smtp.NewServer(smtp.BackendFunc(func(conn *smtp.Conn) (smtp.Session, error) { return &session{server: s, conn: conn}, nil }))
	address := url.URL{Scheme: "smtp", User: url.UserPassword(User, Password), Host: listener.Addr().String()}
	encryption := &tls.Config{Certificates: lender.TLS.Certificates, MinVersion: tls.VersionTLS12}
	switch security {
	case Plain:
		server.AllowInsecureAuth = true
	case StartTLS:
		server.TLSConfig = encryption
	case ImplicitTLS:
		address.Scheme, listener = "smtps", tls.NewListener(listener, encryption)
	}
	s.URL = address.String()
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
	return s
}

// Received returns the mail so far, oldest first.
func (s *Server) Received() []Mail {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.received)
}

// Refuse answers every recipient with an SMTP code from now on. Zero accepts them again.
func (s *Server) Refuse(code int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refusal = code
}

// Refused counts the recipients that were refused.
func (s *Server) Refused() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.refused
}

type session struct {
	server   *Server
	conn     *smtp.Conn
	loggedIn bool
	mail     Mail
}

func (*session) AuthMechanisms() []string { return []string{sasl.Plain} }

func (s *session) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, user, password string) error {
		if s.loggedIn = user == User && password == Password; !s.loggedIn {
			return smtp.ErrAuthFailed
		}
		return nil
	}), nil
}

func (s *session) Mail(from string, _ *smtp.MailOptions) error {
	if !s.loggedIn {
		return smtp.ErrAuthRequired
	}
	s.mail.From = from
	_, s.mail.Encrypted = s.conn.TLSConnectionState()
	return nil
}

func (s *session) Rcpt(to string, _ *smtp.RcptOptions) error {
	s.server.mu.Lock()
	defer s.server.mu.Unlock()
	if s.server.refusal != 0 {
		s.server.refused++
		return &smtp.SMTPError{Code: s.server.refusal, Message: "refused"}
	}
	s.mail.To = append(s.mail.To, to)
	return nil
}

func (s *session) Data(data io.Reader) error {
	message, err := mail.ReadMessage(data)
	if err != nil {
		return err
	}
	body, err := io.ReadAll(quotedprintable.NewReader(message.Body))
	if err != nil {
		return err
	}
	s.mail.Header, s.mail.Body = message.Header, strings.ReplaceAll(string(body), "\r\n", "\n")
	s.server.mu.Lock()
	defer s.server.mu.Unlock()
	s.server.received = append(s.server.received, s.mail)
	return nil
}

func (s *session) Reset()      { s.mail = Mail{} }
func (*session) Logout() error { return nil }
