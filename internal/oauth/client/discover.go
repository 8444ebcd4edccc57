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
	"github.com/go-json-experiment/json/jsontext"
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
	issuer
	Resource   string // covers the server's URL
	Scopes     []string
	Deviations Deviations
}

// protectedResource is a server's OAuth metadata.
type protectedResource struct {
	Resource resourceNames `json:"resource"`
	Issuers  []string      `json:"authorization_servers"`
	Scopes   []string      `json:"scopes_supported"`
}

// resourceNames should be one string. Some releases of GitLab send a list.
type resourceNames struct {
	names  []string
	listed bool
}

func (r *resourceNames) UnmarshalJSON(data []byte) error {
	if r.listed = jsontext.Value(data).Kind() == '['; r.listed {
		return json.Unmarshal(data, &r.names)
	}
	r.names = make([]string, 1)
	return json.Unmarshal(data, &r.names[0])
}

// closest returns the longest name that covers serverURL, or else the first.
func (r resourceNames) closest(serverURL string) (best string, covers bool) {
	for _, name := range r.names {
		switch {
		case Covers(name, serverURL) && (!covers || len(name) > len(best)):
			best, covers = name, true
		case best == "":
			best = name
		}
	}
	return best, covers
}

// Discover finds the authorization server of the MCP server at serverURL, unless an admin has entered one.
// challenges are the WWW-Authenticate headers with which it refused a stranger.
func Discover(ctx context.Context, web *http.Client, serverURL string, challenges []string, entered model.OAuthEndpoints) (Authority, error) {
	challenge := bearerChallenge(challenges)
	origin, path := split(serverURL)
	document, err := findResource(ctx, web, serverURL, challenge["resource_metadata"])
	if err != nil {
		// Revision 2025-03-26 has no such document: the server is its own authorization server.
		if entered.Issuer == "" && !isIssuer(ctx, web, origin) {
			return Authority{}, err
		}
		document = protectedResource{Resource: resourceNames{names: []string{origin + path}}, Issuers: []string{origin}}
	}
	if entered.Issuer != "" {
		document.Issuers = []string{entered.Issuer}
	}
	if scopes := strings.Fields(challenge["scope"]); len(scopes) > 0 {
		document.Scopes = scopes
	}
	return document.authority(ctx, web, serverURL, entered)
}

// DiscoverUnchallenged is Discover for a server that has refused no one, so only metadata about that very server counts.
func DiscoverUnchallenged(ctx context.Context, web *http.Client, serverURL string) (Authority, error) {
	document, err := findResource(ctx, web, serverURL, "")
	if _, covers := document.Resource.closest(serverURL); err != nil || !covers {
		return Authority{}, ErrNoMetadata
	}
	return document.authority(ctx, web, serverURL, model.OAuthEndpoints{})
}

func (p protectedResource) authority(ctx context.Context, web *http.Client, serverURL string, entered model.OAuthEndpoints) (_ Authority, err error) {
	resource, covers := p.Resource.closest(serverURL)
	if resource == "" || (!covers || p.Resource.listed) && !visible(resource, maxValueLength) {
		return Authority{}, errors.New("its OAuth metadata does not name a resource")
	}
	if err := CheckScopes(p.Scopes); err != nil {
		return Authority{}, fmt.Errorf("the scopes that it asks for %w", err)
	}
	found := Authority{Resource: resource, Scopes: p.Scopes, Deviations: Deviations{}}
	if found.issuer, err = chooseIssuer(ctx, web, p.Issuers, entered); err != nil {
		return Authority{}, err
	}
	if p.Resource.listed {
		found.Deviations[model.ResourceList] = resource
	}
	if !covers {
		origin, path := split(serverURL)
		found.Resource, found.Deviations[model.ResourceMismatch] = origin+path, resource
	}
	if found.renamed {
		found.Deviations[model.IssuerMismatch] = found.Issuer
	}
	if found.AuthorizationEndpoint != "" && len(found.CodeChallengeMethodsSupported) == 0 {
		found.Deviations[model.PKCEUndeclared] = found.Issuer
	}
	return found, nil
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
func findResource(ctx context.Context, web *http.Client, serverURL, named string) (protectedResource, error) {
	origin, path := split(serverURL)
	absent := ErrNoMetadata
	for _, address := range slices.Compact([]string{named, origin + resourceMetadata + path, origin + resourceMetadata}) {
		if address == "" {
			continue
		}
		document, err := fetch[protectedResource](ctx, web, address)
		if err == nil && len(document.Issuers) > 0 {
			return document, nil
		}
		if address == named && err != nil {
			absent = fmt.Errorf("the OAuth metadata that it names cannot be read: %w", err)
		}
	}
	return protectedResource{}, absent
}

func isIssuer(ctx context.Context, web *http.Client, origin string) bool {
	document, err := fetch[oauthex.AuthServerMeta](ctx, web, origin+oauthMetadata)
	return err == nil && document.TokenEndpoint != ""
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
	offer := &model.OAuthOffer{Issuer: found.Issuer, Scopes: found.Scopes, Deviations: found.Deviations.Explain()}
	if found.ClientIDMetadataDocumentSupported {
		offer.Registrations = append(offer.Registrations, model.MetadataDocument)
	}
	if found.RegistrationEndpoint != "" {
		offer.Registrations = append(offer.Registrations, model.DynamicRegistration)
	}
	return offer
}
