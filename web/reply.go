package web

import (
	"bytes"
	"net/http"
	"time"

	"github.com/a-h/templ"
)

// send sends HTML with nothing around it.
func (r *request) send(content templ.Component) error {
	return r.sendAs(http.StatusOK, content)
}

func (r *request) sendAs(status int, content templ.Component) error {
	var html bytes.Buffer
	if err := content.Render(r.http.Context(), &html); err != nil {
		return err
	}
	r.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	r.w.WriteHeader(status)
	_, _ = html.WriteTo(r.w) // fails only if the client has gone
	return nil
}

// openDialog opens a dialog over the page that asked.
func (r *request) openDialog(dialog templ.Component) error {
	r.w.Header().Set("HX-Retarget", "#modal")
	r.w.Header().Set("HX-Reswap", "innerHTML")
	return r.send(dialog)
}

// done ends a change: unless err refuses it, the browser goes to a page, which shows notice.
func (r *request) done(err error, to, notice string) error {
	if err != nil {
		return err
	}
	if notice != "" {
		r.setCookie(noticeCookie, notice, time.Minute)
	}
	return r.redirect(to)
}

func (r *request) redirect(to string) error {
	if r.fromScript() {
		r.w.Header().Set("HX-Redirect", to)
	} else {
		http.Redirect(r.w, r.http, to, http.StatusSeeOther)
	}
	return nil
}

func (r *request) fromScript() bool { return r.http.Header.Get("HX-Request") != "" }
