package control

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/store"
)

const loginLifetime = 24 * time.Hour

// Login is a login that has just begun.
type Login struct {
	Token     string    `json:"token" doc:"Send it as Authorization: Bearer"`
	ExpiresAt time.Time `json:"expires_at"`
}

// Welcome is a login together with the organisation just created or joined.
type Welcome struct {
	Login
	Organization model.Organization `json:"organization"`
}

// Account is the caller as they see themselves.
type Account struct {
	ID            uuid.UUID            `json:"id"`
	Email         string               `json:"email"`
	Organizations []model.Organization `json:"organizations" doc:"For an API token, only its own"`
}

// SignUp creates an account and an organisation that it owns, and logs in.
func (s *Service) SignUp(ctx context.Context, email, password, organization string) (Welcome, error) {
	email, organization = foldEmail(email), strings.TrimSpace(organization)
	if err := cmp.Or(s.requirePasswords(), checkEmail(email), checkPassword("password", password), checkLabel("organization", organization)); err != nil {
		return Welcome{}, err
	}
	hash, err := s.passwords.Hash(ctx, password)
	if err != nil {
		return Welcome{}, err
	}
	return lookUp(ctx, s, func(d store.Directory) (welcome Welcome, err error) {
		if !s.openSignup {
			closed, err := d.AnyUser(ctx)
			if err != nil {
				return welcome, err
			}
			if closed {
				return welcome, refuse(CodeSignupClosed,
					"Sign-up is by invitation. Ask an admin for one, or the operator to set TOOLGATE_SIGNUP=open.")
			}
		}
		user, err := d.CreateUser(ctx, email, hash)
		if err != nil {
			return welcome, taken(err, "email", "already has an account; log in instead")
		}
		if welcome.Organization, err = found(ctx, d, organization, user); err != nil {
			return welcome, err
		}
		welcome.Login, err = s.startLogin(ctx, d, user)
		return welcome, err
	})
}

// LogIn trades an email and password for a login. from is the client's address.
func (s *Service) LogIn(ctx context.Context, email, password string, from netip.Addr) (Login, error) {
	if err := s.requirePasswords(); err != nil {
		return Login{}, err
	}
	user, err := s.provePassword(ctx, foldEmail(email), password, from)
	if err != nil {
		return Login{}, err
	}
	return lookUp(ctx, s, func(d store.Directory) (Login, error) { return s.startLogin(ctx, d, user) })
}

func (s *Service) startLogin(ctx context.Context, d store.Directory, user model.User) (Login, error) {
	expires := time.Now().Add(loginLifetime).UTC().Truncate(time.Second)
	id, err := d.CreateLogin(ctx, user, expires)
	if err != nil {
		return Login{}, replace(err, model.ErrNotFound, errWrongPassword)
	}
	token, err := s.logins.Sign(id, user.ID, expires)
	return Login{Token: token, ExpiresAt: expires}, err
}

// LogOut ends the caller's login, and no other.
func (s *Service) LogOut(ctx context.Context, p Principal) error {
	if err := p.RequireLogin(); err != nil {
		return err
	}
	return s.store.Directory(ctx, func(d store.Directory) error { return d.DeleteLogin(ctx, p.login) })
}

// Account describes the caller.
func (s *Service) Account(ctx context.Context, p Principal) (Account, error) {
	orgs, err := lookUp(ctx, s, func(d store.Directory) ([]model.Organization, error) { return d.Memberships(ctx, p.user.ID) })
	orgs = slices.DeleteFunc(orgs, func(org model.Organization) bool { return !p.reaches(org) })
	for i := range orgs {
		orgs[i].Role = p.effective(orgs[i].Role)
	}
	return Account{ID: p.user.ID, Email: p.user.Email, Organizations: orgs}, err
}

// ChangePassword ends all of the caller's logins and returns a new one.
func (s *Service) ChangePassword(ctx context.Context, p Principal, current, next string, from netip.Addr) (Login, error) {
	if err := cmp.Or(p.RequireLogin(), s.requirePasswords(), checkPassword("new_password", next)); err != nil {
		return Login{}, err
	}
	user, err := s.provePassword(ctx, p.user.Email, current, from)
	if err != nil {
		return Login{}, replace(err, errWrongPassword, invalid("current_password", "is wrong"))
	}
	hash, err := s.passwords.Hash(ctx, next)
	if err != nil {
		return Login{}, err
	}
	return lookUp(ctx, s, func(d store.Directory) (Login, error) {
		if err := replacePassword(ctx, d, user, hash, p.author(), "member.password_changed"); err != nil {
			return Login{}, err
		}
		user.PasswordHash = hash
		return s.startLogin(ctx, d, user)
	})
}

// ResetPassword gives an account a random password, ends its logins, lifts its lockout and unlinks
// it from any OpenID provider. It checks no credential, so it is for the operator's command alone.
func (s *Service) ResetPassword(ctx context.Context, email string) (newPassword string, err error) {
	newPassword = rand.Text()
	hash, err := s.passwords.Hash(ctx, newPassword)
	if err != nil {
		return "", err
	}
	return lookUp(ctx, s, func(d store.Directory) (string, error) {
		user, err := d.UserByEmail(ctx, foldEmail(email))
		if err != nil {
			return "", missing(err, "account")
		}
		if err := replacePassword(ctx, d, user, hash, model.Author{Actor: "operator"}, "member.password_reset"); err != nil {
			return "", err
		}
		if err := d.UnlinkUser(ctx, user.ID); err != nil {
			return "", err
		}
		return newPassword, d.ClearFailures(ctx, accountLimit(user.Email).subject)
	})
}

// replacePassword also records the change in each organisation that the password opens.
func replacePassword(ctx context.Context, d store.Directory, user model.User, hash string, by model.Author, action string) error {
	if err := d.ReplacePassword(ctx, user, hash); err != nil {
		return replace(err, model.ErrNotFound, refuse(CodeConflict, "The password was changed meanwhile."))
	}
	orgs, err := d.Memberships(ctx, user.ID)
	if err != nil {
		return err
	}
	// The drain locks audit chains in this order too.
	slices.SortFunc(orgs, func(a, b model.Organization) int { return slices.Compare(a.ID[:], b.ID[:]) })
	for _, org := range orgs {
		err := d.Change(ctx, org.ID, by, func(store.Tenant) (model.Change, error) {
			return model.Change{Action: action, Target: user.Email}, nil
		})
		if err := ignoreNotFound(err); err != nil {
			return err
		}
	}
	return nil
}
