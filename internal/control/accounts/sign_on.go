package accounts

import (
	"context"
	"encoding/base64"
	"errors"
	"strings"
	"time"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
	oauthclient "github.com/toolgate/toolgate/internal/oauth/client"
	"github.com/toolgate/toolgate/internal/oauth/oidc"
	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/store"
)

const (
	// SignOnCallbackPath is where the OpenID provider sends a person back to. The operator registers it there.
	SignOnCallbackPath = "/sso/callback"
	// SignOnLifetime is how long a person may stay at the provider.
	SignOnLifetime = 15 * time.Minute
)

var (
	errPasswordsOff = control.Refuse(control.CodePasswordsOff, "Passwords are switched off. Log in to the dashboard with single sign-on, and use an API token for programs.")
	errNoSignOn     = control.Refuse(control.CodeNotFound, "Single sign-on is not set up.")
	errNoAttempt    = control.Refuse(control.CodeOAuthFailed, "This login was not begun in this browser, or took too long. Log in again.")
)

// SignOn is a login that has been begun at the provider.
type SignOn struct {
	URL string
	// Ticket must come back with the provider's answer. Kept in a cookie, it binds that answer to one browser.
	Ticket string
}

type signOnTicket struct {
	oidc.Attempt
	Invitation secret.TokenHash `json:"invitation,omitzero"`
	ExpiresAt  time.Time        `json:"expires_at"`
}

// OffersSignOn reports whether people can log in through an OpenID provider.
func (s *Service) OffersSignOn() bool { return s.provider != nil }

// OffersPasswords reports whether people can log in with a password.
func (s *Service) OffersPasswords() bool { return !s.passwordsOff }

func (s *Service) requirePasswords() error {
	if s.passwordsOff {
		return errPasswordsOff
	}
	return nil
}

// BeginSignOn starts a login, which also accepts an invitation if its token is given.
func (s *Service) BeginSignOn(ctx context.Context, invitation string) (SignOn, error) {
	if s.provider == nil {
		return SignOn{}, errNoSignOn
	}
	address, attempt, err := s.provider.Begin(ctx, s.publicURL+SignOnCallbackPath)
	if err != nil {
		return SignOn{}, s.providerFailed(ctx, err)
	}
	ticket := signOnTicket{Attempt: attempt, ExpiresAt: time.Now().Add(SignOnLifetime)}
	if invitation != "" {
		ticket.Invitation = secret.HashToken(invitation)
	}
	plain, err := json.Marshal(ticket)
	return SignOn{URL: address, Ticket: base64.RawURLEncoding.EncodeToString(s.signOnTickets.Seal(plain, nil))}, err
}

// FinishSignOn logs in the person whom the provider names. The welcome has an organisation only if they joined one.
func (s *Service) FinishSignOn(ctx context.Context, sealedTicket string, response oauthclient.Response) (Welcome, error) {
	if s.provider == nil {
		return Welcome{}, errNoSignOn
	}
	var ticket signOnTicket
	sealed, _ := base64.RawURLEncoding.DecodeString(sealedTicket) // what is not ours does not open
	plain, err := s.signOnTickets.Open(sealed, nil)
	if err != nil || json.Unmarshal(plain, &ticket) != nil || time.Now().After(ticket.ExpiresAt) {
		return Welcome{}, errNoAttempt
	}
	identity, err := s.provider.Finish(ctx, s.publicURL+SignOnCallbackPath, ticket.Attempt, response)
	if err != nil {
		return Welcome{}, s.providerFailed(ctx, err)
	}
	return control.InDirectory(ctx, s.store, func(d store.Directory) (welcome Welcome, err error) {
		invited := ticket.Invitation != secret.TokenHash{}
		user, err := s.accountOf(ctx, d, identity, invited)
		if err != nil {
			return welcome, err
		}
		if !invited {
			welcome.Login, err = s.startLogin(ctx, d, user)
			return welcome, err
		}
		// A refusal from here on undoes the making of the account too.
		invitation, err := d.InvitationByToken(ctx, ticket.Invitation)
		if err != nil {
			return welcome, control.Replace(err, model.ErrNotFound, errInvalidInvitation)
		}
		if invitation.Email != user.Email {
			return welcome, control.Refuse(control.CodeForbidden, "This invitation is for %s, and you logged in as %s.", invitation.Email, user.Email)
		}
		return s.join(ctx, d, invitation, user)
	})
}

func (s *Service) providerFailed(ctx context.Context, err error) error {
	if refusal, ok := errors.AsType[*oidc.RefusedError](err); ok {
		return control.Refuse(control.CodeOAuthFailed, "Single sign-on failed: %v. Log in again.", refusal)
	}
	s.log.ErrorContext(ctx, "single sign-on failed", "error", err)
	return control.Refuse(control.CodeUnavailable, "Single sign-on is not working. The cause is in Toolgate's log.")
}

// accountOf finds an identity's account by its subject. Only the first login looks at the email.
func (s *Service) accountOf(ctx context.Context, d store.Directory, identity oidc.Identity, invited bool) (model.User, error) {
	claimed, err := d.AnyUser(ctx) // which also makes first logins run one at a time
	if err != nil {
		return model.User{}, err
	}
	if user, err := d.UserBySubject(ctx, identity.Issuer, identity.Subject); !errors.Is(err, model.ErrNotFound) {
		return user, err
	}
	email, err := confirmedEmail(identity)
	if err != nil {
		return model.User{}, err
	}
	former, formerIssuer, err := d.VacateEmail(ctx, email)
	switch err := control.IgnoreNotFound(err); {
	case err != nil:
		return model.User{}, err
	case formerIssuer == identity.Issuer:
		return model.User{}, control.Refuse(control.CodeForbidden,
			"The account of %s belongs to another person at your provider. If it is yours, ask the operator to run toolgate reset-password for it.", email)
	case former == uuid.Nil && claimed && !s.openSignup && !invited:
		return model.User{}, control.Refuse(control.CodeSignupClosed, "%s has no account, and sign-up is by invitation. Ask an admin for one.", email)
	}
	s.log.InfoContext(ctx, "first single sign-on", "email", email, "confirmed_by", identity.ConfirmedBy)
	user, err := d.CreateLinkedUser(ctx, email, identity.Issuer, identity.Subject)
	if err != nil || former == uuid.Nil {
		return user, control.Replace(err, model.ErrExists, control.Refuse(control.CodeConflict, "This email has just got an account. Log in again."))
	}
	return user, replaceAccount(ctx, d, former, user, identity)
}

func confirmedEmail(identity oidc.Identity) (string, error) {
	switch email := control.FoldEmail(identity.Email); {
	case email == "":
		return "", control.Refuse(control.CodeForbidden, "Your provider sent no email address for you. Have one added to your account there, and log in again.")
	// In lower case the Kelvin sign, for one, would become the k of another person's address.
	case control.CheckEmail(email) != nil || strings.ContainsFunc(identity.Email, foldsToASCII):
		return "", control.Refuse(control.CodeForbidden, "Your provider has not confirmed an email address that Toolgate can use.")
	case identity.ConfirmedBy == "":
		return "", control.Refuse(control.CodeForbidden, "Your provider has not confirmed an email address for you. Verify %s there, and log in again. "+
			"If it confirms nobody's, Toolgate's operator can have it send email_verified or xms_edov, or list your domain in TOOLGATE_OIDC_TRUSTED_DOMAINS.", email)
	default:
		return email, nil
	}
}

func foldsToASCII(r rune) bool { return r > unicode.MaxASCII && unicode.ToLower(r) <= unicode.MaxASCII }

// replaceAccount hands the former account's memberships to the linked one, and deletes it. Nobody
// ever proved that its email was theirs, so it may be an impostor's. As it gives way
// to a new account, nothing that hung on it survives, not even a request in flight.
func replaceAccount(ctx context.Context, d store.Directory, former uuid.UUID, linked model.User, identity oidc.Identity) error {
	err := changeEachOrganization(ctx, d, former, model.Author{Actor: linked.Email}, func(t store.Tenant) (model.Change, error) {
		change := model.Change{Action: "member.linked", Target: linked.Email, Detail: map[string]string{
			"issuer": identity.Issuer, "subject": identity.Subject, "confirmed_by": string(identity.ConfirmedBy),
		}}
		member, err := t.Members().Get(ctx, former)
		if err != nil {
			return change, err
		}
		if err := t.Members().Remove(ctx, former); err != nil {
			return change, err
		}
		return change, t.Members().Add(ctx, linked.ID, member.Role)
	})
	if err != nil {
		return err
	}
	return d.DeleteUser(ctx, former)
}
