package web

import (
	"net/http"
	"net/url"
	"time"
)

const (
	loginCookie  = "toolgate_login"
	noticeCookie = "toolgate_notice"
)

// cookieName has the prefix that keeps other hosts of the domain from setting it, which needs TLS.
func (r *request) cookieName(name string) string {
	if r.usesTLS() {
		return "__Host-" + name
	}
	return name
}

func (r *request) cookie(name string) string {
	cookie, err := r.http.Cookie(r.cookieName(name))
	if err != nil {
		return ""
	}
	value, _ := url.QueryUnescape(cookie.Value)
	return value
}

// setCookie removes the cookie if value is empty.
func (r *request) setCookie(name, value string, life time.Duration) {
	if value == "" {
		life = -time.Second
	}
	http.SetCookie(r.w, &http.Cookie{ //nolint:gosec // Secure whenever the public URL allows it
		Name: r.cookieName(name), Value: url.QueryEscape(value), Path: "/", MaxAge: int(life.Seconds()),
		HttpOnly: true, Secure: r.usesTLS(), SameSite: http.SameSiteLaxMode,
	})
}
