package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/toolgate/toolgate/internal/model"
	"github.com/toolgate/toolgate/internal/upstream"
)

const (
	// TokenTimeout bounds one request to a token endpoint.
	TokenTimeout = 10 * time.Second
	// maxRenewalLead is how long before its end a token is renewed, unless that is over a quarter of its life.
	maxRenewalLead = 5 * time.Minute

	refreshToken = "refresh_token"
)

// RefusedError is a failure to get a token that trying again will not mend.
type RefusedError struct {
	Cause             string
	code, description string // of the reply; the second may quote a secret
}

func (e *RefusedError) Error() string { return e.Cause }

// ByClientCredentials gets the first token of a client that acts for itself.
func ByClientCredentials(ctx context.Context, web *http.Client, client model.OAuthClient) (model.GrantSecrets, error) {
	return obtainFirst(ctx, web, client, clientCredentialsForm(client))
}

func clientCredentialsForm(client model.OAuthClient) url.Values {
	return url.Values{"grant_type": {model.ClientCredentials}, "scope": {strings.Join(client.Scopes, " ")}}
}

// Renew gets a new access token. Its errors hold no secret, so an agent may see them.
func Renew(ctx context.Context, web *http.Client, old model.GrantSecrets) (model.GrantSecrets, error) {
	switch {
	case old.Client.Flow == model.ClientCredentials:
		return obtain(ctx, web, old.Client, clientCredentialsForm(old.Client))
	case old.Refresh == "":
		return model.GrantSecrets{}, &RefusedError{Cause: "its token has ended, and its authorization server gave no refresh token"}
	}
	renewed, err := obtain(ctx, web, old.Client, url.Values{"grant_type": {refreshToken}, refreshToken: {old.Refresh}})
	renewed.Refresh = cmp.Or(renewed.Refresh, old.Refresh)
	return renewed, err
}

// obtainFirst is obtain with an admin at hand, who can accept a deviation.
func obtainFirst(ctx context.Context, web *http.Client, client model.OAuthClient, form url.Values) (model.GrantSecrets, error) {
	secrets, err := obtain(ctx, web, client, form)
	if refusal, refused := errors.AsType[*RefusedError](err); refused {
		err = blameResource(err, client, refusal.code, refusal.description)
	}
	return secrets, err
}

// obtain serves every grant type through package clientcredentials, since oauth2's own refresh cannot send resource.
func obtain(ctx context.Context, web *http.Client, client model.OAuthClient, form url.Values) (model.GrantSecrets, error) {
	ctx, cancel := context.WithTimeout(context.WithValue(ctx, oauth2.HTTPClient, web), TokenTimeout)
	defer cancel()
	form = addParameters(form, client, client.TokenParameters)
	config := clientcredentials.Config{
		ClientID: client.ID, ClientSecret: client.Secret, TokenURL: client.TokenURL, EndpointParams: form, AuthStyle: oauth2.AuthStyleInParams,
	}
	if client.BasicAuth {
		config.AuthStyle = oauth2.AuthStyleInHeader
	}
	token, err := config.Token(ctx)
	if err != nil {
		return model.GrantSecrets{}, explain(err)
	}
	if !strings.EqualFold(token.Type(), "Bearer") || !visible(token.AccessToken, maxTokenLength) || !visible(token.RefreshToken, maxTokenLength) {
		return model.GrantSecrets{}, &RefusedError{Cause: "its authorization server issued something other than a bearer token"}
	}
	secrets := model.GrantSecrets{Client: client, Refresh: token.RefreshToken}
	secrets.Token = model.AccessToken{Value: token.AccessToken, RenewAt: token.Expiry.UTC(), ExpiresAt: token.Expiry.UTC()}
	if renewable := secrets.Refresh != "" || client.Flow == model.ClientCredentials; renewable && !token.Expiry.IsZero() {
		secrets.Token.RenewAt = secrets.Token.ExpiresAt.Add(-min(time.Until(token.Expiry)/4, maxRenewalLead))
	}
	return secrets, nil
}

// explain leaves out the reply's description, which may quote the request.
func explain(err error) error {
	if _, unreachable := errors.AsType[*url.Error](err); unreachable {
		return fmt.Errorf("its authorization server cannot be reached: %w", upstream.Explain(err))
	}
	refusal, ok := errors.AsType[*oauth2.RetrieveError](err)
	if !ok {
		return errors.New("its authorization server's reply holds no token")
	}
	status, code := refusal.Response.StatusCode, refusal.ErrorCode
	cause := fmt.Sprintf("its authorization server answered with HTTP %d", status)
	if code != "" {
		cause = "its authorization server answered with " + describe(code, "")
	}
	passing := status >= http.StatusInternalServerError || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout ||
		code == "temporarily_unavailable" || code == "server_error"
	// Without a code, a 403 or 404 is more likely a firewall's or a balancer's.
	if passing || code == "" && status != http.StatusBadRequest && status != http.StatusUnauthorized {
		return errors.New(cause)
	}
	return &RefusedError{Cause: cause, code: code, description: refusal.ErrorDescription}
}

// Revoke tells the authorization server, if it has an endpoint for that, to end a grant.
func Revoke(ctx context.Context, web *http.Client, grant model.GrantSecrets) error {
	client := grant.Client
	if client.RevocationURL == "" || grant.Refresh == "" && grant.Token.Value == "" {
		return nil
	}
	form := url.Values{"token": {cmp.Or(grant.Refresh, grant.Token.Value)}}
	if !client.BasicAuth {
		form.Set("client_id", client.ID)
	}
	if !client.BasicAuth && client.Secret != "" {
		form.Set("client_secret", client.Secret)
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, client.RevocationURL, strings.NewReader(form.Encode()))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if client.BasicAuth {
		req.SetBasicAuth(url.QueryEscape(client.ID), url.QueryEscape(client.Secret))
	}
	resp, err := web.Do(req)
	if err != nil {
		return upstream.Explain(err)
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		return fmt.Errorf("its authorization server answered with HTTP %d", resp.StatusCode)
	}
	return nil
}
