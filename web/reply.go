package web

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/a-h/templ"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/control"
)

const faultMessage = "Toolgate could not complete the request. The cause is in its log."

var errLoggedOut = errors.New("not logged in")

// frame is what surrounds a page's own content.
type frame struct {
	title, section string
	account        control.Account
	pending        int
	notice         string
}

// show sends a whole page. section names the navigation's current item.
func (v *visit) show(title, section string, content templ.Component) (err error) {
	f := frame{title: title, section: section, notice: v.cookie(noticeCookie)}
	if v.loggedIn {
		if f.account, err = v.Control.Account(v.ctx, v.actor.Principal); err != nil {
			return err
		}
	}
	if v.org().Slug != "" {
		pending, err := v.Control.PendingApprovals(v.ctx, v.actor)
		if f.pending = len(pending); err != nil {
			return err
		}
	}
	if f.notice != "" {
		v.setCookie(noticeCookie, "", 0)
	}
	return v.send(document(v, f, content))
}

// send sends HTML with nothing around it.
func (v *visit) send(content templ.Component) error {
	return v.sendAs(http.StatusOK, content)
}

func (v *visit) sendAs(status int, content templ.Component) error {
	var html bytes.Buffer
	if err := content.Render(v.r.Context(), &html); err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.WriteHeader(status)
	_, _ = html.WriteTo(v.w) // fails only if the client has gone
	return nil
}

// popUp opens a dialog over the page that asked.
func (v *visit) popUp(dialog templ.Component) error {
	v.w.Header().Set("HX-Retarget", "#modal")
	v.w.Header().Set("HX-Reswap", "innerHTML")
	return v.send(dialog)
}

// done ends a change: unless err refuses it, the browser goes to a page, which shows notice.
func (v *visit) done(err error, to, notice string) error {
	if err != nil {
		return err
	}
	if notice != "" {
		v.setCookie(noticeCookie, notice, time.Minute)
	}
	return v.redirect(to)
}

func (v *visit) redirect(to string) error {
	if v.fromScript() {
		v.w.Header().Set("HX-Redirect", to)
	} else {
		http.Redirect(v.w, v.r, to, http.StatusSeeOther)
	}
	return nil
}

func (v *visit) unchanged() error {
	v.w.WriteHeader(http.StatusNoContent)
	return nil
}

func (v *visit) fromScript() bool { return v.r.Header.Get("HX-Request") != "" }

func (*visit) noSuchPage() error {
	return &control.Error{Code: control.CodeNotFound, Message: "There is no page at this address."}
}

func refusalIn(err error) *control.Error {
	refusal, _ := errors.AsType[*control.Error](err)
	return refusal
}

func (v *visit) logFault(err error) {
	if !errors.Is(v.r.Context().Err(), context.Canceled) {
		v.Log.ErrorContext(v.ctx, "dashboard request failed", "route", v.r.Pattern, "error", err)
	}
}

// fail is the one way from an error to a reply. The text of a fault goes only to the log.
func (v *visit) fail(err error) {
	if errors.Is(err, errLoggedOut) {
		v.w.Header().Set("Toolgate-Logged-Out", "true") // app.js stays on a page that holds unsaved work
		_ = v.redirect(withQuery("/login", "next", v.returnPath()))
		return
	}
	refusal, status := refusalIn(err), http.StatusUnprocessableEntity
	switch {
	case refusal == nil:
		v.logFault(err)
		refusal, status = &control.Error{Message: faultMessage}, http.StatusInternalServerError
	case refusal.Code == control.CodeNotFound || refusal.Code == control.CodeInvalidInvitation:
		status = http.StatusNotFound
	case refusal.Code == control.CodeForbidden || refusal.Code == control.CodeSignupClosed:
		status = http.StatusForbidden
	case v.fromScript():
		status = http.StatusOK // a browser logs any other as an error of the page, and a mistyped field is none
	}
	if !v.fromScript() {
		_ = v.sendAs(status, errorPage(v, status, refusal.Message))
		return
	}
	v.w.Header().Set("Toolgate-Refusal", "true")
	v.w.Header().Set("Content-Type", "application/json")
	v.w.WriteHeader(status)
	_ = json.MarshalWrite(v.w, struct {
		Message string               `json:"message"`
		Fields  []control.FieldError `json:"fields"`
	}{refusal.Message, refusal.Fields}, jsontext.AllowInvalidUTF8(true))
}
