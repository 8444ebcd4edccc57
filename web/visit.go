package web

import (
	"context"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
)

const (
	loginCookie  = "toolgate_login"
	noticeCookie = "toolgate_notice"
)

// visit is one request of one person.
type visit struct {
	*server
	w   http.ResponseWriter
	r   *http.Request
	ctx context.Context

	loggedIn bool
	actor    control.Actor // outside an organisation's path, only its Principal is set
}

func (v *visit) identify(least model.Role) (err error) {
	token := v.cookie(loginCookie)
	if token == "" && least == anyone {
		return nil
	}
	principal, err := v.Control.Authenticate(v.ctx, token)
	if err == nil {
		err = principal.RequireLogin()
	}
	switch {
	case refusalIn(err) != nil && least == anyone:
		return nil
	case refusalIn(err) != nil:
		return errLoggedOut
	case err != nil:
		return err
	}
	v.loggedIn, v.actor.Principal = true, principal
	if !least.Valid() {
		return nil
	}
	actor, err := v.Control.Enter(v.ctx, principal, v.r.PathValue("org"))
	if err != nil {
		return err
	}
	v.actor = actor
	return actor.Require(least)
}

func (v *visit) org() model.Organization { return v.actor.Organization() }

// may reports whether to show a control that needs a role.
func (v *visit) may(least model.Role) bool { return v.org().Role.Includes(least) }

func (v *visit) admin() bool { return v.may(model.Admin) }

// at returns a path within the organisation.
func (v *visit) at(segments ...string) string {
	return orgURL(v.org().Slug, segments...)
}

func orgURL(org string, segments ...string) string {
	path := "/o/" + org
	for _, segment := range segments {
		path += "/" + url.PathEscape(segment)
	}
	return path
}

// withQuery adds to a path the pairs of names and values whose value is not empty.
func withQuery(path string, pairs ...string) string {
	return pathWith(path, url.Values{}, pairs)
}

// here is the current URL with some parameters changed, at the first page unless a cursor is among them.
func (v *visit) here(pairs ...string) string {
	return v.sameFilters(v.r.URL.EscapedPath(), pairs...)
}

// sameFilters is here for another path.
func (v *visit) sameFilters(path string, pairs ...string) string {
	query := v.r.URL.Query()
	query.Del("cursor")
	return pathWith(path, query, pairs)
}

func pathWith(path string, query url.Values, pairs []string) string {
	for i := 0; i < len(pairs); i += 2 {
		query.Set(pairs[i], pairs[i+1])
	}
	for name := range query {
		if query.Get(name) == "" {
			query.Del(name)
		}
	}
	return strings.TrimSuffix(path+"?"+query.Encode(), "?")
}

func (v *visit) address() netip.Addr {
	peer, _ := netip.ParseAddrPort(v.r.RemoteAddr)
	return peer.Addr()
}

// cookieName has the prefix that keeps other hosts of the domain from setting it, which needs TLS.
func (s *server) cookieName(name string) string {
	if s.usesTLS() {
		return "__Host-" + name
	}
	return name
}

func (v *visit) cookie(name string) string {
	cookie, err := v.r.Cookie(v.cookieName(name))
	if err != nil {
		return ""
	}
	value, _ := url.QueryUnescape(cookie.Value)
	return value
}

// setCookie removes the cookie if value is empty.
func (v *visit) setCookie(name, value string, life time.Duration) {
	if value == "" {
		life = -time.Second
	}
	http.SetCookie(v.w, &http.Cookie{ //nolint:gosec // Secure whenever the public URL allows it
		Name: v.cookieName(name), Value: url.QueryEscape(value), Path: "/", MaxAge: int(life.Seconds()),
		HttpOnly: true, Secure: v.usesTLS(), SameSite: http.SameSiteLaxMode,
	})
}
