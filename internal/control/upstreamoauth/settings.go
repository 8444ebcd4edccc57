package upstreamoauth

import (
	"cmp"
	"context"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/model"
	oauthclient "github.com/toolgate/toolgate/internal/oauth/client"
	"github.com/toolgate/toolgate/store"
)

// AutomaticRegistration undoes an earlier choice of a client, or of dynamic registration.
const AutomaticRegistration = "automatic"

// Connect says how to get tokens for a server. A setting that is left out stays as it was, and what is empty is discovered.
type Connect struct {
	Flow         string   `json:"flow,omitzero" enum:"authorization_code,client_credentials" doc:"authorization_code if left out"`
	ClientID     string   `json:"client_id,omitzero" doc:"Of a client that you have registered; if left out, the one given before"`
	ClientSecret string   `json:"client_secret,omitzero" doc:"Never shown again; if left out, the one given before with that id"`
	Scopes       []string `json:"scopes,omitzero" doc:"In place of those that the server asks for; if left out, those given before"`
	Registration string   `json:"registration,omitzero" enum:"dynamic,automatic" doc:"dynamic registers even where a metadata document would do: for a Toolgate that the authorization server cannot reach. automatic undoes that. Either drops the client given before"`

	Endpoints               *model.OAuthEndpoints `json:"endpoints,omitzero" doc:"In place of those that are discovered"`
	AuthorizationParameters map[string]string     `json:"authorization_parameters,omitzero" doc:"Added to the authorization URL. An empty value leaves one out. Not for secrets"`
	TokenParameters         map[string]string     `json:"token_parameters,omitzero" doc:"Added to every request for a token. Not for secrets"`
	Accept                  map[string]string     `json:"accept,omitzero" doc:"The value of each deviation to accept, by its name, as a refusal or the server's offer gives them"`
}

func (in Connect) check() error {
	switch {
	case in.Flow != model.AuthorizationCode && in.Flow != model.ClientCredentials:
		return control.Invalid("flow", "must be authorization_code or client_credentials")
	case in.Registration != "" && in.Registration != model.DynamicRegistration && in.Registration != AutomaticRegistration:
		return control.Invalid("registration", "must be dynamic or automatic, or left out")
	case in.ClientSecret != "" && in.ClientID == "":
		return control.Invalid("client_id", "is required with a secret")
	}
	return cmp.Or(
		inField("client_id", oauthclient.CheckClient(in.ClientID)),
		inField("client_secret", oauthclient.CheckClient(in.ClientSecret)),
		inField("scopes", oauthclient.CheckScopes(in.Scopes)),
		inField("authorization_parameters", oauthclient.CheckParameters(in.AuthorizationParameters)),
		inField("token_parameters", oauthclient.CheckParameters(in.TokenParameters)),
		inField("accept", oauthclient.Deviations(in.Accept).Check()),
		checkEndpoints(in.Endpoints),
	)
}

func checkEndpoints(entered *model.OAuthEndpoints) error {
	switch {
	case entered == nil || *entered == model.OAuthEndpoints{}:
		return nil
	case entered.Issuer == "":
		return control.Invalid("endpoints.issuer", "is required with an endpoint; if the provider names none, give the origin of its login page")
	}
	ifGiven := func(field, value string, check func(string) error) error {
		if value == "" {
			return nil
		}
		return inField("endpoints."+field, check(value))
	}
	return cmp.Or(
		ifGiven("issuer", entered.Issuer, oauthclient.CheckEndpoint),
		ifGiven("authorization_endpoint", entered.Authorization, oauthclient.CheckEndpoint),
		ifGiven("token_endpoint", entered.Token, oauthclient.CheckEndpoint),
		ifGiven("registration_endpoint", entered.Registration, oauthclient.CheckEndpoint),
		ifGiven("revocation_endpoint", entered.Revocation, oauthclient.CheckEndpoint),
		ifGiven("token_auth_method", entered.TokenAuthMethod, oauthclient.CheckAuthMethod),
	)
}

func inField(field string, err error) error {
	if err == nil {
		return nil
	}
	return control.Invalid(field, "%v", err)
}

// over lays what an admin has entered now over the settings of before.
func (in Connect) over(settings model.OAuthSettings) oauthclient.ConnectOptions {
	switch in.Registration {
	case model.DynamicRegistration:
		settings.ClientID, settings.Registration = "", in.Registration
	case AutomaticRegistration:
		settings.ClientID, settings.Registration = "", ""
	}
	settings.ClientID = cmp.Or(in.ClientID, settings.ClientID)
	if in.Scopes != nil {
		settings.Scopes = in.Scopes
	}
	if in.Endpoints != nil {
		settings.Endpoints = *in.Endpoints
	}
	if in.AuthorizationParameters != nil {
		settings.AuthorizationParameters = in.AuthorizationParameters
	}
	if in.TokenParameters != nil {
		settings.TokenParameters = in.TokenParameters
	}
	if in.Accept != nil {
		settings.Accept = in.Accept
	}
	return oauthclient.ConnectOptions{OAuthSettings: settings, Flow: in.Flow}
}

// clientSecret returns the secret that an admin has entered, now or before. A stored client is good only where it was given for.
func (s *Service) clientSecret(in Connect, options oauthclient.ConnectOptions, server model.Server, authority oauthclient.Authority) (string, error) {
	secret := in.ClientSecret
	if secret == "" && options.ClientID != "" && options.ClientID == server.OAuth.Settings.ClientID {
		stored, err := model.OpenGrantSecrets(s.tokens.sealer, server.ID, server.OAuth.SealedClient)
		switch before := stored.Client; {
		case err != nil && in.ClientID == "":
			return "", control.Invalid("client_id", "must be given again, with any secret: the client was stored under another secret key")
		case err == nil && before.Issuer != authority.Issuer:
			return "", control.Invalid("client_id", "was registered at %s, and the issuer is now %s; give its secret again, or disconnect the server first", before.Issuer, authority.Issuer)
		case before.Secret != "" && !authority.MayGetSecret(before):
			return "", control.Invalid("client_secret", "must be given again, since it would go to another endpoint than before")
		}
		secret = stored.Client.Secret
	}
	if in.Flow == model.ClientCredentials && secret == "" {
		return "", control.Invalid("client_secret", "is required for client credentials, with its client id")
	}
	return secret, nil
}

// newSetup returns what to store of the settings that led to client. An acceptance that no deviation met is dropped.
func (s *Service) newSetup(server model.Server, settings model.OAuthSettings, client model.OAuthClient) (_ model.OAuthSetup, err error) {
	settings.Accept = client.Deviations
	setup := model.OAuthSetup{Settings: settings, Saved: true}
	if client.Registration == model.PreRegistered {
		setup.SealedClient, err = model.GrantSecrets{Client: client}.Seal(s.tokens.sealer, server.ID)
	}
	return setup, err
}

// saveSetup stores a server's OAuth settings, and adds to change those that it does not show already.
func saveSetup(ctx context.Context, t store.Tenant, server model.Server, change model.Change) error {
	settings := server.OAuth.Settings
	change.Detail["chosen_scopes"] = strings.Join(settings.Scopes, " ")
	change.Detail["endpoints"] = asJSON(settings.Endpoints)
	change.Detail["authorization_parameters"] = asJSON(settings.AuthorizationParameters)
	change.Detail["token_parameters"] = asJSON(settings.TokenParameters)
	return t.UpstreamGrants().SetSetup(ctx, server.ID, server.OAuth)
}

// asJSON encodes an object of strings, and is empty if that is.
func asJSON[Object ~map[string]string | model.OAuthEndpoints](object Object) string {
	encoded, _ := json.Marshal(object, json.Deterministic(true)) // checked text always encodes
	return strings.TrimPrefix(string(encoded), "{}")
}
