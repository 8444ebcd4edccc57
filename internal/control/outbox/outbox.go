// Package outbox sends the mail that the other services queue, and says what each mail reads.
//
// A mail is written only as it is sent, so it is still true, and its link is never stored.
// While the SMTP server is away a mail is tried again, until it is too old to be of use.
// A mail may arrive twice, if a process dies just after sending it.
package outbox

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/jobs"
	"github.com/toolgate/toolgate/internal/mail"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store"
)

const (
	sendingJob   store.JobKind = "mail"
	sendingLease               = mail.Timeout + 15*time.Second
	// Providers refuse more than a few connections at once. Two leave room for a reset beside a large invitation.
	sendersAtOnce = 3
	sendersPerOrg = 2
)

// Outbox runs the jobs that send mail.
type Outbox struct {
	store     *store.Store
	sender    *mail.Sender
	mail      control.Mail
	publicURL string
	kinds     map[store.MailKind]kind
	log       *slog.Logger
}

type kind struct {
	// write returns model.ErrNotFound if there is no longer anything to say.
	write func(context.Context, store.Directory, store.Mail) (mail.Message, error)
	// maxAge ends the retries, for by then nobody expects the mail.
	maxAge time.Duration
}

// New returns an Outbox. sender is nil unless mailing is on.
func New(database *store.Store, sender *mail.Sender, mailing control.Mail, publicURL string, log *slog.Logger) *Outbox {
	o := &Outbox{store: database, sender: sender, mail: mailing, publicURL: publicURL, log: log}
	o.kinds = map[store.MailKind]kind{
		store.InvitationMail:   {o.invitation, 26 * time.Hour},
		store.VerificationMail: {o.verification, 26 * time.Hour},
		store.ResetMail:        {o.reset, time.Hour},
		store.ApprovalMail:     {o.approvals, time.Hour},
	}
	return o
}

// Jobs returns the background work. A process that cannot send leaves it to one that can.
func (o *Outbox) Jobs() []jobs.Handler {
	if !o.mail.On {
		return nil
	}
	return []jobs.Handler{
		{Kind: sendingJob, Lease: sendingLease, Claim: o.store.ClaimMail, Run: o.send, AtOnce: sendersAtOnce, PerOrg: sendersPerOrg},
		{Kind: store.ApprovalMailJob, Lease: sendingLease, Run: o.tellApprovers},
	}
}

func (o *Outbox) send(ctx context.Context, job store.Job) error {
	queued, err := control.InDirectory(ctx, o.store, func(d store.Directory) (store.Mail, error) { return d.QueuedMail(ctx, job.Subject) })
	if err != nil {
		return control.IgnoreNotFound(err)
	}
	err = o.attempt(ctx, queued)
	pause := jobs.RetryPause(queued.Attempts, 0)
	// Even a process that is shutting down notes what it sent, or the next would send it again.
	ctx, cancel := jobs.LeaseContext(ctx)
	defer cancel()
	return o.store.Directory(ctx, func(d store.Directory) error {
		switch {
		case err == nil || errors.Is(err, model.ErrNotFound):
			return finish(ctx, d, job, queued, model.MailSent)
		case errors.Is(err, mail.ErrRejected) || errors.Is(err, errTooOld) || pause == 0:
			o.log.ErrorContext(ctx, "a mail cannot be sent, and is given up", "kind", queued.Kind, "error", err)
			return finish(ctx, d, job, queued, model.MailFailed)
		default:
			o.log.WarnContext(ctx, "a mail was not sent, and will be tried again", "kind", queued.Kind, "in", pause.String(), "error", err)
			return d.PostponeMail(ctx, job.Subject, pause)
		}
	})
}

var (
	errTooOld      = errors.New("it has waited too long")
	errUnknownKind = errors.New("a newer release queued it")
)

func (o *Outbox) attempt(ctx context.Context, queued store.Mail) error {
	kind, known := o.kinds[queued.Kind]
	if !known {
		return errUnknownKind
	}
	if queued.Age > kind.maxAge {
		return errTooOld
	}
	// This commits first, so that the link works by the time the mail arrives.
	message, err := control.InDirectory(ctx, o.store, func(d store.Directory) (mail.Message, error) { return kind.write(ctx, d, queued) })
	if err != nil {
		return err
	}
	message.To = queued.To
	return o.sender.Send(ctx, message)
}

func finish(ctx context.Context, d store.Directory, job store.Job, queued store.Mail, state model.MailState) error {
	if queued.Invitation != nil {
		if err := d.Maintain(ctx, job.OrgID, func(t store.Tenant) error { return t.Invitations().SetMail(ctx, *queued.Invitation, state) }); err != nil {
			return err
		}
	}
	if err := d.DeleteMail(ctx, job.Subject); err != nil {
		return err
	}
	return d.PruneFailures(ctx) // which hold the counts of allowances
}
