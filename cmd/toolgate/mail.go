package main

import (
	"crypto/x509"
	"errors"
	"fmt"
	"os"

	"github.com/toolgate/toolgate/internal/mail"
)

type mailSettings struct {
	SMTPURL     string `env:"TOOLGATE_SMTP_URL"      help:"The smtp:// or smtps:// URL of the server through which mail is sent."  name:"smtp-url"      placeholder:"URL"`
	SMTPURLFile string `env:"TOOLGATE_SMTP_URL_FILE" help:"A file that holds it."                                                  name:"smtp-url-file" placeholder:"FILE"`
	SMTPCAFile  string `env:"TOOLGATE_SMTP_CA_FILE"  help:"A PEM file of the authorities that vouch for it, if not the system's." name:"smtp-ca-file"  placeholder:"FILE"`
	MailFrom    string `env:"TOOLGATE_MAIL_FROM"     help:"The address that mail comes from."                                      name:"mail-from"     placeholder:"ADDRESS"`

	sender *mail.Sender
}

// prepareMail checks the settings, and makes the sender if they name a server.
func (s *mailSettings) prepareMail() error {
	if err := readSecrets(secretSetting{"TOOLGATE_SMTP_URL", &s.SMTPURL, &s.SMTPURLFile}); err != nil || s.SMTPURL == "" {
		return err
	}
	server, err := mail.ParseURL(s.SMTPURL)
	if err != nil {
		return fmt.Errorf("TOOLGATE_SMTP_URL %w", err)
	}
	var roots *x509.CertPool
	if s.SMTPCAFile != "" {
		pem, err := os.ReadFile(s.SMTPCAFile)
		if err != nil {
			return fmt.Errorf("TOOLGATE_SMTP_CA_FILE: %w", err)
		}
		if roots = x509.NewCertPool(); !roots.AppendCertsFromPEM(pem) {
			return errors.New("TOOLGATE_SMTP_CA_FILE holds no certificate in PEM form")
		}
	}
	if s.sender, err = mail.NewSender(server, s.MailFrom, roots); err != nil {
		return fmt.Errorf("TOOLGATE_MAIL_FROM %w", err)
	}
	return nil
}
