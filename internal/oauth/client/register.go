package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/upstream"
)

// The ways to authenticate at a token endpoint.
const (
	authNone  = "none"
	authBasic = "client_secret_basic"
	authPost  = "client_secret_post"
)

// CheckAuthMethod checks a way to send a client's secret that an admin has entered.
func CheckAuthMethod(method string) error {
	if method != authBasic && method != authPost {
		return fmt.Errorf("must be %s or %s", authBasic, authPost)
	}
	return nil
}

// ErrNeedsClient means that only a client which an admin has registered will do.
var ErrNeedsClient = errors.New("its authorization server does not register clients by itself")

// Self is this Toolgate as authorization servers see it.
type Self struct {
	HomeURL, DocumentURL, RedirectURL string
}

// ClientDocument is a Client ID Metadata Document.
type ClientDocument struct { //nolint:revive // its name is that of a schema in the released API
	ClientID                string   `json:"client_id"`
	ClientName              string   `json:"client_name"`
	ClientURI               string   `json:"client_uri"`
	RedirectURIs            []string `json:"redirect_uris"`
	GrantTypes              []string `json:"grant_types"`
	ResponseTypes           []string `json:"response_types"`
	TokenEndpointAuthMethod string   `json:"token_endpoint_auth_method"`
}

// Document returns what must be served at DocumentURL.
func (s Self) Document() ClientDocument {
	return ClientDocument{
		ClientID: s.DocumentURL, ClientName: "Toolgate", ClientURI: s.HomeURL, RedirectURIs: []string{s.RedirectURL},
		GrantTypes: []string{model.AuthorizationCode, refreshToken}, ResponseTypes: []string{"code"}, TokenEndpointAuthMethod: authNone,
	}
}

// ConnectOptions is how an admin wants to connect. Only Flow is required.
type ConnectOptions struct {
	model.OAuthSettings
	Flow, ClientSecret string
}

// Identify returns a client at the authority: the admin's, or else our metadata document, or else a newly registered one.
// It fails with a [DeviationError] unless the options accept every deviation that matters.
func (a Authority) Identify(ctx context.Context, web *http.Client, self Self, options ConnectOptions) (_ model.OAuthClient, err error) {
	client := model.OAuthClient{
		Flow: options.Flow, Issuer: a.Issuer, TokenURL: a.TokenEndpoint, RevocationURL: a.RevocationEndpoint, Resource: a.Resource, Scopes: a.scopes(options),
		TokenParameters: options.TokenParameters,
	}
	if options.Flow == model.AuthorizationCode {
		if err := a.checkCodeFlow(); err != nil {
			return client, err
		}
	}
	if client.Deviations, err = a.accepted(options.Flow, options.Accept); err != nil {
		return client, err
	}
	takesDocument := a.ClientIDMetadataDocumentSupported && strings.HasPrefix(self.DocumentURL, "https://")
	switch {
	case options.ClientID != "":
		client.Registration, client.ID, client.Secret = model.PreRegistered, options.ClientID, options.ClientSecret
		client.BasicAuth = client.Secret != "" && a.secretMethod() == authBasic
	case takesDocument && options.Registration != model.DynamicRegistration:
		client.Registration, client.ID = model.MetadataDocument, self.DocumentURL
	case a.RegistrationEndpoint != "":
		return a.register(ctx, web, self, client)
	default:
		return client, ErrNeedsClient
	}
	return client, nil
}

func (a Authority) checkCodeFlow() error {
	switch {
	case a.AuthorizationEndpoint == "":
		return errors.New("its authorization server has no page on which to authorize; use client credentials")
	case len(a.CodeChallengeMethodsSupported) > 0 && !slices.Contains(a.CodeChallengeMethodsSupported, "S256"):
		return errors.New("its authorization server declares PKCE, but not with S256")
	}
	return nil
}

func (a Authority) scopes(options ConnectOptions) []string {
	if len(options.Scopes) > 0 {
		return options.Scopes
	}
	// Alone, it would take the place of the authorization server's default scopes.
	if options.Flow == model.AuthorizationCode && len(a.Scopes) > 0 && slices.Contains(a.ScopesSupported, model.OfflineAccess) && !slices.Contains(a.Scopes, model.OfflineAccess) {
		return slices.Concat(a.Scopes, []string{model.OfflineAccess})
	}
	return a.Scopes
}

// secretMethod is settled here, since trying both would send a single-use code or token twice.
// The form comes first: servers disagree on how a secret is escaped in the header.
func (a Authority) secretMethod() string {
	if slices.Contains(a.TokenEndpointAuthMethodsSupported, authPost) {
		return authPost
	}
	return authBasic
}

func (a Authority) register(ctx context.Context, web *http.Client, self Self, client model.OAuthClient) (model.OAuthClient, error) {
	document := self.Document()
	asked := &oauthex.ClientRegistrationMetadata{
		ClientName: document.ClientName, RedirectURIs: document.RedirectURIs, GrantTypes: document.GrantTypes, ResponseTypes: document.ResponseTypes,
		Scope: strings.Join(client.Scopes, " "), TokenEndpointAuthMethod: a.secretMethod(), ApplicationType: "web",
	}
	if slices.Contains(a.TokenEndpointAuthMethodsSupported, authNone) {
		asked.TokenEndpointAuthMethod = authNone // a secret that is issued unasked often expires
	}
	if len(a.GrantTypesSupported) > 0 && !slices.Contains(a.GrantTypesSupported, refreshToken) {
		asked.GrantTypes = []string{model.AuthorizationCode}
	}
	if redirect, err := url.Parse(self.RedirectURL); err == nil && upstream.IsLoopback(redirect.Hostname()) {
		asked.ApplicationType = "native"
	}
	given, err := oauthex.RegisterClient(ctx, a.RegistrationEndpoint, asked, web)
	if refusal, ok := errors.AsType[*oauthex.ClientRegistrationError](err); ok {
		return client, fmt.Errorf("its authorization server would not register Toolgate: %s", describe(refusal.ErrorCode, refusal.ErrorDescription))
	}
	if _, unreachable := errors.AsType[*url.Error](err); unreachable {
		return client, fmt.Errorf("its authorization server cannot be reached: %w", upstream.Explain(err))
	}
	if err != nil || CheckClient(given.ClientID) != nil || CheckClient(given.ClientSecret) != nil {
		return client, ErrNeedsClient // the error quotes the reply, which may hold a secret
	}
	client.Registration, client.ID = model.DynamicRegistration, given.ClientID
	if method := cmp.Or(given.TokenEndpointAuthMethod, asked.TokenEndpointAuthMethod); method != authNone {
		client.Secret, client.BasicAuth = given.ClientSecret, method == authBasic && given.ClientSecret != ""
	}
	return client, nil
}
