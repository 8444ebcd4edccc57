package groups

import (
	"context"
	"errors"
	"slices"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store"
)

// MayUseClaim reports whether the actor's organisation may map the provider's groups claim. The claim is one for the whole
// deployment, so an organisation that could map it unasked would draw in, and learn of, everyone else's people.
func (s *Service) MayUseClaim(a control.Actor) bool {
	return slices.Contains(s.claimOrgs, a.Organization().Slug)
}

// Awaits reports whether an organisation would let in someone who logs in with this email and these values of the groups claim.
func (s *Service) Awaits(ctx context.Context, email string, claim []string) (bool, error) {
	orgs, err := control.InDirectory(ctx, s.store, func(d store.Directory) ([]uuid.UUID, error) { return d.AwaitingOrganizations(ctx, email) })
	if err != nil || len(orgs) > 0 {
		return len(orgs) > 0, err
	}
	orgs, err = s.outOfDate(ctx, email, claim)
	return len(orgs) > 0, err
}

// FollowSignOn puts someone who has just logged in through the provider in the groups that its claim names, takes
// them out of those that it no longer names, and lets them into the organisations that await them.
func (s *Service) FollowSignOn(ctx context.Context, user model.User, claim []string) error {
	orgs, err := s.outOfDate(ctx, user.Email, claim)
	if err != nil {
		return err
	}
	for _, org := range orgs {
		err := s.store.Change(ctx, org, model.Author{Actor: user.Email}, func(t store.Tenant) (model.Change, error) {
			return followClaim(ctx, t, user.Email, claim)
		})
		if err := control.IgnoreNotFound(err); err != nil {
			return err
		}
	}
	return s.store.Directory(ctx, func(d store.Directory) error { return Admit(ctx, d, user) })
}

// outOfDate returns the organisations whose groups disagree with a person's claim. It only reads, as most logins change nothing.
func (s *Service) outOfDate(ctx context.Context, email string, claim []string) (orgs []uuid.UUID, _ error) {
	for _, slug := range s.claimOrgs {
		org, err := control.InDirectory(ctx, s.store, func(d store.Directory) (uuid.UUID, error) { return d.OrganizationID(ctx, slug) })
		if errors.Is(err, model.ErrNotFound) {
			continue
		}
		if err != nil {
			return nil, err
		}
		err = s.store.Read(ctx, org, func(t store.Tenant) error {
			wrong, err := wronglyListed(ctx, t, email, claim)
			if len(wrong) > 0 {
				orgs = append(orgs, org)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return orgs, nil
}

// wronglyListed returns the mapped groups that list an email and should not, or the reverse. Someone who was removed belongs in none.
func wronglyListed(ctx context.Context, t store.Tenant, email string, claim []string) ([]store.MappedGroup, error) {
	switch known, err := t.SCIM().UserByEmail(ctx, email); {
	case err == nil && !known.Active:
		claim = nil
	case control.IgnoreNotFound(err) != nil:
		return nil, err
	}
	mapped, err := t.Groups().Mapped(ctx, email)
	return slices.DeleteFunc(mapped, func(g store.MappedGroup) bool { return g.Listed == slices.Contains(claim, g.Claim) }), err
}

func followClaim(ctx context.Context, t store.Tenant, email string, claim []string) (model.Change, error) {
	change := model.Change{Action: "member.groups_changed", Target: email, Detail: map[string]string{}}
	wrong, err := wronglyListed(ctx, t, email, claim)
	if err != nil {
		return change, err
	}
	if len(wrong) == 0 {
		return change, model.ErrNotFound // another login came first
	}
	var entered, left []string
	for _, group := range wrong {
		if group.Listed {
			left, err = append(left, group.Name), t.Groups().RemoveEmails(ctx, group.ID, []string{email})
		} else {
			entered, err = append(entered, group.Name), t.Groups().AddEmails(ctx, group.ID, []string{email}, true)
		}
		if err != nil {
			return change, err
		}
	}
	note(change, "added_to", entered)
	note(change, "removed_from", left)
	return applyTo(ctx, t, []string{email}, change)
}
