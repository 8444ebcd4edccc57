package accounts

import (
	"context"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/oauth/oidc"
	"github.com/toolgate/toolgate/store"
)

// Replacement says what a first single sign-on would end, because the account that has the email never verified it.
type Replacement struct {
	Email  string
	Losses []Loss
	Token  string // for [Service.ConfirmSignOn]

	account uuid.UUID
}

// Loss is what would end in one organisation.
type Loss struct {
	Organization string // its name
	model.Holdings
}

func (r *Replacement) Error() string { return "the account of " + r.Email + " would be replaced" }

// checkNothingIsLost returns a *Replacement if anything but memberships hangs on an account.
func checkNothingIsLost(ctx context.Context, d store.Directory, account uuid.UUID, email string) error {
	orgs, err := d.Memberships(ctx, account)
	if err != nil {
		return err
	}
	var losses []Loss
	for _, org := range orgs {
		holdings, err := d.Holdings(ctx, org.ID, account)
		if err := control.IgnoreNotFound(err); err != nil {
			return err
		}
		if holdings != (model.Holdings{}) {
			losses = append(losses, Loss{Organization: org.Name, Holdings: holdings})
		}
	}
	if len(losses) == 0 {
		return nil
	}
	return &Replacement{Email: email, Losses: losses, account: account}
}

func createLinkedAccount(ctx context.Context, d store.Directory, email string, identity oidc.Identity) (model.User, error) {
	user, err := d.CreateLinkedUser(ctx, email, identity.Issuer, identity.Subject)
	return user, control.Replace(err, model.ErrExists, control.Refuse(control.CodeConflict, "This email has just got an account. Log in again."))
}

// linkAccount is for an account that has verified its address, and so is the same person's. All that hangs on it stays.
func linkAccount(ctx context.Context, d store.Directory, user model.User, identity oidc.Identity) (model.User, error) {
	if err := d.LinkUser(ctx, user.ID, identity.Issuer, identity.Subject); err != nil {
		return user, err
	}
	return user, changeEachOrganization(ctx, d, user.ID, model.Author{Actor: user.Email}, func(store.Tenant) (model.Change, error) {
		change := linkChange(user.Email, identity, "kept")
		change.Scope = model.Only()
		return change, nil
	})
}

// replaceAccount hands the former account's memberships to a new, linked one, and deletes it. Nobody
// ever proved that its email was theirs, so it may be an impostor's. As it gives way
// to a new account, nothing that hung on it survives, not even a request in flight.
func replaceAccount(ctx context.Context, d store.Directory, former uuid.UUID, email string, identity oidc.Identity) (model.User, error) {
	// Without its email, the former account takes nobody out of a group as it goes.
	if err := d.VacateEmail(ctx, former); err != nil {
		return model.User{}, err
	}
	linked, err := createLinkedAccount(ctx, d, email, identity)
	if err != nil {
		return linked, err
	}
	err = changeEachOrganization(ctx, d, former, model.Author{Actor: email}, func(t store.Tenant) (model.Change, error) {
		member, err := t.Members().Get(ctx, former)
		if err != nil {
			return model.Change{}, err
		}
		if err := t.Members().Remove(ctx, former); err != nil {
			return model.Change{}, err
		}
		return linkChange(email, identity, "replaced"), t.Members().Add(ctx, linked.ID, member.OwnRole)
	})
	if err != nil {
		return linked, err
	}
	return linked, d.DeleteUser(ctx, former)
}

func linkChange(email string, identity oidc.Identity, account string) model.Change {
	return model.Change{Action: "member.linked", Target: email, Detail: map[string]string{
		"issuer": identity.Issuer, "subject": identity.Subject, "confirmed_by": string(identity.ConfirmedBy), "account": account,
	}}
}
