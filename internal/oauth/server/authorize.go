package server

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"net/url"
	"regexp"
	"strings"
)

const challengeMethod = "S256"

var (
	challengeForm = regexp.MustCompile(`^[\w-]{43}$`)
	verifierForm  = regexp.MustCompile(`^[\w.~-]{43,128}$`)
)

// Authorization is a valid request for a person's consent.
type Authorization struct {
	Resource    Resource
	Client      Client
	RedirectURI string
	Challenge   string
	state       string
}

// Authorize checks an authorization request. Scopes are ignored: the agent and the policy say what a token can do.
//
// A refusal is for the person to read. Anyone can register a redirect URI, so to
// follow one unasked would lend our address to phishing.
func (c *Clients) Authorize(ctx context.Context, resource Resource, params url.Values) (Authorization, error) {
	a := Authorization{Resource: resource, RedirectURI: params.Get("redirect_uri"), Challenge: params.Get("code_challenge"), state: params.Get("state")}
	err := cmp.Or(
		checkSingle(params, "response_type", "client_id", "redirect_uri", "state", "code_challenge", "code_challenge_method"),
		resource.checkTarget(params),
	)
	switch {
	case err != nil:
		return Authorization{}, err
	case params.Get("response_type") != "code":
		return Authorization{}, Refuse(UnsupportedResponseType, "response_type must be code")
	case params.Get("code_challenge_method") != challengeMethod || !challengeForm.MatchString(a.Challenge):
		return Authorization{}, Refuse(InvalidRequest, "PKCE is required, with a code_challenge made by the code_challenge_method S256")
	}
	if a.Client, err = c.Find(ctx, params.Get("client_id")); err != nil {
		return Authorization{}, err
	}
	if a.RedirectURI == "" && len(a.Client.RedirectURIs) == 1 {
		a.RedirectURI = a.Client.RedirectURIs[0]
	}
	if !a.Client.redirectsTo(a.RedirectURI) {
		return Authorization{}, Refuse(InvalidRedirectURI, "redirect_uri is not one that the client has registered")
	}
	return a, nil
}

// Granted is where the browser goes with a code.
func (a Authorization) Granted(code string) string {
	return a.reply(url.Values{"code": {code}})
}

// Declined is where the browser goes if the person says no.
func (a Authorization) Declined() string {
	return a.reply(url.Values{"error": {string(AccessDenied)}})
}

func (a Authorization) reply(params url.Values) string {
	params.Set("iss", a.Resource.Issuer())
	if a.state != "" {
		params.Set("state", a.state)
	}
	if strings.Contains(a.RedirectURI, "?") {
		return a.RedirectURI + "&" + params.Encode()
	}
	return a.RedirectURI + "?" + params.Encode()
}

// Proves reports whether verifier is the one that challenge was made from.
func Proves(verifier, challenge string) bool {
	sum := sha256.Sum256([]byte(verifier))
	return verifierForm.MatchString(verifier) &&
		subtle.ConstantTimeCompare([]byte(base64.RawURLEncoding.EncodeToString(sum[:])), []byte(challenge)) == 1
}
