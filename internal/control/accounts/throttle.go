package accounts

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"time"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store"
)

const (
	failureWindow      = 15 * time.Minute
	maxAccountFailures = 10
	maxAddressFailures = 50
)

var errWrongPassword = control.Refuse(control.CodeInvalidCredentials, "The email or password is wrong.")

// failureLimit caps the wrong passwords of one account or one address.
type failureLimit struct {
	subject string
	max     int
}

func accountLimit(email string) failureLimit {
	return failureLimit{subject: "account " + email, max: maxAccountFailures}
}

func addressLimit(from netip.Addr) failureLimit {
	return failureLimit{subject: "address " + control.ClientNetwork(from).String(), max: maxAddressFailures}
}

// resetMark is counted like a failure, and so lapses when any lockout from before the reset has.
func resetMark(email string) string { return "reset " + email }

// liftLockout lets an account's new password in, even from an address that is locked out. That address's
// count stays, or anyone could clear theirs by resetting a password of their own.
func liftLockout(ctx context.Context, d store.Directory, email string) error {
	for _, subject := range []string{accountLimit(email).subject, resetMark(email)} {
		if err := d.ClearFailures(ctx, subject); err != nil {
			return err
		}
	}
	_, err := d.CountFailure(ctx, resetMark(email), failureWindow)
	return err
}

// provePassword returns the account that email and password open. An unknown
// email gets the same answer, work and throttling as a wrong password.
//
// Limits are checked before the hash, to save the work, and again after it,
// which is the check that counts: however many guesses race, only those within
// the limit learn whether they were right. A right password is never counted.
func (s *Service) provePassword(ctx context.Context, email, password string, from netip.Addr) (model.User, error) {
	account := accountLimit(email)
	limits := []failureLimit{account, addressLimit(from)}
	binding := limits
	user, err := control.InDirectory(ctx, s.store, func(d store.Directory) (model.User, error) {
		resets, err := d.Failures(ctx, resetMark(email))
		if err != nil {
			return model.User{}, err
		}
		if resets.Count > 0 {
			binding = []failureLimit{account}
		}
		if err := checkLimits(ctx, d, binding); err != nil {
			return model.User{}, err
		}
		user, err := d.UserByEmail(ctx, email)
		return user, control.IgnoreNotFound(err)
	})
	if err != nil {
		return model.User{}, err
	}
	right, err := s.passwords.Verify(ctx, password, user.PasswordHash)
	if err != nil {
		return model.User{}, err
	}
	var verdict error // apart from err, because a failure must be committed
	err = s.store.Directory(ctx, func(d store.Directory) error {
		if err := checkLimits(ctx, d, binding); err != nil {
			return err
		}
		if right {
			return d.ClearFailures(ctx, account.subject)
		}
		verdict = errWrongPassword
		for _, limit := range limits {
			failures, err := d.CountFailure(ctx, limit.subject, failureWindow)
			if err != nil {
				return err
			}
			if failures.Count > limit.max {
				verdict = tooManyAttempts(failures.ResetsIn)
			}
		}
		return d.PruneFailures(ctx)
	})
	if err := cmp.Or(err, verdict); err != nil {
		return model.User{}, err
	}
	return user, nil
}

func checkLimits(ctx context.Context, d store.Directory, limits []failureLimit) error {
	var wait time.Duration
	for _, limit := range limits {
		failures, err := d.Failures(ctx, limit.subject)
		if err != nil {
			return err
		}
		if failures.Count >= limit.max {
			wait = max(wait, failures.ResetsIn)
		}
	}
	if wait > 0 {
		return tooManyAttempts(wait)
	}
	return nil
}

func tooManyAttempts(wait time.Duration) error {
	return &control.Error{Code: control.CodeTooManyAttempts, Message: fmt.Sprintf("Too many wrong passwords. Try again in %s.", wait), RetryAfter: wait}
}
