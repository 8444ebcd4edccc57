package groups

import (
	"context"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store"
)

// Admit lets an account into the organisations whose groups list it, or whose SCIM has provisioned it.
// It does nothing unless the address is verified, so call it after that is stored.
func Admit(ctx context.Context, d store.Directory, user model.User) error {
	orgs, err := d.AwaitingOrganizations(ctx, user.Email)
	if err != nil {
		return err
	}
	for _, org := range orgs {
		err := d.Change(ctx, org, model.Author{Actor: user.Email}, func(t store.Tenant) (model.Change, error) {
			joined, err := AdmitAwaited(ctx, t, []string{user.Email})
			if err == nil && len(joined) == 0 {
				err = model.ErrNotFound
			}
			return model.Change{Action: "member.joined", Target: user.Email, Scope: model.Only()}, err
		})
		if err := control.IgnoreNotFound(err); err != nil {
			return err
		}
	}
	return nil
}

// AdmitAwaited makes members of the accounts among emails that the organisation awaits, if their addresses are known to be theirs.
func AdmitAwaited(ctx context.Context, t store.Tenant, emails []string) (joined []string, _ error) {
	users, err := t.Groups().AwaitedAccounts(ctx, emails)
	if err != nil {
		return nil, err
	}
	for _, user := range users {
		if err := t.Members().Add(ctx, user.ID, model.MemberRole); err != nil {
			return nil, err
		}
		joined = append(joined, user.Email)
	}
	return joined, nil
}
