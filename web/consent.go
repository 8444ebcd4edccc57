package web

import (
	"net/url"

	"github.com/toolgate/toolgate/internal/model"
)

func (s *server) consentRoutes() {
	s.get(model.Viewer, serverPath+"/authorize", (*visit).consentPage)
	s.post(model.Viewer, serverPath+"/authorize", (*visit).answerConsent)
}

func (v *visit) consentPage() error {
	consent, err := v.Control.AskConsent(v.ctx, v.actor, v.slug(), v.r.URL.Query())
	if err != nil {
		return err
	}
	return v.show("Connect a client", "Connections", consentView(v, consent))
}

// answerConsent takes the client's request from the query, and the person's answer only from the form.
func (v *visit) answerConsent() error {
	if v.r.PostForm.Get("decision") == "allow" {
		withCode, err := v.Control.GiveConsent(v.ctx, v.actor, v.slug(), v.r.URL.Query(), v.r.PostForm.Get("agent"))
		return v.done(err, withCode, "")
	}
	consent, err := v.Control.AskConsent(v.ctx, v.actor, v.slug(), v.r.URL.Query())
	return v.done(err, consent.Declined(), "")
}

// siteOf is the part of a client's URL that a person can judge it by.
func siteOf(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return address
	}
	return parsed.Host
}

// onlyOne preselects a choice that has no alternative. Among several, the person must pick.
func onlyOne(values []string) []string {
	if len(values) != 1 {
		return nil
	}
	return values
}
