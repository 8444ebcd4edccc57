package control

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/model"
	oauthclient "github.com/toolgate/toolgate/internal/oauth/client"
	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/internal/upstream"
	"github.com/toolgate/toolgate/store"
)

// Where authorization servers send an admin back to, and where they read about Toolgate. Both are registered with them.
const (
	UpstreamCallbackPath = "/upstream-oauth/callback"
	clientDocumentPath   = "/api/v1/upstream-oauth/client.json"
)

const (
	grantRequestLifetime = 15 * time.Minute
	revocationTimeout    = 3 * time.Second
)

var errUnknownState = refuse(CodeOAuthFailed,
	"This authorization is unknown, used or expired, or someone else began it. Press Connect again.")

// UpstreamOAuth is how a server that takes OAuth stands with Toolgate.
type UpstreamOAuth struct {
	model.GrantSummary
	Offer       *model.OAuthOffer `json:"offer,omitzero" doc:"What the latest scan discovered"`
	RedirectURI string            `json:"redirect_uri" doc:"To register with a client of your own"`
}

// Connect says how to get tokens for a server. What is left out is discovered.
type Connect struct {
	Flow         string   `json:"flow,omitzero" enum:"authorization_code,client_credentials" doc:"authorization_code if left out"`
	ClientID     string   `json:"client_id,omitzero" doc:"Of a client that you have registered; if left out, the one given before"`
	ClientSecret string   `json:"client_secret,omitzero" doc:"Never shown again; if left out, the one given before with that id"`
	Scopes       []string `json:"scopes,omitzero" doc:"In place of those that the server asks for"`
	Registration string   `json:"registration,omitzero" enum:"dynamic" doc:"Register even where a metadata document would do: for a Toolgate that the authorization server cannot reach"`
}

// Connecting is the outcome of Connect.
type Connecting struct {
	AuthorizationURL string `json:"authorization_url,omitempty" doc:"Open it within 15 minutes, logged in to the dashboard as the same member. Client credentials need none"`
	Server           Server `json:"server"`
}

func (in Connect) check() error {
	switch {
	case in.Flow != model.AuthorizationCode && in.Flow != model.ClientCredentials:
		return invalid("flow", "must be authorization_code or client_credentials")
	case in.Registration != "" && in.Registration != model.DynamicRegistration:
		return invalid("registration", "must be dynamic, or left out")
	case in.ClientSecret != "" && in.ClientID == "":
		return invalid("client_id", "is required with a secret")
	}
	if err := oauthclient.CheckClient(in.ClientID); err != nil {
		return invalid("client_id", "%v", err)
	}
	if err := oauthclient.CheckClient(in.ClientSecret); err != nil {
		return invalid("client_secret", "%v", err)
	}
	if err := oauthclient.CheckScopes(in.Scopes); err != nil {
		return invalid("scopes", "%v", err)
	}
	return nil
}

// wish fills in the client that an admin gave before, which is good only at the issuer that it was given for.
func (in Connect) wish(before model.OAuthClient, issuer string) (oauthclient.Wish, error) {
	wish := oauthclient.Wish{Flow: in.Flow, Registration: in.Registration, ClientID: in.ClientID, ClientSecret: in.ClientSecret, Scopes: in.Scopes}
	sameClient := in.ClientID == before.ID || in.ClientID == "" && in.Registration == ""
	if before.Registration == model.PreRegistered && sameClient && in.ClientSecret == "" {
		if before.Issuer != issuer {
			return wish, invalid("client_id", "was registered at %s, and the server now names %s; disconnect it first", before.Issuer, issuer)
		}
		wish.ClientID, wish.ClientSecret = before.ID, before.Secret
	}
	if in.Flow == model.ClientCredentials && wish.ClientSecret == "" {
		return wish, invalid("client_secret", "is required for client credentials, with its client id")
	}
	return wish, nil
}

// ClientDocument returns Toolgate's Client ID Metadata Document.
func (s *Service) ClientDocument() oauthclient.ClientDocument { return s.self().Document() }

func (s *Service) self() oauthclient.Self {
	return oauthclient.Self{HomeURL: s.publicURL, DocumentURL: s.publicURL + clientDocumentPath, RedirectURL: s.publicURL + UpstreamCallbackPath}
}

// ConnectServer gets tokens by client credentials, or begins an authorization for [Service.FinishConnecting] to end.
// The tokens that the server has stay in use until then.
func (s *Service) ConnectServer(ctx context.Context, a Actor, slug string, in Connect) (Connecting, error) {
	in.Flow = cmp.Or(in.Flow, model.AuthorizationCode)
	server, err := s.server(ctx, a, model.Admin, slug)
	if err := cmp.Or(err, in.check()); err != nil {
		return Connecting{}, err
	}
	web, err := s.tokens.web(server.Endpoint)
	if err != nil {
		return Connecting{}, err
	}
	discovering, cancel := context.WithTimeout(ctx, scanTimeout)
	defer cancel()
	authority, err := s.scanner.Authority(discovering, upstream.Target{URL: server.Endpoint.URL, Connection: server.Endpoint.Connection})
	if err != nil {
		return Connecting{}, notConnected(err)
	}
	before, _ := s.tokens.open(server.ID, server.Grant)
	wish, err := in.wish(before.Client, authority.Issuer)
	if err != nil {
		return Connecting{}, err
	}
	client, err := authority.Identify(discovering, web, s.self(), wish)
	if errors.Is(err, oauthclient.ErrNeedsClient) {
		return Connecting{}, invalid("client_id", "is required: register a client at %s, with the redirect URI %s", authority.Issuer, s.self().RedirectURL)
	}
	if err != nil {
		return Connecting{}, notConnected(err)
	}
	if in.Flow == model.AuthorizationCode {
		address, err := s.beginAuthorization(ctx, a, server, authority, client)
		return Connecting{AuthorizationURL: address, Server: s.present(a, server)}, err
	}
	secrets, err := oauthclient.Renew(ctx, web, model.GrantSecrets{Client: client})
	if err != nil {
		return Connecting{}, notConnected(err)
	}
	connected, err := s.saveGrant(ctx, a, server, secrets)
	return Connecting{Server: connected}, err
}

func (s *Service) beginAuthorization(ctx context.Context, a Actor, server model.Server, authority oauthclient.Authority, client model.OAuthClient) (string, error) {
	if redirect, err := url.Parse(s.publicURL); err != nil || !upstream.Confidential(redirect) {
		return "", refuse(CodeOAuthFailed, "OAuth sends a code back only over HTTPS or to localhost. The operator must set such a TOOLGATE_PUBLIC_URL.")
	}
	// All organisations share one redirect URI, so the state says whose it is.
	state := a.org.Slug + "." + rand.Text()
	address, request := authority.Begin(client, s.self(), state)
	plain, err := json.Marshal(request)
	if err != nil {
		return "", err
	}
	return address, s.change(ctx, a, model.Admin, func(t store.Tenant) (model.Change, error) {
		if err := checkCovered(ctx, t, server.ID, client); err != nil {
			return model.Change{}, err
		}
		return grantChange("server.connect_begun", server, client), t.UpstreamGrants().PutRequest(ctx, store.GrantRequest{
			Server: server.ID, User: a.user.ID, State: secret.HashToken(state),
			Sealed: s.tokens.sealer.Seal(plain, server.ID[:]), ExpiresAt: time.Now().Add(grantRequestLifetime),
		})
	})
}

// FinishConnecting takes the authorization server's answer. It works once, and only for the
// admin who began, or a link could connect a server to an account that its sender chose.
func (s *Service) FinishConnecting(ctx context.Context, p Principal, response oauthclient.Response) (org string, _ Server, _ error) {
	org, _, _ = strings.Cut(response.State, ".")
	a, err := s.Enter(ctx, p, org)
	if _, stranger := errors.AsType[*Error](err); stranger || err == nil && a.Require(model.Admin) != nil {
		err = errUnknownState
	}
	if err != nil {
		return "", Server{}, err
	}
	server, request, err := s.takeGrantRequest(ctx, a, response.State)
	if err != nil {
		return "", Server{}, err
	}
	web, err := s.tokens.web(server.Endpoint)
	if err != nil {
		return "", Server{}, err
	}
	secrets, err := request.Finish(ctx, web, response)
	if err != nil {
		return "", Server{}, notConnected(err)
	}
	connected, err := s.saveGrant(ctx, a, server, secrets)
	return org, connected, err
}

func (s *Service) takeGrantRequest(ctx context.Context, a Actor, state string) (server model.Server, request oauthclient.Request, err error) {
	err = s.store.Maintain(ctx, a.org.ID, func(t store.Tenant) error {
		id, sealed, err := t.UpstreamGrants().TakeRequest(ctx, a.user.ID, secret.HashToken(state))
		if err != nil {
			return err
		}
		if server, err = t.Servers().ByID(ctx, id); err != nil {
			return err
		}
		plain, err := s.tokens.sealer.Open(sealed, id[:])
		if err != nil {
			return errUnknownState
		}
		return json.Unmarshal(plain, &request)
	})
	return server, request, replace(err, model.ErrNotFound, errUnknownState)
}

// saveGrant stores new tokens, and then scans the server with them.
func (s *Service) saveGrant(ctx context.Context, a Actor, server model.Server, secrets model.GrantSecrets) (Server, error) {
	sealed, err := secrets.Seal(s.tokens.sealer, server.ID)
	if err != nil {
		return Server{}, err
	}
	client := secrets.Client
	grant := model.UpstreamGrant{ID: uuid.New(), Sealed: sealed, GrantSummary: model.GrantSummary{
		Status: model.Connected, Flow: client.Flow, Registration: client.Registration, Issuer: client.Issuer, Resource: client.Resource,
		ClientID: client.ID, Scopes: client.Scopes, ConnectedBy: a.user.Email, ConnectedAt: time.Now().UTC(), ExpiresAt: secrets.Token.ExpiresAt,
	}}
	err = s.change(ctx, a, model.Admin, func(t store.Tenant) (model.Change, error) {
		if err := checkCovered(ctx, t, server.ID, client); err != nil {
			return model.Change{}, err
		}
		if err := t.UpstreamGrants().Set(ctx, server.ID, grant); err != nil {
			return model.Change{}, err
		}
		// What a person approved was to run under the account of that time.
		if err := t.Approvals().Cancel(ctx, server.ID); err != nil {
			return model.Change{}, err
		}
		return grantChange("server.connected", server, client), scheduleRenewal(ctx, t, server.ID, secrets.Token)
	})
	if err != nil {
		return Server{}, err
	}
	scanned, err := s.ScanServer(ctx, a, server.Slug)
	if _, overtaken := errors.AsType[*Error](err); overtaken {
		return s.Server(ctx, a, server.Slug)
	}
	return scanned, err
}

// checkCovered refuses a client's tokens for a server that has moved since they were asked for.
func checkCovered(ctx context.Context, t store.Tenant, server uuid.UUID, client model.OAuthClient) error {
	now, err := t.Servers().ByID(ctx, server)
	if err == nil && !oauthclient.Covers(client.Resource, now.Endpoint.URL) {
		return refuse(CodeConflict, "Someone changed this server's URL meanwhile. Press Connect again.")
	}
	return missing(err, "server")
}

// DisconnectServer forgets a server's tokens and client, and asks its authorization server to revoke them.
func (s *Service) DisconnectServer(ctx context.Context, a Actor, slug string) error {
	var server model.Server
	err := s.change(ctx, a, model.Admin, func(t store.Tenant) (_ model.Change, err error) {
		if server, err = t.Servers().Get(ctx, slug); err != nil {
			return model.Change{}, missing(err, "server")
		}
		change := model.Change{Action: "server.disconnected", Target: slug, Detail: map[string]string{"issuer": server.Grant.Issuer}}
		return change, t.UpstreamGrants().Delete(ctx, server.ID)
	})
	if err == nil {
		s.revokeGrant(ctx, server)
	}
	return err
}

// revokeGrant is a courtesy: the tokens are already gone from here.
func (s *Service) revokeGrant(ctx context.Context, server model.Server) {
	if server.Grant.ID == uuid.Nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, revocationTimeout)
	defer cancel()
	secrets, _ := s.tokens.open(server.ID, server.Grant)
	web, err := s.tokens.web(server.Endpoint)
	if err == nil {
		err = oauthclient.Revoke(ctx, web, secrets)
	}
	if err != nil {
		s.log.WarnContext(ctx, "a server's OAuth tokens are deleted, but were not revoked", "server_id", server.ID, "cause", err)
	}
}

func (s *Service) presentOAuth(server model.Server) *UpstreamOAuth {
	shown := &UpstreamOAuth{GrantSummary: server.Grant.GrantSummary, Offer: server.Probe.OAuth, RedirectURI: s.self().RedirectURL}
	switch {
	case server.Grant.ID != uuid.Nil:
		if _, problem := s.tokens.open(server.ID, server.Grant); problem != "" {
			shown.Status, shown.Problem = model.ReconnectNeeded, problem
		}
	case shown.Offer != nil:
		shown.Status = model.NotConnected
	default:
		return nil
	}
	return shown
}

func grantChange(action string, server model.Server, client model.OAuthClient) model.Change {
	return model.Change{Action: action, Target: server.Slug, Detail: map[string]string{
		"flow": client.Flow, "registration": client.Registration, "issuer": client.Issuer, "client_id": client.ID, "scopes": strings.Join(client.Scopes, " "),
	}}
}

func notConnected(cause error) error {
	return refuse(CodeOAuthFailed, "The server was not connected: %v.", cause)
}
