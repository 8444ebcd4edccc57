// Package client is Toolgate as the OAuth client of an MCP server, as the
// MCP authorization specification has it. It stores nothing, and reaches the
// network only through the HTTP client that it is given.
//
// Its errors are clauses about the server, fit to show to an admin.
package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/upstream"
)

const (
	maxDocumentBytes = 64 << 10
	maxIssuers       = 4

	resourceMetadata = "/.well-known/oauth-protected-resource"
	oauthMetadata    = "/.well-known/oauth-authorization-server"
	openIDMetadata   = "/.well-known/openid-configuration"
)

// ErrNoMetadata means that nothing suggests that the server takes OAuth.
var ErrNoMetadata = errors.New("it publishes no OAuth metadata")

var errNoDocument = errors.New("it publishes no metadata")

// Authority is a server's authorization server, with what to ask it for.
type Authority struct {
	oauthex.AuthServerMeta
	Resource string
	Scopes   []string
}

// Discover finds the authorization server of the MCP server at serverURL.
// challenges are the WWW-Authenticate headers with which it refused a stranger.
func Discover(ctx context.Context, web *http.Client, serverURL string, challenges []string) (Authority, error) {
	challenge := bearerChallenge(challenges)
	resource, err := findResource(ctx, web, serverURL, challenge["resource_metadata"])
	if err != nil {
		return Authority{}, err
	}
	if !Covers(resource.Resource, serverURL) {
		return Authority{}, fmt.Errorf("its OAuth metadata is about another resource, %.200q", resource.Resource)
	}
	found := Authority{Resource: resource.Resource, Scopes: strings.Fields(challenge["scope"])}
	if len(found.Scopes) == 0 {
		found.Scopes = resource.ScopesSupported
	}
	if err := CheckScopes(found.Scopes); err != nil {
		return Authority{}, fmt.Errorf("the scopes that it asks for %w", err)
	}
	var first error
	for _, issuer := range resource.AuthorizationServers[:min(len(resource.AuthorizationServers), maxIssuers)] {
		if found.AuthServerMeta, err = findIssuer(ctx, web, issuer); err == nil {
			return found, nil
		}
		if first == nil {
			first = fmt.Errorf("its authorization server %.200q cannot be used: %w", issuer, err)
		}
	}
	return Authority{}, first
}

func bearerChallenge(headers []string) map[string]string {
	for _, header := range headers {
		challenges, _ := oauthex.ParseWWWAuthenticate([]string{header}) // the well-known URLs remain
		if i := slices.IndexFunc(challenges, func(c oauthex.Challenge) bool { return c.Scheme == "bearer" }); i >= 0 {
			return challenges[i].Params
		}
	}
	return nil
}

// findResource returns metadata that names at least one authorization server.
func findResource(ctx context.Context, web *http.Client, serverURL, named string) (oauthex.ProtectedResourceMetadata, error) {
	origin, path := split(serverURL)
	absent := ErrNoMetadata
	for _, address := range slices.Compact([]string{named, origin + resourceMetadata + path, origin + resourceMetadata}) {
		if address == "" {
			continue
		}
		document, err := fetch[oauthex.ProtectedResourceMetadata](ctx, web, address)
		if err == nil && len(document.AuthorizationServers) > 0 {
			return document, nil
		}
		if address == named && err != nil {
			absent = fmt.Errorf("the OAuth metadata that it names cannot be read: %w", err)
		}
	}
	// Revision 2025-03-26 has no such document: the server is its own authorization server.
	if document, err := fetch[oauthex.AuthServerMeta](ctx, web, origin+oauthMetadata); err == nil && document.TokenEndpoint != "" {
		return oauthex.ProtectedResourceMetadata{Resource: origin + path, AuthorizationServers: []string{origin}}, nil
	}
	return oauthex.ProtectedResourceMetadata{}, absent
}

// findIssuer does not use oauthex's own function, which refuses private
// addresses that the operator allows, and servers that only do client credentials.
func findIssuer(ctx context.Context, web *http.Client, issuer string) (none oauthex.AuthServerMeta, _ error) {
	if !confidential(issuer) {
		return none, errors.New("it is not reached over HTTPS")
	}
	origin, path := split(issuer)
	for _, address := range slices.Compact([]string{origin + oauthMetadata + path, origin + openIDMetadata + path, origin + path + openIDMetadata}) {
		document, err := fetch[oauthex.AuthServerMeta](ctx, web, address)
		switch {
		case errors.Is(err, errNoDocument) || err == nil && document.Issuer == "":
			continue
		case err != nil:
			return none, err
		// With or without a last slash, an issuer has the same well-known URLs.
		case strings.TrimSuffix(document.Issuer, "/") != strings.TrimSuffix(issuer, "/"):
			return none, fmt.Errorf("its metadata is that of another issuer, %.200q", document.Issuer)
		case document.TokenEndpoint == "":
			return none, errors.New("it has no token endpoint")
		}
		for _, endpoint := range []string{document.AuthorizationEndpoint, document.TokenEndpoint, document.RegistrationEndpoint, document.RevocationEndpoint} {
			if endpoint != "" && !confidential(endpoint) {
				return none, fmt.Errorf("its endpoint %.200q is not an HTTPS URL", endpoint)
			}
		}
		return document, nil
	}
	return none, errNoDocument
}

func fetch[T any](ctx context.Context, web *http.Client, address string) (document T, _ error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return document, errNoDocument
	}
	req.Header.Set("Accept", "application/json")
	resp, err := web.Do(req)
	if err != nil {
		return document, upstream.Explain(err)
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK || strings.HasPrefix(resp.Header.Get("Content-Type"), "text/event-stream") ||
		json.UnmarshalRead(io.LimitReader(resp.Body, maxDocumentBytes), &document) != nil {
		return document, errNoDocument
	}
	return document, nil
}

// Covers reports whether a token for resource is meant for serverURL: the same origin, and its path or one above.
func Covers(resource, serverURL string) bool {
	_, above := split(resource)
	_, path := split(serverURL)
	climbs := strings.Contains(strings.ReplaceAll(strings.ToLower(path), "%2e", "."), "..")
	return upstream.SameOrigin(resource, serverURL) &&
		(path == above || strings.HasPrefix(path, above+"/") && !climbs)
}

// split returns a URL's origin, and its path without a last slash.
func split(raw string) (origin, path string) {
	address, err := url.Parse(raw)
	if err != nil {
		return "", ""
	}
	return address.Scheme + "://" + strings.ToLower(address.Host), strings.TrimSuffix(address.EscapedPath(), "/")
}

func confidential(raw string) bool {
	address, err := url.Parse(raw)
	return err == nil && address.User == nil && upstream.Confidential(address)
}

// Offer describes the outcome of Discover. It is nil for a server that does not take OAuth.
func Offer(found Authority, err error) *model.OAuthOffer {
	switch {
	case errors.Is(err, ErrNoMetadata):
		return nil
	case err != nil:
		return &model.OAuthOffer{Problem: err.Error()}
	}
	offer := &model.OAuthOffer{Issuer: found.Issuer, Scopes: found.Scopes}
	if found.ClientIDMetadataDocumentSupported {
		offer.Registrations = append(offer.Registrations, model.MetadataDocument)
	}
	if found.RegistrationEndpoint != "" {
		offer.Registrations = append(offer.Registrations, model.DynamicRegistration)
	}
	return offer
}
