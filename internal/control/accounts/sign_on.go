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
	sealed, err := s.seal(ticket, "")
	return SignOn{URL: address, Ticket: sealed}, err
}

// SignedOn is the end of a single sign-on: a welcome, or else a question.
type SignedOn struct {
	// Welcome has an organisation only if the person accepted an invitation.
	Welcome
	// Replacement, if set, must be confirmed first. Nothing has changed, and nobody is logged in.
	Replacement *Replacement
}

// arrival is a person whom the provider has just named.
type arrival struct {
	oidc.Identity
	// Replaces is the account that they have agreed to give up, if any.
	Replaces uuid.UUID
}

// FinishSignOn logs in the person whom the provider names.
func (s *Service) FinishSignOn(ctx context.Context, sealedTicket string, response oauthclient.Response) (SignedOn, error) {
	ticket, err := s.openTicket(sealedTicket)
	if err != nil {
		return SignedOn{}, err
	}
	identity, err := s.provider.Finish(ctx, s.publicURL+SignOnCallbackPath, ticket.Attempt, response)
	if err != nil {
		return SignedOn{}, s.providerFailed(ctx, err)
	}
	welcome, err := s.signOn(ctx, ticket, arrival{Identity: identity})
	if replacement, ok := errors.AsType[*Replacement](err); ok {
		replacement.Token, err = s.seal(arrival{Identity: identity, Replaces: replacement.account}, sealedTicket)
		return SignedOn{Replacement: replacement}, err
	}
	return SignedOn{Welcome: welcome}, err
}

// ConfirmSignOn goes on with a login whose [Replacement] the person accepts. It works once, with the ticket of that login.
func (s *Service) ConfirmSignOn(ctx context.Context, sealedTicket, token string) (Welcome, error) {
	ticket, err := s.openTicket(sealedTicket)
	if err != nil {
		return Welcome{}, err
	}
	var person arrival
	if !s.open(token, sealedTicket, &person) {
		return Welcome{}, errNoAttempt
	}
	return s.signOn(ctx, ticket, person)
}

func (s *Service) openTicket(sealed string) (ticket signOnTicket, _ error) {
	if s.provider == nil {
		return ticket, errNoSignOn
	}
	if !s.open(sealed, "", &ticket) || time.Now().After(ticket.ExpiresAt) {
		return ticket, errNoAttempt
	}
	return ticket, nil
}

// seal returns a value as text that opens only together with boundTo.
func (s *Service) seal(value any, boundTo string) (string, error) {
	plain, err := json.Marshal(value)
	return base64.RawURLEncoding.EncodeToString(s.signOnTickets.Seal(plain, []byte(boundTo))), err
}

func (s *Service) open(text, boundTo string, value any) bool {
	sealed, _ := base64.RawURLEncoding.DecodeString(text) // what is not ours does not open
	plain, err := s.signOnTickets.Open(sealed, []byte(boundTo))
	return err == nil && json.Unmarshal(plain, value) == nil
}

func (s *Service) signOn(ctx context.Context, ticket signOnTicket, person arrival) (Welcome, error) {
	invited := ticket.Invitation != secret.TokenHash{}
	awaited, err := s.groups.Awaits(ctx, control.FoldEmail(person.Email), person.Groups)
	if err != nil {
		return Welcome{}, err
	}
	var user model.User
	welcome, err := control.InDirectory(ctx, s.store, func(d store.Directory) (welcome Welcome, err error) {
		if user, err = s.accountOf(ctx, d, person, invited || awaited); err != nil {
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
	if err == nil {
		err = s.groups.FollowSignOn(ctx, user, person.Groups)
	}
	if err != nil {
		return Welcome{}, err
	}
	return welcome, nil
}

func (s *Service) providerFailed(ctx context.Context, err error) error {
	if refusal, ok := errors.AsType[*oidc.RefusedError](err); ok {
		return control.Refuse(control.CodeOAuthFailed, "Single sign-on failed: %v. Log in again.", refusal)
	}
	s.log.ErrorContext(ctx, "single sign-on failed", "error", err)
	return control.Refuse(control.CodeUnavailable, "Single sign-on is not working. The cause is in Toolgate's log.")
}

// accountOf finds a person's account by their subject. Only the first login looks at the email.
// Someone who is expected gets an account also where sign-up is closed.
func (s *Service) accountOf(ctx context.Context, d store.Directory, person arrival, expected bool) (model.User, error) {
	claimed, err := d.AnyUser(ctx) // which also makes first logins run one at a time
	if err != nil {
		return model.User{}, err
	}
	if person.Replaces == uuid.Nil {
		if user, err := d.UserBySubject(ctx, person.Issuer, person.Subject); !errors.Is(err, model.ErrNotFound) {
			return user, err
		}
	}
	email, err := confirmedEmail(person.Identity)
	if err != nil {
		return model.User{}, err
	}
	holder, err := d.HolderOf(ctx, email)
	switch err := control.IgnoreNotFound(err); {
	case err != nil:
		return model.User{}, err
	case person.Replaces != uuid.Nil && (holder.ID != person.Replaces || holder.Issuer == person.Issuer):
		return model.User{}, errNoAttempt // the confirmation has been used
	case holder.Issuer == person.Issuer:
		return model.User{}, control.Refuse(control.CodeForbidden,
			"The account of %s belongs to another person at your provider. If it is yours, ask the operator to run toolgate reset-password for it.", email)
	case holder.ID == uuid.Nil && claimed && !s.openSignup && !expected:
		return model.User{}, control.Refuse(control.CodeSignupClosed, "%s has no account, and sign-up is by invitation. Ask an admin for one.", email)
	}
	if holder.ID != uuid.Nil && !holder.Verified && person.Replaces == uuid.Nil {
		if err := checkNothingIsLost(ctx, d, holder.ID, email); err != nil {
			return model.User{}, err
		}
	}
	s.log.InfoContext(ctx, "first single sign-on", "email", email, "confirmed_by", person.ConfirmedBy)
	switch {
	case holder.ID == uuid.Nil:
		return createLinkedAccount(ctx, d, email, person.Identity)
	case holder.Verified:
		return linkAccount(ctx, d, model.User{ID: holder.ID, Email: email}, person.Identity)
	default:
		return replaceAccount(ctx, d, holder.ID, email, person.Identity)
	}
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
