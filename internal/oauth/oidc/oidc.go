// Package oidc asks the operator's OpenID Connect provider who a person is.
//
// The provider is first contacted when someone logs in, so while it is down
// Toolgate starts and runs, and only new logins fail.
package oidc

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	oauthclient "github.com/toolgate/toolgate/internal/oauth/client"
	"github.com/toolgate/toolgate/internal/upstream"
)

const (
	requestTimeout   = 10 * time.Second
	maxSubjectLength = 255
)

// Provider is an OpenID provider at which Toolgate is a client.
type Provider struct {
	issuer, clientID, clientSecret string
	trusted                        Domains
	wantsGroups                    bool

	web        *http.Client // not guarded: the operator names the provider, not a tenant
	discovered atomic.Pointer[discovery]
}

type discovery struct {
	*oidc.Provider `json:"-"`
	AuthMethods    []string `json:"token_endpoint_auth_methods_supported"`
	Scopes         []string `json:"scopes_supported"`
	NamesItself    bool     `json:"authorization_response_iss_parameter_supported"`
}

// New returns the provider with this issuer. A public client has no secret.
// The provider is believed about any email address in the trusted domains. With wantsGroups, it is asked for the groups claim.
func New(issuer, clientID, clientSecret string, trusted Domains, wantsGroups bool) (*Provider, error) {
	address, err := url.Parse(issuer)
	switch {
	case err != nil || !upstream.Confidential(address) || address.RawQuery != "":
		return nil, errors.New("must be an https URL, such as https://login.example.com")
	case strings.Contains(address.Path, "/.well-known/"):
		return nil, errors.New("must be the issuer itself, without /.well-known/openid-configuration")
	}
	return &Provider{
		issuer: issuer, clientID: clientID, clientSecret: clientSecret, trusted: trusted, wantsGroups: wantsGroups, web: &http.Client{Timeout: requestTimeout},
	}, nil
}

// Attempt is what must be kept, in secret and for one browser, while a person is at the provider.
type Attempt struct {
	State    string `json:"state"`
	Nonce    string `json:"nonce"`
	Verifier string `json:"verifier"`
}

// Identity is a person as the provider knows them.
type Identity struct {
	Issuer, Subject string
	Email           string
	ConfirmedBy     Confirmation // empty if nothing shows that Email is theirs
	Groups          []string
}

// RefusedError is an answer that does not log anyone in, in words fit to show.
type RefusedError struct{ Cause string }

func (e *RefusedError) Error() string { return e.Cause }

// Begin returns the URL at which a person logs in.
func (p *Provider) Begin(ctx context.Context, redirectURL string) (string, Attempt, error) {
	found, err := p.discover(ctx)
	if err != nil {
		return "", Attempt{}, err
	}
	attempt := Attempt{State: rand.Text(), Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier()}
	return p.config(found, redirectURL).AuthCodeURL(attempt.State, oidc.Nonce(attempt.Nonce), oauth2.S256ChallengeOption(attempt.Verifier)), attempt, nil
}

// Finish checks the provider's answer to an attempt.
func (p *Provider) Finish(ctx context.Context, redirectURL string, attempt Attempt, response oauthclient.Response) (Identity, error) {
	if attempt.State == "" || response.State != attempt.State {
		return Identity{}, &RefusedError{"the answer is not to this browser's latest attempt"}
	}
	found, err := p.discover(ctx)
	if err != nil {
		return Identity{}, err
	}
	if err := response.Check(p.issuer, found.NamesItself); err != nil {
		return Identity{}, &RefusedError{err.Error()}
	}
	ctx = oidc.ClientContext(ctx, p.web)
	token, err := p.config(found, redirectURL).Exchange(ctx, response.Code, oauth2.VerifierOption(attempt.Verifier))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok && refusal.ErrorCode == "invalid_grant" {
		return Identity{}, &RefusedError{"its code is used or has expired"}
	}
	if err != nil {
		return Identity{}, fmt.Errorf("redeem the code: %w", err)
	}
	raw, _ := token.Extra("id_token").(string)
	idToken, err := found.Verifier(&oidc.Config{ClientID: p.clientID}).Verify(ctx, raw)
	if err != nil {
		return Identity{}, fmt.Errorf("verify the ID token: %w", err)
	}
	if idToken.Nonce != attempt.Nonce {
		return Identity{}, &RefusedError{"its ID token was issued for another attempt"}
	}
	return p.identify(ctx, found, idToken, token)
}

type claims struct {
	Party string `json:"azp"`
	emailClaims
	groupClaims
}

func (p *Provider) identify(ctx context.Context, found *discovery, idToken *oidc.IDToken, token *oauth2.Token) (Identity, error) {
	var said claims
	switch err := idToken.Claims(&said); {
	case err != nil:
		return Identity{}, fmt.Errorf("read the ID token: %w", err)
	case said.Party != p.clientID && (said.Party != "" || len(idToken.Audience) > 1):
		return Identity{}, errors.New("the ID token was issued to another client")
	case idToken.Subject == "" || len(idToken.Subject) > maxSubjectLength || strings.ContainsRune(idToken.Subject, 0):
		return Identity{}, errors.New("the ID token has no usable subject")
	}
	// In the code flow a provider may keep these claims for its UserInfo endpoint.
	lacksGroups := p.wantsGroups && said.Groups == nil
	if (!said.complete() || lacksGroups) && found.UserInfoEndpoint() != "" {
		info, err := found.UserInfo(ctx, oauth2.StaticTokenSource(token))
		if err != nil {
			return Identity{}, fmt.Errorf("read UserInfo: %w", err)
		}
		if info.Subject != idToken.Subject {
			return Identity{}, errors.New("UserInfo is about another subject than the ID token")
		}
		if lacksGroups {
			if err := info.Claims(&said.groupClaims); err != nil {
				return Identity{}, fmt.Errorf("read UserInfo: %w", err)
			}
		}
		if !said.complete() && info.Email != "" {
			said.emailClaims = emailClaims{Email: info.Email, EmailVerified: info.EmailVerified}
		}
	}
	return Identity{Issuer: p.issuer, Subject: idToken.Subject, Email: said.Email, ConfirmedBy: said.confirmation(p.trusted), Groups: said.names()}, nil
}

func (p *Provider) discover(ctx context.Context) (*discovery, error) {
	if found := p.discovered.Load(); found != nil {
		return found, nil
	}
	provider, err := oidc.NewProvider(oidc.ClientContext(ctx, p.web), p.issuer)
	found := &discovery{Provider: provider}
	if err == nil {
		err = provider.Claims(found)
	}
	if err != nil {
		return nil, fmt.Errorf("discover %s: %w", p.issuer, err)
	}
	p.discovered.Store(found)
	return found, nil
}

func (p *Provider) config(found *discovery, redirectURL string) *oauth2.Config {
	endpoint := found.Endpoint()
	endpoint.AuthStyle = oauth2.AuthStyleInHeader
	if p.clientSecret == "" || len(found.AuthMethods) > 0 && !slices.Contains(found.AuthMethods, "client_secret_basic") {
		endpoint.AuthStyle = oauth2.AuthStyleInParams
	}
	scopes := []string{oidc.ScopeOpenID, "email"}
	// Some providers send the claim only for this scope, and others refuse a scope that they do not have.
	if p.wantsGroups && slices.Contains(found.Scopes, "groups") {
		scopes = append(scopes, "groups")
	}
	return &oauth2.Config{
		ClientID: p.clientID, ClientSecret: p.clientSecret, Endpoint: endpoint, RedirectURL: redirectURL, Scopes: scopes,
	}
}
