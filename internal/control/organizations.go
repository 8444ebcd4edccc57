package control

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store"
)

const (
	maxDerivedSlug = 40
	slugAttempts   = 5
)

var (
	accents  = regexp.MustCompile(`\p{Mn}`)
	notASlug = regexp.MustCompile(`[^a-z0-9]+`)
)

// CreateOrganization adds an organisation that the caller owns.
func (s *Service) CreateOrganization(ctx context.Context, p Principal, name string) (model.Organization, error) {
	name = strings.TrimSpace(name)
	if err := cmp.Or(p.RequireLogin(), checkLabel("name", name)); err != nil {
		return model.Organization{}, err
	}
	return lookUp(ctx, s, func(d store.Directory) (model.Organization, error) {
		if err := s.checkMayFound(ctx, d, p); err != nil {
			return model.Organization{}, err
		}
		return found(ctx, d, name, p.user)
	})
}

// checkMayFound keeps an invited viewer of a closed deployment from making an
// organisation and registering the same internal servers there, with no rules.
func (s *Service) checkMayFound(ctx context.Context, d store.Directory, p Principal) error {
	if s.openSignup {
		return nil
	}
	orgs, err := d.Memberships(ctx, p.user.ID)
	if err != nil || slices.ContainsFunc(orgs, func(org model.Organization) bool { return org.Role == model.Owner }) {
		return err
	}
	if inUse, err := d.AnyOrganization(ctx); err != nil || !inUse {
		return err
	}
	return refuse(CodeForbidden, "Only an owner can create another organisation, unless the operator sets TOOLGATE_SIGNUP=open.")
}

// found creates an organisation under the slug of its name, with a random suffix if that is taken.
func found(ctx context.Context, d store.Directory, name string, owner model.User) (model.Organization, error) {
	base := deriveSlug(name)
	slug := base
	for range slugAttempts {
		org, err := d.CreateOrganization(ctx, slug, name, owner)
		if !errors.Is(err, model.ErrExists) {
			return org, err
		}
		slug = base + "-" + strings.ToLower(rand.Text()[:6])
	}
	return model.Organization{}, fmt.Errorf("no free slug for %q", base)
}

func deriveSlug(name string) string {
	plain := accents.ReplaceAllString(strings.ToLower(norm.NFKD.String(name)), "")
	slug := strings.Trim(notASlug.ReplaceAllString(plain, "-"), "-")
	return cmp.Or(strings.TrimRight(slug[:min(len(slug), maxDerivedSlug)], "-"), "org")
}

// Organizations lists the caller's organisations by slug.
func (s *Service) Organizations(ctx context.Context, p Principal, page PageRequest) (Page[model.Organization], error) {
	slug := func(org model.Organization) string { return org.Slug }
	return paginate(page, slug, func(after string, _ int) ([]model.Organization, error) {
		account, err := s.Account(ctx, p)
		return slices.DeleteFunc(account.Organizations, func(org model.Organization) bool { return org.Slug <= after }), err
	})
}

// DeleteOrganization deletes the actor's organisation and all that it holds.
func (s *Service) DeleteOrganization(ctx context.Context, a Actor) error {
	if err := a.Require(model.Owner); err != nil {
		return err
	}
	err := s.store.DeleteOrganization(ctx, a.org.ID, func(t store.Tenant) error { return a.reconfirm(ctx, t, model.Owner) })
	if err != nil {
		return missing(err, "organisation")
	}
	// Its audit log went with it, so this is the one record of who did it.
	s.log.InfoContext(ctx, "organisation deleted", "org", a.org.Slug, "org_id", a.org.ID, "actor", a.user.Email)
	return nil
}
