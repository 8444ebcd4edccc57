package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/upstream"
)

// issuer is an authorization server, with how its metadata was come by.
type issuer struct {
	oauthex.AuthServerMeta
	renamed bool // the metadata names another issuer than the one that was asked
	entered bool // an admin, and not the issuer, says where tokens and secrets go
}

// chooseIssuer returns the first of names that can be used, and one that is not renamed if there is any.
func chooseIssuer(ctx context.Context, web *http.Client, names []string, entered model.OAuthEndpoints) (chosen issuer, _ error) {
	var first error
	for _, name := range names[:min(len(names), maxIssuers)] {
		switch found, err := findIssuer(ctx, web, name, entered); {
		case err != nil:
			first = cmp.Or(first, fmt.Errorf("its authorization server %.200q cannot be used: %w", name, err))
		case !found.renamed:
			return found, nil
		case !chosen.renamed:
			chosen = found
		}
	}
	if chosen.renamed {
		return chosen, nil
	}
	return chosen, first
}

// findIssuer lays the entered endpoints over an issuer's metadata, so that what that promises is still held to.
func findIssuer(ctx context.Context, web *http.Client, name string, entered model.OAuthEndpoints) (issuer, error) {
	found, err := readIssuer(ctx, web, name)
	if entered.Token != "" && (errors.Is(err, errNoDocument) || found.renamed) {
		found, err = issuer{AuthServerMeta: oauthex.AuthServerMeta{Issuer: name}}, nil
	}
	if err == nil && found.renamed {
		err = checkBelongs(ctx, web, found.AuthServerMeta)
	}
	if err != nil {
		return issuer{}, err
	}
	found.entered = entered.Token != "" || entered.Revocation != ""
	found.AuthorizationEndpoint = cmp.Or(entered.Authorization, found.AuthorizationEndpoint)
	found.TokenEndpoint = cmp.Or(entered.Token, found.TokenEndpoint)
	found.RegistrationEndpoint = cmp.Or(entered.Registration, found.RegistrationEndpoint)
	found.RevocationEndpoint = cmp.Or(entered.Revocation, found.RevocationEndpoint)
	if entered.TokenAuthMethod != "" {
		found.TokenEndpointAuthMethodsSupported = []string{entered.TokenAuthMethod}
	}
	if found.TokenEndpoint == "" {
		return issuer{}, errors.New("it has no token endpoint")
	}
	for _, endpoint := range []string{found.AuthorizationEndpoint, found.TokenEndpoint, found.RegistrationEndpoint, found.RevocationEndpoint} {
		if endpoint != "" && !confidential(endpoint) {
			return issuer{}, fmt.Errorf("its endpoint %.200q is not an HTTPS URL", endpoint)
		}
	}
	return found, nil
}

// readIssuer does not use oauthex's own function, which refuses private
// addresses that the operator allows, and servers that only do client credentials.
func readIssuer(ctx context.Context, web *http.Client, name string) (found issuer, _ error) {
	if !confidential(name) {
		return found, errors.New("it is not reached over HTTPS")
	}
	origin, path := split(name)
	for _, address := range slices.Compact([]string{origin + oauthMetadata + path, origin + openIDMetadata + path, origin + path + openIDMetadata}) {
		document, err := fetch[oauthex.AuthServerMeta](ctx, web, address)
		switch {
		case errors.Is(err, errNoDocument) || err == nil && document.Issuer == "":
			continue
		case err != nil:
			return issuer{}, err
		// With or without a last slash, an issuer has the same well-known URLs.
		case strings.TrimSuffix(document.Issuer, "/") == strings.TrimSuffix(name, "/"):
			return issuer{AuthServerMeta: document}, nil
		case !found.renamed:
			found = issuer{AuthServerMeta: document, renamed: true}
		}
	}
	if !found.renamed {
		return found, errNoDocument
	}
	return found, nil
}

// checkBelongs keeps metadata from borrowing an issuer's name for a token endpoint of its own. That issuer's
// answer would pass the check of iss, and its code would go to the borrower: a mix-up attack.
func checkBelongs(ctx context.Context, web *http.Client, claimed oauthex.AuthServerMeta) error {
	if !confidential(claimed.Issuer) || !visible(claimed.Issuer, maxValueLength) {
		return fmt.Errorf("its metadata names another issuer, %.200q, which is not an HTTPS URL", claimed.Issuer)
	}
	for _, endpoint := range []string{claimed.TokenEndpoint, claimed.RevocationEndpoint} {
		if endpoint == "" || upstream.SameOrigin(endpoint, claimed.Issuer) {
			continue
		}
		own, err := readIssuer(ctx, web, claimed.Issuer)
		if err != nil && !errors.Is(err, errNoDocument) {
			return fmt.Errorf("its metadata names another issuer, %.200q, which cannot be asked: %w", claimed.Issuer, err)
		}
		if own.renamed || !upstream.SameOrigin(endpoint, own.TokenEndpoint) && endpoint != own.RevocationEndpoint {
			return fmt.Errorf("its metadata names another issuer, %.200q, and the endpoint %.200q, which does not belong to that issuer; "+
				"if you know that it does, enter the endpoints", claimed.Issuer, endpoint)
		}
	}
	return nil
}

// MayGetSecret reports whether the secret that was given for a client of this issuer may go to its endpoints of now.
// It may not go to new ones that the issuer has not named itself, or an admin could read it.
func (a Authority) MayGetSecret(client model.OAuthClient) bool {
	return !a.renamed && !a.entered ||
		a.TokenEndpoint == client.TokenURL && (a.RevocationEndpoint == "" || a.RevocationEndpoint == client.RevocationURL)
}
