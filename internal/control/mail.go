package control

import (
	"context"
	"fmt"
	"time"

	"github.com/toolgate/toolgate/store"
)

// Mail says whether a deployment sends mail, and for whom.
type Mail struct {
	On bool
	// ForStrangers is set if anyone may sign up. Less mail is then sent on a member's word.
	ForStrangers bool
}

// Require refuses what only mail can do, if there is none.
func (m Mail) Require() error {
	if !m.On {
		return Refuse(CodeMailOff, "This Toolgate sends no mail. Its operator can set TOOLGATE_SMTP_URL.")
	}
	return nil
}

// TooMuchMail refuses a request for a mail that an allowance has no room for.
func TooMuchMail(wait time.Duration) error {
	return &Error{Code: CodeTooManyAttempts, Message: fmt.Sprintf("Too much mail has been asked for. Try again in %s.", wait), RetryAfter: wait}
}

// Allowance is how often something may happen in a window, which begins with the first time.
type Allowance struct {
	Name   string // keeps its counts apart from those of others
	Max    int
	Window time.Duration
}

// Spend counts one time for a subject. If that is one too many, it returns how long the window has left.
func (a Allowance) Spend(ctx context.Context, d store.Directory, subject string) (wait time.Duration, _ error) {
	spent, err := d.CountFailure(ctx, a.Name+" "+subject, a.Window)
	if err != nil || spent.Count <= a.Max {
		return 0, err
	}
	return spent.ResetsIn, nil
}
