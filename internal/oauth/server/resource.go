// Package server holds the protocol's parts of the authorization server
// through which MCP clients get tokens for the proxy. It stores nothing.
//
// Each proxy URL is a resource with an issuer of its own. So discovery
// answers only for a server that has OAuth switched on, and a client that sends
// no resource parameter still gets a token for that server alone.
package server

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strings"
)

// Where metadata is served. A resource's own path follows each.
const (
	ResourceMetadataPath = "/.well-known/oauth-protected-resource"
	IssuerMetadataPath   = "/.well-known/oauth-authorization-server"
)

// Site is a deployment's base URLs: the first for people and the authorization server, the second for agents.
type Site struct {
	PublicURL, ProxyURL string
}

// Resource is one proxy URL.
type Resource struct {
	Site
	Org    string
	Server string // the slug of a server or a toolset; empty for the organisation's URL
}

func (r Resource) path() string { return path.Join("/mcp", r.Org, r.Server) }

func (r Resource) consentPath() string {
	if r.Server == "" {
		return "/o/" + r.Org + "/authorize"
	}
	return "/o/" + r.Org + "/servers/" + r.Server + "/authorize"
}

// URL is the proxy URL, and the audience of its access tokens.
func (r Resource) URL() string { return r.ProxyURL + r.path() }

// Issuer has the resource's path, under which clients that predate resource metadata look for it.
func (r Resource) Issuer() string { return r.PublicURL + r.path() }

// Challenge is the WWW-Authenticate header that starts discovery.
func (r Resource) Challenge(tokenSent bool) string {
	challenge := fmt.Sprintf(`Bearer realm="toolgate", resource_metadata=%q`, r.ProxyURL+ResourceMetadataPath+r.path())
	if tokenSent {
		challenge += `, error="invalid_token"`
	}
	return challenge
}

// checkTarget accepts resource parameters that name r, and none at all.
func (r Resource) checkTarget(params url.Values) error {
	for _, target := range params["resource"] {
		base, found := strings.CutSuffix(strings.TrimSuffix(target, "/"), r.path())
		if target != "" && (!found || !strings.EqualFold(base, r.ProxyURL)) {
			return Refuse(InvalidTarget, "resource must be "+r.URL())
		}
	}
	return nil
}

// ResourceMetadata is the document of RFC 9728.
type ResourceMetadata struct {
	Resource      string   `json:"resource"`
	Name          string   `json:"resource_name"`
	Issuers       []string `json:"authorization_servers"`
	BearerMethods []string `json:"bearer_methods_supported"`
}

// Metadata describes the resource.
func (r Resource) Metadata() ResourceMetadata {
	return ResourceMetadata{Resource: r.URL(), Name: cmp.Or(r.Server, r.Org), Issuers: []string{r.Issuer()}, BearerMethods: []string{"header"}}
}

// IssuerMetadata is the document of RFC 8414.
type IssuerMetadata struct {
	Issuer                string   `json:"issuer"`
	AuthorizationEndpoint string   `json:"authorization_endpoint"`
	TokenEndpoint         string   `json:"token_endpoint"`
	RegistrationEndpoint  string   `json:"registration_endpoint"`
	RevocationEndpoint    string   `json:"revocation_endpoint"`
	ResponseTypes         []string `json:"response_types_supported"`
	ResponseModes         []string `json:"response_modes_supported"`
	GrantTypes            []string `json:"grant_types_supported"`
	ChallengeMethods      []string `json:"code_challenge_methods_supported"`
	TokenAuthMethods      []string `json:"token_endpoint_auth_methods_supported"`
	RevocationAuthMethods []string `json:"revocation_endpoint_auth_methods_supported"`
	TakesClientDocuments  bool     `json:"client_id_metadata_document_supported"`
	NamesIssuer           bool     `json:"authorization_response_iss_parameter_supported"`
}

// IssuerMetadata describes the resource's authorization server.
func (r Resource) IssuerMetadata(clients *Clients) IssuerMetadata {
	endpoints := r.PublicURL + path.Join("/oauth", r.Org, r.Server)
	return IssuerMetadata{
		Issuer:                r.Issuer(),
		AuthorizationEndpoint: r.PublicURL + r.consentPath(),
		TokenEndpoint:         endpoints + "/token",
		RegistrationEndpoint:  endpoints + "/register",
		RevocationEndpoint:    endpoints + "/revoke",
		ResponseTypes:         []string{"code"},
		ResponseModes:         []string{"query"},
		GrantTypes:            []string{CodeGrant, RefreshGrant},
		ChallengeMethods:      []string{challengeMethod},
		TokenAuthMethods:      authMethods,
		RevocationAuthMethods: authMethods,
		TakesClientDocuments:  clients.documents,
		NamesIssuer:           true,
	}
}

// AllowAnyOrigin lets any page read the reply, which is safe where no cookie counts.
// It reports whether req is a preflight, to which the headers are the whole answer.
func AllowAnyOrigin(header http.Header, req *http.Request) (preflight bool) {
	header.Set("Access-Control-Allow-Origin", "*")
	header.Set("Access-Control-Expose-Headers", "WWW-Authenticate, Mcp-Session-Id, Retry-After")
	if req.Method != http.MethodOptions {
		return false
	}
	header.Set("Access-Control-Allow-Methods", "GET, POST, DELETE")
	header.Set("Access-Control-Allow-Headers", "Authorization, *") // the star alone leaves Authorization out
	header.Set("Access-Control-Max-Age", "600")
	return true
}
