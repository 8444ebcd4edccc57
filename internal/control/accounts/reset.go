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

// RequestReset has a link mailed that sets a new password. Only the job that sends it looks
// for the account, so neither the reply nor the time that it takes shows whether there is one.
func (s *Service) RequestReset(ctx context.Context, email string, from netip.Addr) error {
	email = control.FoldEmail(email)
	if err := cmp.Or(s.requirePasswords(), s.mail.Require(), control.CheckEmail(email)); err != nil {
		return err
	}
	return s.requestMail(ctx, store.ResetMail, email, from)
}

// Reset is a reset of a password as the holder of its link sees it.
type Reset struct {
	Email string
	// EndsCredentials is set if the account's tokens, keys and connections will end too.
	EndsCredentials bool

	user model.User
}

// DescribeReset says what a link would do, and spends nothing.
func (s *Service) DescribeReset(ctx context.Context, token string) (Reset, error) {
	if err := s.requirePasswords(); err != nil {
		return Reset{}, err
	}
	return control.InDirectory(ctx, s.store, func(d store.Directory) (Reset, error) {
		user, err := d.UserByLink(ctx, store.ResetMail, secret.HashToken(token))
		if err != nil || user.PasswordHash == "" { // linked to a provider since the mail was sent
			return Reset{}, cmp.Or(control.IgnoreNotFound(err), errInvalidLink)
		}
		mailbox, err := d.Mailbox(ctx, user.ID)
		return Reset{Email: user.Email, EndsCredentials: !mailbox.Verified, user: user}, err
	})
}

// FinishReset spends a link on a new password. It ends the account's logins, lifts its lockout, verifies its address and logs in.
func (s *Service) FinishReset(ctx context.Context, token, password string) (Login, error) {
	reset, err := s.DescribeReset(ctx, token)
	if err := cmp.Or(err, checkPassword("new_password", password)); err != nil {
		return Login{}, err
	}
	hash, err := s.passwords.Hash(ctx, password)
	if err != nil {
		return Login{}, err
	}
	return control.InDirectory(ctx, s.store, func(d store.Directory) (Login, error) {
		user := reset.user
		// This replaces only the password that was read with the link, so of two uses one fails.
		if err := d.ReplacePassword(ctx, user, hash); err != nil {
			return Login{}, control.Replace(err, model.ErrNotFound, errInvalidLink)
		}
		user.PasswordHash = hash
		if err := recordReset(ctx, d, user); err != nil {
			return Login{}, err
		}
		if err := liftLockout(ctx, d, user.Email); err != nil {
			return Login{}, err
		}
		return s.startLogin(ctx, d, user)
	})
}

// recordReset verifies the address and writes the audit rows. Until an address is verified, its
// account may be an impostor's, so the credentials that were made with it must not outlast that.
func recordReset(ctx context.Context, d store.Directory, user model.User) error {
	err := d.VerifyAddress(ctx, user)
	if control.IgnoreNotFound(err) != nil {
		return err
	}
	firstProof := err == nil
	if err := changeEachOrganization(ctx, d, user.ID, model.Author{Actor: user.Email}, func(t store.Tenant) (model.Change, error) {
		change := model.Change{Action: "member.password_reset", Target: user.Email, Detail: map[string]string{"by": "mail"}}
		if !firstProof {
			return change, nil
		}
		change.Detail["address"], change.Detail["credentials"] = "verified", "revoked"
		return change, t.Members().RevokeCredentials(ctx, user.ID)
	}); err != nil {
		return err
	}
	return groups.Admit(ctx, d, user)
}
