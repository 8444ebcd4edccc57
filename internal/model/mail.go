package model

// MailState is how a mail has fared.
type MailState string

// The states of a mail.
const (
	MailQueued MailState = "queued"
	MailSent   MailState = "sent" // the SMTP server took it
	MailFailed MailState = "failed"
)
