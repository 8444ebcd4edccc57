// Package accounts lets people in: it signs them up, logs them in with a password or
// through an OpenID provider, accepts their invitations, and acts on the links that they are mailed.
package accounts

import (
	"cmp"
	"context"
	"crypto/rand"
	"log/slog"
	"net/netip"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/control/groups"
	"github.com/toolgate/toolgate/internal/control/organizations"
	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/oauth/oidc"
	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/store"
)

const (
	loginLifetime     = 24 * time.Hour
	minPasswordLength = 8
	maxPasswordLength = 1024
)

// Config is what a Service depends on.
type Config struct {
	Store     *store.Store
	Keys      *secret.Keyring
	Groups    *groups.Service
	PublicURL string
	// OpenSignup lets anyone sign up; without it, only the first account can.
	OpenSignup bool
	// Provider, if set, logs people in. With PasswordsOff, nothing else does.
	Provider     *oidc.Provider
	PasswordsOff bool
	Mail         control.Mail
	Log          *slog.Logger
}

// Service runs the use cases of accounts.
type Service struct {
	store         *store.Store
	groups        *groups.Service
	passwords     *hasher
	logins        *control.LoginTokens
	provider      *oidc.Provider
	signOnTickets *secret.Sealer
	publicURL     string
	openSignup    bool
	passwordsOff  bool
	mail          control.Mail
	log           *slog.Logger
}

// New returns a Service.
func New(c Config) *Service {
	return &Service{
		store: c.Store, groups: c.Groups, passwords: newHasher(), logins: control.NewLoginTokens(c.Keys),
		provider: c.Provider, signOnTickets: c.Keys.Sealer(secret.SignOnTickets),
		publicURL: c.PublicURL, openSignup: c.OpenSignup, passwordsOff: c.PasswordsOff, mail: c.Mail, log: c.Log,
	}
}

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
	Verified      bool                 `json:"verified" doc:"The address was shown to be theirs, by mail or through single sign-on"`
	ApprovalMail  bool                 `json:"approval_mail" doc:"They want a mail when a call waits for their approval"`
}

// SignUp creates an account and an organisation that it owns, and logs in. from is the client's address.
func (s *Service) SignUp(ctx context.Context, email, password, organization string, from netip.Addr) (Welcome, error) {
	email, organization = control.FoldEmail(email), strings.TrimSpace(organization)
	if err := cmp.Or(s.requirePasswords(), control.CheckEmail(email), checkPassword("password", password), control.CheckLabel("organization", organization)); err != nil {
		return Welcome{}, err
	}
	hash, err := s.passwords.Hash(ctx, password)
	if err != nil {
		return Welcome{}, err
	}
	return control.InDirectory(ctx, s.store, func(d store.Directory) (welcome Welcome, err error) {
		if !s.openSignup {
			closed, err := d.AnyUser(ctx)
			if err != nil {
				return welcome, err
			}
			if closed {
				return welcome, control.Refuse(control.CodeSignupClosed,
					"Sign-up is by invitation. Ask an admin for one, or the operator to set TOOLGATE_SIGNUP=open.")
			}
		}
		user, err := d.CreateUser(ctx, email, hash)
		if err != nil {
			return welcome, control.Taken(err, "email", "already has an account; log in instead")
		}
		if welcome.Organization, err = organizations.Add(ctx, d, organization, user); err != nil {
			return welcome, err
		}
		if welcome.Login, err = s.startLogin(ctx, d, user); err != nil {
			return welcome, err
		}
		return welcome, s.offerVerification(ctx, d, user, from)
	})
}

// LogIn trades an email and password for a login. from is the client's address.
func (s *Service) LogIn(ctx context.Context, email, password string, from netip.Addr) (Login, error) {
	if err := s.requirePasswords(); err != nil {
		return Login{}, err
	}
	user, err := s.provePassword(ctx, control.FoldEmail(email), password, from)
	if err != nil {
		return Login{}, err
	}
	return control.InDirectory(ctx, s.store, func(d store.Directory) (Login, error) { return s.startLogin(ctx, d, user) })
}

func (s *Service) startLogin(ctx context.Context, d store.Directory, user model.User) (Login, error) {
	expires := time.Now().Add(loginLifetime).UTC().Truncate(time.Second)
	id, err := d.CreateLogin(ctx, user, expires)
	if err != nil {
		return Login{}, control.Replace(err, model.ErrNotFound, errWrongPassword)
	}
	token, err := s.logins.Sign(id, user.ID, expires)
	return Login{Token: token, ExpiresAt: expires}, err
}

// LogOut ends the caller's login, and no other.
func (s *Service) LogOut(ctx context.Context, p control.Principal) error {
	if err := p.RequireLogin(); err != nil {
		return err
	}
	return s.store.Directory(ctx, func(d store.Directory) error { return d.DeleteLogin(ctx, p.LoginID()) })
}

// Get describes the caller.
func (s *Service) Get(ctx context.Context, p control.Principal) (Account, error) {
	orgs, err := organizations.Of(ctx, s.store, p)
	if err != nil {
		return Account{}, err
	}
	mailbox, err := control.InDirectory(ctx, s.store, func(d store.Directory) (store.Mailbox, error) { return d.Mailbox(ctx, p.UserID()) })
	return Account{ID: p.UserID(), Email: p.Email(), Organizations: orgs, Verified: mailbox.Verified, ApprovalMail: mailbox.ApprovalMail}, err
}

// ChangePassword ends all of the caller's logins and returns a new one.
func (s *Service) ChangePassword(ctx context.Context, p control.Principal, current, next string, from netip.Addr) (Login, error) {
	if err := cmp.Or(p.RequireLogin(), s.requirePasswords(), checkPassword("new_password", next)); err != nil {
		return Login{}, err
	}
	user, err := s.provePassword(ctx, p.Email(), current, from)
	if err != nil {
		return Login{}, control.Replace(err, errWrongPassword, control.Invalid("current_password", "is wrong"))
	}
	hash, err := s.passwords.Hash(ctx, next)
	if err != nil {
		return Login{}, err
	}
	return control.InDirectory(ctx, s.store, func(d store.Directory) (Login, error) {
		if err := replacePassword(ctx, d, user, hash, p.Author(), "member.password_changed"); err != nil {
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
	return control.InDirectory(ctx, s.store, func(d store.Directory) (string, error) {
		user, err := d.UserByEmail(ctx, control.FoldEmail(email))
		if err != nil {
			return "", control.Missing(err, "account")
		}
		if err := replacePassword(ctx, d, user, hash, model.Author{Actor: "operator"}, "member.password_reset"); err != nil {
			return "", err
		}
		if err := d.UnlinkUser(ctx, user.ID); err != nil {
			return "", err
		}
		return newPassword, liftLockout(ctx, d, user.Email)
	})
}

// LogInAsOperator logs in to an account whatever its password, and reports whether that is the one given.
// It needs no credential, so it is for the operator's command alone.
func (s *Service) LogInAsOperator(ctx context.Context, email, password string) (login Login, right bool, err error) {
	login, err = control.InDirectory(ctx, s.store, func(d store.Directory) (Login, error) {
		user, err := d.UserByEmail(ctx, email)
		if err != nil {
			return Login{}, control.Missing(err, "account")
		}
		if right, err = s.passwords.Verify(ctx, password, user.PasswordHash); err != nil {
			return Login{}, err
		}
		return s.startLogin(ctx, d, user)
	})
	return login, right, err
}

// replacePassword also records the change in each organisation that the password opens.
func replacePassword(ctx context.Context, d store.Directory, user model.User, hash string, by model.Author, action string) error {
	if err := d.ReplacePassword(ctx, user, hash); err != nil {
		return control.Replace(err, model.ErrNotFound, control.Refuse(control.CodeConflict, "The password was changed meanwhile."))
	}
	return changeEachOrganization(ctx, d, user.ID, by, func(store.Tenant) (model.Change, error) {
		return model.Change{Action: action, Target: user.Email}, nil
	})
}

// changeEachOrganization runs edit in every organisation of a user, and skips one where it finds nothing.
func changeEachOrganization(ctx context.Context, d store.Directory, user uuid.UUID, by model.Author, edit store.Edit) error {
	orgs, err := d.Memberships(ctx, user)
	if err != nil {
		return err
	}
	// The drain locks audit chains in this order too.
	slices.SortFunc(orgs, func(a, b model.Organization) int { return slices.Compare(a.ID[:], b.ID[:]) })
	for _, org := range orgs {
		if err := control.IgnoreNotFound(d.Change(ctx, org.ID, by, edit)); err != nil {
			return err
		}
	}
	return nil
}

func checkPassword(field, password string) error {
	if length := utf8.RuneCountInString(password); length < minPasswordLength || length > maxPasswordLength {
		return control.Invalid(field, "must have %d to %d characters", minPasswordLength, maxPasswordLength)
	}
	return nil
}
