package web

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/toolgate/toolgate/internal/control"
)

func (s *server) accountRoutes() {
	s.get(anyone, "/", (*visit).home)
	s.get(anyone, "/login", (*visit).loginPage)
	s.post(anyone, "/login", (*visit).logIn)
	s.get(anyone, "/signup", (*visit).signUpPage)
	s.post(anyone, "/signup", (*visit).signUp)
	s.get(anyone, "/invite/{token}", (*visit).invitationPage)
	s.post(anyone, "/invite/{token}", (*visit).acceptInvitation)
	s.post(anyAccount, "/logout", (*visit).logOut)
	s.get(anyAccount, "/account", (*visit).accountPage)
	s.post(anyAccount, "/account/password", (*visit).changePassword)
	s.post(anyAccount, "/account/organizations", (*visit).createOrganization)
}

func (v *visit) home() error {
	if !v.loggedIn {
		door, err := v.Control.Door(v.ctx)
		if door.Unclaimed {
			return v.redirect("/signup")
		}
		return v.done(err, "/login", "")
	}
	account, err := v.Control.Account(v.ctx, v.actor.Principal)
	if len(account.Organizations) == 0 {
		return v.done(err, "/account", "")
	}
	return v.redirect(orgURL(account.Organizations[0].Slug))
}

// returnPath is the page to come back to after logging in.
func (v *visit) returnPath() string {
	if page, err := url.Parse(v.r.Header.Get("HX-Current-URL")); err == nil && v.fromScript() {
		return page.RequestURI()
	}
	if v.r.Method == http.MethodGet {
		return v.r.URL.RequestURI()
	}
	return ""
}

// localPath keeps a link to the login page from leading on to another site.
func localPath(path string) string {
	leavesOrigin := strings.HasPrefix(path, "//") || strings.ContainsFunc(path, func(r rune) bool { return r <= ' ' || r > '~' || r == '\\' })
	if !strings.HasPrefix(path, "/") || leavesOrigin {
		return "/"
	}
	return path
}

func (v *visit) enter(login control.Login, err error, to, notice string) error {
	if err == nil {
		v.setCookie(loginCookie, login.Token, time.Until(login.ExpiresAt))
	}
	return v.done(err, to, notice)
}

func (v *visit) loginPage() error {
	if v.loggedIn {
		return v.redirect(localPath(v.raw("next")))
	}
	door, err := v.Control.Door(v.ctx)
	if err != nil {
		return err
	}
	return v.show("Log in", "login", loginView(v, door, localPath(v.raw("next"))))
}

func (v *visit) logIn() error {
	login, err := v.Control.LogIn(v.ctx, v.text("email"), v.raw("password"), v.address())
	return v.enter(login, err, localPath(v.raw("next")), "")
}

func (v *visit) signUpPage() error {
	door, err := v.Control.Door(v.ctx)
	if err != nil {
		return err
	}
	return v.show("Sign up", "", signUpView(v, door))
}

func (v *visit) signUp() error {
	welcome, err := v.Control.SignUp(v.ctx, v.text("email"), v.raw("password"), v.text("organization"))
	return v.enter(welcome.Login, err, orgURL(welcome.Organization.Slug), "")
}

func (v *visit) invitationPage() error {
	offer, err := v.Control.Offer(v.ctx, v.r.PathValue("token"))
	if err != nil {
		return err
	}
	return v.show("Join "+offer.Organization, "login", invitationView(v, offer))
}

func (v *visit) acceptInvitation() error {
	welcome, err := v.Control.AcceptInvitation(v.ctx, v.r.PathValue("token"), v.raw("password"), v.address())
	return v.enter(welcome.Login, err, orgURL(welcome.Organization.Slug), "Welcome to "+welcome.Organization.Name+".")
}

func (v *visit) logOut() error {
	v.setCookie(loginCookie, "", 0)
	return v.done(v.Control.LogOut(v.ctx, v.actor.Principal), "/login", "")
}

func (v *visit) accountPage() error {
	account, accountErr := v.Control.Account(v.ctx, v.actor.Principal)
	mayFound, err := v.Control.MayCreateOrganization(v.ctx, v.actor.Principal)
	if err := cmp.Or(accountErr, err); err != nil {
		return err
	}
	return v.show("Account", "", accountView(account, mayFound, v.actor.HasPassword()))
}

func (v *visit) changePassword() error {
	login, err := v.Control.ChangePassword(v.ctx, v.actor.Principal, v.raw("current_password"), v.raw("new_password"), v.address())
	return v.enter(login, err, "/account", "Your password is changed, and your other logins have ended.")
}

func (v *visit) createOrganization() error {
	org, err := v.Control.CreateOrganization(v.ctx, v.actor.Principal, v.text("name"))
	return v.done(err, orgURL(org.Slug), "")
}
