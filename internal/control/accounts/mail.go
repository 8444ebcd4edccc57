package accounts

import (
	"cmp"
	"context"
	"net/netip"
	"time"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/store"
)

// Anyone can have an account's mail sent to any address, so it is limited by who asks and by who gets it.
var (
	mailFromNetwork = control.Allowance{Name: "account mail from", Max: 30, Window: time.Hour}
	mailAtOnce      = control.Allowance{Name: "account mail to", Max: 3, Window: 15 * time.Minute}
	mailInADay      = control.Allowance{Name: "a day's account mail to", Max: 10, Window: 24 * time.Hour}
)

var errInvalidLink = control.Refuse(control.CodeInvalidLink, "This link is unknown, used or expired. Ask for a new one.")

// OffersMail reports whether people can be mailed links.
func (s *Service) OffersMail() bool { return s.mail.On }

// SetApprovalMail says whether the caller is mailed when a call waits for their approval, in any organisation.
func (s *Service) SetApprovalMail(ctx context.Context, p control.Principal, wanted bool) (Account, error) {
	if err := p.RequireLogin(); err != nil {
		return Account{}, err
	}
	if err := s.store.Directory(ctx, func(d store.Directory) error { return d.SetApprovalMail(ctx, p.UserID(), wanted) }); err != nil {
		return Account{}, err
	}
	return s.Get(ctx, p)
}

// requestMail queues a mail about an account, or refuses if too many were asked for.
func (s *Service) requestMail(ctx context.Context, kind store.MailKind, email string, from netip.Addr) error {
	return s.store.Directory(ctx, func(d store.Directory) error {
		if wait, err := queueMail(ctx, d, kind, email, from); err != nil || wait > 0 {
			return cmp.Or(err, control.TooMuchMail(wait))
		}
		return nil
	})
}

// queueMail queues a mail, or else returns how long it is until one can be. It does not look for the account.
func queueMail(ctx context.Context, d store.Directory, kind store.MailKind, email string, from netip.Addr) (wait time.Duration, _ error) {
	if wait, err := mailFromNetwork.Spend(ctx, d, control.ClientNetwork(from).String()); err != nil || wait > 0 {
		return wait, err
	}
	for _, allowance := range []control.Allowance{mailAtOnce, mailInADay} {
		if wait, err := allowance.Spend(ctx, d, string(kind)+" "+email); err != nil || wait > 0 {
			return wait, err
		}
	}
	return 0, d.QueueMail(ctx, store.Mail{Kind: kind, To: email})
}
