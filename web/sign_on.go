package web

import (
	"net/url"
	"strings"

	"github.com/toolgate/toolgate/internal/control"
	oauthclient "github.com/toolgate/toolgate/internal/oauth/client"
)

// signOnCookie holds the ticket of a login in progress, a space, and the path to come back to.
const signOnCookie = "toolgate_sign_on"

// maxReturnPath leaves room for the ticket in the 4,096 bytes beyond which a browser drops a cookie.
const maxReturnPath = 3000

func (s *server) signOnRoutes() {
	s.post(anyone, "/sso", (*visit).beginSignOn)
	s.get(anyone, control.SignOnCallbackPath, (*visit).finishSignOn)
}

// beginSignOn is a POST, so that another site cannot have someone accept an invitation unawares.
func (v *visit) beginSignOn() error {
	begun, err := v.Control.BeginSignOn(v.ctx, v.text("invitation"))
	if err != nil {
		return err
	}
	next := localPath(v.raw("next"))
	if len(url.QueryEscape(next)) > maxReturnPath {
		next = "/"
	}
	v.setCookie(signOnCookie, begun.Ticket+" "+next, control.SignOnLifetime)
	return v.redirect(begun.URL)
}

func (v *visit) finishSignOn() error {
	ticket, next, _ := strings.Cut(v.cookie(signOnCookie), " ")
	welcome, err := v.Control.FinishSignOn(v.ctx, ticket, oauthclient.ParseResponse(v.r.Form))
	if err != nil {
		return err
	}
	v.setCookie(signOnCookie, "", 0)
	if joined := welcome.Organization; joined.Slug != "" {
		return v.enter(welcome.Login, nil, orgURL(joined.Slug), "Welcome to "+joined.Name+".")
	}
	return v.enter(welcome.Login, nil, localPath(next), "")
}
