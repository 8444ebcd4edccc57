package outbox

import (
	"context"
	"fmt"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/mail"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/store"
)

const (
	timeLayout     = "15:04 UTC on 2 January"
	invitationText = `%s has invited you to the organisation %s on Toolgate, with the %s role. To join, open this link:

%s

The link works once, until %s. Do not forward it: whoever has it can join as you.

If you did not expect this mail, ignore it.
`
)

func (o *Outbox) invitation(ctx context.Context, d store.Directory, queued store.Mail) (mail.Message, error) {
	name, err := d.OrganizationName(ctx, *queued.Org)
	if err != nil {
		return mail.Message{}, err
	}
	var invitation model.Invitation
	token, inviter := secret.Invitation.New(), "Someone" // anyone can claim an address
	err = d.Maintain(ctx, *queued.Org, func(t store.Tenant) (err error) {
		if invitation, err = t.Invitations().SetMailToken(ctx, *queued.Invitation, secret.HashToken(token)); err != nil {
			return err
		}
		address, err := t.Invitations().VerifiedInviter(ctx, invitation.ID)
		if err == nil {
			inviter = address
		}
		return control.IgnoreNotFound(err)
	})
	return mail.Message{
		Subject: "You are invited to Toolgate",
		Body:    fmt.Sprintf(invitationText, inviter, mail.Quote(name), invitation.Role, o.publicURL+"/invite/"+token, invitation.ExpiresAt.UTC().Format(timeLayout)),
	}, err
}
