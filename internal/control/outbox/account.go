package outbox

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/toolgate/toolgate/internal/mail"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/store"
)

// A stranger can have these sent to anyone, so they hold no text of a user's.
const (
	verificationLifetime = 24 * time.Hour
	verificationText     = `To confirm that this address is yours, open this link and log in to Toolgate:

%s

The link works once, for a day.

If you made no account, someone else gave your address. You can ignore this mail, or take the account over with "Forgot your password?" on the login page.
`

	resetLifetime = time.Hour
	resetText     = `Someone asked to reset the password of your Toolgate account. To choose a new one, open this link:

%s

The link works once, for an hour. If you did not ask for it, ignore this mail, and your password stays as it is.
`

	noPasswordText = `Someone asked to reset the password of your Toolgate account, but it has none. You log in with single sign-on:

%s/login

If that no longer works for you, ask whoever runs this Toolgate.
`
)

func (o *Outbox) verification(ctx context.Context, d store.Directory, queued store.Mail) (mail.Message, error) {
	user, err := d.UserByEmail(ctx, queued.To)
	if err != nil {
		return mail.Message{}, err
	}
	if mailbox, err := d.Mailbox(ctx, user.ID); err != nil || mailbox.Verified {
		return mail.Message{}, cmp.Or(err, model.ErrNotFound)
	}
	token := secret.MailLink.New()
	return mail.Message{Subject: "Verify your address for Toolgate", Body: fmt.Sprintf(verificationText, o.publicURL+"/verify/"+token)},
		d.CreateLink(ctx, user, queued.Kind, secret.HashToken(token), verificationLifetime)
}

func (o *Outbox) reset(ctx context.Context, d store.Directory, queued store.Mail) (mail.Message, error) {
	user, err := d.UserByEmail(ctx, queued.To)
	if err != nil {
		return mail.Message{}, err
	}
	// A password would let them past the provider, which may have locked them out.
	if user.PasswordHash == "" {
		return mail.Message{Subject: "Your Toolgate account has no password", Body: fmt.Sprintf(noPasswordText, o.publicURL)}, nil
	}
	token := secret.MailLink.New()
	return mail.Message{Subject: "Reset your Toolgate password", Body: fmt.Sprintf(resetText, o.publicURL+"/reset/"+token)},
		d.CreateLink(ctx, user, queued.Kind, secret.HashToken(token), resetLifetime)
}
