package client

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/toolgate/toolgate/internal/model"
)

// Deviations has, for each way in which a provider departs from the specifications, the issuer or resource that it concerns.
type Deviations map[string]string

var deviationTexts = map[string]struct{ problem, effect string }{
	model.IssuerMismatch: {
		"its authorization server's metadata names another issuer, %q",
		"Toolgate takes that issuer for its authorization server, and sends codes and secrets only there.",
	},
	model.PKCEUndeclared: {
		"%q does not declare PKCE with S256",
		"Toolgate still uses PKCE, but cannot tell whether it is checked. If it is not, a stolen code can be used.",
	},
	model.ResourceList: {
		"its metadata gives a list of resources in place of one, with %q in it",
		"Toolgate takes that one.",
	},
	model.ResourceMismatch: {
		"its metadata is about another resource, %q",
		"The server gets tokens that are for that resource, and can use them there. Accept only if it is this same server.",
	},
	model.ResourceUnsupported: {
		"%q does not take the resource parameter",
		"Toolgate leaves it out. The server can then use its tokens wherever their scopes are taken.",
	},
}

// Explain words the deviations, in the order of their names.
func (d Deviations) Explain() (explained []model.OAuthDeviation) {
	for _, name := range slices.Sorted(maps.Keys(d)) {
		text := deviationTexts[name]
		explained = append(explained, model.OAuthDeviation{Name: name, Value: d[name], Problem: fmt.Sprintf(text.problem, d[name]), Effect: text.effect})
	}
	return explained
}

// Check checks deviations that an admin has entered.
func (d Deviations) Check() error {
	for name := range d {
		if _, known := deviationTexts[name]; !known {
			return fmt.Errorf("has %.64q, which is none of %s", name, strings.Join(slices.Sorted(maps.Keys(deviationTexts)), ", "))
		}
	}
	return nil
}

// DeviationError refuses a provider until an admin has accepted how it deviates.
type DeviationError struct {
	Accepted, Unaccepted Deviations
	Cause                error // the reply that suggests it, if metadata does not show it
}

func (e *DeviationError) Error() string {
	var problems []string
	for _, deviation := range e.Unaccepted.Explain() {
		problems = append(problems, deviation.Problem+" ("+deviation.Name+")")
	}
	if e.Cause != nil {
		return fmt.Sprintf("%v, which may mean that %s", e.Cause, strings.Join(problems, ", and "))
	}
	return strings.Join(problems, ", and ")
}

// All returns what must be accepted to connect.
func (e *DeviationError) All() Deviations {
	all := Deviations{}
	maps.Copy(all, e.Accepted)
	maps.Copy(all, e.Unaccepted)
	return all
}

// accepted returns those of the authority's deviations that accept has with the same value, and fails if flow meets another.
func (a Authority) accepted(flow string, accept Deviations) (Deviations, error) {
	found := Deviations{}
	maps.Copy(found, a.Deviations)
	if _, claimed := accept[model.ResourceUnsupported]; claimed { // no metadata shows it
		found[model.ResourceUnsupported] = a.Issuer
	}
	accepted, unaccepted := Deviations{}, Deviations{}
	for name, value := range found {
		switch {
		case accept[name] == value:
			accepted[name] = value
		case name != model.PKCEUndeclared || flow == model.AuthorizationCode:
			unaccepted[name] = value
		}
	}
	if len(unaccepted) > 0 {
		return nil, &DeviationError{Accepted: accepted, Unaccepted: unaccepted}
	}
	return accepted, nil
}

// resourceParameter is empty if none is to be sent.
func resourceParameter(client model.OAuthClient) string {
	switch {
	case client.Deviations[model.ResourceUnsupported] != "":
		return ""
	case client.Deviations[model.ResourceMismatch] != "":
		return client.Deviations[model.ResourceMismatch]
	}
	return client.Resource
}

// blameResource names the deviation behind a refusal, if the refusal's code or description points at the resource parameter.
func blameResource(refusal error, client model.OAuthClient, code, description string) error {
	// Entra has called it invalid_request, and said the rest in words.
	blamed := code == "invalid_target" || code == "invalid_request" && strings.Contains(description, "resource")
	if !blamed || resourceParameter(client) == "" {
		return refusal
	}
	return &DeviationError{Accepted: client.Deviations, Unaccepted: Deviations{model.ResourceUnsupported: client.Issuer}, Cause: refusal}
}
