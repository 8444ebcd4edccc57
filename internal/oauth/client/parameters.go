package client

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/toolgate/toolgate/internal/model"
)

const (
	googleIssuer = "https://accounts.google.com"

	maxParameters = 20
)

var parameterPattern = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_.-]{0,63}$`)

// reservedParameters say who asks for what and where the answer goes, or replace the whole request, or hold a secret.
var reservedParameters = []string{
	"assertion", "client_assertion", "client_assertion_type", "client_id", "client_secret", "code", "code_challenge",
	"code_challenge_method", "code_verifier", "grant_type", "password", "redirect_uri", "refresh_token", "request",
	"request_uri", "resource", "response_mode", "response_type", "scope", "state",
}

// reserved also knows the spellings that some web frameworks take for the same name.
func reserved(name string) bool {
	return slices.Contains(reservedParameters, strings.NewReplacer(".", "_", "-", "_").Replace(strings.ToLower(name)))
}

// CheckParameters checks the extra parameters that an admin has entered.
func CheckParameters(parameters map[string]string) error {
	if len(parameters) > maxParameters {
		return fmt.Errorf("must be at most %d", maxParameters)
	}
	for _, name := range slices.Sorted(maps.Keys(parameters)) {
		switch {
		case !parameterPattern.MatchString(name):
			return fmt.Errorf("has the name %.64q; a name is a letter and up to 63 more letters, digits, dots, dashes or underscores", name)
		case reserved(name):
			return fmt.Errorf("cannot have %s, on which the safety of OAuth rests", name)
		case len(parameters[name]) > maxValueLength || strings.ContainsFunc(parameters[name], func(r rune) bool { return r < ' ' }):
			return fmt.Errorf("must give %s one line of at most %d bytes", name, maxValueLength)
		}
	}
	return nil
}

// CheckEndpoint checks a URL that an admin has entered.
func CheckEndpoint(raw string) error {
	address, err := url.Parse(raw)
	if err != nil || !confidential(raw) || !visible(raw, maxValueLength) || strings.ContainsAny(raw, "# ") {
		return errors.New("must be an HTTPS URL, or one on loopback, with no user name or fragment")
	}
	query, err := url.ParseQuery(address.RawQuery)
	if err != nil {
		return errors.New("has a query that cannot be read")
	}
	parameters := map[string]string{}
	for name := range query {
		parameters[name] = query.Get(name)
	}
	if err := CheckParameters(parameters); err != nil {
		return fmt.Errorf("its query's parameters %w", err)
	}
	return nil
}

// offlineParameters are those without which an authorization server gives no refresh token.
func offlineParameters(client model.OAuthClient) url.Values {
	switch {
	case client.Issuer == googleIssuer: // it has no such scope, and gives one only when it has asked for consent
		return url.Values{"access_type": {"offline"}, "prompt": {"consent"}}
	case slices.Contains(client.Scopes, model.OfflineAccess): // or an OpenID provider ignores that scope
		return url.Values{"prompt": {"consent"}}
	}
	return url.Values{}
}

// addParameters gives a request the client's resource and an admin's parameters. One that is empty is left out.
func addParameters(request url.Values, client model.OAuthClient, extra map[string]string) url.Values {
	request.Set("resource", resourceParameter(client))
	for name, value := range extra {
		request.Set(name, value)
	}
	maps.DeleteFunc(request, func(_ string, values []string) bool { return values[0] == "" })
	return request
}
