package store

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/store/internal/db"
)

// ApprovalMailJob tells an organisation's approvers that calls are waiting. Its subject is the zero id.
const ApprovalMailJob JobKind = "approval-mail"

// MailKind names a kind of mail. The names are stored.
type MailKind string

// The kinds of mail.
const (
	InvitationMail   MailKind = "invitation"
	VerificationMail MailKind = "verification"
	ResetMail        MailKind = "reset"
	ApprovalMail     MailKind = "approval"
)

// Mail is a mail that is to be sent. It has no text or link yet.
type Mail struct {
	Kind            MailKind
	To              string
	Org, Invitation *uuid.UUID // of the kinds that have one

	Attempts int // that have failed
	Age      time.Duration
}

// QueueMail makes a mail due at once, in place of any like it that still waits.
func (d Directory) QueueMail(ctx context.Context, m Mail) error {
	if err := d.q.DeleteLikeMail(ctx, m.To, string(m.Kind), m.Org); err != nil {
		return err
	}
	return d.q.QueueMail(ctx, db.QueueMailParams{ID: newID(), Kind: string(m.Kind), Recipient: m.To, Organization: m.Org, Invitation: m.Invitation})
}

// ClaimMail is [Store.ClaimJob] for mail, which need not belong to an organisation. The job's subject is the mail.
func (s *Store) ClaimMail(ctx context.Context, lease time.Duration, busy []uuid.UUID) (job Job, err error) {
	err = s.Directory(ctx, func(d Directory) error {
		row, err := d.q.ClaimMail(ctx, lease.Seconds(), append([]uuid.UUID{}, busy...)) // nil would be NULL
		if job.Subject = row.ID; row.Organization != nil {
			job.OrgID = *row.Organization
		}
		return translate(err)
	})
	return job, err
}

// QueuedMail finds a mail.
func (d Directory) QueuedMail(ctx context.Context, id uuid.UUID) (Mail, error) {
	row, err := d.q.QueuedMail(ctx, id)
	return Mail{
		Kind: MailKind(row.Kind), To: row.Recipient, Org: row.Organization, Invitation: row.Invitation,
		Attempts: row.Attempts, Age: fromSeconds(row.SecondsOld),
	}, translate(err)
}

// PostponeMail counts a failed attempt, and makes the next due after a pause.
func (d Directory) PostponeMail(ctx context.Context, id uuid.UUID, pause time.Duration) error {
	return d.q.PostponeMail(ctx, pause.Seconds(), id)
}

// DeleteMail takes a mail out of the queue.
func (d Directory) DeleteMail(ctx context.Context, id uuid.UUID) error {
	return d.q.DeleteMail(ctx, id)
}

// ApproversToMail returns, in order, the addresses of the members who may decide approvals and want mail about them.
func (m Members) ApproversToMail(ctx context.Context, onlyVerified bool) ([]string, error) {
	return m.q.ApproversToMail(ctx, m.org, onlyVerified)
}

// Maintain is [Store.Maintain] as part of a directory transaction.
func (d Directory) Maintain(ctx context.Context, org uuid.UUID, work func(Tenant) error) error {
	return d.within(ctx, org, work)
}

// Lock is [Directory.Maintain], and also keeps others from changing the organisation until the transaction ends.
func (d Directory) Lock(ctx context.Context, org uuid.UUID, work func(Tenant) error) error {
	return d.within(ctx, org, func(t Tenant) error {
		if _, err := t.q.LockVersion(ctx, org); err != nil {
			return translate(err)
		}
		return work(t)
	})
}
