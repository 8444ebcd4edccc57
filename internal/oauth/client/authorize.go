package client

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"golang.org/x/oauth2"

	"github.com/toolgate/toolgate/internal/model"
)

// Request is what must be kept, in secret, while a person is at the authorization server.
type Request struct {
	Client      model.OAuthClient `json:"client"`
	Verifier    string            `json:"verifier"`
	RedirectURL string            `json:"redirect_url"`
	NamesItself bool              `json:"names_itself,omitzero"` // the issuer has promised to send iss
}

// Response is the query with which an authorization server sends a person back.
type Response struct {
	State            string `json:"state"`
	Code             string `json:"code,omitempty"`
	Issuer           string `json:"iss,omitempty"`
	Error            string `json:"error,omitempty"`
	ErrorDescription string `json:"error_description,omitempty"`
}

// ParseResponse reads the query of a redirect.
func ParseResponse(query url.Values) Response {
	return Response{query.Get("state"), query.Get("code"), query.Get("iss"), query.Get("error"), query.Get("error_description")}
}

// Check says why the response holds no code of issuer's. Of another's response, it repeats nothing.
func (r Response) Check(issuer string, namesItself bool) error {
	switch {
	case !r.from(issuer, namesItself):
		return fmt.Errorf("the answer did not come from %s", issuer)
	case r.Error != "":
		return fmt.Errorf("%s answered with %s", issuer, describe(r.Error, r.ErrorDescription))
	case r.Code == "":
		return errors.New("the answer holds no code")
	}
	return nil
}

func (r Response) from(issuer string, namesItself bool) bool {
	return r.Issuer == issuer || r.Issuer == "" && !namesItself
}

// Begin returns the URL at which a person agrees to client. The extra parameters have passed CheckParameters.
func (a Authority) Begin(client model.OAuthClient, self Self, state string, extra map[string]string) (string, Request) {
	request := Request{
		Client: client, Verifier: oauth2.GenerateVerifier(), RedirectURL: self.RedirectURL, NamesItself: a.AuthorizationResponseIssParameterSupported,
	}
	options := []oauth2.AuthCodeOption{oauth2.S256ChallengeOption(request.Verifier)}
	for name, values := range addParameters(offlineParameters(client), client, extra) {
		options = append(options, oauth2.SetAuthURLParam(name, values[0]))
	}
	config := oauth2.Config{ClientID: client.ID, Endpoint: oauth2.Endpoint{AuthURL: a.AuthorizationEndpoint}, RedirectURL: self.RedirectURL, Scopes: client.Scopes}
	return config.AuthCodeURL(state, options...), request
}

// Finish trades the response's code for tokens. The caller has matched its state.
func (r Request) Finish(ctx context.Context, web *http.Client, response Response) (model.GrantSecrets, error) {
	err := response.Check(r.Client.Issuer, r.NamesItself)
	if err != nil && response.from(r.Client.Issuer, r.NamesItself) {
		err = blameResource(err, r.Client, response.Error, response.ErrorDescription)
	}
	if err != nil {
		return model.GrantSecrets{}, err
	}
	return obtainFirst(ctx, web, r.Client, url.Values{
		"grant_type": {model.AuthorizationCode}, "code": {response.Code}, "code_verifier": {r.Verifier}, "redirect_uri": {r.RedirectURL},
	})
}
