package members

import (
	"cmp"
	"context"
	"time"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store"
)

const day = 24 * time.Hour

// An invitation is the one mail that a member can have sent to anyone, so these keep Toolgate from relaying spam.
var (
	mailToOnePerson = control.Allowance{Name: "invitations to", Max: 5, Window: day}
	mailFromMember  = control.Allowance{Name: "invitations from", Max: 5000, Window: day}
	// Where anyone may sign up, an account costs nothing until it is verified, so all such accounts share one allowance.
	mailFromStranger   = control.Allowance{Name: "invitations from", Max: 200, Window: day}
	mailFromUnverified = control.Allowance{Name: "invitations from the unverified", Max: 100, Window: day}
)

// spendMail counts an invitation's mail. If it may not be sent, it returns how long that will last.
func (s *Service) spendMail(ctx context.Context, d store.Directory, a control.Actor, email string) (wait time.Duration, _ error) {
	mailbox, err := d.Mailbox(ctx, a.UserID())
	if err != nil {
		return 0, err
	}
	allowance, sender := mailFromMember, a.UserID().String()
	switch {
	case s.mail.ForStrangers && mailbox.Verified:
		allowance = mailFromStranger
	case s.mail.ForStrangers:
		allowance, sender = mailFromUnverified, ""
	}
	if wait, err := allowance.Spend(ctx, d, sender); err != nil || wait > 0 {
		return wait, err
	}
	return mailToOnePerson.Spend(ctx, d, email+" from "+a.UserID().String())
}

func queueMail(ctx context.Context, d store.Directory, invitation model.Invitation) error {
	return d.QueueMail(ctx, store.Mail{Kind: store.InvitationMail, To: invitation.Email, Org: &invitation.OrgID, Invitation: &invitation.ID})
}

// ResendInvitation mails an open invitation again, and starts its lifetime afresh.
func (s *Service) ResendInvitation(ctx context.Context, a control.Actor, id string) (model.Invitation, error) {
	if err := cmp.Or(a.Require(model.Admin), a.RequireLogin(), s.mail.Require()); err != nil {
		return model.Invitation{}, err
	}
	return control.InDirectory(ctx, s.store, func(d store.Directory) (invitation model.Invitation, err error) {
		err = d.Change(ctx, a.Organization().ID, a.Author(), func(t store.Tenant) (model.Change, error) {
			if invitation, err = t.Invitations().Renew(ctx, control.ParseID(id), invitationExpiry()); err != nil {
				return model.Change{}, err
			}
			return invitationChange("invitation.resent", invitation), a.Reconfirm(ctx, t, control.ManagerOf(invitation.Role))
		})
		if err != nil {
			return invitation, control.Missing(err, "invitation")
		}
		if wait, err := s.spendMail(ctx, d, a, invitation.Email); err != nil || wait > 0 {
			return invitation, cmp.Or(err, control.TooMuchMail(wait))
		}
		return invitation, queueMail(ctx, d, invitation)
	})
}
