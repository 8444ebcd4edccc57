package accounts

import (
	"cmp"
	"context"
	"net/netip"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/control/groups"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/store"
)

// offerVerification mails a new account its link. If there is no room for that, they can ask for it later.
func (s *Service) offerVerification(ctx context.Context, d store.Directory, user model.User, from netip.Addr) (err error) {
	if s.mail.On {
		_, err = queueMail(ctx, d, store.VerificationMail, user.Email, from)
	}
	return err
}

// RequestVerification has the caller mailed a link that verifies their address.
func (s *Service) RequestVerification(ctx context.Context, p control.Principal, from netip.Addr) error {
	account, err := s.Get(ctx, p)
	if err := cmp.Or(p.RequireLogin(), s.mail.Require(), err); err != nil {
		return err
	}
	if account.Verified {
		return control.Refuse(control.CodeConflict, "Your address is verified already.")
	}
	return s.requestMail(ctx, store.VerificationMail, p.Email(), from)
}

// CheckVerification refuses a link that [Service.Verify] would, and spends nothing.
func (s *Service) CheckVerification(ctx context.Context, p control.Principal, token string) error {
	return s.store.Directory(ctx, func(d store.Directory) error {
		_, err := ownerOfLink(ctx, d, p, token)
		return err
	})
}

// Verify spends a link that was mailed to the caller. It takes their login as well, or whoever signed
// up with another person's address would become that person as soon as they followed the link.
func (s *Service) Verify(ctx context.Context, p control.Principal, token string) (Account, error) {
	err := s.store.Directory(ctx, func(d store.Directory) error {
		user, err := ownerOfLink(ctx, d, p, token)
		if err != nil {
			return err
		}
		if err := d.VerifyAddress(ctx, user); err != nil {
			return control.Replace(err, model.ErrNotFound, errInvalidLink)
		}
		if err := changeEachOrganization(ctx, d, user.ID, p.Author(), func(store.Tenant) (model.Change, error) {
			return model.Change{Action: "member.verified", Target: user.Email, Scope: model.Only()}, nil
		}); err != nil {
			return err
		}
		return groups.Admit(ctx, d, user)
	})
	if err != nil {
		return Account{}, err
	}
	return s.Get(ctx, p)
}

func ownerOfLink(ctx context.Context, d store.Directory, p control.Principal, token string) (model.User, error) {
	if err := p.RequireLogin(); err != nil {
		return model.User{}, err
	}
	user, err := d.UserByLink(ctx, store.VerificationMail, secret.HashToken(token))
	if err == nil && user.ID != p.UserID() {
		err = control.Refuse(control.CodeForbidden, "This link was mailed to another account, and you are logged in as %s.", p.Email())
	}
	return user, control.Replace(err, model.ErrNotFound, errInvalidLink)
}
